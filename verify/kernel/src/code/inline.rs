//! The kernel's own inliner. It lets a proof see through calls, whatever a pass did to them.

use rustc_hash::FxHashMap;
use rxc::ir::{
    Block, Builtin, Call, Callee, Def, Edge, FuncId, Function, Module, Slot, Terminator, Type,
    Value,
};

/// Calls are kept once a function has grown to this many values.
const MOST_VALUES: usize = 30_000;

/// What to do with one call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Keep,
    /// Unless the slots are `renewed`, they keep the cells of an earlier call. That hides faults,
    /// so it will only do for the old function.
    Inline {
        renewed: bool,
    },
    /// Put `unreachable` in its place: the recursion is too deep.
    Cut,
}

/// `root` with calls inlined, and whether one was cut. It stands for the function `id`. `treat` gets
/// each callee, and the activations that enclose the call.
pub(super) fn inline(
    module: &Module,
    (id, root): (FuncId, &Function),
    treat: &dyn Fn(FuncId, &[FuncId]) -> Treatment,
) -> (Function, bool) {
    let (mut flat, mut is_cut) = (without_dead_blocks(root), false);
    let mut pending: std::collections::VecDeque<(Block, Vec<FuncId>)> =
        flat.blocks.indices().map(|block| (block, vec![id])).collect();
    while let Some((block, callers)) = pending.pop_front() {
        let function = &mut flat;
        let site = function[block].insts.iter().enumerate().find_map(|(position, &inst)| {
            let callee = function.callee(inst)?;
            let treatment = treat(callee, &callers);
            (treatment != Treatment::Keep).then_some((position, callee, treatment))
        });
        let Some((position, callee, treatment)) =
            site.filter(|_| function.value_count() < MOST_VALUES)
        else {
            continue;
        };
        let rest = function.add_block();
        function[rest].insts = function[block].insts.split_off(position + 1);
        function[rest].end = std::mem::take(&mut function[block].end);
        let call = function[block].insts.pop().expect("the call is last");
        let Treatment::Inline { renewed } = treatment else {
            is_cut = true;
            continue;
        };
        let first_block = function.blocks.len();
        let body = without_dead_blocks(&module.functions[callee]);
        let slots = splice(function, &body, call, [block, rest]);
        for slot in slots.into_iter().filter(|_| renewed) {
            let args = [function.create(Def::SlotAddress(slot), Type::Ptr)].into_iter().collect();
            let forget = Call { callee: Callee::Builtin(Builtin::Forget), args, second: None };
            function.append(block, Def::Call(Box::new(forget)), Type::Void);
        }
        let inner = [&callers[..], &[callee]].concat();
        pending
            .extend((first_block..function.blocks.len()).map(|it| (Block::new(it), inner.clone())));
        pending.push_front((rest, callers));
    }
    flat.tidy();
    drop_needless_params(&mut flat);
    (flat, is_cut)
}

/// A block with one way in needs no parameters.
fn drop_needless_params(function: &mut Function) {
    let mut edges = function.block_table(Vec::new());
    for edge in function.blocks.iter().flat_map(|block| block.end.edges()) {
        edges[edge.block].push(edge.args.clone());
    }
    for (block, edges) in edges.iter_enumerated() {
        if let [args] = &edges[..] {
            for (param, &arg) in function[block].params.clone().into_iter().zip(args) {
                function.replace(param, arg);
            }
        }
    }
    function.tidy();
}

fn without_dead_blocks(function: &Function) -> Function {
    let mut function = function.clone();
    for block in function.blocks.indices() {
        if let Terminator::Branch(condition, edges) = &function[block].end
            && let Some(truth) = function.as_constant(*condition)
        {
            function[block].end = Terminator::Jump(edges[usize::from(truth == 0)].clone());
        }
    }
    function.tidy();
    function
}

/// Puts a copy of `callee` between two blocks in place of `call`, and gives its slots.
fn splice(
    function: &mut Function,
    callee: &Function,
    call: Value,
    [from, to]: [Block; 2],
) -> Vec<Slot> {
    let mut arguments = Edge::new(function.blocks.next_idx(), &[]);
    function[call].each_operand(|argument| arguments.args.push(argument));
    function[from].end = Terminator::Jump(arguments);
    let results = [call].into_iter().chain(function.second_result(call));
    for (result, &ty) in results.zip(&callee.results) {
        let param = function.add_param(to, ty);
        function.replace(result, param);
    }
    let first_slot = function.slots.len();
    let blocks: Vec<Block> = callee.blocks.iter().map(|_| function.add_block()).collect();
    let mut images: FxHashMap<Value, Value> = FxHashMap::default();
    let image = |function: &mut Function, images: &mut FxHashMap<Value, Value>, value: Value| {
        // Definitions come before uses, so only floating values are met without an image.
        *images.entry(value).or_insert_with(|| match callee[value] {
            Def::SlotAddress(slot) => {
                function.add_slot(callee.slots[slot].size, callee.slots[slot].align)
            }
            ref floating => function.create(floating.clone(), callee.ty(value)),
        })
    };
    for (data, &block) in callee.blocks.iter().zip(&blocks) {
        for &param in &data.params {
            images.insert(param, function.add_param(block, callee.ty(param)));
        }
        for &inst in &data.insts {
            let mut def = callee[inst].clone();
            def.map_operands(|operand| image(function, &mut images, operand));
            if let Def::Call(call) = &mut def
                && let Some(second) = &mut call.second
            {
                let copy = function.create(Def::SecondResult, callee.ty(*second));
                images.insert(std::mem::replace(second, copy), copy);
            }
            images.insert(inst, function.append(block, def, callee.ty(inst)));
        }
        let mut end = data.end.clone();
        end.map_operands(|operand| image(function, &mut images, operand));
        end.edges_mut().iter_mut().for_each(|edge| edge.block = blocks[edge.block.index()]);
        function[block].end = match end {
            Terminator::Return(results) => Terminator::Jump(Edge::new(to, &results)),
            other => other,
        };
    }
    (first_slot..function.slots.len()).map(Slot::new).collect()
}
