//! Liveness and the interference graph. In SSA form two registers interfere exactly when one is
//! live where the other is defined, so each edge is found once.

use super::usage::Usage;
use crate::ir::{Block, Cfg};
use crate::riscv::Reg;
use crate::riscv::code::{Code, Instr, Source};
use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

pub struct Graph {
    starts: Vec<u32>,
    neighbours: Vec<Reg>,
    /// For each register, the mask of those that some call changes while it is live.
    pub clobbered: Vec<u32>,
    pub live_in: IndexVec<Block, SmallVec<[Reg; 12]>>,
}

impl Graph {
    pub fn new(code: &Code, cfg: &Cfg, usage: &Usage, pruned: &[bool]) -> Graph {
        let live_in = live_in(code, cfg, usage, pruned);
        let mut builder = Builder {
            live: Vec::new(),
            position: code.table(u32::MAX),
            pruned,
            earlier: Vec::with_capacity(8 * code.registers as usize),
            definitions: Vec::with_capacity(code.registers as usize),
        };
        let mut clobbered = code.table(0);
        for block in &code.blocks {
            let onward = block.end.successors().iter().flat_map(|next| &live_in[next.block]);
            onward.for_each(|&reg| builder.insert(reg));
            block.end.each_use(|reg| builder.insert(reg));
            for instr in block.instrs.iter().rev() {
                match instr {
                    Instr::Call(call) => {
                        builder.define_together(&call.results, usage);
                        builder.live.iter().for_each(|reg| clobbered[reg.index()] |= call.clobbers);
                    }
                    // A copy and its source hold one value, so they can share a register.
                    Instr::Copy(to, Source::Reg(from)) => {
                        builder.remove(*from);
                        builder.define(*to);
                    }
                    _ => instr.each_result(|reg| builder.define(reg)),
                }
                instr.each_use(|reg| builder.insert(reg));
            }
            builder.define_together(&block.params, usage);
            builder.live.drain(..).for_each(|reg| builder.position[reg.index()] = u32::MAX);
        }
        let (starts, neighbours) = builder.adjacency();
        Graph { starts, neighbours, clobbered, live_in }
    }

    #[inline]
    pub fn neighbours(&self, reg: Reg) -> &[Reg] {
        &self.neighbours[self.starts[reg.index()] as usize..self.starts[reg.index() + 1] as usize]
    }
}

/// Walks from the uses of each register back to its definition.
fn live_in(
    code: &Code,
    cfg: &Cfg,
    usage: &Usage,
    pruned: &[bool],
) -> IndexVec<Block, SmallVec<[Reg; 12]>> {
    let mut uses: Vec<(Reg, Block)> = Vec::new();
    for (id, block) in code.blocks.iter_enumerated() {
        block.each_use(|reg| {
            if usage.registers[reg.index()].home != id && !pruned[reg.index()] {
                uses.push((reg, id));
            }
        });
    }
    uses.sort_unstable();
    let mut live_in: IndexVec<Block, SmallVec<[Reg; 12]>> =
        index_vec![SmallVec::new(); code.blocks.len()];
    let mut pending = Vec::new();
    for (reg, block) in uses {
        let home = usage.registers[reg.index()].home;
        pending.push(block);
        while let Some(block) = pending.pop() {
            if block != home && live_in[block].last() != Some(&reg) {
                live_in[block].push(reg);
                pending.extend(cfg.preds(block).iter().map(|edge| edge.from));
            }
        }
    }
    live_in
}

struct Builder<'a> {
    /// A sparse set: `position` says where in `live` each member is.
    live: Vec<Reg>,
    position: Vec<u32>,
    pruned: &'a [bool],
    /// What was live at each definition, one after another.
    earlier: Vec<Reg>,
    /// Each defined register, and how many entries of `earlier` are its own.
    definitions: Vec<(Reg, u32)>,
}

impl Builder<'_> {
    #[inline]
    fn insert(&mut self, reg: Reg) {
        if self.position[reg.index()] == u32::MAX && !self.pruned[reg.index()] {
            self.position[reg.index()] = self.live.len() as u32;
            self.live.push(reg);
        }
    }

    #[inline]
    fn remove(&mut self, reg: Reg) {
        let position = std::mem::replace(&mut self.position[reg.index()], u32::MAX);
        if position != u32::MAX {
            self.live.swap_remove(position as usize);
            self.live
                .get(position as usize)
                .into_iter()
                .for_each(|moved| self.position[moved.index()] = position);
        }
    }

    #[inline]
    fn define(&mut self, reg: Reg) {
        self.remove(reg);
        if !self.pruned[reg.index()] {
            self.earlier.extend_from_slice(&self.live);
            self.definitions.push((reg, self.live.len() as u32));
        }
    }

    /// Parameters and results arrive by moves, which are left out for those that nothing reads.
    fn define_together(&mut self, regs: &[Reg], usage: &Usage) {
        regs.iter()
            .filter(|reg| usage.registers[reg.index()].is_used)
            .for_each(|&reg| self.define(reg));
    }

    /// Both directions of every edge, grouped by register.
    fn adjacency(self) -> (Vec<u32>, Vec<Reg>) {
        let mut starts = vec![0; self.position.len() + 2];
        self.earlier.iter().for_each(|reg| starts[reg.index() + 2] += 1);
        self.definitions.iter().for_each(|(reg, count)| starts[reg.index() + 2] += count);
        (1..starts.len()).for_each(|nth| starts[nth] += starts[nth - 1]);
        let mut neighbours = vec![Reg::ZERO; 2 * self.earlier.len()];
        let mut rest = &self.earlier[..];
        for (reg, count) in self.definitions {
            let own;
            (own, rest) = rest.split_at(count as usize);
            neighbours[starts[reg.index() + 1] as usize..][..own.len()].copy_from_slice(own);
            starts[reg.index() + 1] += count;
            for other in own {
                let next = &mut starts[other.index() + 1];
                neighbours[*next as usize] = reg;
                *next += 1;
            }
        }
        (starts, neighbours)
    }
}
