//! Running a command that may hang, print without end or leave children behind.
//!
//! Its streams are files, so nothing can block on a pipe, and one limit on file size caps both
//! what it prints and what it redirects.

use super::memory;
use crate::trial::{Answer, Kind, Symptom, excerpt};
use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// The size of the largest file that a command may write.
const OUTPUT_CAP: u64 = 64 << 20;

#[derive(Default)]
pub(crate) struct Shell {
    abandoned: Arc<AtomicBool>,
}

/// A temporary folder for the commands of one trial.
pub(crate) struct Scratch<'a> {
    shell: &'a Shell,
    root: TempDir,
    /// Where the commands keep their files.
    pub folder: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// As a shell reports it: 128 more than the signal, if there was one.
    Status(i32),
    TimedOut(Duration),
    Flooded,
    /// It used more than this many bytes of memory.
    Swollen(u64),
}

pub(crate) struct Finished {
    pub ending: Ending,
    pub output: Vec<u8>,
    /// The start and the end of its standard error.
    pub errors: String,
    /// The lines of that in which gcc or clang says what it has optimized. They are not in `errors`.
    pub remarks: Vec<String>,
}

impl Shell {
    /// A shell that ends its command and fails once `abandoned` is set.
    pub fn new(abandoned: Arc<AtomicBool>) -> Shell {
        Shell { abandoned }
    }

    pub(crate) fn scratch(&self) -> Result<Scratch<'_>> {
        let root = TempDir::with_prefix("rxfuzz-").context("cannot create a temporary folder")?;
        let folder = std::path::absolute(root.path().join("files"))?;
        fs::create_dir(&folder).context("cannot create a temporary folder")?;
        Ok(Scratch { shell: self, root, folder })
    }

    /// Waits until the child has ended or passed a limit, and then ends its whole process group.
    fn wait(&self, mut child: Child, time: Duration, bytes: u64) -> Result<Ending> {
        const LONGEST_PAUSE: Duration = Duration::from_millis(20);
        let start = Instant::now();
        let (reaped, ending) = loop {
            let pause = start.elapsed() / 32;
            if let Some((status, peak)) = memory::reap(child.id())? {
                let status = status.code().unwrap_or(128 + status.signal().unwrap_or(0));
                break (
                    true,
                    if peak > bytes { Ending::Swollen(bytes) } else { Ending::Status(status) },
                );
            } else if start.elapsed() >= time || self.abandoned.load(Ordering::Relaxed) {
                break (false, Ending::TimedOut(time));
            } else if 4 * pause > LONGEST_PAUSE && memory::resident_bytes(child.id()) > bytes {
                break (false, Ending::Swollen(bytes));
            }
            std::thread::sleep(pause.clamp(Duration::from_micros(200), LONGEST_PAUSE));
        };
        // This fails when nothing is left to end.
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
        if !reaped {
            child.wait()?;
        }
        ensure!(!self.abandoned.load(Ordering::Relaxed), "interrupted");
        Ok(ending)
    }
}

