//! Guesses which value of the IR an instruction has computed, by what both come to on sample values.

use rustc_hash::{FxHashMap, FxHashSet};
use rxc::ir::Op;
use rxkernel::machine::Guide;
use rxkernel::random::Random;
use rxkernel::solver::{Effort, Solver};
use rxkernel::term::{Kind, Term, Terms};

const LANES: usize = 10;
/// In these every leaf is small, so that indices are in range and comparisons go both ways.
const SMALL_LANES: usize = 5;
const MOST_TRIED: usize = 4;

type Signature = [i64; LANES];

#[derive(Default)]
pub(super) struct Likeness {
    signatures: FxHashMap<Term, Signature>,
    /// What the block computes and the machine has not yet, in order.
    awaited: FxHashMap<Signature, Vec<Term>>,
    expected: FxHashSet<Term>,
    renamed: FxHashMap<Term, Term>,
}

impl Likeness {
    fn signature(&mut self, terms: &Terms, term: Term) -> Signature {
        if let Some(&known) = self.signatures.get(&term) {
            return known;
        }
        let node = &terms[term];
        let args = Vec::from_iter(node.args.iter().map(|&it| self.signature(terms, it)));
        let value = |lane: usize| {
            let arg = |nth: usize| args.get(nth).map_or(0, |it| it[lane]);
            let seed = match node.kind {
                Kind::Const(number) => return number,
                Kind::Sum(ref factors) => {
                    let addends = (0..args.len()).map(|nth| arg(nth).wrapping_mul(factors[nth]));
                    return addends.fold(factors[args.len()], i64::wrapping_add);
                }
                Kind::Op(op) => {
                    let ty = if op.is_comparison() { terms.ty(node.args[0]) } else { node.ty };
                    return op.eval(ty, [0, 1, 2].map(arg)).unwrap_or(0);
                }
                Kind::Decide | Kind::Select => {
                    return Op::Select.eval(node.ty, [0, 1, 2].map(arg)).unwrap_or(0);
                }
                Kind::Symbol(number) => number.into(),
                // A load gives the same at equal addresses of one memory.
                _ => {
                    Random(self.signatures[&node.args[0]][LANES - 1] as u64).word() ^ arg(1) as u64
                }
            };
            let mut random = Random(Random(seed).word() ^ lane as u64);
            match lane {
                0..SMALL_LANES => random.below(2 << lane) as i64,
                _ if lane + 2 < LANES => random.value(node.ty, &[]),
                _ => random.word() as i64,
            }
        };
        let signature = std::array::from_fn(|lane| node.ty.wrap(value(lane)));
        self.signatures.insert(term, signature);
        signature
    }
}

impl Guide for Likeness {
    fn expect(&mut self, terms: &Terms, results: &[Term]) {
        (self.awaited, self.expected, self.renamed) = Default::default();
        for &result in results {
            if self.expected.insert(result) {
                let signature = self.signature(terms, result);
                self.awaited.entry(signature).or_default().push(result);
            }
        }
    }

    fn rename(&mut self, solver: &mut Solver, term: Term) -> Term {
        if let Some(&known) = self.renamed.get(&term) {
            return known;
        }
        let signature = self.signature(&solver.terms, term);
        let Some(awaited) = self.awaited.get_mut(&signature) else { return term };
        let found = match self.expected.contains(&term) || solver.terms.as_constant(term).is_some()
        {
            true => awaited.iter().position(|&it| it == term),
            false => awaited
                .iter()
                .take(MOST_TRIED)
                .position(|&it| solver.equal(Term::TRUE, term, it, Effort::Guess)),
        };
        // The machine computes in the IR's order, so those that it has passed over come last now.
        let name = found.map_or(term, |nth| {
            awaited.rotate_left(nth + 1);
            awaited.pop().unwrap_or(term)
        });
        self.renamed.insert(term, name);
        name
    }

    fn rank(&mut self, terms: &Terms, address: Term, candidates: &[Term]) -> Vec<usize> {
        let own = self.signature(terms, address);
        let mut ranked = Vec::from_iter(0..candidates.len());
        ranked.sort_by_cached_key(|&nth| {
            self.signature(terms, candidates[nth])
                .into_iter()
                .zip(own)
                .filter(|(a, b)| a != b)
                .count()
        });
        ranked.truncate(MOST_TRIED);
        ranked
    }
}
