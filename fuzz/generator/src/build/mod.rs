//! Builds a well-typed program whose loops and recursions end. It may still fault: see `run`.
//!
//! A function is built at the moment that a call to it is wanted, so nearly all code runs. The work
//! is bounded by a *weight*, the most times that the code being built can run, which limits the
//! loops, calls and types that may go there.

mod calls;
mod catalog;
mod constants;
mod functions;
mod observe;
mod places;
mod scope;
mod swarm;
mod type_pool;
mod values;

use crate::choices::Choices;
use crate::features::Feature;
use crate::genome::Gene;
use crate::model::{Arithmetic, Expr, FnId, Module, Ty, Var};
use crate::rule_shapes::RuleShapes;
use crate::settings::Settings;
pub(crate) use catalog::{Catalog, Entry, StatementShape, ValueShape};
pub(crate) use functions::Signature;
pub(crate) use places::Want;
pub(crate) use scope::{Access, Lock, LoopContext, Scope};
use std::sync::Arc;
use swarm::Swarm;

/// The tokens that a hundred nodes print as, on average.
const TOKENS_PER_100_NODES: u32 = 240;

/// The deepest nesting of blocks and calls that ordinary shapes reach.
const MAX_NESTING: u32 = 7;

/// Above this weight there is no input or output, which costs far more than other operations.
const MAX_IO_WEIGHT: u32 = 8;

pub(crate) struct Builder<'a> {
    pub choose: Choices<'a>,
    pub module: Module,
    catalog: &'static Catalog,
    pub swarm: Swarm,
    pub scope: Scope,
    pub rule_shapes: Option<Arc<RuleShapes>>,
    /// The integer types that variables have.
    pub int_types: Vec<Ty>,
    /// The other types that variables have. All are plain.
    pub other_types: Vec<Ty>,
    /// The functions that any code may call with any arguments.
    pub callable: Vec<FnId>,
    /// For some aggregate types, a function that reduces a value to an `i32`.
    digests: Vec<(Ty, FnId)>,
    /// The latest literals, to draw neighbours from.
    numbers: Vec<i64>,
    /// The nodes of finished statements.
    spent: u32,
    /// The nodes of finished functions.
    spent_on_functions: u32,
    /// What a function's number in its name is above its id.
    skipped_names: u32,
}

pub(crate) fn build<'a>(
    mut choose: Choices<'a>,
    settings: &Settings,
    catalog: &'static Catalog,
    main: impl FnOnce(&mut Builder<'a>, &[Var]) -> Expr,
) -> (Module, Choices<'a>) {
    let features = swarm::draw_features(&mut choose, settings.features.within(settings.edition));
    let arithmetic = Arithmetic { xlen: settings.xlen, wraps: features.has(Feature::Overflow) };
    let module = Module {
        edition: settings.edition,
        ..Module::new(features, arithmetic, choose.bits() as u32)
    };
    let swarm = Swarm::draw(&mut choose, catalog, features);
    let tokens = u64::from(settings.size) * u64::from(choose.between(50, 150));
    let nodes = u32::try_from(tokens / u64::from(TOKENS_PER_100_NODES)).unwrap_or(u32::MAX);
    let mut builder = Builder {
        choose,
        module,
        catalog,
        swarm,
        scope: Scope::outermost(nodes),
        rule_shapes: settings.rule_shapes.clone(),
        int_types: Vec::new(),
        other_types: Vec::new(),
        callable: Vec::new(),
        digests: Vec::new(),
        numbers: Vec::new(),
        spent: 0,
        spent_on_functions: 0,
        skipped_names: 0,
    };
    builder.draw_types();
    builder.define(Signature::new(Vec::new(), Ty::UNIT, true), main);
    (builder.module, builder.choose)
}

