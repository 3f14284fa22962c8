//! Types, interned so that equal types have equal handles, and their layout in memory.

use super::IntType;
use crate::limits::SIZE_BOUND;
use crate::target::Xlen;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use std::ops::Index;

index_vec::define_index_type! {
    /// A type. Index [`Types`] by it.
    pub struct Ty = u32;
}

index_vec::define_index_type! {
    /// A struct definition.
    pub struct StructId = u32;
}

index_vec::define_index_type! {
    /// An enum definition.
    pub struct EnumId = u32;
}

/// The forms of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TyKind {
    /// An integer.
    Int(IntType),
    /// `bool`
    Bool,
    /// `char`
    Char,
    /// `()`
    Unit,
    /// The type of an expression that never has a value.
    Never,
    /// `str`
    Str,
    /// `String`
    String,
    /// The type of a C string, which has no operations.
    CStr,
    /// `[T; N]`
    Array(Ty, u32),
    /// `&T`, or `&mut T` if the flag is set.
    Ref(bool, Ty),
    /// `Box<T>`: the address of its contents.
    Box(Ty),
    /// `Vec<T>`: the address of its buffer, its length and its capacity, a word each.
    Vec(Ty),
    /// A struct.
    Struct(StructId),
    /// An enum.
    Enum(EnumId),
    /// Only during analysis: an integer type to be inferred, and what it has been found equal to.
    Infer(Option<Ty>),
    /// Only during analysis: the type of something whose error has been reported.
    Error,
}

macro_rules! primitives {
    ($($index:literal $name:ident $kind:expr,)*) => {
        impl Ty {
            $(#[doc = concat!("`", stringify!($kind), "`")]
            pub const $name: Ty = Ty::from_raw_unchecked($index);)*
        }
        const PRIMITIVES: &[TyKind] = { use TyKind::*; &[$($kind,)*] };
    };
}

primitives! {
    0 I32 Int(IntType::I32), 1 U32 Int(IntType::U32), 2 ISIZE Int(IntType::Isize),
    3 USIZE Int(IntType::Usize), 4 BOOL Bool, 5 CHAR Char, 6 UNIT Unit, 7 NEVER Never, 8 STR Str,
    9 STRING String, 10 C_STR CStr, 11 ERROR Error, 12 STR_REF Ref(false, Ty::STR),
    13 STR_MUT Ref(true, Ty::STR), 14 STRING_REF Ref(false, Ty::STRING),
    15 STRING_MUT Ref(true, Ty::STRING),
}

impl From<IntType> for Ty {
    fn from(int: IntType) -> Ty {
        Ty::new(int as usize)
    }
}

/// A struct.
#[derive(Clone, Debug)]
pub struct StructDef {
    /// Its name in the source.
    pub name: String,
    /// Its fields, in the order of the source and of memory.
    pub fields: Vec<Field>,
}

/// A field of a struct.
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Ty,
    /// Bytes before it.
    pub offset: u32,
    /// Scalars before it.
    pub first_cell: u32,
}

/// An enum.
#[derive(Clone, Debug)]
pub struct EnumDef {
    /// Its name in the source.
    pub name: String,
    /// The names of its variants.
    pub variants: Vec<String>,
}

/// The room that a value takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Bytes, a multiple of `align`.
    pub size: u32,
    /// 1, 4 or 8.
    pub align: u32,
    /// The number of scalars in it.
    pub cells: u32,
}

impl Layout {
    /// Puts a field of the layout `inner` after those that this covers, and covers it too.
    pub(crate) fn place(self, field: &mut Field, inner: Layout) -> Layout {
        (field.offset, field.first_cell) = (self.size.next_multiple_of(inner.align), self.cells);
        let (size, align) = (field.offset + inner.size, self.align.max(inner.align));
        Layout { size, align, cells: self.cells + inner.cells }
    }
}

/// A scalar type seen as a range of numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    /// 1, 32 or 64.
    pub bits: u32,
    /// Whether the top bit counts negatively.
    pub signed: bool,
}

/// The types of one program.
#[derive(Clone, Debug)]
pub struct Types {
    /// The width of `usize` and of references.
    pub xlen: Xlen,
    /// The structs.
    pub structs: IndexVec<StructId, StructDef>,
    /// The enums.
    pub enums: IndexVec<EnumId, EnumDef>,
    pub(crate) kinds: IndexVec<Ty, TyKind>,
    pub(crate) layouts: IndexVec<Ty, Option<Layout>>,
    interned: FxHashMap<TyKind, Ty>,
}

impl Types {
    pub(crate) fn new(xlen: Xlen) -> Types {
        let mut types = Types {
            xlen,
            structs: IndexVec::new(),
            enums: IndexVec::new(),
            kinds: IndexVec::new(),
            layouts: IndexVec::new(),
            interned: FxHashMap::default(),
        };
        for &kind in PRIMITIVES {
            types.intern(kind);
        }
        types
    }

