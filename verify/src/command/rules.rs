//! `rxverify rules`.

use super::{Effort, create_folder, rules_to_check, work_through, write_file, write_scripts};
use crate::Report;
use crate::rules::{Options, prove_rule, prove_transfer_functions};
use anyhow::{Result, ensure};
use rxc::rules::RuleSet;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  rxverify rules
  rxverify rules mine.rules --timeout 2m --json
  rxverify rules --emit-smt queries && cvc5 queries/0001-add_zero-1.smt2";

/// Prove rewrite and selection rules, or show the input that breaks one
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Rule files [default: the built-in rules and transfer functions]
    files: Vec<PathBuf>,
    /// Write each query to this folder as SMT-LIB, with z3's answer as its status
    #[arg(long, value_name = "DIR")]
    emit_smt: Option<PathBuf>,
    /// Write cases for `rxfuzz run --seeds`, with operands on which each rule is wrong, or else fires
    #[arg(long, value_name = "DIR")]
    cases: Option<PathBuf>,
    #[command(flatten)]
    effort: Effort,
}

pub(super) fn run(Arguments { files, emit_smt, cases, effort }: &Arguments) -> Result<u8> {
    let set = rules_to_check(files)?;
    let rules: Vec<_> = set.iter().collect();
    ensure!(!rules.is_empty(), "there is no rule to prove in {}", files[0].display());
    emit_smt.as_deref().map(create_folder).transpose()?;
    cases.as_deref().map(create_folder).transpose()?;
    effort.start_threads()?;
    let options = Options { timeout: effort.timeout, keep_scripts: emit_smt.is_some() };
    let (mut results, analyses) = rayon::join(
        || work_through(rules, |rule| prove_rule(rule, options)),
        || if files.is_empty() { prove_transfer_functions(options) } else { Vec::new() },
    );
    results.extend(analyses);
    let report = Report::new(results);
    effort.print(&report)?;
    for (rule, entry) in (1..).zip(&report.results) {
        // The number keeps apart rules of the same name from different files.
        let stem = format!("{rule:04}-{:.100}", entry.name);
        emit_smt
            .as_deref()
            .map(|folder| write_scripts(folder, &stem, &entry.scripts))
            .transpose()?;
    }
    cases.iter().try_for_each(|folder| write_cases(folder, &set, effort))?;
    Ok(report.exit_status())
}

fn write_cases(folder: &Path, set: &RuleSet, effort: &Effort) -> Result<()> {
    let all = work_through(set.iter().collect(), |rule| crate::rules::cases(rule, effort.timeout));
    for ((number, rule), cases) in (1..).zip(set.iter()).zip(all) {
        for (nth, case) in (1..).zip(cases) {
            let path = |extension| {
                folder.join(format!("{number:04}-{:.100}-{nth}.{extension}", rule.name))
            };
            write_file(&path("ir"), &format!("// assay: target={}\n{}", case.target, case.source))?;
            write_file(&path("in"), &String::from_utf8_lossy(&case.inputs[0]))?;
        }
    }
    Ok(())
}
