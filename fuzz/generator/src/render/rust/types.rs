//! Types, the forms in which integers are stored, and all that is declared outside functions.

use crate::render::borrows::holds_pointer;
use crate::render::liberties::{Liberties, Storage};
use crate::render::{bare, identifier, list};
use rxc::tree::{ConstId, Integer, Program, Ty, TyKind};
use std::collections::BTreeSet;
use std::fmt::Write;

/// What may stand around a stored integer: its type, and how to put it in and take it out, with `$`
/// for the operand.
const WRAPPERS: [[&str; 3]; 4] = [
    ["$", "$", "$"],
    ["Option<$>", "Some($)", "$.unwrap()"],
    ["Option<$>", "(match $ { 0 => None, it => Some(it) })", "$.unwrap_or(0)"],
    [
        "Tagged<$>",
        "(match $ { 0 => Tagged::Zero, it if it & 1 == 1 => Tagged::Odd(it), it => Tagged::Even(it) })",
        "(match $ { Tagged::Zero => 0, Tagged::Odd(it) | Tagged::Even(it) => it })",
    ],
];

pub(super) struct Declarations<'a> {
    program: &'a Program,
    liberties: &'a Liberties,
    /// The structs that have been named.
    named: Vec<Ty>,
    constants: BTreeSet<ConstId>,
    pub variables: String,
}

/// A bit-field gets the next whole type.
pub(super) fn integer_name(Integer { bits, signed }: Integer) -> String {
    format!("{}{}", if signed { 'i' } else { 'u' }, bits.next_power_of_two().max(8))
}

impl<'a> Declarations<'a> {
    pub fn new(program: &'a Program, liberties: &'a Liberties) -> Self {
        let (named, constants, variables) = Default::default();
        Declarations { program, liberties, named, constants, variables }
    }

    pub fn name(&mut self, ty: Ty) -> String {
        let types = &self.program.types;
        match types[ty] {
            TyKind::Bool => "bool".to_owned(),
            TyKind::Int(_) | TyKind::Char | TyKind::Enum(_) => integer_name(types.integer(ty)),
            TyKind::Str | TyKind::String | TyKind::Ref(_, Ty::STR) => "Text".to_owned(),
            TyKind::Ref(_, target) | TyKind::Box(target) => format!("*mut {}", self.name(target)),
            TyKind::Array(element, length) => {
                format!("[{}; {length}]", self.stored(Storage::Element(ty), element))
            }
            TyKind::Vec(element) => format!("RxVec<{}>", self.name(element)),
            TyKind::Struct(id) => {
                if !self.named.contains(&ty) {
                    self.named.push(ty);
                }
                identifier(&types.structs[id].name, 'T', ty.index())
            }
            _ => "()".to_owned(),
        }
    }

    fn wrapper(&self, storage: Storage) -> [&'static str; 3] {
        let name = storage.name(self.program).filter(|_| self.liberties.is_private(storage));
        let name = name.filter(|it| self.liberties.seldom("wrap", it, 8));
        WRAPPERS[name.map_or(0, |it| 1 + self.liberties.pick("wrapper", &it, WRAPPERS.len() - 1))]
    }

    /// The type with which these places are declared.
    pub fn stored(&mut self, storage: Storage, ty: Ty) -> String {
        let inner = self.liberties.retyped(storage).map_or_else(|| self.name(ty), integer_name);
        self.wrapper(storage)[0].replace('$', &inner)
    }

    /// A value in the form that these places hold.
    pub fn store(&self, storage: Storage, mut value: String) -> String {
        if let Some(integer) = self.liberties.retyped(storage) {
            value = format!("({value} as {})", integer_name(integer));
        }
        self.wrapper(storage)[1].replace('$', &value)
    }

    /// What one of these places holds, with the type that it has in Rx.
    pub fn load(&mut self, storage: Storage, ty: Ty, place: &str) -> String {
        let value = self.wrapper(storage)[2].replace('$', place);
        match self.liberties.retyped(storage) {
            Some(_) => format!("({value} as {})", self.name(ty)),
            None => value,
        }
    }

    /// An alias cannot hold itself, as a struct can through a pointer.
    fn is_tuple(&self, ty: Ty) -> bool {
        let types = &self.program.types;
        !holds_pointer(types, ty)
            && !types.fields(ty).is_empty()
            && self.liberties.seldom("tuple", &types.name(ty), 3)
    }

