//! `rxverify equiv`.

use super::{Run, rxverify};

fn equiv(files: [(&str, &[u8]); 2], options: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let paths = files.map(|(name, contents)| {
        std::fs::write(folder.path().join(name), contents).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    });
    rxverify(&[&["equiv", &paths[0], &paths[1]], options].concat())
}

pub fn sources(before: &str, after: &str, options: &[&str]) -> Run {
    let [before, after] = [before, after].map(|text| format!("{text} fn main() {{ exit(0); }}"));
    equiv([("a.rx", before.as_bytes()), ("b.rx", after.as_bytes())], options)
}

/// The verdict on `f`, given the rest of its header and its body on both sides.
fn ir_verdict(header: &str, before: &str, after: &str) -> String {
    let text =
        |body: &str| format!("rxir 1 rv64\nfn f{header} {{\n{}\n}}\n", body.replace("; ", "\n"));
    let run =
        equiv([("a.ir", text(before).as_bytes()), ("b.ir", text(after).as_bytes())], &["--json"]);
    run.results()[0]["verdict"].as_str().unwrap().to_owned()
}

fn check_pairs(topic: &str) {
    let [before, after] =
        ["before", "after"].map(|side| format!("tests/verify/pairs/{topic}.{side}.rx"));
    let results = rxverify(&["equiv", &before, &after, "--json", "--timeout", "60"]).results();
    assert!(results.len() > 10);
    for result in results {
        let allowed = match result["name"].as_str().unwrap().split('_').next().unwrap() {
            "main" => vec!["proved"],
            "late" => vec!["bounded", "refuted"],
            verdict => vec![verdict],
        };
        assert!(allowed.contains(&result["verdict"].as_str().unwrap()), "{result:#}");
    }
}

#[test]
fn straight_code_gets_its_verdicts() {
    check_pairs("straight");
}

#[test]
fn memory_gets_its_verdicts() {
    check_pairs("memory");
}

#[test]
fn loops_get_their_verdicts() {
    check_pairs("loops");
}

#[test]
fn calls_get_their_verdicts() {
    check_pairs("calls");
}

#[test]
fn a_counterexample_is_small_and_shows_both_traces() {
    let before = "fn f(n: i32) -> i32 { printInt(getInt()); n / 2 }";
    let run = sources(before, &before.replace("/ 2", ">> 1"), &["--function", "f"]);
    let expected = "\
refuted  f
  the results differ:
    given  n = -1
    input  \"0\"
    before reads 0
           writes \"0\"
           returns 0
    after  reads 0
           writes \"0\"
           returns -1
    caller fn main() {
               let result: i32 = f(-1);
               printlnInt(result);
               exit(0);
           }

1 checked: 0 proved, 1 refuted
";
    assert_eq!((run.status, run.stdout.as_str()), (1, expected));
}

#[test]
fn a_bound_needs_a_run_within_it() {
    let before = "fn f(x: u32) -> u32 { let mut i: u32 = x % 8; let mut s: u32 = 0;
        while (i < 4000000000) { s += i; i += 1; } s }";
    let run = sources(
        before,
        &before.replace("s += i", "s += i % 3999999999"),
        &["-f", "f", "--json", "--timeout", "3s"],
    );
    assert_eq!((run.status, run.results()[0]["verdict"].as_str()), (3, Some("unknown")));
}

#[test]
fn plain_ir_promises_nothing_of_its_addresses() {
    let guarded = "branch c, yes, no; yes:; x: i32 = load p; return x; no:; return 0i32";
    let eager = "x: i32 = load p; y: i32 = select c, x, 0i32; return y";
    assert_eq!(ir_verdict("(p: ptr, c: bool) -> i32", guarded, eager), "refuted");
    assert_eq!(ir_verdict("(p: ptr, c: bool) -> i32", eager, guarded), "proved");
}

