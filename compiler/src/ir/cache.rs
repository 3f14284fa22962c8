//! The analyses of control flow that a function keeps for as long as its edges stay the same.

use super::{Cfg, Function, Loops};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Default)]
pub(super) struct Cache {
    pub cfg: OnceLock<Arc<Cfg>>,
    loops: OnceLock<Arc<Loops>>,
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}

impl Function {
    /// The predecessors and dominators. No edge may have changed since the last
    /// [`tidy`](Function::tidy).
    pub fn cfg(&self) -> Arc<Cfg> {
        let cfg = self.cache.cfg.get_or_init(|| Arc::new(Cfg::new(self)));
        debug_assert!(cfg.describes(self), "tidy `{}` before it is analysed again", self.name);
        Arc::clone(cfg)
    }

    /// The loops. No edge may have changed since the last [`tidy`](Function::tidy).
    pub fn loops(&self) -> Arc<Loops> {
        let cfg = self.cfg();
        Arc::clone(self.cache.loops.get_or_init(|| Arc::new(Loops::new(self, &cfg))))
    }
}
