//! Holds the validator's view of source against the reference interpreter, from the outside.

use crate::Difference;
use rxc::Edition;
use rxc::interp::{Call, Callable, Limits, Stop, run_ir, run_tree};
use rxc::ir::Module;
use rxc::syntax::ast::Item;
use rxc::target::Xlen;
use rxc::tree::Program;

const RUN_STEPS: u64 = 300_000;
const REPLAY_STEPS: u64 = 200_000_000;

/// Whether the module prints what the program does, and ends or faults as it does.
pub(super) fn is_lowered_exactly(program: &Program, module: &Module, input: &[u8]) -> bool {
    let limits = Limits::with_steps(RUN_STEPS);
    let (source, lowered) = (run_tree(program, input, limits), run_ir(module, input, limits));
    match (&source.stop, &lowered.stop) {
        (Stop::Limit(_), _) | (_, Stop::Limit(_)) => {
            source.output.iter().zip(&lowered.output).all(|(a, b)| a == b)
        }
        (Stop::Fault(_), Stop::Fault(_)) => source.output == lowered.output,
        _ => (source.stop, source.output) == (lowered.stop, lowered.output),
    }
}

/// Whether both texts, with the printed caller for their `main`, compile and then run differently.
pub(super) fn replays(
    texts: &[String; 2],
    (edition, xlen): (Edition, Xlen),
    name: &str,
    difference: &Difference,
) -> bool {
    if difference.caller.is_none() && name != "main" {
        // Only the function around it can call it.
        return true;
    }
    let run = |text: &String, steps| {
        let mut ast = rxc::syntax::parse_as(text, edition).ok()?;
        let caller = difference.caller.as_deref().unwrap_or_default();
        ast.items.retain(
            |it| !matches!(it, Item::Function(it) if it.name.text == "main" && !caller.is_empty()),
        );
        let program = rxc::analyze_as(&(rxc::syntax::print(&ast) + caller), edition, xlen).ok()?;
        let called = Callable::new(&program).call(
            program.main,
            &Call::default(),
            difference.input.as_bytes(),
            Limits::with_steps(steps),
        );
        Some((called.events, called.values.err()))
    };
    let hangs = difference.mismatch.contains("does not end");
    match [
        run(&texts[0], REPLAY_STEPS),
        run(&texts[1], if hangs { RUN_STEPS } else { REPLAY_STEPS }),
    ] {
        [Some(old), Some(new)] => matches!(old.1, None | Some(Stop::Exit(_))) && old != new,
        _ => false,
    }
}
