//! Finding out which judge and which stage the compiler in a folder is written for.

use super::Subject;
use super::judge::BUILD_TIMEOUT;
use crate::host::{Shell, is_installed, note};
use crate::trial::excerpt;
use anyhow::{Result, bail, ensure};
use rxc::Edition;
use rxgen::Probe;
use std::path::Path;

/// As in the subject files. A `run` that depends on `build` would run the build tool each time.
const RUN: &str = "make -s -o build run";

/// An interface of the judge of 2025.
struct Interface {
    /// Text that only its kind of output has.
    mark: &'static str,
    description: &'static str,
    file: &'static str,
}

macro_rules! interfaces {
    ($($mark:literal $description:literal $file:literal,)*) => {
        [$(Interface { mark: $mark, description: $description, file: include_str!(concat!("../../../subjects/", $file)) }),*]
    };
}

/// In the order in which they are tried.
const INTERFACES: [Interface; 3] = interfaces![
    "define " "LLVM IR for RV32" "judge-2025-ir.toml",
    ".glob" "RV64 assembly, with its runtime on standard error" "judge-2025-codegen.toml",
    ".glob" "RV32 assembly for REIMU, with its runtime on standard error" "judge-2025-reimu.toml",
];
const SEMANTIC: &str = include_str!("../../../subjects/judge-2025-semantic.toml");

impl Subject {
    pub(super) fn of_checkout(folder: &Path, edition: Option<Edition>) -> Result<Vec<Subject>> {
        let has = |name: &str| folder.join(name).is_file();
        if has("config.mk") && edition != Some(Edition::E2025) {
            return Subject::of_config(&folder.join("config.mk"));
        }
        ensure!(
            ["Makefile", "makefile", "GNUmakefile"].into_iter().any(has),
            "it has neither the config.mk of the 2026 judge nor the Makefile of the 2025 judge; describe the compiler in a subject file"
        );
        ensure!(is_installed("make"), "it needs `make`: install the Debian package make");
        let shell = Shell::default();
        let scratch = shell.scratch()?;
        note("edition 2025: running `make build`");
        let built = scratch.run_unconfined("make build", folder, BUILD_TIMEOUT)?;
        ensure!(
            built.succeeded() || built.errors.contains("No rule to make target 'build'"),
            built.describe("`make build`")
        );

        let semantic = Subject::of_toml(SEMANTIC, folder, Edition::E2025)?;
        let trivial = Probe::trivial(Edition::E2025).source;
        let ran = scratch.run(RUN, folder, trivial.as_bytes(), semantic.compile_timeout)?;
        ensure!(ran.succeeded(), "on a trivial program, {}", ran.describe("`make run`"));
        let (output, mut failures) = (String::from_utf8_lossy(&ran.output), String::new());
        for Interface { description, file, .. } in
            INTERFACES.iter().filter(|it| output.contains(it.mark))
        {
            let subject = Subject::of_toml(file, folder, Edition::E2025)?;
            match subject.works()? {
                Ok(()) => {
                    note(format!("edition 2025: `make run` prints {description}"));
                    return Ok(vec![subject]);
                }
                Err(symptom) => failures += &format!("\n\nAs {description}: {}", symptom.detail),
            }
        }
        if !failures.is_empty() {
            bail!(
                "`make run` prints code, but that of a trivial program does not run; a subject file can say how to run it{failures}"
            );
        }
        let printed = excerpt(ran.output.trim_ascii(), 60);
        note(format!(
            "edition 2025: `make run` prints no code but {printed:?}, so only its verdicts are tested"
        ));
        Ok(vec![semantic])
    }
}
