//! Other compilers are blamed on the word of the samples, so rustc must agree with each.

use crate::reference::limits;
use crate::rustc::{check_together, rustc};
use rxc::Edition::{E2025, E2026};
use rxc::interp::{Limits, Stop, run_tree};
use rxc::target::Xlen;
use rxgen::{Prohibition, Sample, to_rust};

#[test]
fn valid_samples_have_rustc_s_answer_at_both_widths() {
    for edition in [E2025, E2026] {
        let case = |Sample { source, input, .. }| {
            let [narrow, wide] = [Xlen::X32, Xlen::X64].map(|xlen| {
                let program = rxc::analyze_as(&source, edition, xlen);
                let program = program.unwrap_or_else(|errors| panic!("{source}\n{errors:?}"));
                run_tree(&program, input.as_bytes(), Limits { steps: 50_000_000, ..limits() })
            });
            let Stop::Exit(code) = wide.stop else { panic!("{source}\n{:?}", wide.stop) };
            assert_eq!(narrow.output, wide.output, "{source}");
            (source, input.into_bytes(), wide.output, code)
        };
        let cases: Vec<_> = Sample::all(edition).into_iter().map(case).collect();
        assert!(cases.len() > 400, "{edition}: {}", cases.len());
        check_together(edition, &cases);
    }
}

#[test]
fn each_mistake_is_one_for_us_and_for_rustc() {
    // The language states these itself, or rustc does by a lint that the Rust form turns off.
    let beyond_rustc =
        ["`main`", "without parentheses", "without a type", "constant index", "does not fit"];
    let folder = tempfile::tempdir().unwrap();
    let of_2025: Vec<&str> = Prohibition::all(E2025).iter().map(|it| it.mistake).collect();
    for edition in [E2025, E2026] {
        for Prohibition { mistake, samples, .. } in Prohibition::all(edition) {
            let is_for_rustc = !beyond_rustc.iter().any(|it| mistake.contains(it))
                && (edition == E2025 || !of_2025.contains(&mistake));
            for Sample { source, .. } in samples {
                assert!(rxc::analyze_as(&source, edition, Xlen::X32).is_err(), "{source}");
                if let (true, Ok(rust)) = (is_for_rustc, to_rust(&source, edition)) {
                    let checked = rustc(folder.path(), &rust, &["--emit=metadata"]);
                    assert!(!checked.status.success(), "{source}");
                }
            }
        }
    }
}
