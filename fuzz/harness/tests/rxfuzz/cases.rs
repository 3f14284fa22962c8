//! `rxfuzz replay`.

use crate::workspace::{Workspace, assert_has};

const DOUBLE: &str = "fn main() {\n\tprintlnInt(getInt() * 2); // caf\u{e9}\n\texit(0);\n}";

#[test]
fn the_corpus_passes() {
    let corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpus");
    let here = Workspace::new();
    let folders = ["run", "accept", "reject", "regressions"].map(|it| format!("{corpus}/{it}"));
    crate::workspace::finish(here.command("replay").args(folders), 0);
}

#[test]
fn files_may_be_saved_in_any_style() {
    let here = Workspace::new();
    let source = format!("// assay: exit=3\n{}", DOUBLE.replace("exit(0)", "exit(3)"));
    here.write("a.rx", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    here.write("a.in", "\u{feff}21\r\n");
    here.write("a.out", "\u{feff}42 \r\n\r\n");
    here.rxfuzz("replay a.rx", 0);
    here.write("b.rx", format!("\n{}", source.replace("assay:", "Assay :")));
    assert_has(&here.rxfuzz("replay b.rx", 2).notes, "b.rx:2: settings count only in line 1");
    here.write("b.rx", b"\xff\xfef\0n\0");
    assert_has(&here.rxfuzz("replay b.rx", 2).notes, "UTF-16");
    here.write("a.out", b"\xff\xfe4\x002\0");
    assert_has(&here.rxfuzz("replay a.rx", 2).notes, "a.out: the file is encoded as UTF-16");
}

#[test]
fn each_broken_expectation_fails() {
    let here = Workspace::new();
    for (name, source, output, kind) in [
        ("output", DOUBLE, Some("43"), "wrong-output"),
        ("status", "fn main() { exit(1); }", Some(""), "wrong-output"),
        ("fault", "fn main() { exit(1 / (getInt() - 21)); }", None, "trap"),
        ("reject/valid", DOUBLE, None, "accepts-invalid"),
        ("accept/invalid", "fn main() { exit(true); }", None, "rejects-valid"),
    ] {
        here.write(&format!("{name}.rx"), source);
        here.write(&format!("{name}.in"), "21");
        output.into_iter().for_each(|output| here.write(&format!("{name}.out"), output));
        let json = here.rxfuzz(&format!("replay {name}.rx --json"), 1).results;
        let json: serde_json::Value = serde_json::from_str(&json).unwrap();
        assert_eq!(json["failed"], 1, "{name}");
        assert_eq!(json["results"][0]["kind"], kind, "{name}");
    }
}

#[test]
fn both_widths_are_checked_unless_the_case_names_one() {
    let here = Workspace::new();
    let source = "fn main() { printInt((!0usize >> 31 > 1) as i32); exit(0); }";
    here.write("wide.out", "1");
    here.write("wide.rx", source);
    let results = here.rxfuzz("replay wide.rx", 1).results;
    assert!(results.contains("(rv32im)") && !results.contains("(rv64im)"), "{results}");
    here.write("wide.rx", format!("// assay: target=rv64im\n{source}"));
    here.rxfuzz("replay wide.rx", 0);
}

#[test]
fn each_executable_is_compared() {
    let here = Workspace::new();
    here.write("a.rx", DOUBLE);
    here.write("a.in", "21");
    // Only the optimizer makes a shift of the product.
    for (left, engine) in
        [("mul(x, C)", "executable at -O0"), ("shl(x, C)", "optimized executable")]
    {
        here.write("wrong.rules", format!("emit dropped for i32: {left} => x"));
        let results = here.rxfuzz("replay a.rx --rules wrong.rules", 1).results;
        assert_has(&results, &format!("wrong-output in rule dropped\n    {engine}:"));
    }
}

#[test]
fn a_folder_that_the_path_leaves_again_says_nothing() {
    let here = Workspace::new();
    here.write("accept/a.rx", DOUBLE);
    here.write("b.rx", "fn main() { exit(0); }");
    here.write("b.out", "1");
    assert_has(&here.rxfuzz("replay accept/../b.rx", 1).results, "wrong-output");
}

#[test]
fn a_folder_above_the_given_path_says_nothing() {
    for folder in ["accept", "reject"] {
        let here = Workspace::new();
        here.write(&format!("{folder}/proj/cases/fault.rx"), "fn main() { exit(1 / getInt()); }");
        here.write(&format!("{folder}/proj/cases/fault.in"), "0");
        let absolute = here.path(&format!("{folder}/proj")).display().to_string();
        for path in [&absolute, "cases", "cases/fault.rx", "."] {
            let mut command = here.command("replay");
            command.arg(path).current_dir(&absolute);
            assert_has(&crate::workspace::finish(&mut command, 1).results, "trap");
        }
    }
}

#[test]
fn a_written_answer_is_checked_in_any_folder() {
    let here = Workspace::new();
    for folder in ["accept", "reject"] {
        here.write(&format!("{folder}/a.rx"), "fn main() { exit(0); }");
        here.write(&format!("{folder}/a.out"), "1");
        here.write(&format!("{folder}/b.rx"), "// assay: exit=3\nfn main() { exit(0); }");
        let results = here.rxfuzz(&format!("replay {folder} --target rv32im"), 1).results;
        assert_eq!(results.matches("wrong-output").count(), 2, "{results}");
    }
}

#[test]
fn a_case_to_reject_is_one_however_it_is_reached() {
    let here = Workspace::new();
    for case in ["all/reject/a.rx", "all/reject/2026/b.rx", "all/reject/types/c.rx"] {
        here.write(case, "fn main() { missing(); }");
    }
    assert_has(&here.rxfuzz("replay all", 0).results, "3 to reject");
    here.rxfuzz("replay all/reject all/reject/a.rx all/reject/2026 all/reject/2026/b.rx", 0);
}
