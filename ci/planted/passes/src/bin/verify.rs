fn main() -> std::process::ExitCode {
    rxverify::main_with_passes(outside_passes::PASSES)
}
