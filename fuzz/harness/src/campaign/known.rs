//! `--known`: findings that do not fail a run.

use crate::case::Case;
use crate::finding::Finding;
use anyhow::{Context, Result};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

/// Ids, each with its reduced case if that lies beside the file.
#[derive(Default)]
pub(crate) struct Known(BTreeMap<String, Option<Case>>);

#[derive(Deserialize)]
#[serde(untagged)]
enum Json {
    Summary { findings: Vec<Entry> },
    Ids(Vec<String>),
}

#[derive(Deserialize)]
struct Entry {
    id: String,
}

impl Known {
    /// Reads a `summary.json`, a JSON list of ids, or lines that each start with an id.
    pub fn load(path: &Path) -> Result<Known> {
        let text = rxc::source::read_file(path, 1 << 30)?;
        let ids: Vec<String> = if text.trim_start().starts_with(['{', '[']) {
            match serde_json::from_str(&text).context("neither a summary nor a list of ids")? {
                Json::Summary { findings } => findings.into_iter().map(|entry| entry.id).collect(),
                Json::Ids(ids) => ids,
            }
        } else {
            let lines =
                text.lines().filter_map(|line| line.split('#').next()?.split_whitespace().next());
            lines.map(str::to_ascii_lowercase).collect()
        };
        let with_case = |id: String| {
            let case = path.with_file_name(Finding::folder_of(&id)).join("reduced.rx");
            Ok((id, case.exists().then(|| Case::load(&case, rxc::Edition::default())).transpose()?))
        };
        ids.into_iter().map(with_case).collect::<Result<_>>().map(Known)
    }

    pub fn contains(&self, id: &str) -> bool {
        self.0.contains_key(id)
    }

    pub fn cases(&self) -> impl Iterator<Item = (&str, &Case)> {
        self.0.iter().filter_map(|(id, case)| Some((id.as_str(), case.as_ref()?)))
    }
}
