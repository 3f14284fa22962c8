//! The types and functions that every program can name. In 2025 its own items shadow them.

use super::Sema;
use super::derives::Derive;
use crate::Edition;
use crate::tree::{HeapOp, IntType, Intrinsic, Ty, TyKind, Types};
use Slot::Is;
use std::rc::Rc;

/// Where a built-in function is found.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Free,
    Type(Ty),
    Integers,
    Arrays,
    Boxes,
    Vectors,
    Cloneable,
}

/// A type in a signature.
#[derive(Clone, Copy)]
enum Slot {
    Is(Ty),
    /// The type that the function was found on.
    Owner,
    /// The `T` of a `Box<T>` or a `Vec<T>`.
    Content,
}

/// What a call becomes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// The intrinsic, on the arguments.
    Direct(Intrinsic),
    /// The intrinsic, on the target of the receiver.
    OnTarget(Intrinsic),
    /// The operation, on the arguments.
    Heap(HeapOp),
    /// The `str` of a `String`.
    View,
    ArrayLength,
    IsEmpty,
    Clone,
}

pub(super) struct Builtin {
    owner: Owner,
    name: &'static str,
    /// For a method, whether it takes `&mut self` rather than `&self`.
    receiver: Option<bool>,
    params: &'static [Slot],
    result: Slot,
    pub meaning: Meaning,
}

const fn function(
    name: &'static str,
    params: &'static [Slot],
    result: Ty,
    is: Intrinsic,
) -> Builtin {
    let meaning = Meaning::Direct(is);
    Builtin { owner: Owner::Free, name, receiver: None, params, result: Is(result), meaning }
}

const fn method(owner: Owner, name: &'static str, result: Slot, meaning: Meaning) -> Builtin {
    Builtin { owner, name, receiver: Some(false), params: &[], result, meaning }
}

const fn constructor(owner: Owner, params: &'static [Slot], op: HeapOp) -> Builtin {
    Builtin { receiver: None, params, ..method(owner, "new", Slot::Owner, Meaning::Heap(op)) }
}

const fn mutator(name: &'static str, params: &'static [Slot], result: Slot, op: HeapOp) -> Builtin {
    Builtin {
        receiver: Some(true),
        params,
        ..method(Owner::Vectors, name, result, Meaning::Heap(op))
    }
}

const STRING: Owner = Owner::Type(Ty::STRING);

static OF_BOTH: &[Builtin] = &[
    function("printInt", &[Is(Ty::I32)], Ty::UNIT, Intrinsic::PrintInt),
    function("printlnInt", &[Is(Ty::I32)], Ty::UNIT, Intrinsic::PrintlnInt),
    function("getInt", &[], Ty::I32, Intrinsic::GetInt),
    method(Owner::Arrays, "len", Is(Ty::USIZE), Meaning::ArrayLength),
];

static OF_2025: &[Builtin] = {
    use {Intrinsic::*, Meaning::*};
    &[
        function("print", &[Is(Ty::STR_REF)], Ty::UNIT, Print),
        function("println", &[Is(Ty::STR_REF)], Ty::UNIT, Println),
        function("getString", &[], Ty::STRING, GetString),
        function("exit", &[Is(Ty::I32)], Ty::UNIT, Exit),
        method(Owner::Integers, "to_string", Is(Ty::STRING), OnTarget(ToString)),
        method(Owner::Type(Ty::STR), "len", Is(Ty::USIZE), Direct(Length)),
        method(STRING, "len", Is(Ty::USIZE), OnTarget(Length)),
        method(STRING, "as_str", Is(Ty::STR_REF), View),
        Builtin { receiver: Some(true), ..method(STRING, "as_mut_str", Is(Ty::STR_MUT), View) },
        Builtin { owner: STRING, ..function("from", &[Is(Ty::STR_REF)], Ty::STRING, FromStr) },
        Builtin {
            owner: STRING,
            receiver: Some(true),
            ..function("append", &[Is(Ty::STR_REF)], Ty::UNIT, Append)
        },
    ]
};

