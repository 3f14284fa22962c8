//! Any text as IR.

#![no_main]

const SEEDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus/seeds/ir_text");

rxfuzz::fuzz_target!(rxfuzz::FuzzTarget::ir_text().with_seeds(SEEDS));
