//! Our assembly runs on REIMU.

use super::*;
use crate::cases::Case;
use crate::trial::Expect;
use rxc::Edition;
use rxc::context::Context;
use rxc::opt::Pipeline;
use rxc::rules::RuleSet;
use rxc::target::Target;
use std::path::Path;

fn answer(program: &str, input: &[u8]) -> Answer {
    run(&Program::link(&[("a.s", program)]).unwrap(), input, Duration::from_secs(10))
}

/// Our own assembly for REIMU.
fn compiled(source: &str, edition: Edition, pipeline: &Pipeline) -> String {
    let program = rxc::analyze_as(source, edition, Target::RV32IM.xlen).unwrap();
    let rules = RuleSet::builtin();
    let context = &mut Context::new(Target::RV32IM, &rules);
    let module = pipeline.run(&program, context, &mut ()).unwrap();
    let options =
        rxc::riscv::Options { optimize: !pipeline.passes().is_empty(), check_allocation: true };
    rxc::riscv::compile_for_reimu(&module, context, options).unwrap()
}

#[test]
fn our_assembly_keeps_to_the_dialect_and_runs() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus/run/2026");
    for path in Case::find(&corpus).unwrap() {
        let case = Case::load(&path, Edition::E2026).unwrap();
        let Expect::Runs { output: Some(output), .. } = case.expect else { panic!("no output") };
        for pipeline in [Pipeline::none(), Pipeline::standard(), Pipeline::for_reimu()] {
            let assembly = compiled(&case.source, case.edition, &pipeline);
            assert_eq!(
                answer(&assembly, &case.input),
                Answer::exited(output.clone(), 0),
                "{path:?}"
            );
        }
    }
}

#[test]
fn far_branches_constants_large_frames_and_exit_work_too() {
    let source = format!(
        "const T: [i32; 3] = [1, 2, 3];
         fn main() {{
             let a: [i32; 500000] = [258; 500000];
             let mut n: i32 = getInt();
             while (n > 0) {{ {} n -= 1; }}
             exit(T[getInt() as usize] + a[getInt() as usize] % 256);
         }}",
        "if (n == 9) { printInt(n); }".repeat(400)
    );
    let assembly = compiled(&source, Edition::E2025, &Pipeline::none());
    assert!(assembly.contains(".Lpast") && !assembly.contains(" . "));
    assert_eq!(answer(&assembly, b"2 2 499999"), Answer::exited(Vec::new(), 5));
}
