//! A panic as a symptom.

use crate::trial::{Kind, Symptom};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    /// Only a panic hook learns the place of a panic, and it can return nothing.
    static PLACE: Cell<String> = const { Cell::new(String::new()) };
}

/// From now on a panic prints nothing, and [`catch_panic`] knows where it happened.
pub(crate) fn remember_panics() {
    panic::set_hook(Box::new(|info| {
        PLACE.set(info.location().map(ToString::to_string).unwrap_or_default());
    }));
}

pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Symptom> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
        let place = PLACE.take();
        Symptom::new(Kind::CompilerCrash, format!("panic at {place}: {message}")).signed(place)
    })
}
