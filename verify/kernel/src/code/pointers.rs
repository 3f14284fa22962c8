//! Which objects each address may point into: Andersen's analysis, for one function.

use super::effects::{Effects, Footprint, Summaries};
use fixedbitset::FixedBitSet;
use rxc::ir::{Block, Def, Function, Slot, Terminator, Type, Value};

/// Whatever lies outside the function and is neither a constant nor a parameter's own object.
const DEEP: usize = 0;
/// Constant objects, texts and null.
const CONSTANT: usize = 1;
const FIRST_PARAMETER: usize = 2;

/// A set of objects: the two above, then one for each parameter, then the slots.
pub(crate) type Targets = FixedBitSet;

pub(crate) struct Pointers {
    first_slot: usize,
    of_value: Vec<Targets>,
    /// What the addresses stored in each object point into. Objects outside may be one and the
    /// same, so they all use the entry of `DEEP`.
    held: Vec<Targets>,
    has_grown: bool,
}

impl Pointers {
    pub fn new(function: &Function, callees: &Summaries) -> Pointers {
        let first_slot = FIRST_PARAMETER + function.params().len();
        let mut pointers = Pointers {
            first_slot,
            of_value: vec![Targets::new(); function.value_count()],
            held: vec![Targets::new(); first_slot + function.slots.len()],
            has_grown: true,
        };
        [DEEP, CONSTANT].into_iter().for_each(|it| pointers.held[it].grow_and_insert(it));
        for (value, targets) in pointers.of_value.iter_mut().enumerate() {
            match function[Value::new(value)] {
                Def::SlotAddress(slot) => targets.grow_and_insert(first_slot + slot.index()),
                Def::DataAddress(_) => targets.grow_and_insert(CONSTANT),
                Def::Const(_) if function.ty(Value::new(value)) == Type::Ptr => {
                    targets.grow_and_insert(CONSTANT);
                }
                _ => {}
            }
        }
        for (nth, &param) in function.params().iter().enumerate() {
            if function.ty(param) == Type::Ptr {
                pointers.of_value[param.index()].grow_and_insert(FIRST_PARAMETER + nth);
            }
        }
        while std::mem::take(&mut pointers.has_grown) {
            function.blocks.indices().for_each(|it| pointers.visit(function, it, callees));
        }
        pointers
    }

    fn visit(&mut self, function: &Function, block: Block, callees: &Summaries) {
        for &inst in &function[block].insts {
            match &function[inst] {
                Def::Load { address, .. } if function.ty(inst) == Type::Ptr => {
                    self.flow(inst, &self.held_by(self.of(*address)));
                }
                Def::Store { address, value, .. } | Def::Fill { address, value, .. } => {
                    self.store(&self.of(*address).clone(), &self.of(*value).clone());
                }
                Def::Copy(copy) if moves_addresses(&function[inst]) => {
                    self.store(&self.of(copy.to).clone(), &self.held_by(self.of(copy.from)));
                }
                Def::Call(call) => {
                    let effects = callees.of(call.callee);
                    let mut reach = self.below(&call.args, effects);
                    call.args.iter().for_each(|&arg| reach.union_with(self.of(arg)));
                    reach.grow_and_insert(CONSTANT);
                    if effects.stores_addresses {
                        self.store(&self.touched(&call.args, effects, &effects.writes), &reach);
                    }
                    let results = [inst].into_iter().chain(call.second);
                    let addresses = results.filter(|&it| function.ty(it) == Type::Ptr);
                    addresses.for_each(|it| self.flow(it, &reach));
                }
                def if function.ty(inst) == Type::Ptr => {
                    def.each_operand(|operand| self.flow(inst, &self.of(operand).clone()));
                }
                _ => {}
            }
        }
        for edge in function[block].end.edges() {
            for (&param, &arg) in function[edge.block].params.iter().zip(&edge.args) {
                self.flow(param, &self.of(arg).clone());
            }
        }
    }

    fn flow(&mut self, value: Value, targets: &Targets) {
        self.has_grown |= !targets.is_subset(&self.of_value[value.index()]);
        self.of_value[value.index()].union_with(targets);
    }

    fn store(&mut self, objects: &Targets, targets: &Targets) {
        for object in objects.ones().filter(|&object| object != CONSTANT) {
            let holder = self.holder(object);
            self.has_grown |= !targets.is_subset(&self.held[holder]);
            self.held[holder].union_with(targets);
        }
    }

    fn holder(&self, object: usize) -> usize {
        if (FIRST_PARAMETER..self.first_slot).contains(&object) { DEEP } else { object }
    }

    pub fn of(&self, value: Value) -> &Targets {
        &self.of_value[value.index()]
    }

    fn held_by(&self, objects: &Targets) -> Targets {
        let mut all = Targets::new();
        objects.ones().for_each(|object| all.union_with(&self.held[self.holder(object)]));
        all
    }

    /// What a callee can reach by loading one address or more.
    pub fn below(&self, args: &[Value], effects: &Effects) -> Targets {
        let mut reach = Targets::new();
        args.iter().for_each(|&arg| reach.union_with(&self.held_by(self.of(arg))));
        if effects.makes_objects {
            reach.grow_and_insert(DEEP);
        }
        loop {
            let next = self.held_by(&reach);
            if next.is_subset(&reach) {
                return reach;
            }
            reach.union_with(&next);
        }
    }

    /// The objects that a callee's footprint stands for at one call.
    pub(super) fn touched(
        &self,
        args: &[Value],
        effects: &Effects,
        footprint: &Footprint,
    ) -> Targets {
        let mut targets = if footprint.deep { self.below(args, effects) } else { Targets::new() };
        let given = footprint.parameters.ones().filter_map(|nth| args.get(nth));
        given.for_each(|&arg| targets.union_with(self.of(arg)));
        targets
    }

    pub fn slots(&self, targets: &Targets) -> impl Iterator<Item = Slot> {
        targets.ones().filter_map(|object| object.checked_sub(self.first_slot)).map(Slot::new)
    }

    /// Whether the set has an object that is not a slot. Constants count only if so asked.
    pub fn is_partly_outside(&self, targets: &Targets, with_constants: bool) -> bool {
        targets.ones().any(|it| it < self.first_slot && (with_constants || it != CONSTANT))
    }

    /// Adds the objects that a caller can see.
    pub(super) fn record(&self, targets: &Targets, footprint: &mut Footprint) {
        footprint.deep |= targets.contains(DEEP);
        for object in targets.ones().filter(|it| (FIRST_PARAMETER..self.first_slot).contains(it)) {
            footprint.parameters.grow_and_insert(object - FIRST_PARAMETER);
        }
    }

    /// Whether the address of a slot may outlive the call.
    pub(super) fn leaks(&self, function: &Function) -> bool {
        let returned = function.blocks.iter().flat_map(|block| match &block.end {
            Terminator::Return(results) => &results[..],
            _ => &[],
        });
        let mut seen_outside = returned.map(|&result| self.of(result)).chain([&self.held[DEEP]]);
        seen_outside.any(|targets| self.slots(targets).next().is_some())
    }
}

pub(super) fn moves_addresses(def: &Def) -> bool {
    let Def::Copy(copy) = def else { return false };
    copy.cells.is_empty() || copy.cells.iter().any(|cell| cell.ty == Type::Ptr)
}
