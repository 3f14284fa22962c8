//! Decides claims with a portfolio of strategies.
//!
//! No strategy wins everywhere, and one that will succeed usually does so at once. So all get a
//! short time, then all get four times as long, until one answers or the time is up. A proof is
//! the kernel's word that the claim is valid. A refutation is always confirmed by evaluation.

mod clock;
pub(crate) mod sample;
mod split;
mod table;

use clock::Clock;
use rxc::ir::Op;
use rxkernel::cpu_time;
use rxkernel::formula::{Answer, Claim, Encoding, Exam, Node, NodeId, Products, Valid};
use split::Split;
use std::collections::VecDeque;
use std::time::Duration;

const FIRST_LIMIT: Duration = Duration::from_millis(250);
/// A split works through its cases for this many limits before the others have their next turn.
const LIMITS_PER_SPLIT: u32 = 12;
const MAX_SPLIT_DEPTH: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Strategy {
    BitVectors,
    /// Bit-vectors with inputs of a few bits, which can only refute.
    Narrow,
    /// Bit-vectors, on one bit of the result at an arbitrary position.
    OneBit,
    Integers(Products),
    Cases,
}

impl Strategy {
    fn name(self) -> &'static str {
        match self {
            Strategy::BitVectors | Strategy::Narrow => "bit-vectors",
            Strategy::OneBit => "one bit",
            Strategy::Integers(_) => "integers",
            Strategy::Cases => "cases",
        }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Decision {
    /// With the proof of each claim.
    Proved(Vec<Valid>),
    /// The index of the claim, and the value of each of its nodes.
    Refuted(usize, Vec<i64>),
    /// The index of a claim that is still open.
    Unknown(usize),
}

enum Progress {
    Proved(Valid),
    Refuted(Vec<i64>),
    OutOfTime,
    /// More time would not help.
    Exhausted,
}

/// A claim and what is left to try on it.
struct Goal {
    claim: Claim,
    strategies: Vec<Strategy>,
    cases: Option<Cases>,
    depth: usize,
}

/// A claim taken apart by the value of one node.
struct Cases {
    node: NodeId,
    /// That there is no other value.
    cover: Valid,
    open: VecDeque<(i64, Goal)>,
    proved: Vec<(i64, Valid)>,
}

impl Goal {
    fn new(claim: Claim, depth: usize) -> Goal {
        use Strategy::{BitVectors, Cases, Integers, Narrow, OneBit};
        let [few, many, native] =
            [Products::FewLemmas, Products::ManyLemmas, Products::Native].map(Integers);
        let mut strategies = match claim.nodes().into_iter().any(|id| claim.is_hard(id)) {
            true => vec![few, many, BitVectors, Cases, Narrow, native],
            false => vec![OneBit, BitVectors, few, Cases],
        };
        strategies.retain(|&strategy| strategy != Cases || depth < MAX_SPLIT_DEPTH);
        Goal { claim, strategies, cases: None, depth }
    }
}

/// The work on one rule: its clock, and a record of what z3 was asked.
pub(crate) struct Prover {
    clock: Clock,
    /// What last proved a goal at each depth of splitting, and so is likely to prove the next.
    winners: [Option<Strategy>; MAX_SPLIT_DEPTH + 1],
    /// The names of the strategies that proved something.
    pub strategies: Vec<&'static str>,
    /// Every query as SMT-LIB, if that is wanted.
    pub scripts: Option<Vec<String>>,
}

impl Prover {
    pub fn new(timeout: Duration, keeps_scripts: bool) -> Prover {
        let clock = Clock::new(timeout);
        let (winners, strategies) = Default::default();
        Prover { clock, winners, strategies, scripts: keeps_scripts.then(Vec::new) }
    }

    /// For claims about bounds and alignment, which are slow on bits.
    pub fn try_integers_first(&mut self) {
        self.winners[0] = Some(Strategy::Integers(Products::FewLemmas));
    }

    /// Whether all the claims hold, by evaluation first and then by z3.
    pub fn decide(&mut self, claims: &[Claim]) -> Decision {
        let mut numbered = claims.iter().enumerate();
        let found =
            numbered.find_map(|(index, claim)| Some((index, sample::counterexample(claim)?)));
        match found {
            Some((index, values)) => Decision::Refuted(index, values),
            None => self.decide_by_solver(claims),
        }
    }

