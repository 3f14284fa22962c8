//! Two passes from outside the compiler, each in a wrong and a right version.

mod merge;
mod unswitch;

use rxc::opt::{Pass, Run};

/// What the commands get.
pub const PASSES: &[Pass] = &[
    Pass { name: "merge-eagerly", run: Run::Function(merge::eagerly), needs: &[] },
    Pass { name: "merge-carefully", run: Run::Function(merge::carefully), needs: &[] },
    Pass { name: "unswitch-eagerly", run: Run::WithEffects(unswitch::eagerly), needs: &[] },
    Pass { name: "unswitch", run: Run::WithEffects(unswitch::carefully), needs: &[] },
];
