//! Very large functions compile at `-O2`, to the same bytes each time and to code that is right.

use crate::programs::analyzed;
use assert_cmd::Command;
use rxc::context::Context;
use rxc::interp::{Limits, Stop, run_tree};
use rxc::opt::Pipeline;
use rxc::riscv;
use rxc::rules::RuleSet;
use rxc::target::Target;
use rxc::tree::Program;

fn executable(program: &Program, target: Target) -> Vec<u8> {
    let rules = RuleSet::builtin();
    let mut context = Context::new(target, &rules);
    let module = Pipeline::standard().run(program, &mut context, &mut ()).unwrap();
    let options = riscv::Options { optimize: true, check_allocation: true };
    riscv::compile(&module, &mut context, options).unwrap().elf()
}

fn check(statements: impl Iterator<Item = String>, items: &str) {
    let body: String = statements.collect();
    let source =
        format!("{items} fn main() {{ let mut x: i32 = getInt(); {body} printInt(x); exit(0); }}");
    let compiled = rxc::limits::with_large_stack(|| {
        [Target::RV64IM, Target::RV32IM].map(|target| {
            let program = analyzed(&source, target.xlen);
            let elf = executable(&program, target);
            assert!(elf == executable(&program, target), "two compilations differ");
            (target.xlen.bits(), elf, run_tree(&program, b"5", Limits::default()))
        })
    });
    for (bits, elf, truth) in compiled.unwrap() {
        assert_eq!(truth.stop, Stop::Exit(0));
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a"), elf).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("chmod +x a && qemu-riscv{bits} a")]).current_dir(folder.path());
        shell.write_stdin("5").assert().success().stdout(truth.output);
    }
}

#[test]
fn many_parameters() {
    let list = |item: &dyn Fn(usize) -> String| repeated(16_384, item);
    let (params, sum) = (list(&|i| format!("p{i}: i32,")), list(&|i| format!("s = s * 3 + p{i};")));
    let call = format!("x = f({});", list(&|i| format!("x ^ {i},")));
    check([call].into_iter(), &format!("fn f({params}) -> i32 {{ let mut s: i32 = 0; {sum} s }}"));
}

#[test]
fn many_live_values() {
    let definitions = (0..3000).map(|i| format!("let v{i}: i32 = x * {i} ^ 5; x += v{i};"));
    check(definitions.chain((0..3000).map(|i| format!("x = x * 3 + v{i};"))), "");
}

#[test]
fn a_long_chain_of_tests_in_a_loop() {
    let arms = (0..5000).map(|i| format!("if (x % 5000 == {i}) {{ x += {}; }} else ", i % 77 + 1));
    let [open, close] = ["while (x < 20000) {", "{ x = 0; } }"].map(String::from);
    check([open].into_iter().chain(arms).chain([close]), "");
}

#[test]
fn a_long_expression() {
    let terms = (0..4096).map(|i| format!(" + (x ^ {i}) * x"));
    check(["x = x".to_owned()].into_iter().chain(terms).chain([";".to_owned()]), "");
}

/// Compiles with the memory that the largest sources are promised.
fn fits_in_256_megabytes(edition: &str, source: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.rx"), source).unwrap();
    let script = "ulimit -v 262144 && \"$0\" -O2 --edition \"$1\" a.rx -o a";
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_rxc"), edition]).current_dir(folder.path());
    shell.assert().success();
}

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn many_pushes() {
    let pushes = repeated(30_000, |i| format!("v.push({i});"));
    let source =
        format!("fn main() {{ let mut v = Vec::<i32>::new(); {pushes} println_i32(v[7]); }}");
    fits_in_256_megabytes("2026", &source);
}

#[test]
fn a_long_chain_of_calls() {
    let chain = repeated(3000, |i| format!("fn f{i}(a: i32) -> i32 {{ f{}(a + {i}) * 3 }}", i + 1));
    let ends = "fn f3000(a: i32) -> i32 { a } fn main() { exit(f0(getInt())); }";
    fits_in_256_megabytes("2025", &(chain + ends));
}

#[test]
fn many_variables_across_many_edges() {
    let variables = repeated(1500, |i| format!("let mut v{i}: i32 = x + {i};"));
    let arms =
        repeated(1500, |i| format!("if (v{i} > x) {{ v{} += 1; continue; }}", (i + 7) % 1500));
    let sum = repeated(1500, |i| format!(" ^ v{i}"));
    let body = format!("let x: i32 = getInt(); {variables} while (getInt() > 0) {{ {arms} }}");
    fits_in_256_megabytes("2025", &format!("fn main() {{ {body} exit(x{sum}); }}"));
}
