//! Edition 2026: campaigns, reduction, and compilers that come with a `config.mk`.

use crate::subjects::rxfuzz;
use crate::workspace::{SDIV_POW2, Workspace, assert_has};

const CASE: &str = "#[derive(Clone)]
struct Bag { items: Vec<Box<i32>> }
fn main() {
    let mut bag = Bag { items: Vec::<Box<i32>>::new() };
    bag.items.push(Box::<i32>::new(get_i32()));
    let copy = bag.clone();
    let moved = bag;
    println_i32(*moved.items[0]);
    println_i32(*copy.items[0] / 4);
}";

const SUBJECT: &str = "--subject 'my cc/config.mk'";

/// A `config.mk` as a Windows editor saves it, in which `settings` override a working compiler.
fn configured(settings: &str) -> Workspace {
    let here = Workspace::new();
    let config = format!(
        "\u{feff}RXC = rxc --edition 2026\nBUILD = touch built\n\
         SEMANTIC = $(RXC) --check {{source}}\n\
         CODEGEN = $(RXC) -O2 $(FLAGS) \\\n  --emit reimu {{source}} -o {{output}}\n{settings}"
    );
    here.write("my cc/config.mk", config.replace('\n', "\r\n"));
    here.write("my cc/wrong.rules", SDIV_POW2);
    here.write("a.rx", CASE);
    here.write("a.in", "-7");
    here.write("a.out", "-7\n-1\n");
    here
}

#[test]
fn a_campaign_agrees_with_the_outside_references() {
    let arguments = "run --edition 2026 --count 6 --seed 1 --with rustc,qemu,as,llvm --out out";
    assert_has(&Workspace::new().rxfuzz(arguments, 0).results, "no findings");
}

#[test]
fn a_reduced_case_is_still_rust() {
    let here = configured("");
    here.rxfuzz("reduce a.rx --edition 2026 --rules 'my cc/wrong.rules' -o small.rx", 0);
    let small = here.read("small.rx");
    assert!(small.contains('/') && !small.contains("Bag"), "{small}");
    assert_has(&here.rxfuzz("replay small.rx --edition 2026 --with rustc", 0).results, "1 of 1");
}

#[test]
fn a_config_is_built_and_its_compiler_judged() {
    let here = configured("");
    rxfuzz(&here, &format!("replay a.rx {SUBJECT}"), 0);
    assert!(here.path("my cc/built").exists());

    for (settings, kind) in [
        ("FLAGS = --rules wrong.rules", "wrong-output"),
        ("SEMANTIC = ! grep -q Bag {source}", "rejects-valid"),
        ("CODEGEN += && if grep -q Bag {source}; then rm {output}; fi", "bad-assembly"),
    ] {
        let results = rxfuzz(&configured(settings), &format!("replay a.rx {SUBJECT}"), 1).results;
        assert_has(&results, kind);
    }
}

#[test]
fn a_config_that_cannot_work_is_an_error() {
    for (settings, message) in [
        ("CODEGEN =\nSEMANTIC =", "defines none of"),
        ("BUILD = echo no cargo >&2; false", "no cargo"),
        ("this is not make", "missing separator"),
    ] {
        let notes = rxfuzz(&configured(settings), &format!("replay a.rx {SUBJECT}"), 2).notes;
        assert_has(&notes, message);
    }
}

#[test]
fn only_status_one_rejects_for_the_judge() {
    for (ending, status) in [(1, 0), (134, 1)] {
        let semantic = format!("SEMANTIC = if grep -q missing {{source}}; then exit {ending}; fi");
        let here = configured(&semantic);
        here.write("reject/a.rx", "fn main() { missing(); }");
        rxfuzz(&here, &format!("replay reject {SUBJECT}"), status);
    }
}

#[test]
fn the_stages_that_exist_are_tested() {
    let runtime = concat!(env!("CARGO_MANIFEST_DIR"), "/../../compiler/src/llvm/reimu.s");
    let ir = format!(
        "BUILD = cp '{runtime}' {{runtime}}\nIR = $(RXC) -O2 --rules wrong.rules --emit llvm {{source}} -o {{output}}"
    );
    for (settings, told, result) in [
        ("CODEGEN =".to_owned(), "SEMANTIC alone", "1 of 1"),
        (format!("{ir}\nCODEGEN ="), "testing IR,", "subject: line 2"),
        (ir, "testing CODEGEN and IR", "subject: IR: line 2"),
    ] {
        let printed = rxfuzz(
            &configured(&settings),
            &format!("replay a.rx {SUBJECT}"),
            i32::from(result != "1 of 1"),
        );
        assert_has(&printed.notes, told);
        assert_has(&printed.results, result);
    }
}

#[test]
fn a_config_s_own_run_is_used_if_it_works() {
    let run = "RUN = test '$(PYTHON)' = python3 && test -n '$(CLANG)' && touch ran && rxemu --reimu {output},{runtime} > {stdout} 2> {profile}";
    let here = configured(&format!("{run}\nSEMANTIC += && test -f {{runtime}}"));
    assert_has(&rxfuzz(&here, "replay a.rx --subject 'my cc'", 0).notes, "on RUN");
    assert!(here.path("my cc/ran").exists());
    let notes =
        rxfuzz(&configured("RUN = no-such-simulator"), &format!("replay a.rx {SUBJECT}"), 0).notes;
    assert_has(&notes, "RUN does not work here");
}
