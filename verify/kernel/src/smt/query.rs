//! One call of z3, and its record as SMT-LIB.

use crate::formula::NodeId;
use std::collections::BTreeMap;
use std::time::Duration;
use z3::ast::{Ast, Bool, Dynamic};
use z3::{Model, Params, SatResult, Solver, Tactic};

/// What z3 may take for all threads together, in MiB.
const MOST_MEMORY: u32 = 3000;

/// Assertions, and the terms whose values in a model are those of a claim's nodes.
pub(crate) struct Query {
    pub logic: &'static str,
    pub assertions: Vec<Bool>,
    pub unknowns: Vec<(NodeId, Dynamic)>,
}

/// What z3 says of a query.
pub enum Answer {
    Unsatisfiable,
    /// The low 64 bits of each unknown.
    Satisfiable(BTreeMap<NodeId, i64>),
    OutOfTime,
}

impl Query {
    pub fn solve(&self, limit: Duration) -> Answer {
        // Most cases of a split fall to z3's rewriter, in far less time than a solver takes to start.
        if Bool::and(&self.assertions).simplify().as_bool() == Some(false) {
            return Answer::Unsatisfiable;
        }
        let solver = self.solver();
        let mut params = Params::new();
        params.set_u32("timeout", limit.as_millis().clamp(1, u32::MAX.into()) as u32);
        params.set_u32("max_memory", MOST_MEMORY);
        // Otherwise z3 takes an interrupt for itself, and only gives up this query.
        params.set_bool("ctrl_c", false);
        solver.set_params(&params);
        self.assertions.iter().for_each(|assertion| solver.assert(assertion));
        match solver.check() {
            SatResult::Unsat => Answer::Unsatisfiable,
            SatResult::Unknown => Answer::OutOfTime,
            SatResult::Sat => {
                let values = solver.get_model().and_then(|model| self.values(&model));
                values.map_or(Answer::OutOfTime, Answer::Satisfiable)
            }
        }
    }

    fn solver(&self) -> Solver {
        match self.logic {
            "QF_BV" => Tactic::new("qfbv").solver(),
            // The stock tactics for integers start by turning bounded ones back into bits.
            _ => Tactic::new("simplify").and_then(&Tactic::new("smt")).solver(),
        }
    }

    fn values(&self, model: &Model) -> Option<BTreeMap<NodeId, i64>> {
        let value = |term: &Dynamic| {
            let value = model.eval(term, true)?;
            match value.as_int() {
                Some(int) => int.as_i64().or(int.as_u64().map(|it| it as i64)),
                None => Some(value.as_bv()?.as_u64()? as i64),
            }
        };
        self.unknowns.iter().map(|(id, term)| Some((*id, value(term)?))).collect()
    }

    pub fn to_smt_lib(&self) -> String {
        // It only has to print, and a real solver is slow to start.
        let solver = Tactic::new("skip").solver();
        self.assertions.iter().for_each(|assertion| solver.assert(assertion));
        format!("(set-logic {})\n{solver}(check-sat)\n", self.logic)
    }
}
