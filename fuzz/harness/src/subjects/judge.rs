//! A compiler that has the `config.mk` which the judge of edition 2026 asks for.

use super::{Subject, reimu};
use crate::host::{Scratch, Shell, is_installed, note, quote};
use anyhow::{Context, Result, ensure};
use rxc::Edition;
use rxc::target::Target;
use rxgen::{Feature, Features};
use std::fs;
use std::path::Path;
use std::time::Duration;

/// Far above the judge's own limit, since a build here shares the machine and starts from nothing.
pub(super) const BUILD_TIMEOUT: Duration = Duration::from_secs(1800);
const COMPILE_TIMEOUT: Duration = Duration::from_secs(30);
const RUN_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) const RUNTIME_NAME: &str = "runtime.s";
const ASSEMBLY_NAME: &str = "program.s";

/// What the course's Makefile defines before it includes the user's text.
const DEFAULTS: &str = "PYTHON ?= python3\nCLANG ?= ";
/// The judge has the first.
const CLANGS: [&str; 5] = ["clang-22", "clang", "clang-21", "clang-20", "clang-19"];
/// Follows the user's text, and has make write each variable to a file beside it.
const EXPORT: &str = "
$(foreach name,BUILD SEMANTIC IR CODEGEN RUN CLANG,$(file >$(RXFUZZ_FOLDER)/$(name),$($(name))))
rxfuzz-nothing: ;
";
const INSTALLED_REIMU: &str = "reimu --memory=256M --stack=1M -f={output},{runtime} -o={stdout}";

/// The variables of a `config.mk`.
struct Config<'a>(Scratch<'a>);

