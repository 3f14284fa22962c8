//! The subcommands, and the options, input and output that they share.

mod code_mutants;
mod compile;
mod dispatch;
mod equiv;
mod mutants;
mod pass;
mod programs;
mod rules;

pub use dispatch::main_with_passes;

use crate::validate::Validator;
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish};
use rayon::prelude::*;
use rxc::rules::{MAX_FILE_BYTES, RuleSet};
use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The options of every subcommand.
#[derive(clap::Args)]
struct Effort {
    /// How long to work on one rule or function, such as 500ms, 10 (seconds) or 2m
    #[arg(long, default_value = "30s", value_parser = duration, value_name = "TIME")]
    pub timeout: Duration,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
}

impl Effort {
    pub fn start_threads(&self) -> Result<()> {
        let threads = self.jobs.map_or(0, NonZeroUsize::get);
        Ok(rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(rxc::limits::STACK_BYTES)
            .build_global()?)
    }

    /// Writes the results in the form that was asked for.
    pub fn print(&self, results: &(impl serde::Serialize + ToString)) -> Result<()> {
        let text = if self.json {
            serde_json::to_string_pretty(results)? + "\n"
        } else {
            results.to_string()
        };
        write_output(text.as_bytes())
    }
}

/// The options of the subcommands that validate functions.
#[derive(clap::Args)]
struct Validation {
    /// Write each query to this folder as SMT-LIB, with z3's answer as its status
    #[arg(long, value_name = "DIR")]
    emit_smt: Option<PathBuf>,
    #[command(flatten)]
    effort: Effort,
}

impl Validation {
    fn with_validator<T>(&self, work: impl FnOnce(&Validator) -> Result<T>) -> Result<T> {
        let mut validator = Validator::new(self.effort.timeout);
        if let Some(folder) = &self.emit_smt {
            create_folder(folder)?;
            validator.keep_scripts();
        }
        let result = work(&validator)?;
        self.emit_smt
            .as_deref()
            .map(|it| write_scripts(it, "question", &validator.into_scripts()))
            .transpose()?;
        Ok(result)
    }
}

/// Works on the items in parallel, with a progress bar if standard error is a terminal.
fn work_through<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let bar = ProgressBar::new(items.len() as u64).with_finish(ProgressFinish::AndClear);
    items.into_par_iter().with_max_len(1).map(&work).inspect(|_| bar.inc(1)).collect()
}

/// A closed pipe is no error.
fn write_output(bytes: &[u8]) -> Result<()> {
    match io::stdout().write_all(bytes) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the results"),
    }
}

fn duration(text: &str) -> Result<Duration> {
    match text.parse() {
        Ok(seconds) => Ok(Duration::try_from_secs_f64(seconds)?),
        Err(_) => Ok(humantime::parse_duration(text)?),
    }
}

fn add_rule_files(set: &mut RuleSet, paths: &[PathBuf]) -> Result<()> {
    for path in paths {
        let text = rxc::source::read_file(path, MAX_FILE_BYTES)
            .with_context(|| format!("cannot read {}", path.display()))?;
        set.add_file(&path.display().to_string(), &text)?;
    }
    Ok(())
}

/// The rules of these files, or the built-in ones if there is no file.
fn rules_to_check(paths: &[PathBuf]) -> Result<RuleSet> {
    let mut set = if paths.is_empty() { RuleSet::builtin() } else { RuleSet::empty() };
    add_rule_files(&mut set, paths)?;
    Ok(set)
}

fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Writes queries as `DIR/STEM-N.smt2`.
fn write_scripts(folder: &Path, stem: &str, scripts: &[String]) -> Result<()> {
    (1..)
        .zip(scripts)
        .try_for_each(|(nth, it)| write_file(&folder.join(format!("{stem}-{nth}.smt2")), it))
}

fn write_file(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
