//! A campaign catches, blames and reduces each kind of fault in a caller's own pass.
//!
//! With `FAULT` set, this binary is `rxfuzz` with one faulty pass. Without, it runs the tests,
//! each of which starts it again.

use libtest_mimic::{Arguments, Trial};
use rxc::context::Context;
use rxc::ir::{Def, Edge, Function, Op, Terminator, Type, Value};
use rxc::opt::{Pass, Run};
use std::hint::black_box;
use std::process::{Command, ExitCode};

const FAULT: &str = "RXFUZZ_TEST_FAULT";
/// With this set too, it is a fuzz target with that pass.
const AS_TARGET: &str = "RXFUZZ_TEST_TARGET";

/// A name, the pass, and the kind and culprit of the finding that it must lead to.
type Planted = (&'static str, fn(&mut Function, &mut Context), Option<[&'static str; 2]>);

const PLANTED: [Planted; 10] = [
    ("half_a_line", swap_aloud, None),
    ("harmless", |f, cx| swap_operands(f, cx, Op::Add), None),
    (
        "wrong_value",
        |f, cx| swap_operands(f, cx, Op::Sub),
        Some(["wrong-output", "pass planted: swap operands"]),
    ),
    ("new_fault", divide_by_zero, Some(["trap", "pass planted: divide by zero"])),
    ("endless_program", never_return, Some(["hang", "pass planted: never return"])),
    ("ill_formed_ir", mistype, Some(["invalid-ir", "pass planted: mistype"])),
    ("panic", |f, _| assert!(!divides(f)), Some(["compiler-crash", "pass planted"])),
    ("stack_overflow", |f, _| recurse(divides(f)), Some(["compiler-crash", "pass planted"])),
    ("endless_pass", |f, _| spin(divides(f)), Some(["compiler-hang", "pass planted"])),
    ("runaway_memory", |f, _| hoard(divides(f)), Some(["compiler-crash", "pass planted"])),
];

fn operators(function: &Function, wanted: Op) -> Vec<(Value, [Value; 2])> {
    let operands = |inst| match function[inst] {
        Def::Op(op, [left, right, _]) if op == wanted => Some((inst, [left, right])),
        _ => None,
    };
    function.insts().filter_map(operands).collect()
}

fn divides(function: &Function) -> bool {
    !operators(function, Op::Sdiv).is_empty()
}

fn swap_operands(function: &mut Function, context: &mut Context, op: Op) {
    for (inst, [left, right]) in operators(function, op) {
        if context.spend("swap operands") {
            function[inst] = Def::op(op, &[right, left]);
        }
    }
}

fn swap_aloud(function: &mut Function, context: &mut Context) {
    print!("swapping");
    swap_operands(function, context, Op::Add);
}

fn divide_by_zero(function: &mut Function, context: &mut Context) {
    for (inst, [left, _]) in operators(function, Op::Sdiv) {
        if context.spend("divide by zero") {
            let zero = function.constant(function.ty(left), 0);
            function[inst] = Def::op(Op::Sdiv, &[left, zero]);
        }
    }
}

fn never_return(function: &mut Function, context: &mut Context) {
    if divides(function) && context.spend("never return") {
        let endless = function.add_block();
        for block in [Function::ENTRY, endless] {
            function[block].end = Terminator::Jump(Edge::new(endless, &[]));
        }
    }
}

fn mistype(function: &mut Function, context: &mut Context) {
    for (inst, [left, _]) in operators(function, Op::Sdiv) {
        if context.spend("mistype") {
            let truth = function.constant(Type::Bool, 1);
            function[inst] = Def::op(Op::Sdiv, &[left, truth]);
        }
    }
}

fn recurse(further: bool) {
    let frame = black_box([further; 4096]);
    if frame[0] {
        recurse(further);
    }
    black_box(&frame);
}

fn spin(further: bool) {
    while black_box(further) {}
}

fn hoard(further: bool) {
    let mut hoard = Vec::new();
    while black_box(further) {
        hoard.push(black_box(vec![1_u8; 1 << 20]));
        std::thread::sleep(std::time::Duration::from_micros(500));
    }
}

fn campaign(fault: &str, expected: Option<[&str; 2]>) {
    let out = tempfile::tempdir().unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args("run --seed 1 --count 20 --size 400 --compile-timeout 1s --out".split(' '));
    command.arg(out.path()).args(["--memory-limit", "128"]);
    let output = command.env(FAULT, fault).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(expected.is_some().into()), "{errors}");

    let summary = std::fs::read(out.path().join("summary.json")).unwrap();
    let summary: serde_json::Value = serde_json::from_slice(&summary).unwrap();
    assert_eq!(summary["programs"], 20, "the campaign goes on after a finding");
    let Some([kind, culprit]) = expected else {
        return assert!(summary["passes"]["planted"].as_u64() > Some(0));
    };
    let findings = summary["findings"].as_array().unwrap();
    let finding = findings.iter().find(|it| it["kind"] == kind && it["culprit"] == culprit);
    let finding = finding.unwrap_or_else(|| panic!("{errors}"));
    assert!(finding["count"].as_u64() > Some(1), "{finding}");
    assert!(finding["reduced_lines"].as_u64() <= Some(12), "{finding}");

    let mut shell = Command::new("sh");
    let again = shell.args(["-c", finding["command"].as_str().unwrap()]).env(FAULT, fault).output();
    assert!(String::from_utf8_lossy(&again.unwrap().stdout).contains(culprit), "{finding}");
}

/// Plays libFuzzer: mutates until the target panics, and leaves the input in `crash-1`.
fn fuzz(pass: Pass) {
    let target = rxfuzz::FuzzTarget::passes().with_passes(&[pass]);
    target.start();
    let (mut data, mut size) = ([0; 4096], 0);
    for seed in 0..500 {
        size = target.mutate(&mut data, size, 4096, seed).unwrap();
        std::fs::write("crash-1", &data[..size]).unwrap();
        target.check(&data[..size]);
    }
}

fn fuzz_target(fault: &str, culprit: &str) {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(arguments.split(' '))
            .current_dir(&folder)
            .env(FAULT, fault)
            .env(AS_TARGET, "");
        let output = command.output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (_, crash) = run("-artifact_prefix=./");
    assert!(crash.contains("ARTIFACT -- reduce"), "{crash}");
    let (status, notes) = run("-artifact_prefix=./ reduce -o small.rx crash-1");
    assert!(status == Some(0) && notes.contains(culprit), "{notes}");
    let small = std::fs::read_to_string(folder.path().join("small.rx")).unwrap();
    assert!(small.lines().count() <= 12, "{small}");
    assert_eq!(run("replay small.rx").0, Some(1));
}

fn main() -> ExitCode {
    if let Ok(fault) = std::env::var(FAULT) {
        let &(_, run, _) = PLANTED.iter().find(|planted| planted.0 == fault).unwrap();
        let pass = Pass { name: "planted", needs: &[], run: Run::Function(run) };
        if std::env::var_os(AS_TARGET).is_some() {
            fuzz(pass);
            return ExitCode::SUCCESS;
        }
        return rxfuzz::main_with_passes(&[pass]);
    }
    let test = |(fault, _, expected): Planted| {
        Trial::test(fault, move || {
            campaign(fault, expected);
            Ok(())
        })
    };
    let mut tests = Vec::from(PLANTED.map(test));
    tests.extend(["wrong_value", "panic"].map(|fault| {
        Trial::test(format!("{fault}_in_a_fuzz_target"), move || {
            fuzz_target(fault, "pass planted");
            Ok(())
        })
    }));
    libtest_mimic::run(&Arguments::from_args(), tests).exit_code()
}
