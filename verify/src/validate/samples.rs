//! Terms on concrete values. Nothing is proved here: values only suggest what to try.

use rustc_hash::{FxBuildHasher, FxHashMap};
use rxkernel::random::Random;
use rxkernel::term::{Kind, MEMORY, Opaque, Term, Terms};
use std::hash::BuildHasher;

const SAMPLES: usize = 24;

/// The value of a term from those of its operands, unless it is an unknown or a memory.
pub(super) fn evaluate(terms: &Terms, term: Term, operand: impl Fn(usize) -> i64) -> Option<i64> {
    let node = &terms[term];
    let count = node.args.len();
    Some(match &node.kind {
        _ if node.ty == MEMORY => return None,
        Kind::Const(number) => *number,
        Kind::Sum(factors) => {
            let products = (0..count).map(|nth| operand(nth).wrapping_mul(factors[nth]));
            node.ty.wrap(products.fold(factors[count], i64::wrapping_add))
        }
        Kind::Op(op) => {
            let ty = if op.is_comparison() { terms.ty(node.args[0]) } else { node.ty };
            op.eval(ty, [operand(0), operand(count - 1), 0]).unwrap_or(0)
        }
        Kind::Decide | Kind::Select => operand(if operand(0) == 1 { 1 } else { 2 }),
        Kind::Sealed => operand(0),
        _ => return None,
    })
}

/// The values of terms under a few fixed choices of all unknowns.
#[derive(Default)]
pub(super) struct Samples(FxHashMap<Term, [i64; SAMPLES]>);

impl Samples {
    /// A number that is the same for terms that are always equal.
    pub fn signature(&mut self, terms: &Terms, term: Term) -> u64 {
        FxBuildHasher.hash_one((terms.ty(term), self.of(terms, term)))
    }

    /// The value that the term has in every sample, if there is one.
    pub fn constant(&mut self, terms: &Terms, term: Term) -> Option<i64> {
        let values = self.of(terms, term);
        values.iter().all(|&value| value == values[0]).then_some(values[0])
    }

    pub fn agree_on_small_values(&mut self, terms: &Terms, a: Term, b: Term) -> bool {
        let [a, b] = [a, b].map(|term| self.of(terms, term));
        a.iter().zip(b).step_by(3).all(|(&a, b)| a == b)
    }

    pub fn of(&mut self, terms: &Terms, term: Term) -> [i64; SAMPLES] {
        if let Some(known) = self.0.get(&term) {
            return *known;
        }
        let node = &terms[term];
        if node.ty == MEMORY {
            return [FxBuildHasher.hash_one(term) as i64; SAMPLES];
        }
        let operands: Vec<_> = node.args.iter().map(|&arg| self.of(terms, arg)).collect();
        let values = std::array::from_fn(|sample| {
            evaluate(terms, term, |nth| operands[nth][sample]).unwrap_or_else(|| {
                let mut random = Random(FxBuildHasher.hash_one((&node.kind, sample)));
                operands.iter().for_each(|it| random = Random(random.word() ^ it[sample] as u64));
                node.ty.wrap(match sample % 3 {
                    _ if matches!(node.kind, Kind::Apply(Opaque::Call(_) | Opaque::Wrote)) => {
                        random.word() as i64
                    }
                    0 => random.below(2 + sample) as i64,
                    1 => random.value(node.ty, &[]),
                    _ => random.word() as i64,
                })
            })
        });
        self.0.insert(term, values);
        values
    }
}
