//! Outside references: rustc checks the front end, qemu the emulator, GNU as the encoder, and LLVM
//! the meaning of the IR.

use crate::host::{Ending, Finished, Scratch, Shell, is_installed};
use crate::trial::{Answer, Engine, Kind, Symptom, Trial};
use anyhow::{Result, bail, ensure};
use object::{Object, ObjectSection};
use rxc::ir::Module;
use rxc::riscv::{Program, Section};
use rxc::target::{Capability, Target, Xlen};
use rxgen::{Language, Style};
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(120);
const GCC: &str = "riscv64-linux-gnu-gcc";
pub(crate) const AS: &str = "riscv64-linux-gnu-as";
pub(crate) const LD: &str = "riscv64-linux-gnu-ld";
const OPT: &str = "opt-19";
const LLC: &str = "llc-19";

/// Fails if a tool of these engines is missing, and names its package.
pub(crate) fn require_tools(engines: &[Engine]) -> Result<()> {
    const BINUTILS: &str = "the Debian package binutils-riscv64-linux-gnu";
    let tools = [
        (Engine::Rustc, "rustc", "Rust 1.72 or later, with rustup"),
        (Engine::Qemu, "qemu-riscv64", "the Debian package qemu-user"),
        (Engine::Qemu, "qemu-riscv32", "the Debian package qemu-user"),
        (Engine::As, AS, BINUTILS),
        (Engine::As, LD, BINUTILS),
        (Engine::Llvm, OPT, "the Debian package llvm-19"),
        (Engine::Llvm, LLC, "the Debian package llvm-19"),
        (Engine::Llvm, AS, BINUTILS),
        (Engine::Llvm, LD, BINUTILS),
    ];
    for (engine, tool, package) in tools {
        if engines.contains(&engine) && !is_installed(tool) {
            bail!("checking with {engine} needs `{tool}`: install {package}");
        }
    }
    Ok(())
}

/// The references, for one program.
pub(crate) struct References<'a> {
    scratch: Scratch<'a>,
    target: Target,
    input: &'a [u8],
}

