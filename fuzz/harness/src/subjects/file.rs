//! Reading a subject file.

use super::{Optimizer, Subject};
use anyhow::{Context, Result, bail, ensure};
use rxc::Edition;
use rxgen::Features;
use serde::Deserialize;
use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

/// A subject file as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct SubjectFile {
    check: Option<String>,
    compile: Option<String>,
    link: Option<String>,
    quick_link: Option<String>,
    run: Option<String>,
    #[serde(default)]
    reimu: Vec<String>,
    #[serde(default)]
    without: Vec<String>,
    target: Option<String>,
    edition: Option<toml::Value>,
    compile_timeout: Option<toml::Value>,
    run_timeout: Option<toml::Value>,
    memory_limit: Option<NonZero<u32>>,
    batch: Option<NonZero<u16>>,
    #[serde(default)]
    levels: Vec<String>,
    #[serde(default)]
    flags: Vec<String>,
    version: Option<String>,
    passes: Option<String>,
    #[serde(default)]
    witnesses: Vec<String>,
}

impl Subject {
    pub(super) fn of_toml(text: &str, path: &Path, mut edition: Edition) -> Result<Subject> {
        let file: SubjectFile = toml::from_str(text)?;
        match (&file.check, &file.compile, file.run.is_some() || !file.reimu.is_empty()) {
            (None, None, _) => bail!("a subject needs `compile` and `run`, or else `check`"),
            (_, Some(_), false) => {
                bail!("`compile` needs `run`, the command that runs the program")
            }
            (_, None, true) => bail!("`run` needs `compile`"),
            _ => {}
        }
        if let Some(stated) = file.edition {
            edition = stated.to_string().trim_matches('"').parse()?;
        }
        let mut features = Features::portable().within(edition);
        for name in &file.without {
            features = features.without(name.parse()?);
        }
        let SubjectFile { levels, flags, version, passes, witnesses, .. } = file;
        let batch = file.batch.map_or(0, u16::from);
        let optimizer = Optimizer { batch, levels, flags, version, passes, witnesses };
        optimizer.check(file.compile.as_deref().unwrap_or_default())?;
        Ok(Subject {
            optimizer,
            path: path.to_owned(),
            edition,
            reimu_runtime: None,
            reimu: file.reimu,
            memory_mib: file.memory_limit.map(u32::from),
            name: String::new(),
            rivals: Vec::new(),
            target: file.target.map_or(Ok(edition.default_target()), |isa| isa.parse())?,
            features,
            check: file.check,
            compile: file.compile,
            link: file.link,
            quick_link: file.quick_link,
            run: file.run,
            compile_timeout: duration(file.compile_timeout, 15).context("compile-timeout")?,
            run_timeout: duration(file.run_timeout, 10).context("run-timeout")?,
        })
    }
}

/// A number of seconds, or text such as `"500ms"`.
fn duration(value: Option<toml::Value>, default_seconds: u64) -> Result<Duration> {
    let duration = match value {
        None => Duration::from_secs(default_seconds),
        Some(toml::Value::Integer(seconds)) => Duration::try_from_secs_f64(seconds as f64)?,
        Some(toml::Value::Float(seconds)) => Duration::try_from_secs_f64(seconds)?,
        Some(toml::Value::String(text)) => humantime::parse_duration(&text)?,
        Some(other) => bail!("expected seconds or text such as \"500ms\", found {other}"),
    };
    ensure!(!duration.is_zero(), "a time limit must be above zero");
    Ok(duration)
}
