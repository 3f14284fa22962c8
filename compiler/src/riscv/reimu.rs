//! Assembly for REIMU, the simulator that judges edition 2026.
//!
//! Its assembler skips the directives that it does not know, and relaxes no branch. So the text has
//! only the plainest forms: one datum to a line, and a label for every address.

use super::assembly::Listing;
use super::pipeline::compile_on;
use super::platform::Platform;
use super::program::Output;
use super::runtime::Runtime;
use super::{BackendError, Helper, Inst, Options, Reg, Symbol};
use crate::context::Context;
use crate::ir::Module;
use crate::target::{Target, Xlen};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

/// Compiles a well-formed module to one file of assembly. Its global `main` returns the status, and
/// it reaches the world only through REIMU's C library.
pub fn compile_for_reimu(
    module: &Module,
    context: &mut Context,
    options: Options,
) -> Result<String, BackendError> {
    if ![Target::RV32IM, Target::base(Xlen::X32)].contains(&context.target) {
        return Err(BackendError::IsaNotOnReimu);
    }
    let is_missing = |builtin| Helper::builtin(builtin, Xlen::X32).on(Platform::Reimu).is_none();
    if module.calls_builtin(is_missing) {
        return Err(BackendError::NotOnReimu("strings"));
    }
    let program = compile_on(Platform::Reimu, module, context, options, None)?;
    Ok(Text(Listing { program: &program, output: Output::Reimu }).to_string())
}

struct Text<'a>(Listing<'a>);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "\t.text\n\t.align 2\n\t.globl main")?;
        for piece in &self.0.program.pieces {
            let (prefix, name) = piece.owner.name(Output::Reimu);
            writeln!(f, "\n{prefix}{name}:")?;
            piece.insts.clone().try_for_each(|at| self.inst(f, at))?;
        }
        self.constants(f)?;
        writeln!(f, "\n\t.bss\n\t.align 2")?;
        let mut offsets = (0..Runtime::of(Platform::Reimu).variable_bytes).step_by(4);
        offsets.try_for_each(|offset| writeln!(f, ".Lvariable{offset}:\n\t.zero 4"))
    }
}

impl Text<'_> {
    fn inst(&self, f: &mut Formatter, at: usize) -> fmt::Result {
        let size = self.0.program.size_at(at);
        match self.0.program.insts[at] {
            Inst::Address { rd, symbol } => {
                let name = self.name(symbol);
                writeln!(f, "\tlui {rd}, %hi({name})\n\taddi {rd}, {rd}, %lo({name})")
            }
            Inst::Branch { condition, rs1, rs2, label } if size > 4 => {
                writeln!(f, "\t{} {rs1}, {rs2}, .Lpast{at}", condition.inverse().mnemonic())?;
                jump(f, &format!(".L{}", label.0), size - 4)?;
                writeln!(f, ".Lpast{at}:")
            }
            Inst::Jump(label) => jump(f, &format!(".L{}", label.0), size),
            Inst::TailCall(symbol) => match imported_name(symbol) {
                Some(name) => writeln!(f, "\ttail {name}"),
                None => jump(f, &self.name(symbol), size),
            },
            Inst::Call(symbol) if size == 4 => writeln!(f, "\tjal ra, {}", self.name(symbol)),
            Inst::Call(symbol) => writeln!(f, "\tcall {}", self.name(symbol)),
            Inst::Trap => writeln!(f, "\tjr zero"),
            plain => self.0.inst(f, plain, size),
        }
    }

    fn name(&self, symbol: Symbol) -> String {
        match symbol {
            Symbol::Data(id) => format!(".Lconstant{}", self.0.program.constants.starts[id]),
            Symbol::Variable(offset) => format!(".Lvariable{offset}"),
            _ => imported_name(symbol).map_or_else(|| self.0.name(symbol), str::to_owned),
        }
    }

    fn constants(&self, f: &mut Formatter) -> fmt::Result {
        let constants = &self.0.program.constants;
        let addresses: BTreeMap<u32, u32> = constants.addresses.iter().copied().collect();
        let labelled: BTreeSet<&u32> = constants.starts.iter().chain(addresses.values()).collect();
        writeln!(f, "\n\t.section .rodata\n\t.align 2")?;
        // A word of padding gives an empty object at the end something to label.
        let words = constants.bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word));
        for (at, word) in (0..).step_by(4).zip(words.chain([0])) {
            if labelled.contains(&at) {
                writeln!(f, ".Lconstant{at}:")?;
            }
            match addresses.get(&at) {
                Some(to) => writeln!(f, "\t.word .Lconstant{to}")?,
                None => writeln!(f, "\t.word {word}")?,
            }
        }
        Ok(())
    }
}

fn imported_name(symbol: Symbol) -> Option<&'static str> {
    if let Symbol::Helper(helper) = symbol { helper.imported_name() } else { None }
}

/// A far jump cannot be a `tail`, which would overwrite `t1`.
fn jump(f: &mut Formatter, to: &str, size: u32) -> fmt::Result {
    let scratch = Reg::SCRATCH;
    match size {
        4 => writeln!(f, "\tj {to}"),
        _ => writeln!(f, "\tlui {scratch}, %hi({to})\n\tjalr zero, %lo({to})({scratch})"),
    }
}
