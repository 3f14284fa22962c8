//! Generated programs on all five engines.

#![no_main]

rxfuzz::fuzz_target!(rxfuzz::FuzzTarget::differential());
