//! Makes a built program one of edition 2026.
//!
//! The builder copies any value freely and writes a vector like an array. These steps add what Rust
//! needs for that. They come before the program is run, so they are free to change what it computes.

mod indices;
mod literals;
mod moves;

use crate::model::Module;

pub(crate) fn spell_out(module: &mut Module) {
    let Module { functions, types, variables, .. } = module;
    for function in functions {
        indices::keep_apart(&mut function.body, false, types);
        literals::expand(function, types, variables);
        moves::clone_what_stays(function, types);
    }
}
