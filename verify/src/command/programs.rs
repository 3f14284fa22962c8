//! The programs that `equiv`, `pass` and `ir-mutants` work on.

use super::add_rule_files;
use anyhow::{Context, Result, ensure};
use rxc::Edition;
use rxc::ir::{self, Module};
use rxc::limits::{MAX_IR_BYTES, MAX_SOURCE_BYTES};
use rxc::rules::RuleSet;
use rxc::target::{Capability, Target};
use rxc::tree::Program;
use std::path::{Path, PathBuf};

/// How programs are compiled.
#[derive(clap::Args)]
pub(super) struct Compilation {
    /// rv32i or rv64i, then optionally m, _zba, _zbb, _zicond [default: by the edition]
    #[arg(long, value_name = "ISA")]
    target: Option<Target>,
    /// 2025 or 2026. A first line `// assay: edition=2026` overrides it
    #[arg(long, default_value_t)]
    edition: Edition,
    /// Add the rules of this file to the built-in ones
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
}

pub(super) enum Loaded {
    Source(Box<Program>),
    Ir(Module),
}

/// A program that the compiler does not accept, with the messages that say why.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.trim_end())]
pub(super) struct Rejected(String);

impl Loaded {
    pub fn is_ir(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "ir")
    }
}

impl Compilation {
    pub fn rules(&self) -> Result<RuleSet> {
        let mut set = RuleSet::builtin();
        add_rule_files(&mut set, &self.rules)?;
        Ok(set)
    }

    pub fn target(&self) -> Target {
        self.target.unwrap_or(self.edition.default_target())
    }

    /// What generated programs are like. They hold the shapes of `rules`.
    pub fn settings(&self, rules: &RuleSet) -> rxgen::Settings {
        rxgen::Settings { edition: self.edition, ..Default::default() }.with_rules(rules)
    }

    /// Reads a file, and gives the target that it is for. `suggested` yields to `--target`.
    pub fn load(&self, path: &Path, suggested: Option<Target>) -> Result<(Loaded, Target)> {
        let (name, is_ir) = (path.display().to_string(), Loaded::is_ir(path));
        let text =
            rxc::source::read_file(path, if is_ir { MAX_IR_BYTES } else { MAX_SOURCE_BYTES })
                .with_context(|| format!("cannot read {name}"))?;
        if !is_ir {
            let edition = case_setting(&text, "edition=").unwrap_or(self.edition);
            let target = case_setting(&text, "target=")
                .or(self.target)
                .or(suggested)
                .unwrap_or(edition.default_target());
            let program = rxc::analyze_as(&text, edition, target.xlen)
                .map_err(|errors| Rejected(errors.render(&name, &text, false)))?;
            return Ok((Loaded::Source(Box::new(program)), target));
        }
        let rejected = |error: &dyn std::error::Error| Rejected(format!("error: {name}: {error}"));
        let module = ir::parse(&text).map_err(|error| rejected(&error))?;
        ir::check(&module).map_err(|error| rejected(&error))?;
        let target = self.target.unwrap_or(Target::base(module.xlen).with(Capability::M));
        ensure!(
            target.xlen == module.xlen,
            "{name} is for RV{}, not for {target}",
            module.xlen.bits()
        );
        Ok((Loaded::Ir(module), target))
    }
}

/// A setting from the first line of a case.
fn case_setting<T: std::str::FromStr>(text: &str, key: &str) -> Option<T> {
    let comment = text.lines().next()?.trim_start().strip_prefix("//")?;
    let mut settings = comment.trim_start().strip_prefix("assay:")?.split_whitespace();
    settings.find_map(|setting| setting.strip_prefix(key))?.parse().ok()
}

/// The `.rx` and `.ir` files at or below a path, in order. Folders named `reject` are skipped.
pub(super) fn find_programs(path: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        found.push(path.to_owned());
        return Ok(());
    }
    let entries =
        std::fs::read_dir(path).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut entries: Vec<PathBuf> =
        entries.with_context(|| format!("cannot read {}", path.display()))?;
    entries.sort();
    for entry in entries {
        let is_program = entry.extension().is_some_and(|it| it == "rx" || it == "ir");
        let is_folder = entry.is_dir() && !entry.is_symlink() && !entry.ends_with("reject");
        if is_program || is_folder {
            find_programs(&entry, found)?;
        }
    }
    Ok(())
}
