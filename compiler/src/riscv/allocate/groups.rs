//! Coalescing. Registers that edges copy into each other form a *group* with one home, unless they
//! interfere.

use super::graph::Graph;
use crate::riscv::Reg;
use crate::riscv::code::Code;
use smallvec::SmallVec;

/// Disjoint sets of registers. Each is a ring of members that all name its leader.
pub struct Groups<'a> {
    pub graph: &'a Graph,
    pub leader: Vec<Reg>,
    next: Vec<Reg>,
    /// For a leader, the neighbours of all members together.
    pub degree: Vec<u32>,
}

impl<'a> Groups<'a> {
    pub fn new(code: &Code, graph: &'a Graph) -> Groups<'a> {
        let all: Vec<Reg> = (0..code.registers).map(Reg).collect();
        let degree = all.iter().map(|&reg| graph.neighbours(reg).len() as u32 + 1).collect();
        Groups { graph, next: all.clone(), leader: all, degree }
    }

    pub fn members(&self, leader: Reg) -> impl Iterator<Item = Reg> {
        std::iter::successors(Some(leader), move |reg| {
            Some(self.next[reg.index()]).filter(|&next| next != leader)
        })
    }

    pub fn try_join(&mut self, pair: [Reg; 2]) {
        let mut leaders = pair.map(|reg| self.leader[reg.index()]);
        leaders.sort_by_key(|leader| self.degree[leader.index()]);
        let [small, large] = leaders;
        let meets_large = |member| {
            self.graph.neighbours(member).iter().any(|other| self.leader[other.index()] == large)
        };
        if small == large || self.members(small).any(meets_large) {
            return;
        }
        for member in self.members(small).collect::<SmallVec<[Reg; 8]>>() {
            self.leader[member.index()] = large;
        }
        self.next.swap(small.index(), large.index());
        self.degree[large.index()] += self.degree[small.index()];
    }
}
