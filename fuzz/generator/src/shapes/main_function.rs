//! The block of `main`: an opening, random statements, and the checksum.

use super::{rules, statements, stress};
use crate::build::Builder;
use crate::features::Feature;
use crate::genome::Gene;
use crate::model::{BinOp, Builtin, Expr, Ty, Var};

/// The programs that consist mostly of instances of rules. There are hundreds of rules, so as one
/// shape among many each would come up only every few seconds.
const RULE_STUDY_PERCENT: u32 = 15;

pub(crate) fn main(b: &mut Builder, _: &[Var]) -> Expr {
    around(b, fill)
}

/// A `main` with one block for each gene, each as large as the whole would be otherwise.
pub(crate) fn main_of_blocks(b: &mut Builder, genes: &[Gene]) -> Expr {
    let nodes = b.scope.limit;
    around(b, |b, out| genes.iter().for_each(|&gene| b.isolated(gene, nodes, out, fill)))
}

fn fill(b: &mut Builder, out: &mut Vec<Expr>) {
    let studies_rules = b.choose.chance(RULE_STUDY_PERCENT);
    while b.has_room() {
        if !(studies_rules && b.site(|b| rules::counted_instance(b, out))) {
            b.statement(out);
        }
    }
}

fn around(b: &mut Builder, middle: impl FnOnce(&mut Builder, &mut Vec<Expr>)) -> Expr {
    let mut out = Vec::new();
    b.scoped(&mut out, |b, out| {
        opening(b, out);
        middle(b, out);
    });
    let sum = b.scope.sum.map(Var::get);
    out.extend(sum.clone().map(Expr::printed));
    let status = sum.filter(|_| b.has(Feature::ExitCode));
    // Statuses from 125 up mean faults and signals.
    let status = status.map_or(Expr::literal(Ty::I32, 0), |sum| sum.op_int(BinOp::And, 63));
    let last = if b.is_2026() { Builtin::PrintlnInt } else { Builtin::Exit };
    out.push(Expr::builtin(last, Ty::UNIT, vec![status]));
    Expr::block(out)
}

/// The start of `main`: values that the optimizer cannot see, and state for the rest to work on.
fn opening(b: &mut Builder, out: &mut Vec<Expr>) {
    b.counted(out, |b, out| {
        if b.has(Feature::StringInput) {
            // Compilers disagree on what is left of a line after `getInt`, so this comes first.
            b.let_bound(out, Expr::builtin(Builtin::GetString, Ty::STRING, Vec::new()), true);
        }
        for _ in 0..b.choose.between(2, 4) {
            statements::input(b, out);
        }
        for _ in 0..b.choose.below(3) {
            if let Some(ty) = b.aggregate_type() {
                statements::variable_of(b, out, ty, true);
            }
        }
    });
    if b.has(Feature::Stress) {
        stress::any(b, out);
    }
}
