//! A function: its arenas, and the ways to build and edit them.

use super::cache::Cache;
use super::{Block, Callee, DataId, Def, FuncId, Legend, Op, Slot, Terminator, Type, Value};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

/// An object that is created unwritten when its function is entered, and dies when that returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SlotData {
    /// The size in bytes, which may be 0.
    pub size: u32,
    /// 1, 4 or 8.
    pub align: u32,
}

/// A basic block.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// What each incoming edge assigns.
    pub params: SmallVec<[Value; 4]>,
    /// The instructions, in order.
    pub insts: Vec<Value>,
    /// What follows them.
    pub end: Terminator,
}

/// A function. Index it by a `Value` for the definition, or by a `Block` for the block.
#[derive(Clone, Debug)]
pub struct Function {
    /// ASCII letters, digits, `_` and `.`.
    pub name: String,
    /// The types of its results: at most two.
    pub results: SmallVec<[Type; 2]>,
    /// The blocks. The parameters of the first are those of the function.
    pub blocks: IndexVec<Block, BlockData>,
    /// The stack slots.
    pub slots: IndexVec<Slot, SlotData>,
    /// Its names and places, if it was read from text or lowered exactly, and no pass has run.
    pub(crate) legend: Option<Arc<Legend>>,
    pub(super) defs: IndexVec<Value, Def>,
    pub(super) types: IndexVec<Value, Type>,
    pub(super) floating: FxHashMap<(Type, Def), Value>,
    pub(super) cache: Cache,
    /// Whether a definition has been added or edited since the function was last tidied.
    pub(super) has_new_defs: bool,
    /// How often it has been tidied or compacted, which tells whether an analysis is out of date.
    pub(crate) revision: u32,
}

impl Function {
    /// The block where every function starts.
    pub const ENTRY: Block = Block::from_raw_unchecked(0);

    /// A function with only an empty entry block.
    pub fn new(name: String, params: &[Type], results: &[Type]) -> Function {
        let mut function = Function {
            name,
            results: SmallVec::from_slice(results),
            blocks: IndexVec::new(),
            slots: IndexVec::new(),
            legend: None,
            defs: IndexVec::new(),
            types: IndexVec::new(),
            floating: FxHashMap::default(),
            cache: Cache::default(),
            has_new_defs: false,
            revision: 0,
        };
        let entry = function.add_block();
        for &ty in params {
            function.add_param(entry, ty);
        }
        function
    }

    /// The parameters of the function.
    pub fn params(&self) -> &[Value] {
        &self[Self::ENTRY].params
    }

    /// One more than the highest value, for sizing tables.
    pub fn value_count(&self) -> usize {
        self.defs.len()
    }

    /// A table with one entry for each value.
    pub fn value_table<T: Clone>(&self, initial: T) -> IndexVec<Value, T> {
        index_vec::index_vec![initial; self.defs.len()]
    }

    /// A table with one entry for each block.
    pub fn block_table<T: Clone>(&self, initial: T) -> IndexVec<Block, T> {
        index_vec::index_vec![initial; self.blocks.len()]
    }

