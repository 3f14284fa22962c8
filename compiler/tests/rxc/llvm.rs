//! LLVM's tools accept the exported IR, and it means the same to them, optimized or not.

use assert_cmd::Command;
use rxc::context::Context;
use rxc::interp::{Limits, Stop, run_tree};
use rxc::opt::Pipeline;
use rxc::rules::RuleSet;
use rxc::target::Target;

/// What is undefined in C or poison in LLVM, and means something in Rx.
const PROGRAM: &str = r#"
    const TABLE: [[i32; 2]; 2] = [[1, 2], [3, 4]];
    struct Mixed { flag: bool, values: [i32; 40] }
    fn both(a: &mut i32, b: &mut i32) -> i32 { *a = 1; *b = 2; *a }
    fn main() {
        let big: i32 = getInt();
        let count: i32 = getInt();
        printlnInt((big + 1 > big) as i32);
        printlnInt(1 << count);
        printlnInt(-(big + 1) / 7);
        let mut x: i32 = 0;
        printlnInt(both(&mut x, &mut x));
        let mut m: Mixed = Mixed { flag: true, values: [count; 40] };
        m = m;
        printlnInt(m.values[39] + TABLE[m.flag as usize][1]);
        println((count as u32).to_string().as_str());
        exit(4);
    }"#;
const INPUT: &str = "2147483647 33";

#[test]
fn opt_llc_and_lli_take_the_export() {
    let (target, rules) = (Target::RV64IM, RuleSet::builtin());
    let program = crate::programs::analyzed(PROGRAM, target.xlen);
    let truth = run_tree(&program, INPUT.as_bytes(), Limits::default());
    assert_eq!(truth.stop, Stop::Exit(4));
    for pipeline in [Pipeline::none(), Pipeline::standard()] {
        let module = pipeline.run(&program, &mut Context::new(target, &rules), &mut ()).unwrap();
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.ll"), rxc::llvm::export(&module)).unwrap();
        std::fs::write(folder.path().join("host.ll"), rxc::llvm::RUNTIME).unwrap();
        let script = "opt-19 -O2 a.ll -o a.bc && llc-19 -mtriple=riscv64 -mattr=+m a.bc \
            && lli-19 -extra-module host.ll a.bc";
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(folder.path()).write_stdin(INPUT);
        shell.assert().code(4).stdout(truth.output.clone());
    }
}
