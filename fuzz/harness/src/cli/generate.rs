//! `rxfuzz gen`.

use super::arguments::Gen;
use super::options::{named, random_seed};
use crate::cases::Case;
use crate::draw::trial_of;
use crate::host::{Files, note};
use anyhow::{Context, Result, anyhow};
use rxc::target::Target;
use rxgen::{Features, Language, Settings, Style};

pub(super) fn generate(Gen { count, out, rust, c, programs, language }: &Gen) -> Result<()> {
    let rules = language.setup()?.rule_set()?;
    let edition = language.edition.unwrap_or_default();
    let mut settings = Settings::of_command(edition, language.target.filter(|_| !rust), &rules);
    settings.rule_shapes.take_if(|_| programs.no_rule_shapes);
    settings.features = programs.narrow(if *rust { Features::portable() } else { Features::all() });
    settings.size = programs.size.unwrap_or(settings.size);
    let seed = programs.seed.unwrap_or_else(random_seed);
    let path_of = |index: u64| out.join(format!("{seed}-{index:05}.rx"));
    let files_of = |index: u64| -> Result<Files> {
        let (program, path) = (rxgen::generate_seeded(seed, index, &settings), path_of(index));
        let case = Case::from(&trial_of(&program, Target::RV64IM));
        let mut files = Case { target: language.target, ..case }.files(&path);
        for (_, rendered) in
            [(rust, Language::Rust), (c, Language::C)].into_iter().filter(|it| *it.0)
        {
            let xlen = language.target.unwrap_or(edition.default_target()).xlen;
            let checked = rxc::analyze_as(&program.source, edition, xlen).map_err(|_| {
                anyhow!("program {index} is rejected; generate it without --rust and --c")
            })?;
            let rendering = rxgen::render(&checked, rendered, Style::Free(&program.input));
            files.add(path.with_extension(rendered.extension()), rendering.text);
        }
        Ok(files)
    };
    std::fs::create_dir_all(out).with_context(named(out))?;
    // A refusal comes before anything is written.
    let is_begun = |&index: &u64| {
        ["rx", "in", "out", "rs", "c"].iter().any(|it| path_of(index).with_extension(it).exists())
    };
    for index in (0..*count).filter(is_begun) {
        files_of(index)?.ensure_harmless().context("choose another --out, or remove the case")?;
    }
    (0..*count).try_for_each(|index| files_of(index)?.create())?;
    note(format!(
        "seed {seed}: {count} case{} in {}",
        if *count == 1 { "" } else { "s" },
        out.display()
    ));
    Ok(())
}
