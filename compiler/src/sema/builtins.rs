//! The types and functions that every program can name. Its own items shadow them.

use super::symbols::Signature;
use crate::tree::{IntType, Intrinsic, Ty, TyKind, Types};

/// Where a built-in function is found.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Free,
    Type(Ty),
    Integers,
    Arrays,
}

/// What a call becomes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// The intrinsic, on the arguments.
    Direct(Intrinsic),
    /// The intrinsic, on the target of the receiver.
    OnTarget(Intrinsic),
    /// The `str` of a `String`.
    View,
    ArrayLength,
}

pub(super) struct Builtin {
    owner: Owner,
    name: &'static str,
    /// For a method, whether it takes `&mut self` rather than `&self`.
    receiver: Option<bool>,
    params: &'static [Ty],
    result: Ty,
    pub meaning: Meaning,
}

const fn function(name: &'static str, params: &'static [Ty], result: Ty, is: Intrinsic) -> Builtin {
    Builtin {
        owner: Owner::Free,
        name,
        receiver: None,
        params,
        result,
        meaning: Meaning::Direct(is),
    }
}

const fn method(owner: Owner, name: &'static str, result: Ty, meaning: Meaning) -> Builtin {
    Builtin { owner, name, receiver: Some(false), params: &[], result, meaning }
}

const STRING: Owner = Owner::Type(Ty::STRING);

static BUILTINS: &[Builtin] = {
    use {Intrinsic::*, Meaning::*};
    &[
        function("printInt", &[Ty::I32], Ty::UNIT, PrintInt),
        function("printlnInt", &[Ty::I32], Ty::UNIT, PrintlnInt),
        function("print", &[Ty::STR_REF], Ty::UNIT, Print),
        function("println", &[Ty::STR_REF], Ty::UNIT, Println),
        function("getInt", &[], Ty::I32, GetInt),
        function("getString", &[], Ty::STRING, GetString),
        function("exit", &[Ty::I32], Ty::UNIT, Exit),
        method(Owner::Integers, "to_string", Ty::STRING, OnTarget(ToString)),
        method(Owner::Arrays, "len", Ty::USIZE, ArrayLength),
        method(Owner::Type(Ty::STR), "len", Ty::USIZE, Direct(Length)),
        method(STRING, "len", Ty::USIZE, OnTarget(Length)),
        method(STRING, "as_str", Ty::STR_REF, View),
        Builtin { receiver: Some(true), ..method(STRING, "as_mut_str", Ty::STR_MUT, View) },
        Builtin { owner: STRING, ..function("from", &[Ty::STR_REF], Ty::STRING, FromStr) },
        Builtin {
            owner: STRING,
            receiver: Some(true),
            ..function("append", &[Ty::STR_REF], Ty::UNIT, Append)
        },
    ]
};

impl Builtin {
    pub fn free(name: &str) -> Option<&'static Builtin> {
        Builtin::find(Owner::Free, name)
    }

    pub fn member(types: &Types, ty: Ty, name: &str) -> Option<&'static Builtin> {
        let owner = match types[ty] {
            TyKind::Int(_) | TyKind::Infer(_) => Owner::Integers,
            TyKind::Array(..) => Owner::Arrays,
            _ => Owner::Type(ty),
        };
        Builtin::find(owner, name)
    }

    fn find(owner: Owner, name: &str) -> Option<&'static Builtin> {
        BUILTINS.iter().find(|builtin| builtin.owner == owner && builtin.name == name)
    }

    /// Whether a `const fn` may call it.
    pub fn is_const(&self) -> bool {
        self.receiver.is_some() && matches!(self.result, Ty::USIZE | Ty::STR_REF | Ty::STR_MUT)
    }

    /// Its signature as a member of `owner`.
    pub fn signature(&self, types: &mut Types, owner: Ty) -> Signature {
        let receiver = self.receiver.map(|mutable| types.intern(TyKind::Ref(mutable, owner)));
        let params = receiver.into_iter().chain(self.params.iter().copied()).collect();
        Signature { has_self: receiver.is_some(), params, result: self.result }
    }
}

/// The built-in type of this name.
pub(super) fn primitive(name: &str) -> Option<Ty> {
    match name {
        "bool" => Some(Ty::BOOL),
        "char" => Some(Ty::CHAR),
        "str" => Some(Ty::STR),
        "String" => Some(Ty::STRING),
        _ => IntType::ALL.into_iter().find(|int| int.name() == name).map(Ty::from),
    }
}
