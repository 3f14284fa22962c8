//! The `rxverify` command.

fn main() -> std::process::ExitCode {
    rxverify::main_with_passes(&[])
}
