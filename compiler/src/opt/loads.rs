//! Removes loads whose value is already known: from constant data, or from an earlier load, store
//! or fill on every path. If only some incoming edges lack the value, the load moves onto those.

use super::analysis::available::{Availability, Found};
use super::analysis::effects::Effects;
use super::analysis::memory::{Access, Kind};
use crate::context::Context;
use crate::ir::{Block, Data, DataId, Def, EdgeId, Function, Initial, Type, Value};
use index_vec::IndexVec;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let mut memory = effects.memory(function);
    if !memory.accesses.iter().any(|access| matches!(access.kind, Kind::Load(_))) {
        return;
    }
    let cfg = function.cfg();
    let mut availability = Availability::new(function, &cfg);
    let mut moved: Vec<(EdgeId, Vec<Value>)> = Vec::new();
    for block in function.blocks.indices() {
        for position in memory.range(block) {
            memory.refresh(function, position);
            let load = memory.accesses[position];
            let Kind::Load(ty) = load.kind else { continue };
            if let Some(constant) = constant_cell(function, effects.data, &load, ty) {
                if context.spend("fold constant load") {
                    let value = function.create(constant, ty);
                    function.replace(load.inst, value);
                }
                continue;
            }
            let Some(Found { known, gaps }) =
                availability.find((function, &memory), &load, block, position)
            else {
                continue;
            };
            let can_fill_gaps = || {
                !memory.may_exit_in(block)
                    && is_movable(function, &availability, block, load.inst, MOST_ADDRESS_STEPS)
            };
            let name = if gaps.is_empty() { "forward load" } else { "move load to edges" };
            if !((gaps.is_empty() || can_fill_gaps()) && context.spend(name)) {
                continue;
            }
            let mut missing = Vec::new();
            for edge in gaps {
                let mut insts = Vec::new();
                let copy = copy_to_edge(function, &availability, edge, load.inst, &mut insts);
                // No other point is said to see it: it is only an argument of the edge.
                availability.settle(function, copy, edge.from);
                moved.push((edge, insts));
                missing.push(copy);
            }
            let value = availability.materialize(function, known, ty, &missing);
            function.replace(load.inst, value);
        }
    }
    place_on_edges(function, moved);
}

fn constant_cell(
    function: &Function,
    data: &IndexVec<DataId, Data>,
    load: &Access,
    ty: Type,
) -> Option<Def> {
    let Def::DataAddress(id) = function[load.place.root] else { return None };
    let Data::Cells { cells, .. } = &data[id] else { return None };
    let offset = u32::try_from(load.place.bytes.start).ok().filter(|_| load.place.is_fixed())?;
    match cells[cells.binary_search_by_key(&offset, |cell| cell.0).ok()?].1 {
        Initial::Scalar(held, number) => (held == ty).then_some(Def::Const(number)),
        Initial::Address(target) => (ty == Type::Ptr).then_some(Def::DataAddress(target)),
    }
}

const MOST_ADDRESS_STEPS: usize = 5;

/// Whether all that `inst` needs from its own block can be computed again before the block.
fn is_movable(
    function: &Function,
    known: &Availability,
    block: Block,
    inst: Value,
    depth: usize,
) -> bool {
    let mut movable = depth > 0;
    function[inst].each_operand(|operand| {
        let operand = function.resolve(operand);
        if movable && known.home(operand) == block && function[operand] != Def::Param {
            movable = function[operand].is_pure()
                && is_movable(function, known, block, operand, depth - 1);
        }
    });
    movable
}

fn copy_to_edge(
    function: &mut Function,
    known: &Availability,
    edge: EdgeId,
    inst: Value,
    insts: &mut Vec<Value>,
) -> Value {
    let mut def = function[inst].clone();
    def.map_operands(|operand| {
        let operand = function.resolve(operand);
        if known.home(operand) == function[edge].block && function[operand] != Def::Param {
            copy_to_edge(function, known, edge, operand, insts)
        } else {
            function.across(&function[edge], operand)
        }
    });
    let copy = function.create(def, function.ty(inst));
    insts.push(copy);
    copy
}

fn place_on_edges(function: &mut Function, mut moved: Vec<(EdgeId, Vec<Value>)>) {
    moved.sort_by_key(|(edge, _)| (edge.from, edge.nth));
    for group in moved.chunk_by(|a, b| a.0 == b.0) {
        let edge = group[0].0;
        let is_shared = function.edge_condition(edge).is_some();
        let block = if is_shared { function.split_edge(edge) } else { edge.from };
        function[block].insts.extend(group.iter().flat_map(|(_, insts)| insts));
    }
}
