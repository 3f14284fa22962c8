//! Hands the kernel wrong plans, pairings, invariants and theorems. Each test also has the right one,
//! to show that only the mistake is in the way.

mod claims;
mod closed;
mod induction;
mod machine;
mod memory;
mod parameters;
mod spelled;
mod steps;
mod theorems;

use rxc::ir::{Block, Module};
use rxkernel::code::{Bodies, Callers, Modules, Plan, Treatment};
use rxkernel::formula::{Encoding, Exam, Valid};
use rxkernel::meaning::{Adviser, Invocation, Moment};
use rxkernel::solver::{Consultant, Effort, Inquiry, Slice, Solver};
use rxkernel::term::Term;
use rxkernel::{Proof, Side, Theorem};
use std::time::Duration;

/// Lines may be joined by `; `.
fn module(text: &str) -> Module {
    rxc::ir::parse(&format!("rxir 1 rv32\n{}\n", text.replace("; ", "\n"))).unwrap()
}

fn examine(claim: &rxkernel::formula::Claim, encoding: Encoding) -> Option<Valid> {
    let mut exam = Exam::new(claim, encoding)?;
    exam.ask(Duration::from_secs(60));
    exam.finish()
}

/// Shows z3 everything.
struct Frank;

impl Consultant for Frank {
    fn consult(&mut self, inquiry: &mut Inquiry, _: Effort) -> Option<Valid> {
        let (question, facts) = (inquiry.question(), inquiry.facts());
        let roots = facts.iter().flat_map(|it| [it.guard, it.condition]).chain([
            question.guard,
            question.left,
            question.right,
        ]);
        let all = || inquiry.terms.cone(roots.clone(), |_| false).into_iter().collect();
        let slice = Slice { kept: all(), opened: all() };
        examine(inquiry.pose(&slice, &Vec::from_iter(0..facts.len())), Encoding::BitVectors)
    }
}

/// Says nothing or, if it lies, that the new function does whatever the old one did last.
#[derive(Default)]
struct Whisper {
    lies: bool,
    term: Option<Term>,
    call: Option<Invocation>,
}

impl Adviser for Whisper {
    fn replacement(&mut self, _: &mut Solver, moment: &Moment, term: Term) -> Term {
        if moment.side == Side::Before {
            self.term = Some(term);
        }
        self.term.filter(|_| self.lies).unwrap_or(term)
    }

    fn precedents(&mut self, _: &mut Solver, _: Side, _: &Invocation) -> Vec<(Invocation, Effort)> {
        self.call.iter().filter(|_| self.lies).map(|it| (it.clone(), Effort::Must)).collect()
    }

    fn called(&mut self, side: Side, call: &Invocation) {
        if side == Side::Before {
            self.call = Some(call.clone());
        }
    }
}

const KEEP: Plan =
    Plan { treat: &|_, _, _| Treatment::Keep, as_recursion: false, spells_out: false };

fn start<'a, 'm>(bodies: &'a Bodies<'m>) -> Proof<'a, 'm> {
    Proof::new(bodies, &Default::default(), None, Box::new(Frank), Duration::MAX)
}

/// Runs what waits at blocks that `is_held` does not pick.
fn run(proof: &mut Proof, side: Side, adviser: &mut Whisper, is_held: impl Fn(Block) -> bool) {
    for _ in 0..40 {
        let Some(block) = proof.frontier(side).blocks().find(|&it| !is_held(it)) else { break };
        proof.step(side, block, adviser).unwrap();
    }
}

fn conclude<'m>(proof: &mut Proof<'_, 'm>, adviser: &mut Whisper) -> Option<Theorem<'m>> {
    Side::BOTH.into_iter().for_each(|side| run(proof, side, adviser, |_| false));
    proof.finish(adviser, Effort::Must).ok()?.theorem
}

/// Whether `work` gets a theorem about `f` out of two modules.
fn proves(texts: [&str; 2], plan: &Plan, work: impl FnOnce(&Bodies) -> bool) -> bool {
    let [old, new] = texts.map(module);
    let modules = Modules::new([&old, &new], Callers::Any).unwrap();
    Bodies::new(&modules, "f", plan).is_ok_and(|bodies| work(&bodies))
}

fn plainly(bodies: &Bodies) -> bool {
    conclude(&mut start(bodies), &mut Whisper::default()).is_some()
}