impl<'a> Config<'a> {
    fn read(path: &Path, home: &Path, shell: &'a Shell) -> Result<Config<'a>> {
        ensure!(is_installed("make"), "reading it needs `make`: install the Debian package make");
        let (scratch, clang) = (shell.scratch()?, CLANGS.into_iter().find(|it| is_installed(it)));
        let text = rxc::source::read_file(path, 1 << 20)?.replace("\r\n", "\n");
        scratch.write("defaults.mk", [DEFAULTS, clang.unwrap_or("clang")].concat())?;
        scratch.write("config.mk", text + "\n" + EXPORT)?;
        let folder = quote(&scratch.folder);
        let script = format!(
            "RXFUZZ_FOLDER={folder} make -s -f {folder}/defaults.mk -f {folder}/config.mk rxfuzz-nothing"
        );
        let read = scratch.run(&script, home, b"", COMPILE_TIMEOUT)?;
        ensure!(read.succeeded(), read.describe("make"));
        Ok(Config(scratch))
    }

    fn variable(&self, name: &str) -> Option<String> {
        let text = fs::read_to_string(self.0.folder.join(name)).ok()?;
        Some(text.trim().to_owned()).filter(|it| !it.is_empty())
    }

    /// Runs `BUILD`, and returns the assembly that it wrote.
    fn build(&self, home: &Path) -> Result<String> {
        self.0.write(RUNTIME_NAME, "")?;
        let runtime = self.0.folder.join(RUNTIME_NAME);
        let build =
            self.variable("BUILD").unwrap_or_default().replace("{runtime}", &quote(&runtime));
        let built = self.0.run_unconfined(&build, home, BUILD_TIMEOUT)?;
        ensure!(built.succeeded(), built.describe("BUILD"));
        rxc::source::read_file(&runtime, reimu::MAX_FILE_BYTES).context("{runtime}")
    }

    /// The command that makes assembly of the `IR` stage's output.
    fn lowering(&self) -> String {
        let clang = self.variable("CLANG").unwrap_or_default();
        let tool = match clang == "clang" && !is_installed("clang") {
            true => "llc-19 -O0 -mtriple=riscv32 -mattr=+m -target-abi=ilp32".to_owned(),
            false => format!("{clang} --target=riscv32 -march=rv32im -mabi=ilp32 -w -S"),
        };
        format!("{tool} {{tmp}}/program.ll -o {{tmp}}/{ASSEMBLY_NAME}")
    }
}

/// A command of the judge with our placeholders.
fn adapted(command: &str, output: &str) -> String {
    let files = [
        ("{output}", output),
        ("{runtime}", RUNTIME_NAME),
        ("{stdout}", "stdout"),
        ("{profile}", "profile"),
    ];
    let command = command.replace("{source}", "{src}");
    files.iter().fold(command, |it, (placeholder, name)| {
        it.replace(placeholder, &format!("{{tmp}}/{name}"))
    })
}

impl Subject {
    /// Runs `BUILD`, and returns a subject for each stage that makes code, or else for `SEMANTIC`.
    pub(super) fn of_config(path: &Path) -> Result<Vec<Subject>> {
        let (home, shell) = (path.parent().context("not a file")?, Shell::default());
        let config = Config::read(path, home, &shell)?;
        let command = |name, output| config.variable(name).map(|it| adapted(&it, output));
        let (check, ir, codegen) = (
            command("SEMANTIC", "output"),
            command("IR", "program.ll"),
            command("CODEGEN", ASSEMBLY_NAME),
        );
        ensure!(
            check.is_some() || ir.is_some() || codegen.is_some(),
            "it defines none of SEMANTIC, IR and CODEGEN"
        );
        let semantic = Subject {
            path: path.to_owned(),
            edition: Edition::E2026,
            target: Target::RV32IM,
            // Its frames can outgrow REIMU's stack.
            features: Features::portable().within(Edition::E2026).without(Feature::Stress),
            check,
            compile: None,
            link: None,
            quick_link: None,
            run: None,
            compile_timeout: COMPILE_TIMEOUT,
            run_timeout: RUN_TIMEOUT,
            reimu_runtime: Some(config.build(home)?),
            reimu: [ASSEMBLY_NAME, RUNTIME_NAME].map(String::from).into(),
            memory_mib: None,
            optimizer: Default::default(),
            name: String::new(),
            rivals: Vec::new(),
        };
        let stage = |name: &str, compile, link| Subject {
            name: name.into(),
            compile: Some(compile),
            link,
            ..semantic.clone()
        };
        let mut stages = Vec::from_iter(codegen.map(|it| stage("CODEGEN", it, None)));
        if let Some(ir) = ir.map(|it| stage("IR", it, Some(config.lowering()))) {
            // It may need a newer clang than is here, which should not stop the other stage.
            match if stages.is_empty() { Ok(()) } else { ir.works()? } {
                Ok(()) => stages.push(ir),
                Err(symptom) => note(format!(
                    "IR is not tested, since it fails on a trivial program: {}",
                    symptom.detail
                )),
            }
        }
        let Some(first) = stages.first() else {
            note("edition 2026: testing SEMANTIC alone, since IR and CODEGEN are empty");
            return Ok(vec![semantic]);
        };
        let (simulator, run) = first.simulator(config.variable("RUN"))?;
        let names: Vec<&str> = stages.iter().map(|it| &*it.name).collect();
        note(format!("edition 2026: testing {}, on {simulator}", names.join(" and ")));
        Ok(stages.into_iter().map(|stage| Subject { run: run.clone(), ..stage }).collect())
    }

    /// The first way to run assembly that works, by name and as a command.
    fn simulator(&self, own: Option<String>) -> Result<(&'static str, Option<String>)> {
        let installed = is_installed("reimu").then(|| INSTALLED_REIMU.to_owned());
        for (name, command) in [("RUN", own), ("the reimu on the path", installed)] {
            let Some(command) = command else { continue };
            let run = Some(format!(
                "(\n{}\n) >&2 && cat {{tmp}}/stdout",
                adapted(&command, ASSEMBLY_NAME)
            ));
            match (Subject { run: run.clone(), ..self.clone() }).works()? {
                Ok(()) => return Ok((name, run)),
                Err(symptom) => note(format!("{name} does not work here: {}", symptom.detail)),
            }
        }
        Ok(("our stand-in for REIMU", None))
    }
}
