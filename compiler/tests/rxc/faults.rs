//! The reference interpreter's faults, limits and coverage.

use crate::programs::{analyzed, in_main};
use rxc::interp::{
    Fault, FaultKind::*, Limit, Limits, Site, Stop, run_tree, run_tree_with_coverage,
};
use rxc::target::Xlen;

fn stop(source: &str, limits: Limits) -> Stop {
    run_tree(&analyzed(source, Xlen::X64), b"0 x", limits).stop
}

#[test]
fn each_fault_is_reported_where_it_happens() {
    let cases = [
        ("1 + 7 / getInt();", DivisionByZero, "7 / getInt()"),
        ("let mut n: u32 = 1; n %= 0;", DivisionByZero, "n %= 0"),
        ("-2147483648 % -1;", DivisionOverflow, "-2147483648 % -1"),
        ("(1isize << 63) / -1;", DivisionOverflow, "(1isize << 63) / -1"),
        ("let a: [i32; 2] = [0; 2]; let i: usize = 1 << 32; a[i];", IndexOutOfRange, "a[i]"),
        ("let x: i32; printInt(x);", Uninitialized, "x"),
        ("let x: i32; let r: &i32 = &x; printInt(*r);", Uninitialized, "*r"),
        ("let mut a: [i32; 2]; a[0] = 1; printInt(a[0]); let b: [i32; 2] = a;", Uninitialized, "a"),
        (
            "let mut n: i32 = 0; loop { let x: i32; if (n == 0) { x = 1; } n += x; }",
            Uninitialized,
            "x",
        ),
        ("let r: &i32 = { let x: i32 = 1; &x }; printInt(*r);", Dangling, "*r"),
        ("let r: &i32 = loop { let x: i32 = 1; break &x; }; printInt(*r);", Dangling, "*r"),
        ("fn f(x: i32) -> &i32 { &x } let r: &i32 = f(1); f(2); printInt(*r);", Dangling, "*r"),
        ("fn f(x: i32) -> &i32 { &(x + 1) } printInt(*f(1));", Dangling, "*f(1)"),
        ("let mut r: &i32 = &0; loop { let x: i32 = 1; printInt(*r); r = &x; }", Dangling, "*r"),
        ("getInt(); getInt();", BadInput, "getInt()"),
    ];
    for (body, expected, place) in cases {
        let source = in_main(body);
        let Stop::Fault(Fault { kind, site: Site::Source(range) }) =
            stop(&source, Limits::with_steps(999))
        else {
            panic!("no fault in {body}");
        };
        assert_eq!(
            (kind, &source[range.start as usize..range.end as usize]),
            (expected, place),
            "{body}"
        );
    }
}

#[test]
fn each_limit_stops_a_run() {
    let limits = Limits { steps: 1 << 24, depth: 1000, memory: 1 << 20, output: 100 };
    for (body, limit) in [
        ("loop {}", Limit::Steps),
        ("fn f() { f() } f();", Limit::Depth),
        ("let a: [i32; 1000000] = [0; 1000000];", Limit::Memory),
        (
            "let mut s: String = String::from(\"a\"); loop { let t: String = s; s.append(&t); }",
            Limit::Memory,
        ),
        ("loop { printInt(1); }", Limit::Output),
    ] {
        assert_eq!(stop(&in_main(body), limits), Stop::Limit(limit), "{body}");
    }
}

#[test]
fn deep_recursion_needs_no_host_stack() {
    let source = "fn f(n: i32) -> i32 { if (n == 0) { 0 } else { f(n - 1) + 1 } } fn main() { exit(f(200000)); }";
    assert_eq!(stop(source, Limits::default()), Stop::Exit((200_000 % 256) as u8));
}

#[test]
fn coverage_tells_what_never_ran() {
    let source = in_main("if (getInt() == 0) { print(\"a\"); } else { print(\"b\"); }")
        + "fn f() -> i32 { 7 }";
    let (outcome, coverage) =
        run_tree_with_coverage(&analyzed(&source, Xlen::X32), b"0", Limits::default());
    let skipped = coverage.iter().filter(|(_, ran)| !**ran).map(|(span, _)| &source[span.range()]);
    assert_eq!(skipped.collect::<Vec<_>>(), ["{ print(\"b\"); }", "print(\"b\");", "{ 7 }", "7"]);
    assert_eq!(outcome.output, b"a");
}
