//! Which edges of the code have run, in a crate that is built with LLVM's flags for coverage.
//!
//! The flags belong to the process, so only one thread at a time may run that code.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static FLAGS: OnceLock<&[AtomicBool]> = OnceLock::new();

/// Each instrumented unit calls this at the start, with the section that holds the flags of all.
#[unsafe(no_mangle)]
unsafe extern "C" fn __sanitizer_cov_bool_flag_init(
    start: *const AtomicBool,
    end: *const AtomicBool,
) {
    // SAFETY: the section lives as long as the process, and holds only zeros and ones.
    FLAGS.get_or_init(|| unsafe {
        std::slice::from_raw_parts(start, end.offset_from_unsigned(start))
    });
}

/// The numbers of the edges that have run since the last call.
pub(super) fn take() -> Vec<u32> {
    let flags = FLAGS.get().copied().unwrap_or_default().iter().zip(0..);
    flags.filter(|it| it.0.load(Relaxed) && it.0.swap(false, Relaxed)).map(|it| it.1).collect()
}
