//! A recursive callee cannot be inlined away. If it has lost parameters or reordered them, both
//! modules get a copy of it with the new ones, and the copies are compared.

use rxc::ir::{CallGraph, Function, Module};
use rxkernel::code::specialise;

pub(super) fn align_parameters([old, new]: &mut [Module; 2]) {
    let graph = CallGraph::new(new);
    for id in new.functions.indices().filter(|&it| graph.is_recursive(it)).collect::<Vec<_>>() {
        let name = new.functions[id].name.clone();
        let Some(old_id) = old.find(&name) else { continue };
        let Some(kept) = origins([(old, &old.functions[old_id]), (new, &new.functions[id])]) else {
            continue;
        };
        let (name, all) = (format!("{name}.aligned"), Vec::from_iter(0..kept.len()));
        if new.find(&name).is_none() && specialise(old, old_id, &kept, &name).is_some() {
            specialise(new, id, &all, &name);
        }
    }
}

/// For each new parameter, the position of the old one of its name, unless all stay as they are.
fn origins(functions: [(&Module, &Function); 2]) -> Option<Vec<usize>> {
    let [old, new] = functions.map(|(module, function)| {
        let legend = module.legend(function);
        Vec::from_iter(
            function
                .params()
                .iter()
                .map(|&it| (legend.name(it).map(str::to_owned), function.ty(it))),
        )
    });
    let kept =
        new.iter().map(|own| old.iter().position(|it| it == own)).collect::<Option<Vec<_>>>()?;
    let is_alike = old.iter().map(|it| it.1).eq(new.iter().map(|it| it.1));
    (!is_alike || old.iter().all(|it| it.0.is_some()) && old != new).then_some(kept)
}
