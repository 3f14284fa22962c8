//! Small changes of IR.

use super::pick;
use rxc::ir::{
    Block, Callee, Data, DataId, Def, FuncId, Function, Initial, Module, Op, Terminator, Type,
    Value,
};
use rxkernel::random::Random;

/// Makes one change in or around a function, which may leave the module ill formed, and names it.
pub(super) fn mutate(module: &mut Module, id: FuncId, random: &mut Random) -> Option<&'static str> {
    let (others, function) = (module.functions.len(), &mut module.functions[id]);
    match random.below(12) {
        0 => mutate_data(module, id, random),
        1 => {
            let calls: Vec<Value> =
                function.insts().filter(|&it| function.callee(it).is_some()).collect();
            let Def::Call(call) = &mut function[pick(random, &calls)?] else { return None };
            call.callee = Callee::Function(FuncId::new(random.below(others)));
            Some("another function is called")
        }
        2 => {
            let params = &mut function[Function::ENTRY].params;
            let nth = random.below(params.len().checked_sub(1).filter(|&it| it > 0)?);
            params.swap(nth, nth + 1);
            Some("two parameters trade places")
        }
        3 => {
            let slot = pick(random, &function.slots.indices().collect::<Vec<_>>())?;
            let slot = &mut function.slots[slot];
            if random.below(2) == 0 {
                slot.size = slot.size.checked_sub(slot.align)?
            } else {
                slot.align = 1
            }
            Some("a slot is changed")
        }
        _ => mutate_code(function, random),
    }
}

fn mutate_data(module: &mut Module, id: FuncId, random: &mut Random) -> Option<&'static str> {
    let function = &module.functions[id];
    let data = |value| {
        if let Def::DataAddress(data) = function[Value::new(value)] { Some(data) } else { None }
    };
    let used: Vec<DataId> = (0..function.value_count()).filter_map(data).collect();
    match &mut module.data[pick(random, &used)?] {
        Data::Text(text) => *text = [&text[..], b"?"].concat().into(),
        Data::Cells { cells, .. } => {
            let nth = random.below(cells.len().max(1));
            match cells.get_mut(nth)? {
                (_, Initial::Scalar(ty, number)) if random.below(2) == 0 => {
                    *number = ty.wrap(*number ^ 1)
                }
                _ => drop(cells.remove(nth)),
            }
        }
    }
    Some("constant data is changed")
}

fn mutate_code(function: &mut Function, random: &mut Random) -> Option<&'static str> {
    let places = function.blocks.iter_enumerated();
    let places: Vec<(Block, usize)> = places
        .flat_map(|(block, data)| (0..=data.insts.len()).map(move |nth| (block, nth)))
        .collect();
    let (block, position) = pick(random, &places)?;
    let Some(&inst) = function[block].insts.get(position) else {
        return mutate_end(function, block, random);
    };
    match random.below(6) {
        0 if function.ty(inst) == Type::Void => {
            function[block].insts.remove(position);
            Some("an effect is dropped")
        }
        1 => {
            let insts = &mut function[block].insts;
            insts.remove(position);
            insts.insert(random.below(insts.len() + 1), inst);
            Some("an instruction is moved within its block")
        }
        2 => {
            let earlier = Block::new(block.index().checked_sub(1 + random.below(3))?);
            function[block].insts.remove(position);
            function[earlier].insts.push(inst);
            Some("an instruction is hoisted")
        }
        3 => {
            let mut def = function[inst].clone();
            let change = replace_operand(function, random, |image| def.map_operands(image));
            function[inst] = def;
            change
        }
        _ => mutate_instruction(&mut function[inst], random),
    }
}

fn mutate_instruction(def: &mut Def, random: &mut Random) -> Option<&'static str> {
    let shorter = |count: &mut u32| *count = count.saturating_sub(1);
    match def {
        Def::Op(op, args) if random.below(3) == 0 => {
            args.swap(op.arity().checked_sub(2)?, op.arity() - 1);
            *def = Def::op(*op, &args[..op.arity()]);
            return Some("two operands are swapped");
        }
        Def::Op(op, _) => {
            let is_alike =
                |it: &Op| (it.arity(), it.is_comparison()) == (op.arity(), op.is_comparison());
            *op = pick(random, &Op::ALL.iter().copied().filter(is_alike).collect::<Vec<_>>())?;
            return Some("an operator is replaced");
        }
        Def::Load { offset, .. } | Def::Store { offset, .. } => {
            *offset += pick(random, &[-8, -4, -1, 1, 4, 8])?
        }
        Def::Element { stride, .. } if random.below(2) == 0 => *stride *= 2,
        Def::Element { count, .. } | Def::Fill { count, .. } => shorter(count),
        Def::Copy(copy) if random.below(2) == 0 => std::mem::swap(&mut copy.to, &mut copy.from),
        Def::Copy(copy) if copy.cells.is_empty() => copy.size -= copy.align,
        Def::Copy(copy) => drop(copy.cells.remove(random.below(copy.cells.len()))),
        _ => return None,
    }
    Some("an access is changed")
}

fn mutate_end(function: &mut Function, block: Block, random: &mut Random) -> Option<&'static str> {
    let mut end = function[block].end.clone();
    let change = match (&mut end, random.below(4)) {
        (Terminator::Branch(_, edges), 0) => {
            edges.swap(0, 1);
            Some("a branch is inverted")
        }
        (Terminator::Branch(_, edges), 1) => {
            end = Terminator::Jump(edges[random.below(2)].clone());
            Some("a branch is folded")
        }
        _ => replace_operand(function, random, |image| end.map_operands(image)),
    };
    function[block].end = end;
    change
}

/// `visit` maps each operand of something.
fn replace_operand(
    function: &mut Function,
    random: &mut Random,
    mut visit: impl FnMut(&mut dyn FnMut(Value) -> Value),
) -> Option<&'static str> {
    let mut operands = Vec::new();
    visit(&mut |operand| {
        operands.push(operand);
        operand
    });
    let chosen = random.below(operands.len().max(1));
    let (old, ty) = operands.get(chosen).map(|&old| (old, function.ty(old)))?;
    let (new, change) = match function.as_constant(old).filter(|_| ty != Type::Ptr) {
        Some(number) => (
            function.constant(ty, number.wrapping_add(pick(random, &[-1, 1])?)),
            "a constant is off by one",
        ),
        None => {
            let near = (old.index().saturating_sub(12)
                ..function.value_count().min(old.index() + 12))
                .map(Value::new);
            let alike: Vec<Value> = near.filter(|&it| it != old && function.ty(it) == ty).collect();
            (pick(random, &alike)?, "an operand is replaced")
        }
    };
    operands[chosen] = new;
    let mut operands = operands.into_iter();
    visit(&mut |operand| operands.next().unwrap_or(operand));
    Some(change)
}
