//! Makes every use of identical constant objects name the first of them.

use crate::context::Context;
use crate::ir::{DataId, Def, Module, Value};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

pub fn run(module: &mut Module, context: &mut Context) {
    let mut first = FxHashMap::default();
    let twins: IndexVec<DataId, DataId> =
        module.data.iter_enumerated().map(|(id, data)| *first.entry(data).or_insert(id)).collect();
    if first.len() == twins.len() {
        return;
    }
    for function in &mut module.functions {
        let mut repeats: Vec<(Value, DataId)> = Vec::new();
        for block in function.blocks.indices() {
            function.each_use(block, |value| match function[value] {
                Def::DataAddress(id) if twins[id] != id => repeats.push((value, twins[id])),
                _ => {}
            });
        }
        if repeats.is_empty() || !context.spend("share data") {
            continue;
        }
        for (repeat, twin) in repeats {
            function[repeat] = Def::Alias(function.data_address(twin));
        }
        function.tidy();
        // This forgets that the repeats were ever floating values.
        function.compact();
    }
}
