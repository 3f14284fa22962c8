//! A compiler that has the `config.mk` which the judge of edition 2026 asks for.

use super::{Subject, reimu};
use crate::host::{Shell, quote};
use crate::trial::{Answer, Kind, Symptom, Trial};
use anyhow::{Context, Result, ensure};
use rxc::Edition;
use rxc::target::Target;
use rxgen::{Feature, Features};
use std::fs;
use std::path::Path;
use std::time::Duration;

/// Far above the judge's own limit, since a build here shares the machine and starts from nothing.
const BUILD_TIMEOUT: Duration = Duration::from_secs(1800);
const COMPILE_TIMEOUT: Duration = Duration::from_secs(30);
const RUN_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_FILE_BYTES: usize = 8 << 20;

const OUTPUT_NAME: &str = "program.s";

/// Follows the user's text, and has make write each variable to a file beside it.
const EXPORT: &str = "
$(foreach name,BUILD SEMANTIC CODEGEN,$(file >$(RXFUZZ_FOLDER)/$(name),$($(name))))
rxfuzz-nothing: ;
";

impl Subject {
    /// Reads the commands, and runs `BUILD`.
    pub(super) fn of_config(path: &Path) -> Result<Subject> {
        reimu::require_tools()?;
        let (path, shell) = (std::path::absolute(path)?, Shell::default());
        let (home, scratch) = (path.parent().context("not a file")?, shell.scratch()?);
        let text = rxc::source::read_file(&path, 1 << 20)?.replace("\r\n", "\n");
        scratch.write("config.mk", text + "\n" + EXPORT)?;
        let folder = quote(&scratch.folder);
        let script = format!("RXFUZZ_FOLDER={folder} make -s -f {folder}/config.mk rxfuzz-nothing");
        let read = scratch.run(&script, home, b"", COMPILE_TIMEOUT)?;
        ensure!(read.succeeded(), read.describe("make"));
        let variable = |name: &str| fs::read_to_string(scratch.folder.join(name));
        let command = |name: &str| {
            let text = variable(name)?;
            ensure!(!text.trim().is_empty(), "it does not define {name}");
            let output = format!("{{tmp}}/{OUTPUT_NAME}");
            Ok(text.trim().replace("{source}", "{src}").replace("{output}", &output))
        };
        let (check, compile) = (command("SEMANTIC")?, command("CODEGEN")?);

        scratch.write("runtime.s", "")?;
        let runtime = scratch.folder.join("runtime.s");
        let build = variable("BUILD")?.replace("{runtime}", &quote(&runtime));
        let built = scratch.run_unconfined(&build, home, BUILD_TIMEOUT)?;
        ensure!(built.succeeded(), built.describe("BUILD"));
        Ok(Subject {
            reimu_runtime: Some(
                rxc::source::read_file(&runtime, MAX_FILE_BYTES).context("{runtime}")?,
            ),
            path,
            edition: Edition::E2026,
            target: Target::RV32IM,
            // Its frames can outgrow REIMU's stack.
            features: Features::portable().within(Edition::E2026).without(Feature::Stress),
            check: Some(check),
            compile: Some(compile),
            link: None,
            run: None,
            compile_timeout: COMPILE_TIMEOUT,
            run_timeout: RUN_TIMEOUT,
        })
    }

    /// Checks, compiles and runs, as the judge does. That looks only at the output.
    pub(super) fn judged(&self, trial: &Trial, runtime: &str, shell: &Shell) -> Result<Answer> {
        let scratch = shell.scratch()?;
        for command in self.check.iter().chain(&self.compile) {
            if let Err(symptom) = self.translate(command, trial, &scratch)? {
                return Ok(symptom.into());
            }
        }
        let program =
            match rxc::source::read_file(&scratch.folder.join(OUTPUT_NAME), MAX_FILE_BYTES) {
                Ok(text) => text,
                Err(error) => {
                    let symptom = Symptom::new(Kind::BadAssembly, format!("{{output}}: {error}"));
                    return Ok(symptom.signed(Subject::EMPTY).into());
                }
            };
        let answer =
            reimu::run([&program, runtime], &trial.input, trial.limit(self.run_timeout), &scratch)?;
        Ok(Answer { end: answer.end.map(|_| 0), ..answer })
    }
}
