//! Looks for a simple guard under which a refuted rule is proved.
//!
//! Samples show where the rule is right and where it is wrong. The one or two conditions that rule
//! out all wrong samples and keep the most right ones go to the prover, whose counterexample is
//! one more sample.

use super::instance::{Instance, instances};
use crate::prover::{Decision, Prover};
use fixedbitset::FixedBitSet;
use rxc::ir::Type;
use rxc::rules::{Head, Rule, RuleSet, TermId};
use rxkernel::random::Random;

const SAMPLES: usize = 3000;
const MOST_ROUNDS: usize = 16;
const MOST_TERMS: usize = 10;
const MOST_VARIABLES: usize = 4;

const OF_BOOLEANS: &[&str] = &["$a", "not($a)"];
const OF_NUMBERS: &[&str] = &[
    "sge($a, 0)",
    "sgt($a, 0)",
    "slt($a, 0)",
    "sle($a, 0)",
    "ne($a, 0)",
    "ne($a, 1)",
    "ne($a, -1)",
    "ne($a, MIN)",
    "ne($a, MAX)",
    "pow2($a)",
    "ult($a, WIDTH)",
    "fits12($a)",
    "eq(and($a, 1), 0)",
    "eq(and($a, 1), 1)",
    "pow2(add($a, 1))",
    "ne(count($a), 0)",
];
const OF_PAIRS: &[&str] = &[
    "ne($a, $b)",
    "slt($a, $b)",
    "sle($a, $b)",
    "ult($a, $b)",
    "ule($a, $b)",
    "eq(and($a, $b), 0)",
    "eq(urem($a, $b), 0)",
    "eq(srem($a, $b), 0)",
    "ult(add(count($a), count($b)), WIDTH)",
    // The operation loses nothing, unsigned and signed.
    "uge(add($a, $b), $a)",
    "eq(slt(add($a, $b), $a), slt($b, 0))",
    "eq(sgt(sub($a, $b), $a), slt($b, 0))",
    "eq(umulh($a, $b), 0)",
    "eq(smulh($a, $b), ashr(mul($a, $b), sub(WIDTH, 1)))",
    "eq(lshr(shl($a, $b), $b), $a)",
    "eq(ashr(shl($a, $b), $b), $a)",
    "eq(shl(lshr($a, $b), $b), $a)",
];

/// An input on which the rule fires.
struct Sample {
    instance: usize,
    /// One for each of the rule's names.
    values: Vec<i64>,
    is_right: bool,
}

/// The rule with one more condition.
struct Candidate {
    condition: String,
    rule: Rule,
    /// The samples that it lets through: the wrong ones, and the right ones.
    passes: [FixedBitSet; 2],
}

pub(super) fn suggest_guard(rule: &Rule, prover: &mut Prover) -> Option<String> {
    let (own, mut random) = (instances(rule), Random(0));
    let mut samples: Vec<Sample> =
        (0..SAMPLES).filter_map(|nth| draw(&own, nth % own.len(), &mut random)).collect();
    let candidate = |condition: String| {
        Some(Candidate {
            rule: guarded(rule, &condition, &own)?,
            condition,
            passes: Default::default(),
        })
    };
    let (mut candidates, mut seen): (Vec<Candidate>, _) =
        (conditions(rule, &own[0]).into_iter().filter_map(candidate).collect(), 0);
    for _ in 0..MOST_ROUNDS {
        for (nth, Sample { instance, values, is_right }) in samples.iter().enumerate().skip(seen) {
            for candidate in candidates
                .iter_mut()
                .filter(|it| it.rule.guard_holds(own[*instance].typing, values))
            {
                candidate.passes[usize::from(*is_right)].grow_and_insert(nth);
            }
        }
        seen = samples.len();
        let guard = best(&candidates, &samples)?;
        let mended = guarded(rule, &guard, &own)?;
        let mended = instances(&mended);
        match prover.decide(&Vec::from_iter(mended.iter().map(|it| it.claim.clone()))) {
            Decision::Proved(_) => return Some(guard),
            Decision::Refuted(instance, values) => samples.push(Sample {
                instance,
                values: mended[instance].inputs(&values),
                is_right: false,
            }),
            Decision::Unknown(_) => return None,
        }
    }
    None
}

