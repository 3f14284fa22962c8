//! Known bits and ranges for every value, sharpened by the branches and bounds that dominate a use.
//!
//! A walk goes down the dominator tree, and forgets what it learnt in a subtree on leaving it.
//! Only parameters that a cycle feeds need a fixed point. `Ranges::new` finds it by walking each nest
//! of cycles until they are stable, and widens them so that a few walks suffice.

use super::induction::comparison;
use crate::ir::facts::Facts;
use crate::ir::{Block, Cfg, Def, EdgeId, Function, Op, Type, Value};
use index_vec::IndexVec;
use smallvec::SmallVec;
use std::ops::Range;

/// After this many walks, a parameter that still changes is taken to be anything.
const WALKS_BEFORE_GIVING_UP: usize = 4;
/// After this many, every parameter of a nest is: each loop of a long row in it may unsettle the next.
const MOST_WALKS: usize = 12;

/// How many values are searched for the remainder that makes a counter wrap.
const MODULUS_SEARCH: usize = 16;

/// What is known at one point of a walk.
pub struct Ranges<'a> {
    cfg: &'a Cfg,
    current: IndexVec<Value, Option<Facts>>,
    /// For parameters, what has arrived over forward edges and over edges that close a cycle.
    arrived: IndexVec<Value, u32>,
    arrivals: Vec<Arrivals>,
    /// The block and the position of each of those parameters.
    params: Vec<(Block, usize)>,
    /// What `forward` was before each edge of the present walk.
    forwarded: Vec<(usize, Option<Facts>)>,
    sharpened: Vec<(Value, Option<Facts>)>,
    scopes: Vec<(Block, usize)>,
}

#[derive(Clone, Copy, Default)]
struct Arrivals {
    forward: Option<Facts>,
    /// Holds for all that the cycle is assumed to bring.
    assumed: Option<Facts>,
    /// What it brought in the latest walk.
    brought: Option<Facts>,
}

fn join(known: Option<Facts>, new: Facts) -> Facts {
    known.map_or(new, |known| known.join(new))
}

/// The stretches of the preorder that hold cycles, in order. The first block of each dominates the rest.
fn nests(function: &Function, cfg: &Cfg) -> Vec<Range<usize>> {
    let mut nests: Vec<Range<usize>> = Vec::new();
    for (from, data) in function.blocks.iter_enumerated() {
        for to in data.end.edges().iter().map(|edge| edge.block).filter(|&to| to <= from) {
            let last = cfg.position(from).max(cfg.position(to));
            nests.push(cfg.position(cfg.common_dominator(to, from))..last + 1);
        }
    }
    nests.sort_unstable_by_key(|nest| nest.start);
    nests.dedup_by(|next, earlier| {
        let overlaps = next.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(next.end);
        }
        overlaps
    });
    nests
}

