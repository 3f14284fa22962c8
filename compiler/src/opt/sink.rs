//! Moves a computation or a load down to the branch arm that needs it, so that the other ways do
//! without. Nothing enters or leaves a loop.

use crate::context::Context;
use crate::ir::{Block, Cfg, Def, Function, Loops, Value};
use index_vec::IndexVec;
use std::sync::Arc;

/// How many levels of the dominator tree are searched, which keeps the pass linear.
const MOST_LEVELS: usize = 12;

pub fn run(function: &mut Function, context: &mut Context) {
    if function.blocks.len() == 1 {
        return;
    }
    let cfg = function.cfg();
    let loops = function.loops();
    let writes = |inst: &Value| may_write(&function[*inst]);
    let mut sinker = Sinker {
        frequency: loops.frequencies(function),
        writes_in: function.blocks.iter().map(|block| block.insts.iter().any(writes)).collect(),
        needed_in: function.value_table(None),
        cfg,
        loops,
    };
    // Each list is in reverse order.
    let mut placed = function.block_table(Vec::new());
    for block in function.blocks.indices().rev() {
        function[block].end.each_operand(|operand| sinker.note_use(operand, block));
        let mut is_overtaken = false;
        for inst in std::mem::take(&mut function[block].insts).into_iter().rev() {
            let def = &function[inst];
            let is_load = matches!(def, Def::Load { .. });
            let lower = (def.is_pure() || is_load && !is_overtaken)
                .then(|| sinker.destination(inst, block, is_load))
                .flatten();
            let home = lower.filter(|_| context.spend("sink into an arm")).unwrap_or(block);
            def.each_operand(|operand| sinker.note_use(operand, home));
            is_overtaken |= may_write(def);
            placed[home].push(inst);
        }
    }
    for (block, mut insts) in function.blocks.iter_mut().zip(placed) {
        insts.reverse();
        block.insts = insts;
    }
}

fn may_write(def: &Def) -> bool {
    !def.is_pure() && !matches!(def, Def::Load { .. })
}

struct Sinker {
    cfg: Arc<Cfg>,
    loops: Arc<Loops>,
    frequency: IndexVec<Block, f32>,
    writes_in: IndexVec<Block, bool>,
    /// A block that dominates every use so far.
    needed_in: IndexVec<Value, Option<Block>>,
}

impl Sinker {
    fn upwards(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| Some(self.cfg.idom(block))).take(MOST_LEVELS)
    }

    fn note_use(&mut self, value: Value, user: Block) {
        let mut above = self.upwards(self.needed_in[value].unwrap_or(user));
        let common = above.find(|&block| self.cfg.dominates(block, user));
        drop(above);
        self.needed_in[value] = Some(common.unwrap_or(Function::ENTRY));
    }

    fn destination(&self, inst: Value, home: Block, is_load: bool) -> Option<Block> {
        self.upwards(self.needed_in[inst]?).take_while(|&block| block > home).find(|&block| {
            self.loops.innermost(block) == self.loops.innermost(home)
                && self.frequency[block] < 0.9 * self.frequency[home]
                && (!is_load || self.is_quiet_way(home, block))
        })
    }

    /// Whether the only way into `to` comes from `from`, through blocks that write nothing.
    fn is_quiet_way(&self, from: Block, to: Block) -> bool {
        let mut way = self.upwards(to).take_while(|&block| {
            block == from
                || self.cfg.preds(block).len() == 1 && (block == to || !self.writes_in[block])
        });
        way.any(|block| block == from)
    }
}
