//! Mechanical changes to rules, which show that the prover and the fuzzer notice a wrong one.

use super::instance::instances;
use crate::prover::sample;
use crate::prover::{Decision, Prover};
use crate::report::Verdict;
use rxc::rules::{Kind, Rule, RuleSet, TermId};
use rxkernel::formula::Claim;
use rxkernel::random::Random;
use std::fmt;
use std::time::Duration;

/// Operators that are easily mistaken for one another.
const CONFUSABLE: &[&[&str]] = &[
    &["add", "sub", "mul"],
    &["and", "or", "xor"],
    &["shl", "lshr", "ashr"],
    &["sdiv", "udiv", "srem", "urem"],
    &["smulh", "umulh"],
    &["eq", "ne"],
    &["slt", "sle", "ult", "ule"],
    &["sgt", "sge", "ugt", "uge"],
    &["clz", "ctz", "popcnt"],
    &["neg", "not"],
    &["sext", "zext"],
    &["true", "false"],
    &["rv.add", "rv.sub", "rv.addw", "rv.subw"],
    &["rv.addi", "rv.addiw", "rv.xori", "rv.ori", "rv.andi"],
    &["rv.and", "rv.or", "rv.xor", "rv.andn", "rv.orn", "rv.xnor"],
    &["rv.sll", "rv.srl", "rv.sra", "rv.sllw", "rv.srlw", "rv.sraw"],
    &["rv.slli", "rv.srli", "rv.srai", "rv.slliw", "rv.srliw"],
    &["rv.slt", "rv.sltu"],
    &["rv.slti", "rv.sltiu"],
    &["rv.mul", "rv.mulw", "rv.mulh", "rv.mulhu"],
    &["rv.div", "rv.divu", "rv.rem", "rv.remu"],
    &["rv.divw", "rv.divuw", "rv.remw", "rv.remuw"],
    &["rv.sh1add", "rv.sh2add", "rv.sh3add", "rv.add.uw"],
    &["rv.min", "rv.max", "rv.minu", "rv.maxu"],
    &["rv.rol", "rv.ror", "rv.rolw", "rv.rorw"],
    &["rv.clz", "rv.ctz", "rv.cpop", "rv.clzw", "rv.ctzw", "rv.cpopw"],
    &["rv.czero.eqz", "rv.czero.nez"],
    &["rv.beq", "rv.bne", "rv.blt", "rv.bge", "rv.bltu", "rv.bgeu"],
];

/// A rule with one change, which evaluation has shown to be wrong.
#[derive(Clone, Debug)]
pub(crate) struct Mutant {
    /// The changed rule. Its name is the original's with a number, and its `text` is a rule file.
    pub rule: Rule,
    /// What was changed.
    pub change: String,
}

impl Mutant {
    /// The verdict of z3 without the help of evaluation. `Proved` would be a bug in the prover.
    pub fn solver_verdict(&self, timeout: Duration) -> Verdict {
        match Prover::new(timeout, false).decide_by_solver(&claims(&self.rule)) {
            Decision::Proved(_) => Verdict::Proved,
            Decision::Refuted(..) => Verdict::Refuted,
            Decision::Unknown(_) => Verdict::Unknown,
        }
    }
}

fn claims(rule: &Rule) -> Vec<Claim> {
    instances(rule).into_iter().map(|instance| instance.claim).collect()
}

/// The wrong mutants of some rules, in an order that the seed decides. Each rule has a turn before
/// any has a second.
pub(crate) fn wrong_mutants<'r>(
    rules: impl Iterator<Item = &'r Rule>,
    seed: u64,
) -> impl Iterator<Item = Mutant> {
    let mut random = Random(seed);
    let mut candidates = Vec::new();
    for rule in rules {
        let mut changes: Vec<_> = changes(rule).into_iter().enumerate().collect();
        changes.sort_by_cached_key(|_| random.word());
        for (turn, (number, (change, sides))) in changes.into_iter().enumerate() {
            candidates.push(((turn, random.word()), change, text(rule, number, &sides)));
        }
    }
    candidates.sort();
    candidates.into_iter().filter_map(|(_, change, text)| {
        let mut set = RuleSet::empty();
        // A change can make a rule ill-typed, and then it is no mutant.
        set.add_file("mutant", &text).ok()?;
        let rule = set.iter().next()?.clone();
        let is_wrong = claims(&rule).iter().any(|claim| sample::counterexample(claim).is_some());
        is_wrong.then_some(Mutant { rule, change })
    })
}

