//! A linked program: the module's routines, the part of the runtime that they use, and the data.

use super::data::Constants;
use super::platform::Platform;
use super::runtime::Runtime;
use super::{Helper, Inst, Symbol, relax};
use crate::ir::{Data, DataId};
use crate::target::Target;
use index_vec::IndexVec;
use std::ops::Range;

/// A finished function: physical registers only, prologue and epilogues included.
#[derive(Clone, Debug)]
pub struct Routine {
    /// The name of the function in the module.
    pub name: String,
    /// Its code.
    pub insts: Vec<Inst>,
}

/// Machine code that is ready to be written as an executable or as assembly.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) target: Target,
    pub(super) platform: Platform,
    /// The code of all pieces, with labels renumbered to be distinct.
    pub(super) insts: Vec<Inst>,
    /// Where each instruction lies in the text section, and then where that ends.
    pub(super) offsets: Vec<u32>,
    /// The module's functions in order, then the helpers.
    pub(super) pieces: Vec<Piece>,
    pub(super) constants: Constants,
    /// The instruction that defines each label.
    labels: Vec<Option<usize>>,
    /// The piece of each helper that is linked.
    helpers: Vec<Option<usize>>,
    main: Option<usize>,
}

/// One routine's share of the code.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub owner: Owner,
    pub insts: Range<usize>,
}

/// Where a piece comes from.
#[derive(Clone, Debug)]
pub(super) enum Owner {
    Function(String),
    Helper(Helper),
}

/// What is being written, which decides who gets the names that the outside world looks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    /// `main` is the module's, so that tools which count from `main` leave start-up out.
    Executable,
    /// `main` is the start-up code, so that the program gets its own stack under a C library too.
    Assembly,
    /// The runtime alone, with the names and conventions of C.
    Library,
    /// As `Assembly`, but no other name can meet one of a runtime that a judge links in.
    Reimu,
}

impl Owner {
    /// The symbol's name in two parts. The prefixes keep users' names apart from all others.
    pub fn name(&self, output: Output) -> (&'static str, &str) {
        match self {
            Owner::Function(name) if name == "main" && output == Output::Executable => ("", "main"),
            Owner::Function(name) => ("rx.", name.as_str()),
            Owner::Helper(helper) => match (helper.name(), helper.c_name(), output) {
                ("start", _, Output::Assembly | Output::Reimu) => ("", "main"),
                ("start", ..) => ("", "_start"),
                (_, Some(name), _) => ("", name),
                (name, _, Output::Reimu) => ("rt.", name),
                (name, ..) if helper.is_observable() && output != Output::Library => ("", name),
                (name, ..) => ("rt.", name),
            },
        }
    }
}

impl Program {
    /// Links one routine for each function of a module, in the module's order.
    ///
    /// # Panics
    /// If none is named `main`, or if one goes to a label that it does not define.
    pub(super) fn new(
        platform: Platform,
        target: Target,
        routines: Vec<Routine>,
        data: &IndexVec<DataId, Data>,
    ) -> Program {
        let mut program = Program::empty(platform, target, data);
        program.main = routines.iter().position(|routine| routine.name == "main");
        assert!(program.main.is_some(), "a program needs a function named `main`");
        let length: usize = routines.iter().map(|routine| routine.insts.len()).sum();
        program.insts.reserve(length);
        for Routine { name, insts } in routines {
            program.add(Owner::Function(name), &insts);
        }
        program.link(Helper::start(target.xlen).on(platform))
    }

    /// The start-up code and the C interface of the runtime, with no `main`.
    pub(super) fn library(target: Target) -> Program {
        let platform = Platform::Library(target.xlen);
        let exported = Helper::all_on(platform).filter(|helper| helper.c_name().is_some());
        let start = Helper::start(target.xlen).on(platform);
        Program::empty(platform, target, &IndexVec::new()).link(exported.chain(start))
    }

    fn empty(platform: Platform, target: Target, data: &IndexVec<DataId, Data>) -> Program {
        Program {
            target,
            platform,
            insts: Vec::new(),
            offsets: Vec::new(),
            pieces: Vec::new(),
            constants: Constants::new(data, target.xlen),
            labels: Vec::new(),
            helpers: vec![None; Runtime::of(platform).routines.len()],
            main: None,
        }
    }

