//! Proves an allocation right: on every path, each use reads the value that the code names.
//!
//! It trusts none of the allocator's analyses. Going backwards (after Rideau and Leroy), it keeps
//! the *needs* of what follows: this location must hold that value. A use adds a need, a move
//! passes it to the move's source, and a definition must meet it. Two different needs for one
//! location, or one that is left at the entry, show a path on which a use goes wrong.

use super::code::{Code, CodeBlock, Constant, End, Instr, Source};
use super::convention::Anchors;
use super::located::{Located, LocatedBlock, Location, Step};
use super::{Inst, Reg};
use crate::ir::{Block, Function};
use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

type Checked = Result<(), String>;

pub fn check(code: &Code, located: &Located) -> Checked {
    let mut checker = Checker { code, meanings: meanings(code), needs: Needs::default() };
    let mut at_entry: IndexVec<Block, Vec<(Location, Source)>> =
        index_vec![Vec::new(); code.blocks.len()];
    let mut grew_in = index_vec![0; code.blocks.len()];
    // Needs only grow. Another round is due when a block has grown that a later one leads to.
    for round in 1.. {
        let mut is_stale = false;
        for (id, block) in code.blocks.iter_enumerated().rev() {
            let has_news = |next: &super::code::Successor| {
                grew_in[next.block] + usize::from(next.block <= id) >= round
            };
            if round > 1 && !block.end.successors().iter().any(has_news) {
                continue;
            }
            let outcome =
                checker.block(block, &located.blocks[id], &at_entry, id == Function::ENTRY);
            outcome.map_err(|problem| format!("block {}: {problem}", id.index()))?;
            let needs = checker.needs.take();
            if needs.len() > at_entry[id].len() {
                (at_entry[id], grew_in[id], is_stale) = (needs, round, true);
            }
        }
        if !is_stale {
            break;
        }
    }
    match at_entry[Function::ENTRY].first() {
        Some((location, value)) => {
            Err(format!("{location:?} is read as {value:?} but never written"))
        }
        None => Ok(()),
    }
}

/// What each register stands for. A copy means what its source means, wherever both exist.
fn meanings(code: &Code) -> Vec<Source> {
    let mut meanings: Vec<Source> =
        (0..code.registers).map(|number| Source::Reg(Reg(number))).collect();
    for instr in code.blocks.iter().flat_map(|block| &block.instrs) {
        if let Instr::Copy(copy, source) = *instr {
            meanings[copy.index()] = source.reg().map_or(source, |reg| meanings[reg.index()]);
        }
    }
    meanings
}

#[derive(Default)]
struct Needs {
    in_registers: [Option<Source>; Reg::PHYSICAL as usize],
    in_memory: FxHashMap<Location, Source>,
    /// How many locations each virtual register is needed in.
    counts: Vec<u32>,
}

impl Needs {
    fn add(&mut self, location: Location, value: Source) -> Checked {
        let earlier = match (location, value) {
            (Location::Reg(Reg::ZERO), Source::Constant(Constant::Number(0))) => return Ok(()),
            (Location::Reg(reg), _) => self.in_registers[reg.index()].replace(value),
            _ => self.in_memory.insert(location, value),
        };
        match earlier {
            Some(other) if other != value => {
                Err(format!("{location:?} must hold both {value:?} and {other:?}"))
            }
            Some(_) => Ok(()),
            None => {
                if let Source::Reg(reg) = value {
                    self.counts.resize(self.counts.len().max(reg.index() + 1), 0);
                    self.counts[reg.index()] += 1;
                }
                Ok(())
            }
        }
    }

    fn remove(&mut self, location: Location) -> Option<Source> {
        let value = match location {
            Location::Reg(reg) => self.in_registers[reg.index()].take(),
            _ => self.in_memory.remove(&location),
        };
        value?.reg().into_iter().for_each(|reg| self.counts[reg.index()] -= 1);
        value
    }

    fn take(&mut self) -> Vec<(Location, Source)> {
        let in_registers = (0..).map(Reg).zip(&mut self.in_registers);
        let mut all: Vec<_> = in_registers
            .filter_map(|(reg, value)| Some((Location::Reg(reg), value.take()?)))
            .collect();
        all.extend(self.in_memory.drain());
        all.iter()
            .filter_map(|(_, value)| value.reg())
            .for_each(|reg| self.counts[reg.index()] = 0);
        all
    }

    /// `location` gets `value` here, or something unknown.
    fn write(&mut self, location: Location, value: Option<Source>) -> Checked {
        match self.remove(location) {
            Some(needed) if Some(needed) != value => {
                Err(format!("{location:?} gets {value:?} while it must hold {needed:?}"))
            }
            _ => Ok(()),
        }
    }

    /// A register comes to be here, so nothing before can supply it.
    fn define(&mut self, reg: Reg, location: Location) -> Checked {
        self.write(location, Some(Source::Reg(reg)))?;
        match self.counts.get(reg.index()) {
            Some(1..) => Err(format!("{reg} is defined in {location:?} but expected elsewhere")),
            _ => Ok(()),
        }
    }
}

