//! Any text as IR.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(text) = std::str::from_utf8(bytes) {
        rxfuzz::fuzz_targets::ir_text(text);
    }
});