impl<'a> Ranges<'a> {
    /// Ready for a walk: `enter` each block of the preorder, `define` its instructions, `leave` it.
    pub fn new(function: &Function, cfg: &'a Cfg) -> Ranges<'a> {
        let mut ranges = Ranges {
            cfg,
            current: function.value_table(None),
            arrived: function.value_table(0),
            arrivals: Vec::new(),
            params: Vec::new(),
            forwarded: Vec::new(),
            sharpened: Vec::new(),
            scopes: Vec::new(),
        };
        for (block, data) in function.blocks.iter_enumerated() {
            for (nth, &param) in data.params.iter().enumerate() {
                ranges.arrived[param] = ranges.params.len() as u32;
                ranges.params.push((block, nth));
            }
        }
        ranges.arrivals.resize(ranges.params.len(), Arrivals::default());
        let mut done = 0;
        for nest in nests(function, cfg) {
            ranges.walk(function, &cfg.preorder()[done..nest.start], None);
            done = nest.end;
            ranges.settle(function, &cfg.preorder()[nest]);
        }
        ranges.arrivals.iter_mut().for_each(|arrivals| arrivals.forward = None);
        ranges.close_scopes(None);
        ranges
    }

    /// Walks a nest of cycles until all that is assumed of them holds.
    fn settle(&mut self, function: &Function, nest: &[Block]) {
        self.close_scopes(Some(nest[0]));
        let (scopes, sharpened) = (self.scopes.len(), self.sharpened.len());
        self.forwarded.clear();
        for walk in 1.. {
            let is_stable = self.walk(function, nest, Some(walk));
            for &param in nest.iter().flat_map(|&block| &function[block].params) {
                let arrivals = &mut self.arrivals[self.arrived[param] as usize];
                // What a stable walk brought is a sharper assumption that still holds.
                let brought = arrivals.brought.take();
                if is_stable {
                    arrivals.assumed = brought;
                } else if walk >= MOST_WALKS && brought.is_some() {
                    arrivals.assumed = Some(Facts::any(function.ty(param)));
                }
            }
            if is_stable {
                return;
            }
            self.scopes.truncate(scopes);
            self.forget(sharpened);
            for (nth, forward) in self.forwarded.drain(..).rev() {
                self.arrivals[nth].forward = forward;
            }
        }
    }

    /// Returns whether all that was assumed of cycles has held.
    fn walk(&mut self, function: &Function, blocks: &[Block], walk: Option<usize>) -> bool {
        let mut has_held = true;
        for &block in blocks {
            self.enter(function, block);
            function[block].insts.iter().for_each(|&inst| self.define(function, inst));
            has_held &= self.follow_edges(function, block, walk);
        }
        has_held
    }

    /// What is known of a value here, if it is a boolean or an integer that the walk has met.
    #[inline]
    pub fn known(&self, value: Value) -> Option<Facts> {
        self.current.get(value).copied().flatten()
    }

    /// What is known of a boolean or an integer here. After a walk: what holds wherever it is used.
    #[inline]
    pub fn facts(&self, function: &Function, value: Value) -> Facts {
        match function[value] {
            Def::Const(number) => Facts::constant(function.ty(value), number),
            _ => self.known(value).unwrap_or_else(|| Facts::any(function.ty(value))),
        }
    }

    /// Walks the whole function without changing it.
    pub fn complete(mut self, function: &Function) -> Self {
        self.walk(function, self.cfg.preorder(), None);
        self.close_scopes(None);
        self
    }

    fn close_scopes(&mut self, next: Option<Block>) {
        let cfg = self.cfg;
        while let Some((_, mark)) =
            self.scopes.pop_if(|(open, _)| next.is_none_or(|next| !cfg.dominates(*open, next)))
        {
            self.forget(mark);
        }
    }

    fn forget(&mut self, mark: usize) {
        for (value, facts) in self.sharpened.drain(mark..).rev() {
            self.current[value] = facts;
        }
    }

    pub fn enter(&mut self, function: &Function, block: Block) {
        self.close_scopes(Some(block));
        self.scopes.push((block, self.sharpened.len()));
        if let [only] = self.cfg.preds(block) {
            self.assume_taken(function, *only);
        }
        for &param in &function[block].params {
            let Arrivals { forward, assumed, .. } = self.arrivals[self.arrived[param] as usize];
            self.current[param] = forward.map(|forward| join(assumed, forward));
        }
    }

    pub fn define(&mut self, function: &Function, inst: Value) {
        match function[inst] {
            Def::Op(op, args) if function.ty(inst) != Type::Ptr => {
                let mut operands = [self.facts(function, args[0]); 3];
                (1..op.arity()).for_each(|nth| operands[nth] = self.facts(function, args[nth]));
                let facts = Facts::of(op, function.operation_type(inst), operands);
                if inst >= self.current.len() {
                    self.current.resize(function.value_count(), None);
                }
                self.current[inst] = Some(facts);
            }
            // Had the index been out of bounds, nothing after this would run.
            Def::Element { index, count: count @ 1..0x8000_0000, .. } => {
                let mut bound = |value| {
                    self.sharpen(
                        function,
                        value,
                        Facts::range(function.ty(value), 0, i64::from(count) - 1),
                    );
                };
                bound(index);
                if let Def::Op(Op::Sext | Op::Zext, [narrow, ..]) = function[index] {
                    bound(narrow);
                }
            }
            _ => {}
        }
    }

    pub fn leave(&mut self, function: &Function, block: Block) {
        self.follow_edges(function, block, None);
    }

    fn sharpen(&mut self, function: &Function, value: Value, facts: Facts) {
        if function[value].is_floating() || value >= self.current.len() {
            return;
        }
        let sharper =
            self.known(value).map_or(facts, |known| known.meet(facts, function.ty(value)));
        if !sharper.is_empty() {
            self.sharpened.push((value, self.current[value].replace(sharper)));
        }
    }

    fn assume_taken(&mut self, function: &Function, edge: EdgeId) {
        let Some((condition, outcome)) = function.edge_condition(edge) else { return };
        self.sharpen(function, condition, Facts::constant(Type::Bool, outcome.into()));
        if let Some((op, [a, b])) = comparison(function, condition, outcome) {
            let (left, right) =
                Facts::assume(op, function.ty(a), self.facts(function, a), self.facts(function, b));
            self.sharpen(function, a, left);
            self.sharpen(function, b, right);
        }
    }

    /// Passes facts on to the parameters of the successors. `walk` counts the walks that look for
    /// the fixed point. Returns whether all that was assumed of cycles has held.
    fn follow_edges(&mut self, function: &Function, block: Block, walk: Option<usize>) -> bool {
        let mut has_held = true;
        for id in function.edges_from(block).filter(|&id| !function[id].args.is_empty()) {
            let (edge, mark) = (&function[id], self.sharpened.len());
            self.assume_taken(function, id);
            for (&param, &argument) in function[edge.block].params.iter().zip(&edge.args) {
                if function.ty(param) == Type::Ptr {
                    continue;
                }
                let (facts, nth) = (self.facts(function, argument), self.arrived[param] as usize);
                let Arrivals { forward, assumed, brought } = self.arrivals[nth];
                if edge.block > block {
                    self.arrivals[nth].forward = Some(join(forward, facts));
                    self.forwarded.extend(walk.map(|_| (nth, forward)));
                } else if !self.cfg.dominates(edge.block, block) {
                    // In a cycle with two ways in, the walk may come by here before the target.
                    let any = Some(Facts::any(function.ty(param)));
                    has_held &= assumed == any;
                    self.arrivals[nth] = Arrivals { forward, assumed: any, brought: any };
                } else if let (Some(walk), Some(forward)) = (walk, forward) {
                    self.arrivals[nth].brought = Some(join(brought, facts));
                    let relied_on = join(assumed, forward);
                    if relied_on.join(facts) != relied_on {
                        has_held = false;
                        self.arrivals[nth].assumed = Some(match walk < WALKS_BEFORE_GIVING_UP {
                            true => self.widen(function, id, argument, relied_on),
                            false => Facts::any(function.ty(param)),
                        });
                    }
                }
            }
            self.forget(mark);
        }
        has_held
    }

    /// Moves each bound that `argument` exceeds as far as the edge's own test allows, and keeps
    /// only the low bits that both agree on.
    fn widen(&self, function: &Function, edge: EdgeId, argument: Value, old: Facts) -> Facts {
        let ty = function.ty(argument);
        let (any, new) = (Facts::any(ty), old.join(self.facts(function, argument)));
        let test = function
            .edge_condition(edge)
            .and_then(|(condition, outcome)| comparison(function, condition, outcome));
        let limit = match test {
            Some((op, [a, b])) if a == argument => {
                Facts::assume(op, ty, any, self.facts(function, b)).0
            }
            Some((op, [a, b])) if b == argument => {
                Facts::assume(op, ty, self.facts(function, a), any).1
            }
            _ => any,
        };
        let low_bits = (new.zeros | new.ones) & !(new.zeros | new.ones).wrapping_add(1);
        let min = if new.min < old.min { limit.min.min(new.min) } else { new.min };
        let highest = self.modulus(function, argument).map(|it| it - 1);
        let highest = highest.filter(|highest| (new.max..limit.max).contains(highest));
        let max =
            if new.max > old.max { highest.unwrap_or(limit.max).max(new.max) } else { new.max };
        Facts { zeros: new.zeros & low_bits, ones: new.ones & low_bits, min, max }.meet(any, ty)
    }

    /// A guess at the number at which a value wraps, from a remainder that reaches it.
    fn modulus(&self, function: &Function, value: Value) -> Option<i64> {
        let mut sources = SmallVec::<[Value; MODULUS_SEARCH]>::from_slice(&[value]);
        for next in 0..MODULUS_SEARCH {
            match function[*sources.get(next)?] {
                Def::Op(Op::Srem | Op::Urem, [_, by, _]) => {
                    return function.as_constant(by).filter(|&by| by > 0);
                }
                Def::Param => {
                    let (block, nth) = self.params[self.arrived[sources[next]] as usize];
                    for &edge in self.cfg.preds(block).iter().take(MODULUS_SEARCH) {
                        let argument = function[edge].args[nth];
                        if !sources.contains(&argument) {
                            sources.push(argument);
                        }
                    }
                }
                _ => {}
            }
        }
        None
    }
}
