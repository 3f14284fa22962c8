//! Spells `Element` out as a multiplication by the element's size and an `Offset`, so that the
//! arithmetic can be shared and hoisted. Constants move to the end, where a load can absorb them.
//! The bounds are lost, so this comes after the passes that need alias analysis.

use super::analysis::place::split_index;
use crate::context::Context;
use crate::ir::{Block, Def, Function, Op, Type, Value};

/// Up to here, a constant and a field's offset together still fit a load's 12 bits.
pub(super) const FOLDABLE: i64 = 1900;

pub fn run(function: &mut Function, context: &mut Context) {
    for block in function.blocks.indices() {
        if !function[block].insts.iter().any(|&inst| matches!(function[inst], Def::Element { .. }))
        {
            continue;
        }
        for inst in std::mem::take(&mut function[block].insts) {
            match function[inst] {
                Def::Element { base, index, stride, count } if context.spend("expand element") => {
                    let address =
                        expand(function, block, function.resolve(base), index, stride, count);
                    function.replace(inst, address);
                }
                _ => function[block].insts.push(inst),
            }
        }
    }
}

fn expand(
    function: &mut Function,
    block: Block,
    mut base: Value,
    index: Value,
    stride: u32,
    count: u32,
) -> Value {
    let (word, stride) = (function.ty(index), i64::from(stride));
    let (mut variable, mut constant) = split_index(function, index, count < 1 << 30);
    if variable.is_some() && (constant * stride).abs() > FOLDABLE {
        (variable, constant) = (Some(index), 0);
    }
    let mut bytes = constant * stride;
    while let Def::Offset([inner, amount]) = function[base]
        && let Some(total) = function.as_constant(amount).map(|amount| amount.wrapping_add(bytes))
        && (-FOLDABLE..=FOLDABLE).contains(&total)
    {
        (base, bytes) = (function.resolve(inner), total);
    }
    if let Some(mut scaled) = variable {
        if function.ty(scaled) != word {
            scaled = function.append_op(block, Op::Sext, &[scaled], word);
        }
        if stride != 1 {
            let shift =
                (stride.count_ones() == 1).then(|| (Op::Shl, stride.trailing_zeros().into()));
            let (op, amount) = shift.unwrap_or((Op::Mul, stride));
            let amount = function.constant(word, amount);
            scaled = function.append_op(block, op, &[scaled, amount], word);
        }
        base = function.append(block, Def::Offset([base, scaled]), Type::Ptr);
    }
    function.append_offset(block, base, word, bytes)
}
