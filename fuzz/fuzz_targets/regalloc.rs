//! Generated programs with many live values, under the allocation checker.

#![no_main]

use rxfuzz::fuzz_targets::{Generated, REGALLOC};

libfuzzer_sys::fuzz_target!(|program: Generated<REGALLOC>| program.check());
