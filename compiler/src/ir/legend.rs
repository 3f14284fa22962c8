//! What the author of a function calls its parts. Messages use it, and nothing else may.

use super::{Def, Function, Type, Value};
use std::borrow::Cow;

/// The variables of a function, and where its instructions stand in the text that it came from.
#[derive(Clone, Debug, Default)]
pub struct Legend {
    /// In the order of their declarations. A name may repeat.
    pub variables: Vec<Variable>,
    /// Each place, with the number of the first value that was made there.
    places: Vec<(usize, String)>,
}

/// Something that has a name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    /// The name.
    pub name: String,
    /// The variable itself, or else its address.
    pub value: Value,
    /// Whether `value` is its address.
    pub is_in_memory: bool,
    /// Its type, if it is a number, a boolean or an address.
    pub ty: Option<Type>,
    /// Whether it is a number that can be negative.
    pub is_signed: bool,
}

impl Variable {
    /// A value or a slot of the IR, whose numbers count as signed.
    pub fn of_value(name: &str, function: &Function, value: Value) -> Variable {
        let is_in_memory = matches!(function[value], Def::SlotAddress(_));
        let ty = (!is_in_memory).then(|| function.ty(value));
        Variable { name: name.to_owned(), value, is_in_memory, ty, is_signed: true }
    }
}

impl Legend {
    /// The values from the one of this number on stand at `place`.
    pub(crate) fn mark(&mut self, first: usize, place: String) {
        self.places.push((first, place));
    }

    /// Where an instruction or a parameter stands, as in `line 7`.
    pub fn place(&self, value: Value) -> Option<&str> {
        let later = self.places.partition_point(|it| it.0 <= value.index());
        Some(&self.places[later.checked_sub(1)?].1)
    }

    /// The name of a value, or of what it is the address of.
    pub fn name(&self, value: Value) -> Option<&str> {
        self.variables.iter().find(|it| it.value == value).map(|it| it.name.as_str())
    }
}

impl super::Module {
    /// The legend that a function was read or exactly lowered with, or else that of its text form.
    pub fn legend<'a>(&self, function: &'a Function) -> Cow<'a, Legend> {
        if let Some(legend) = &function.legend {
            return Cow::Borrowed(legend);
        }
        let (listing, mut legend) = (self.listing(function), Legend::default());
        let values = (0..function.value_count()).map(Value::new);
        let mut named =
            Vec::from_iter(values.filter(|&it| matches!(function[it], Def::SlotAddress(_))));
        for (block, data) in function.blocks.iter_enumerated() {
            for &value in data.params.iter().chain(&data.insts) {
                legend.mark(value.index(), format!("block `b{}`", block.index()));
                named.extend((function.ty(value) != Type::Void).then_some(value));
            }
        }
        legend.places.sort();
        let variable = |it| Variable::of_value(&listing.value(it), function, it);
        legend.variables = named.into_iter().map(variable).collect();
        Cow::Owned(legend)
    }
}