impl Builder<'_> {
    pub fn has(&self, feature: Feature) -> bool {
        self.module.features.has(feature)
    }

    pub fn is_2026(&self) -> bool {
        self.module.edition == rxc::Edition::E2026
    }

    /// Whether the current function may grow.
    pub fn has_room(&self) -> bool {
        self.spent < self.scope.limit && !self.choose.are_exhausted()
    }

    /// Whether a block or a function may start here.
    pub fn may_nest(&self) -> bool {
        self.has_room()
            && self.scope.nesting < MAX_NESTING
            && self.scope.weight <= self.swarm.max_weight
    }

    pub fn may_do_io(&self) -> bool {
        self.scope.io && self.scope.weight <= MAX_IO_WEIGHT
    }

    /// The most trips that a loop with a random body may make here.
    pub fn affordable_trips(&self) -> u32 {
        (self.swarm.max_weight / self.scope.weight).max(1)
    }

    /// Builds a piece that one salt of a gene can redraw, leaving the rest alone.
    pub fn site<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.choose.enter();
        let built = build(self);
        self.choose.leave(outer);
        built
    }

    /// Adds a block of about `nodes` nodes, which `gene` decides. Later code is drawn as if the
    /// block were not there.
    pub fn isolated(
        &mut self,
        gene: Gene,
        nodes: u32,
        out: &mut Vec<Expr>,
        fill: impl FnOnce(&mut Self, &mut Vec<Expr>),
    ) {
        let choose = std::mem::replace(&mut self.choose, Choices::of_gene(gene));
        let Builder { callable, numbers, scope: Scope { bindings, recent, .. }, .. } = self;
        let before = (callable.clone(), numbers.clone(), bindings.clone(), recent.clone());
        self.scope.limit = self.spent.saturating_add(nodes);
        self.round_names();
        let mut block = Vec::new();
        self.scoped(&mut block, fill);
        out.push(Expr::block(block));
        self.round_names();
        (self.callable, self.numbers, self.scope.bindings, self.scope.recent) = before;
        self.choose = choose;
    }

    /// Goes on numbering at the next hundred, so that one name more renames nothing after it.
    fn round_names(&mut self) {
        let functions = self.module.functions.len() as u32;
        self.skipped_names = (functions + self.skipped_names).next_multiple_of(100) - functions;
        self.scope.names = self.scope.names.next_multiple_of(100);
    }

    /// Adds one random shape, which may be several statements.
    pub fn statement(&mut self, out: &mut Vec<Expr>) {
        self.site(|b| b.any_shape(out));
    }

    fn any_shape(&mut self, out: &mut Vec<Expr>) {
        self.counted(out, |b, out| {
            let locks = b.scope.lock_mark();
            for _ in 0..4 {
                let table =
                    if b.may_nest() { &b.swarm.statements } else { &b.swarm.flat_statements };
                let built = table.pick(&mut b.choose)(b, out);
                b.scope.release(locks);
                if built.is_some() {
                    return;
                }
            }
            (b.catalog.last_resort)(b, out);
        });
    }

    /// Charges the statements that `fill` adds, and the functions that it defines, to the size.
    pub fn counted(&mut self, out: &mut Vec<Expr>, fill: impl FnOnce(&mut Self, &mut Vec<Expr>)) {
        let (first, outside_functions) = (out.len(), self.spent - self.spent_on_functions);
        fill(self, out);
        let added: u32 = out[first..].iter().map(Expr::size).sum();
        self.spent = outside_functions + self.spent_on_functions + added;
    }

    /// Adds from one to `most` random shapes.
    pub fn statements(&mut self, out: &mut Vec<Expr>, most: u32) {
        for count in 0..self.choose.between(1, most) {
            if count == 0 || self.has_room() {
                self.statement(out);
            }
        }
    }

    /// Runs `fill` in a scope of its own, and then observes the variables that it declared.
    pub fn scoped(&mut self, out: &mut Vec<Expr>, fill: impl FnOnce(&mut Self, &mut Vec<Expr>)) {
        let (bindings, locks) = (self.scope.bindings.len(), self.scope.lock_mark());
        self.scope.nesting += 1;
        fill(self, out);
        self.scope.release(locks);
        self.observe_bindings(out, bindings);
        self.scope.bindings.truncate(bindings);
        self.scope.nesting -= 1;
    }

    /// The statements of a new block with up to `most` random shapes.
    pub fn random_block(&mut self, most: u32) -> Vec<Expr> {
        let mut out = Vec::new();
        self.scoped(&mut out, |b, out| b.statements(out, most));
        out
    }

    /// Builds code that runs up to `times` times as often as the code around it.
    pub fn repeated<T>(&mut self, times: u32, build: impl FnOnce(&mut Self) -> T) -> T {
        let weight = self.scope.weight;
        self.scope.weight = weight.saturating_mul(times.max(1));
        let built = build(self);
        self.scope.weight = weight;
        built
    }

    /// Builds code in which `break` and `continue` mean `context`, or may not occur.
    pub fn in_loop<T>(
        &mut self,
        context: Option<LoopContext>,
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.scope.innermost_loop, context);
        let built = build(self);
        self.scope.innermost_loop = outer;
        built
    }
}
