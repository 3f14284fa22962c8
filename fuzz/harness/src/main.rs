//! The `rxfuzz` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    rxfuzz::main_with_passes(&[])
}
