//! Subcommands and their options.

use crate::campaign::Shard;
use clap::{Args, Parser, Subcommand, ValueEnum};
use humantime::parse_duration;
use rxc::target::Target;
use rxgen::Feature;
use std::path::PathBuf;
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  rxfuzz run --time 5m --edition 2026
  rxfuzz run --focus licm --seeds my-cases
  rxfuzz run --subject mycc.toml --out mycc-findings
  rxfuzz run --subject .
  rxfuzz replay corpus --with rustc,qemu
  rxfuzz reduce failing.rx -o small.rx
  rxfuzz report shard-1 shard-2 --out report

Exit status: 0 all is well; 1 a finding or a failed case; 2 wrong usage or an unreadable file;
130 interrupted.";

/// Finds, reduces and blames bugs in Rx compilers.
#[derive(Parser)]
#[command(name = "rxfuzz", version, propagate_version = true, after_help = EXAMPLES)]
#[command(arg_required_else_help = true, args_conflicts_with_subcommands = true)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print a completion script for this shell
    #[arg(long, value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Checks random programs; the same command resumes an unfinished campaign
    #[command(after_help = "Example: rxfuzz run --count 20000 --seed 7 --shard 1/4 --out shard-1")]
    Run(Run),
    /// Writes random programs as cases
    #[command(after_help = "Example: rxfuzz gen --seed 7 --count 100 --out cases --rust")]
    Gen(Gen),
    /// Checks cases on every engine
    #[command(after_help = "Example: rxfuzz replay corpus --target rv32im --json")]
    Replay(Replay),
    /// Shrinks a failing case or a libFuzzer artifact, and names the culprit
    #[command(after_help = "Example: rxfuzz reduce failing.rx --rules mine.rules -o small.rx")]
    Reduce(Reduce),
    /// Merges campaigns or shards, and writes index.html, junit.xml and summary.json
    #[command(after_help = "Example: rxfuzz report shard-1 shard-2 --out report")]
    Report(Report),
    /// Counts instructions and cycles at -O0, at -O2 and under LLVM and gcc, and each pass's share
    #[command(after_help = "Example: rxfuzz bench corpus/bench --target rv32im --pass licm")]
    Bench(Bench),
    /// Files a finding's reduced case as a regression test
    #[command(after_help = "Example: rxfuzz file rxfuzz-out/findings/3f2a91c0 negative_division")]
    File(File),
    /// Writes a campaign's findings as tests in the course's layout
    #[command(after_help = "Example: rxfuzz export mycc-findings --out testcases")]
    Export(Export),
    /// Lists the features that programs can be generated without
    #[command(after_help = "Example: rxfuzz features")]
    Features,
    #[command(hide = true)]
    Codes(super::codes::Codes),
    #[command(hide = true)]
    Worker,
}

#[derive(Args)]
pub(super) struct Run {
    /// Stop after this time [default: 60s]
    #[arg(long, value_parser = seconds_or_duration, conflicts_with = "count")]
    pub time: Option<Duration>,
    /// Stop after this many programs, in all shards together
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    pub count: Option<u64>,
    /// Stop at the first finding that is not known
    #[arg(long)]
    pub stop_at_first: bool,
    /// If this very campaign has finished in the folder, give its result and do not start anew
    #[arg(long)]
    pub keep_finished: bool,
    /// Check only part I of N; all parts need the same --seed
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    pub shard: Shard,
    /// The folder for summary.json and the findings
    #[arg(long, value_name = "DIR", default_value = "rxfuzz-out")]
    pub out: PathBuf,
    /// Findings that do not fail the run: an earlier summary.json, or one id to a line
    #[arg(long, value_name = "FILE")]
    pub known: Option<PathBuf>,
    #[command(flatten)]
    pub aim: super::aim::Aim,
    #[command(flatten)]
    pub programs: Programs,
    #[command(flatten)]
    pub checks: Checks,
}

#[derive(Args)]
pub(super) struct Gen {
    /// The number of programs
    #[arg(long)]
    pub count: u64,
    /// The folder for the cases
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Also write each program as Rust
    #[arg(long)]
    pub rust: bool,
    /// Also write each program as C, which is right for the input of its case
    #[arg(long)]
    pub c: bool,
    #[command(flatten)]
    pub programs: Programs,
    #[command(flatten)]
    pub language: Language,
}

#[derive(Args)]
pub(super) struct Replay {
    /// Cases, or folders of them
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub checks: Checks,
}

