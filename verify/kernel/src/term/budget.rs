//! The time and room that the terms of one proof may take.
//!
//! A single constructor can do exponential work, so the budget is checked inside them, and running
//! out unwinds to [`within_budget`]. A proof that this has happened to concludes nothing.

use super::Terms;
use crate::{Stuck, cpu_time};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

const MOST_ENTRIES: usize = 4_000_000;
/// Whatever recurses over terms then fits into `rxc::limits::STACK_BYTES`.
const MOST_DEPTH: u32 = 40_000;
const WORK_BETWEEN_CHECKS: u32 = 2048;

pub(super) struct Budget {
    deadline: Duration,
    work: u32,
    is_spent: bool,
}

impl Budget {
    pub fn new(deadline: Duration) -> Budget {
        Budget { deadline, work: 0, is_spent: false }
    }
}

impl Terms {
    /// The processor time that is left.
    pub fn time_left(&self) -> Duration {
        self.budget.deadline.saturating_sub(cpu_time())
    }

    pub fn check_budget(&self) -> Result<(), Stuck> {
        let entries = 2 * self.nodes.len() + self.choices.len() + self.cofactors.len();
        match () {
            () if self.time_left().is_zero() => Err(Stuck::OutOfTime),
            () if entries + 2 * self.reads.len() > MOST_ENTRIES => Err(Stuck::TooLarge),
            () => Ok(()),
        }
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.budget.is_spent
    }

    /// Counts one step of work on a term of this depth.
    pub(super) fn spend(&mut self, depth: u32) {
        self.budget.work = (self.budget.work + 1) % WORK_BETWEEN_CHECKS;
        let checked = match () {
            () if depth > MOST_DEPTH => Err(Stuck::TooLarge),
            () if self.budget.work == 0 => self.check_budget(),
            () => Ok(()),
        };
        if let Err(stuck) = checked {
            self.budget.is_spent = true;
            resume_unwind(Box::new(stuck));
        }
    }
}

/// Runs work on terms until it is done or their budget is spent.
pub fn within_budget<T>(work: impl FnOnce() -> Result<T, Stuck>) -> Result<T, Stuck> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        Err(*payload.downcast().unwrap_or_else(|other| resume_unwind(other)))
    })
}
