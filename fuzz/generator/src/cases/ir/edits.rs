//! Near misses in IR. An edit cuts a block in two, and writes between the halves or changes what
//! follows. The check of the IR has the last word on the result.

use super::cursor::Cursor;
use crate::choices::Choices;
use crate::rule_shapes::{Operand, RuleShapes};
use rxc::ir::{Block, Builtin, Def, Edge, FuncId, Function, Module, Op, Terminator, Type, Value};
use std::mem::take;

/// An edit in progress: the cursor stands at the end of the first half.
pub(super) struct Cut<'a, 'b> {
    pub at: Cursor<'a, 'b>,
    /// The second half.
    rest: Vec<Value>,
    end: Terminator,
    shapes: Option<&'a RuleShapes>,
}

type Edit = fn(&mut Cut) -> Option<()>;

const EDITS: [(u32, Edit); 12] = [
    (24, effect),
    (12, other_operand),
    (9, other_attribute),
    (3, delete),
    (10, repeat),
    (10, diamond),
    (15, super::loops::counted),
    (7, jump),
    (4, leave),
    (4, parameter),
    (3, rule),
    (2, crowd),
];

pub(super) fn edited(
    choose: &mut Choices,
    module: &Module,
    id: FuncId,
    shapes: Option<&RuleShapes>,
) -> Option<Function> {
    let mut function = module.functions[id].clone();
    function.tidy();
    let block =
        Block::new(choose.weighted(function.blocks.iter().map(|it| it.insts.len() as u32 + 3))?);
    let position = choose.index(function[block].insts.len() + 1);
    let available = available(&mut function, block, position);
    let (rest, end) = (function[block].insts.split_off(position), take(&mut function[block].end));
    let edit = EDITS[choose.weighted(EDITS.iter().map(|it| it.0))?].1;
    let mut cut =
        Cut { at: Cursor { choose, module, function, block, available }, rest, end, shapes };
    edit(&mut cut)?;
    let Cursor { mut function, block, .. } = cut.at;
    function[block].insts.extend(cut.rest);
    function[block].end = cut.end;
    function.tidy();
    Some(function)
}

/// The slots, and all that dominates the instruction at `position`, in order.
fn available(function: &mut Function, block: Block, position: usize) -> Vec<Value> {
    let slots = function.slots.indices();
    let mut values: Vec<Value> =
        slots.map(|slot| function.create(Def::SlotAddress(slot), Type::Ptr)).collect();
    let cfg = function.cfg();
    for above in function.blocks.indices().filter(|&it| cfg.dominates(it, block)) {
        values.extend(&function[above].params);
        let insts =
            function[above].insts.iter().take(if above == block { position } else { usize::MAX });
        values
            .extend(insts.flat_map(|&inst| [inst].into_iter().chain(function.second_result(inst))));
    }
    values
}

impl Cut<'_, '_> {
    /// Makes a new value matter: it takes the place of a later operand, or is printed.
    pub fn consume(&mut self, value: Value) {
        let ty = self.at.function.ty(value);
        if !(self.at.choose.chance(50) && self.replace_operand(Some(ty), |_, _| value).is_some()) {
            self.at.print(value);
        }
    }

    /// Replaces an operand soon after the cut, of this type if one is given.
    fn replace_operand(
        &mut self,
        ty: Option<Type>,
        new: impl FnOnce(&mut Cursor, Value) -> Value,
    ) -> Option<()> {
        let function = &self.at.function;
        let mut operands = Vec::new();
        self.rest.iter().for_each(|&inst| function[inst].each_operand(|it| operands.push(it)));
        self.end.each_operand(|it| operands.push(it));
        let fitting =
            operands.iter().zip(0..).filter(|(it, _)| ty.is_none_or(|ty| function.ty(**it) == ty));
        let fitting: Vec<_> = fitting.take(6).collect();
        let &(&old, chosen) = self.at.choose.among(&fitting)?;
        let (new, mut position) = (new(&mut self.at, old), -1);
        let mut image = |it| {
            position += 1;
            if position == chosen { new } else { it }
        };
        self.rest.iter().for_each(|&inst| self.at.function[inst].map_operands(&mut image));
        self.end.map_operands(image);
        Some(())
    }

    /// Ends the cursor's block, and goes on in `next`.
    pub fn go_on(&mut self, end: Terminator, next: Block) {
        self.at.function[self.at.block].end = end;
        self.at.block = next;
    }

    fn branch(&mut self, condition: Value, mut edges: [Edge; 2], next: Block) {
        edges.rotate_left(self.at.choose.index(2));
        self.go_on(Terminator::Branch(condition, edges), next);
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.at.function.add_param(block, ty);
        self.at.available.push(param);
        param
    }

