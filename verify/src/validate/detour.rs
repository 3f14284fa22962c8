//! Proves that a loop refines a recursion, by way of the loop that the optimizer makes of it.
//!
//! Refinement is transitive. The optimizer only proposes the modules in between: each step from one
//! to the next is validated.

use super::modules::{Change, Comparison, Hints};
use super::{Code, Means, Validator};
use crate::{Entry, Verdict};
use rxc::context::Context;
use rxc::ir::Module;
use rxc::opt::Pipeline;
use rxc::rules::RuleSet;
use rxc::target::Target;

impl Validator {
    /// A `proved` entry, or nothing.
    pub(super) fn by_detour(&self, before: &Code, after: &Module, name: &str) -> Option<Entry> {
        let target = Target::all().find(|it| it.xlen == after.xlen)?;
        let rules = RuleSet::builtin();
        let optimize = |module: &Module, passes: &str| {
            let (mut module, mut context) = (module.clone(), Context::new(target, &rules));
            Pipeline::from_names(passes).ok()?.run_ir(&mut module, &mut context, &mut ()).ok()?;
            rxc::ir::check(&module).is_ok().then_some(module)
        };
        let plain = &optimize(&before.module, "mem2reg,simplify-cfg")?;
        let looping = &optimize(plain, "tail-recursion")?;
        if plain
            .functions
            .iter()
            .zip(&looping.functions)
            .all(|(a, b)| a.has_cycle() == b.has_cycle())
        {
            return None;
        }
        let prove = |modules: [&Module; 2]| {
            let (signatures, hints) = (&before.signatures, &Hints::default());
            let change = Change { modules, signatures, hints, input: None };
            let entry = Comparison::new(self, change, &[name], Means::Proofs).entry(name, true);
            (entry.verdict == Verdict::Proved).then_some(entry)
        };
        let mut entry = prove([looping, after])?;
        for step in [[&before.module, plain], [plain, looping]] {
            entry.seconds += prove(step)?.seconds;
        }
        entry.strategies.push("detour");
        Some(entry)
    }
}
