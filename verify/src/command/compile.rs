//! `rxverify compile` and `rxverify runtime`.

use super::programs::{Compilation, find_programs};
use super::{Effort, Validation, work_through, write_output};
use crate::validate::{Executable, Sample, Steps, prove_runtime};
use crate::{Entry, Report};
use anyhow::{Context, Result, anyhow, ensure};
use rxc::opt::Pipeline;
use rxc::target::{Target, Xlen};
use rxkernel::machine::{Image, list_routines};
use std::io::Read;
use std::path::{Path, PathBuf};

const AFTER_HELP: &str = "\
Examples:
  rxverify compile -O2 queens.rx
  rxverify compile -O2 --only backend --target rv32i corpus/run
  rxc -O2 queens.rx -o queens && rxverify compile -O2 queens.rx --exe queens";

/// Code and constants each stay below 1 GiB.
const MOST_EXECUTABLE_BYTES: u64 = 1 << 31;

/// Compile programs, and prove each step from the lowered IR to the bytes of the executable
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// Programs (.rx or .ir), or folders of them
    #[arg(required_unless_present = "generate")]
    paths: Vec<PathBuf>,
    /// The optimization level, as for rxc
    #[arg(short = 'O', value_name = "LEVEL", default_value = "0", value_parser = ["0", "2"])]
    level: String,
    /// Run these passes instead of those of -O2, as for rxc
    #[arg(long, value_name = "A,B,C")]
    passes: Option<String>,
    /// Prove only these steps
    #[arg(long, value_name = "STEPS")]
    only: Option<Steps>,
    /// Read the bytes from this file, which rxc has made of the one program with the same options
    #[arg(long, value_name = "ELF", conflicts_with = "generate")]
    exe: Option<PathBuf>,
    /// Also this many generated programs
    #[arg(long, value_name = "N")]
    generate: Option<u64>,
    /// Decides which programs are generated, as for `rxfuzz gen`
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    compilation: Compilation,
    #[command(flatten)]
    validation: Validation,
}

pub(super) fn run(
    Arguments { paths, level, passes, only, exe, generate, seed, compilation, validation }: &Arguments,
) -> Result<u8> {
    let (effort, is_optimized, rules) = (&validation.effort, level != "0", compilation.rules()?);
    if *only == Some(Steps::Passes) {
        ensure!(is_optimized, "-O0 runs no pass; give -O2 with `--only passes`");
        ensure!(exe.is_none(), "`--only passes` would not look at the file of --exe");
    }
    ensure!(is_optimized || passes.is_none(), "-O0 runs no pass; give -O2 with --passes");
    let pipeline = passes.as_deref().map(Pipeline::from_names).transpose()?;
    let mut samples = Vec::new();
    for path in paths {
        for file in find_programs(path)? {
            samples.push(compilation.sample(&file)?);
        }
    }
    let settings = compilation.settings(&rules);
    samples.extend(
        (0..generate.unwrap_or(0))
            .map(|it| Sample::generated(*seed, it, &settings, compilation.target())),
    );
    ensure!(!samples.is_empty(), "there is no program to compile");
    ensure!(
        exe.is_none() || samples.len() == 1,
        "--exe stands for one program, and there are {}",
        samples.len()
    );
    let samples = Vec::from_iter(samples.into_iter().map(|it| it.with_pipeline(pipeline.clone())));
    let bytes = exe.as_deref().map(read_executable).transpose()?;
    effort.start_threads()?;
    let reports: Vec<Vec<Entry>> = validation.with_validator(|validator| {
        let prove = |sample: &Sample| {
            let mut executable = Executable::new(sample, is_optimized, &rules)
                .with_context(|| format!("cannot compile {}", sample.name()))?;
            bytes.iter().for_each(|it| executable.bytes.clone_from(it));
            Ok(validator.compilation(sample, &executable, *only, &rules))
        };
        work_through(samples.iter().collect(), prove).into_iter().collect()
    })?;
    let added = compilation.prove_added_rules(effort)?;
    let whole = Report::new([reports.concat(), added.clone()].concat());
    if effort.json || samples.len() == 1 {
        effort.print(&whole)?;
    } else {
        let parts = samples
            .iter()
            .zip(reports)
            .map(|(sample, it)| format!("{}\n{}\n", sample.name(), Report::new(it)));
        let text: String = parts.chain(added.iter().map(Entry::to_string)).collect();
        write_output(format!("{text}In all, {}", whole.summary()).as_bytes())?;
    }
    Ok(whole.exit_status())
}

fn read_executable(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
        ensure!(
            file.metadata()?.len() < MOST_EXECUTABLE_BYTES,
            "it is larger than the limit of 2 GiB"
        );
        let mut file = file.take(4);
        file.read_to_end(&mut bytes)?;
        ensure!(bytes == b"\x7fELF", "it is not an ELF file");
        file.into_inner().take(MOST_EXECUTABLE_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Prove the routines of the runtime that compute, copy or fill
#[derive(clap::Args)]
pub(super) struct RuntimeArguments {
    /// Only these, and those that they call
    #[arg(value_name = "ROUTINE")]
    names: Vec<String>,
    /// Prove nothing, and print the table by which `compile` knows the runtime's code
    #[arg(long, conflicts_with = "names")]
    fingerprints: bool,
    #[command(flatten)]
    effort: Effort,
}

pub(super) fn run_runtime(
    RuntimeArguments { names, fingerprints, effort }: &RuntimeArguments,
) -> Result<u8> {
    effort.start_threads()?;
    let (mut results, mut table) = (Vec::new(), Vec::new());
    for target in [Xlen::X32, Xlen::X64].map(Target::base) {
        let (program, map) = rxc::riscv::whole_runtime(target);
        let bytes = program.elf();
        let image = Image::new(&bytes, target).map_err(|it| anyhow!(it.problem))?;
        table.extend(list_routines(&image, &map, map.functions[0].code.start));
        let wanted =
            |name: &str| !fingerprints && (names.is_empty() || names.iter().any(|it| it == name));
        let entries = prove_runtime(&image, &map, wanted, effort.timeout).into_iter();
        results.extend(entries.map(|it| Entry {
            name: format!("{} on {target}", it.name),
            file: None,
            ..it
        }));
    }
    if *fingerprints {
        table.sort();
        return write_output((table.join("\n") + "\n").as_bytes()).map(|()| 0);
    }
    let unknown = names
        .iter()
        .find(|name| !results.iter().any(|it| it.name.starts_with(&format!("{name} on "))));
    unknown.map_or(Ok(()), |it| {
        Err(anyhow!("the runtime has no routine `{it}` that computes, copies or fills"))
    })?;
    let report = Report::new(results);
    effort.print(&report).map(|()| report.exit_status())
}
