//! Inlines small functions, larger ones where the call is hot, and any function at its only call
//! unless that is cold and tells it nothing.
//!
//! Callees go first, so a size includes what was inlined into the function. Inlining is also what
//! tells alias analysis that two references point into different slots.

use super::edit::duplicate::copy_instruction;
use crate::context::Context;
use crate::ir::{
    Block, BlockRoutine, CallGraph, Def, Edge, FuncId, Function, Module, Terminator, Type, Value,
};
use index_vec::{IndexVec, index_vec};
use std::collections::BTreeSet;
use std::mem::take;

/// A function of up to this size is inlined at any call.
const THRESHOLD: usize = 40;
/// The same for a call that is expected to run `HOT` times or more.
const HOT_THRESHOLD: usize = 160;
/// A larger function is inlined at hot calls if all its calls together would add no more than this.
const HOT_GROWTH: usize = 1600;
const HOT: f32 = 4.0;
const UNFOLDING_THRESHOLD: usize = 50;
/// A function grows no further, except by callees no larger than a call.
const CALLER_LIMIT: usize = 1500;
const CALL_SIZE: usize = 6;
/// The same for the module, beyond its own size: each link of a chain of calls holds all later ones.
const MODULE_GROWTH: usize = 100_000;
/// Slots are not shared, so each inlined frame adds to the caller's for the whole call.
const FRAME_LIMIT: u64 = 16 << 20;
const RECURSIVE_FRAME_LIMIT: u64 = 512;

pub fn run(module: &mut Module, context: &mut Context) {
    let graph = CallGraph::new(module);
    let mut plan = Plan::new(module, &graph);
    for group in &graph.groups {
        // Calls out of a recursive group go first, or a copy of a member would still have them.
        for within_group in [false, true] {
            for &caller in group.iter().filter(|&&caller| !graph.callees[caller].is_empty()) {
                let is_due =
                    |site: &mut Site| graph.same_group(caller, site.callee) == within_group;
                let due = plan.sites[caller].extract_if(.., is_due).collect();
                let sites = plan.choose_sites(module, &graph, caller, due, context);
                inline_sites(module, &graph, caller, &sites, context);
                if within_group {
                    unfold_recursion(module, &graph, caller, context);
                }
                plan.sizes[caller] = Size::of(&module.functions[caller]);
            }
        }
    }
}

/// One level of a small recursion saves half its calls.
fn unfold_recursion(module: &mut Module, graph: &CallGraph, id: FuncId, context: &mut Context) {
    let function = &module.functions[id];
    let mut sites: Vec<Value> =
        function.insts().filter(|&i| function.callee(i) == Some(id)).collect();
    if sites.is_empty() {
        return;
    }
    let size = Size::of(function);
    let fits = size.code <= UNFOLDING_THRESHOLD
        && sites.len() * size.code <= HOT_THRESHOLD
        && sites.len() as u64 * size.frame <= RECURSIVE_FRAME_LIMIT;
    sites.retain(|_| fits && context.spend("unfold recursion"));
    sites.sort();
    inline_sites(module, graph, id, &sites, context);
}

#[derive(Clone, Copy)]
struct Size {
    code: usize,
    frame: u64,
}

impl Size {
    fn of(function: &Function) -> Size {
        let mut used: IndexVec<_, u32> = index_vec![0; function.slots.len()];
        for block in function.blocks.indices().filter(|_| !function.slots.is_empty()) {
            function.each_use(block, |value| {
                if let Def::SlotAddress(slot) = function[value] {
                    used[slot] = function.slots[slot].size;
                }
            });
        }
        Size { code: function.size(), frame: used.into_iter().map(u64::from).sum() }
    }
}

struct Plan {
    sizes: IndexVec<FuncId, Size>,
    call_counts: IndexVec<FuncId, usize>,
    sites: IndexVec<FuncId, Vec<Site>>,
    /// How much the module may still grow.
    room: usize,
}

#[derive(Clone, Copy)]
struct Site {
    inst: Value,
    callee: FuncId,
    /// How often it is expected to run in the whole program.
    runs: f32,
}

impl Plan {
    fn new(module: &Module, graph: &CallGraph) -> Plan {
        let count = module.functions.len();
        let mut call_counts = index_vec![0; count];
        let mut sites = index_vec![Vec::new(); count];
        let mut heat: IndexVec<FuncId, f32> = index_vec![1.0; count];
        for &caller in
            graph.groups.iter().rev().flatten().filter(|&&f| !graph.callees[f].is_empty())
        {
            let function = &module.functions[caller];
            let entered = heat[caller] * if graph.is_recursive(caller) { 64.0 } else { 1.0 };
            let frequency = function.loops().frequencies(function);
            for (block, data) in function.blocks.iter_enumerated() {
                for &inst in &data.insts {
                    let Some(callee) = function.callee(inst) else { continue };
                    let runs = (entered * frequency[block]).min(1e20);
                    heat[callee] = heat[callee].max(runs);
                    call_counts[callee] += 1;
                    sites[caller].push(Site { inst, callee, runs });
                }
            }
        }
        let sizes: IndexVec<FuncId, Size> = module.functions.iter().map(Size::of).collect();
        let room = MODULE_GROWTH + sizes.iter().map(|size| size.code).sum::<usize>();
        Plan { sizes, call_counts, sites, room }
    }