    pub fn any_type(&mut self) -> Type {
        self.at.choose.pick(&[Type::I32, Type::I32, self.at.word(), Type::Bool, Type::Ptr])
    }
}

fn effect(cut: &mut Cut) -> Option<()> {
    cut.at.effect();
    if cut.at.choose.chance(25) { repeat(cut) } else { Some(()) }
}

fn other_operand(cut: &mut Cut) -> Option<()> {
    cut.replace_operand(None, |at, old| match (at.function.as_constant(old), at.function.ty(old)) {
        (Some(number), ty) if ty != Type::Ptr && at.choose.chance(60) => at.number(
            ty,
            &[number.wrapping_add(1), number.wrapping_sub(1), number.wrapping_neg(), 0],
        ),
        (_, ty) => {
            let depth = at.choose.below(2);
            at.value(ty, depth)
        }
    })
}

fn other_attribute(cut: &mut Cut) -> Option<()> {
    let choose = &mut *cut.at.choose;
    let step = choose.pick(&[1, -1]);
    // In lowered code, most instructions only fetch or set a variable.
    let is_plain = |it: &Value| {
        matches!(cut.at.function[*it], Def::Load { .. } | Def::Store { .. } | Def::Call(_))
    };
    let skips = choose.chance(70);
    let inst = *cut.rest.iter().find(|it| !(skips && is_plain(it)))?;
    match &mut cut.at.function[inst] {
        Def::Op(op, args) if op.arity() == 2 && choose.chance(25) => {
            *args = [args[1], args[0], args[1]]
        }
        Def::Op(op, _) => {
            let is_alike =
                |it: &&Op| it.arity() == op.arity() && it.is_comparison() == op.is_comparison();
            *op = *choose.pick(&Op::ALL.iter().filter(is_alike).collect::<Vec<_>>());
        }
        Def::Load { offset, .. } | Def::Store { offset, .. } => {
            *offset = offset.checked_add(4 * step)?
        }
        Def::Element { stride, .. } if choose.chance(50) => {
            *stride = stride.checked_add_signed(4 * step)?
        }
        Def::Element { count, .. } | Def::Fill { count, .. } => {
            *count = count.checked_add_signed(step)?
        }
        Def::Copy(copy) if choose.chance(50) => drop(copy.cells.pop()?),
        Def::Copy(copy) => copy.size = copy.size.checked_add_signed(copy.align as i32 * step)?,
        _ => return None,
    }
    Some(())
}

fn delete(cut: &mut Cut) -> Option<()> {
    let position = cut.rest.iter().position(|&it| cut.at.function.ty(it) == Type::Void)?;
    cut.rest.remove(position);
    Some(())
}

/// Runs the last few instructions again: as they are, a cell further, or on another operand.
fn repeat(cut: &mut Cut) -> Option<()> {
    let at = &mut cut.at;
    let insts = &at.function[at.block].insts;
    let run = insts[insts.len().saturating_sub(at.choose.pick(&[1, 1, 2, 2, 3, 5]))..].to_vec();
    let (shift, mut images, mut operands) =
        (at.choose.pick(&[0, 0, 4, 4, 4, -4]), Vec::new(), Vec::new());
    run.iter().for_each(|&inst| at.function[inst].each_operand(|it| operands.push(it)));
    if let Some(&old) = at.choose.among(&operands).filter(|_| at.choose.chance(40)) {
        images.push((old, at.value(at.function.ty(old), 0)));
    }
    let mut last = None;
    for inst in
        run.into_iter().filter(|&it| at.function.second_result(it).is_none()).collect::<Vec<_>>()
    {
        let mut def = at.function[inst].clone();
        def.map_operands(|old| images.iter().find(|it| it.0 == old).map_or(old, |it| it.1));
        if let Def::Load { offset, .. } | Def::Store { offset, .. } = &mut def {
            *offset = offset.checked_add(shift)?;
        }
        images.push((inst, *last.insert(at.emit(def, at.function.ty(inst)))));
    }
    if cut.at.function.ty(last?) != Type::Void {
        cut.consume(last?);
    }
    Some(())
}

