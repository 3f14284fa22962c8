//! `rxverify`, with this crate's passes.

fn main() -> std::process::ExitCode {
    rxverify::main_with_passes(own_pass::PASSES)
}
