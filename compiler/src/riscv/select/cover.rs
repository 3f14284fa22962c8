//! Chooses the rule for each operator and branch, users before operands, and so finds out which
//! instructions are still wanted once rules and addressing modes have absorbed the others.

use crate::context::Context;
use crate::ir::facts::Facts;
use crate::ir::{Block, Def, Function, Op, Terminator, Type, Value};
use crate::isa::IMMEDIATE_RANGE;
use crate::opt::edit::preheaders::LoopNest;
use crate::riscv::frame::Slots;
use crate::riscv::offsets::{split_offset, strip_offsets};
use crate::rules::{Head, Kind, Operand, Rewrite, Shape, Subject};
use index_vec::IndexVec;

/// How a value is wanted.
#[derive(Clone, Copy, PartialEq)]
enum Demand {
    None,
    /// Only as the base of accesses, at offsets between these.
    AsBase(i32, i32),
    Whole,
    /// An indexed slot that is only a base. Its register lacks this, which the accesses add.
    Short(i32),
}

/// A selection rule has asked for an instruction that cannot be encoded.
#[derive(Debug, thiserror::Error)]
#[error("rule `{rule}` gives `{mnemonic}` the immediate {value}, which is out of range")]
pub struct BadImmediate {
    rule: String,
    mnemonic: &'static str,
    value: i64,
}

pub struct Cover {
    demands: IndexVec<Value, Demand>,
    /// In reverse order of emission. `None` is for an operator that the runtime computes.
    rewrites: Vec<Option<Rewrite<Value>>>,
}

/// The distance from `sp`, if the address is a constant one in the frame.
pub fn in_frame(function: &Function, slots: &Slots, address: Value) -> Option<i64> {
    let (base, bytes) = strip_offsets(function, address);
    match function[base] {
        Def::SlotAddress(slot) => Some(slots.offset(slot) + bytes),
        _ => None,
    }
}

/// A store takes the low half of a register by itself.
pub fn stored_value(function: &Function, value: Value) -> Value {
    match function[value] {
        Def::Op(Op::Trunc, [wide, ..]) => wide,
        _ => value,
    }
}

impl Cover {
    pub fn new(
        function: &Function,
        nest: &LoopNest,
        slots: &Slots,
        context: &mut Context,
    ) -> Cover {
        let mut cover = Cover { demands: function.value_table(Demand::None), rewrites: Vec::new() };
        let uses = function.use_counts();
        let word = context.target.xlen.word();
        for (block, data) in function.blocks.iter_enumerated().rev() {
            let view = |root| View { function, home: &nest.home, uses: &uses, block, root, word };
            match data.end {
                Terminator::Branch(condition, ref edges) => {
                    edges
                        .iter()
                        .flat_map(|edge| &edge.args)
                        .for_each(|&argument| cover.want(argument));
                    cover.choose(Kind::Branch, &view(None), condition, context);
                }
                ref other => other.each_operand(|operand| cover.want(operand)),
            }
            for &inst in data.insts.iter().rev() {
                match function[inst] {
                    Def::Load { .. } | Def::Op(..) | Def::Offset(_) | Def::SameAddress(_)
                        if !cover.is_wanted(inst) => {}
                    Def::Load { address, offset } => cover.want_base(function, address, offset),
                    Def::Store { address, offset, value } => {
                        cover.want_base(function, address, offset);
                        cover.want(stored_value(function, value));
                        cover.want(inst);
                    }
                    Def::Offset(_) if cover.covers_stack_offset(function, slots, inst) => {}
                    Def::Op(..) | Def::Offset(_) | Def::SameAddress(_) => {
                        cover.choose(Kind::Select, &view(Some(inst)), inst, context)
                    }
                    ref other => {
                        other.each_operand(|operand| cover.want(operand));
                        cover.want(inst);
                    }
                }
            }
        }
        cover
    }

    fn want(&mut self, value: Value) {
        self.demands[value] = Demand::Whole;
    }

    fn want_base(&mut self, function: &Function, address: Value, offset: i32) {
        let (base, bytes) = strip_offsets(function, address);
        let offset = offset.saturating_add(bytes as i32);
        self.demands[base] = match self.demands[base] {
            Demand::None => Demand::AsBase(offset, offset),
            Demand::AsBase(low, high) => Demand::AsBase(low.min(offset), high.max(offset)),
            other => other,
        };
    }

