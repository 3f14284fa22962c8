//! Generated programs with many live values, under the allocation checker.

#![no_main]

rxfuzz::fuzz_target!(rxfuzz::FuzzTarget::regalloc());