    /// Whether all the claims hold, by z3 alone.
    pub fn decide_by_solver(&mut self, claims: &[Claim]) -> Decision {
        let goals = claims.iter().map(|claim| Goal::new(claim.clone(), 0));
        let mut open: Vec<(usize, Goal)> = goals.enumerate().collect();
        let (mut limit, mut proofs) = (FIRST_LIMIT, vec![None; claims.len()]);
        while let Some(&(first, _)) = open.first() {
            if self.clock.is_up() {
                return Decision::Unknown(first);
            }
            for (index, mut goal) in std::mem::take(&mut open) {
                match self.advance(&mut goal, limit) {
                    Progress::Proved(valid) => proofs[index] = Some(valid),
                    Progress::Refuted(values) => return Decision::Refuted(index, values),
                    Progress::OutOfTime => open.push((index, goal)),
                    Progress::Exhausted => return Decision::Unknown(index),
                }
            }
            limit = limit.saturating_mul(4);
        }
        Decision::Proved(proofs.into_iter().flatten().collect())
    }

    /// Whether a claim about a piece of a function holds, within about `limit` of processor time.
    /// Such claims are many, and most are easy on bits unless they divide.
    pub fn decide_fragment(
        claim: &Claim,
        limit: Duration,
        scripts: Option<&mut Vec<String>>,
    ) -> Decision {
        let divides = |id| match claim.graph[id] {
            Node::Op(Op::Mul, ..) => false,
            _ => claim.is_hard(id),
        };
        let mut strategies = vec![Strategy::BitVectors, Strategy::Integers(Products::FewLemmas)];
        if (0..claim.graph.len()).any(divides) || is_about_bounds(claim) {
            strategies.reverse();
        }
        let mut prover =
            Prover::new(limit.saturating_mul(clock::MAX_SLOWDOWN as u32), scripts.is_some());
        let evaluated =
            table::by_evaluation(&mut prover, claim, limit).map(|it| Decision::Proved(vec![it]));
        let decision = evaluated.unwrap_or_else(|| prover.take_turns(claim, strategies, limit));
        scripts.into_iter().for_each(|it| it.extend(prover.scripts.take().unwrap_or_default()));
        decision
    }

    fn take_turns(
        &mut self,
        claim: &Claim,
        mut strategies: Vec<Strategy>,
        limit: Duration,
    ) -> Decision {
        let (started, mut turn) = (cpu_time(), FIRST_LIMIT / 2);
        while let Some(left) = limit.checked_sub(cpu_time() - started)
            && !strategies.is_empty()
            && !self.clock.is_up()
        {
            for strategy in strategies.clone() {
                match self.attempt(claim, strategy, turn.min(left / 2 + FIRST_LIMIT / 25)) {
                    Progress::Proved(valid) => return Decision::Proved(vec![valid]),
                    Progress::Refuted(values) => return Decision::Refuted(0, values),
                    Progress::Exhausted => strategies.retain(|&it| it != strategy),
                    Progress::OutOfTime => {}
                }
            }
            turn = turn.saturating_mul(4);
        }
        Decision::Unknown(0)
    }

    /// A counterexample with inputs as small as a little work can make them.
    pub fn minimize(&mut self, claim: &Claim, values: Vec<i64>) -> Vec<i64> {
        let values = sample::shrink(claim, values);
        let is_large = |id| claim.graph.is_free(id) && !(-128..128).contains(&values[id]);
        if (0..claim.graph.len()).any(is_large)
            && let Progress::Refuted(small) = self.attempt(claim, Strategy::Narrow, FIRST_LIMIT)
        {
            return sample::shrink(claim, small);
        }
        values
    }

    fn advance(&mut self, goal: &mut Goal, limit: Duration) -> Progress {
        goal.strategies.sort_by_key(|&strategy| Some(strategy) != self.winners[goal.depth]);
        for strategy in goal.strategies.clone() {
            let progress = match strategy {
                _ if self.clock.is_up() => Progress::OutOfTime,
                Strategy::Cases => self.advance_cases(goal, limit),
                _ => self.attempt(&goal.claim, strategy, limit),
            };
            match progress {
                Progress::OutOfTime => {}
                Progress::Exhausted => goal.strategies.retain(|&it| it != strategy),
                Progress::Refuted(_) => return progress,
                Progress::Proved(_) => {
                    if !self.strategies.contains(&strategy.name()) {
                        self.strategies.push(strategy.name());
                    }
                    self.winners[goal.depth] = Some(strategy);
                    return progress;
                }
            }
        }
        if goal.strategies.is_empty() { Progress::Exhausted } else { Progress::OutOfTime }
    }

