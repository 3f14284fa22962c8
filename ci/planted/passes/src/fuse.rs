//! Loop fusion: two loops of one block each, one right after the other, become one.

use crate::require;
use rxc::opt::kit::*;

pub fn run(function: &mut Function, effects: &Effects, context: &mut Context) {
    let Some(nest) = LoopNest::new(function, context) else { return };
    let memory = effects.memory(function);
    let single = |id| {
        let [block] = nest.loops[id].blocks[..] else { return None };
        Some(Single { id, block, counted: Counted::new(function, &nest, id)? })
    };
    let loops: Vec<Single> = nest.loops.ids().filter_map(single).collect();
    let mut pairs = loops.iter().flat_map(|first| loops.iter().map(move |second| (first, second)));
    let pair = pairs.find(|(first, second)| {
        let between = nest.entry(second.id).from;
        nest.cfg.preds(between) == [first.counted.exit]
            && function[between].params.is_empty()
            && run_alike(function, &first.counted, &second.counted)
            && can_interleave(function, &nest, &memory, first, second)
    });
    if let Some((first, second)) = pair.filter(|_| context.spend("fuse loops")) {
        fuse(function, &nest, first, second);
    }
}

struct Single {
    id: LoopId,
    block: Block,
    counted: Counted,
}

fn run_alike(function: &Function, a: &Counted, b: &Counted) -> bool {
    function.ty(a.bound) == function.ty(b.bound)
        && require("same-start", a.counter.initial == b.counter.initial)
        && require("same-step", a.step == b.step)
        && require("same-bound", a.bound == b.bound)
        && require("same-test", (a.test.op, a.test.reversed) == (b.test.op, b.test.reversed))
}

fn can_interleave(
    function: &Function,
    nest: &LoopNest,
    memory: &Memory,
    first: &Single,
    second: &Single,
) -> bool {
    let between = nest.entry(second.id).from;
    let uses_first = |block| {
        let mut found = false;
        function.each_use(block, |value| found |= nest.home[value] == first.block);
        found
    };
    let calls = |it: &Single| {
        function[it.block].insts.iter().any(|&it| matches!(function[it], Def::Call(_)))
    };
    let is_ordered = |a: &Access, b: &Access| {
        let name = match (a.writes(), b.writes()) {
            (false, false) => return true,
            (true, false) => |holds| require("flow-dependence", holds),
            (false, true) => |holds| require("anti-dependence", holds),
            (true, true) => |holds| require("output-dependence", holds),
        };
        name(!memory.may_overlap(a, b) || meet_in_one_lap(function, (a, first), (b, second)))
    };
    !uses_first(between)
        && require(
            "nothing-between",
            function[between].insts.iter().all(|&it| function.is_speculatable(it)),
        )
        && require("no-result-needed", !uses_first(second.block))
        && require("order-of-calls", !(calls(first) && calls(second)))
        && require("first-loop-ends", !memory.may_exit_in(first.block))
        && memory
            .of(first.block)
            .iter()
            .all(|a| memory.of(second.block).iter().all(|b| is_ordered(a, b)))
}

/// Whether both are of the element that their own counters have come to, in one array.
fn meet_in_one_lap(function: &Function, a: (&Access, &Single), b: (&Access, &Single)) -> bool {
    let element = |(access, own): (&Access, &Single)| {
        let (Def::Load { address, offset: 0 } | Def::Store { address, offset: 0, .. }) =
            function[access.inst]
        else {
            return None;
        };
        let Def::Element { base, index, stride: stride @ 4.., .. } = function[address] else {
            return None;
        };
        let cell =
            if let Def::Store { value, .. } = function[access.inst] { value } else { access.inst };
        let is_steady = !function[own.block].params.contains(&base)
            && !function[own.block].insts.contains(&base);
        let is_counter = require("index-is-counter", index == own.counted.counter.current);
        (function.ty(cell) == Type::I32 && is_steady && is_counter && own.counted.step != 0)
            .then_some((base, stride))
    };
    let (Some(a), Some(b)) = (element(a), element(b)) else { return false };
    require("same-array", a.0 == b.0) && a.1 == b.1
}

fn fuse(function: &mut Function, nest: &LoopNest, first: &Single, second: &Single) {
    let (entry, second_entry) = (nest.entry(first.id), nest.entry(second.id));
    let hoisted = std::mem::take(&mut function[second_entry.from].insts);
    function[entry.from].insts.extend(hoisted);
    for (own, other) in [(entry, second_entry), (first.counted.back_edge, second.counted.back_edge)]
    {
        let arguments = function[other].args.clone();
        function[own].args.extend(arguments);
    }
    function[first.counted.exit] = function[second.counted.exit].clone();
    let body = std::mem::take(&mut function[second.block]);
    function[first.block].params.extend(body.params);
    function[first.block].insts.extend(body.insts);
}
