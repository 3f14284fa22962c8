//! Cases on disk: `NAME.rx` or `NAME.ir`, with optional `NAME.in` and `NAME.out`.

mod destination;
mod replay;

pub(crate) use destination::Destination;
pub(crate) use replay::replay;

use crate::host::{Files, quote};
use crate::trial::{Engine, Expect, Trial};
use anyhow::{Context, Result, anyhow, bail};
use rxc::Edition;
use rxc::target::{Capability, Target};
use rxgen::{HEADER, header};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

pub(crate) struct Case {
    pub source: String,
    pub input: Vec<u8>,
    pub expect: Expect,
    pub edition: Edition,
    pub target: Option<Target>,
    pub passes: Option<Vec<String>>,
    pub flags: Option<Vec<String>>,
    pub choices: Option<Vec<String>>,
}

impl Case {
    /// The `.rx` files at or under `path`, and the `.ir` files that start with settings, in order of
    /// name. Other IR is a dump.
    pub fn find(path: &Path) -> Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| anyhow!("{error}"))?;
            let has = |extension: &str| entry.path().extension() == Some(extension.as_ref());
            let has_settings = || {
                let text = rxc::source::read_file(entry.path(), rxc::limits::MAX_IR_BYTES);
                text.is_ok_and(|text| matches!(header(&text), Ok(Some(_))))
            };
            let is_case = entry.depth() == 0 || has("rx") || has("ir") && has_settings();
            if is_case && !entry.file_type().is_dir() {
                found.push(entry.into_path());
            }
        }
        Ok(found)
    }

    /// The case is in `edition` unless it says otherwise.
    pub fn load(path: &Path, edition: Edition) -> Result<Case> {
        Case::load_under(path, &Case::locate(path), edition)
    }

    /// Where the case is that was written as `path`: there, or under the extension of IR.
    pub fn locate(path: &Path) -> PathBuf {
        let as_ir = path.with_extension("ir");
        if !path.exists() && as_ir.exists() { as_ir } else { path.to_owned() }
    }

    /// `path` with the extension that this case needs.
    pub fn path(&self, path: &Path) -> PathBuf {
        if rxgen::is_ir(&self.source) { path.with_extension("ir") } else { path.to_owned() }
    }

    /// As `load`, for a case that `find` has found under `root`.
    pub fn load_under(root: &Path, path: &Path, edition: Edition) -> Result<Case> {
        let source = rxc::source::read_file(path, rxc::limits::MAX_SOURCE_BYTES)
            .with_context(|| path.display().to_string())?;
        let input = read_optional(&path.with_extension("in"))?.unwrap_or_default();
        let output = read_optional(&path.with_extension("out"))?;
        // An answer that is written down says more than the name of a folder.
        let expect = match (expectation_by_folder(root, path)?, output) {
            (Some(expect), None) => expect,
            (Some(Expect::Rejected), Some(output)) if output.is_empty() => Expect::Rejected,
            (_, output) => Expect::Runs { exit: output.as_ref().map(|_| 0), output },
        };
        let (target, passes, flags, choices) = Default::default();
        let mut case = Case { source, input, expect, edition, target, passes, flags, choices };
        let line =
            header(&case.source).map_err(|it| anyhow!("{}:{}: {it}", path.display(), it.line))?;
        let settings = shlex::split(line.unwrap_or_default());
        for setting in
            &settings.with_context(|| format!("{}:1: a quote is not closed", path.display()))?
        {
            case.set(setting).with_context(|| format!("{}:1: `{setting}`", path.display()))?;
        }
        if rxgen::is_ir(&case.source) {
            let module =
                rxc::ir::parse(&case.source).with_context(|| path.display().to_string())?;
            case.target.get_or_insert(Target::base(module.xlen).with(Capability::M));
            case.edition = Edition::default();
        }
        Ok(case)
    }

    fn set(&mut self, setting: &str) -> Result<()> {
        let list = |text: &str| Some(text.split_terminator(',').map(String::from).collect());
        match setting.split_once('=') {
            Some(("edition", edition)) => self.edition = edition.parse()?,
            Some(("target", isa)) => self.target = Some(isa.parse()?),
            Some(("passes", names)) => self.passes = list(names),
            Some(("flags", flags)) => self.flags = list(flags),
            Some(("choices", choices)) => self.choices = list(choices),
            Some(("exit", code)) => {
                let code = code.parse::<i32>().context("expected a number")? as u8;
                match &mut self.expect {
                    Expect::Runs { exit, .. } => *exit = Some(code),
                    other => *other = Expect::Runs { output: None, exit: Some(code) },
                }
            }
            Some(("expect", what)) => {
                self.expect = expectation(what).context("expected `accept` or `reject`")?;
            }
            Some((destination::STAMP, _)) => {}
            _ => bail!(
                "the settings are edition=, target=, exit=, passes=, flags=, choices= and expect="
            ),
        }
        Ok(())
    }

    /// The trial of this case on its own target, or else on `target`.
    pub fn trial(&self, target: Target, engines: &[Engine]) -> Trial {
        Trial {
            input: self.input.clone(),
            edition: self.edition,
            passes: self.passes.clone(),
            flags: self.flags.clone(),
            choices: self.choices.clone(),
            thorough: true,
            engines: engines.to_vec(),
            steps: rxc::interp::Limits::default().steps,
            ..Trial::new(self.source.clone(), self.expect.clone(), self.target.unwrap_or(target))
        }
    }

    /// `path` and the files beside it. Whatever is not a default goes in the first line.
    pub fn files(&self, path: &Path) -> Files {
        self.files_with(&self.path(path), None)
    }

    fn files_with(&self, path: &Path, setting: Option<String>) -> Files {
        let mut files = Files::default();
        files.add(path.to_owned(), self.text_with(setting));
        files.add(path.with_extension("in"), self.input.as_slice());
        if let Some(output) = self.output() {
            files.add(path.with_extension("out"), output);
        }
        files
    }

    /// What goes in the `.out` file, if there is one.
    fn output(&self) -> Option<&[u8]> {
        match &self.expect {
            Expect::Runs { output, .. } => output.as_deref(),
            Expect::Unknown => None,
            Expect::Rejected | Expect::Compiles => Some(&[]),
        }
    }

    /// The source under a first line that states the settings.
    pub fn text(&self) -> String {
        self.text_with(None)
    }

    fn text_with(&self, setting: Option<String>) -> String {
        let expectation = match self.expect {
            Expect::Rejected => Some("expect=reject".to_owned()),
            Expect::Compiles => Some("expect=accept".to_owned()),
            Expect::Runs { exit: Some(code @ 1..), .. } => Some(format!("exit={code}")),
            _ => None,
        };
        let edition =
            (self.edition != Edition::default()).then(|| format!("edition={}", self.edition));
        let target = self.target.map(|target| format!("target={target}"));
        let list = |key: &str, items: &Option<Vec<String>>| {
            let text = items.as_ref()?.join(",");
            Some(format!(
                "{key}={}",
                if text.contains([' ', '\'', '"', '\\']) { quote(&text) } else { text }
            ))
        };
        let lists = [
            list("passes", &self.passes),
            list("flags", &self.flags),
            list("choices", &self.choices),
        ];
        let settings: Vec<String> = [edition, target]
            .into_iter()
            .chain(lists)
            .chain([expectation, setting])
            .flatten()
            .collect();
        let body = match header(&self.source) {
            Ok(Some(_)) => self.source.split_once('\n').map_or("", |(_, body)| body),
            _ => &self.source,
        };
        if settings.is_empty() {
            body.to_owned()
        } else {
            format!("{HEADER} {}\n{body}", settings.join(" "))
        }
    }
}