impl<'a> References<'a> {
    pub fn new(shell: &'a Shell, target: Target, input: &'a [u8]) -> Result<References<'a>> {
        Ok(References { scratch: shell.scratch()?, target, input })
    }

    /// Why qemu 7.2 cannot judge this program, if it cannot.
    pub fn qemu_objection(program: &Program, target: Target) -> Option<&'static str> {
        if target.has(Capability::Zicond) {
            return Some("qemu: version 7.2 lacks Zicond");
        }
        let uses_ctzw = target.has(Capability::Zbb) && program.assembly().contains("\tctzw");
        uses_ctzw.then_some("qemu: version 7.2 computes ctzw wrongly")
    }

    pub fn rustc(&self, rust: &str, right: u8) -> Result<Answer> {
        match self.compile_rust(rust, "-C overflow-checks=off")? {
            Ok(()) => self.execute("./program", right),
            Err(refusal) => Ok(refusal.into()),
        }
    }

    /// A refusal is `accepts-invalid`, signed with the code of the first error. Only an error that
    /// points into the program is one: any other is trouble of the tool.
    fn compile_rust(&self, rust: &str, flags: &str) -> Result<Result<(), Symptom>> {
        self.scratch.write("program.rs", rust)?;
        let built = self.tool(&format!("rustc --edition 2021 {flags} program.rs"))?;
        if built.succeeded() {
            return Ok(Ok(()));
        }
        let is_refusal =
            built.ending == Ending::Status(1) && built.errors.contains("--> program.rs");
        ensure!(is_refusal, "rustc does not work here: {}", built.describe("it"));
        let first = built.errors.lines().find(|line| line.starts_with("error"));
        let code = first.unwrap_or_default().split(':').next().unwrap_or_default();
        Ok(Err(Symptom::new(Kind::AcceptsInvalid, built.describe("rustc")).signed(code)))
    }

    pub fn qemu(&self, program: &Program, right: u8) -> Result<Answer> {
        self.scratch.write("program", program.elf())?;
        let bits = self.target.xlen.bits();
        self.execute(&format!("chmod +x program && qemu-riscv{bits} program"), right)
    }

    /// Assembles and links the program's text, which must give the encoder's very bytes.
    pub fn assemble(&self, program: &Program) -> Result<Result<Vec<u8>, Symptom>> {
        self.scratch.write("program.s", program.assembly())?;
        let sections = program.sections();
        let place = |section: &Section| {
            format!("{0} {1:#x} : {{ *({0}) }}\n", section.name, section.address)
        };
        let places: String = sections.iter().map(place).collect();
        self.scratch.write("places.ld", format!("SECTIONS {{\n{places}}}\n"))?;
        let script = format!(
            "{} && {} -T places.ld -e main program.o",
            self.assembler("program"),
            self.linker()
        );
        Ok(self.build(&script)?.and_then(|elf| compare_sections(&elf, &sections).map(|()| elf)))
    }

    /// The executable that LLVM makes of the module.
    pub fn llvm(&self, module: &Module) -> Result<Result<Vec<u8>, Symptom>> {
        self.through_llvm(module, Target::base(self.target.xlen).with(Capability::M), "-O0")
    }

    /// The best that LLVM's `-O2` makes of it, with M and all of the target's capabilities.
    pub fn optimized_by_llvm(&self, module: &Module) -> Result<Result<Vec<u8>, Symptom>> {
        self.through_llvm(module, self.target.with(Capability::M), "-O2")
    }

    /// The best that gcc's `-O2` makes of the plain C form, with M and what it knows of the target's
    /// capabilities. It has our runtime, as the other executables of a benchmark do.
    pub fn optimized_by_gcc(
        &self,
        program: &rxc::tree::Program,
    ) -> Result<Result<Vec<u8>, Symptom>> {
        ensure!(
            is_installed(GCC),
            "the benchmark needs `{GCC}`: install the Debian package gcc-riscv64-linux-gnu"
        );
        let target = self.target.with(Capability::M);
        self.scratch.write("program.c", rxgen::render(program, Language::C, Style::Plain).text)?;
        self.scratch.write("runtime.s", rxc::riscv::runtime_assembly(target))?;
        self.scratch.write("stdio.h", include_str!("libc.h"))?;
        ["stdlib.h", "string.h"].iter().try_for_each(|it| self.scratch.write(it, ""))?;
        let (isa, abi) = (target.to_string().replace("_zicond", ""), self.abi());
        // Without `__GNUC__`, the routines for input and output may be inlined.
        let flags = "-O2 -w -ffreestanding -fbuiltin -ftree-loop-distribute-patterns -fno-pic -fno-stack-protector -U__GNUC__ -I.";
        let (assembler, linker) = (self.assembler("runtime"), self.linker());
        self.build(&format!(
            "{GCC} -march={isa} -mabi={abi} {flags} -c program.c && {assembler} && {linker} program.o runtime.o"
        ))
    }

    fn abi(&self) -> &str {
        if self.target.xlen == Xlen::X32 { "ilp32" } else { "lp64" }
    }

    fn through_llvm(
        &self,
        module: &Module,
        target: Target,
        level: &str,
    ) -> Result<Result<Vec<u8>, Symptom>> {
        self.scratch.write("program.ll", rxc::llvm::export(module))?;
        self.scratch.write("runtime.s", rxc::riscv::runtime_assembly(target))?;
        let capabilities = Capability::ALL.into_iter().filter(|&it| target.has(it));
        let attributes: String = capabilities.map(|it| format!(" -mattr=+{}", it.name())).collect();
        let machine = format!("-mtriple=riscv{}{attributes}", target.xlen.bits());
        let llc = format!(
            "{OPT} {level} {machine} program.ll -o program.bc && {LLC} {machine} -filetype=obj program.bc"
        );
        let (assembler, linker) = (self.assembler("runtime"), self.linker());
        self.build(&format!("{llc} && {assembler} && {linker} program.o runtime.o"))
    }

    fn assembler(&self, stem: &str) -> String {
        let (bits, abi) = (self.target.xlen.bits(), self.abi());
        format!("{AS} -march=rv{bits}i -mabi={abi} {stem}.s -o {stem}.o")
    }

    fn linker(&self) -> String {
        format!("{LD} -m elf{}lriscv --no-relax -o program", self.target.xlen.bits())
    }

    fn build(&self, script: &str) -> Result<Result<Vec<u8>, Symptom>> {
        let built = self.tool(script)?;
        if !built.succeeded() {
            return Ok(Err(Symptom::new(Kind::BadAssembly, built.describe("building"))));
        }
        Ok(Ok(std::fs::read(self.scratch.folder.join("program"))?))
    }

    fn tool(&self, script: &str) -> Result<Finished> {
        self.scratch.run(script, &self.scratch.folder, b"", TIME_LIMIT)
    }

    fn execute(&self, script: &str, right: u8) -> Result<Answer> {
        let folder = &self.scratch.folder;
        Ok(self.scratch.run(script, folder, self.input, TIME_LIMIT)?.into_answer(right))
    }
}

fn compare_sections(elf: &[u8], ours: &[Section]) -> Result<(), Symptom> {
    let bad = |detail: String| Symptom::new(Kind::BadAssembly, detail).signed("encoding");
    let file = object::File::parse(elf).map_err(|error| bad(error.to_string()))?;
    for Section { name, address, bytes, .. } in ours {
        let theirs = file.section_by_name(name).and_then(|it| it.data().ok()).unwrap_or_default();
        if let Some(offset) = (0..bytes.len()).find(|&at| theirs.get(at) != bytes.get(at)) {
            let address = *address as usize + offset;
            return Err(bad(format!("GNU as and the encoder differ in {name} at {address:#x}")));
        }
    }
    Ok(())
}

/// Whether the program passes rustc's type and borrow checks. Nothing is built.
pub(crate) fn is_rust(trial: &Trial, shell: &Shell) -> Result<bool> {
    let Ok(rust) = rxgen::to_rust(&trial.source, trial.edition) else { return Ok(false) };
    Ok(References::new(shell, trial.target, b"")?.compile_rust(&rust, "--emit=metadata")?.is_ok())
}
