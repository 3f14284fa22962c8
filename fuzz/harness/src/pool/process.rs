//! One worker, as its parent sees it.

use super::usage::Usage;
use super::{Interrupted, Reply, Request, Setup};
use crate::engines::Stage;
use crate::trial::{Failure, Kind, Symptom, excerpt};
use anyhow::{Context, Result, bail};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 25_000_000 };

/// What our own compiler may use on one program. Time is CPU time, so a busy machine causes no
/// false hang.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub cpu: Duration,
    pub memory_bytes: u64,
}

/// Why a worker gave no answer.
pub(super) struct Death {
    pub failure: Failure,
    /// Whether it ended by its own fault, and not by a limit or a signal from outside.
    pub crashed: bool,
}

pub(super) struct Worker {
    child: Child,
    replies: BufReader<ChildStdout>,
    errors: File,
}

impl Worker {
    pub fn start(setup: &Setup) -> Result<Worker> {
        let errors = tempfile::tempfile().context("cannot create a temporary file")?;
        // This path still leads to the running binary after a rebuild has replaced its file. A
        // process group of its own keeps Ctrl-C from the worker.
        let mut child = Command::new("/proc/self/exe")
            .arg0("rxfuzz")
            .arg("worker")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(errors.try_clone()?)
            .process_group(0)
            .spawn()
            .context("cannot start a worker process")?;
        let replies = BufReader::new(child.stdout.take().expect("standard output is a pipe"));
        let mut worker = Worker { child, replies, errors };
        worker.send(setup).context("a worker process ended at once")?;
        Ok(worker)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.child.stdin.as_mut().expect("standard input is a pipe").write_all(&line)
    }

    pub fn ask(
        &mut self,
        request: &Request,
        allowance: Allowance,
        interrupted: impl Fn() -> bool,
    ) -> Result<Result<Reply, Death>> {
        // A dead worker shows itself when its reply is read.
        let _ = self.send(request);
        let mut stage = Stage::generator();
        let mut baseline = None;
        loop {
            while !self.has_reply()? {
                if interrupted() {
                    bail!(Interrupted);
                }
                if stage.is_compiling
                    && let Some(symptom) = self.excess(&mut baseline, allowance)
                {
                    self.child.kill()?;
                    return Ok(Err(Death { failure: stage.blame(symptom), crashed: false }));
                }
            }
            let mut line = String::new();
            self.replies.read_line(&mut line)?;
            if !line.ends_with('\n') {
                return self.post_mortem(stage).map(Err);
            }
            // Anything else is a pass's debugging output.
            match serde_json::from_str(&line).ok() {
                Some(Reply::Entered(next)) => {
                    baseline = baseline.filter(|_| next.is_compiling);
                    stage = next;
                }
                Some(Reply::Error(message)) => bail!(message),
                Some(reply) => return Ok(Ok(reply)),
                None => {}
            }
        }
    }

    fn has_reply(&self) -> io::Result<bool> {
        if !self.replies.buffer().is_empty() {
            return Ok(true);
        }
        let mut pipe = [PollFd::new(self.replies.get_ref(), PollFlags::IN)];
        match poll(&mut pipe, Some(&POLL_INTERVAL)) {
            Err(rustix::io::Errno::INTR) => Ok(false),
            ready => Ok(ready? > 0),
        }
    }

    fn excess(&self, baseline: &mut Option<Usage>, allowance: Allowance) -> Option<Symptom> {
        let now = Usage::of(self.pid());
        let start = baseline.get_or_insert(now);
        if now.resident_bytes > start.resident_bytes + allowance.memory_bytes {
            let detail = format!("used more than {} MiB", allowance.memory_bytes >> 20);
            return Some(Symptom::new(Kind::CompilerCrash, detail).signed("memory"));
        }
        let detail = || format!("no result after {:?} of CPU time", allowance.cpu);
        (now.cpu > start.cpu + allowance.cpu).then(|| Symptom::new(Kind::CompilerHang, detail()))
    }

    fn post_mortem(&mut self, stage: Stage) -> Result<Death> {
        const SENT_FROM_OUTSIDE: [i32; 4] = [1, 2, 9, 15];
        let status = self.child.wait()?;
        let mut errors = Vec::new();
        self.errors.rewind()?;
        self.errors.read_to_end(&mut errors)?;
        let last_words = excerpt(errors[errors.len().saturating_sub(400)..].trim_ascii(), 400);
        let detail = format!("the compiler ended with {status}: {last_words}");
        let symptom = Symptom::new(Kind::CompilerCrash, detail).signed(status.to_string());
        let crashed = !status.signal().is_some_and(|signal| SENT_FROM_OUTSIDE.contains(&signal));
        Ok(Death { failure: stage.blame(symptom), crashed })
    }
}

impl Drop for Worker {
    /// `wait` closes the worker's input, upon which it ends whatever it has started, and then itself.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
