//! The memory of a command and of all that it starts.
//!
//! It is measured and not capped, since sanitizers and runtimes reserve far more than they touch.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::{fs, io};

/// The resident bytes of a process and its descendants now.
pub(super) fn resident_bytes(pid: u32) -> u64 {
    let statm = fs::read_to_string(format!("/proc/{pid}/statm")).unwrap_or_default();
    let pages: u64 = statm.split(' ').nth(1).and_then(|it| it.parse().ok()).unwrap_or(0);
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.flat_map(|it| fs::read_to_string(it.path().join("children"))).collect();
    let below: u64 = children.split_whitespace().flat_map(str::parse).map(resident_bytes).sum();
    pages * rustix::param::page_size() as u64 + below
}

/// If the child has ended, its status and the most bytes that it or a descendant had resident.
/// Those are 0 if this process has had more, since a child starts with its parent's record.
pub(super) fn reap(pid: u32) -> io::Result<Option<(ExitStatus, u64)>> {
    // SAFETY: `rusage` is plain numbers, and both calls only write through the pointers given.
    let (reaped, status, theirs, ours) = unsafe {
        let (mut status, mut theirs, mut ours) = (0, std::mem::zeroed(), std::mem::zeroed());
        libc::getrusage(libc::RUSAGE_SELF, &mut ours);
        (libc::wait4(pid as i32, &mut status, libc::WNOHANG, &mut theirs), status, theirs, ours)
    };
    let peak = if theirs.ru_maxrss > ours.ru_maxrss { 1024 * theirs.ru_maxrss as u64 } else { 0 };
    match reaped {
        ..0 => Err(io::Error::last_os_error()),
        0 => Ok(None),
        _ => Ok(Some((ExitStatus::from_raw(status), peak))),
    }
}
