//! Puts every mutant into a copy of the compiler, and lists them.

use crate::sites::{instrument, signatures};
use anyhow::{Context, Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;

const LIST: &str = "mutants.json";

/// The optimizer and the back end.
const MUTATED: [&str; 5] =
    ["opt/", "riscv/", "tree/fold.rs", "tree/simplify.rs", "tree/outline_vectors.rs"];
/// What drives passes, checks the compiler, or writes text that a plain campaign does not read.
const SPARED: [&str; 8] = [
    "opt/driver.rs",
    "opt/ledger.rs",
    "opt/pipeline.rs",
    "opt/table.rs",
    "riscv/assembly.rs",
    "riscv/checker.rs",
    "riscv/reimu.rs",
    "tests.rs",
];

#[derive(Clone, Serialize, Deserialize)]
pub struct Mutant {
    /// Of its switch.
    pub number: usize,
    /// A hash of its file, function and change, so edits elsewhere leave it in its half.
    pub id: String,
    pub file: String,
    pub line: usize,
    pub change: String,
    /// The passes that run its code. Empty for the back end, and for what all passes share.
    pub passes: Vec<String>,
}

impl Mutant {
    pub fn is_held_out(&self) -> bool {
        self.id.ends_with(['1', '3', '5', '7', '9', 'b', 'd', 'f'])
    }

    pub fn is_in_back_end(&self) -> bool {
        self.file.starts_with("riscv/")
    }
}

/// FNV-1a, folded.
pub fn hash(text: &str) -> u32 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325, step);
    (hash ^ hash >> 32) as u32
}

pub fn load(tree: &Path) -> Result<Vec<Mutant>> {
    let path = tree.join(LIST);
    let text = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
    Ok(serde_json::from_str(&text)?)
}

/// Returns the number of mutants.
pub fn plant(tree: &Path) -> Result<usize> {
    let is_copy = !tree.join(".git").exists() && !tree.join(LIST).exists();
    ensure!(is_copy, "{} is a checkout, or has mutants already", tree.display());
    let root = tree.join("compiler/src");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension() == Some("rs".as_ref()) {
            let name = path.strip_prefix(&root)?.to_string_lossy().into_owned();
            files.push((name, fs::read_to_string(path)?));
        }
    }
    let swappable = swappable(&files)?;
    let mut mutants = Vec::new();
    for (file, text) in &files {
        if !MUTATED.iter().any(|it| file.starts_with(it))
            || SPARED.iter().any(|it| file.ends_with(it))
        {
            continue;
        }
        let (new, sites) = instrument(text, mutants.len(), &swappable).context(file.clone())?;
        fs::write(root.join(file), new)?;
        let mut repeats = FxHashMap::<String, u32>::default();
        for site in sites {
            let name = format!("{file} {} {}", site.function, site.change);
            let repeat = repeats.entry(name.clone()).and_modify(|it| *it += 1).or_default();
            mutants.push(Mutant {
                number: mutants.len(),
                id: format!("{:08x}", hash(&format!("{repeat} {name}"))),
                file: file.clone(),
                line: site.line,
                change: site.change,
                passes: passes_of(file, &files),
            });
        }
    }
    let count = format!("const COUNT: usize = {};\n", mutants.len());
    fs::write(root.join("mutant.rs"), include_str!("switch.rs.in").to_owned() + &count)?;
    let library = fs::read_to_string(root.join("lib.rs"))?;
    fs::write(root.join("lib.rs"), format!("#![allow(unused_parens)] {library}mod mutant;\n"))?;
    fs::write(tree.join(LIST), serde_json::to_string_pretty(&mutants)?)?;
    Ok(mutants.len())
}

/// Without types, a call is known by its name. So all functions of that name must qualify.
fn swappable(files: &[(String, String)]) -> Result<FxHashSet<String>> {
    let mut verdicts = FxHashMap::default();
    for (file, text) in files {
        for (name, alike) in signatures(text).context(file.clone())? {
            *verdicts.entry(name).or_insert(true) &= alike;
        }
    }
    Ok(verdicts.into_iter().filter_map(|(name, alike)| alike.then_some(name)).collect())
}

/// The rows of the pass table that name the file's module, or a module that imports it.
fn passes_of(file: &str, files: &[(String, String)]) -> Vec<String> {
    let module = |file: &str| {
        let name = file.strip_prefix("opt/").or(file.strip_prefix("tree/"))?.strip_suffix(".rs")?;
        (!name.contains('/')).then(|| name.to_owned())
    };
    let Some(own) = module(file) else { return Vec::new() };
    let import = format!("use super::{own}::");
    let users = files.iter().filter(|it| it.1.contains(&import)).filter_map(|it| module(&it.0));
    let modules: Vec<String> = users.chain([own]).collect();
    let table = files.iter().filter(|it| it.0 == "opt/table.rs").flat_map(|it| it.1.lines());
    let rows = table.filter_map(|line| line.trim().strip_prefix("pass(\"")?.split_once('"'));
    let runs_it = |run: &str| {
        modules
            .iter()
            .any(|it| run.contains(&format!("({it}::")) || run.contains(&format!("::{it})")))
    };
    rows.filter(|(_, run)| runs_it(run)).map(|(name, _)| name.to_owned()).collect()
}
