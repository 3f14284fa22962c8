//! Unswitching, also of tests that load, divide or call.

use crate::require;
use rxc::opt::kit::*;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let Some(nest) = LoopNest::new(function, context) else { return };
    let memory = effects.memory(function);
    let mut duplicator = Duplicator::default();
    for id in nest.loops.ids().filter(|&id| nest.loops[id].is_innermost) {
        let (this, entry) = (&nest.loops[id], nest.entry(id));
        let search = Search { function, effects, nest: &nest, memory: &memory, id };
        let found = this.blocks.iter().enumerate().find_map(|(position, &block)| {
            let Terminator::Branch(condition, _) = function[block].end else { return None };
            let mut test = Vec::new();
            search.gather(condition, &mut test).then_some((position, condition, test))
        });
        let Some((position, condition, test)) = found.filter(|_| context.spend("unswitch a loop"))
        else {
            continue;
        };
        this.blocks.iter().for_each(|&block| function[block].insts.retain(|it| !test.contains(it)));
        function[entry.from].insts.extend(test);
        let copies = duplicator.copy_loop(function, this);
        for (nth, block) in [this.blocks[position], copies[position]].into_iter().enumerate() {
            function[block].end = Terminator::Jump(function[block].end.edges()[nth].clone());
        }
        let ways = [this.header, copies[0]].map(|header| Edge::new(header, &function[entry].args));
        function[entry.from].end = Terminator::Branch(condition, ways);
        break;
    }
    duplicator.finish(function);
}

struct Search<'a> {
    function: &'a Function,
    effects: &'a Effects<'a>,
    nest: &'a LoopNest,
    memory: &'a Memory,
    id: LoopId,
}

impl Search<'_> {
    /// Whether `value` can be known before the loop. Adds what computes it to `test`, in order.
    fn gather(&self, value: Value, test: &mut Vec<Value>) -> bool {
        if self.nest.is_invariant(self.id, value) || test.contains(&value) {
            return true;
        }
        let mut can_leave = self.function.is_speculatable(value) || self.can_run_first(value);
        self.function[value].each_operand(|it| can_leave = can_leave && self.gather(it, test));
        test.push(value);
        can_leave
    }

    fn can_run_first(&self, inst: Value) -> bool {
        let Search { function, effects, nest, memory, id } = *self;
        let blocks = &nest.loops[id].blocks;
        let accesses = || blocks.iter().flat_map(|&block| memory.of(block));
        let is_certain = nest.is_unavoidable(id, nest.home[inst]);
        let is_steady = |read: &Access| {
            accesses().all(|write| match function[write.inst] {
                Def::Call(_) => require("no-call-changes-it", !memory.may_feed(write, read)),
                _ => require("no-store-changes-it", !memory.may_feed(write, read)),
            })
        };
        let is_movable = match (&function[inst], function.callee(inst)) {
            (Def::Op(..), _) => require("division-is-certain", is_certain),
            (Def::Load { .. } | Def::Element { .. }, _) => require("access-is-certain", is_certain),
            (_, Some(callee)) if function.second_result(inst).is_none() => {
                is_certain && require("call-has-no-effect", effects[callee].is_repeatable())
            }
            _ => false,
        };
        is_movable
            && require("loop-cannot-exit", !blocks.iter().any(|&block| memory.may_exit_in(block)))
            && accesses().filter(|it| it.inst == inst && !it.writes()).all(is_steady)
    }
}
