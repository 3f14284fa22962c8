//! `--known`: findings that do not fail a run.

use super::Finding;
use crate::cases::Case;
use crate::trial::Engine;
use anyhow::{Context, Result};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

/// Earlier findings, by id.
#[derive(Default)]
pub(crate) struct Known(BTreeMap<String, Earlier>);

struct Earlier {
    /// The one that failed, if the file tells.
    engine: Option<Engine>,
    /// The reduced case, if it lies beside the file.
    case: Option<Case>,
    /// All of it, if the file is a summary.
    entry: Option<Finding>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Json {
    Summary { findings: Vec<Entry> },
    Ids(Vec<String>),
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    engine: Option<Engine>,
}

#[derive(Deserialize)]
struct Whole {
    findings: Vec<Finding>,
}

impl Known {
    /// Reads a `summary.json`, a JSON list of ids, or lines that each start with an id.
    pub fn load(path: &Path) -> Result<Known> {
        let text = rxc::source::read_file(path, 1 << 30)?;
        let bare = |id| Entry { id, engine: None };
        let entries: Vec<Entry> = if text.trim_start().starts_with(['{', '[']) {
            match serde_json::from_str(&text).context("neither a summary nor a list of ids")? {
                Json::Summary { findings } => findings,
                Json::Ids(ids) => ids.into_iter().map(bare).collect(),
            }
        } else {
            let lines =
                text.lines().filter_map(|line| line.split('#').next()?.split_whitespace().next());
            lines.map(str::to_ascii_lowercase).map(bare).collect()
        };
        let summary = serde_json::from_str(&text).unwrap_or(Whole { findings: Vec::new() });
        let with_case = |Entry { id, engine }| {
            let case = path.with_file_name(Finding::folder_of(&id)).join("reduced.rx");
            let case =
                case.exists().then(|| Case::load(&case, rxc::Edition::default())).transpose()?;
            let entry = summary.findings.iter().find(|it| it.id == id).cloned();
            Ok((id, Earlier { engine, case, entry }))
        };
        entries.into_iter().map(with_case).collect::<Result<_>>().map(Known)
    }

    pub fn contains(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    pub fn entry(&self, id: &str) -> Option<&Finding> {
        self.0.get(id)?.entry.as_ref()
    }

    /// The cases whose failure these engines could show again.
    pub fn cases(&self, engines: &[Engine]) -> impl Iterator<Item = (&str, &Case)> {
        let is_asked = move |engine| engine == Engine::Reference || engines.contains(&engine);
        let in_reach = self.0.iter().filter(move |(_, it)| it.engine.is_none_or(is_asked));
        in_reach.filter_map(|(id, it)| Some((id.as_str(), it.case.as_ref()?)))
    }
}
