//! What is rejected, and how it is said.

use crate::programs::{Dice, in_main};
use rxc::target::Xlen;

fn errors(source: &str) -> String {
    rxc::analyze(source, Xlen::X32).err().map(|errors| errors.to_string()).unwrap_or_default()
}

/// Each is a body for `main` with exactly one error, and a part of its message.
const CASES: &[(&str, &str)] = &[
    ("let t: i32 = (1, 2);", "tuples are not part of Rx"),
    ("match 1 {}", "`match` is not part of Rx"),
    ("let b: bool = 1 as usize < 2;", "starts generic arguments"),
    ("let x: i32 = 0xffffffff;", "literal out of range for `i32`"),
    ("let x: u32 = (1 + 3000000000) as u32;", "literal out of range for `i32`"),
    ("let x: u32 = -(1 + 1);", "cannot apply unary operator `-` to `u32`"),
    ("let x: i32 = 99999999999999999999;", "too large"),
    ("let c: char = '\\u{d800}';", "invalid escape"),
    ("let a: [i32; 2] = [0; 2]; const N: usize = 1; if (false) { a[N + 1]; }", "index is 2"),
    ("const A: [i32; A[0] as usize] = [1];", "defined in terms of itself"),
    ("struct S { a: [i32; C.a[0] as usize] } const C: S = C;", "defined in terms of itself"),
    ("const A: i32 = 1 << 32;", "overflows"),
    ("const A: usize = 0 - 1;", "overflows"),
    ("struct S { next: [S; 0] }", "infinite size"),
    ("let x: i32; x += 1;", "not declared as mutable"),
    ("struct S { r: &mut i32 } fn f(s: &S) { let r: &mut i32 = s.r; }", "through a `&` reference"),
    ("let s: str = *\"a\";", "size of a `str`"),
    ("fn f() -> i32 { return 1; let x: i32 = {}; }", "expected `i32`, found `()`"),
    ("fn f(c: bool) -> i32 { c && return 1; }", "expected `i32`, found `()`"),
    ("fn f(c: bool) -> i32 { if (c) { return 1; } else if (!c) { return 2; } }", "without `else`"),
    ("const fn f() { printInt(1); }", "can only call other `const fn`s"),
    (
        "trait T { fn f(&self) -> i32 { self.x } } struct S { x: i32 } impl T for S {}",
        "no field `x`",
    ),
    (
        "trait A { fn f(&self) {} } trait B { fn f(&self) {} } struct S; impl A for S {} impl B for S {} S.f();",
        "more than one trait",
    ),
    ("struct S; { trait T { fn f(&self) {} } impl T for S {} } S.f();", "no method `f`"),
    ("struct S; impl S { fn f(self: i32) {} }", "type of `self`"),
    ("struct S; impl S { fn f() {} } S.f();", "no method `f`"),
    ("let mut a: i32 = 1; let b: bool = &mut a < &1;", "cannot apply `<`"),
];

#[test]
fn each_mistake_gets_one_message_that_names_it() {
    for (body, expected) in CASES {
        let errors = errors(&in_main(body));
        assert!(errors.contains(expected) && errors.lines().count() == 1, "{body}\n{errors}");
    }
}

#[test]
fn an_error_shows_its_line_what_was_expected_and_a_hint() {
    let source = in_main("let n: usize = 1;\nprintInt(n);");
    let rendered = rxc::analyze(&source, Xlen::X64).unwrap_err().render("a.rx", &source, false);
    let expected = "\
error: mismatched types
 --> a.rx:3:10
  |
3 | printInt(n);
  |          ^ expected `i32`, found `usize`
  |
  = help: convert it with `as i32`

error: aborting due to 1 previous error
";
    assert_eq!(rendered, expected);
}

#[test]
fn one_run_reports_several_errors() {
    let syntax =
        in_main("let a: i32 = ;\nif (a) { f(1 2); }\nlet b: = 1;") + "fn g( {}\nstruct S { a }";
    assert_eq!(errors(&syntax).lines().count(), 5, "{}", errors(&syntax));
    let meaning = in_main("let a: i32 = true;\nmissing(a + 1);\na = 2;") + "fn g(s: S) {}";
    assert_eq!(errors(&meaning).lines().count(), 4, "{}", errors(&meaning));
    assert_eq!(errors(&in_main(&"x;".repeat(100))).lines().count(), rxc::limits::MAX_ERRORS);
}

#[test]
fn other_encodings_are_named() {
    let read = |bytes: &[u8]| rxc::source::read_text(bytes, 99).map_err(|error| error.to_string());
    assert!(read(b"\xff\xfef\0n\0").unwrap_err().contains("UTF-16"));
    assert!(read(b"\0f\0n").unwrap_err().contains("UTF-16"));
    assert!(read(b"// caf\xe9").unwrap_err().contains("not UTF-8"));
    assert_eq!(read(b"\xef\xbb\xbffn").unwrap(), "fn");
}

/// Swaps, drops and copies tokens. Whatever is still accepted must lower to well-formed IR.
#[test]
fn damaged_programs_never_cause_a_panic() {
    let seed = "trait T { const K: usize = 2; fn n(&self) -> usize { Self::K } }
        struct S { a: [i32; N], s: &str } enum E { A, B } impl T for E {}
        const N: usize = C[1] as usize + 1; const C: [i32; 2] = [1; 2]; const D: S = S { a: C, s: \"é\" };
        impl S { fn get(&mut self, &i: &usize) -> i32 { loop { if (i < N && true) { break self.a[i]; } else { return -1; } } } }
        fn main() { let mut s: S = D; let ref e: E = E::A; let u: (); s.a[0] += &s.get(&e.n()); while (s.a == C) { continue; }
        _ = String::from(s.s).len(); exit(0); }";
    let words: Vec<&str> = rxc::syntax::tokenize(seed)
        .unwrap()
        .iter()
        .map(|token| &seed[token.span.range()])
        .collect();
    assert_eq!(errors(seed), "");
    let (mut dice, mut accepted) = (Dice(1), 0);
    for _ in 0..30_000 {
        let mut damaged = words.clone();
        for _ in 0..=dice.below(2) {
            let (at, other) = (dice.below(damaged.len()), dice.pick(&words));
            match dice.below(4) {
                0 => _ = damaged.remove(at),
                1 => damaged.insert(at, other),
                _ => damaged[at] = other,
            }
        }
        let source = damaged.join(" ");
        match rxc::analyze(&source, Xlen::X64) {
            Ok(program) => {
                rxc::ir::check(&rxc::lower::lower(&program))
                    .unwrap_or_else(|error| panic!("{error}\n{source}"));
                rxc::interp::run_tree(&program, b"", rxc::interp::Limits::with_steps(1000));
                accepted += 1;
            }
            Err(errors) => assert!(
                errors.errors().iter().all(|error| source.get(error.span.range()).is_some())
            ),
        }
    }
    assert!(accepted > 100, "only {accepted} were accepted");
}