struct Checker<'a> {
    code: &'a Code,
    meanings: Vec<Source>,
    needs: Needs,
}

impl Checker<'_> {
    fn meaning(&self, source: Source) -> Source {
        source.reg().map_or(source, |reg| self.meanings[reg.index()])
    }

    /// Leaves in `needs` those at the start of the block.
    fn block(
        &mut self,
        block: &CodeBlock,
        located: &LocatedBlock,
        at_entry: &IndexVec<Block, Vec<(Location, Source)>>,
        is_entry: bool,
    ) -> Checked {
        let mut of_other_edge = Vec::new();
        for (next, steps) in block.end.successors().iter().zip(&located.edges) {
            of_other_edge = self.needs.take();
            let params = &self.code.blocks[next.block].params;
            for &(location, value) in &at_entry[next.block] {
                let nth = value.reg().and_then(|reg| params.iter().position(|&param| param == reg));
                self.needs.add(location, nth.map_or(value, |nth| self.meaning(next.args[nth])))?;
            }
            self.steps(steps, std::iter::empty())?;
        }
        of_other_edge
            .into_iter()
            .try_for_each(|(location, value)| self.needs.add(location, value))?;
        match (&block.end, located.compared) {
            (End::Branch(_, named, _), Some(physical)) => self.read(*named, physical)?,
            (End::Branch(..), None) => return Err("a branch has no operands".to_owned()),
            (End::Leave(_, sources), _) => self.pass(sources, &block.end.anchors())?,
            _ => {}
        }
        self.steps(
            &located.steps,
            block.instrs.iter().filter(|instr| !matches!(instr, Instr::Copy(..))),
        )?;
        if is_entry { self.receive(&block.params, &self.code.anchors) } else { Ok(()) }
    }

    fn steps<'i>(
        &mut self,
        steps: &[Step],
        mut instrs: impl DoubleEndedIterator<Item = &'i Instr>,
    ) -> Checked {
        for &step in steps.iter().rev() {
            match step {
                Step::Run(inst) => {
                    self.run(instrs.next_back().ok_or("an instruction has been added")?, inst)?
                }
                Step::Materialize(reg, constant) => {
                    self.needs.write(Location::Reg(reg), Some(Source::Constant(constant)))?
                }
                Step::Move { to, from } => {
                    if let Some(value) = self.needs.remove(to) {
                        self.needs.add(from, value)?;
                    }
                    if !matches!(to, Location::Reg(_)) {
                        self.needs.write(Location::Reg(Reg::SCRATCH), None)?;
                    }
                }
            }
        }
        instrs.next().map_or(Ok(()), |instr| Err(format!("{instr:?} has been dropped")))
    }

    fn run(&mut self, instr: &Instr, physical: Inst) -> Checked {
        match instr {
            Instr::Machine(named)
                if named.on(physical.written().unwrap_or(Reg::ZERO), physical.read())
                    == physical =>
            {
                if let Some((reg, rd)) = named.written().zip(physical.written()) {
                    self.needs.define(reg, Location::Reg(rd))?;
                }
                self.read(named.read(), physical.read())
            }
            Instr::Call(call) if physical == Inst::Call(call.symbol) => {
                self.receive(&call.results, &Anchors::default())?;
                let clobbers = call.clobbers | Reg::SCRATCH.mask();
                for reg in (0..Reg::PHYSICAL).map(Reg).filter(|reg| clobbers & reg.mask() != 0) {
                    self.needs.write(Location::Reg(reg), None)?;
                }
                for nth in 0..call.args.len().saturating_sub(Reg::ARGUMENTS.len()) {
                    self.needs.write(Location::Outgoing(nth as u32), None)?;
                }
                self.pass(&call.args, &call.anchors)
            }
            _ => Err(format!("{instr:?} has become {physical:?}")),
        }
    }

    fn read(&mut self, named: [Reg; 2], physical: [Reg; 2]) -> Checked {
        named.into_iter().zip(physical).try_for_each(|(named, physical)| match named {
            Reg::ZERO | Reg::SP if named == physical => Ok(()),
            Reg::ZERO | Reg::SP => Err(format!("{physical} is read in place of {named}")),
            _ => self.needs.add(Location::Reg(physical), self.meanings[named.index()]),
        })
    }

    fn pass(&mut self, sources: &[Source], anchors: &Anchors) -> Checked {
        let mut numbered = sources.iter().enumerate();
        numbered.try_for_each(|(nth, &source)| {
            self.needs.add(anchors.location(nth, Location::Outgoing), self.meaning(source))
        })
    }

    fn receive(&mut self, regs: &[Reg], anchors: &Anchors) -> Checked {
        let mut numbered = regs.iter().enumerate();
        numbered.try_for_each(|(nth, &reg)| {
            self.needs.define(reg, anchors.location(nth, Location::Incoming))
        })
    }
}
