//! Programs in IR, for what Rx cannot spell: any control flow, every operator, pointers that walk,
//! and accesses that overlap in part. A new program is a skeleton after many edits.

mod cursor;
mod edits;
mod rules;

pub(super) use rules::{planted, rule_instances};

use super::{INPUTS, STEPS, inputs, settle};
use crate::choices::Choices;
use crate::rule_shapes::RuleShapes;
use rxc::interp::run_ir;
use rxc::ir::{self, FuncId, Module};
use rxc::target::Target;

/// `g` and `f` grow. `main` lets the input decide what their pointers alias, and prints all.
const SKELETON: &str = include_str!("skeleton.ir");

/// The text of `module` after one edit. It may be ill formed, or fault.
pub(super) fn edit(
    choose: &mut Choices,
    module: &Module,
    shapes: Option<&RuleShapes>,
) -> Option<String> {
    let weight = |it: &ir::Function| it.size() as u32 * if it.name == "main" { 1 } else { 5 };
    let id = FuncId::new(choose.weighted(module.functions.iter().map(weight))?);
    let mut module = module.clone();
    module.functions[id] = edits::edited(choose, &module, id, shapes)?;
    ir::check(&module).is_ok().then(|| module.to_string())
}

/// A new program, and inputs for it.
pub(super) fn grow(
    choose: &mut Choices,
    target: Target,
    shapes: Option<&RuleShapes>,
) -> (String, Vec<Vec<u8>>) {
    let word = target.xlen.word().name();
    let text = SKELETON.replace("rv64", &format!("rv{}", target.xlen.bits())).replace("i64", word);
    let mut module = ir::parse(&text).expect("the skeleton parses");
    let mut inputs: Vec<Vec<u8>> = (0..INPUTS).map(|_| inputs::fresh(choose, &[])).collect();
    for _ in 0..choose.between(3, 14) {
        let id = FuncId::new(usize::from(choose.chance(85)));
        let Some(new) = edits::edited(choose, &module, id, shapes) else { continue };
        let old = std::mem::replace(&mut module.functions[id], new);
        let run = |input: &[u8], limits| run_ir(&module, input, limits);
        if ir::check(&module).is_err() || settle(run, &mut inputs[..3], STEPS / 4).is_none() {
            module.functions[id] = old;
        }
    }
    (module.to_string(), inputs)
}