    /// Every instruction, block by block.
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.insts.iter().copied())
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.types[value]
    }

    /// The type that `Op::eval` needs for this operator instruction.
    #[inline]
    pub(crate) fn operation_type(&self, inst: Value) -> Type {
        match self[inst] {
            Def::Op(op, [first, ..]) if op.is_comparison() => self.ty(first),
            _ => self.ty(inst),
        }
    }

    /// The number, if the value is a constant.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<i64> {
        match self[value] {
            Def::Const(number) => Some(number),
            _ => None,
        }
    }

    /// The function of the module that the instruction calls, if it calls one.
    #[inline]
    pub fn callee(&self, inst: Value) -> Option<FuncId> {
        match &self[inst] {
            Def::Call(call) => match call.callee {
                Callee::Function(id) => Some(id),
                Callee::Builtin(_) => None,
            },
            _ => None,
        }
    }

    /// The callee of each call of a function of the module, in order and with repeats.
    pub fn callees(&self) -> impl Iterator<Item = FuncId> {
        self.insts().filter_map(|inst| self.callee(inst))
    }

    /// The second result, if the instruction is a call that has one.
    #[inline]
    pub fn second_result(&self, inst: Value) -> Option<Value> {
        match &self[inst] {
            Def::Call(call) => call.second,
            _ => None,
        }
    }

    /// Whether the instruction is pure and cannot fault, so that it may run where it did not.
    pub fn is_speculatable(&self, inst: Value) -> bool {
        match self[inst] {
            Def::Op(op, [_, divisor, _]) if op.is_division() => {
                self.as_constant(divisor).is_some_and(|divisor| divisor != 0 && divisor != -1)
            }
            Def::Op(..) | Def::Offset(_) => true,
            _ => false,
        }
    }

    /// The number of instructions and blocks: the size that thresholds are stated in.
    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.insts.len() + 1).sum()
    }

    /// A new block that ends in `Unreachable`.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// A new last parameter of `block`.
    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.create(Def::Param, ty);
        self[block].params.push(param);
        param
    }

    /// A new value that is not yet in a block. Equal floating values are one and the same.
    #[inline]
    pub fn create(&mut self, def: Def, ty: Type) -> Value {
        let fresh = self.defs.next_idx();
        if def.is_floating() {
            let shared = *self.floating.entry((ty, def.clone())).or_insert(fresh);
            if shared != fresh {
                return shared;
            }
        }
        self.has_new_defs = true;
        self.types.push(ty);
        self.defs.push(def)
    }

    /// A new last instruction of `block`.
    pub fn append(&mut self, block: Block, def: Def, ty: Type) -> Value {
        let inst = self.create(def, ty);
        self[block].insts.push(inst);
        inst
    }

    /// A new last instruction of `block` that applies `op` and has a result of type `ty`.
    pub fn append_op(&mut self, block: Block, op: Op, args: &[Value], ty: Type) -> Value {
        self.append(block, Def::op(op, args), ty)
    }

    /// `address` moved by a constant, computed at the end of `block` unless the constant is 0.
    pub(crate) fn append_offset(
        &mut self,
        block: Block,
        address: Value,
        word: Type,
        bytes: i64,
    ) -> Value {
        if bytes == 0 {
            return address;
        }
        let bytes = self.constant(word, bytes);
        self.append(block, Def::Offset([address, bytes]), Type::Ptr)
    }

    /// The constant made of the low bits of `number`.
    pub fn constant(&mut self, ty: Type, number: i64) -> Value {
        self.create(Def::Const(ty.wrap(number)), ty)
    }

    /// The address of a new stack slot.
    pub fn add_slot(&mut self, size: u32, align: u32) -> Value {
        let slot = self.slots.push(SlotData { size, align });
        self.create(Def::SlotAddress(slot), Type::Ptr)
    }

    /// The address of a constant object.
    pub(crate) fn data_address(&mut self, data: DataId) -> Value {
        self.create(Def::DataAddress(data), Type::Ptr)
    }

    /// Makes every use of `old` mean `new`. `tidy` rewrites the uses and drops the instruction.
    pub fn replace(&mut self, old: Value, new: Value) {
        debug_assert!(self.resolve(new) != old && !self[old].is_floating());
        self[old] = Def::Alias(self.resolve(new));
    }

    /// What `value` has been replaced by, or `value` itself.
    #[inline]
    pub fn resolve(&self, value: Value) -> Value {
        resolve(&self.defs.raw, value)
    }

    /// Brings the operands of one instruction up to date with the replacements so far.
    #[inline]
    pub(crate) fn resolve_operands(&mut self, inst: Value) {
        resolve_operands(&mut self.defs.raw, inst);
    }

    /// Brings the operands of a block's terminator up to date with the replacements so far.
    pub(crate) fn resolve_end(&mut self, block: Block) {
        self.blocks[block].end.map_operands(|operand| resolve(&self.defs.raw, operand));
    }
}

#[inline]
pub(super) fn resolve(defs: &[Def], mut value: Value) -> Value {
    while let Def::Alias(next) = defs[value.index()] {
        value = next;
    }
    value
}

/// Returns whether the instruction is still there.
#[inline(always)]
pub(super) fn resolve_operands(defs: &mut [Def], inst: Value) -> bool {
    #[cold]
    fn update(defs: &mut [Def], inst: Value) {
        let mut def = std::mem::replace(&mut defs[inst.index()], Def::Removed);
        def.map_operands(|operand| resolve(defs, operand));
        defs[inst.index()] = def;
    }
    let is_stale = |value: Value| matches!(defs[value.index()], Def::Alias(_));
    let mut any_stale = false;
    match &defs[inst.index()] {
        &Def::Op(_, [a, b, c]) => any_stale = is_stale(a) || is_stale(b) || is_stale(c),
        Def::Alias(_) | Def::Removed => return false,
        def => def.each_operand(|operand| any_stale |= is_stale(operand)),
    }
    if any_stale {
        update(defs, inst);
    }
    true
}

impl Index<Value> for Function {
    type Output = Def;

    #[inline]
    fn index(&self, value: Value) -> &Def {
        &self.defs[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Def {
        self.has_new_defs = true;
        &mut self.defs[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