#[test]
fn every_kind_of_new_fault_is_refuted() {
    let slots = "slot s, size 8, align 8; slot t, size 8, align 4";
    for fault in [
        "x: i32 = load s",
        "store s+8, 1i32",
        "store s+2, 1i32",
        "store t, 1i64",
        "store s, 1i64; store s+7, true; x: i64 = load s",
        "store s, 1i64; copy t, s, size 8, align 4; copy s, t, size 8, align 4; x: i64 = load s",
        "u: ptr = offset s, 1i64; copy u, s, size 4, align 1",
        "x: bool = same_address s, t",
        "builtin print(s)",
        "x: ptr = builtin allocate(8i64, null, 8i64)",
    ] {
        assert_eq!(
            ir_verdict("()", "return", &format!("{slots}; {fault}; return")),
            "refuted",
            "{fault}"
        );
    }
}

#[test]
fn a_fault_may_not_move_in_front_of_an_exit() {
    let text = |body: &str| {
        format!(
            "rxir 1 rv32\nfn stop(x: i32) {{\nc: bool = eq x, 0i32\nbranch c, a, b\na:\nbuiltin exit(0i32)\n\
             return\nb:\nreturn\n}}\nfn f(x: i32) -> i32 {{\n{body}\nreturn q\n}}\n"
        )
    };
    let late = text("call stop(x)\nq: i32 = udiv 9i32, x");
    let early = text("q: i32 = udiv 9i32, x\ncall stop(x)");
    assert_eq!(
        equiv([("a.ir", late.as_bytes()), ("b.ir", early.as_bytes())], &["-f", "f"]).status,
        1
    );
}

fn status_in_2026(header: &str, before: &str, after: &str) -> i32 {
    let [a, b] = [before, after].map(|body| format!("fn f{header} {{ {body} }} fn main() {{}}"));
    let options = ["--edition", "2026", "-f", "f", "--timeout", "2s"];
    equiv([("a.rx", a.as_bytes()), ("b.rx", b.as_bytes())], &options).status
}

#[test]
fn a_vector_is_bounded_by_its_length() {
    let one = "let mut v = Vec::<i32>::new(); v.push(7); v.push(7); v.remove(1usize);";
    let local = |last: &str| status_in_2026("() -> i32", "7", &format!("{one} {last}"));
    assert_eq!([local("v[1]"), local("v.remove(1usize)")], [1, 1]);
    let lent = |before, after| status_in_2026("(v: &Vec<i32>) -> i32", before, after);
    let guarded = "if v.is_empty() { -1 } else { v[0] }";
    assert_eq!([lent("v[0]", guarded), lent(guarded, "v[0]"), lent("v[0]", "v[0] + 1")], [0, 1, 1]);
}

#[test]
fn what_the_source_cannot_see_refutes_nothing() {
    assert_ne!(status_in_2026("(v: &mut Vec<i32>)", "", "*v = v.clone();"), 1);
    assert_ne!(status_in_2026("(mut b: Box<i32>)", "*b = 1;", ""), 1);
}

#[test]
fn a_parameter_may_refer_to_a_type_that_has_no_values() {
    assert_eq!(status_in_2026("(a: &[i32; 4], b: &Vec<[i32; 3]>) -> i32", "1 + 1", "2"), 0);
}

#[test]
fn an_argument_by_value_is_not_one_by_reference() {
    let [before, after] = ["mut a: [i32; 40]", "a: &mut [i32; 40]"]
        .map(|it| format!("struct S {{ x: i32 }} impl S {{ fn f({it}) {{ a[0] = 1; }} }}"));
    assert_eq!(sources(&before, &after, &["-f", "S::f"]).status, 3);
}

#[test]
fn two_allocations_are_not_one() {
    let verdict = |second: &str| {
        let text = |second: &str| {
            format!(
                "fn f(x: i32) -> i32 {{ let a = Box::<i32>::new(x); let mut b = {second}; *b += 1; *a + *b }} fn main() {{}}"
            )
        };
        let files = [text("Box::<i32>::new(x * 2)"), text(second)];
        equiv(
            [("a.rx", files[0].as_bytes()), ("b.rx", files[1].as_bytes())],
            &["--edition", "2026"],
        )
        .status
    };
    assert_eq!([verdict("Box::<i32>::new(x + x)"), verdict("a")], [0, 1]);
}

