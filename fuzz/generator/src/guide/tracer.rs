//! Tells the variants of a transformation apart, without knowing the pass.
//!
//! A safety condition mostly matters in a rare variant only, as when what is hoisted is a call. So a
//! run of the pass leaves *marks*: which sorts of instructions it moved, removed, rewrote or added,
//! which others share a loop with those, and which of its own code ran, if that can be known.

use super::coverage;
use crate::choices::scramble;
use rxc::ir::{Block, Builtin, Callee, Def, Function, Module, Value};
use rxc::opt::{Observer, Pass, Subject};
use std::collections::{BTreeMap, BTreeSet};

/// Watches a pipeline for the runs of one pass.
pub struct Tracer<'a> {
    pass: &'a str,
    before: Vec<Function>,
    marks: BTreeSet<u32>,
}

#[derive(Clone, Copy)]
enum Fate {
    Nearby,
    Moved,
    Removed,
    Rewritten,
    Added,
}

impl<'a> Tracer<'a> {
    /// For the pass of this name.
    pub fn new(pass: &'a str) -> Tracer<'a> {
        Tracer { pass, before: Vec::new(), marks: BTreeSet::new() }
    }

    /// What it has seen, for [`Focus::signal`](super::Focus::signal).
    pub fn into_marks(self) -> BTreeSet<u32> {
        self.marks
    }

    /// Each fate of a sort of instruction is a mark, and so is each of those with one that was changed.
    fn compare(&mut self, old: &Function, new: &Function, module: &Module) {
        let [was, is] = [old, new].map(positions);
        let (mut fates, mut touched) = (BTreeSet::new(), BTreeSet::new());
        let mut note = |function, inst, fate: Fate| {
            fates.extend(sort(function, inst, module).map(|it| it << 3 | fate as u64));
        };
        for (&inst, &(block, position)) in &was {
            let fate = match is.get(&inst) {
                None => Fate::Removed,
                Some(now) if now.1 != position => Fate::Moved,
                Some(_) if old[inst] != new[inst] => Fate::Rewritten,
                Some(_) => continue,
            };
            note(old, inst, fate);
            touched.insert(block);
        }
        for (&inst, &(block, _)) in &is {
            match was.get(&inst) {
                None => note(new, inst, Fate::Added),
                Some(then) if old[then.0].insts != new[block].insts => _ = touched.insert(then.0),
                Some(_) => {}
            }
        }
        let loops = old.loops();
        for block in touched {
            let around =
                loops.innermost(block).map_or(std::slice::from_ref(&block), |it| &loops[it].blocks);
            let stays = |inst: &&Value| is.get(inst).is_some_and(|now| now.1 == was[inst].1);
            around
                .iter()
                .flat_map(|&it| &old[it].insts)
                .filter(stays)
                .for_each(|&it| note(old, it, Fate::Nearby));
        }
        let changed = fates
            .iter()
            .filter(|&it| ![Fate::Nearby, Fate::Added].iter().any(|&fate| it & 7 == fate as u64));
        for partner in changed.chain([&u64::MAX]) {
            self.marks.extend(fates.iter().map(|it| scramble(partner << 16 | it) as u32));
        }
    }
}

/// For each instruction its block, and what stays the same unless it moves: how deep in loops it is, and
/// whether its block has as many parameters.
fn positions(function: &Function) -> BTreeMap<Value, (Block, [usize; 2])> {
    let loops = function.loops();
    let of_block = |block: Block| {
        let position = [loops.around(block).count(), function[block].params.len()];
        function[block].insts.iter().map(move |&inst| (inst, (block, position)))
    };
    function.blocks.indices().flat_map(of_block).collect()
}

/// `None` for what no condition is about.
fn sort(function: &Function, inst: Value, module: &Module) -> Option<u64> {
    let of_address = |address: Value| match function[address] {
        Def::Element { index, .. } if function[index] == Def::Param => 0,
        Def::Element { index, .. } if let Def::Op(_, [narrow, ..]) = function[index] => {
            1 + u64::from(
                function[narrow] != Def::Param || function.ty(narrow) == function.ty(index),
            )
        }
        Def::Param => 3,
        _ => 4,
    };
    Some(match &function[inst] {
        Def::Load { address, .. } => of_address(*address),
        Def::Store { address, .. } => 5 + of_address(*address),
        Def::Fill { .. } | Def::Copy(_) => 10,
        Def::Op(..) if !function.is_speculatable(inst) => 11,
        Def::Call(call) if matches!(call.callee, Callee::Builtin(_)) => 12,
        Def::Call(_) => {
            let callee = &module.functions[function.callee(inst)?];
            let has =
                |test: fn(&Def) -> bool| u64::from(callee.insts().any(|it| test(&callee[it])));
            let exits = has(
                |it| matches!(it, Def::Call(it) if it.callee == Callee::Builtin(Builtin::Exit)),
            );
            16 + 4 * exits
                + 2 * has(|it| matches!(it, Def::Call(_)))
                + has(|it| matches!(it, Def::Store { .. }))
        }
        _ => return None,
    })
}

impl Observer for Tracer<'_> {
    fn before(&mut self, pass: &Pass, subject: Subject) {
        if pass.name == self.pass {
            if let Subject::Ir(module) = subject {
                self.before.clone_from(&module.functions.raw);
            }
            coverage::take();
        }
    }

    fn after(&mut self, pass: &Pass, subject: Subject, changed: bool) -> Result<(), String> {
        if pass.name != self.pass {
            return Ok(());
        }
        self.marks.extend(coverage::take());
        // A pass may have left what no analysis can read.
        if let (Subject::Ir(module), true) = (subject, changed)
            && rxc::ir::check(module).is_ok()
        {
            for old in std::mem::take(&mut self.before) {
                let new = module.functions.iter().find(|it| it.name == old.name);
                new.into_iter().for_each(|new| self.compare(&old, new, module));
            }
        }
        Ok(())
    }
}
