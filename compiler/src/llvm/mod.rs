//! Prints a module as LLVM IR.
//!
//! The result has no undefined behaviour where the module has no fault: arithmetic wraps and shift
//! counts are masked. It names no target, so the RV64 form also runs on a 64-bit host under `lli`.
//!
//! Functions of the module become `@rx.NAME` and support code `@rt.NAME`, both internal. The I/O
//! builtins are only declared, and take and return C strings, so a line of input ends at a NUL.

mod data;
mod function;

use crate::ir::{Builtin, Def, Function, Module, Type};
use crate::target::Xlen;
use function::{FunctionPrinter, result_type};
use std::fmt::{self, Display, Formatter};

/// The I/O builtins on the C library of a 64-bit host, for `lli -extra-module`.
pub const RUNTIME: &str = include_str!("host.ll");

const PRELUDE: &str = include_str!("prelude.ll");
const FILL: &str = include_str!("fill.ll");
const HEAP: &str = include_str!("heap.ll");
const TEXTS: &str = include_str!("texts.ll");
const RV32_LAYOUT: &str = "e-m:e-p:32:32-i64:64-n32-S128";

/// The module as text that LLVM 19 accepts.
pub fn export(module: &Module) -> String {
    Export(module).to_string()
}

struct Export<'a>(&'a Module);

impl Display for Export<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let module = self.0;
        // LLVM's default layout has 64-bit pointers.
        if module.xlen == Xlen::X32 {
            writeln!(f, "target datalayout = \"{RV32_LAYOUT}\"\n")?;
        }
        for (id, object) in module.data.iter_enumerated() {
            data::write(f, id, object, module.xlen)?;
        }
        for function in module.functions.iter() {
            FunctionPrinter { module, function }.write(f)?;
        }
        let main = module.find("main").map(|id| &module.functions[id]);
        if let Some(main) = main.filter(|main| main.params().is_empty()) {
            let result = result_type(&main.results);
            writeln!(f, "\ndefine i32 @main() {{\n  call {result} @rx.main()\n  ret i32 0\n}}")?;
        }
        write_support(f, module)
    }
}

/// Declarations, and the support code that the module needs.
fn write_support(f: &mut Formatter, module: &Module) -> fmt::Result {
    let word = type_name(module.xlen.word());
    let mut include = |template: &str| write!(f, "\n{}", template.replace("WORD", word));
    include(PRELUDE)?;
    for ty in [Type::I32, Type::I64, Type::Ptr] {
        let fills = |function: &Function, def: &Def| match *def {
            Def::Fill { value, .. } => function.ty(value) == ty,
            _ => false,
        };
        if has_inst(module, fills) {
            include(&FILL.replace("CELL", type_name(ty)))?;
        }
    }
    if module.calls_builtin(|builtin| builtin == Builtin::Allocate) {
        include(HEAP)?;
    }
    if module.calls_builtin(|builtin| builtin != Builtin::Allocate && !is_direct(builtin)) {
        include(TEXTS)?;
    }
    Ok(())
}

fn has_inst(module: &Module, wanted: impl Fn(&Function, &Def) -> bool) -> bool {
    module.functions.iter().any(|code| code.insts().any(|inst| wanted(code, &code[inst])))
}

/// Whether a call goes straight to the runtime, with no text to convert.
fn is_direct(builtin: Builtin) -> bool {
    matches!(builtin, Builtin::PrintInt | Builtin::PrintlnInt | Builtin::GetInt | Builtin::Exit)
}

fn type_name(ty: Type) -> &'static str {
    if ty == Type::Bool { "i1" } else { ty.name() }
}

/// The type of a cell. A boolean takes a whole byte.
fn cell_type(ty: Type) -> &'static str {
    if ty == Type::Bool { "i8" } else { ty.name() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Edge, Op, Terminator};

    fn exported(function: Function) -> String {
        let mut module = Module::new(Xlen::X64);
        module.functions.push(function);
        export(&module)
    }

    #[test]
    fn shift_counts_are_masked_and_names_are_private() {
        let mut function = Function::new("memcpy".to_owned(), &[Type::I32; 2], &[Type::I32]);
        let args = function.params().to_vec();
        let shifted = function.append_op(Function::ENTRY, Op::Shl, &args, Type::I32);
        function[Function::ENTRY].end = Terminator::Return(smallvec::smallvec![shifted]);
        let text = exported(function);
        assert!(text.contains("define internal signext i32 @rx.memcpy("), "{text}");
        assert!(text.contains("%v2.count = and i32 %v1, 31"), "{text}");
        assert!(text.contains("%v2 = shl i32 %v0, %v2.count"), "{text}");
    }

    #[test]
    fn two_edges_to_one_block_get_distinct_predecessors() {
        let mut function = Function::new("f".to_owned(), &[Type::Bool], &[Type::I32]);
        let condition = function.params()[0];
        let join = function.add_block();
        let result = function.add_param(join, Type::I32);
        let edges = [7, 8].map(|number| Edge::new(join, &[function.constant(Type::I32, number)]));
        function[Function::ENTRY].end = Terminator::Branch(condition, edges);
        function[join].end = Terminator::Return(smallvec::smallvec![result]);
        let text = exported(function);
        assert!(text.contains("%v1 = phi i32 [ 7, %b0 ], [ 8, %b0.else ]"), "{text}");
    }
}
