//! Which object each address points into, and which objects have had their address given away.

use super::effects::ModuleEffects;
use crate::ir::{Builtin, Callee, Def, Function, Op, Slot, Terminator, Type, Value};
use index_vec::{IndexVec, index_vec};

/// What an address is derived from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    /// Nothing yet, or the null address.
    Nothing,
    Slot(Slot),
    /// Constant data, which nothing writes.
    Data,
    /// The nth parameter. It was fixed before the function's slots came to be.
    Param(u32),
    /// Made by this call of the function, at one of the allocations of the nth group. Allocations
    /// whose addresses meet, as the buffers of one growing vector do, are in one group.
    Fresh(u32),
    /// Loaded, returned by a call, or one of several.
    Unknown,
}

/// The objects of one function.
#[derive(Clone)]
pub struct Objects {
    of_value: IndexVec<Value, Object>,
    /// Whether an `Unknown` address can point into the slot.
    pub escaped_slots: IndexVec<Slot, bool>,
    /// Whether an `Unknown` address, or one that outlives the call, derives from the parameter.
    pub escaped_params: Vec<bool>,
    /// One for each allocation.
    groups: Vec<Group>,
}

#[derive(Clone, Copy)]
struct Group {
    /// The group that it has been merged into, or itself.
    parent: u32,
    /// Whether an `Unknown` address can point into one of its objects.
    escaped: bool,
}

impl Objects {
    pub fn new(function: &Function, effects: &ModuleEffects) -> Objects {
        let mut objects = Objects {
            of_value: function.value_table(Object::Nothing),
            escaped_slots: index_vec![false; function.slots.len()],
            escaped_params: vec![false; function.params().len()],
            groups: Vec::new(),
        };
        for (&param, nth) in function.params().iter().zip(0..) {
            objects.of_value[param] = Object::Param(nth);
        }
        while objects.sweep(function, effects) {}
        if !objects.groups.is_empty() {
            for value in objects.of_value.indices() {
                objects.of_value[value] = objects.merged(objects.of_value[value]);
            }
        }
        objects
    }

    /// The object of an address. One that was made after the analysis may point anywhere, even
    /// into a slot that has not escaped, and gives `None`.
    #[inline]
    pub fn of(&self, function: &Function, address: Value) -> Option<Object> {
        match function[address] {
            Def::SlotAddress(slot) => Some(Object::Slot(slot)),
            Def::DataAddress(_) => Some(Object::Data),
            _ => self.of_value.get(address).copied(),
        }
    }

    /// Whether a write to one of the objects can change the other.
    #[inline]
    pub fn may_be_same(&self, first: Object, second: Object) -> bool {
        match (first, second) {
            (Object::Data, _) | (_, Object::Data) => false,
            (Object::Slot(a), Object::Slot(b)) => a == b,
            (Object::Slot(slot), other) | (other, Object::Slot(slot)) => {
                other == Object::Unknown && self.escaped_slots[slot]
            }
            (Object::Fresh(a), Object::Fresh(b)) => a == b,
            (Object::Fresh(nth), other) | (other, Object::Fresh(nth)) => {
                other == Object::Unknown && self.groups[nth as usize].escaped
            }
            _ => true,
        }
    }

    /// Goes through the function once. Returns whether a block that it had passed has changed.
    fn sweep(&mut self, function: &Function, effects: &ModuleEffects) -> bool {
        let mut again = false;
        for (block, data) in function.blocks.iter_enumerated() {
            data.insts.iter().for_each(|&inst| self.visit(function, effects, inst));
            if let Terminator::Return(results) = &data.end {
                results.iter().for_each(|&result| self.give_away(function, result));
            }
            for edge in data.end.edges() {
                for (&param, &argument) in function[edge.block].params.iter().zip(&edge.args) {
                    if function.ty(param) == Type::Ptr {
                        again |= self.flow(function, argument, param) && edge.block <= block;
                    }
                }
            }
        }
        again
    }

    fn visit(&mut self, function: &Function, effects: &ModuleEffects, inst: Value) {
        match &function[inst] {
            Def::Offset([base, _]) | Def::Element { base, .. } => {
                self.flow(function, *base, inst);
            }
            Def::Op(Op::Select, [_, first, second]) if function.ty(inst) == Type::Ptr => {
                self.flow(function, *first, inst);
                self.flow(function, *second, inst);
            }
            Def::Load { .. } => self.of_value[inst] = Object::Unknown,
            Def::Store { value, .. } | Def::Fill { value, .. } => self.give_away(function, *value),
            Def::Call(call) if call.callee == Callee::Builtin(Builtin::Allocate) => {
                self.start_group(inst)
            }
            Def::Call(call) => {
                [inst]
                    .into_iter()
                    .chain(call.second)
                    .for_each(|v| self.of_value[v] = Object::Unknown);
                let Some(callee) = function.callee(inst) else { return };
                for (&argument, param) in call.args.iter().zip(&effects.summaries[callee].params) {
                    if param.escapes {
                        self.give_away(function, argument);
                    }
                }
            }
            _ => {}
        }
    }

    /// Records that `to` may be derived from `from`. Returns whether that is news.
    fn flow(&mut self, function: &Function, from: Value, to: Value) -> bool {
        let (old, incoming) =
            (self.of_value[to], self.of(function, from).unwrap_or(Object::Unknown));
        self.of_value[to] = match (old, incoming) {
            (Object::Nothing, only) | (only, Object::Nothing) => only,
            _ if old == incoming => old,
            (Object::Fresh(first), Object::Fresh(second)) => {
                self.merge(first, second);
                old
            }
            _ => {
                self.escape(old);
                self.escape(incoming);
                Object::Unknown
            }
        };
        self.of_value[to] != old
    }

    /// Gives an allocation a group of its own, unless an earlier sweep has.
    fn start_group(&mut self, allocation: Value) {
        if self.of_value[allocation] == Object::Nothing {
            let parent = self.groups.len() as u32;
            self.groups.push(Group { parent, escaped: false });
            self.of_value[allocation] = Object::Fresh(parent);
        }
    }

    fn leader(&mut self, mut nth: u32) -> u32 {
        while self.groups[nth as usize].parent != nth {
            let parent = self.groups[nth as usize].parent;
            self.groups[nth as usize].parent = self.groups[parent as usize].parent;
            nth = parent;
        }
        nth
    }

    fn merge(&mut self, first: u32, second: u32) {
        let (first, second) = (self.leader(first), self.leader(second));
        self.groups[first as usize].escaped |= self.groups[second as usize].escaped;
        self.groups[second as usize].parent = first;
    }

    /// The object, with a fresh one named by the group that it has been merged into.
    fn merged(&mut self, object: Object) -> Object {
        if let Object::Fresh(nth) = object { Object::Fresh(self.leader(nth)) } else { object }
    }

    fn give_away(&mut self, function: &Function, value: Value) {
        if function.ty(value) == Type::Ptr {
            self.escape(self.of(function, value).unwrap_or(Object::Unknown));
        }
    }

    fn escape(&mut self, object: Object) {
        match self.merged(object) {
            Object::Fresh(nth) => self.groups[nth as usize].escaped = true,
            Object::Slot(slot) => self.escaped_slots[slot] = true,
            Object::Param(nth) => self.escaped_params[nth as usize] = true,
            _ => {}
        }
    }
}
