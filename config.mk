# rxc as a student's compiler, for the judge of edition 2026. See docs/language.md.

BUILD = cargo build --release --locked --offline -p rxc -p rxemu && cp compiler/src/llvm/reimu.s {runtime}
SEMANTIC = target/release/rxc --edition 2026 --check {source}
IR = target/release/rxc --edition 2026 -O2 --emit llvm {source} -o {output}
CODEGEN = target/release/rxc --edition 2026 -O2 --emit reimu {source} -o {output}

# The course's template holds REIMU in vendor/. Without that, our stand-in runs the program.
ifneq ($(wildcard vendor/REIMU/xmake.lua),)
RUN = xmake run -P vendor/REIMU reimu --memory=256M --stack=1M -f {output},{runtime} -o {stdout} -p {profile} >&2
else
RUN = target/release/rxemu --reimu {output},{runtime} --stats > {stdout} 2> {profile}
endif
