//! Reading results, and writing them whole and without harm to other files.

use anyhow::{Context, Result, ensure};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

pub(crate) fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_str(&rxc::source::read_file(path, 1 << 30)?)?);
    read().with_context(|| path.display().to_string())
}

/// A reader sees the old contents or the new, even after a crash or on a full disk.
pub(crate) fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let draft = draft_of(path);
    let write = || {
        let mut file = fs::File::create(&draft)?;
        file.write_all(contents.as_ref())?;
        file.sync_data()?;
        fs::rename(&draft, path)
    };
    write()
        .inspect_err(|_| drop(fs::remove_file(&draft)))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// A name that no file of a user's has. It is always the same, so a crash leaves no litter for good.
fn draft_of(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().display();
    path.with_file_name(format!(".{name}.rxfuzz-draft"))
}

/// Whether anything has this name, be it a link that leads nowhere.
pub(crate) fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Files that belong together, and are yet to be written.
#[derive(Default)]
pub(crate) struct Files(Vec<(PathBuf, Vec<u8>)>);

impl Files {
    pub fn add(&mut self, path: PathBuf, contents: impl Into<Vec<u8>>) {
        self.0.push((path, contents.into()));
    }

    pub fn append(&mut self, mut other: Files) {
        self.0.append(&mut other.0);
    }

    pub fn has(&self, path: &Path) -> bool {
        self.0.iter().any(|(own, _)| own == path)
    }

    pub fn remove(&mut self, path: &Path) {
        self.0.retain(|(own, _)| own != path);
    }

    /// Fails if writing them would change a file that exists.
    pub fn ensure_harmless(&self) -> Result<()> {
        for (path, contents) in self.0.iter().filter(|(path, _)| is_taken(path)) {
            let is_same = fs::read(path).is_ok_and(|old| old == *contents);
            ensure!(is_same, "{} exists with other contents", path.display());
        }
        Ok(())
    }

    /// Writes them, unless that would change a file that exists.
    pub fn create(&self) -> Result<()> {
        self.ensure_harmless()?;
        self.overwrite()
    }

    /// Only for files that the user has named, or that are known to be ours.
    pub fn overwrite(&self) -> Result<()> {
        self.0.iter().try_for_each(|(path, contents)| {
            fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
        })
    }

    /// As `overwrite`, but each file appears whole, and is on the disk when this returns.
    pub fn replace_atomically(&self) -> Result<()> {
        self.0.iter().try_for_each(|(path, contents)| write_atomically(path, contents))
    }
}

/// FNV-1a in hexadecimal, which unlike the library's hashers is the same in every version.
pub(crate) fn stable_hash(text: &str) -> String {
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!("{:08x}", text.bytes().fold(0x811c_9dc5, step))
}
