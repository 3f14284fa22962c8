//! The corners of the language, where analysis, lowering and the interpreters must all be right.

use crate::programs::{agreed_output, analyzed, in_main};
use rxc::ir::Type;
use rxc::target::Xlen;

/// Each is a body for `main`, in which `p` prints an integer, and what it prints.
const CASES: &[(&str, &str)] = &[
    // Evaluation order.
    ("let mut x: i32 = 1; p(x + { x = 5; x } + x);", "11"),
    ("let mut x: i32 = 1; x += { x = 10; 2 }; p(x);", "12"),
    ("let mut a: [i32; 2] = [0; 2]; let mut x: i32 = 1; a[{ x = 2; 0 }] = x; p(a[0]);", "1"),
    ("let mut a: [i32; 2] = [0; 2]; a[{ p(1); 0 }] += &{ p(2); 3 }; p(a[0]);", "1 2 3"),
    ("let mut a: [[i32; 9]; 1] = [[0; 9]]; let mut b: [i32; 9] = [1; 9]; a[{ b[0] = 2; 0 }] = b; p(a[0][0]);", "1"),
    ("let a: [i32; 1] = [1]; let b: [i32; 1] = [2]; let mut r: &[i32; 1] = &a; p(r[{ r = &b; 0 }]);", "1"),
    ("let mut a: [i32; 5] = [1, 2, 3, 4, 5]; a = [a[4], a[3], a[2], a[1], a[0]]; p(a[4]);", "1"),
    ("struct S { a: i32, b: i32 } let s: S = S { b: { p(1); 1 }, a: { p(2); 2 } }; p(s.a);", "1 2 2"),
    ("let a: [[i32; 2]; 0] = [[{ p(7); 1 }, 2]; 0]; p(a.len() as i32);", "7 0"),
    ("let a: [[i32; 3]; 2] = [[0; 3]; 2]; p(a[{ p(1); 0 }].len() as i32);", "1 3"),
    // Jumps out of half-built values.
    ("fn f() -> [i32; 3] { [1, loop { return [7, 8, break 2]; }, 3] } p(f()[0]);", "1"),
    ("let mut n: i32 = 0; let a: [i32; 3] = loop { n += 1; break [n, if (n < 3) { continue } else { 0 }, 0]; }; p(a[0]);", "3"),
    ("fn f(c: bool) -> i32 { if (c && return 1) {} let x: i32 = return 2; } p(f(true)); p(f(false));", "1 2"),
    ("fn f() -> i32 { while (return 4) {} 5 } fn g() -> i32 { 1 + return 6 } p(f()); p(g());", "4 6"),
    // Temporaries and promoted constants.
    ("const A: [i32; 2] = [1, 2]; A[0] = 5; let r: &mut [i32; 2] = &mut A; r[1] = 6; p(A[0] + A[1] + r[1]);", "9"),
    ("fn f() -> &i32 { &(2 + 3) } p(*f());", "5"),
    ("let x: i32 = 3; let r: &i32 = if (x > 0) { &(x + 1) } else { &x }; p(*r);", "4"),
    ("let mut x: i32 = 3; *&mut (x + 0) = 9; p(x);", "3"),
    // Coercions and patterns.
    ("let mut a: i32 = 1; p(*[&mut a, &2][1] + *loop { if (a > 5) { break &mut a; } break &7; });", "9"),
    ("let s: String = String::from(\"ab\"); let r: &&String = &&s; println(r); p(r.len() as i32);", "ab 2"),
    ("fn f(&a: &i32, _: bool, ref mut b: i32) -> i32 { *b += a; *b } p(f(&1, true, 2));", "3"),
    ("let mut x: i32 = 1; let ref mut r: i32 = x; *r = 4; let &mut y: &mut i32 = r; p(x + y);", "8"),
    ("let x: i32; if (true) { x = 1; } else { x = 2; } p(x);", "1"),
    // Comparisons.
    ("p(([[1, 2], [3, 4]] < [[1, 2], [3, 5]]) as i32); p(([&1, &2] == [&1, &3]) as i32);", "1 0"),
    ("p((String::from(\"b\") > String::from(\"ab\")) as i32); p((12.to_string() == \"12\") as i32);", "1 1"),
    ("p((false < true) as i32); p((() == ()) as i32); p(('a' >= 'b') as i32); p((&&1 != &&1) as i32);", "1 1 0 0"),
    // Literals and casts.
    ("p(4294967295 as u32 as i32); p((-1 as u32 >> 31) as i32); p(-(2147483648)); p('\\u{e9}' as i32);", "-1 1 -2147483648 233"),
    ("let u: u32 = 1 << 31; p((u / 3) as i32); p(1 << 33usize); println((-5).to_string().as_str());", "715827882 2 -5"),
    // Names.
    ("let f: i32 = 1; { fn f() -> i32 { 2 } p(f()); } p(f);", "2 1"),
    ("fn getInt() -> i32 { 3 } struct String { len: i32 } p(String { len: getInt() }.len);", "3"),
    ("struct U; impl U { fn new() -> Self { Self } fn n(self: &&Self) -> i32 { 1 } } p((&U::new()).n());", "1"),
    (
        "trait T { const K: i32; fn a(&self) -> i32 { 1 } fn b(&self) -> i32 { self.a() * 10 + S.a() + Self::K } }
         struct S; impl S { const K: i32 = 0; fn a(&self) -> i32 { 2 } } impl T for S { const K: i32 = 100; }
         p(S.b()); p(S.a()); p(T::a(&S));",
        "112 2 1",
    ),
    // Values without size, and strings as values.
    ("struct Z; let mut z: [Z; 4] = [Z; 4]; let r: &mut Z = &mut z[3]; *r = Z; let u: &() = &(); *u; p(1);", "1"),
    ("let mut a: String = String::from(\"x\"); let mut b: String = a; a.append(\"y\"); b.append(\"z\"); println(&a); println(&b);", "xy xz"),
    ("struct N { s: &str, n: usize } const C: [N; 2] = [N { n: 1, s: \"a\" }; 2]; let i: usize = C[0].n; println(C[i].s);", "a"),
];