    /// A constant address in the frame needs no instruction. An indexed one that is only a base
    /// can add the index straight to `sp`, and leave the slot's offset to the accesses.
    fn covers_stack_offset(&mut self, function: &Function, slots: &Slots, inst: Value) -> bool {
        let Def::Offset([base, index]) = function[inst] else { return false };
        if in_frame(function, slots, inst).is_some() {
            return true;
        }
        let (Some(start), Demand::AsBase(low, high)) =
            (in_frame(function, slots, base), self.demands[inst])
        else {
            return false;
        };
        let rest = split_offset(start).1;
        let fits = [low, high]
            .into_iter()
            .all(|end| IMMEDIATE_RANGE.contains(&(i64::from(rest) + i64::from(end))));
        if fits {
            self.demands[inst] = Demand::Short(rest);
            self.want(index);
        }
        fits
    }

    fn choose(&mut self, kind: Kind, view: &View, root: Value, context: &mut Context) {
        let rewrite = context.rules.find(kind, context.target, view, root);
        match &rewrite {
            Some(rewrite) => {
                context.note_selection(rewrite.rule);
                let operands =
                    rewrite.instructions.iter().flat_map(|instruction| &instruction.args);
                for operand in operands.chain([&rewrite.result]) {
                    if let Operand::Matched(value) = *operand {
                        self.want(value);
                    }
                }
            }
            None => view.function[root].each_operand(|operand| self.want(operand)),
        }
        self.rewrites.push(rewrite);
    }

    pub fn is_wanted(&self, inst: Value) -> bool {
        self.demands[inst] != Demand::None
    }

    /// What the register of an address lacks, if it is one that leaves something to its accesses.
    pub fn shortfall(&self, address: Value) -> Option<i32> {
        match self.demands[address] {
            Demand::Short(rest) => Some(rest),
            _ => None,
        }
    }

    /// Only a user's rule can fail this: those that are built in are proved.
    pub fn check_immediates(&self, context: &Context) -> Result<(), BadImmediate> {
        for rewrite in self.rewrites.iter().flatten() {
            for instruction in &rewrite.instructions {
                if let (Head::Machine(op), Operand::Const(_, value)) =
                    (instruction.head, instruction.args[1])
                    && op
                        .immediate_range(context.target.xlen)
                        .is_some_and(|it| !it.contains(&value))
                {
                    let rule = context.rules[rewrite.rule].name.clone();
                    return Err(BadImmediate { rule, mnemonic: op.mnemonic(), value });
                }
            }
        }
        Ok(())
    }

    /// The choice for the next operator or branch, going forwards.
    pub fn next_rewrite(&mut self) -> Option<Rewrite<Value>> {
        self.rewrites.pop().expect("one for each operator and branch")
    }
}

/// A function as selection rules see it: addresses are words.
struct View<'a> {
    function: &'a Function,
    home: &'a IndexVec<Value, Block>,
    uses: &'a IndexVec<Value, u32>,
    block: Block,
    /// `None` under a branch.
    root: Option<Value>,
    word: Type,
}

impl Subject for View<'_> {
    type Value = Value;

    #[inline]
    fn shape(&self, value: Value) -> Shape<Value> {
        let (op, args) = match self.function[value] {
            Def::Const(number) => return Shape::Const(number),
            Def::Op(op, args) => (op, args),
            Def::Offset([base, bytes]) if Some(value) == self.root => {
                (Op::Add, [base, bytes, base])
            }
            Def::SameAddress([a, b]) => (Op::Eq, [a, b, a]),
            _ => return Shape::Opaque,
        };
        // Looking inside anything else would repeat work, or move it into a loop.
        let is_free =
            matches!(op, Op::Sext | Op::Trunc) || (self.root.is_none() && op.is_comparison());
        let is_private = self.uses[value] == 1 && self.home[value] == self.block;
        if Some(value) == self.root || is_free || is_private {
            Shape::Op(op, args)
        } else {
            Shape::Opaque
        }
    }

    #[inline]
    fn ty(&self, value: Value) -> Type {
        Some(self.function.ty(value)).filter(|&ty| ty != Type::Ptr).unwrap_or(self.word)
    }

    #[inline]
    fn same(&self, a: Value, b: Value) -> bool {
        a == b
    }

    fn facts(&self, value: Value) -> Option<Facts> {
        (self.function.ty(value) != Type::Ptr).then(|| self.function.nearby_facts(value, &|_| None))
    }

    fn is_used_once(&self, value: Value) -> bool {
        self.uses[value] == 1
    }
}
