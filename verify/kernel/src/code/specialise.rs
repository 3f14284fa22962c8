//! Gives a function other parameters, so that it can be compared with a version that has them.

use rxc::ir::{Callee, Def, FuncId, Function, Module, Value};

/// Adds a copy of a function under a new name. It has the parameters at the `kept` positions, in that
/// order; each other one is unused, or else is fixed to a constant that some call gives it. The calls
/// that this fits go to the copy, so every function of the module does what it did.
pub fn specialise(module: &mut Module, id: FuncId, kept: &[usize], name: &str) -> Option<()> {
    let mut copy = Function::clone(&module.functions[id]);
    let params = copy.params().to_vec();
    let is_order =
        (0..kept.len()).all(|nth| kept[nth] < params.len() && !kept[..nth].contains(&kept[nth]));
    if !is_order || module.find(name).is_some() {
        return None;
    }
    let (used, mut fixed) = (used_values(&copy, id, kept), Vec::new());
    for (nth, &param) in params.iter().enumerate().filter(|it| !kept.contains(&it.0)) {
        let mut number = 0;
        if used[param.index()] {
            let mut calls =
                module.functions.iter().flat_map(|it| calls_of(it, id).map(move |call| (it, call)));
            number = calls.find_map(|(caller, (_, args))| caller.as_constant(args[nth]))?;
            fixed.push((nth, number));
        }
        let constant = copy.constant(copy.ty(param), number);
        copy.replace(param, constant);
    }
    copy[Function::ENTRY].params = kept.iter().map(|&nth| params[nth]).collect();
    copy.name = name.to_owned();
    copy.tidy();
    let copy = module.functions.push(copy);
    for caller in &mut module.functions {
        let fits = |(_, args): &(Value, Vec<Value>)| {
            fixed.iter().all(|&(nth, it)| caller.as_constant(args[nth]) == Some(it))
        };
        for (inst, args) in calls_of(caller, id).filter(fits).collect::<Vec<_>>() {
            if let Def::Call(call) = &mut caller[inst] {
                (call.callee, call.args) =
                    (Callee::Function(copy), kept.iter().map(|&nth| args[nth]).collect());
            }
        }
    }
    Some(())
}

fn calls_of(caller: &Function, id: FuncId) -> impl Iterator<Item = (Value, Vec<Value>)> {
    caller.insts().filter_map(move |inst| match &caller[inst] {
        Def::Call(call) if call.callee == Callee::Function(id) => Some((inst, call.args.to_vec())),
        _ => None,
    })
}

/// The values that can bear on what the function does. An argument of a call of itself does only if
/// its parameter does.
fn used_values(function: &Function, id: FuncId, kept: &[usize]) -> Vec<bool> {
    let mut used = vec![false; function.value_count()];
    function.blocks.iter().for_each(|block| block.end.each_operand(|it| used[it.index()] = true));
    loop {
        let before = used.clone();
        for inst in
            function.insts().filter(|&it| before[it.index()] || !function.is_speculatable(it))
        {
            let (mut nth, is_own) = (0.., function.callee(inst) == Some(id));
            function[inst].each_operand(|operand| {
                let bears =
                    |nth: usize| kept.contains(&nth) || before[function.params()[nth].index()];
                used[operand.index()] |= !is_own || nth.next().is_some_and(bears);
            });
        }
        if used == before {
            return used;
        }
    }
}