    pub fn field(&self, ty: Ty, position: usize) -> String {
        match self.is_tuple(ty) {
            true => position.to_string(),
            false => identifier(&self.program.types.fields(ty)[position].name, 'm', position),
        }
    }

    /// A struct of these values, which are in the order of its fields and have no effects.
    pub fn structure(&mut self, ty: Ty, values: Vec<String>) -> String {
        let stored = values
            .into_iter()
            .enumerate()
            .map(|(nth, it)| (nth, self.store(Storage::Field(ty, nth), it)));
        if self.is_tuple(ty) {
            return format!("(({},))", list(stored.map(|it| it.1)));
        }
        let fields =
            list(stored.map(|(nth, it)| format!("{}: {}", self.field(ty, nth), bare(&it))));
        format!("({} {{ {fields} }})", self.name(ty))
    }

    pub fn literal(&mut self, ty: Ty, number: i64) -> String {
        match self.program.types[ty] {
            TyKind::Bool => (number != 0).to_string(),
            TyKind::Ref(..) | TyKind::Str => {
                let text = self.program.texts[number as usize].as_bytes();
                format!("(b\"{}\" as Text)", text.escape_ascii())
            }
            _ if !self.program.types.integer(ty).signed => {
                format!("{}{}", number as u64, self.name(ty))
            }
            _ if number < 0 => format!("({number}{})", self.name(ty)),
            _ => format!("{number}{}", self.name(ty)),
        }
    }

    /// A constant expression of the type, for what is never read.
    pub fn blank(&mut self, ty: Ty) -> String {
        let types = &self.program.types;
        match types[ty] {
            TyKind::Bool | TyKind::Int(_) | TyKind::Char | TyKind::Enum(_) => self.literal(ty, 0),
            TyKind::Str | TyKind::String | TyKind::Ref(_, Ty::STR) => "(&[] as Text)".to_owned(),
            TyKind::Ref(..) | TyKind::Box(_) => format!("(0 as {})", self.name(ty)),
            TyKind::Array(element, length) => {
                let element = self.blank(element);
                format!("[{}; {length}]", self.store(Storage::Element(ty), element))
            }
            TyKind::Vec(_) => format!("<{}>::EMPTY", self.name(ty)),
            TyKind::Struct(_) => {
                let fields = types.fields(ty).iter().map(|it| self.blank(it.ty)).collect();
                self.structure(ty, fields)
            }
            _ => "()".to_owned(),
        }
    }

    pub fn constant(&mut self, id: ConstId) -> String {
        let constant = &self.program.constants[id];
        let name = identifier(&constant.name, 'c', id.index());
        if self.constants.insert(id) {
            let value = self.initializer(constant.ty, &mut constant.cells.iter());
            let ty = self.name(constant.ty);
            _ = writeln!(self.variables, "static mut {name}: {ty} = {};", bare(&value));
        }
        name
    }

    fn initializer(&mut self, ty: Ty, cells: &mut std::slice::Iter<i64>) -> String {
        let types = &self.program.types;
        match types[ty] {
            _ if types.layout(ty).cells == 0 => self.blank(ty),
            TyKind::Array(element, length) => {
                let elements = (0..length).map(|_| {
                    let value = self.initializer(element, cells);
                    self.store(Storage::Element(ty), value)
                });
                format!("[{}]", list(elements))
            }
            TyKind::Struct(_) => {
                let fields =
                    types.fields(ty).iter().map(|it| self.initializer(it.ty, cells)).collect();
                self.structure(ty, fields)
            }
            _ => self.literal(ty, cells.next().copied().unwrap_or(0)),
        }
    }

    pub fn finish(mut self) -> String {
        let (mut definitions, mut next) = (String::new(), 0);
        while let Some(&ty) = self.named.get(next) {
            let (name, fields) = (self.name(ty), self.program.types.fields(ty).iter().enumerate());
            let types =
                Vec::from_iter(fields.map(|(nth, it)| self.stored(Storage::Field(ty, nth), it.ty)));
            let named =
                types.iter().enumerate().map(|(nth, it)| format!("{}: {it}", self.field(ty, nth)));
            _ = match self.is_tuple(ty) {
                true => writeln!(definitions, "type {name} = ({},);", types.join(", ")),
                false => writeln!(
                    definitions,
                    "#[derive(Clone, Copy)]\nstruct {name} {{ {} }}",
                    list(named)
                ),
            };
            next += 1;
        }
        definitions + &self.variables
    }
}
