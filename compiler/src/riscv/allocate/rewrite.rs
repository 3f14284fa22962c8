//! Puts the code on physical registers, with the moves that homes and the convention call for.

use super::moves::Mover;
use super::parking::{loop_after, region_start};
use super::{Assignment, Home, Parked, TEMPORARIES};
use crate::ir::{EdgeId, Function, LoopId};
use crate::opt::edit::preheaders::LoopNest;
use crate::riscv::code::{Code, End, Instr, Source};
use crate::riscv::convention::Anchors;
use crate::riscv::located::{Located, LocatedBlock, Location, Step};
use crate::riscv::{Inst, Reg};

pub fn rewrite(code: &Code, nest: &LoopNest, assignment: &Assignment) -> Located {
    let mut rewriter = Rewriter { homes: &assignment.homes, mover: Mover::new(assignment.spills) };
    let parked_around = |id: LoopId| -> &[Parked] {
        let rest =
            &assignment.parked[assignment.parked.partition_point(|it| it.parking.around < id)..];
        &rest[..rest.partition_point(|it| it.parking.around == id)]
    };
    let blocks = code.blocks.iter_enumerated().map(|(id, block)| {
        let mut located = LocatedBlock {
            params: block.params.iter().map(|&it| location(rewriter.homes, it)).collect(),
            steps: Vec::with_capacity(block.instrs.len() + 4),
            ..LocatedBlock::default()
        };
        let out = &mut located.steps;
        if id == Function::ENTRY {
            rewriter.receive(&block.params, &code.anchors, out);
        }
        let (before, in_region) = block.instrs.split_at(region_start(block));
        before.iter().for_each(|instr| rewriter.instruction(instr, out));
        for parked in loop_after(nest, id, block).into_iter().flat_map(parked_around) {
            if let Home::At(slot) = parked.place {
                Mover::single(slot, rewriter.homes[parked.parking.value.index()], out);
            }
        }
        in_region.iter().for_each(|instr| rewriter.instruction(instr, out));
        match &block.end {
            End::Branch(_, compared, _) => {
                located.compared = Some(rewriter.operands(*compared, out))
            }
            End::Leave(_, sources) => rewriter.pass(sources, &block.end.anchors(), out),
            _ => {}
        }
        for ((next, out), nth) in block.end.successors().iter().zip(&mut located.edges).zip(0..) {
            let homes = rewriter.homes;
            let pairs = code.blocks[next.block].params.iter().zip(&next.args);
            let moves = pairs.filter_map(|(&param, &argument)| {
                Some((location(homes, param)?, home(homes, argument)))
            });
            let left = nest.loops.around(id).take_while(|&it| !nest.loops.contains(it, next.block));
            let returning = left.flat_map(parked_around).filter_map(|parked| {
                let is_live = parked.returns_on.contains(&EdgeId { from: id, nth });
                location(homes, parked.parking.value)
                    .filter(|_| is_live)
                    .map(|to| (to, parked.place))
            });
            rewriter.mover.parallel(moves.chain(returning), out);
        }
        located
    });
    Located { blocks: blocks.collect(), spills: rewriter.mover.spills }
}

fn home(homes: &[Home], source: Source) -> Home {
    match source {
        Source::Reg(reg) => homes[reg.index()],
        Source::Constant(constant) => Home::Constant(constant),
    }
}

/// Where a definition must put its value, if anywhere.
fn location(homes: &[Home], reg: Reg) -> Option<Location> {
    match homes[reg.index()] {
        Home::At(location) => Some(location),
        _ => None,
    }
}

struct Rewriter<'a> {
    homes: &'a [Home],
    mover: Mover,
}

impl Rewriter<'_> {
    fn instruction(&mut self, instr: &Instr, out: &mut Vec<Step>) {
        match instr {
            Instr::Machine(inst) => {
                let operands = self.operands(inst.read(), out);
                let result = inst.written().and_then(|reg| location(self.homes, reg));
                let rd = if let Some(Location::Reg(reg)) = result { reg } else { TEMPORARIES[0] };
                out.push(Step::Run(inst.on(rd, operands)));
                result
                    .into_iter()
                    .for_each(|to| Mover::single(to, Home::At(Location::Reg(rd)), out));
            }
            Instr::Copy(reg, source) => {
                location(self.homes, *reg)
                    .into_iter()
                    .for_each(|to| Mover::single(to, home(self.homes, *source), out));
            }
            Instr::Call(call) => {
                self.pass(&call.args, &call.anchors, out);
                out.push(Step::Run(Inst::Call(call.symbol)));
                self.receive(&call.results, &Anchors::default(), out);
            }
        }
    }

    /// The registers that hold two operands, once any that is spilled has been fetched.
    fn operands(&self, regs: [Reg; 2], out: &mut Vec<Step>) -> [Reg; 2] {
        let is_fleeting =
            |reg: Reg| self.homes[reg.index()] == Home::At(Location::Reg(TEMPORARIES[0]));
        let spare = if is_fleeting(regs[1]) { [TEMPORARIES[1]; 2] } else { TEMPORARIES };
        [0, 1].map(|nth| match self.homes[regs[nth].index()] {
            Home::At(Location::Reg(reg)) => reg,
            _ if nth == 1 && regs[0] == regs[1] => spare[0],
            elsewhere => {
                Mover::single(Location::Reg(spare[nth]), elsewhere, out);
                spare[nth]
            }
        })
    }

    fn pass(&mut self, sources: &[Source], anchors: &Anchors, out: &mut Vec<Step>) {
        let homes = self.homes;
        let moves = sources
            .iter()
            .enumerate()
            .map(|(nth, &source)| (anchors.location(nth, Location::Outgoing), home(homes, source)));
        self.mover.parallel(moves, out);
    }

    fn receive(&mut self, regs: &[Reg], anchors: &Anchors, out: &mut Vec<Step>) {
        let homes = self.homes;
        let from = |nth| Home::At(anchors.location(nth, Location::Incoming));
        let moves = regs
            .iter()
            .enumerate()
            .filter_map(|(nth, &reg)| Some((location(homes, reg)?, from(nth))));
        self.mover.parallel(moves, out);
    }
}
