//! Runs the code of a function beside its IR, a block at a time.
//!
//! A *cut* is a block and an address at which its code starts. Whenever the IR enters that block and the
//! machine is there, the cut's state says what registers and private words hold: the block's parameters,
//! where the map says, and whatever older terms every way there agrees on. From a cut, the machine
//! gets to the next one in finitely many steps, so it ends if the IR does. A block that ends the function
//! is no cut, and is run once for each edge to it.

use super::accesses::Progress;
use super::script::{Script, Stretch, Values};
use super::words::by_model;
use super::{HEAP_REGISTERS, Instruction, Linked, Operand, RA, SP, Translation, is_taken, result};
use crate::solver::{Consultant, Effort, Solver};
use crate::term::{Epoch, Kind, Term, Terms, within_budget};
use crate::{Doubt, Stuck};
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::{Block, Edge, FuncId, Function, Terminator, Value};
use rxc::riscv::{FunctionMap, Home};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

/// So small that no offset in a frame wraps.
const STACK_BYTES: u32 = 1 << 29;

/// Suggests what is equal. Each suggestion is checked.
pub trait Guide {
    /// The IR is about to compute these.
    fn expect(&mut self, terms: &Terms, results: &[Term]);
    /// One of them that the machine has just computed as `term`, or else `term`.
    fn rename(&mut self, solver: &mut Solver, term: Term) -> Term;
    /// The positions of the candidates that an address may equal, likeliest first.
    fn rank(&mut self, terms: &Terms, address: Term, candidates: &[Term]) -> Vec<usize>;
}

/// Where the code could not be shown to follow the IR.
#[derive(Clone, Debug)]
pub struct Rift {
    pub stuck: Stuck,
    pub address: u64,
}

/// What the machine holds. Of a register or a word that is missing, nothing is known.
#[derive(Clone)]
pub(super) struct Hart {
    pub pc: u64,
    pub held: BTreeMap<Home, Term>,
}

/// What an instruction has led to.
pub(super) enum Flow {
    Next,
    /// With its condition, and where it goes then.
    Branch(Term, u64),
    Return,
    Exit,
}

pub(super) struct Simulation<'a> {
    pub linked: &'a Linked<'a>,
    pub function: &'a Function,
    pub map: &'a FunctionMap,
    pub solver: Solver<'a>,
    pub guide: &'a mut dyn Guide,
    pub values: Values<'a>,
    /// What each register holds at the entry.
    pub entry: [Term; 32],
    /// The offsets of the slots, in order.
    pub slots: Vec<Range<i64>>,
    /// The leaves whose remainder modulo 8 is known.
    pub residues: FxHashMap<Term, i64>,
    pub callees: Vec<FuncId>,
    /// The instruction that is being run.
    address: u64,
    /// For each block: the moment before its leaves were made, and its script unless it is no cut.
    scripts: Vec<(Epoch, Option<Rc<Script>>)>,
    starts: FxHashSet<(u64, Block)>,
    homes: FxHashMap<Value, Home>,
    cuts: FxHashMap<(Block, u64), BTreeMap<Home, Term>>,
    /// The cuts that have not been run from since they last changed.
    pending: BTreeSet<(Block, u64)>,
}

/// The rule for the code of one function. `deadline` is in the processor time of this thread.
pub fn simulate<'l>(
    linked: &'l Linked<'l>,
    id: FuncId,
    (guide, consultant): (&mut dyn Guide, Box<dyn Consultant + '_>),
    deadline: Duration,
) -> Result<Translation<'l>, Rift> {
    let (mut function, map) =
        (Function::clone(&linked.module.functions[id]), &linked.map.functions[id]);
    function.tidy();
    let mut terms = Terms::new(linked.module.xlen, Default::default(), deadline);
    let entry: [Term; 32] = std::array::from_fn(|_| terms.symbol(linked.module.xlen.word()));
    let (slots, residues, callees, scripts, cuts, pending) = Default::default();
    let mut simulation = Simulation {
        values: Values::new(linked, &function, FxHashMap::default()),
        solver: Solver::new(terms, consultant),
        address: map.code.start,
        starts: map.starts.iter().copied().collect(),
        homes: map.homes.iter().copied().collect(),
        function: &function,
        linked,
        map,
        guide,
        entry,
        slots,
        residues,
        callees,
        scripts,
        cuts,
        pending,
    };
    match within_budget(|| simulation.run()) {
        Ok(()) => Ok(Translation { linked, id, callees: simulation.callees }),
        Err(stuck) => Err(Rift { stuck, address: simulation.address }),
    }
}

