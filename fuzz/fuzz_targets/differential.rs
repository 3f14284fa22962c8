//! Generated programs on all five engines.

#![no_main]

use rxfuzz::fuzz_targets::{DIFFERENTIAL, Generated};

libfuzzer_sys::fuzz_target!(|program: Generated<DIFFERENTIAL>| program.check());