#[derive(Args)]
pub(super) struct Reduce {
    /// A case, or an artifact of a fuzz target
    pub file: PathBuf,
    /// Write the case here, with .in and .out beside it unless those are taken [default: print it]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Stop after this time with the best so far
    #[arg(long, value_parser = seconds_or_duration, default_value = "10m")]
    pub time: Duration,
    #[command(flatten)]
    pub checks: Checks,
}

#[derive(Args)]
pub(super) struct Report {
    /// The folders of campaigns or shards
    #[arg(required = true, value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// The folder for the report
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// The output of `rxverify rules --json`, for each rule's verdict
    #[arg(long, value_name = "FILE")]
    pub proofs: Option<PathBuf>,
    /// The output of `ci/bench --json`, for the plot of code quality
    #[arg(long, value_name = "FILE")]
    pub quality: Option<PathBuf>,
    /// An earlier --quality file; programs that are slower now are flagged
    #[arg(long, value_name = "FILE", requires = "quality")]
    pub earlier_quality: Option<PathBuf>,
    /// Other steps to list: lines of name, exit status, seconds and perhaps a log, separated by tabs
    #[arg(long, value_name = "FILE")]
    pub steps: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct Bench {
    /// Cases with expected output, or folders of them
    #[arg(default_value = "corpus/bench")]
    pub paths: Vec<PathBuf>,
    /// Measure the contribution of these passes only
    #[arg(long = "pass", value_name = "NAMES", value_delimiter = ',')]
    pub passes: Vec<String>,
    /// Measure the contribution of no pass
    #[arg(long, conflicts_with = "passes")]
    pub no_passes: bool,
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub language: Language,
}

#[derive(Args)]
pub(super) struct File {
    /// The finding's folder
    pub finding: PathBuf,
    /// The name of the new case
    pub name: String,
    /// The folder of regression tests
    #[arg(long, value_name = "DIR", default_value = "corpus/regressions")]
    pub corpus: PathBuf,
}

#[derive(Args)]
pub(super) struct Export {
    /// The folder of a campaign or a report
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// The folder for the tests
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
}

#[derive(Args)]
pub(super) struct Programs {
    /// The seed that determines every program [default: random]
    #[arg(long)]
    pub seed: Option<u64>,
    /// Features to leave out; `rxfuzz features` lists them
    #[arg(long, value_name = "FEATURES", value_delimiter = ',')]
    pub without: Vec<Feature>,
    /// The average size of a program
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u32).range(1..=200_000))]
    pub size: Option<u32>,
    /// Do not plant the left sides of rules in programs
    #[arg(long)]
    pub no_rule_shapes: bool,
}

#[derive(Args)]
pub(super) struct Language {
    /// The ISA, such as rv32im or rv64im_zba_zbb
    #[arg(long, value_name = "ISA")]
    pub target: Option<Target>,
    /// The edition of Rx: 2025 or 2026 [default: that of the subject, else 2025]
    #[arg(long)]
    pub edition: Option<rxc::Edition>,
    /// Add the rules of this file to the compiler's
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
}

#[derive(Args)]
pub(super) struct Checks {
    #[command(flatten)]
    pub language: Language,
    /// Test the compiler in this folder, or that this file describes, in place of ours; repeat it
    /// to compare several
    #[arg(long, value_name = "DIR|FILE.toml|config.mk")]
    pub subject: Vec<PathBuf>,
    /// Outside references to compare with too
    #[arg(long, value_name = "TOOLS", value_delimiter = ',')]
    pub with: Vec<Tool>,
    /// The number of workers [default: one for each core]
    #[arg(short, long, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// The time in which the compiler must finish [default: a subject's own; for ours, 5s of CPU
    /// time in `run`, else 60s]
    #[arg(long, value_name = "TIME", value_parser = seconds_or_duration)]
    pub compile_timeout: Option<Duration>,
    /// The memory in which it must finish [default: a subject's own, else 1024]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    pub memory_limit: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(super) enum Tool {
    Rustc,
    Qemu,
    As,
    Llvm,
}

fn seconds_or_duration(text: &str) -> Result<Duration, String> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let parsed = parse_duration(text).or_else(|_| parse_duration(&format!("{text}s")));
    let sensible = parsed.ok().filter(|duration| !duration.is_zero() && *duration <= YEAR);
    sensible.ok_or_else(|| "expected a time such as 90s, 5m or 1h30m, up to a year".to_owned())
}
