//! This crate's passes and rules under `cargo fuzz`, mixed with the built-in ones in any order.

#![no_main]

rxfuzz::fuzz_target!(
    rxfuzz::FuzzTarget::passes()
        .with_passes(own_pass::PASSES)
        .with_rules("own.rules", include_str!("../own.rules"))
);
