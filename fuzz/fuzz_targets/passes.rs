//! Generated programs, with the ISA and the order of passes chosen by the bytes too.

#![no_main]

use rxfuzz::fuzz_targets::{Generated, PASSES};

libfuzzer_sys::fuzz_target!(|program: Generated<PASSES>| program.check());
