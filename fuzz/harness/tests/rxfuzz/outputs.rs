//! No command changes a file that the user did not name as its output.

use crate::workspace::{SDIV_POW2, Workspace, assert_has};

const MINE: &str = "mine";

fn with_failing_case() -> Workspace {
    let here = Workspace::new();
    here.write("wrong.rules", SDIV_POW2);
    here.write("b.rx", "fn main() { printlnInt(1); printlnInt(getInt() / 4); exit(0); }");
    here.write("b.in", "-7");
    here.write("b.out", "1\n-1\n");
    here
}

/// The command must refuse, and leave a file of each of these names as it is.
#[track_caller]
fn assert_spares(here: &Workspace, arguments: &str, names: &[&str]) {
    for name in names {
        here.write(name, MINE);
        assert_has(&here.rxfuzz(arguments, 2).notes, name.split('/').nth(1).unwrap_or(name));
        assert_eq!(here.read(name), MINE);
        std::fs::remove_file(here.path(name)).unwrap();
    }
}

#[test]
fn reduce_replaces_only_what_it_wrote_itself() {
    let here = with_failing_case();
    for output in ["b.min", "b.rx", "b.in"] {
        here.rxfuzz(&format!("reduce b.rx --rules wrong.rules -o {output}"), 2);
        assert_eq!([here.read("b.in"), here.read("b.out")], ["-7", "1\n-1\n"]);
    }
    let reduce = "reduce b.rx --rules wrong.rules -o a.rx";
    assert_spares(&here, reduce, &["a.in", "a.out"]);
    here.rxfuzz(reduce, 0);
    here.rxfuzz(reduce, 0);
    here.rxfuzz("replay a.rx --rules wrong.rules", 1);
    here.write("a.out", MINE);
    here.rxfuzz(reduce, 2);
    assert_eq!(here.read("a.out"), MINE);
}

#[test]
fn file_spares_the_files_beside_its_case() {
    let here = Workspace::new();
    here.write("finding/README.txt", "trap in pass gvn");
    here.write("finding/reduced.rx", "fn main() { exit(0); }");
    assert_spares(&here, "file finding a --corpus c", &["c/a.in", "c/a.out", "c/a.rx"]);
}

#[test]
fn gen_spares_an_edited_case_and_writes_nothing() {
    let (here, generate) = (Workspace::new(), "gen --seed 1 --count 2 --size 50 --rust --out c");
    assert_spares(&here, generate, &["c/1-00001.rx", "c/1-00001.out", "c/1-00001.rs"]);
    assert!(!here.path("c/1-00000.rx").exists());
    here.rxfuzz(generate, 0);
    here.rxfuzz(generate, 0);
}

#[test]
fn a_report_spares_campaigns_and_other_peoples_files() {
    let here = Workspace::new();
    here.rxfuzz("run --seed 1 --count 2 --size 50 --out a", 0);
    here.rxfuzz("run --seed 2 --count 3 --size 50 --out b", 0);
    let campaign = here.read("b/summary.json");
    here.rxfuzz("report b --out b", 0);
    for folders in ["a", "a b"] {
        assert_has(&here.rxfuzz(&format!("report {folders} --out b"), 2).notes, "holds a campaign");
    }
    assert_eq!(here.read("b/summary.json"), campaign);
    let names = ["r/index.html", "r/junit.xml", "r/summary.json", "r/findings/notes"];
    assert_spares(&here, "report a --out r", &names);
    here.write("r/index.draft", MINE);
    here.rxfuzz("report a --out r", 0);
    here.rxfuzz("report a b --out r", 0);
    assert_eq!(here.read("r/index.draft"), MINE);
}

#[test]
fn a_campaign_spares_other_peoples_files() {
    let (here, run) = (Workspace::new(), "run --count 1 --size 50 --out out");
    assert_spares(&here, run, &["out/summary.json", "out/findings/notes"]);
    let names = ["out/.lock", "out/summary.draft"];
    names.iter().for_each(|name| here.write(name, MINE));
    here.rxfuzz(run, 0);
    assert_eq!(names.map(|name| here.read(name)), [MINE; 2]);
}
