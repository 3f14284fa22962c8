//! Chains of one associative and commutative operator, however long.

use super::{Kind, Term, Terms};
use rxc::ir::Op;
use std::collections::BTreeMap;

impl Terms {
    /// Whether two terms combine the same operands, in any order and grouping.
    pub(crate) fn are_rearranged(&self, [a, b]: [Term; 2]) -> bool {
        let (kind, ty) = (&self[a].kind, self.ty(a));
        let is_link = |term: Term| match (kind, &self[term].kind) {
            (Kind::Sum(_), Kind::Sum(_)) => true,
            (Kind::Op(Op::And | Op::Or | Op::Xor), other) => kind == other,
            _ => false,
        };
        if !is_link(a) || !is_link(b) {
            return false;
        }
        // How often each side has a term. Users come before their operands, so each is opened once.
        let mut counts = BTreeMap::from([(a, [1, 0])]);
        counts.entry(b).or_default()[1] = 1i64;
        let mut constant = 0i64;
        while let Some((term, [left, right])) = counts.pop_last() {
            let cancels = match kind {
                Kind::Sum(_) => ty.wrap(left) == ty.wrap(right),
                Kind::Op(Op::Xor) => (left ^ right) & 1 == 0,
                _ => (left == 0) == (right == 0) && !is_link(term),
            };
            if cancels {
                continue;
            } else if !is_link(term) {
                return false;
            }
            for (nth, &arg) in self[term].args.iter().enumerate() {
                for (count, more) in counts.entry(arg).or_default().iter_mut().zip([left, right]) {
                    *count = match &self[term].kind {
                        Kind::Sum(factors) => count.wrapping_add(more.wrapping_mul(factors[nth])),
                        Kind::Op(Op::Xor) => *count ^ more,
                        _ => *count | more,
                    };
                }
            }
            if let Kind::Sum(factors) = &self[term].kind {
                let own = left.wrapping_sub(right).wrapping_mul(factors[factors.len() - 1]);
                constant = constant.wrapping_add(own);
            }
        }
        ty.wrap(constant) == 0
    }
}