#[test]
fn files_as_users_save_them_give_the_same_verdict() {
    let clean = "fn f(x: i32) -> i32 { x * 2 }\nfn main() { exit(0); }\n";
    let saved = "\u{feff}// déjà\r\nfn f(x: i32) -> i32 {\r\n\tx + x }\r\nfn main() { exit(0); }";
    assert_eq!(equiv([("a.rx", clean.as_bytes()), ("é.rx", saved.as_bytes())], &[]).status, 0);
}

#[test]
fn what_cannot_be_compared_is_named() {
    let f = "fn f(x: i32) -> i32 { x }";
    let ir = |width: u32| format!("rxir 1 rv{width}\nfn f() {{\nreturn\n}}\n");
    for (run, status, message) in [
        (sources(f, f, &["--function", "g"]), 2, "the first has no function `g`"),
        (sources(f, "fn f(x: i32) -> i32 { y }", &[]), 1, "b.rx:1"),
        (sources(f, "fn f(x: bool) {}", &["-f", "f"]), 3, "the same types"),
        (equiv([("a.ir", ir(32).as_bytes()), ("b.ir", ir(64).as_bytes())], &[]), 2, "RV32"),
        (rxverify(&["equiv", "missing.rx", "missing.rx"]), 2, "cannot read missing.rx"),
    ] {
        let said = run.stdout + &run.stderr;
        assert!(run.status == status && said.contains(message), "{}: {said}", run.status);
    }
}

#[test]
fn functions_that_only_one_side_has_are_listed_and_a_lost_main_is_refuted() {
    let module = |names: [&str; 2]| {
        format!("rxir 1 rv64\n{}", names.map(|it| format!("fn {it}() {{\nreturn\n}}\n")).concat())
    };
    let compare =
        |old, new| equiv([("a.ir", module(old).as_bytes()), ("b.ir", module(new).as_bytes())], &[]);
    let run = compare(["main", "gone"], ["main", "fresh"]);
    assert!(
        run.status == 0
            && run
                .stdout
                .contains("only in the old program: gone\nonly in the new program: fresh\n"),
        "{}",
        run.stdout
    );
    let run = compare(["main", "f"], ["start", "f"]);
    assert!(run.status == 1 && run.stdout.contains("refuted  main"), "{}", run.stdout);
}

#[test]
fn methods_correspond_by_trait_and_not_by_order() {
    let program = |impls: [(&str, i32); 2]| {
        let impls =
            impls.map(|(of, it)| format!("impl {of} S {{ fn m(&self) -> i32 {{ {it} }} }}"));
        format!("struct S; trait T {{ fn m(&self) -> i32; }} {}", impls.concat())
    };
    let old = program([("T for", 1), ("", 2)]);
    let status = |impls| sources(&old, &program(impls), &[]).status;
    assert_eq!([[("", 2), ("T for", 1)], [("", 1), ("T for", 2)]].map(status), [0, 1]);
}

#[test]
fn types_that_do_not_correspond_are_named() {
    let text = |ty: &str| {
        format!("struct In {{ n: {ty} }} struct Out {{ all: [In; 2] }} fn f(x: &Out) {{}}")
    };
    let run = sources(&text("i32"), &text("u32"), &["-f", "f"]);
    assert!(
        run.status == 3 && run.stdout.contains("the field `In.n` was `i32` and is `u32`"),
        "{}",
        run.stdout
    );
}

#[test]
fn the_questions_can_be_written_out() {
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = ["x / 4", "x >> 2"].map(|it| format!("fn f(x: u32) -> u32 {{ {it} }}"));
    assert_eq!(
        sources(&before, &after, &["--emit-smt", folder.path().to_str().unwrap()]).status,
        0
    );
    assert!(
        std::fs::read_to_string(folder.path().join("question-1.smt2"))
            .unwrap()
            .contains(":status unsat")
    );
}
