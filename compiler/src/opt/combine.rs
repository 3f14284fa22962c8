//! The combiner: folds constants, tidies address arithmetic, and applies the rules.
//!
//! Instructions are visited with operands before users, and whatever a rewrite builds is
//! simplified in turn, so one sweep reaches a fixed point of the built-in rules. A user's rules
//! may loop or grow the program for ever, so both are watched. Operands that a rewrite leaves
//! without a use stay for dead-code elimination.

use crate::context::{Action, Context};
use crate::ir::facts::Facts;
use crate::ir::{Def, Function, Op, Type, Value};
use crate::rules::endless::Chain;
use crate::rules::{Head, Kind, Operand, Rewrite, Shape, Subject};
use index_vec::IndexVec;
use smallvec::SmallVec;

/// How many built-in rewrites one instruction of the input, or one rule of a user, may set off.
const REWRITES_PER_INSTRUCTION: u32 = 48;

/// Simplifies a tidy function.
pub fn run(function: &mut Function, context: &mut Context) {
    context.rewrite(function, combine);
}

fn combine(function: &mut Function, context: &mut Context) {
    // A user's rule must see its operands as they are written, and not yet in normal form.
    if !context.rules.users().is_empty() {
        let combiner = Combiner { users_only: true, ..Combiner::new(function, Kind::Simplify) };
        if context.changes(|context| sweep(function, combiner, context)) {
            function.tidy();
        }
    }
    sweep(function, Combiner::new(function, Kind::Simplify), context);
}

fn sweep(function: &mut Function, mut combiner: Combiner, context: &mut Context) {
    let mut spare = Vec::new();
    for block in function.blocks.indices() {
        let mut before = std::mem::take(&mut function[block].insts);
        for inst in before.drain(..) {
            combiner.simplify(function, context, inst, &|_| None, &mut spare);
        }
        function[block].insts = std::mem::replace(&mut spare, before);
        function.resolve_end(block);
    }
}

/// What is known of a value where the instruction being simplified stands. It is also asked about
/// values that the combiner has just made, and may answer `None` for any value.
pub(crate) type KnownFacts<'a> = &'a dyn Fn(Value) -> Option<Facts>;

/// The state of one sweep over a function.
pub(crate) struct Combiner {
    kind: Kind,
    users_only: bool,
    /// A guide to profit only: nothing is deleted on its word.
    uses: IndexVec<Value, u32>,
    rewrites_left: u32,
    chain: Chain,
    /// Users' rules add nothing for an instruction once the function has this many values.
    most_values: usize,
    may_grow: bool,
}

/// What an instruction becomes.
enum Change {
    Value(Value),
    Def(Def),
}

impl Combiner {
    /// `kind` is `Kind::Simplify` or `Kind::Late`.
    pub(crate) fn new(function: &Function, kind: Kind) -> Combiner {
        Combiner {
            kind,
            users_only: false,
            uses: function.use_counts(),
            rewrites_left: 0,
            chain: Chain::default(),
            most_values: function.value_count() * 3 / 2 + 2048,
            may_grow: true,
        }
    }

    /// Simplifies one instruction, and pushes what stands for it onto `out`: any new instructions,
    /// then `inst` itself, which may have a new definition, unless it has been replaced.
    pub(crate) fn simplify(
        &mut self,
        function: &mut Function,
        context: &mut Context,
        inst: Value,
        facts: KnownFacts,
        out: &mut Vec<Value>,
    ) {
        self.rewrites_left = REWRITES_PER_INSTRUCTION;
        self.chain = Chain::default();
        self.may_grow = function.value_count() < self.most_values;
        function.resolve_operands(inst);
        self.settle(function, context, inst, facts, out);
    }

    fn settle(
        &mut self,
        function: &mut Function,
        context: &mut Context,
        inst: Value,
        facts: KnownFacts,
        out: &mut Vec<Value>,
    ) {
        while self.rewrites_left > 0 {
            let change = match fold(function, inst, context.target.xlen.word()) {
                Some((name, change)) => context.spend(name).then_some(change),
                None => self.apply_rule(function, context, inst, facts, out),
            };
            let Some(change) = change else { break };
            self.rewrites_left = self.rewrites_left.saturating_sub(1);
            self.uses.resize(function.value_count(), 0);
            match change {
                Change::Value(value) => {
                    self.uses[value] += self.uses[inst];
                    self.release_operands(function, inst);
                    return function.replace(inst, value);
                }
                Change::Def(def) => {
                    def.each_operand(|operand| self.uses[operand] += 1);
                    self.release_operands(function, inst);
                    function[inst] = def;
                }
            }
        }
        out.push(inst);
    }

    /// Takes back the uses that an instruction makes, and those of operands that die with it.
    fn release_operands(&mut self, function: &Function, inst: Value) {
        let mut dying = SmallVec::<[Value; 8]>::from_slice(&[inst]);
        while let Some(user) = dying.pop() {
            function[user].each_operand(|operand| {
                if self.uses[operand] == 1 && function[operand].is_pure() {
                    dying.push(operand);
                }
                self.uses[operand] = self.uses[operand].saturating_sub(1);
            });
        }
    }

