//! `rxverify pass`.

use super::programs::{Compilation, Search, find_programs};
use super::{Validation, create_folder, work_through, write_file};
use crate::Entry;
use crate::validate::{Sample, Table};
use anyhow::{Result, bail};
use rustc_hash::FxBuildHasher;
use rxc::opt::{PASSES, Pass, Pipeline, Position, Runs};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

const AFTER_HELP: &str = "\
Examples:
  rxverify pass licm corpus/bench
  rxverify pass all --generate 30
  rxverify pass combine --generate 10 --rules mine.rules
  rxverify pass sccp --after licm:2 corpus/bench

Each pass gets the IR that it gets at -O2. One that -O2 lacks runs after each simplify-cfg.
Only the functions that it changed are counted; if there are none, the exit status is 3.";

/// How many programs are generated if none is asked for or named.
const DEFAULT_PROGRAMS: u64 = 10;

/// Prove what a pass does to some programs, or show the call that it breaks
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Arguments {
    /// The name of a pass, or `all`
    name: String,
    /// Programs (.rx or .ir), or folders of them
    paths: Vec<PathBuf>,
    /// Also this many generated programs, and for one pass as many small ones that it changes [default: 10 if there is no path]
    #[arg(long, value_name = "N")]
    generate: Option<u64>,
    /// Decides which programs are generated, as for `rxfuzz gen`
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Run it before each run of this pass, or before its Nth
    #[arg(long, value_name = "PASS[:N]", conflicts_with = "after")]
    before: Option<Runs>,
    /// Run it after each run of this pass, or after its Nth
    #[arg(long, value_name = "PASS[:N]")]
    after: Option<Runs>,
    /// Run these passes instead of those of -O2
    #[arg(long, value_name = "A,B,C")]
    passes: Option<String>,
    /// Write each function that is not proved to this folder, as two files for `rxverify equiv`
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    #[command(flatten)]
    compilation: Compilation,
    #[command(flatten)]
    validation: Validation,
}

impl Arguments {
    /// The pipeline that the flags ask for, if they ask for one.
    fn pipeline(&self, chosen: &[Pass], own: &[Pass]) -> Result<Option<Pipeline>> {
        let listed = self.passes.as_ref().map(|names| Pipeline::from_names_among(names, own));
        let listed = listed.transpose()?;
        let position = self.before.clone().map(Position::Before);
        Ok(match position.or(self.after.clone().map(Position::After)) {
            Some(position) => {
                Some(listed.unwrap_or_else(Pipeline::standard).with(chosen, &position)?)
            }
            None => listed,
        })
    }
}

enum Source {
    File(Box<Sample>),
    Generated(u64),
}

/// `own` are passes from outside the compiler.
pub(super) fn run(arguments: &Arguments, own: &[Pass]) -> Result<u8> {
    let Arguments { name, paths, generate, seed, compilation, validation, .. } = arguments;
    let effort = &validation.effort;
    let known = || PASSES.iter().chain(own).copied();
    let passes: Vec<Pass> = known().filter(|pass| name == "all" || pass.name == name).collect();
    if passes.is_empty() {
        bail!(
            "unknown pass `{name}`; the passes are {}",
            known().map(|it| it.name).collect::<Vec<_>>().join(", ")
        );
    }
    let pipeline = arguments.pipeline(&passes, own)?;
    let mut files = Vec::new();
    for path in paths {
        files.extend(find_programs(path)?);
    }
    let samples = files.iter().map(|file| Ok(Source::File(Box::new(compilation.sample(file)?))));
    let mut sources: Vec<Source> = samples.collect::<Result<_>>()?;
    let generated = generate.unwrap_or(if paths.is_empty() { DEFAULT_PROGRAMS } else { 0 });
    sources.extend((0..generated).map(Source::Generated));

    let rules = compilation.rules()?;
    let settings = compilation.settings(&rules);
    if let [pass] = passes[..] {
        let (pipeline, target) = (pipeline.as_ref(), compilation.target());
        let search = Search { pass, pipeline, rules: &rules, settings: &settings, target };
        sources
            .extend(search.samples(*seed, generated).into_iter().map(Box::new).map(Source::File));
    }
    let names: Vec<&str> = passes.iter().map(|pass| pass.name).collect();
    arguments.save.as_deref().map(create_folder).transpose()?;
    effort.start_threads()?;
    let results = validation.with_validator(|validator| {
        Ok(work_through(sources, |source| {
            let sample = match source {
                Source::File(sample) => *sample,
                Source::Generated(index) => {
                    Sample::generated(*seed, index, &settings, compilation.target())
                }
            };
            validator.passes(&sample.with_pipeline(pipeline.clone()), &passes, &rules)
        }))
    })?;
    let mut results: Vec<Entry> = results.into_iter().flatten().collect();
    if let Some(folder) = &arguments.save {
        results.iter_mut().try_for_each(|entry| save(entry, folder))?;
    }
    let table = Table::new(&names, results).with_rules(compilation.prove_added_rules(effort)?);
    effort.print(&table)?;
    Ok(table.exit_status())
}

/// The files are named for what they hold, so that runs into one folder lose nothing.
fn save(entry: &mut Entry, folder: &Path) -> Result<()> {
    let (Some(pair), Some(pass)) = (&entry.pair, entry.pass) else { return Ok(()) };
    let plain = |name: &str| name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let stem = format!(
        "{:.60}-{:.60}-{:08x}",
        plain(pass),
        plain(&entry.name),
        FxBuildHasher.hash_one(pair) >> 32
    );
    let mut words = vec!["rxverify".to_owned(), "equiv".to_owned()];
    for (side, text) in ["before", "after"].into_iter().zip(pair.iter()) {
        let path = Path::new(".").join(folder).join(format!("{stem}.{side}.ir"));
        write_file(&path, text)?;
        words.push(path.display().to_string());
    }
    words.extend(["-f".to_owned(), entry.name.clone()]);
    entry.command = Some(shlex::try_join(words.iter().map(String::as_str))?);
    Ok(())
}
