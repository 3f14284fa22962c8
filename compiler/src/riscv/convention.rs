//! How the program's functions call each other. Only `main` and the runtime meet outside code, so
//! the others depart from the psABI where that saves loads and stores.
//!
//! A function outside any recursion does not save the first few `s` registers: its callers know
//! which it changes, and a recursion saves none that its callees change anyway.
//!
//! A parameter that a recursion only hands on is *anchored*: it travels in one of the last `s`
//! registers, which nothing in the recursion writes, so no level has to save it.

use super::located::Location;
use super::{Inst, Reg, Symbol};
use crate::context::Context;
use crate::ir::{CallGraph, Def, FuncId, Module};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const UNSAVED: [Reg; 6] = [Reg::S0, Reg::S1, Reg::S2, Reg::S3, Reg::S4, Reg::S5];
const ANCHORS: [Reg; 6] = [Reg::S11, Reg::S10, Reg::S9, Reg::S8, Reg::S7, Reg::S6];
/// Later parameters are not considered, which keeps the search linear.
const MOST_CANDIDATES: usize = 16;

/// The positions of the arguments that are anchored, and their registers.
#[derive(Clone, Debug, Default)]
pub struct Anchors(SmallVec<[(usize, Reg); 2]>);

impl Anchors {
    pub fn iter(&self) -> impl Iterator<Item = (usize, Reg)> {
        self.0.iter().copied()
    }

    pub fn of(&self, nth: usize) -> Option<Reg> {
        self.iter().find(|&(position, _)| position == nth).map(|(_, reg)| reg)
    }

    pub fn mask(&self) -> u32 {
        self.iter().fold(0, |mask, (_, reg)| mask | reg.mask())
    }

    /// Where the nth argument or result travels. `on_stack` is `Incoming` or `Outgoing`.
    pub fn location(&self, nth: usize, on_stack: fn(u32) -> Location) -> Location {
        match self.of(nth).or(Reg::ARGUMENTS.get(nth).copied()) {
            Some(reg) => Location::Reg(reg),
            None => on_stack((nth - Reg::ARGUMENTS.len()) as u32),
        }
    }
}

/// What one function and its callers agree on.
#[derive(Clone, Debug)]
pub struct Convention {
    pub anchors: Anchors,
    /// The registers that a call may change. Until the function is compiled, those that it may use
    /// without saving them.
    pub clobbers: u32,
}

pub struct Conventions(IndexVec<FuncId, Convention>);

impl std::ops::Index<FuncId> for Conventions {
    type Output = Convention;

    fn index(&self, id: FuncId) -> &Convention {
        &self.0[id]
    }
}

impl Conventions {
    /// The psABI for every function.
    pub fn standard(module: &Module) -> Conventions {
        let standard = Convention { anchors: Anchors::default(), clobbers: Reg::CALLER_SAVED };
        Conventions(index_vec![standard; module.functions.len()])
    }

    /// Chooses for a group of the call graph whose callees have been compiled.
    pub fn tailor(
        &mut self,
        module: &Module,
        graph: &CallGraph,
        group: &[FuncId],
        context: &mut Context,
    ) {
        if !graph.is_recursive(group[0]) {
            if context.spend("leave registers unsaved") {
                self.0[group[0]].clobbers |= UNSAVED.iter().fold(0, |all, it| all | it.mask());
            }
            return;
        }
        // A function in between saves the anchors that it sets, so only direct callees matter.
        let callees = group.iter().flat_map(|&id| &graph.callees[id]).map(|&id| &self[id]);
        let (clobbers, taken) = callees.fold((0, 0), |(clobbers, taken), callee| {
            (clobbers | callee.clobbers, taken | callee.anchors.mask())
        });
        group.iter().for_each(|&id| self.0[id].clobbers |= clobbers);
        let mut free = ANCHORS.into_iter().filter(|reg| taken & reg.mask() == 0);
        for nth in 0..module.functions[group[0]].params().len().min(MOST_CANDIDATES) {
            if let Some(positions) = handed_on(module, graph, group[0], nth)
                && positions.iter().all(|(&id, &nth)| self[id].anchors.of(nth).is_none())
                && let Some(reg) = free.next()
                && context.spend("anchor a parameter")
            {
                positions.into_iter().for_each(|(id, nth)| self.0[id].anchors.0.push((nth, reg)));
            }
        }
    }

    /// Notes what the finished code of a function really changes.
    pub fn narrow(&mut self, id: FuncId, insts: &[Inst]) {
        let changed = insts.iter().map(|inst| match inst.callee() {
            Some(Symbol::Function(callee)) => self[callee].clobbers,
            Some(Symbol::Helper(helper)) => helper.clobbers(),
            _ => inst.written().map_or(0, Reg::mask),
        });
        self.0[id].clobbers &= changed.fold(Reg::SCRATCH.mask(), |all, mask| all | mask);
    }
}

/// For each function of a recursion, the position at which it gets the nth parameter of `first`,
/// if every call within the recursion passes that on unchanged.
fn handed_on(
    module: &Module,
    graph: &CallGraph,
    first: FuncId,
    nth: usize,
) -> Option<FxHashMap<FuncId, usize>> {
    let mut positions = FxHashMap::from_iter([(first, nth)]);
    let mut pending = vec![first];
    while let Some(caller) = pending.pop() {
        let function = &module.functions[caller];
        let param = function.params()[positions[&caller]];
        for inst in function.insts() {
            let callee = function.callee(inst).filter(|&it| graph.same_group(first, it));
            let (Some(callee), Def::Call(call)) = (callee, &function[inst]) else { continue };
            let found = call.args.iter().position(|&it| it == param)?;
            let position = *positions.entry(callee).or_insert_with(|| {
                pending.push(callee);
                found
            });
            if call.args[position] != param {
                return None;
            }
        }
    }
    Some(positions)
}
