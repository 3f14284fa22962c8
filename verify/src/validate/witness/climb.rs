//! Looks for values that make many conditions true, by changing one unknown at a time. That copes
//! with whole programs, which z3 does not, as long as few conditions are sharp.

use crate::validate::samples::evaluate;
use rustc_hash::FxHashMap;
use rxc::ir::Type;
use rxkernel::random::Random;
use rxkernel::term::{Kind, MEMORY, Opaque, Part, Term, Terms};
use smallvec::SmallVec;

/// A climb evaluates about this many terms in all.
const MOST_WORK: usize = 12_000_000;
const MOST_MOVES: usize = 1500;
/// The size of an object, unless a condition says otherwise.
pub(super) const USUAL_BYTES: i64 = 1 << 20;

pub(super) type Choices = FxHashMap<Term, i64>;

/// Some terms with their operands, ready to be evaluated again and again.
pub(super) struct Circuit<'a> {
    terms: &'a Terms,
    pub cone: Vec<Term>,
    operands: Vec<SmallVec<[u32; 4]>>,
}

impl<'a> Circuit<'a> {
    pub fn new(terms: &'a Terms, roots: impl IntoIterator<Item = Term>) -> Self {
        let cone = terms.cone(roots, |term| terms.ty(term) == MEMORY);
        let position = |arg: &Term| cone.binary_search(arg).unwrap_or(0) as u32;
        let operands =
            cone.iter().map(|&term| terms[term].args.iter().map(position).collect()).collect();
        Circuit { terms, cone, operands }
    }

    pub fn position(&self, term: Term) -> usize {
        self.cone.binary_search(&term).expect("the term is in the circuit")
    }

    /// The value of each term. Reads of one cell agree, whatever has been chosen for them.
    pub fn values(&self, choices: &Choices) -> Vec<i64> {
        let mut values: Vec<i64> = Vec::with_capacity(self.cone.len());
        let mut cells = FxHashMap::default();
        for (&term, operands) in self.cone.iter().zip(&self.operands) {
            let operand = |nth: usize| values[operands[nth] as usize];
            let value = evaluate(self.terms, term, operand).unwrap_or_else(|| {
                let node = &self.terms[term];
                let chosen = choices.get(&term).copied().unwrap_or(match node.kind {
                    Kind::Apply(Opaque::Size) => USUAL_BYTES,
                    Kind::Apply(Opaque::Holds(_, Part::Object)) => {
                        USUAL_BYTES + values.len() as i64
                    }
                    Kind::Apply(Opaque::Holds(Type::Ptr, _) | Opaque::Exits) | Kind::Symbol(_) => 0,
                    _ => 1,
                });
                match node.kind {
                    Kind::Apply(read @ (Opaque::Holds(..) | Opaque::Intact(_))) => {
                        *cells.entry((read, node.args[0], operand(1), operand(2))).or_insert(chosen)
                    }
                    _ => chosen,
                }
            });
            values.push(value);
        }
        values
    }

    /// Changes `choices` until all goals are true, and says whether that worked.
    pub fn climb(&self, goals: &[Term], choices: &mut Choices, seed: u64) -> bool {
        let goals: Vec<usize> = goals.iter().map(|&goal| self.position(goal)).collect();
        let missed = |values: &[i64]| {
            goals.iter().copied().filter(|&it| values[it] == 0).collect::<Vec<_>>()
        };
        let mut random = Random(seed);
        let mut values = self.values(choices);
        let mut missing = missed(&values);
        for _ in 0..MOST_MOVES.min(MOST_WORK / self.cone.len().max(1)) {
            if missing.is_empty() || self.terms.time_left().is_zero() {
                break;
            }
            let mut near = Vec::new();
            let goal = missing[random.below(missing.len().min(3))];
            let Some(unknown) = self.descend(goal, &values, &mut random, &mut near) else {
                continue;
            };
            let ty = self.terms.ty(unknown);
            let number =
                if random.below(2) == 0 { random.below(5) as i64 } else { random.value(ty, &near) };
            let old = choices.insert(unknown, ty.wrap(number));
            let new_values = self.values(choices);
            let now_missing = missed(&new_values);
            if now_missing.len() <= missing.len() {
                (values, missing) = (new_values, now_missing);
            } else if let Some(old) = old {
                choices.insert(unknown, old);
            } else {
                choices.remove(&unknown);
            }
        }
        missing.is_empty()
    }

    /// A random unknown that the value at `position` now depends on, and the values on the way.
    fn descend(
        &self,
        mut position: usize,
        values: &[i64],
        random: &mut Random,
        near: &mut Vec<i64>,
    ) -> Option<Term> {
        while !self.terms.is_unknown(self.cone[position]) {
            let mut operands: SmallVec<[usize; 4]> =
                self.operands[position].iter().map(|&it| it as usize).collect();
            if matches!(self.terms[self.cone[position]].kind, Kind::Decide | Kind::Select) {
                operands.remove(if values[operands[0]] == 1 { 2 } else { 1 });
            } else {
                near.extend(operands.iter().map(|&it| values[it]));
            }
            operands.retain(|it| self.terms.as_constant(self.cone[*it]).is_none());
            position = *operands.get(random.below(operands.len().max(1)))?;
        }
        Some(self.cone[position])
    }
}

pub(in crate::validate) fn seems_satisfiable(terms: &Terms, goals: &[Term]) -> bool {
    Circuit::new(terms, goals.iter().copied()).climb(goals, &mut Choices::default(), 0)
}
