//! Loop unswitching. A test that comes out the same in every iteration moves in front of the loop,
//! where it chooses between two copies that do without it.

use rxc::opt::kit::*;

/// Each unswitching doubles a loop.
const MOST_INSTRUCTIONS: usize = 60;

/// Wrong on purpose: it does not ask whether the loop writes what the test reads.
pub fn eagerly(function: &mut Function, effects: &Effects, context: &mut Context) {
    unswitch(function, effects, context, |_, _, _| false);
}

pub fn carefully(function: &mut Function, effects: &Effects, context: &mut Context) {
    unswitch(function, effects, context, Memory::may_feed);
}

/// Whether a write can change what a read sees.
type MayFeed = fn(&Memory, &Access, &Access) -> bool;

fn unswitch(function: &mut Function, effects: &Effects, context: &mut Context, may_feed: MayFeed) {
    let Some(nest) = LoopNest::new(function, context) else { return };
    let memory = effects.memory(function);
    let mut duplicator = Duplicator::default();
    for id in nest.loops.ids().filter(|&id| nest.loops[id].is_innermost) {
        let search = Search { function, nest: &nest, memory: &memory, may_feed, id };
        let Some((position, test)) = search.invariant_branch() else { continue };
        if !context.spend("unswitch a loop") {
            break;
        }
        let (this, entry) = (&nest.loops[id], nest.entry(id));
        for &block in &this.blocks {
            function[block].insts.retain(|inst| !test.contains(inst));
        }
        function[entry.from].insts.extend(test);

        let copies = duplicator.copy_loop(function, this);
        let condition = decide(function, this.blocks[position], true);
        decide(function, copies[position], false);
        let ways = [this.header, copies[0]].map(|header| Edge::new(header, &function[entry].args));
        function[entry.from].end = Terminator::Branch(condition, ways);
    }
    duplicator.finish(function);
}

/// Makes the block's branch go one way, and returns what it tested.
fn decide(function: &mut Function, block: Block, outcome: bool) -> Value {
    let Terminator::Branch(condition, [then, otherwise]) = function[block].end.clone() else {
        unreachable!("the search found a branch")
    };
    function[block].end = Terminator::Jump(if outcome { then } else { otherwise });
    condition
}

struct Search<'a> {
    function: &'a Function,
    nest: &'a LoopNest,
    memory: &'a Memory,
    may_feed: MayFeed,
    id: LoopId,
}

impl Search<'_> {
    fn blocks(&self) -> impl Iterator<Item = Block> {
        self.nest.loops[self.id].blocks.iter().copied()
    }

    /// Which of the loop's blocks has the branch, and the instructions that must leave with it.
    fn invariant_branch(&self) -> Option<(usize, Vec<Value>)> {
        let size: usize = self.blocks().map(|block| self.function[block].insts.len()).sum();
        if size > MOST_INSTRUCTIONS {
            return None;
        }
        self.blocks().enumerate().find_map(|(position, block)| {
            let Terminator::Branch(condition, _) = self.function[block].end else { return None };
            let mut test = Vec::new();
            self.gather(condition, &mut test).then_some((position, test))
        })
    }

    /// Whether `value` can be known before the loop. Adds what computes it to `test`, in order.
    fn gather(&self, value: Value, test: &mut Vec<Value>) -> bool {
        if self.nest.is_invariant(self.id, value) || test.contains(&value) {
            return true;
        }
        let mut can_leave = self.function.is_speculatable(value) || self.is_steady_load(value);
        self.function[value].each_operand(|it| can_leave = can_leave && self.gather(it, test));
        test.push(value);
        can_leave
    }

    /// A load can fault, so the loop must have been certain to run it. And it must read the same
    /// each time.
    fn is_steady_load(&self, value: Value) -> bool {
        let accesses = || self.blocks().flat_map(|block| self.memory.of(block));
        matches!(self.function[value], Def::Load { .. })
            && self.nest.is_unavoidable(self.id, self.nest.home[value])
            && !self.blocks().any(|block| self.memory.may_exit_in(block))
            && accesses()
                .filter(|read| read.inst == value)
                .all(|read| !accesses().any(|write| (self.may_feed)(self.memory, write, read)))
    }
}
