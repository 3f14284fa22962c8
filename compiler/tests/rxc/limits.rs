//! Programs up to the stated limits work at every stage, and those past them get an error.

use crate::programs::{after_tree_passes, agreed_output, analyzed, in_main};
use rxc::limits::{MAX_DEPTH, MAX_SOURCE_BYTES, with_large_stack};
use rxc::rules::RuleSet;
use rxc::target::Xlen;

/// What opens and what closes one round of nesting around an `i32`, and the levels in a round.
const NESTINGS: &[(&str, &str, u32)] = &[
    ("", " + x - x", 2),
    ("(", ")", 1),
    ("{", "}", 1),
    ("!!", "", 2),
    ("*&", "", 2),
    ("f(", ")", 2),
    ("[", "][0]", 2),
    ("", " as i32", 1),
    ("S { a: ", " }.a", 2),
    ("if (x > 0) {", "} else { 0 }", 1),
    ("loop { break ", "; }", 2),
    ("{ let y: i32 = ", "; y }", 1),
    ("{ fn g(x: i32) -> i32 { ", " } g(x) }", 2),
];

fn nested(open: &str, close: &str, rounds: u32) -> String {
    let (open, close) = (open.repeat(rounds as usize), close.repeat(rounds as usize));
    in_main(&format!("let x: i32 = getInt(); printInt({open}x{close});"))
        + "fn f(n: i32) -> i32 { n } struct S { a: i32 }"
}

fn error(source: &str) -> String {
    with_large_stack(|| rxc::analyze(source, Xlen::X64).map(drop).unwrap_err().to_string()).unwrap()
}

fn output(source: &str) -> String {
    with_large_stack(|| agreed_output(source, "5", Xlen::X64)).unwrap()
}

#[test]
fn nesting_works_up_to_the_limit() {
    for (open, close, levels) in NESTINGS {
        let source = nested(open, close, (MAX_DEPTH - 20) / levels);
        assert_eq!(output(&source), "5", "{open}x{close}");
        let printed = with_large_stack(|| {
            let typed = after_tree_passes(analyzed(&source, Xlen::X32), &RuleSet::empty(), 0).0;
            [typed.to_string(), rxc::syntax::print(&rxc::syntax::parse(&source).unwrap())]
        });
        assert!(printed.unwrap().iter().all(|text| text.contains("exit(0)")));
    }
}

#[test]
fn deeper_nesting_is_refused() {
    for (open, close, _) in NESTINGS {
        assert!(
            error(&nested(open, close, 100_000)).contains("deeper than the limit"),
            "{open}x{close}"
        );
    }
    for source in ["fn f(x: @i32) {}", "fn f(@x: i32) {}"] {
        assert!(
            error(&source.replace('@', &"&".repeat(1 << 20))).contains("deeper than the limit")
        );
    }
}

fn repeated(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn long_chains_of_definitions_work_or_are_refused() {
    let constants = |count| {
        repeated(count, |i| format!("const C{i}: i32 = C{} + 1;", i + 1))
            + &format!("const C{count}: i32 = 0;")
            + &in_main("printInt(C0);")
    };
    assert_eq!(output(&constants(2000)), "2000");
    assert!(error(&constants(50_000)).contains("deeper than the limit"));
    let structs = repeated(50_000, |i| format!("struct S{i} {{ a: S{} }}", i + 1));
    assert!(error(&(structs + "struct S50000;" + &in_main(""))).contains("deeper than the limit"));
}

#[test]
fn wide_programs_work() {
    let arms = repeated(30_000, |i| format!("if (x == {}) {{ {i} }} else ", 30_000 - i));
    assert_eq!(
        output(&in_main(&format!("let x: i32 = getInt(); printInt({arms} {{ 0 }});"))),
        "29995"
    );
    let (params, args) =
        (repeated(16_384, |i| format!("p{i}: i32,")), repeated(16_384, |i| format!("{i},")));
    assert_eq!(
        output(&in_main(&format!("fn f({params}) {{ printInt(p9999); }} f({args});"))),
        "9999"
    );
    let lets = "let x: i32 = x + 1;".repeat(20_000);
    assert_eq!(output(&in_main(&format!("let x: i32 = 0; {lets} printInt(x);"))), "20000");
}

#[test]
fn sizes_are_bounded() {
    for (body, expected) in [
        ("let a: [(); 1 << 30];", "array length must be below"),
        ("let a: [[i32; 1 << 20]; 1 << 20];", "is too big"),
        ("struct S { a: [bool; 1 << 29], b: [bool; 1 << 29] }", "is too big"),
        ("let a: [bool; 1 << 29]; let b: [bool; 1 << 29];", "frame is too big"),
        ("const A: [i32; 1 << 27] = [0; 1 << 27];", "constants exceed the limit"),
    ] {
        assert!(error(&in_main(body)).contains(expected), "{body}");
    }
    assert!(error(&" ".repeat(MAX_SOURCE_BYTES + 1)).contains("larger than the limit"));
}
