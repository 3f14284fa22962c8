//! Programs in IR, for what Rx cannot spell: any control flow, every operator, pointers that walk,
//! and accesses that overlap in part. A new program is a skeleton after many edits.

mod cursor;
mod edits;
mod effects;
mod loops;
mod rules;

pub(super) use rules::{planted, rule_instances};

use super::code::settle;
use super::{INPUTS, STEPS, inputs};
use crate::choices::Choices;
use crate::rule_shapes::RuleShapes;
use rxc::interp::run_ir;
use rxc::ir::{self, FuncId, Module};
use rxc::target::{Target, Xlen};
use std::sync::OnceLock;

/// `g` and `f` grow. `main` lets the input decide what their pointers alias, and prints all.
const SKELETON: &str = include_str!("skeleton.ir");

/// A function that ends the program if its argument is true.
const STOP: &str = "stop.if";

/// The text of `module` after one edit. It may be ill formed, or fault.
pub(super) fn edit(
    choose: &mut Choices,
    module: &Module,
    shapes: Option<&RuleShapes>,
) -> Option<String> {
    let weight = |it: &ir::Function| it.size() as u32 * if it.name == "main" { 1 } else { 5 };
    let id = FuncId::new(choose.weighted(module.functions.iter().map(weight))?);
    let mut module = with_stop(module.clone());
    module.functions[id] = edits::edited(choose, &module, id, shapes)?;
    ir::check(&module).is_ok().then(|| text_of(module))
}

/// Adds [`STOP`]. Rx can end a program only at the end of `main`, and IR in any call.
fn with_stop(mut module: Module) -> Module {
    if module.find(STOP).is_none() {
        let text = format!(
            "rxir 1 rv32\nfn {STOP}(c: bool) {{\nbranch c, end, on\nend:\nbuiltin exit(3i32)\njump on\non:\nreturn\n}}"
        );
        module.functions.extend(ir::parse(&text).expect("it parses").functions);
    }
    module
}

fn text_of(mut module: Module) -> String {
    let last = module.functions.last_idx();
    let is_called = module.functions.iter().any(|it| it.callees().any(|callee| callee == last));
    if module.functions[last].name == STOP && !is_called {
        module.functions.pop();
    }
    module.to_string()
}

/// A new program, and inputs for it.
pub(super) fn grow(
    choose: &mut Choices,
    target: Target,
    shapes: Option<&RuleShapes>,
) -> (String, Vec<Vec<u8>>) {
    static SKELETONS: [OnceLock<Module>; 2] = [const { OnceLock::new() }; 2];
    let skeleton = SKELETONS[usize::from(target.xlen == Xlen::X64)].get_or_init(|| {
        let (isa, word) = (format!("rv{}", target.xlen.bits()), target.xlen.word().name());
        let text = SKELETON.replace("rv64", &isa).replace("i64", word);
        with_stop(ir::parse(&text).expect("the skeleton parses"))
    });
    let mut module = skeleton.clone();
    let mut inputs: Vec<Vec<u8>> = (0..INPUTS).map(|_| inputs::fresh(choose, &[])).collect();
    for _ in 0..choose.between(2, 12) {
        let id = FuncId::new(usize::from(choose.chance(88)));
        let Some(new) = edits::edited(choose, &module, id, shapes) else { continue };
        let old = std::mem::replace(&mut module.functions[id], new);
        let run = |input: &[u8], limits| run_ir(&module, input, limits);
        if ir::check(&module).is_err() || settle(run, &mut inputs[..3], STEPS / 4).is_none() {
            module.functions[id] = old;
        }
    }
    (text_of(module), inputs)
}