    /// The one handle for `kind`.
    pub(crate) fn intern(&mut self, kind: TyKind) -> Ty {
        if let Some(&ty) = self.interned.get(&kind) {
            return ty;
        }
        let ty = self.add(kind);
        self.interned.insert(kind, ty);
        ty
    }

    /// A handle that differs from all others.
    pub(crate) fn add(&mut self, kind: TyKind) -> Ty {
        let word = self.xlen.bytes();
        let scalar = |size| Some(Layout { size, align: size, cells: 1 });
        self.layouts.push(match kind {
            TyKind::Bool => scalar(1),
            TyKind::Int(IntType::I32 | IntType::U32) | TyKind::Char | TyKind::Enum(_) => scalar(4),
            TyKind::Int(_) | TyKind::Ref(..) | TyKind::Box(_) | TyKind::Str | TyKind::String => {
                scalar(word)
            }
            TyKind::Vec(_) => Some(Layout { size: 3 * word, align: word, cells: 3 }),
            TyKind::Unit | TyKind::Never | TyKind::CStr | TyKind::Error => {
                Some(Layout { size: 0, align: 1, cells: 0 })
            }
            TyKind::Array(..) | TyKind::Struct(_) | TyKind::Infer(_) => None,
        });
        self.kinds.push(kind)
    }

    /// The layout of the type of any expression, local or constant.
    pub fn layout(&self, ty: Ty) -> Layout {
        self.layouts[ty].expect("analysis lays out every type that has values")
    }

    /// Whether it has a layout. One that is only ever referred to may not.
    pub fn is_laid_out(&self, ty: Ty) -> bool {
        self.layouts[ty].is_some()
    }

    /// Whether this is an array, a struct or a vector.
    pub fn is_aggregate(&self, ty: Ty) -> bool {
        matches!(self[ty], TyKind::Array(..) | TyKind::Struct(_) | TyKind::Vec(_))
    }

    /// The range of an integer, a boolean, a character or an enum.
    pub fn integer(&self, ty: Ty) -> Integer {
        let bits = match ty {
            Ty::BOOL => 1,
            Ty::ISIZE | Ty::USIZE => self.xlen.bits(),
            _ => 32,
        };
        Integer { bits, signed: ty == Ty::I32 || ty == Ty::ISIZE }
    }

    /// The fields of a struct. Other types have none.
    pub fn fields(&self, ty: Ty) -> &[Field] {
        if let TyKind::Struct(id) = self[ty] { &self.structs[id].fields } else { &[] }
    }

    /// The element type and the length of what must be an array.
    pub(crate) fn array(&self, ty: Ty) -> (Ty, u32) {
        let TyKind::Array(element, length) = self[ty] else { panic!("not an array type") };
        (element, length)
    }

    /// What an array, a reference, a box or a vector holds.
    pub fn content(&self, ty: Ty) -> Option<Ty> {
        use TyKind::{Array, Box, Ref, Vec};
        match self[ty] {
            Array(inner, _) | Ref(_, inner) | Box(inner) | Vec(inner) => Some(inner),
            _ => None,
        }
    }

    /// The most elements of this type that a vector can hold.
    pub(crate) fn longest_vector(&self, element: Ty) -> u32 {
        (SIZE_BOUND as u32 - 1) / self.layout(element).size.max(1)
    }

    /// The type as it is written.
    pub fn name(&self, ty: Ty) -> String {
        match self[ty] {
            TyKind::Int(int) => int.name().into(),
            TyKind::Bool => "bool".into(),
            TyKind::Char => "char".into(),
            TyKind::Unit => "()".into(),
            TyKind::Never => "!".into(),
            TyKind::Str => "str".into(),
            TyKind::String => "String".into(),
            TyKind::CStr => "&CStr".into(),
            TyKind::Array(element, length) => format!("[{}; {length}]", self.name(element)),
            TyKind::Ref(false, target) => format!("&{}", self.name(target)),
            TyKind::Ref(true, target) => format!("&mut {}", self.name(target)),
            TyKind::Box(content) => format!("Box<{}>", self.name(content)),
            TyKind::Vec(element) => format!("Vec<{}>", self.name(element)),
            TyKind::Struct(id) => self.structs[id].name.clone(),
            TyKind::Enum(id) => self.enums[id].name.clone(),
            TyKind::Infer(Some(known)) => self.name(known),
            TyKind::Infer(None) => "{integer}".into(),
            TyKind::Error => "{unknown}".into(),
        }
    }
}

impl Index<Ty> for Types {
    type Output = TyKind;

    #[inline]
    fn index(&self, ty: Ty) -> &TyKind {
        &self.kinds[ty]
    }
}
