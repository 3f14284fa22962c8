//! The code-quality benchmark: what kernels cost at `-O0`, at `-O2` and under LLVM's and gcc's, and
//! what each pass contributes. The counts are exact, and a wrong answer is an error.

use crate::cases::Case;
use crate::host::Shell;
use crate::references::{References, require_tools};
use crate::trial::{Answer, Engine, Expect, Symptom};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use rayon::prelude::*;
use rxc::Edition;
use rxc::context::Context;
use rxc::ir::Module;
use rxc::opt::{Pass, Pipeline};
use rxc::riscv;
use rxc::rules::RuleSet;
use rxc::target::Target;
use rxc::tree::Program;
use serde::Serialize;
use std::fmt;
use std::path::{Path, PathBuf};

const MOST_INSTRUCTIONS: u64 = 20_000_000_000;
/// A pass that is not in the standard pipeline is tried after each run of this one.
const ANCHOR: &str = "simplify-cfg";

#[derive(Serialize)]
pub(crate) struct Benchmark {
    format: u32,
    target: String,
    programs: Vec<Row>,
    /// The geometric mean of `-O2` over LLVM's.
    against_llvm: Work<f64>,
    against_gcc: Work<f64>,
    passes: Vec<Contribution>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    #[serde(flatten)]
    optimized: Work<u64>,
    unoptimized: Work<u64>,
    llvm: Work<u64>,
    gcc: Work<u64>,
}

#[derive(Clone, Copy, Serialize)]
struct Work<T> {
    instructions: T,
    cycles: T,
}

#[derive(Serialize)]
struct Contribution {
    name: &'static str,
    is_standard: bool,
    /// The geometric mean of the work without the pass over the work with it.
    gain: Work<f64>,
}

struct Kernel<'a> {
    name: String,
    program: Program,
    input: Vec<u8>,
    truth: Answer,
    target: Target,
    rules: &'a RuleSet,
}

impl Benchmark {
    /// Measures the cases under `paths`, and the contribution of each of `passes`.
    pub fn measure(
        paths: &[PathBuf],
        edition: Edition,
        target: Target,
        rules: &RuleSet,
        passes: &[Pass],
    ) -> Result<Self> {
        require_tools(&[Engine::Llvm])?;
        let mut kernels = Vec::new();
        for path in paths {
            for path in Case::find(path)? {
                kernels.push(Kernel::load(&path, edition, target, rules)?);
            }
        }
        ensure!(!kernels.is_empty(), "there is no .rx file to measure");
        let programs = kernels.par_iter().map(Kernel::row).collect::<Result<Vec<_>>>()?;
        let contribution = |&pass: &Pass| {
            let (pipeline, is_standard) = toggled(pass);
            let pairs = kernels.iter().zip(&programs).map(|(kernel, row)| {
                let other =
                    kernel.ours(&pipeline).with_context(|| format!("toggling {}", pass.name))?;
                Ok(if is_standard { [other, row.optimized] } else { [row.optimized, other] })
            });
            let gain = mean_ratio(&pairs.collect::<Result<Vec<_>>>()?);
            Ok(Contribution { name: pass.name, is_standard, gain })
        };
        let passes = passes.par_iter().map(contribution).collect::<Result<_>>()?;
        let [against_llvm, against_gcc] =
            [|row: &Row| row.llvm, |row: &Row| row.gcc].map(|other| {
                mean_ratio(&Vec::from_iter(programs.iter().map(|row| [row.optimized, other(row)])))
            });
        Ok(Benchmark {
            format: 1,
            target: target.to_string(),
            programs,
            against_llvm,
            against_gcc,
            passes,
        })
    }
}

/// The standard pipeline with the pass taken out or put in, and whether it was there.
fn toggled(pass: Pass) -> (Pipeline, bool) {
    let standard = Pipeline::standard();
    let is_standard = standard.passes().iter().any(|other| other.name == pass.name);
    let others = standard.passes().iter().filter(|other| other.name != pass.name);
    let with_addition = |&other: &Pass| {
        [other].into_iter().chain((!is_standard && other.name == ANCHOR).then_some(pass))
    };
    (Pipeline::new(others.flat_map(with_addition).collect()), is_standard)
}

fn mean_ratio(pairs: &[[Work<u64>; 2]]) -> Work<f64> {
    let mean = |count: fn(&Work<u64>) -> u64| {
        let logarithm = |work| (count(work).max(1) as f64).ln();
        let sum: f64 = pairs.iter().map(|[over, under]| logarithm(over) - logarithm(under)).sum();
        (sum / pairs.len() as f64).exp()
    };
    Work { instructions: mean(|work| work.instructions), cycles: mean(|work| work.cycles) }
}

