//! Proves that a loop refines a recursion, by way of the loop that the optimizer makes of it.
//!
//! Refinement is transitive. The optimizer only proposes the modules in between: each step from one
//! to the next is validated.

use super::modules::{Comparison, Request, Unchanged};
use super::problem::Change;
use super::{Means, Validator};
use crate::Entry;
use rxc::context::Context;
use rxc::ir::Module;
use rxc::opt::Pipeline;
use rxc::rules::RuleSet;
use rxc::target::Target;
use rxkernel::code::{Callers, Modules};
use rxkernel::{Side, cpu_time};
use std::time::Duration;

/// The old module without its slots, and then with its recursions as loops.
pub(super) struct Detour([Module; 2]);

impl Detour {
    /// `None` if no recursion becomes a loop.
    pub fn new(old: &Module) -> Option<Detour> {
        let (target, rules) = (Target::all().find(|it| it.xlen == old.xlen)?, RuleSet::builtin());
        let optimize = |module: &Module, passes: &str| {
            let (mut module, mut context) = (module.clone(), Context::new(target, &rules));
            Pipeline::from_names(passes).ok()?.run_ir(&mut module, &mut context, &mut ()).ok()?;
            Some(module)
        };
        let plain = optimize(old, "mem2reg,simplify-cfg")?;
        let looping = optimize(&plain, "tail-recursion")?;
        let differ = plain
            .functions
            .iter()
            .zip(&looping.functions)
            .any(|(a, b)| a.has_cycle() != b.has_cycle());
        differ.then_some(Detour([plain, looping]))
    }

    /// Proves an open entry, if it can in the time that the function has left.
    pub fn take(
        &self,
        validator: &Validator,
        change: &Change,
        callers: Callers,
        entry: &mut Entry,
    ) -> Option<()> {
        let ([old, new], [plain, looping]) =
            (Side::BOTH.map(|it| change.modules.module(it)), &self.0);
        let steps = [[looping, new], [plain, looping], [old, plain]]
            .map(|it| Modules::new(it, callers).ok());
        let (started, mut whole) = (cpu_time(), None);
        let left = validator.timeout.saturating_sub(Duration::from_secs_f64(entry.seconds));
        for modules in &steps {
            let (step, mut refinement) = (Change::new(modules.as_ref()?, change.interfaces), None);
            let timeout = left.saturating_sub(cpu_time() - started);
            let request = Request {
                names: &[&entry.name],
                is_for_rx: true,
                means: Means::Proofs,
                unchanged: Unchanged::Examined,
                timeout,
            };
            Comparison::new(validator, &step, request).run(|_, found| refinement = found);
            whole = Some(whole.map_or(refinement, |rest| refinement?.then(rest))?);
        }
        entry.seconds += (cpu_time() - started).as_secs_f64();
        entry.strategies = vec!["detour"];
        whole.map(|it| entry.prove_function(it))
    }
}