#[test]
fn each_case_prints_what_rust_would() {
    for (body, expected) in CASES {
        let source = in_main(body) + "fn p(n: i32) { printlnInt(n); }";
        for xlen in [Xlen::X32, Xlen::X64] {
            assert_eq!(agreed_output(&source, "", xlen), *expected, "{body}");
        }
    }
}

#[test]
fn usize_is_as_wide_as_a_register() {
    let source =
        in_main("let n: usize = getInt() as usize; println((n >> 1).to_string().as_str());");
    assert_eq!(agreed_output(&source, "-1", Xlen::X32), i32::MAX.to_string());
    assert_eq!(agreed_output(&source, "-1", Xlen::X64), i64::MAX.to_string());
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let clean = in_main("// café\nprintlnInt(\"a\nb\".len() as i32);");
    for source in [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), clean.trim_end().into()]
    {
        assert_eq!(agreed_output(&source, "", Xlen::X32), "3");
    }
}

#[test]
fn small_aggregates_travel_in_registers() {
    let source = in_main("")
        + "fn small(a: [i32; 4]) -> [bool; 2] { [true; 2] } fn big(a: [i32; 5]) -> [i32; 3] { [0; 3] }";
    let module = rxc::lower::lower(&analyzed(&source, Xlen::X64));
    let signature = |name| {
        let function = &module.functions[module.find(name).unwrap()];
        (
            function.params().iter().map(|&param| function.ty(param)).collect(),
            function.results.to_vec(),
        )
    };
    assert_eq!(signature("small"), (vec![Type::I32; 4], vec![Type::Bool; 2]));
    assert_eq!(signature("big"), (vec![Type::Ptr; 2], vec![]));
}