impl<'a> Kernel<'a> {
    fn load(path: &Path, edition: Edition, target: Target, rules: &'a RuleSet) -> Result<Self> {
        let (case, shown) = (Case::load(path, edition)?, path.display().to_string());
        let Expect::Runs { output: Some(output), exit } = case.expect else {
            bail!("{shown}: a kernel needs its expected output in a .out file");
        };
        let target = case.target.unwrap_or(target);
        let program = rxc::analyze_as(&case.source, case.edition, target.xlen)
            .map_err(|errors| anyhow!(errors.render(&shown, &case.source, false)))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let truth = Answer::exited(output, exit.unwrap_or(0)).loosened();
        Ok(Kernel { name, program, input: case.input, truth, target, rules })
    }

    fn row(&self) -> Result<Row> {
        Ok(Row {
            name: self.name.clone(),
            optimized: self.ours(&Pipeline::standard()).context("at -O2")?,
            unoptimized: self.ours(&Pipeline::none()).context("at -O0")?,
            llvm: self
                .theirs(|it| it.optimized_by_llvm(&self.module(&Pipeline::none())?))
                .context("under LLVM")?,
            gcc: self.theirs(|it| it.optimized_by_gcc(&self.program)).context("under gcc")?,
        })
    }

    fn module(&self, pipeline: &Pipeline) -> Result<Module> {
        Ok(pipeline.run(&self.program, &mut Context::new(self.target, self.rules), &mut ())?)
    }

    fn ours(&self, pipeline: &Pipeline) -> Result<Work<u64>> {
        let options =
            riscv::Options { optimize: !pipeline.passes().is_empty(), check_allocation: false };
        let mut context = Context::new(self.target, self.rules);
        self.run(&riscv::compile(&self.module(pipeline)?, &mut context, options)?.elf())
    }

    fn theirs(
        &self,
        build: impl Fn(&References) -> Result<Result<Vec<u8>, Symptom>>,
    ) -> Result<Work<u64>> {
        let shell = Shell::default();
        let built = build(&References::new(&shell, self.target, &self.input)?)?;
        self.run(&built.map_err(|symptom| anyhow!("{}: {}", self.name, symptom.detail))?)
    }

    fn run(&self, elf: &[u8]) -> Result<Work<u64>> {
        let options =
            rxemu::Options { instructions: MOST_INSTRUCTIONS, stats: true, ..Default::default() };
        let (run, output) = rxemu::Executable::parse(elf, None)?.run_captured(&self.input, options);
        let answer = Answer::exited(output, run.end.with_context(|| self.name.clone())?).loosened();
        answer
            .check(&self.truth)
            .map_err(|symptom| anyhow!("{}: {}", self.name, symptom.detail))?;
        let counts = run.stats.expect("they were asked for").program;
        Ok(Work { instructions: counts.instructions, cycles: counts.cycles })
    }
}

impl fmt::Display for Benchmark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let levels = format!("{:>13}{:>13}{:>13}{:>13}", "-O0", "-O2", "LLVM -O2", "gcc -O2");
        writeln!(
            f,
            "{:24}{:>52}{:>52}\n{:24}{levels}{levels}",
            self.target, "instructions", "cycles", ""
        )?;
        for row in &self.programs {
            let columns = [row.unoptimized, row.optimized, row.llvm, row.gcc];
            write!(f, "{:24}", row.name)?;
            columns.iter().try_for_each(|work| write!(f, "{:13}", work.instructions))?;
            columns.iter().try_for_each(|work| write!(f, "{:13}", work.cycles))?;
            writeln!(f)?;
        }
        if !self.passes.is_empty() {
            writeln!(
                f,
                "\n{:24}{:>13}{:>13}",
                "without / with the pass", "instructions", "cycles"
            )?;
        }
        for Contribution { name, is_standard, gain } in &self.passes {
            let note = if *is_standard { "" } else { "  (off by default)" };
            writeln!(f, "{name:24}{:13.4}{:13.4}{note}", gain.instructions, gain.cycles)?;
        }
        for (name, Work { instructions, cycles }) in
            [("gcc", self.against_gcc), ("LLVM", self.against_llvm)]
        {
            write!(
                f,
                "\n-O2 against {name}, geometric mean: {instructions:.3} of the instructions, {cycles:.3} of the cycles"
            )?;
        }
        Ok(())
    }
}
