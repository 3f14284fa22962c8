//! Any text as rules.

#![no_main]

const SEEDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus/seeds/rule_text");

rxfuzz::fuzz_target!(rxfuzz::FuzzTarget::rule_text().with_seeds(SEEDS));
