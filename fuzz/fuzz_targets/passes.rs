//! Generated programs, with the ISA and the order of passes chosen by the bytes too.

#![no_main]

rxfuzz::fuzz_target!(rxfuzz::FuzzTarget::passes());
