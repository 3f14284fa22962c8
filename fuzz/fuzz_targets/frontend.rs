//! Any text as Rx.

#![no_main]

const SEEDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus/seeds/frontend");

rxfuzz::fuzz_target!(rxfuzz::FuzzTarget::frontend().with_seeds(SEEDS));
