//! The `rxc` command.

fn main() -> std::process::ExitCode {
    rxc::main_with_passes(&[])
}
