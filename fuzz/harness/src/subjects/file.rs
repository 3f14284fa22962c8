//! Reading a subject file.

use super::Subject;
use anyhow::{Context, Result, bail, ensure};
use rxc::Edition;
use rxgen::Features;
use serde::Deserialize;
use std::path::Path;
use std::time::Duration;

/// A subject file as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct SubjectFile {
    check: Option<String>,
    compile: Option<String>,
    link: Option<String>,
    run: Option<String>,
    #[serde(default)]
    without: Vec<String>,
    target: Option<String>,
    edition: Option<toml::Value>,
    compile_timeout: Option<toml::Value>,
    run_timeout: Option<toml::Value>,
}

impl Subject {
    pub(super) fn of_toml(path: &Path, mut edition: Edition) -> Result<Subject> {
        let file: SubjectFile = toml::from_str(&rxc::source::read_file(path, 1 << 20)?)?;
        match (&file.check, &file.compile, &file.run) {
            (None, None, _) => bail!("a subject needs `compile` and `run`, or else `check`"),
            (_, Some(_), None) => bail!("`compile` needs `run`, the command that runs the program"),
            (_, None, Some(_)) => bail!("`run` needs `compile`"),
            _ => {}
        }
        if let Some(stated) = file.edition {
            edition = stated.to_string().trim_matches('"').parse()?;
        }
        let mut features = Features::portable().within(edition);
        for name in &file.without {
            features = features.without(name.parse()?);
        }
        Ok(Subject {
            path: std::path::absolute(path)?,
            edition,
            reimu_runtime: None,
            target: file.target.map_or(Ok(edition.default_target()), |isa| isa.parse())?,
            features,
            check: file.check,
            compile: file.compile,
            link: file.link,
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
