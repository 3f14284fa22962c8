//! A tiny program for each feature, to find out whether a compiler has it at all.

use super::Feature;
use rxc::Edition;

const POINT: &str = "struct P { a: i32, b: i32 }";

/// A tiny program and its answer.
#[derive(Clone, Debug)]
pub struct Probe {
    /// The Rx source.
    pub source: String,
    /// Its standard input.
    pub input: &'static str,
    /// What it must print.
    pub output: &'static str,
    /// The status that it must exit with.
    pub exit_code: u8,
}

impl Probe {
    /// A program that uses no feature.
    pub fn trivial(edition: Edition) -> Probe {
        Probe::new("", "printlnInt(x + 1);", "8\n").written_for(edition)
    }

    fn written_for(self, edition: Edition) -> Probe {
        if edition == Edition::E2025 {
            return self;
        }
        Probe { source: in_2026(&self.source), ..self }
    }

    /// A program whose `main` runs `body` with `x` read as 7.
    fn new(items: &str, body: &str, output: &'static str) -> Probe {
        let main =
            format!("fn main() {{\n    let x: i32 = getInt();\n    {body}\n    exit(0);\n}}");
        let source = format!("{items}\n{main}\n").trim_start().to_owned();
        Probe { source, input: "7\n3\n5\n", output, exit_code: 0 }
    }
}

/// A source of 2025 with the builtins of 2026.
pub(super) fn in_2026(source: &str) -> String {
    let renamed = [
        ("    exit(0);\n", ""),
        (" exit(0);", ""),
        ("getInt", "get_i32"),
        ("printlnInt", "println_i32"),
        ("printInt", "print_i32"),
    ];
    renamed
        .iter()
        .fold(format!("use rx::core::*;\n\n{source}"), |it, (old, new)| it.replace(old, new))
}

impl Feature {
    /// A program that uses this feature, and others only where it cannot do without them.
    /// The edition must have the feature.
    pub fn probe(self, edition: Edition) -> Probe {
        let (items, body, output) = self.probe_parts(edition);
        let probe = Probe::new(items, body, output).written_for(edition);
        match self {
            Feature::ExitCode => {
                Probe { source: probe.source.replace("exit(0)", "exit(x)"), exit_code: 7, ..probe }
            }
            Feature::StringInput => {
                let source = probe.source.replace("let x", "let line: String = getString(); let x");
                Probe { source, input: "word\n7\n", ..probe }
            }
            _ => probe,
        }
    }

