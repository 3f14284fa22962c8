//! What edition 2026 adds to the front end and the interpreters. The corpus has whole programs.

use rxc::Edition::{self, E2025, E2026};
use rxc::interp::{Fault, FaultKind, Limit, Limits, Site, Stop, run_ir, run_tree};
use rxc::syntax::{parse_as, print};
use rxc::target::Xlen;
use rxc::tree::Program;
use std::fs;
use std::path::Path;

fn in_main(body: &str) -> String {
    format!("fn main() {{ let mut v = Vec::<i32>::new(); v.push(1); {body} }}")
}

fn analyzed(source: &str) -> Program {
    rxc::analyze_as(source, E2026, Xlen::X32).unwrap_or_else(|errors| panic!("{errors}\n{source}"))
}

fn rendered(source: &str, edition: Edition) -> String {
    rxc::analyze_as(source, edition, Xlen::X32).unwrap_err().render("a.rx", source, false)
}

#[test]
fn a_program_of_the_other_edition_is_recognised() {
    for (source, edition, belongs_to_other) in [
        ("fn main() { let x = 1; }", E2025, true),
        ("use rx::core::*; fn main() { println_i32(true); }", E2025, true),
        ("fn main() { exit(0); }", E2026, true),
        ("enum E { A } fn main() { exit(true); }", E2026, true),
        ("fn main() { if true {} exit(0); }", E2025, false),
        ("fn main() { let x: bool = 1; exit(0); }", E2025, false),
        ("enum E { A } fn main() {}", E2026, false),
    ] {
        let (errors, hint) = (rendered(source, edition), format!("--edition {}", edition.other()));
        assert_eq!(errors.contains(&hint), belongs_to_other, "{errors}");
    }
}

#[test]
fn the_reference_interpreter_reports_faults_of_the_heap() {
    let grow = "while v.len() < 5 { v.push(2); }";
    for (body, expected, place) in [
        ("v[1];".to_owned(), FaultKind::IndexOutOfRange, "v[1]"),
        ("v.remove(0); v[0] = 1;".to_owned(), FaultKind::IndexOutOfRange, "v[0]"),
        ("v.remove(1);".to_owned(), FaultKind::IndexOutOfRange, "v.remove(1)"),
        ("Vec::<()>::new()[0];".to_owned(), FaultKind::IndexOutOfRange, "Vec::<()>::new()[0]"),
        (format!("let r = &v[0]; {grow} print_i32(*r);"), FaultKind::Dangling, "*r"),
        (format!("let old = v; {grow} print_i32(old[0]);"), FaultKind::Dangling, "old[0]"),
    ] {
        let source = in_main(&body);
        let stop = run_tree(&analyzed(&source), b"", Limits::default()).stop;
        let Stop::Fault(Fault { kind, site: Site::Source(range) }) = stop else {
            panic!("no fault in {body}");
        };
        assert_eq!((kind, &source[range.start as usize..range.end as usize]), (expected, place));
    }
}

#[test]
fn the_ir_interpreter_reports_faults_of_the_heap() {
    for (body, expected) in [
        ("print_i32(v[1]);", FaultKind::Uninitialized),
        ("v[4] = 1;", FaultKind::OutOfBounds),
        ("Vec::<i32>::new().remove(0);", FaultKind::OutOfBounds),
    ] {
        let module = rxc::lower::lower(&analyzed(&in_main(body)));
        let stop = run_ir(&module, b"", Limits::default()).stop;
        assert!(matches!(&stop, Stop::Fault(fault) if fault.kind == expected), "{body}: {stop}");
    }
}

#[test]
fn a_heap_without_end_meets_the_memory_limit() {
    let limits = Limits { memory: 1 << 20, ..Limits::default() };
    for body in ["loop { v.push(1); }", "loop { Box::<i32>::new(1); }"] {
        let program = analyzed(&in_main(body));
        let module = rxc::lower::lower(&program);
        for outcome in [run_tree(&program, b"", limits), run_ir(&module, b"", limits)] {
            assert_eq!(outcome.stop, Stop::Limit(Limit::Memory), "{body}");
        }
    }
}

#[test]
fn data_of_size_zero_works_although_it_is_undefined() {
    let source = "#[derive(Clone, PartialEq)] struct Empty {}
        fn main() {
            let mut v = Vec::<Box<Empty>>::new();
            let mut units = Vec::<()>::new();
            while v.len() < 9 { v.push(Box::<Empty>::new(Empty {})); units.push(()); }
            units.remove(3);
            print_i32((v.clone() == v && units == units.clone()) as i32 + units.len() as i32);
        }";
    let (program, limits) = (analyzed(source), Limits::default());
    assert_eq!(run_tree(&program, b"", limits).output, b"9");
    assert_eq!(run_ir(&rxc::lower::lower(&program), b"", limits).output, b"9");
}

#[test]
fn inference_cannot_build_a_type_without_bound() {
    let source = in_main(&"let v = [v];".repeat(rxc::limits::MAX_TYPE_DEPTH));
    assert!(rendered(&source, E2026).contains("deeper than the limit"));
}

#[test]
fn a_portable_program_keeps_to_what_every_compiler_owes() {
    for (body, is_portable) in [
        ("let k: usize = if true { 1 } else { v.len() }; v[k - 1usize] = -1;", true),
        ("let b = Box::<u32>::new(1); Box::<u32>::clone(&b); v.clone();", true),
        ("let short = v.len() < 9;", false),
        ("let k = 0; v[k];", false),
        ("let mut k = 0usize; k += 2;", false),
        ("let n: isize = -1;", false),
        ("let r: &[u32; 1] = &[1];", false),
        ("Box::<i32>::new(1).clone();", false),
        ("let same = &1 == &mut 1;", false),
        ("let nothing = ();", false),
        ("v[return];", false),
    ] {
        let ast = parse_as(&in_main(body), E2026).unwrap();
        assert!(rxc::sema::check(&ast, Xlen::X32).is_ok(), "{body}");
        assert_eq!(rxc::sema::check_portable(&ast, Xlen::X32).is_ok(), is_portable, "{body}");
    }
}

#[test]
fn printing_keeps_the_meaning_and_the_lifetimes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus/run/2026");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut all = String::new();
    for path in paths.filter(|path| path.extension() == Some("rx".as_ref())) {
        let source = fs::read_to_string(&path).unwrap();
        let printed = print(&parse_as(&source, E2026).unwrap());
        assert_eq!(analyzed(&printed).to_string(), analyzed(&source).to_string(), "{printed}");
        all += &printed;
    }
    for text in
        ["use rx::core::*;", "fn add<'c>(&'c mut self) -> &'c i32 where", "Pair<'a, 'b> where"]
    {
        assert!(all.contains(text), "no `{text}`");
    }
}
