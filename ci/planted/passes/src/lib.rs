//! Passes that the generator was not written for. `DROP=NAME` takes one safety condition for true.

mod carry_loads;
mod fuse;
mod merge_stores;
mod sink_stores;
mod unswitch;

use rxc::opt::{Pass, Run};
use std::sync::LazyLock;

pub const PASSES: &[Pass] = &[
    Pass { name: "fuse", run: Run::WithEffects(fuse::run), needs: &[] },
    Pass { name: "sink-stores", run: Run::WithEffects(sink_stores::run), needs: &[] },
    Pass { name: "unswitch", run: Run::WithEffects(unswitch::run), needs: &[] },
    Pass { name: "carry-loads", run: Run::WithEffects(carry_loads::run), needs: &[] },
    Pass { name: "merge-stores", run: Run::WithEffects(merge_stores::run), needs: &[] },
];

/// The safety condition `name`. `ci/planted/outside` finds the names in the source.
fn require(name: &str, holds: bool) -> bool {
    static DROPPED: LazyLock<String> = LazyLock::new(|| std::env::var("DROP").unwrap_or_default());
    holds || *DROPPED == name
}
