//! What the driver knows of a module from one pass to the next.

use super::analysis::effects::{Effects, ModuleEffects};
use super::table::{Pass, Run};
use crate::context::Context;
use crate::ir::{CallGraph, FuncId, Function, Module};
use index_vec::{IndexVec, index_vec};

/// Runs IR passes on one module, and keeps its functions tidy and their analyses true.
pub(super) struct Ledger {
    effects: ModuleEffects,
    records: IndexVec<FuncId, Record>,
    /// The passes so far, without repeats.
    passes: Vec<Run>,
    /// Whether to look for edits that spent no fuel.
    is_audited: bool,
}

#[derive(Clone, Default)]
struct Record {
    /// A bit for each of the first passes that has found nothing to do since the last change.
    settled: u64,
    fingerprint: Option<u64>,
}

impl Ledger {
    /// Tidies the module, of which nothing is known yet.
    pub fn new(module: &mut Module, is_audited: bool) -> Ledger {
        module.functions.iter_mut().for_each(Function::tidy);
        Ledger {
            effects: ModuleEffects::new(module),
            records: index_vec![Record::default(); module.functions.len()],
            passes: Vec::new(),
            is_audited,
        }
    }

    /// Runs an IR pass, and returns whether it changed anything.
    pub fn run(&mut self, pass: &Pass, module: &mut Module, context: &mut Context) -> bool {
        match pass.run {
            Run::Tree(_) => false,
            Run::Function(run) => {
                self.each_function(pass, module, context, &|function, _, context| {
                    run(function, context)
                })
            }
            Run::WithEffects(run) => {
                for id in self.effects.update(module, &CallGraph::new(module)) {
                    self.records[id].settled = 0;
                }
                self.each_function(pass, module, context, &run)
            }
            Run::Module(run) => {
                let audit = |module: &Module| self.is_audited.then(|| module.fingerprint());
                let before = audit(module);
                let changed =
                    context.changes(|context| run(module, context)) || audit(module) != before;
                if changed {
                    *self = Ledger::new(module, self.is_audited);
                }
                changed
            }
        }
    }

    fn each_function(
        &mut self,
        pass: &Pass,
        module: &mut Module,
        context: &mut Context,
        run: &dyn Fn(&mut Function, &Effects, &mut Context),
    ) -> bool {
        let bit = self.bit_of(pass.run);
        let mut changed = false;
        for (id, function) in module.functions.iter_mut_enumerated() {
            let record = &mut self.records[id];
            if record.settled & bit != 0 {
                continue;
            }
            if self.is_audited {
                record.fingerprint.get_or_insert_with(|| function.fingerprint());
            }
            let effects = self.effects.seen_from(id, &module.data);
            if context.changes(|context| run(function, &effects, context))
                || record.fingerprint.is_some_and(|before| before != function.fingerprint())
            {
                function.tidy();
                self.effects.forget(id);
                (*record, changed) = (Record::default(), true);
            } else {
                record.settled |= bit;
            }
        }
        changed
    }

    /// The bit of a pass in `Record::settled`, or 0 if there is none left.
    fn bit_of(&mut self, run: Run) -> u64 {
        let index = self.passes.iter().position(|other| other.is(run)).unwrap_or_else(|| {
            self.passes.push(run);
            self.passes.len() - 1
        });
        1_u64.unbounded_shl(index as u32)
    }

    /// Every analysis allocates by the number of values, dead ones included.
    pub fn compact_sparse_functions(&mut self, module: &mut Module) {
        for (function, record) in module.functions.iter_mut().zip(&mut self.records) {
            if record.settled == 0 && function.value_count() > 3 * function.size() + 128 {
                function.compact();
                record.fingerprint = None;
            }
        }
    }
}
