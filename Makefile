# rxc as a student's compiler, for the judge of edition 2025. See docs/language.md.
#
#   make build
#   make run [STAGE=semantic|ir|codegen] < program.rx

STAGE = codegen
RXC = target/release/rxc

# That judge's runtime has no `exit`. A call of it ends `main`, so returning does as well.
WITHOUT_EXIT = sed 's/^declare void @exit(.*/define internal void @exit(i32 signext) { ret void }/'

.PHONY: build run run-semantic run-ir run-codegen

build:
	cargo build --release --locked -p rxc

run: run-$(STAGE)

run-semantic:
	@$(RXC) --check -

run-ir:
	@ir=$$($(RXC) -O2 --target rv32im --emit llvm -) && printf '%s\n' "$$ir" | $(WITHOUT_EXIT)

# The runtime is part of the output, so the one on standard error is empty.
run-codegen:
	@$(RXC) -O2 --emit asm -