    fn apply_rule(
        &mut self,
        function: &mut Function,
        context: &mut Context,
        inst: Value,
        facts: KnownFacts,
        out: &mut Vec<Value>,
    ) -> Option<Change> {
        let (Def::Op(..), rules) = (&function[inst], context.rules) else { return None };
        let view = View { function, combiner: self, context, facts };
        let rewrite = rules.find(self.kind, context.target, &view, inst)?;
        if !context.spend_on(Action::Rule(rewrite.rule)) {
            return None;
        }
        if rules[rewrite.rule].is_users() {
            self.rewrites_left = REWRITES_PER_INSTRUCTION + rewrite.instructions.len() as u32;
        }
        context.note_rewrite(&mut self.chain, rewrite.rule, rewrite.instructions.len());
        let mut built = SmallVec::<[Value; 8]>::new();
        for (index, instruction) in rewrite.instructions.iter().enumerate() {
            let Head::Op(op) = instruction.head else { unreachable!("not a simplification") };
            let def = Def::Op(op, instruction.args.map(|arg| value_of(function, arg, &built)));
            if rewrite.result == Operand::Built(index) {
                return Some(Change::Def(def));
            }
            let value = function.create(def, instruction.ty);
            self.uses.resize(function.value_count(), 0);
            function[value].each_operand(|operand| self.uses[operand] += 1);
            self.rewrites_left = self.rewrites_left.saturating_sub(1);
            self.settle(function, context, value, facts, out);
            built.push(function.resolve(value));
        }
        Some(Change::Value(value_of(function, rewrite.result, &built)))
    }
}

fn value_of(function: &mut Function, operand: Operand<Value>, built: &[Value]) -> Value {
    match operand {
        Operand::Matched(value) => value,
        Operand::Const(ty, number) => function.constant(ty, number),
        Operand::Built(index) => built[index],
    }
}

/// The simplifications that rules cannot state, with their names.
fn fold(function: &mut Function, inst: Value, word: Type) -> Option<(&'static str, Change)> {
    match function[inst] {
        Def::Op(op, args) => fold_operator(function, inst, op, args),
        Def::Offset([address, bytes]) => {
            let bytes = function.as_constant(bytes)?;
            if bytes == 0 {
                return Some(("drop a zero offset", Change::Value(address)));
            }
            let (base, first) = constant_offset(function, address)?;
            let sum = function.constant(word, first.wrapping_add(bytes));
            Some(("merge offsets", Change::Def(Def::Offset([base, sum]))))
        }
        Def::Element { base, index, stride, count } => {
            let index = word.unsigned(function.as_constant(index)?);
            let bytes = (index < count.into()).then(|| index * u64::from(stride))?;
            let bytes = function.constant(word, bytes as i64);
            Some(("fold a constant index", Change::Def(Def::Offset([base, bytes]))))
        }
        Def::Load { address, offset } | Def::Store { address, offset, .. } => {
            let (address, bytes) = constant_offset(function, address)?;
            let offset = offset.checked_add(bytes.try_into().ok()?)?;
            let access = match function[inst] {
                Def::Store { value, .. } => Def::Store { address, offset, value },
                _ => Def::Load { address, offset },
            };
            Some(("fold an offset into an access", Change::Def(access)))
        }
        _ => None,
    }
}

fn fold_operator(
    function: &mut Function,
    inst: Value,
    op: Op,
    [a, b, c]: [Value; 3],
) -> Option<(&'static str, Change)> {
    if op == Op::Select && function.ty(inst) == Type::Ptr {
        let takes_first = b == c || function.as_constant(a)? != 0;
        return Some(("select an address", Change::Value(if takes_first { b } else { c })));
    }
    match (function.as_constant(a)?, function.as_constant(b), function.as_constant(c)) {
        (a, Some(b), Some(c)) => {
            let number = op.eval(function.operation_type(inst), [a, b, c])?;
            Some(("fold constants", Change::Value(function.constant(function.ty(inst), number))))
        }
        _ if op.is_commutative() => {
            Some(("move a constant right", Change::Def(Def::op(op, &[b, a]))))
        }
        _ => None,
    }
}

fn constant_offset(function: &Function, address: Value) -> Option<(Value, i64)> {
    match function[address] {
        Def::Offset([base, bytes]) => Some((base, function.as_constant(bytes)?)),
        _ => None,
    }
}

/// A function as the matcher sees it.
struct View<'a> {
    function: &'a Function,
    combiner: &'a Combiner,
    context: &'a Context<'a>,
    facts: KnownFacts<'a>,
}

impl Subject for View<'_> {
    type Value = Value;

    #[inline]
    fn shape(&self, value: Value) -> Shape<Value> {
        match self.function[value] {
            Def::Const(number) => Shape::Const(number),
            Def::Op(op, args) => Shape::Op(op, args),
            _ => Shape::Opaque,
        }
    }

    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    #[inline]
    fn same(&self, a: Value, b: Value) -> bool {
        a == b
    }

    fn facts(&self, value: Value) -> Option<Facts> {
        Some(self.function.nearby_facts(value, self.facts))
    }

    fn is_used_once(&self, value: Value) -> bool {
        self.combiner.uses.get(value).is_none_or(|&uses| uses <= 1)
    }

    /// A built-in rule may add instructions only if those that it looked inside go away.
    fn accepts(&self, rewrite: &Rewrite<Value>) -> bool {
        let added = rewrite.instructions.len().saturating_sub(1);
        match self.context.rules[rewrite.rule].is_users() {
            true if self.context.is_retired(rewrite.rule) => false,
            true => added == 0 || self.combiner.may_grow,
            false if self.combiner.users_only => false,
            false => added == 0 || rewrite.consumed.iter().all(|&inner| self.is_used_once(inner)),
        }
    }
}
