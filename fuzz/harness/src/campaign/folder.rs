//! The output folder of a campaign.

use super::{SUMMARY_FILE, Summary};
use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{FlockOperation, flock};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

const LOCK_FILE: &str = ".lock";

/// A folder that no other campaign is writing to.
pub(crate) struct Folder {
    pub path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn claim(path: &Path) -> Result<Folder> {
        let cannot = || format!("cannot write to {}", path.display());
        fs::create_dir_all(path).with_context(cannot)?;
        let lock = File::options().append(true).create(true).open(path.join(LOCK_FILE));
        let lock = lock.with_context(cannot)?;
        // Some network file systems have no locks, which is no reason to stop.
        if flock(&lock, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::AGAIN) {
            bail!("another campaign is running in {}", path.display());
        }
        Ok(Folder { path: path.to_owned(), _lock: lock })
    }

    /// Whether a campaign has ever run in `path`.
    pub fn was_claimed(path: &Path) -> bool {
        path.join(LOCK_FILE).exists()
    }

    /// The summary of the last campaign here, if there was one.
    pub fn summary(&self) -> Result<Option<Summary>> {
        let load =
            || Summary::load(&self.path).context("move the file away, or choose another --out");
        self.path.join(SUMMARY_FILE).exists().then(load).transpose()
    }

    /// Moves an earlier campaign's summary and findings to a folder that it returns.
    pub fn set_aside(&self) -> Result<Option<PathBuf>> {
        if !self.path.join(SUMMARY_FILE).exists() {
            let findings = self.path.join("findings");
            ensure!(
                fs::read_dir(&findings).map_or(true, |mut entries| entries.next().is_none()),
                "{} belongs to no campaign; move it away, or choose another --out",
                findings.display()
            );
            return Ok(None);
        }
        let numbered = |number: u32| self.path.join("earlier").join(number.to_string());
        let archive =
            (1..u32::MAX).map(numbered).find(|it| !it.exists()).context("too many folders")?;
        fs::create_dir_all(&archive)?;
        for name in ["findings", SUMMARY_FILE].into_iter().filter(|it| self.path.join(it).exists())
        {
            fs::rename(self.path.join(name), archive.join(name))?;
        }
        Ok(Some(archive))
    }
}
