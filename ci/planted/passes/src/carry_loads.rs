//! Predictive commoning: what one lap stores to `a[i + 1]`, the next need not load from `a[i]`.

use crate::require;
use rxc::opt::kit::*;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let Some(nest) = LoopNest::new(function, context) else { return };
    let memory = effects.memory(function);
    for id in nest.loops.ids() {
        let [block] = nest.loops[id].blocks[..] else { continue };
        let (accesses, counters) = (memory.of(block), inductions(function, &nest, id));
        let positions = 0..accesses.len();
        let mut pairs = positions.clone().flat_map(|a| positions.clone().map(move |b| (a, b)));
        let found = pairs.find_map(|(load_at, store_at)| {
            let (load, store) = (&accesses[load_at], &accesses[store_at]);
            let Def::Load { .. } = function[load.inst] else { return None };
            let Def::Store { value, .. } = function[store.inst] else { return None };
            let (read, written) = (cell(function, load.inst)?, cell(function, store.inst)?);
            let counter = counters.iter().find(|it| it.current == read.index)?;
            let spares = |others: &[Access], own| {
                others.iter().all(|it| !it.writes() || !memory.may_overlap(it, own))
            };
            let is_safe = function.ty(value) == function.ty(load.inst)
                && nest.is_invariant(id, read.base)
                && (read.stride, read.extension) == (written.stride, written.extension)
                && require("same-array", read.base == written.base)
                && require("same-field", read.offset == written.offset)
                && require("index-is-next", written.index == counter.next)
                && require("kept-after-store", spares(&accesses[store_at + 1..], store))
                && require("kept-before-load", spares(&accesses[..load_at], load))
                && require("loop-cannot-exit", !memory.may_exit_in(block));
            is_safe.then_some((load.inst, value, Cell { index: counter.initial, ..read }))
        });
        let Some((load, stored, first)) = found.filter(|_| context.spend("carry a load")) else {
            continue;
        };
        let (entry, ty) = (nest.entry(id), function.ty(load));
        let Cell { base, mut index, extension, stride, count, offset } = first;
        if let Some(op) = extension {
            index = function.append_op(entry.from, op, &[index], Type::I64);
        }
        let element = Def::Element { base, index, stride, count };
        let address = function.append(entry.from, element, Type::Ptr);
        let initial = function.append(entry.from, Def::Load { address, offset }, ty);
        let carried = function.add_param(block, ty);
        function[entry].args.push(initial);
        function[nest.loops[id].back_edges[0]].args.push(stored);
        function.replace(load, carried);
        // The analyses are now out of date.
        return;
    }
}

/// `base[extension(index)]`, at `offset`.
struct Cell {
    base: Value,
    index: Value,
    extension: Option<Op>,
    stride: u32,
    count: u32,
    offset: i32,
}

fn cell(function: &Function, inst: Value) -> Option<Cell> {
    let (Def::Load { address, offset } | Def::Store { address, offset, .. }) = function[inst]
    else {
        return None;
    };
    let Def::Element { base, index, stride, count } = function[address] else { return None };
    let (extension, index) = match function[index] {
        Def::Op(op @ (Op::Sext | Op::Zext), [narrow, ..]) => (Some(op), narrow),
        _ => (None, index),
    };
    Some(Cell { base, index, extension, stride, count, offset })
}
