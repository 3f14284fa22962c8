//! `rxfuzz`, with this crate's passes.

fn main() -> std::process::ExitCode {
    rxfuzz::main_with_passes(own_pass::PASSES)
}
