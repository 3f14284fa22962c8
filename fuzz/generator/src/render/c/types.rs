//! Types, literals, and all that is declared outside functions. An array is a struct, so it can be copied.

use crate::render::identifier;
use crate::render::liberties::{Liberties, Storage, bounds};
use rxc::tree::{ConstId, Integer, Program, Ty, TyKind};
use std::collections::BTreeSet;
use std::fmt::Write;

pub(super) struct Declarations<'a> {
    program: &'a Program,
    liberties: &'a Liberties,
    /// The aggregates that have been named, and those that are defined.
    named: Vec<Ty>,
    defined: BTreeSet<Ty>,
    constants: BTreeSet<ConstId>,
    definitions: String,
    pub variables: String,
}

pub(super) fn integer_name(Integer { bits, signed }: Integer) -> String {
    format!("{}int{bits}_t", if signed { "" } else { "u" })
}

impl<'a> Declarations<'a> {
    pub fn new(program: &'a Program, liberties: &'a Liberties) -> Self {
        let (named, defined, constants, definitions, variables) = Default::default();
        Declarations { program, liberties, named, defined, constants, definitions, variables }
    }

    pub fn name(&mut self, ty: Ty) -> String {
        let types = &self.program.types;
        let name = match types[ty] {
            TyKind::Bool => return "bool".to_owned(),
            TyKind::Int(_) | TyKind::Char | TyKind::Enum(_) => {
                return integer_name(types.integer(ty));
            }
            TyKind::Str | TyKind::String | TyKind::Ref(_, Ty::STR) => return "Text".to_owned(),
            TyKind::Ref(_, target) | TyKind::Box(target) => return self.name(target) + "*",
            TyKind::Array(..) => "Array",
            TyKind::Vec(_) => "Vec",
            TyKind::Struct(id) => &types.structs[id].name,
            _ => return "char".to_owned(),
        };
        if !self.named.contains(&ty) {
            self.named.push(ty);
        }
        identifier(name, 'T', ty.index())
    }

    /// The type with which these places are declared.
    pub fn stored(&mut self, storage: Storage, ty: Ty) -> String {
        self.liberties.retyped(storage).map_or_else(|| self.name(ty), integer_name)
    }

    pub fn field(&self, ty: Ty, position: usize) -> String {
        identifier(&self.program.types.fields(ty)[position].name, 'm', position)
    }

    fn define(&mut self, ty: Ty) {
        let types = &self.program.types;
        if !types.is_aggregate(ty) || !types.is_laid_out(ty) || !self.defined.insert(ty) {
            return;
        }
        let mut members = Vec::new();
        match types[ty] {
            TyKind::Array(element, length) => {
                self.define(element);
                members.push(format!(
                    "{} e[{}];",
                    self.stored(Storage::Element(ty), element),
                    length.max(1)
                ));
            }
            TyKind::Vec(element) => {
                members.push(format!("{}* e; size_t length, capacity;", self.name(element)))
            }
            _ => {}
        }
        for (position, field) in types.fields(ty).iter().enumerate() {
            self.define(field.ty);
            let (name, storage) = (self.field(ty, position), Storage::Field(ty, position));
            members.push(match self.liberties.retyped(storage) {
                Some(Integer { bits, signed }) if ![8, 16, 32, 64].contains(&bits) => {
                    format!("{} int {name} : {bits};", if signed { "signed" } else { "unsigned" })
                }
                _ => format!("{} {name};", self.stored(storage, field.ty)),
            });
        }
        let (name, members) = (
            self.name(ty),
            if members.is_empty() { "char none;".to_owned() } else { members.join(" ") },
        );
        _ = writeln!(self.definitions, "struct {name} {{ {members} }};");
    }

    pub fn literal(&self, ty: Ty, number: i64) -> String {
        let types = &self.program.types;
        match types[ty] {
            TyKind::Bool => (number != 0).to_string(),
            TyKind::Ref(..) | TyKind::Str => format!("(Text){}", self.text(number)),
            _ => match types.integer(ty) {
                own @ Integer { bits, signed: true } if i128::from(number) == bounds(own)[0] => {
                    format!("INT{bits}_MIN")
                }
                Integer { bits: 64, signed: true } => format!("INT64_C({number})"),
                Integer { bits: 64, .. } => format!("UINT64_C({})", number as u64),
                Integer { signed: false, .. } => format!("{number}u"),
                _ if number < 0 => format!("({number})"),
                _ => number.to_string(),
            },
        }
    }

    fn text(&self, id: i64) -> String {
        let text = &self.program.texts[id as usize];
        let escape = |byte: u8| match byte {
            b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        format!("{{\"{}\", {}}}", String::from_iter(text.bytes().map(escape)), text.len())
    }

    /// Something of the type, for code that is never reached.
    pub fn anything(&mut self, ty: Ty) -> String {
        let is_struct = self.program.types.is_aggregate(ty) || self.name(ty) == "Text";
        if is_struct {
            format!("({}){{0}}", self.name(ty))
        } else {
            format!("(({})0)", self.name(ty))
        }
    }

    pub fn constant(&mut self, id: ConstId) -> String {
        let constant = &self.program.constants[id];
        let name = identifier(&constant.name, 'c', id.index());
        if self.constants.insert(id) {
            let (ty, value) =
                (self.name(constant.ty), self.initializer(constant.ty, &mut constant.cells.iter()));
            _ = writeln!(self.variables, "static {ty} {name} = {value};");
        }
        name
    }

    fn initializer(&self, ty: Ty, cells: &mut std::slice::Iter<i64>) -> String {
        let types = &self.program.types;
        let mut list = |parts: &mut dyn Iterator<Item = Ty>| {
            let parts = Vec::from_iter(parts.map(|it| self.initializer(it, cells)));
            if parts.is_empty() { "0".to_owned() } else { parts.join(", ") }
        };
        match types[ty] {
            TyKind::Array(element, length) => {
                format!("{{{{{}}}}}", list(&mut (0..length).map(|_| element)))
            }
            TyKind::Struct(_) => {
                format!("{{{}}}", list(&mut types.fields(ty).iter().map(|it| it.ty)))
            }
            _ if types.layout(ty).cells == 0 => "0".to_owned(),
            TyKind::Ref(..) => self.text(cells.next().copied().unwrap_or(0)),
            _ => self.literal(ty, cells.next().copied().unwrap_or(0)),
        }
    }

    pub fn finish(mut self) -> String {
        let (mut names, mut next) = (String::new(), 0);
        while let Some(&ty) = self.named.get(next) {
            self.define(ty);
            _ = writeln!(names, "typedef struct {0} {0};", self.name(ty));
            next += 1;
        }
        [names, self.definitions, self.variables].concat()
    }
}
