//! On RV64, moves two neighbouring `i32` cells with one access, where the address is aligned for it.
//!
//! The IR forbids that, since its cells have types. So this comes after all that relies on them.

use super::alignment::{Residue, Residues};
use super::offsets::strip_offsets;
use crate::context::Context;
use crate::ir::{Block, Def, Function, Type, Value};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

/// How many instructions apart the two halves of a pair may be.
const REACH: usize = 24;

/// A load or store of an `i32`.
#[derive(Clone, Copy)]
struct Half {
    inst: Value,
    base: Value,
    offset: i32,
    stored: Option<Value>,
}

impl Half {
    fn of(function: &Function, inst: Value) -> Option<Half> {
        let (address, offset, stored) = match function[inst] {
            Def::Load { address, offset } => (address, offset, None),
            Def::Store { address, offset, value } => (address, offset, Some(value)),
            _ => return None,
        };
        let (base, bytes) = strip_offsets(function, address);
        let offset = offset.checked_add(bytes as i32).filter(|&offset| offset < i32::MAX - 4)?;
        (function.ty(stored.unwrap_or(inst)) == Type::I32).then_some(Half {
            inst,
            base,
            offset,
            stored,
        })
    }

    fn is_below(&self, other: &Half) -> bool {
        self.base == other.base && self.offset + 4 == other.offset
    }
}

struct Widener {
    residues: Residues,
    uses: IndexVec<Value, u32>,
    /// Each load's block, and how many writes come before it there.
    epochs: FxHashMap<Value, (Block, u32)>,
    /// The wide load that goes in front of a narrow one.
    wide_loads: FxHashMap<Value, Value>,
}

pub fn widen(function: &mut Function, parameters: &[Residue], context: &mut Context) {
    let is_store = |inst: &Value| matches!(function[*inst], Def::Store { .. });
    if function.insts().filter(is_store).nth(1).is_none() {
        return;
    }
    let mut widener = Widener {
        residues: Residues::new(function, parameters),
        uses: function.use_counts(),
        epochs: FxHashMap::default(),
        wide_loads: FxHashMap::default(),
    };
    let changed = context.changes(|context| {
        function.blocks.indices().for_each(|block| widener.visit(function, block, context));
    });
    if changed {
        for block in &mut function.blocks {
            let with_wide = |inst| widener.wide_loads.get(&inst).copied().into_iter().chain([inst]);
            block.insts = block.insts.iter().copied().flat_map(with_wide).collect();
        }
        function.tidy();
    }
}

impl Widener {
    fn visit(&mut self, function: &mut Function, block: Block, context: &mut Context) {
        let mut writes = 0;
        for at in 0..function[block].insts.len() {
            let inst = function[block].insts[at];
            if matches!(function[inst], Def::Load { .. }) {
                self.epochs.insert(inst, (block, writes));
            } else if !function[inst].is_pure() {
                writes += 1;
                self.merge_with_earlier(function, (block, at), context);
            }
        }
    }

    /// The earlier store moves down to the later, past stores to other cells of the same base only.
    fn merge_with_earlier(
        &mut self,
        function: &mut Function,
        (block, at): (Block, usize),
        context: &mut Context,
    ) -> Option<()> {
        let insts = &function[block].insts;
        let later = Half::of(function, insts[at])?;
        let before = insts[..at].iter().rev().take(REACH).copied();
        let touching =
            before.filter(|&inst| !function[inst].is_pure() && !function[inst].is_gone());
        let is_beside = |half: &Half| {
            half.stored.is_some() && half.base == later.base && half.offset != later.offset
        };
        let mut stores = touching.map_while(|inst| Half::of(function, inst).filter(is_beside));
        let is_pair = |[low, high]: &[Half; 2]| {
            low.is_below(high) && self.residues.is_aligned(function, low.base, low.offset.into())
        };
        let [low, high] = stores
            .find_map(|earlier| [[earlier, later], [later, earlier]].into_iter().find(is_pair))?;
        let halves = [low.stored?, high.stored?];
        let value = match halves.map(|half| function.as_constant(half)) {
            [Some(low), Some(high)] => context
                .spend("store two constants")
                .then(|| function.constant(Type::I64, high << 32 | low & 0xffff_ffff))?,
            _ => self.wide_load(function, halves, context)?,
        };
        [low.inst, high.inst].into_iter().for_each(|inst| function[inst] = Def::Removed);
        function[later.inst] = Def::Store { address: low.base, offset: low.offset, value };
        Some(())
    }

    /// One load of both values, if they were loaded side by side and one of them is needed no more.
    fn wide_load(
        &mut self,
        function: &mut Function,
        halves: [Value; 2],
        context: &mut Context,
    ) -> Option<Value> {
        let (low, high) = (Half::of(function, halves[0])?, Half::of(function, halves[1])?);
        let is_wanted = low.is_below(&high)
            && self.residues.is_aligned(function, low.base, low.offset.into())
            && self.epochs.get(&low.inst)? == self.epochs.get(&high.inst)?
            && halves.iter().any(|&half| self.uses[half] == 1)
            && !self.wide_loads.contains_key(&low.inst);
        (is_wanted && context.spend("copy two cells")).then_some(())?;
        let wide = function.create(Def::Load { address: low.base, offset: low.offset }, Type::I64);
        self.wide_loads.insert(low.inst, wide);
        Some(wide)
    }
}
