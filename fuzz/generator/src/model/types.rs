//! The types of a generated program, interned.
//!
//! Boxes and vectors pose as the structs and arrays that they behave like, so every shape for those
//! works on them too. A box is a struct of one field. A vector is an array of the elements that it
//! always has, or an empty struct if there are none, with room for a few more and a length.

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

/// The bounds that a program keeps the length of a vector within.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Vector {
    pub element: Ty,
    pub least: u32,
    pub most: u32,
}

#[derive(Clone)]
struct Entry {
    kind: Kind,
    fields: Vec<Ty>,
    cells: u32,
    borrows: bool,
    /// Whether it is not `Copy` although it is plain.
    moves: bool,
    is_box: bool,
    vector: Option<Vector>,
    /// The struct that it is written as. A recursive one has a type for each height.
    written_as: Ty,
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
        matches!(self.kind(ty), Kind::Struct | Kind::Enum { .. }) && !self.is_on_heap(ty)
    }

    pub fn is_on_heap(&self, ty: Ty) -> bool {
        self.is_box(ty) || self.vector(ty).is_some()
    }

    pub fn is_box(&self, ty: Ty) -> bool {
        self.0[ty.0 as usize].is_box
    }

    pub fn vector(&self, ty: Ty) -> Option<Vector> {
        self.0[ty.0 as usize].vector
    }

    /// Whether reading a value from a place needs a move or a clone.
    pub fn moves(&self, ty: Ty) -> bool {
        self.0[ty.0 as usize].moves
    }

    pub fn written_as(&self, ty: Ty) -> Ty {
        self.0[ty.0 as usize].written_as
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

    /// Takes `Copy` from a struct that no other type holds yet.
    pub fn forbid_copy(&mut self, ty: Ty) {
        self.0[ty.0 as usize].moves = true;
    }

    pub fn new_box(&mut self, content: Ty) -> Ty {
        let ty = self.new_struct(vec![content]);
        let entry = &mut self.0[ty.0 as usize];
        (entry.is_box, entry.moves) = (true, true);
        ty
    }

    /// Its length is its last cell.
    pub fn new_vector(&mut self, vector: Vector) -> Ty {
        let Vector { element, least, most } = vector;
        let kind = if least == 0 { Kind::Struct } else { Kind::Array { element, length: least } };
        let (ty, cells) = (self.add(kind, Vec::new()), most * self.cells(element) + 1);
        let entry = &mut self.0[ty.0 as usize];
        (entry.vector, entry.cells, entry.moves) = (Some(vector), cells, true);
        ty
    }

    /// The lowest level of a struct that holds a number and a vector of itself, or of boxes of
    /// itself. Gives the type of that vector's elements.
    pub fn new_leaf(&mut self, number: Ty, boxed: bool) -> Ty {
        let children = self.new_vector(Vector { element: number, least: 0, most: 0 });
        let leaf = self.new_struct(vec![number, children]);
        let element = if boxed { self.new_box(leaf) } else { leaf };
        self.0[children.0 as usize].vector = Some(Vector { element, least: 0, most: 0 });
        element
    }

    /// The level of a recursive struct that has these children.
    pub fn new_level(&mut self, children: Vector) -> Ty {
        let child = children.element;
        let below = if self.is_box(child) { self.fields(child)[0] } else { child };
        let fields = vec![self.fields(below)[0], self.new_vector(children)];
        let level = self.new_struct(fields);
        self.0[level.0 as usize].written_as = self.written_as(below);
        level
    }

    pub fn new_enum(&mut self, variants: u32) -> Ty {
        self.add(Kind::Enum { variants }, Vec::new())
    }

    fn intern(&mut self, kind: Kind) -> Ty {
        let known = self.all().find(|&ty| self.kind(ty) == kind && !self.is_on_heap(ty));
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
        let moves = match kind {
            Kind::Array { element, .. } => self.moves(element),
            _ => fields.iter().any(|&field| self.moves(field)),
        };
        self.0.push(Entry {
            kind,
            fields,
            cells,
            borrows,
            moves,
            is_box: false,
            vector: None,
            written_as: ty,
        });
        ty
    }
}
