//! Shows that one memory refines another: it has every cell of the other, with the same value.
//!
//! A run that does not fault goes the same way from any memory that refines its own. So a proof may
//! always go on as if the new function had the old one's memory.

use super::{Effort, Solver};
use crate::Stuck;
use crate::term::{Cell, Images, Kind, Part, Scalar, Term};
use rxc::ir::{Op, Type};
use std::collections::BTreeSet;

/// The cells of a slot of up to this many bytes are compared one by one.
const MOST_LISTED_BYTES: u32 = 16;
/// After more stores, a question about an arbitrary cell has too many cases.
const MOST_UNLISTED_STORES: usize = 24;
const MOST_STEPS: u32 = 300;

/// Two states of one region.
#[derive(Clone, Copy)]
pub struct Memories<'a> {
    pub before: Term,
    pub after: Term,
    /// The size of a slot, or `None` for the memory outside the function.
    pub size: Option<u32>,
    /// Nothing is claimed of the cells that overlap one of these.
    pub except: &'a [Cell],
}

impl Solver<'_> {
    /// On failure, gives a condition under which the memories would differ.
    pub fn refines(&mut self, guard: Term, claim: Memories, effort: Effort) -> Result<(), Term> {
        // Where `before` has no cell there is nothing to claim.
        let (mut before, mut except) = (claim.before, claim.except.to_vec());
        while let Some((cell, older)) = self.terms.as_erased_cell(before) {
            except.push(cell);
            before = older;
        }
        let claim = Memories { before, except: &except, ..claim };
        let [rest, other] =
            [before, claim.after].map(|it| self.without(it, &except, &mut Images::default()));
        if rest == other
            || self
                .have_like_histories(guard, claim, effort.min(Effort::Guess), &mut { MOST_STEPS })
        {
            return Ok(());
        }
        if let Some(cells) = self.all_that_is_stored(claim) {
            return cells.into_iter().try_for_each(|cell| self.keeps(guard, claim, cell, effort));
        }
        let xlen = self.terms.xlen();
        for ty in [Type::I32, Type::I64, Type::Bool, Type::Ptr] {
            let bytes = ty.size(xlen);
            if bytes > xlen.bytes() {
                continue;
            }
            let offsets: Vec<Term> = match claim.size {
                Some(size) if size <= MOST_LISTED_BYTES || size < bytes => {
                    (0..size / bytes).map(|nth| self.terms.word(nth * bytes)).collect()
                }
                _ => vec![self.terms.symbol(xlen.word())],
            };
            for bits in offsets {
                let object = claim.size.map_or(self.terms.symbol(Type::I32), |_| Term::NO_OBJECT);
                self.keeps(guard, claim, Cell { address: Scalar { bits, object }, ty }, effort)?;
            }
        }
        Ok(())
    }

    /// The cells that `before` has stored to, if the two are one memory apart from many stores, and
    /// `after` has stored to no others. Any other cell of `before` is then as it was in both.
    fn all_that_is_stored(&self, claim: Memories) -> Option<BTreeSet<Cell>> {
        let [(old, base), (new, other_base)] = [claim.before, claim.after].map(|mut memory| {
            let mut cells = BTreeSet::new();
            while let Some((cell, older)) = self.terms.as_store(memory) {
                cells.insert(cell);
                memory = older;
            }
            (cells, memory)
        });
        (base == other_base && old.len() > MOST_UNLISTED_STORES && new.is_subset(&old))
            .then_some(old)
    }

    pub(crate) fn insist_on_memory(
        &mut self,
        guard: Term,
        memories: Memories,
        effort: Effort,
        claim: &'static str,
    ) -> Result<(), Stuck> {
        self.refines(guard, memories, effort).or_else(|when| {
            self.terms.check_budget()?;
            Err(Stuck::unproved(claim, Some(when)))
        })
    }

    fn keeps(
        &mut self,
        guard: Term,
        claim: Memories,
        cell: Cell,
        effort: Effort,
    ) -> Result<(), Term> {
        let terms = &mut self.terms;
        let [before, after] = [claim.before, claim.after].map(|memory| terms.read(memory, cell));
        if before == after || before.intact == Term::FALSE {
            return Ok(());
        }
        let size = cell.ty.size(terms.xlen());
        let end = terms.word(claim.size.unwrap_or(1 << 31));
        let mut conditions = vec![
            terms.is_multiple(cell.address.bits, size),
            terms.compare(Op::Ult, cell.address.bits, end),
            before.intact,
        ];
        for other in claim.except {
            let (distance, grain) = (
                terms.subtract(cell.address.bits, other.address.bits),
                other.ty.size(terms.xlen()),
            );
            let bytes = terms.word(grain);
            let overlaps = terms.overlaps(distance, size, bytes, grain);
            let same_object = terms.equals(cell.address.object, other.address.object);
            let meets = terms.and(same_object, overlaps);
            conditions.push(terms.not(meets));
        }
        let guard = terms.all([guard].into_iter().chain(conditions));
        let parts = Part::BOTH.map(|part| [before.value.part(part), after.value.part(part)]);
        for [a, b] in [[Term::TRUE, after.intact]].into_iter().chain(parts) {
            if !self.equal(guard, a, b, effort) {
                let agree = self.terms.equals(a, b);
                return Err(self.terms.and_not(guard, agree));
            }
        }
        Ok(())
    }

    /// The memory without the latest stores to these cells, on any branch.
    fn without(&mut self, memory: Term, cells: &[Cell], done: &mut Images) -> Term {
        if cells.is_empty() || done.contains_key(&memory) {
            return done.get(&memory).copied().unwrap_or(memory);
        }
        let store = self.terms.as_store(memory).or_else(|| self.terms.as_erased_cell(memory));
        let rest = match (store, self.terms.as_select(memory)) {
            (Some((cell, older)), _) if cells.contains(&cell) => self.without(older, cells, done),
            (_, Some([condition, yes, no])) => {
                let [yes, no] = [yes, no].map(|arm| self.without(arm, cells, done));
                self.terms.select(condition, yes, no)
            }
            _ => memory,
        };
        done.insert(memory, rest);
        rest
    }

    /// Whether the memories came about by the same writes, apart from those that do not matter.
    fn have_like_histories(
        &mut self,
        guard: Term,
        claim: Memories,
        effort: Effort,
        steps: &mut u32,
    ) -> bool {
        let [before, after] = [claim.before, claim.after].map(|mut memory| {
            loop {
                memory = self.narrow(guard, memory);
                match self.terms.as_store(memory).or_else(|| self.terms.as_erased_cell(memory)) {
                    Some((cell, older)) if claim.except.contains(&cell) => memory = older,
                    _ => return memory,
                }
            }
        });
        if before == after || before == Term::UNWRITTEN || guard == Term::FALSE {
            return true;
        }
        let Some(left) = steps.checked_sub(1) else { return false };
        *steps = left;
        let mut go_on = |solver: &mut Self, guard, before, after| {
            solver.have_like_histories(guard, Memories { before, after, ..claim }, effort, steps)
        };
        if let Some([condition, ..]) = self.terms.as_select(before).or(self.terms.as_select(after))
        {
            let cases = [self.terms.and(guard, condition), self.terms.and_not(guard, condition)];
            return cases.into_iter().all(|case| go_on(self, case, before, after));
        }
        let (old, new) = (self.terms[before].clone(), self.terms[after].clone());
        if let Kind::Erase(_) = old.kind {
            return go_on(self, guard, old.args[0], after);
        }
        if !matches!(old.kind, Kind::Write(_) | Kind::Copy(_)) {
            return false;
        }
        let mut operands = old.args.iter().zip(&new.args).skip(1);
        if old.kind == new.kind && operands.all(|(&a, &b)| self.equal(guard, a, b, effort)) {
            return go_on(self, guard, old.args[0], new.args[0]);
        }
        let only_erases = matches!(old.kind, Kind::Copy(_)) && old.args[4] == Term::UNWRITTEN;
        only_erases && go_on(self, guard, old.args[0], after)
    }
}
