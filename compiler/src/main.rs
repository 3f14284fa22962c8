//! The `rxc` command.

use std::alloc::System;
use talc::{TalcLock, source::GlobalAllocSource};

/// A compilation takes milliseconds, which is too short to pay for setting up mimalloc.
#[global_allocator]
static ALLOCATOR: TalcLock<spinning_top::RawSpinlock, GlobalAllocSource<System>> =
    TalcLock::new(GlobalAllocSource::new(System));

fn main() -> std::process::ExitCode {
    rxc::main_with_passes(&[])
}