    /// Works through the cases until the turn is over or one resists, which then goes to the back.
    fn advance_cases(&mut self, goal: &mut Goal, limit: Duration) -> Progress {
        let cases = match &mut goal.cases {
            Some(cases) => cases,
            empty => match split::split(self, &goal.claim, limit) {
                Split::Cases(node, values, cover) => {
                    let case =
                        |value| (value, Goal::new(goal.claim.case(node, value), goal.depth + 1));
                    let open = values.into_iter().map(case).collect();
                    empty.insert(Cases { node, cover, open, proved: Vec::new() })
                }
                Split::Impossible => return Progress::Exhausted,
                Split::OutOfTime => return Progress::OutOfTime,
            },
        };
        let end_of_turn = cpu_time() + limit.saturating_mul(LIMITS_PER_SPLIT);
        while let Some((value, mut case)) = cases.open.pop_front() {
            match self.advance(&mut case, limit) {
                Progress::Proved(valid) => cases.proved.push((value, valid)),
                Progress::Refuted(values) => return confirm(&goal.claim, |id| values[id]),
                stuck => {
                    cases.open.push_back((value, case));
                    return stuck;
                }
            }
            if !cases.open.is_empty() && cpu_time() >= end_of_turn {
                return Progress::OutOfTime;
            }
        }
        Valid::by_cases(&goal.claim, cases.node, &cases.cover, &cases.proved)
            .map_or(Progress::Exhausted, Progress::Proved)
    }

    fn attempt(&mut self, claim: &Claim, strategy: Strategy, limit: Duration) -> Progress {
        let encoding = match strategy {
            Strategy::Narrow => match self.examine(claim, Encoding::Narrow(4), limit) {
                Progress::Exhausted => Encoding::Narrow(8),
                progress => return progress,
            },
            Strategy::Integers(products) => Encoding::Integers(products),
            Strategy::OneBit => Encoding::OneBit,
            _ => Encoding::BitVectors,
        };
        self.examine(claim, encoding, limit)
    }

    fn examine(&mut self, claim: &Claim, encoding: Encoding, limit: Duration) -> Progress {
        let Some(mut exam) = Exam::new(claim, encoding) else { return Progress::Exhausted };
        while !self.clock.is_up() {
            let script = self.scripts.as_ref().and_then(|_| self.clock.stopped(|| exam.script()));
            let Some(answer) = self.clock.solve(&mut exam, limit) else { break };
            if let Some((scripts, script)) = self.scripts.as_mut().zip(script) {
                scripts.push(with_status(&script, &answer));
            }
            match answer {
                Answer::Unsatisfiable => {}
                Answer::OutOfTime => return Progress::OutOfTime,
                Answer::Satisfiable(model) => {
                    return confirm(claim, |id| model.get(&id).copied().unwrap_or(0));
                }
            }
        }
        let otherwise = if self.clock.is_up() { Progress::OutOfTime } else { Progress::Exhausted };
        exam.finish().map_or(otherwise, Progress::Proved)
    }
}

/// Whether the claim orders sums, and does nothing to bits that integers cannot state exactly.
fn is_about_bounds(claim: &Claim) -> bool {
    let (graph, nodes) = (&claim.graph, claim.nodes());
    let is_linear = |&id: &NodeId| match graph[id] {
        Node::Op(
            Op::And | Op::Or | Op::Xor | Op::Shl | Op::Lshr | Op::Ashr,
            ty,
            [_, second, _],
        ) if ty.is_int() => graph.as_constant(second).is_some(),
        Node::Op(op, ..) => !matches!(op, Op::Popcnt | Op::Clz | Op::Ctz),
        _ => true,
    };
    nodes.iter().all(is_linear)
        && nodes.iter().any(|&id| matches!(graph[id], Node::Op(Op::Ult | Op::Slt, ..)))
}

/// The script for any solver, with z3's answer as its expected status.
fn with_status(script: &str, answer: &Answer) -> String {
    let status = match answer {
        Answer::Unsatisfiable => "unsat",
        Answer::Satisfiable(_) => "sat",
        Answer::OutOfTime => "unknown",
    };
    script.replacen('\n', &format!("\n(set-info :status {status})\n"), 1)
}

fn confirm(claim: &Claim, input: impl Fn(usize) -> i64) -> Progress {
    claim.broken_by(|id, _| input(id)).map_or(Progress::Exhausted, Progress::Refuted)
}