impl Scratch<'_> {
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        write(&self.folder.join(name), contents.as_ref())
    }

    /// Runs `script` with `sh` in `folder`, and then ends its whole process group.
    pub fn run(
        &self,
        script: &str,
        folder: &Path,
        input: &[u8],
        limit: Duration,
    ) -> Result<Finished> {
        self.run_within(script, folder, input, limit, u64::MAX)
    }

    /// As `run`, with a limit on the bytes of memory.
    pub fn run_within(
        &self,
        script: &str,
        folder: &Path,
        input: &[u8],
        time: Duration,
        bytes: u64,
    ) -> Result<Finished> {
        self.start(&format!("ulimit -f {}; {script}", OUTPUT_CAP / 512), folder, input, time, bytes)
    }

    /// As `run`, for a build, whose files may have any size.
    pub fn run_unconfined(&self, script: &str, folder: &Path, limit: Duration) -> Result<Finished> {
        self.start(script, folder, b"", limit, u64::MAX)
    }

    fn start(
        &self,
        script: &str,
        folder: &Path,
        input: &[u8],
        time: Duration,
        bytes: u64,
    ) -> Result<Finished> {
        let [stdin, stdout, stderr] = ["in", "out", "err"].map(|name| self.root.path().join(name));
        write(&stdin, input)?;
        let child = Command::new("sh")
            .arg("-c")
            .arg(format!("ulimit -c 0; {script}"))
            .current_dir(folder)
            // The messages of make and of the linker are read.
            .env("LANGUAGE", "C")
            .stdin(File::open(&stdin)?)
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot run sh in {}", folder.display()))?;
        let ending = match self.shell.wait(child, time, bytes)? {
            _ if largest_file(self.root.path()) >= OUTPUT_CAP => Ending::Flooded,
            ending => ending,
        };
        if ending != Ending::Status(0) && rustix::fs::statvfs(&self.folder)?.f_bavail == 0 {
            bail!("no space is left for temporary files in {}", self.root.path().display());
        }
        let mut output = fs::read(stdout)?;
        if !matches!(ending, Ending::Status(_)) {
            output.truncate(4096);
        }
        let errors = String::from_utf8_lossy(&fs::read(stderr)?).into_owned();
        let is_remark = |line: &&str| line.contains(": optimized: ") || line.contains(": remark: ");
        let (remarks, errors): (Vec<&str>, Vec<&str>) =
            errors.split_inclusive('\n').partition(is_remark);
        let remarks = remarks.into_iter().map(String::from).collect();
        Ok(Finished {
            ending,
            output,
            errors: both_ends(errors.concat().as_bytes().trim_ascii()),
            remarks,
        })
    }
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Status(0)
    }

    /// How `step` ended, with what it said.
    pub fn describe(&self, step: &str) -> String {
        let ending = match self.ending {
            Ending::Status(status) => format!("ended with status {status}"),
            Ending::TimedOut(limit) => format!("did not end within {limit:?}"),
            Ending::Flooded => format!("wrote more than {} MiB", OUTPUT_CAP >> 20),
            Ending::Swollen(bytes) => format!("used more than {} MiB", bytes >> 20),
        };
        format!("{step} {ending}\n{}", self.errors).trim_end().to_owned()
    }

    /// The answer of a compiled program. A shell's status cannot tell an exit code from a signal
    /// or from an emulator's complaint, so one that looks like those and is not `right` is a trap.
    pub fn into_answer(self, right: u8) -> Answer {
        let symptom = |kind| Symptom::new(kind, self.describe("the program"));
        let end = match self.ending {
            Ending::Status(status @ (125..=127 | 132..=139)) if status != i32::from(right) => {
                Err(symptom(Kind::Trap))
            }
            Ending::Status(status) => Ok(status as u8),
            Ending::Swollen(_) => Err(symptom(Kind::Trap)),
            Ending::TimedOut(_) => Err(symptom(Kind::Hang)),
            Ending::Flooded => Err(symptom(Kind::Hang).signed("endless output")),
        };
        Answer { output: self.output, end }
    }
}

/// A first error stands at the start, and last words at the end.
fn both_ends(text: &[u8]) -> String {
    const KEPT: usize = 1500;
    match text.len().checked_sub(2 * KEPT) {
        Some(1..) => format!(
            "{}\n…{}",
            excerpt(text, KEPT),
            String::from_utf8_lossy(&text[text.len() - KEPT..])
        ),
        _ => String::from_utf8_lossy(text).into_owned(),
    }
}

fn write(path: &Path, contents: &[u8]) -> Result<()> {
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

fn largest_file(folder: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).map(|file| file.len()).max().unwrap_or(0)
}

/// `path` as one word of a shell command.
pub(crate) fn quote(path: impl AsRef<Path>) -> String {
    let text = path.as_ref().to_string_lossy();
    shlex::try_quote(&text).expect("a path holds no NUL").into_owned()
}

/// Whether `tool` is on the path.
pub(crate) fn is_installed(tool: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join(tool).is_file())
}
