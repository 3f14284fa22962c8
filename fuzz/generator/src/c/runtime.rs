//! The builtins in C. A file gets only those that it uses.

const HEADERS: &str = "#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

";

/// Each starts with a comment that has its name, and uses only earlier ones.
const PARTS: &str = include_str!("runtime.c.in");

pub(super) fn needed_by(code: &str) -> String {
    let mut needed = String::new();
    for (name, text) in PARTS.rsplit("// ").filter_map(|part| part.split_once('\n')) {
        if code.contains(name) || needed.contains(name) {
            needed.insert_str(0, text);
        }
    }
    HEADERS.to_owned() + &needed
}