/// Fails with this claim unless it is true.
pub(super) fn require(is_true: bool, claim: &'static str) -> Result<(), Stuck> {
    is_true.then_some(()).ok_or(Stuck::unproved(claim, None))
}

impl Simulation<'_> {
    fn run(&mut self) -> Result<(), Stuck> {
        self.place_slots()?;
        let (function, terms) = (self.function, &mut self.solver.terms);
        let residues = FxHashMap::from_iter(self.map.residues.iter().copied());
        self.residues.insert(self.entry[SP], 0);
        for (block, data) in function.blocks.iter_enumerated() {
            let (epoch, is_cut) =
                (terms.epoch(), block == Function::ENTRY || !data.end.edges().is_empty());
            for &param in data.params.iter().filter(|_| is_cut) {
                let leaf = self.values.register(terms, param);
                self.residues.extend(residues.get(&param).map(|&it| (leaf, it.into())));
            }
            let first = Stretch::new(terms);
            self.scripts
                .push((epoch, is_cut.then(|| self.values.script(terms, block, first).into())));
        }
        let start = (Function::ENTRY, self.map.code.start);
        let held = self.at_entry();
        self.cuts.insert(start, held);
        self.pending.insert(start);
        while let Some(cut @ (block, pc)) = self.pending.pop_first() {
            let script = self.scripts[block.index()].1.clone().expect("a cut has a script");
            self.run_block(block, &script, Hart { pc, held: self.cuts[&cut].clone() })?;
        }
        Ok(())
    }

    /// Slots lie in the frame, aligned and apart.
    fn place_slots(&mut self) -> Result<(), Stuck> {
        require(self.map.frame < STACK_BYTES, "the frame fits into the stack of 512 MiB")?;
        let (mut addresses, mut free) = (FxHashMap::default(), -i64::from(self.map.frame));
        let mut placed = self.map.slots.clone();
        placed.sort_by_key(|&(slot, offset)| {
            (offset, self.function.slots.get(slot).map(|it| it.size))
        });
        for (slot, offset) in placed {
            let data = self.function.slots.get(slot).filter(|it| offset % i64::from(it.align) == 0);
            let end = data.map_or(1, |it| offset.saturating_add(it.size.into()));
            require(free <= offset && end <= 0, "the slots are aligned, apart and in the frame")?;
            addresses.insert(slot, self.solver.terms.plus(self.entry[SP], offset));
            self.slots.extend((offset < end).then_some(offset..end));
            free = end;
        }
        self.values = Values::new(self.linked, self.function, addresses);
        Ok(())
    }

    fn run_block(&mut self, block: Block, script: &Script, mut hart: Hart) -> Result<(), Stuck> {
        self.solver.terms.check_budget()?;
        self.guide.expect(&self.solver.terms, &script.results);
        let knowledge = self.solver.knowledge();
        let mut progress = Progress::new(script, &mut self.solver);
        let end = &self.function[block].end;
        let flow = loop {
            let goes_by_itself = matches!(end, Terminator::Jump(_) | Terminator::Unreachable);
            match progress.is_finished() && goes_by_itself {
                true => break Flow::Next,
                false => match self.step(&mut hart, &mut progress)? {
                    Flow::Next => {}
                    flow => break flow,
                },
            }
        };
        match (flow, end) {
            (Flow::Exit, _) | (Flow::Next, Terminator::Unreachable) => {}
            _ if !progress.is_finished() => return Err(progress.left_undone()),
            (Flow::Next, Terminator::Jump(edge)) => self.follow(edge, hart, progress)?,
            (Flow::Branch(is_taken, to), Terminator::Branch(condition, edges)) => {
                let condition = self.values.term(&mut self.solver.terms, *condition);
                let conditions = [condition, self.solver.terms.not(condition)];
                let taken = self.find_equal(is_taken, &conditions);
                let taken =
                    taken.ok_or(Stuck::unproved("the branch goes where the IR's does", None))?;
                for nth in (0..2).filter(|&nth| conditions[nth] != Term::FALSE) {
                    let pc = if nth == taken { to } else { hart.pc };
                    self.follow(&edges[nth], Hart { pc, ..hart.clone() }, progress.clone())?;
                }
            }
            (Flow::Return, Terminator::Return(results)) => self.leave(&hart, results)?,
            _ => require(false, "the block ends as the IR's does")?,
        }
        self.solver.return_to(knowledge);
        Ok(())
    }

    /// Runs the machine to the start of the block that the IR goes to.
    fn follow(&mut self, edge: &Edge, mut hart: Hart, mut progress: Progress) -> Result<(), Stuck> {
        let (block, params) = (edge.block, &self.function[edge.block].params);
        if self.scripts[block.index()].1.is_none() {
            let terms = &mut self.solver.terms;
            for (&param, &arg) in params.iter().zip(&edge.args) {
                let term = self.values.term(terms, arg);
                self.values.bind(param, term);
            }
            let mut script = self.values.script(terms, block, progress.stretch().clone());
            script.results.splice(..0, progress.script.results.iter().copied());
            return self.run_block(block, &script, hart);
        }
        while !self.starts.contains(&(hart.pc, block)) {
            let goes_on = matches!(self.step(&mut hart, &mut progress)?, Flow::Next);
            require(goes_on, "the code goes on to the block that the IR does")?;
        }
        self.address = hart.pc;
        let mut arrived = Vec::new();
        for (&param, &arg) in params.iter().zip(&edge.args) {
            let [leaf, passed] =
                [param, arg].map(|it| self.values.register(&mut self.solver.terms, it));
            let residue = self.residues.get(&leaf).copied();
            require(
                residue.is_none_or(|it| self.residue(passed) == Some(it)),
                "a parameter stays aligned",
            )?;
            if let Some(&home) = self.homes.get(&param) {
                let found = self.read(&hart, home);
                self.insist(
                    [found, passed],
                    "a parameter of the next block is in its place",
                    Some(arg),
                )?;
                arrived.push((home, leaf));
            }
        }
        // The block is about to give its own leaves new values.
        hart.held
            .retain(|_, &mut it| self.solver.terms.predates(it, self.scripts[block.index()].0));
        hart.held.extend(arrived);
        let (cut, mut is_new) = ((block, hart.pc), false);
        let known = self.cuts.entry(cut).or_insert_with(|| {
            is_new = true;
            hart.held.clone()
        });
        let count = known.len();
        known.retain(|home, term| hart.held.get(home) == Some(term));
        self.pending.extend((is_new || known.len() < count).then_some(cut));
        Ok(())
    }

    fn step(&mut self, hart: &mut Hart, progress: &mut Progress) -> Result<Flow, Stuck> {
        (self.address, hart.pc, progress.steps) =
            (hart.pc, hart.pc.wrapping_add(4), progress.steps + 1);
        let is_near = self.map.code.contains(&self.address)
            && progress.steps <= (self.map.code.end - self.map.code.start) / 4;
        require(is_near, "the code stays in its function, and loops only where the IR does")?;
        let instruction = self.linked.image.instruction(self.address);
        match instruction.ok_or(Stuck::unproved("this is an instruction of the target", None))? {
            Instruction::Compute { op, rd, rs1, second } => {
                let second = match second {
                    Operand::Register(rs2) => self.get(hart, rs2),
                    Operand::Immediate(number) => self.solver.terms.word(number),
                };
                let operands = [self.get(hart, rs1), second];
                let term = by_model(&mut self.solver, operands, |[a, b]| result(op, a, b));
                self.set_computed(hart, rd, term)?;
            }
            Instruction::Constant { rd, value } => {
                let term = self.solver.terms.word(value);
                self.set(hart, rd, term)?;
            }
            Instruction::Load { bytes, rd, base, offset } => {
                let address = self.displaced(hart, base, offset);
                let term = self.load(hart, progress, address, bytes)?;
                self.set(hart, rd, term)?;
            }
            Instruction::Store { bytes, rs, base, offset } => {
                let (address, value) = (self.displaced(hart, base, offset), self.get(hart, rs));
                self.store(hart, progress, (address, bytes), value)?;
            }
            Instruction::Branch { condition, rs1, rs2, to } => {
                let operands = [rs1, rs2].map(|it| self.get(hart, it));
                let term = by_model(&mut self.solver, operands, |[a, b]| is_taken(condition, a, b));
                return Ok(Flow::Branch(term, to));
            }
            Instruction::Jump { link, base, offset } => {
                let (mut to, back) =
                    (self.displaced(hart, base, offset), self.solver.terms.word(hart.pc as i64));
                self.set(hart, link, back)?;
                if let Some(callee) = self.callee_at(to, progress) {
                    to = self.get(hart, RA);
                    if self.call(hart, progress, callee)? {
                        return Ok(Flow::Exit);
                    }
                }
                if to == self.entry[RA] {
                    return Ok(Flow::Return);
                }
                let to = self.solver.terms.as_constant(to);
                hart.pc = to.ok_or(Stuck::unproved(
                    "the jump goes to known code, or to the return address",
                    None,
                ))? as u64;
            }
        }
        Ok(Flow::Next)
    }

    pub fn read(&mut self, hart: &Hart, home: Home) -> Term {
        let terms = &mut self.solver.terms;
        match hart.held.get(&home) {
            _ if home == Home::Register(0) => terms.word(0),
            Some(&term) => term,
            None => terms.symbol(terms.xlen().word()),
        }
    }

    pub fn get(&mut self, hart: &Hart, register: usize) -> Term {
        self.read(hart, Home::Register(register))
    }

    pub fn set(&mut self, hart: &mut Hart, register: usize, term: Term) -> Result<(), Stuck> {
        hart.held.extend((register != 0).then_some((Home::Register(register), term)));
        require(!HEAP_REGISTERS.contains(&register), "`gp` and `tp` are left to the runtime")
    }

    /// Takes the IR's term for the result, so that differences in form do not pile up.
    pub fn set_computed(
        &mut self,
        hart: &mut Hart,
        register: usize,
        term: Term,
    ) -> Result<(), Stuck> {
        let renamed = self.guide.rename(&mut self.solver, term);
        let is_equal =
            renamed != term && self.solver.equal(Term::TRUE, term, renamed, Effort::Need);
        self.set(hart, register, if is_equal { renamed } else { term })
    }

    fn displaced(&mut self, hart: &Hart, base: usize, offset: i64) -> Term {
        let base = self.get(hart, base);
        self.solver.terms.plus(base, offset)
    }

    /// The position of a candidate that is shown to equal the term.
    pub fn find_equal(&mut self, term: Term, candidates: &[Term]) -> Option<usize> {
        candidates.iter().position(|&it| it == term).or_else(|| {
            let ranked = self.guide.rank(&self.solver.terms, term, candidates);
            [Effort::Need, Effort::Must].into_iter().find_map(|effort| {
                let mut is_equal = |it| self.solver.equal(Term::TRUE, term, it, effort);
                ranked
                    .iter()
                    .copied()
                    .find(|&nth| candidates.get(nth).is_some_and(|&it| is_equal(it)))
            })
        })
    }

    pub fn insist(
        &mut self,
        pair: [Term; 2],
        claim: &'static str,
        inst: Option<Value>,
    ) -> Result<(), Stuck> {
        self.solver.insist(Term::TRUE, pair, Effort::Must, claim).map_err(|stuck| match stuck {
            Stuck::Unproved(doubt) => Stuck::Unproved(Doubt { inst, ..doubt }),
            other => other,
        })
    }

    /// The remainder modulo 8, if the form of the term shows it.
    pub fn residue(&self, term: Term) -> Option<i64> {
        let node = &self.solver.terms[term];
        match &node.kind {
            Kind::Const(number) => Some(number & 7),
            Kind::Sum(factors) => {
                let mut addends = node.args.iter().zip(factors.iter()).filter(|it| it.1 & 7 != 0);
                addends.try_fold(factors[node.args.len()] & 7, |sum, (&atom, factor)| {
                    Some((sum + (factor & 7) * self.residue(atom)?) & 7)
                })
            }
            _ => self.residues.get(&term).copied(),
        }
    }
}
