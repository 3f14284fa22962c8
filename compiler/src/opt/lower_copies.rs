//! Turns small copies and fills into loads and stores, which the other memory passes understand.

use crate::context::Context;
use crate::ir::{Def, Function, Type, Value};
use smallvec::SmallVec;

/// A longer fill is cheaper as it is: the back end writes whole registers.
const FILL_LIMIT: u32 = 4;

pub fn run(function: &mut Function, context: &mut Context) {
    let xlen = context.target.xlen;
    for block in function.blocks.indices() {
        let is_block_access =
            |&inst: &Value| matches!(function[inst], Def::Copy(_) | Def::Fill { .. });
        if !function[block].insts.iter().any(is_block_access) {
            continue;
        }
        for inst in std::mem::take(&mut function[block].insts) {
            match function[inst].clone() {
                Def::Copy(copy) if !copy.cells.is_empty() && context.spend("lower copy") => {
                    // The ranges are the same or disjoint, so the cells are independent. Loading
                    // all of them first spares alias analysis from finding that out.
                    let load = |cell: &crate::ir::Cell| {
                        let load = Def::Load { address: copy.from, offset: cell.offset as i32 };
                        function.append(block, load, cell.ty)
                    };
                    let values: SmallVec<[Value; 16]> = copy.cells.iter().map(load).collect();
                    for (cell, value) in copy.cells.iter().zip(values) {
                        let store =
                            Def::Store { address: copy.to, offset: cell.offset as i32, value };
                        function.append(block, store, Type::Void);
                    }
                }
                Def::Fill { address, value, count }
                    if count <= FILL_LIMIT && context.spend("lower fill") =>
                {
                    for nth in 0..count {
                        let offset = (nth * function.ty(value).size(xlen)) as i32;
                        function.append(block, Def::Store { address, offset, value }, Type::Void);
                    }
                }
                _ => function[block].insts.push(inst),
            }
        }
    }
}