    /// Adds `roots` and every helper that something calls, then lays the code out.
    pub(super) fn link(mut self, roots: impl IntoIterator<Item = Helper>) -> Program {
        for root in roots {
            self.require(root);
        }
        let mut scanned = 0;
        while scanned < self.insts.len() {
            if let Some(Symbol::Helper(helper)) = self.insts[scanned].callee() {
                self.require(helper);
            }
            scanned += 1;
        }
        self.offsets = relax::offsets(&self.insts, |inst| self.destination(inst));
        self
    }

    fn require(&mut self, helper: Helper) {
        if self.helpers[helper.index()].is_none() && helper.imported_name().is_none() {
            self.helpers[helper.index()] = Some(self.pieces.len());
            self.add(Owner::Helper(helper), helper.insts());
        }
    }

    fn add(&mut self, owner: Owner, insts: &[Inst]) {
        let (start, first_label) = (self.insts.len(), self.labels.len() as u32);
        self.insts.extend_from_slice(insts);
        for (at, inst) in self.insts.iter_mut().enumerate().skip(start) {
            let defines = matches!(inst, Inst::Label(_));
            let Some(label) = inst.label_mut() else { continue };
            label.0 += first_label;
            let index = label.0 as usize;
            if index >= self.labels.len() {
                self.labels.resize(index + 1, None);
            }
            if defines {
                self.labels[index] = Some(at);
            }
        }
        self.pieces.push(Piece { owner, insts: start..self.insts.len() });
    }

    /// The code that a symbol names, if that is in this program.
    pub(super) fn piece(&self, symbol: Symbol) -> Option<&Piece> {
        let index = match symbol {
            Symbol::Function(function) => function.index(),
            Symbol::Helper(helper) => self.helpers[helper.index()]?,
            Symbol::Main => self.main?,
            Symbol::Data(_) | Symbol::Variable(_) => return None,
        };
        Some(&self.pieces[index])
    }

    /// The index of the instruction that a branch, jump or call goes to.
    #[inline]
    pub(super) fn destination(&self, inst: Inst) -> Option<usize> {
        match inst {
            Inst::Branch { label, .. } | Inst::Jump(label) => {
                Some(self.labels[label.0 as usize].expect("every label is defined"))
            }
            _ => Some(self.piece(inst.callee()?)?.insts.start),
        }
    }

    /// The bytes that the instruction at this index takes.
    #[inline]
    pub(super) fn size_at(&self, at: usize) -> u32 {
        self.offsets[at + 1] - self.offsets[at]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Builtin;

    fn names(output: Output) -> Vec<String> {
        let print = Symbol::Helper(Helper::builtin(Builtin::PrintInt, Target::RV64IM.xlen));
        let routines = ["main", "printInt", "_start", "exit", "a0", "rt.flush"]
            .map(|name| Routine { name: name.to_owned(), insts: vec![Inst::TailCall(print)] });
        let program = Program::new(
            Platform::Linux(Target::RV64IM.xlen),
            Target::RV64IM,
            routines.to_vec(),
            &IndexVec::new(),
        );
        let parts = program.pieces.iter().map(|piece| piece.owner.name(output));
        parts.map(|(prefix, name)| format!("{prefix}{name}")).collect()
    }

    #[test]
    fn users_names_clash_with_nothing() {
        for output in [Output::Executable, Output::Assembly] {
            let names = names(output);
            let count = |wanted: &str| names.iter().filter(|name| *name == wanted).count();
            assert!(names.iter().all(|name| count(name.as_str()) == 1), "{names:?}");
            assert_eq!([count("main"), count("printInt"), count("a0")], [1, 1, 0]);
        }
    }

    #[test]
    fn only_used_helpers_are_linked() {
        let names = names(Output::Executable);
        assert!(names.iter().any(|name| name == "rt.flush"));
        assert!(!names.iter().any(|name| name == "getInt" || name == "rt.copyWords"));
    }
}
