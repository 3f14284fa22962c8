fn main() -> std::process::ExitCode {
    rxfuzz::main_with_passes(outside_passes::PASSES)
}
