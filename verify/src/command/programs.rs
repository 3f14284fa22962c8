//! The programs that `equiv`, `pass` and `ir-mutants` work on.

mod near_misses;

pub(super) use near_misses::Search;

use super::{Effort, add_rule_files, work_through};
use crate::Entry;
use crate::rules::{Options, prove_rule};
use crate::validate::Sample;
use anyhow::{Context, Result, anyhow, ensure};
use rxc::Edition;
use rxc::ir::{self, Module};
use rxc::limits::{MAX_IR_BYTES, MAX_SOURCE_BYTES};
use rxc::rules::RuleSet;
use rxc::target::{Capability, Target};
use rxc::tree::Program;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// How programs are compiled.
#[derive(clap::Args)]
pub(super) struct Compilation {
    /// rv32i or rv64i, then optionally m, _zba, _zbb, _zicond. A first line `// assay: target=ISA`
    /// overrides it [default: by the edition]
    #[arg(long, value_name = "ISA")]
    target: Option<Target>,
    /// 2025 or 2026. A first line `// assay: edition=2026` overrides it
    #[arg(long, default_value_t)]
    edition: Edition,
    /// Add the rules of this file to the built-in ones. `equiv`, `pass` and `compile` prove them too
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

    /// The entries of the rules that were added. Any stage may apply one, before a pass or after the
    /// last, so a run that has them is only as good as they are.
    pub fn prove_added_rules(&self, effort: &Effort) -> Result<Vec<Entry>> {
        let (mut added, options) =
            (RuleSet::empty(), Options { timeout: effort.timeout, keep_scripts: false });
        add_rule_files(&mut added, &self.rules)?;
        Ok(work_through(added.iter().collect(), |rule| prove_rule(rule, options)))
    }

    pub fn target(&self) -> Target {
        self.target.unwrap_or(self.edition.default_target())
    }

    /// What generated programs are like. They hold the shapes of `rules`.
    pub fn settings(&self, rules: &RuleSet) -> rxgen::Settings {
        rxgen::Settings::of_command(self.edition, self.target, rules)
    }

    /// A program with the input that lies beside it.
    pub fn sample(&self, file: &Path) -> Result<Sample> {
        let name = file.display().to_string();
        let sample = match self.load(file, None)? {
            (Loaded::Source(program), target) => Sample::from_source(name, *program, target),
            (Loaded::Ir(module), target) => Sample::from_ir(name, module, target)?,
        };
        Ok(sample.with_input(std::fs::read(file.with_extension("in")).unwrap_or_default()))
    }

    /// Reads a file, and gives the target that it is for. `suggested` yields to `--target`.
    pub fn load(&self, path: &Path, suggested: Option<Target>) -> Result<(Loaded, Target)> {
        let (name, is_ir) = (path.display().to_string(), Loaded::is_ir(path));
        let text =
            rxc::source::read_file(path, if is_ir { MAX_IR_BYTES } else { MAX_SOURCE_BYTES })
                .with_context(|| format!("cannot read {name}"))?;
        let place = || format!("{name}:1");
        let header = rxgen::header(&text).map_err(|it| anyhow!("{name}:{}: {it}", it.line))?;
        let setting = |key| header?.split_whitespace().find_map(|it| it.strip_prefix(key));
        let target = setting("target=").map(str::parse::<Target>).transpose();
        let target = target.with_context(place)?.or(self.target);
        if !is_ir {
            let edition = setting("edition=").map(str::parse::<Edition>).transpose();
            let edition = edition.with_context(place)?.unwrap_or(self.edition);
            let target = target.or(suggested).unwrap_or(edition.default_target());
            let program = rxc::analyze_as(&text, edition, target.xlen)
                .map_err(|errors| Rejected(errors.render(&name, &text, false)))?;
            return Ok((Loaded::Source(Box::new(program)), target));
        }
        let rejected = |error: &dyn std::error::Error| Rejected(format!("error: {name}: {error}"));
        let module = ir::parse(&text).map_err(|error| rejected(&error))?;
        ir::check(&module).map_err(|error| rejected(&error))?;
        let target = target.unwrap_or(Target::base(module.xlen).with(Capability::M));
        ensure!(
            target.xlen == module.xlen,
            "{name} is for RV{}, not for {target}",
            module.xlen.bits()
        );
        Ok((Loaded::Ir(module), target))
    }
}

/// The `.rx` and `.ir` files at or below a path, in order. Folders named `reject` are skipped.
pub(super) fn find_programs(path: &Path) -> Result<Vec<PathBuf>> {
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let mut found = Vec::new();
    for entry in entries.filter_entry(|it| it.depth() == 0 || it.file_name() != "reject") {
        let entry = entry.map_err(|error| anyhow!("cannot read {}: {error}", path.display()))?;
        let is_program = entry.path().extension().is_some_and(|it| it == "rx" || it == "ir");
        if (is_program || entry.depth() == 0) && !entry.path().is_dir() {
            found.push(entry.into_path());
        }
    }
    ensure!(!found.is_empty(), "there is no program in {}", path.display());
    Ok(found)
}