/// A term as it is written, with nothing shared.
#[derive(Clone, PartialEq)]
struct Tree {
    name: String,
    args: Vec<Tree>,
}

impl Tree {
    fn of(rule: &Rule, term: TermId) -> Tree {
        let (name, args) = rule.spelling(term);
        let tree = Tree { name, args: args.into_iter().map(|arg| Tree::of(rule, arg)).collect() };
        match rule.ascription(term) {
            Some(ty) => Tree { name: ty.to_owned(), args: vec![tree] },
            None => tree,
        }
    }

    /// Every tree that differs from this one by one change.
    fn changes(&self) -> Vec<(String, Tree)> {
        let Tree { name, args } = self;
        let renamed =
            |new: String| (format!("{new} for {name}"), Tree { name: new, args: args.clone() });
        let group =
            CONFUSABLE.iter().filter(|group| group.contains(&name.as_str())).copied().flatten();
        let mut found: Vec<_> =
            group.filter(|it| *it != name).map(|it| renamed(it.to_string())).collect();
        for step in [1, -1] {
            if let Ok(number) = name.parse::<i64>() {
                found.push(renamed(number.wrapping_add(step).to_string()));
            } else if ["MIN", "MAX", "WIDTH"].contains(&name.as_str()) {
                found.push(renamed(format!("add({name}, {step})")));
            }
        }
        if let [.., a, b] = &args[..]
            && a != b
        {
            let mut swapped = self.clone();
            swapped.args.swap(args.len() - 2, args.len() - 1);
            found.push((format!("operands of {name} swapped"), swapped));
        }
        let inner = changes_among(args).into_iter();
        found.extend(inner.map(|(change, args)| (change, Tree { name: name.clone(), args })));
        found
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let args: Vec<String> = self.args.iter().map(Tree::to_string).collect();
        match args[..] {
            [] => f.write_str(&self.name),
            _ => write!(f, "{}({})", self.name, args.join(", ")),
        }
    }
}

fn changes_among(trees: &[Tree]) -> Vec<(String, Vec<Tree>)> {
    let changes = trees.iter().enumerate().flat_map(|(index, tree)| {
        tree.changes().into_iter().map(move |(change, tree)| {
            (change, [&trees[..index], &[tree], &trees[index + 1..]].concat())
        })
    });
    changes.collect()
}

/// Each change, with the left side, the right side and the conjuncts of the guard after it.
fn changes(rule: &Rule) -> Vec<(String, Vec<Tree>)> {
    let roots = [rule.left, rule.right].into_iter().chain(rule.guards.iter().copied());
    let sides: Vec<Tree> = roots.map(|root| Tree::of(rule, root)).collect();
    let mut found = changes_among(&sides);
    for guard in 2..sides.len() {
        let change = format!("guard {} dropped", sides[guard]);
        found.push((change, [&sides[..guard], &sides[guard + 1..]].concat()));
    }
    found
}

fn text(rule: &Rule, number: usize, sides: &[Tree]) -> String {
    let keyword = match rule.kind {
        Kind::Simplify => "rule",
        Kind::Late => "late rule",
        Kind::Select | Kind::Branch => "emit",
    };
    let mut text = format!("{keyword} {}_{number}{} ", rule.name, rule.qualifiers());
    text += &match rule.kind {
        Kind::Branch => format!("branch({}) => {}", sides[0], sides[1]),
        _ => format!("{} => {}", sides[0], sides[1]),
    };
    let guard = sides[2..].iter().map(Tree::to_string).reduce(|a, b| format!("and({a}, {b})"));
    guard.map_or(text.clone(), |guard| format!("{text} if {guard}"))
}