impl From<&Trial> for Case {
    fn from(trial: &Trial) -> Case {
        // Reduction by words leaves IR without its layout.
        let module = rxgen::is_ir(&trial.source).then(|| rxc::ir::parse(&trial.source).ok());
        Case {
            source: module.flatten().map_or_else(|| trial.source.clone(), |it| it.to_string()),
            input: trial.input.clone(),
            expect: trial.expect.clone(),
            edition: trial.edition,
            target: Some(trial.target),
            passes: trial.passes.clone(),
            flags: trial.flags.clone(),
            choices: trial.choices.clone(),
        }
    }
}

/// What the nearest folder named `accept` or `reject` asks for. Of those above `root`, only the one
/// that holds the case counts, or that holds its edition's folder: the others are named by chance.
fn expectation_by_folder(root: &Path, path: &Path) -> io::Result<Option<Expect>> {
    let (root, path) = (without_detours(root)?, without_detours(path)?);
    for folder in path.ancestors().skip(1) {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let is_last = name.parse::<Edition>().is_err()
            && !folder.parent().is_some_and(|above| above.starts_with(&root));
        if is_last || expectation(&name).is_some() {
            return Ok(expectation(&name));
        }
    }
    Ok(None)
}

/// The absolute path, without the folders that a `..` leaves again.
fn without_detours(path: &Path) -> io::Result<PathBuf> {
    let mut direct = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        match part {
            Component::ParentDir => drop(direct.pop()),
            _ => direct.push(part),
        }
    }
    Ok(direct)
}

fn expectation(name: &str) -> Option<Expect> {
    match name {
        "reject" => Some(Expect::Rejected),
        "accept" => Some(Expect::Compiles),
        _ => None,
    }
}

fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
            bail!("{}: the file is encoded as UTF-16; save it as UTF-8", path.display())
        }
        Ok(bytes) => Ok(Some(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes).to_vec())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| path.display().to_string()),
    }
}
