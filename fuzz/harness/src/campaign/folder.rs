//! The output folder of a campaign.

use super::{SUMMARY_FILE, Summary};
use anyhow::{Context, Result, bail};
use rustix::fs::{FlockOperation, flock};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// A folder that no other campaign is writing to.
pub(crate) struct Folder {
    pub path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn claim(path: &Path) -> Result<Folder> {
        let cannot = || format!("cannot write to {}", path.display());
        fs::create_dir_all(path).with_context(cannot)?;
        let lock = File::create(path.join(".lock")).with_context(cannot)?;
        // Some network file systems have no locks, which is no reason to stop.
        if flock(&lock, FlockOperation::NonBlockingLockExclusive) == Err(rustix::io::Errno::AGAIN) {
            bail!("another campaign is running in {}", path.display());
        }
        Ok(Folder { path: path.to_owned(), _lock: lock })
    }

    /// The campaign that was stopped here before its end, if there is one.
    pub fn unfinished(&self) -> Result<Option<Summary>> {
        if !self.path.join(SUMMARY_FILE).exists() {
            return Ok(None);
        }
        let summary =
            Summary::load(&self.path).context("move the file away, or choose another --out")?;
        Ok(Some(summary).filter(Summary::is_unfinished))
    }

    /// Moves the findings of an earlier campaign, with its summary, to a folder that it returns.
    pub fn set_aside(&self) -> Result<Option<PathBuf>> {
        if !self.path.join("findings").exists() {
            return Ok(None);
        }
        let numbered = |number: u32| self.path.join("earlier").join(number.to_string());
        let archive =
            (1..u32::MAX).map(numbered).find(|it| !it.exists()).context("too many folders")?;
        fs::create_dir_all(&archive)?;
        for name in [SUMMARY_FILE, "findings"].into_iter().filter(|it| self.path.join(it).exists())
        {
            fs::rename(self.path.join(name), archive.join(name))?;
        }
        Ok(Some(archive))
    }
}
