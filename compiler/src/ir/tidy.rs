//! Restores the form that analyses assume, after a pass has edited a function.

use super::function::{resolve, resolve_operands};
use super::{Block, Def, Function, Value, postorder};
use index_vec::IndexVec;
use std::mem::{replace, take};

impl Function {
    /// Drops unreachable blocks and the instructions and block parameters that were replaced or
    /// removed, updates their uses, and numbers the blocks in reverse postorder. Values keep
    /// their numbers.
    ///
    /// Afterwards a definition comes before its uses, and an edge leads to an earlier block or to
    /// its own only if it closes a cycle.
    pub fn tidy(&mut self) {
        self.revision += 1;
        if !self.cache.cfg.get().is_some_and(|cfg| cfg.describes(self)) {
            self.cache = Default::default();
            self.order_blocks();
        }
        if !take(&mut self.has_new_defs) {
            return;
        }
        self.drop_gone_params();
        let defs = &mut self.defs.raw[..];
        for block in &mut self.blocks {
            block.insts.retain(|&inst| resolve_operands(defs, inst));
            block.end.map_operands(|operand| resolve(defs, operand));
        }
    }

    fn drop_gone_params(&mut self) {
        let is_gone = |param: &Value| self.defs[*param].is_gone();
        if !self.blocks.iter().any(|block| block.params.iter().any(is_gone)) {
            return;
        }
        for block in self.blocks.indices() {
            let mut end = take(&mut self.blocks[block].end);
            for edge in end.edges_mut() {
                let mut params = self.blocks[edge.block].params.iter();
                edge.args.retain(|_| !params.next().is_some_and(is_gone));
            }
            self.blocks[block].end = end;
        }
        self.blocks.iter_mut().for_each(|block| block.params.retain(|param| !is_gone(param)));
    }

    fn order_blocks(&mut self) {
        let mut order = postorder(self.blocks.len(), 0, |block, nth| {
            // The last edge is explored first, so that source order survives.
            let edges = self.blocks.raw[block].end.edges();
            edges.iter().rev().nth(nth).map(|edge| edge.block.index())
        });
        order.reverse();
        if order.iter().copied().eq(0..self.blocks.len()) {
            return;
        }
        let mut renumbered = self.block_table(Self::ENTRY);
        for (new, &old) in order.iter().enumerate() {
            renumbered.raw[old] = Block::new(new);
        }
        self.blocks = order.iter().map(|&old| take(&mut self.blocks.raw[old])).collect();
        for edge in self.blocks.iter_mut().flat_map(|block| block.end.edges_mut()) {
            edge.block = renumbered[edge.block];
        }
    }

    /// Renumbers the values and slots of a tidy function, forgetting those that nothing mentions.
    pub(crate) fn compact(&mut self) {
        self.revision += 1;
        let mut old = Function::new(String::new(), &[], &[]);
        std::mem::swap(&mut self.defs, &mut old.defs);
        std::mem::swap(&mut self.types, &mut old.types);
        let old_slots = take(&mut self.slots);
        self.floating.clear();

        let mut renumbered: IndexVec<Value, Option<Value>> = old.value_table(None);
        let mut blocks = take(&mut self.blocks);
        let mut carry = |value: Value, function: &mut Function| {
            *renumbered[value].get_or_insert_with(|| {
                let mut def = replace(&mut old[value], Def::Removed);
                if let Def::SlotAddress(slot) = &mut def {
                    *slot = function.slots.push(old_slots[*slot]);
                }
                function.create(def, old.ty(value))
            })
        };
        for block in &mut blocks {
            block.params.iter_mut().for_each(|param| *param = carry(*param, self));
            for inst in &mut block.insts {
                *inst = carry(*inst, self);
                let mut def = replace(&mut self[*inst], Def::Removed);
                def.map_operands(|operand| carry(operand, self));
                if let Def::Call(call) = &mut def {
                    call.second = call.second.map(|second| carry(second, self));
                }
                self[*inst] = def;
            }
            block.end.map_operands(|operand| carry(operand, self));
        }
        self.blocks = blocks;
    }
}
