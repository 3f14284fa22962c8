//! Keeps a program of edition 2026 one that every compiler must get right.
//!
//! `rxc` accepts more than that: wider inference, and any borrow or move. A case that drifted there
//! would be no bug report. So what held of the original must hold of every candidate.

use crate::engines::catch_panic;
use crate::pool::Pool;
use crate::trial::{Engine, Expect, Failure, Trial};
use anyhow::Result;
use rxc::Edition;

#[derive(Default)]
pub(super) struct Portability {
    has_narrow_types: bool,
    is_rust: bool,
}

impl Portability {
    /// `None` if it takes rustc to tell, and there is none.
    pub fn of(pool: &Pool, original: &Trial, failure: &Failure) -> Result<Option<Portability>> {
        if original.edition == Edition::E2025 || original.expect == Expect::Rejected {
            return Ok(Some(Portability::default()));
        }
        if !pool.has_rustc_for(original)? {
            return Ok(None);
        }
        // Our front end runs in this process here, which it must not if it is what fails.
        let has_narrow_types = failure.engine != Engine::Reference && has_narrow_types(original);
        Ok(Some(Portability { has_narrow_types, is_rust: pool.is_rust(original)? }))
    }

    /// Cheap, so it comes before a candidate is tried.
    pub fn allows_types(&self, trial: &Trial) -> bool {
        !self.has_narrow_types || has_narrow_types(trial)
    }

    /// Costly, so it comes after.
    pub fn allows_borrows(&self, pool: &Pool, trial: &Trial) -> Result<bool> {
        Ok(!self.is_rust || pool.is_rust(trial)?)
    }
}

fn has_narrow_types(trial: &Trial) -> bool {
    let check = || {
        let ast = rxc::syntax::parse_as(&trial.source, trial.edition)?;
        rxc::sema::check_portable(&ast, trial.target.xlen)
    };
    catch_panic(check).is_ok_and(|checked| checked.is_ok())
}