    /// The items, the statements and the output of the probe.
    fn probe_parts(self, edition: Edition) -> (&'static str, &'static str, &'static str) {
        match self {
            Feature::LiteralInference if edition == Edition::E2026 => {
                ("", "let u: usize = { 3 }; if 2usize < u { printlnInt(x); }", "7\n")
            }
            Feature::StoredReferences if edition == Edition::E2026 => (
                "struct R<'a> { to: &'a mut i32 }",
                "let mut y: i32 = 0; let r: R = R { to: &mut y }; *r.to = x; printlnInt(y);",
                "7\n",
            ),
            Feature::Constants if edition == Edition::E2026 => {
                ("const A: i32 = -B;\nconst B: i32 = 3;", "printlnInt(x + A);", "4\n")
            }
            Feature::Inference => {
                ("", "let y = x + 1; let z = y > 1; if z { printlnInt(y); }", "8\n")
            }
            Feature::Moves => (
                "#[derive(Clone)]\nstruct P { a: i32 }",
                "let p: P = P { a: x }; let q: P = p.clone(); let r: P = p; printlnInt(q.a + r.a);",
                "14\n",
            ),
            Feature::DerivedEquality => (
                "#[derive(PartialEq, Eq)]\nstruct P { a: i32 }",
                "let p: P = P { a: x }; let q: P = P { a: 7 }; if p == q { printlnInt(1); }",
                "1\n",
            ),
            Feature::Boxes => (
                "",
                "let mut b: Box<i32> = Box::<i32>::new(x); *b = *b + 1; printlnInt(*b);",
                "8\n",
            ),
            Feature::Vectors => (
                "",
                "let mut v: Vec<i32> = Vec::<i32>::new(); v.push(x); v.push(2); \
                 printlnInt(v.remove(0) * v[0] + v.len() as i32);",
                "15\n",
            ),
            Feature::RecursiveStructs => (
                "#[derive(Clone)]\nstruct N { a: i32, more: Vec<N> }",
                "let n: N = N { a: x, more: Vec::<N>::new() }; printlnInt(n.clone().a);",
                "7\n",
            ),
            Feature::Unsigned => (
                "",
                "let u: u32 = 4000000000u32 + x as u32; if (u > 9u32) { printlnInt(u as i32); }",
                "-294967289\n",
            ),
            Feature::PointerSized => (
                "",
                "let i: isize = 2isize - x as isize; let u: usize = x as usize; printlnInt(i as \
                 i32 * u as i32);",
                "-35\n",
            ),
            Feature::Overflow => {
                ("", "let y: i32 = x + 2147483647; if (y < 0) { printlnInt(y); }", "-2147483642\n")
            }
            Feature::Division => ("", "printlnInt(-x / 2); printlnInt(-x % 4);", "-3\n-3\n"),
            Feature::Shifts => ("", "printlnInt(x << 3); printlnInt(-x >> 1);", "56\n-4\n"),
            Feature::BitNot => ("", "printlnInt(!x);", "-8\n"),
            Feature::BoolOperators => (
                "",
                "if ((((x > 1) & (x < 9)) ^ (x == 3) | false) > (x == 0)) { printlnInt(1); }",
                "1\n",
            ),
            Feature::BoolCasts => ("", "printlnInt((x > 1) as i32);", "1\n"),
            Feature::ShortCircuit => {
                ("", "if (x < 0 && x > 1 || x == 7) { printlnInt(1); }", "1\n")
            }
            Feature::CompoundAssignment => {
                ("", "let mut y: i32 = x; y += 3; y *= 2; y ^= 1; printlnInt(y);", "21\n")
            }
            Feature::LiteralInference => {
                ("", "let u: usize = 1 + 2; if (2 < u) { printlnInt(x); }", "7\n")
            }
            Feature::LiteralForms => ("", "printlnInt(0x1f + 0o17 + 0b101 + 1_000);", "1051\n"),
            Feature::Comments => {
                ("// One.\n/* Two /* nested */ still. */", "printlnInt(x);", "7\n")
            }
            Feature::IfValues => ("", "printlnInt(1 + if (x > 0) { 10 } else { 20 });", "11\n"),
            Feature::BlockValues => {
                ("", "let y: i32 = { let z: i32 = x + 1; z * 2 }; printlnInt(y);", "16\n")
            }
            Feature::OperandEffects => {
                ("", "printlnInt(x * 100 + getInt() * 10 - getInt());", "725\n")
            }
            Feature::Shadowing => {
                ("", "{ let x: i32 = x + 1; printlnInt(x); } printlnInt(x);", "8\n7\n")
            }
            Feature::DeferredInit => {
                ("", "let y: i32; if (x > 0) { y = 1; } else { y = 2; } printlnInt(y);", "1\n")
            }
            Feature::Loops => {
                ("", "let mut i: i32 = 0; while (i < x) { i = i + 2; } printlnInt(i);", "8\n")
            }
            Feature::Break => (
                "",
                "let mut i: i32 = 0; loop { if (i > x) { break; } i = i + 3; } printlnInt(i);",
                "9\n",
            ),
            Feature::BreakValues => {
                ("", "let y: i32 = loop { if (x > 0) { break x + 1; } }; printlnInt(y);", "8\n")
            }
            Feature::Continue => (
                "",
                "let mut i: i32 = 5; while (i < x) { i = i + 1; if (i == 6) { continue; } \
                 printlnInt(i); }",
                "7\n",
            ),
            Feature::Functions => {
                ("fn f(a: i32, b: i32) -> i32 { a - b }", "printlnInt(f(x, 2));", "5\n")
            }
            Feature::Return => (
                "fn f(a: i32) -> i32 { if (a > 0) { return 1; } return 2; }",
                "printlnInt(f(x));",
                "1\n",
            ),
            Feature::Recursion => {
                ("fn f(n: i32) { if (n > 5) { f(n - 1); printlnInt(n); } }", "f(x);", "6\n7\n")
            }
            Feature::ConstFn => ("const fn f(a: i32) -> i32 { a + 1 }", "printlnInt(f(x));", "8\n"),
            Feature::ReservedNames => (
                "fn printf(a: i32) -> i32 { a + 1 }\nfn a0(a: i32) -> i32 { a * 2 }",
                "printlnInt(a0(printf(x)));",
                "16\n",
            ),
            Feature::NestedItems => ("", "fn f(a: i32) -> i32 { a + 1 } printlnInt(f(x));", "8\n"),
            Feature::UnreachableCode => (
                "fn f(a: i32) -> i32 { let b: i32 = return a; printlnInt(b); 0 }",
                "printlnInt(f(x));",
                "7\n",
            ),
            Feature::Arrays => (
                "",
                "let mut a: [i32; 3] = [1, x, 3]; let b: [i32; 9] = [x; 9]; a[2] = b[8] + \
                 b.len() as i32; printlnInt(a[1] + a[2]);",
                "23\n",
            ),
            Feature::NestedArrays => (
                "",
                "let mut a: [[i32; 2]; 3] = [[1, 2]; 3]; a[1][0] = x; printlnInt(a[1][0] + \
                 a[2][0]);",
                "8\n",
            ),
            Feature::Structs => (
                POINT,
                "let mut p: P = P { b: 1, a: x }; p.b = p.b + 1; printlnInt(p.a - p.b);",
                "5\n",
            ),
            Feature::FieldShorthand => {
                ("struct P { x: i32 }", "let p: P = P { x }; printlnInt(p.x);", "7\n")
            }
            Feature::UnitStructs => {
                ("struct U;", "let u: U = U; let v: () = (); printlnInt(x);", "7\n")
            }
            Feature::AggregateCopies => (
                "",
                "let mut a: [i32; 2] = [x, 1]; let b: [i32; 2] = a; a[0] = 0; printlnInt(b[0]); \
                 a = b; printlnInt(a[0]);",
                "7\n7\n",
            ),
            Feature::SelfAssignment => (
                POINT,
                "let mut p: P = P { a: x, b: 1 }; p = P { a: p.b, b: p.a }; printlnInt(p.a - p.b);",
                "-6\n",
            ),
            Feature::AggregateArguments => (
                "fn f(mut a: [i32; 2]) -> i32 { a[0] = 2; a[0] + a[1] }",
                "let a: [i32; 2] = [x, 1]; printlnInt(f(a)); printlnInt(a[0]);",
                "3\n7\n",
            ),
            Feature::AggregateResults => (
                "fn f(a: i32) -> [i32; 2] { [1, a] }",
                "let a: [i32; 2] = f(x); printlnInt(a[1]);",
                "7\n",
            ),
            Feature::References => (
                "",
                "let mut y: i32 = x; let r: &mut i32 = &mut y; *r = *r + 1; let s: &i32 = &y; \
                 printlnInt(*s);",
                "8\n",
            ),
            Feature::ReferenceResults => (
                "fn f(r: &mut i32) -> &mut i32 { r }",
                "let mut y: i32 = 0; *f(&mut y) = x; printlnInt(y);",
                "7\n",
            ),
            Feature::StoredReferences => (
                "struct R { to: &mut i32 }",
                "let mut y: i32 = 0; let r: R = R { to: &mut y }; *r.to = x; let s: &&i32 = &&y; \
                 printlnInt(**s);",
                "7\n",
            ),
            Feature::ReferenceOperands => ("", "if (&x == &7) { printlnInt(&x + 1); }", "8\n"),
            Feature::Temporaries => ("", "printlnInt([1, x][1]);", "7\n"),
            Feature::Aliasing => {
                ("", "let mut y: i32 = 0; let r: &mut i32 = &mut y; y = x; printlnInt(*r);", "7\n")
            }
            Feature::Patterns => (
                "",
                "let ref r: i32 = x; let &y: &i32 = r; let _: i32 = y; _ = y; printlnInt(y);",
                "7\n",
            ),
            Feature::Enums => {
                ("enum E { A, B }", "let e: E = E::B; if (e != E::A) { printlnInt(x); }", "7\n")
            }
            Feature::Methods => (
                "struct P { a: i32, b: i32 }\nimpl P {\n    fn new(a: i32) -> Self { Self { a: \
                 a, b: 0 } }\n    fn bump(&mut self) { self.b = self.a + 1; }\n}",
                "let mut p: P = P::new(x); p.bump(); printlnInt(p.b);",
                "8\n",
            ),
            Feature::TypedSelf => (
                "struct P { a: i32, b: i32 }\nimpl P { fn get(self: &Self) -> i32 { self.a } }",
                "let p: P = P { a: x, b: 0 }; printlnInt(p.get());",
                "7\n",
            ),
            Feature::Constants => {
                ("const A: i32 = B * 2;\nconst B: i32 = 3;", "printlnInt(x + A);", "13\n")
            }
            Feature::AggregateConstants => {
                ("const T: [i32; 2] = [4, 5];", "printlnInt(T[(x & 1) as usize]);", "5\n")
            }
            Feature::AssociatedConstants => (
                "struct P { a: i32, b: i32 }\nimpl P { const K: i32 = 3; }",
                "printlnInt(x + P::K);",
                "10\n",
            ),
            Feature::Traits => (
                "struct P { a: i32, b: i32 }\ntrait T {\n    fn get(&self) -> i32;\n    fn \
                 twice(&self) -> i32 { self.get() * 2 }\n}\nimpl T for P { fn get(&self) -> i32 { \
                 self.a } }",
                "let p: P = P { a: x, b: 0 }; printlnInt(p.twice());",
                "14\n",
            ),
            Feature::Chars => {
                ("", "let c: char = 'a'; if (c < 'b') { printlnInt(c as i32); }", "97\n")
            }
            Feature::Strings => (
                "",
                "let mut s: String = String::from(\"n\"); s.append((x as \
                 u32).to_string().as_str()); print(\"=\"); println(s.as_str());",
                "=n7\n",
            ),
            Feature::StringInput => ("", "println(line.as_str());", "word\n"),
            Feature::ExitCode => ("", "printlnInt(x);", "7\n"),
            Feature::Stress => (
                "",
                "let mut a: [i32; 5000] = [1; 5000]; a[4999] = x; printlnInt(a[0] + a[4999]);",
                "8\n",
            ),
        }
    }
}
