//! Reading results, and writing them so that nobody sees half of one.

use anyhow::{Context, Result};
use std::fs;
use std::io::Write;
use std::path::Path;

pub(crate) fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_str(&rxc::source::read_file(path, 1 << 30)?)?);
    read().with_context(|| path.display().to_string())
}

/// A reader sees the old contents or the new, even after a crash or on a full disk.
pub(crate) fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let draft = path.with_extension("draft");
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

/// Lets `fill` write a draft, and puts that in the place of `folder`.
pub(crate) fn replace_folder(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let draft = folder.with_extension("draft");
    let remove = |old: &Path| if old.exists() { fs::remove_dir_all(old) } else { Ok(()) };
    let replace = || {
        remove(&draft)?;
        fs::create_dir_all(&draft)?;
        fill(&draft)?;
        remove(folder)?;
        anyhow::Ok(fs::rename(&draft, folder)?)
    };
    replace().with_context(|| format!("cannot write {}", folder.display()))
}
