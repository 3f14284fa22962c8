//! One call of z3, and its record as SMT-LIB.

use crate::graph::NodeId;
use std::collections::BTreeMap;
use std::time::Duration;
use z3::ast::{Ast, Bool, Dynamic};
use z3::{Model, Params, SatResult, Solver, Tactic};

/// Assertions, and the terms whose values in a model are those of a claim's nodes.
pub(crate) struct Query {
    pub logic: &'static str,
    pub assertions: Vec<Bool>,
    pub unknowns: Vec<(NodeId, Dynamic)>,
}

pub(crate) enum Answer {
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

    /// A script for any solver, which declares z3's answer as the expected status.
    pub fn to_smt_lib(&self, answer: &Answer) -> String {
        let status = match answer {
            Answer::Unsatisfiable => "unsat",
            Answer::Satisfiable(_) => "sat",
            Answer::OutOfTime => "unknown",
        };
        // It only has to print, and a real solver is slow to start.
        let solver = Tactic::new("skip").solver();
        self.assertions.iter().for_each(|assertion| solver.assert(assertion));
        format!("(set-logic {})\n(set-info :status {status})\n{solver}(check-sat)\n", self.logic)
    }
}