fn draw(instances: &[Instance], instance: usize, random: &mut Random) -> Option<Sample> {
    let claim = &instances[instance].claim;
    let nodes = crate::prover::sample::draw(claim, random);
    let fires = claim.assumptions.iter().all(|&it| nodes[it] == 1);
    fires.then(|| Sample {
        instance,
        values: instances[instance].inputs(&nodes),
        is_right: nodes[claim.conclusion] == 1,
    })
}

/// Simplest first.
fn conditions(rule: &Rule, instance: &Instance) -> Vec<String> {
    let is_variable = |id: &TermId| matches!(rule[*id].head, Head::Variable(_));
    let variables: Vec<TermId> =
        rule.terms.indices().filter(is_variable).take(MOST_VARIABLES).collect();
    let others = rule
        .terms
        .indices()
        .filter(|&id| matches!(rule[id].head, Head::Op(_)) && !rule.guards.contains(&id));
    let mut found = Vec::new();
    for id in variables.iter().copied().chain(others).take(MOST_TERMS) {
        let forms =
            if instance.typing[rule[id].class] == Type::Bool { OF_BOOLEANS } else { OF_NUMBERS };
        found.extend(forms.iter().map(|form| form.replace("$a", &rule.show(id))));
    }
    for (a, b) in variables
        .iter()
        .flat_map(|&a| variables.iter().map(move |&b| (a, b)))
        .filter(|(a, b)| a != b)
    {
        found.extend(
            OF_PAIRS
                .iter()
                .map(|form| form.replace("$a", &rule.show(a)).replace("$b", &rule.show(b))),
        );
    }
    found.sort_by_key(|it| it.matches('(').count());
    found
}

/// `None` if the condition is ill-typed, or would change the types at which the rule applies.
fn guarded(rule: &Rule, condition: &str, own: &[Instance]) -> Option<Rule> {
    let (text, mut set) = (rule.to_string(), RuleSet::empty());
    let text = match text.rsplit_once(" if ").filter(|_| !rule.guards.is_empty()) {
        Some((sides, guard)) => format!("{sides} if and({guard}, {condition})"),
        None => format!("{text} if {condition}"),
    };
    set.add_file(&rule.file, &text).ok()?;
    let guarded = set.iter().next()?;
    own.iter().all(|it| guarded.typings(it.xlen) == rule.typings(it.xlen)).then(|| guarded.clone())
}

/// A second condition has to keep clearly more than one alone, and no guard may fix a number.
fn best(candidates: &[Candidate], samples: &[Sample]) -> Option<String> {
    let mut best = (0, None);
    for (nth, first) in candidates.iter().enumerate() {
        for second in
            candidates[nth..].iter().filter(|it| first.passes[0].is_disjoint(&it.passes[0]))
        {
            let (is_single, kept) =
                (std::ptr::eq(first, second), || first.passes[1].intersection(&second.passes[1]));
            let weight = 2
                + (first.condition.clone() + if is_single { "" } else { &second.condition })
                    .matches('(')
                    .count();
            let score = 1000 * first.passes[1].intersection_count(&second.passes[1]) / weight;
            let varies = |name: usize| {
                kept().any(|it| {
                    kept()
                        .next()
                        .is_some_and(|one| samples[it].values[name] != samples[one].values[name])
                })
            };
            let is_pinned = |name| {
                !varies(name) && samples.iter().any(|it| !(0..=1).contains(&it.values[name]))
            };
            if score > best.0 && !(0..first.rule.names.len()).any(is_pinned) {
                best = (score, Some((first, (!is_single).then_some(second))));
            }
        }
    }
    best.1.map(|(first, second)| {
        second.map_or(first.condition.clone(), |it| {
            format!("and({}, {})", first.condition, it.condition)
        })
    })
}
