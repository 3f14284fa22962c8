//! Where the values of a function are defined and used.

use super::{Block, Function, Value};
use index_vec::IndexVec;

impl Function {
    /// The block that defines each value. Floating values count as the entry block's.
    pub fn defining_blocks(&self) -> IndexVec<Value, Block> {
        let mut table = self.value_table(Self::ENTRY);
        for block in self.blocks.indices() {
            self.each_definition(block, |value| table[value] = block);
        }
        table
    }

    /// Visits the parameters, instructions and second results of a block, in order.
    #[inline]
    pub(crate) fn each_definition(&self, block: Block, mut visit: impl FnMut(Value)) {
        self[block].params.iter().copied().for_each(&mut visit);
        for &inst in &self[block].insts {
            visit(inst);
            self.second_result(inst).into_iter().for_each(&mut visit);
        }
    }

    /// Visits every operand of a block's instructions and of its terminator.
    #[inline]
    pub fn each_use(&self, block: Block, mut visit: impl FnMut(Value)) {
        self[block].insts.iter().for_each(|&inst| self[inst].each_operand(&mut visit));
        self[block].end.each_operand(visit);
    }

    /// How often each value is an operand.
    pub fn use_counts(&self) -> IndexVec<Value, u32> {
        let mut counts = self.value_table(0);
        for block in self.blocks.indices() {
            self.each_use(block, |value| counts[value] += 1);
        }
        counts
    }
}
