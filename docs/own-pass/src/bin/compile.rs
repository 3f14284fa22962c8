//! `rxc`, with this crate's passes.

fn main() -> std::process::ExitCode {
    rxc::main_with_passes(own_pass::PASSES)
}
