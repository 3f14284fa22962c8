//! The types of a generated program, interned.

/// A handle into [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ty(u32);

const PRIMITIVES: [&str; 9] =
    ["i32", "u32", "isize", "usize", "bool", "char", "()", "&str", "String"];

impl Ty {
    pub const I32: Ty = Ty(0);
    pub const U32: Ty = Ty(1);
    pub const ISIZE: Ty = Ty(2);
    pub const USIZE: Ty = Ty(3);
    pub const BOOL: Ty = Ty(4);
    pub const CHAR: Ty = Ty(5);
    pub const UNIT: Ty = Ty(6);
    pub const STR: Ty = Ty(7);
    pub const STRING: Ty = Ty(8);

    pub fn is_int(self) -> bool {
        self.0 <= Ty::USIZE.0
    }

    pub fn is_signed(self) -> bool {
        self == Ty::I32 || self == Ty::ISIZE
    }

    pub fn is_pointer_sized(self) -> bool {
        self == Ty::ISIZE || self == Ty::USIZE
    }

    /// The integer type of the same width with the given signedness.
    pub fn with_sign(self, signed: bool) -> Ty {
        Ty(self.0 & !1 | u32::from(!signed))
    }

    /// The number in the name of a struct or an enum.
    pub fn number(self) -> u32 {
        self.0 - PRIMITIVES.len() as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Primitive(&'static str),
    Enum { variants: u32 },
    Struct,
    Array { element: Ty, length: u32 },
    Ref { target: Ty, mutable: bool },
}

#[derive(Clone)]
struct Entry {
    kind: Kind,
    fields: Vec<Ty>,
    cells: u32,
    borrows: bool,
}

#[derive(Clone)]
pub(crate) struct Types(Vec<Entry>);

impl Types {
    pub fn new() -> Types {
        let mut types = Types(Vec::new());
        for name in PRIMITIVES {
            types.add(Kind::Primitive(name), Vec::new());
        }
        types
    }

    pub fn all(&self) -> impl Iterator<Item = Ty> + use<> {
        (0..self.0.len() as u32).map(Ty)
    }

    pub fn kind(&self, ty: Ty) -> Kind {
        self.0[ty.0 as usize].kind
    }

    /// The fields of a struct. Other types have none.
    pub fn fields(&self, ty: Ty) -> &[Ty] {
        &self.0[ty.0 as usize].fields
    }

    /// How many scalars a value holds.
    pub fn cells(&self, ty: Ty) -> u32 {
        self.0[ty.0 as usize].cells
    }

    /// The number of cells before a field.
    pub fn offset(&self, ty: Ty, field: usize) -> u32 {
        self.fields(ty)[..field].iter().map(|&field| self.cells(field)).sum()
    }

    /// Whether a value holds no reference, so that copying it creates no borrow.
    pub fn is_plain(&self, ty: Ty) -> bool {
        !self.0[ty.0 as usize].borrows
    }

    pub fn is_aggregate(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Struct | Kind::Array { .. })
    }

    /// Whether the type can have an `impl`.
    pub fn is_nominal(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Struct | Kind::Enum { .. })
    }

    pub fn is_mutable_ref(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Ref { mutable: true, .. })
    }

    /// The element type and the length of an array.
    pub fn as_array(&self, ty: Ty) -> Option<(Ty, u32)> {
        let Kind::Array { element, length } = self.kind(ty) else { return None };
        Some((element, length))
    }

    /// What a reference points to.
    pub fn target(&self, ty: Ty) -> Option<Ty> {
        let Kind::Ref { target, .. } = self.kind(ty) else { return None };
        Some(target)
    }

    pub fn array(&mut self, element: Ty, length: u32) -> Ty {
        self.intern(Kind::Array { element, length })
    }

    pub fn reference(&mut self, target: Ty, mutable: bool) -> Ty {
        self.intern(Kind::Ref { target, mutable })
    }

    pub fn new_struct(&mut self, fields: Vec<Ty>) -> Ty {
        self.add(Kind::Struct, fields)
    }

    pub fn new_enum(&mut self, variants: u32) -> Ty {
        self.add(Kind::Enum { variants }, Vec::new())
    }

    fn intern(&mut self, kind: Kind) -> Ty {
        let known = self.all().find(|&ty| self.kind(ty) == kind);
        known.unwrap_or_else(|| self.add(kind, Vec::new()))
    }

    fn add(&mut self, kind: Kind, fields: Vec<Ty>) -> Ty {
        let ty = Ty(self.0.len() as u32);
        let (cells, borrows) = match kind {
            Kind::Primitive(_) | Kind::Enum { .. } => (1, ty == Ty::STR),
            Kind::Ref { .. } => (1, true),
            Kind::Array { element, length } => {
                (self.cells(element) * length, !self.is_plain(element))
            }
            Kind::Struct => (
                fields.iter().map(|&field| self.cells(field)).sum(),
                fields.iter().any(|&field| !self.is_plain(field)),
            ),
        };
        self.0.push(Entry { kind, fields, cells, borrows });
        ty
    }
}