    /// The calls to inline, sorted. The hottest get the caller's room first.
    fn choose_sites(
        &mut self,
        module: &Module,
        graph: &CallGraph,
        caller: FuncId,
        mut sites: Vec<Site>,
        context: &mut Context,
    ) -> Vec<Value> {
        sites.sort_by(|a, b| b.runs.total_cmp(&a.runs));
        let mut grown = self.sizes[caller];
        let frame_limit = match graph.is_recursive(caller) {
            true => grown.frame + RECURSIVE_FRAME_LIMIT,
            false => FRAME_LIMIT.max(grown.frame),
        };
        let mut chosen = Vec::new();
        for Site { inst, callee, runs } in sites {
            let size = self.sizes[callee];
            let threshold = match (runs >= HOT, self.call_counts[callee]) {
                (true, 1) => usize::MAX,
                (false, 1) if tells_callee(&module.functions[caller], inst) => usize::MAX,
                _ if graph.is_recursive(callee) => THRESHOLD,
                (true, calls) => HOT_THRESHOLD.max(HOT_GROWTH / calls),
                (false, _) => THRESHOLD,
            };
            let pays = size.code <= threshold
                && callee != caller
                && BlockRoutine::equivalent(&module.functions[callee].name).is_none();
            let fits = size.code <= CALL_SIZE
                || grown.code + size.code <= CALLER_LIMIT && size.code <= self.room;
            if pays
                && fits
                && grown.frame + size.frame <= frame_limit
                && context.spend("inline call")
            {
                grown = Size { code: grown.code + size.code, frame: grown.frame + size.frame };
                self.room = self.room.saturating_sub(size.code);
                chosen.push(inst);
                let body = &module.functions[callee];
                if self.call_counts[callee] > 1 {
                    body.callees().for_each(|f| self.call_counts[f] += 1);
                }
            }
        }
        chosen.sort();
        chosen
    }
}

/// Whether the callee would learn a constant, or where an address points.
fn tells_callee(caller: &Function, call: Value) -> bool {
    let mut tells = false;
    caller[call].each_operand(|it| tells |= caller[it].is_floating() || caller.ty(it) == Type::Ptr);
    tells
}

fn inline_sites(
    module: &mut Module,
    graph: &CallGraph,
    caller: FuncId,
    sites: &[Value],
    context: &Context,
) {
    if sites.is_empty() {
        return;
    }
    // The original stays in the module, where a call of itself finds it.
    let mut function = module.functions[caller].clone();
    let callees = sites.iter().filter_map(|&site| function.callee(site));
    for callee in BTreeSet::from_iter(callees.filter(|&it| graph.is_recursive(it))) {
        context.inlined(&function, &module.functions[callee]);
    }
    for mut block in function.blocks.indices() {
        let end = take(&mut function[block].end);
        for inst in take(&mut function[block].insts) {
            match function.callee(inst).filter(|_| sites.binary_search(&inst).is_ok()) {
                Some(callee) => {
                    block = splice(&mut function, block, inst, &module.functions[callee])
                }
                None => function[block].insts.push(inst),
            }
        }
        function[block].end = end;
    }
    function.tidy();
    module.functions[caller] = function;
}

/// Continues `block` with the body of `callee`, and returns the block where the caller goes on.
fn splice(caller: &mut Function, block: Block, call: Value, callee: &Function) -> Block {
    let mut image = callee.value_table(None);
    let mut params = callee.params().iter();
    caller[call].each_operand(|argument| image[*params.next().expect("one each")] = Some(argument));
    let copies: IndexVec<Block, Block> = (callee.blocks.indices())
        .map(|old| if old == Function::ENTRY { block } else { caller.add_block() })
        .collect();
    let after = caller.add_block();
    for (old, &ty) in [call].into_iter().chain(caller.second_result(call)).zip(&callee.results) {
        let result = caller.add_param(after, ty);
        caller.replace(old, result);
    }
    for (old, data) in callee.blocks.iter_enumerated() {
        for &param in data.params.iter().filter(|_| old != Function::ENTRY) {
            image[param] = Some(caller.add_param(copies[old], callee.ty(param)));
        }
        for &inst in &data.insts {
            let mut def = callee[inst].clone();
            def.map_operands(|operand| import(caller, callee, &mut image, operand));
            let second_type = callee.second_result(inst).map(|second| callee.ty(second));
            let record = |old: Value, new| image[old] = Some(new);
            let copy = copy_instruction(caller, (inst, def, callee.ty(inst)), second_type, record);
            caller[copies[old]].insts.push(copy);
        }
        let mut end = data.end.clone();
        end.map_operands(|operand| import(caller, callee, &mut image, operand));
        end.edges_mut().iter_mut().for_each(|edge| edge.block = copies[edge.block]);
        if let Terminator::Return(results) = &end {
            end = Terminator::Jump(Edge::new(after, results));
        }
        caller[copies[old]].end = end;
    }
    after
}

/// The caller's value for one of the callee's. Only floating values are met before they have one.
fn import(
    caller: &mut Function,
    callee: &Function,
    image: &mut IndexVec<Value, Option<Value>>,
    value: Value,
) -> Value {
    *image[value].get_or_insert_with(|| match callee[value] {
        Def::SlotAddress(slot) => {
            caller.add_slot(callee.slots[slot].size, callee.slots[slot].align)
        }
        ref floating => caller.create(floating.clone(), callee.ty(value)),
    })
}
