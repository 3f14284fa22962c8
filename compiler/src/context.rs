//! What every stage of one compilation shares: the target, the rules, the fuel and the counters.

use crate::ir::facts::Facts;
use crate::ir::{Function, Value};
use crate::rules::endless::Chain;
use crate::rules::{EndlessRewriting, RuleId, RuleSet};
use crate::target::Target;

/// The state of one compilation. Nothing outlives it, so compilations never affect each other.
pub struct Context<'r> {
    /// The ISA that code is compiled for.
    pub target: Target,
    /// The rules that simplify and select.
    pub rules: &'r RuleSet,
    fuel: u64,
    pass: &'static str,
    steps: Vec<Step>,
    selections: Vec<RuleId>,
    endless: Vec<EndlessRewriting>,
    listener: &'r dyn Fn(&'static str),
    hint_listener: Option<HintListener<'r>>,
}

/// Gets the name of a function, and what a pass says of it.
type HintListener<'r> = &'r dyn Fn(&str, Hint);

/// What a pass tells the validator.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Hint<'a> {
    /// From [`Context::hint`].
    Facts(Value, Facts),
    /// From [`Context::invariant`].
    Invariant(&'a str, &'a [(&'a str, Value)]),
    /// From [`Context::requires`].
    Precondition(&'a str, &'a [(&'a str, Value)]),
    /// From [`Context::inlined`].
    Inlined(&'a str),
}

/// One transformation, which cost one unit of fuel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// The pass that was running.
    pub pass: &'static str,
    /// What it did.
    pub action: Action,
}

/// The name that a transformation gives itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// A transformation written in Rust.
    Named(&'static str),
    /// The application of a rule.
    Rule(RuleId),
}

impl Step {
    /// `rule NAME` or `pass NAME: ACTION`, where `rules` are those of the compilation.
    pub fn describe(self, rules: &RuleSet) -> String {
        match self.action {
            Action::Named(action) => format!("pass {}: {action}", self.pass),
            Action::Rule(rule) => format!("rule {}", rules[rule].name),
        }
    }
}

impl<'r> Context<'r> {
    /// A context with unlimited fuel.
    pub fn new(target: Target, rules: &'r RuleSet) -> Self {
        Context {
            target,
            rules,
            fuel: u64::MAX,
            pass: "",
            steps: Vec::new(),
            selections: Vec::new(),
            endless: Vec::new(),
            listener: &|_| {},
            hint_listener: None,
        }
    }

    /// Allows only the first `fuel` transformations.
    pub fn with_fuel(self, fuel: u64) -> Self {
        Context { fuel, ..self }
    }

    /// Tells `listener` of each pass and stage as it starts, so that one that never returns can be
    /// named.
    pub fn with_listener(self, listener: &'r dyn Fn(&'static str)) -> Self {
        Context { listener, ..self }
    }

    /// Tells `listener` of each [`Hint`].
    pub fn with_hint_listener(self, listener: HintListener<'r>) -> Self {
        Context { hint_listener: Some(listener), ..self }
    }

    /// Offers the validator what the pass knows of a parameter of a loop's header, as the pass got
    /// it. The validator checks each hint, so a wrong one does no harm.
    pub fn hint(&self, function: &Function, param: Value, facts: Facts) {
        self.tell(function, Hint::Facts(param, facts));
    }

    /// Offers the validator a condition that holds at a loop's header on every lap, such as
    /// `new.t == 7 * old.i`. `names` says which values it means: after `old.` those of the function
    /// that the pass got, and after `new.` those of the one that it leaves. It is checked too.
    pub fn invariant(&self, function: &Function, condition: &str, names: &[(&str, Value)]) {
        self.tell(function, Hint::Invariant(condition, names));
    }

    /// Offers the validator that the calls of a recursive `callee` were replaced by its body as it
    /// then stood. The validator unfolds the old function as far, and no further.
    pub fn inlined(&self, function: &Function, callee: &Function) {
        self.tell(function, Hint::Inlined(&callee.name));
    }

    /// Says that the pass keeps the function's meaning only on the calls that meet a condition on
    /// its parameters, such as `n >= 0`. Nothing checks that they do, and the verdict shows it.
    pub fn requires(&self, function: &Function, condition: &str, names: &[(&str, Value)]) {
        self.tell(function, Hint::Precondition(condition, names));
    }

    fn tell(&self, function: &Function, hint: Hint) {
        self.hint_listener.inspect(|listener| listener(&function.name, hint));
    }

    /// Asks to make one transformation. On `false` the caller must leave the program as it is.
    #[must_use]
    pub fn spend(&mut self, name: &'static str) -> bool {
        self.spend_on(Action::Named(name))
    }

    pub(crate) fn spend_on(&mut self, action: Action) -> bool {
        let allowed = (self.steps.len() as u64) < self.fuel;
        if allowed {
            self.steps.push(Step { pass: self.pass, action });
        }
        allowed
    }

    /// Runs `work`, and returns whether it made any transformation.
    pub(crate) fn changes(&mut self, work: impl FnOnce(&mut Self)) -> bool {
        let before = self.steps.len();
        work(self);
        self.steps.len() != before
    }

    /// The rules that were found to rewrite without end. The code is right all the same.
    pub fn endless_rewritings(&self) -> &[EndlessRewriting] {
        &self.endless
    }

    /// Whether the rule is a user's that has been found to rewrite without end.
    pub(crate) fn is_retired(&self, rule: RuleId) -> bool {
        self.endless.iter().any(|found| found.rules.contains(&rule)) && self.rules[rule].is_users()
    }

    /// Notes that a rule has built this many operations in the course of `chain`.
    pub(crate) fn note_rewrite(&mut self, chain: &mut Chain, rule: RuleId, operations: usize) {
        self.endless.extend(chain.extend(rule, operations, self.rules, self.pass));
    }

    /// Runs `sweep`, which applies rules to `code`. If that retires a rule, it starts afresh.
    pub(crate) fn rewrite<T: Clone>(&mut self, code: &mut T, sweep: impl Fn(&mut T, &mut Self)) {
        loop {
            let original = (!self.rules.users().is_empty()).then(|| code.clone());
            let known = self.endless.len();
            sweep(code, self);
            match original {
                Some(original) if self.endless.len() > known => *code = original,
                _ => return,
            }
        }
    }

    /// Every transformation so far, in order. With fuel `n`, exactly the first `n` happen.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The selection rule of every operator and branch so far. Code cannot do without them, so
    /// they cost no fuel.
    pub fn selections(&self) -> &[RuleId] {
        &self.selections
    }

    pub(crate) fn note_selection(&mut self, rule: RuleId) {
        self.selections.push(rule);
    }

    /// The pass that is running or ran last. After a panic, it names the culprit.
    pub fn current_pass(&self) -> &'static str {
        self.pass
    }

    /// Attributes the following steps to `pass`.
    pub fn enter_pass(&mut self, pass: &'static str) {
        self.pass = pass;
        (self.listener)(pass);
    }
}