static OF_2026: &[Builtin] = &[
    function("print_i32", &[Is(Ty::I32)], Ty::UNIT, Intrinsic::PrintInt),
    function("println_i32", &[Is(Ty::I32)], Ty::UNIT, Intrinsic::PrintlnInt),
    function("get_i32", &[], Ty::I32, Intrinsic::GetInt),
    method(Owner::Cloneable, "clone", Slot::Owner, Meaning::Clone),
    constructor(Owner::Boxes, &[Slot::Content], HeapOp::NewBox),
    constructor(Owner::Vectors, &[], HeapOp::NewVec),
    method(Owner::Vectors, "len", Is(Ty::USIZE), Meaning::Heap(HeapOp::Length)),
    method(Owner::Vectors, "is_empty", Is(Ty::BOOL), Meaning::IsEmpty),
    mutator("push", &[Slot::Content], Is(Ty::UNIT), HeapOp::Push),
    mutator("remove", &[Is(Ty::USIZE)], Slot::Content, HeapOp::Remove),
];

impl Builtin {
    pub fn free(edition: Edition, name: &str) -> Option<&'static Builtin> {
        Builtin::named(edition, name).find(|builtin| builtin.owner == Owner::Free)
    }

    pub fn member(sema: &Sema, ty: Ty, name: &str) -> Option<&'static Builtin> {
        let kind = sema.types[ty];
        Builtin::named(sema.edition, name).find(|builtin| match builtin.owner {
            Owner::Free => false,
            Owner::Type(owner) => owner == ty,
            Owner::Integers => sema.is_integer(ty),
            Owner::Arrays => matches!(kind, TyKind::Array(..)),
            Owner::Boxes => matches!(kind, TyKind::Box(_)),
            Owner::Vectors => matches!(kind, TyKind::Vec(_)),
            Owner::Cloneable => sema.implements(ty, Derive::Clone),
        })
    }

    fn named(edition: Edition, name: &str) -> impl Iterator<Item = &'static Builtin> {
        let own = if edition == Edition::E2025 { OF_2025 } else { OF_2026 };
        OF_BOTH.iter().chain(own).filter(move |builtin| builtin.name == name)
    }

    /// Whether a `const fn` may call it.
    pub fn is_const(&self) -> bool {
        self.is_method() && matches!(self.result, Is(Ty::USIZE | Ty::STR_REF | Ty::STR_MUT))
    }

    pub fn is_method(&self) -> bool {
        self.receiver.is_some()
    }

    /// The types of its parameters, the receiver first, and of its result, as a member of `owner`.
    pub fn types(&self, types: &mut Types, owner: Ty) -> (Rc<[Ty]>, Ty) {
        let receiver = self.receiver.map(|mutable| types.intern(TyKind::Ref(mutable, owner)));
        let fill = |slot: &Slot| match *slot {
            Is(ty) => ty,
            Slot::Owner => owner,
            Slot::Content => types.content(owner).expect("a box or a vector"),
        };
        let params = receiver.into_iter().chain(self.params.iter().map(fill)).collect();
        (params, fill(&self.result))
    }
}

/// The built-in type of this name.
pub(super) fn primitive(edition: Edition, name: &str) -> Option<Ty> {
    match (name, edition) {
        ("bool", _) => Some(Ty::BOOL),
        ("char", Edition::E2025) => Some(Ty::CHAR),
        ("str", Edition::E2025) => Some(Ty::STR),
        ("String", Edition::E2025) => Some(Ty::STRING),
        _ => IntType::ALL.into_iter().find(|int| int.name() == name).map(Ty::from),
    }
}

/// The built-in type of this name that takes an argument.
pub(super) fn container(edition: Edition, name: &str) -> Option<fn(Ty) -> TyKind> {
    match (name, edition) {
        ("Box", Edition::E2026) => Some(TyKind::Box),
        ("Vec", Edition::E2026) => Some(TyKind::Vec),
        _ => None,
    }
}
