# rxc as a student's compiler, for the judge of edition 2026. See docs/language.md.

BUILD = cargo build --release --locked --offline -p rxc && cp compiler/src/llvm/reimu.s {runtime}
SEMANTIC = target/release/rxc --edition 2026 --check {source}
IR = target/release/rxc --edition 2026 -O2 --emit llvm {source} -o {output}
CODEGEN = target/release/rxc --edition 2026 -O2 --emit reimu {source} -o {output}