/// A branch whose arms, if they exist, have an effect or only choose a value.
fn diamond(cut: &mut Cut) -> Option<()> {
    let (condition, ty, join) =
        (cut.at.value(Type::Bool, 2), cut.any_type(), cut.at.function.add_block());
    let (top, known) = (cut.at.block, cut.at.available.len());
    let edges = [(); 2].map(|()| {
        let arm = cut.at.choose.chance(65).then(|| cut.at.function.add_block());
        cut.at.block = arm.unwrap_or(top);
        if arm.is_some() && cut.at.choose.chance(45) {
            cut.at.effect();
        }
        let onward = Edge::new(join, &[cut.at.value(ty, arm.is_some().into())]);
        cut.at.available.truncate(known);
        let Some(arm) = arm else { return onward };
        cut.at.function[arm].end = Terminator::Jump(onward);
        Edge::new(arm, &[])
    });
    cut.at.block = top;
    cut.branch(condition, edges, join);
    let chosen = cut.add_param(join, ty);
    cut.consume(chosen);
    Some(())
}

/// A branch to any block: out of a loop, into its middle, or back.
fn jump(cut: &mut Cut) -> Option<()> {
    let at = &mut cut.at;
    let target = Block::new(1 + at.choose.index(at.function.blocks.len() - 1));
    let params = at.function.blocks.get(target)?.params.clone();
    let args: Vec<Value> = params.iter().map(|&param| at.value(at.function.ty(param), 0)).collect();
    let (condition, next) = (at.value(Type::Bool, 1), at.function.add_block());
    cut.branch(condition, [Edge::new(target, &args), Edge::new(next, &[])], next);
    Some(())
}

/// A branch that returns, ends the program, or must not be taken.
fn leave(cut: &mut Cut) -> Option<()> {
    let condition = cut.at.value(Type::Bool, 1);
    let [out, next] = [(); 2].map(|()| cut.at.function.add_block());
    cut.branch(condition, [Edge::new(out, &[]), Edge::new(next, &[])], out);
    let at = &mut cut.at;
    let results = at.function.results.clone().into_iter().map(|ty| at.value(ty, 0)).collect();
    let exits = at.choose.chance(50);
    if exits {
        let status = at.value(Type::I32, 0);
        at.builtin(Builtin::Exit, &[status], Type::Void);
    }
    let is_dead_end = at.choose.chance(if exits { 50 } else { 15 });
    let end = if is_dead_end { Terminator::Unreachable } else { Terminator::Return(results) };
    cut.go_on(end, next);
    Some(())
}

/// Gives the block a parameter, for which each edge passes something of its own.
fn parameter(cut: &mut Cut) -> Option<()> {
    let (block, ty) = (cut.at.block, cut.any_type());
    (block != Function::ENTRY).then_some(())?;
    cut.at.function[block].end = take(&mut cut.end);
    let own = take(&mut cut.at.available);
    for &edge in cut.at.function.cfg().preds(block) {
        cut.at.available = available(&mut cut.at.function, edge.from, usize::MAX);
        let value = cut.at.value(ty, 0);
        cut.at.function[edge].args.push(value);
    }
    (cut.at.available, cut.end) = (own, take(&mut cut.at.function[block].end));
    let param = cut.add_param(block, ty);
    cut.consume(param);
    Some(())
}

/// Keeps about as many values alive as there are registers, up to the end of this or a later block.
fn crowd(cut: &mut Cut) -> Option<()> {
    let (ty, at) = (cut.at.int_type(), &mut cut.at);
    let mut values = vec![at.existing(ty)];
    for nth in 0..at.choose.between(8, 30) as usize {
        let factor = at.function.constant(ty, 2 * nth as i64 + 3);
        let scaled = at.op(Op::Mul, &[values[nth], factor], ty);
        values.push(at.op(Op::Xor, &[scaled, values[0]], ty));
    }
    at.function[at.block].insts.append(&mut cut.rest);
    at.function[at.block].end = take(&mut cut.end);
    let cfg = at.function.cfg();
    let later: Vec<Block> =
        at.function.blocks.indices().filter(|&it| cfg.dominates(at.block, it)).collect();
    at.block = *at.choose.recent(&later)?;
    cut.end = take(&mut at.function[at.block].end);
    let rest = values.into_iter().reduce(|rest, it| at.op(Op::Sub, &[it, rest], ty))?;
    at.print(rest);
    Some(())
}

/// The left side of a rule, on values that the function has.
fn rule(cut: &mut Cut) -> Option<()> {
    let instance = cut.shapes?.draw(cut.at.choose, cut.at.module.xlen, |_| true)?;
    let names = instance.operands.iter().enumerate().map(|(name, operand)| {
        let ty = instance.type_of(instance.term_of(name));
        let value = cut.at.existing(ty);
        match *operand {
            Operand::Computed(op, number) => {
                let number = cut.at.function.constant(ty, number);
                cut.at.op(op, &[value, number], ty)
            }
            _ => value,
        }
    });
    let names: Vec<Value> = names.collect();
    let value = cut.at.left_side(&instance, &names)?;
    cut.consume(value);
    Some(())
}
