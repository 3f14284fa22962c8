//! What each operator means to z3. A boolean is a bit-vector of one bit.
//!
//! This is trusted, as `Op::eval` is, and a test holds the two against each other.

use super::query::Query;
use crate::formula::Claim;
use crate::formula::{Node, NodeId};
use rxc::ir::{Op, Type};
use std::collections::BTreeMap;
use z3::ast::{BV, Bool};

/// A canonical constant.
pub(crate) fn constant(ty: Type, value: i64) -> BV {
    BV::from_u64(ty.unsigned(value), ty.bits())
}

pub(crate) fn from_condition(condition: &Bool) -> BV {
    condition.ite(&constant(Type::Bool, 1), &constant(Type::Bool, 0))
}

pub(crate) fn is_true(boolean: &BV) -> Bool {
    boolean.eq(constant(Type::Bool, 1))
}

/// The result of `op`, where `ty` is as for `Op::eval`. It means nothing if the operator faults.
pub(crate) fn apply(op: Op, ty: Type, [a, b, c]: [&BV; 3]) -> BV {
    let bits = ty.bits();
    let count = || b.bvand(constant(ty, i64::from(bits) - 1));
    let high = |a: BV, b: BV| a.bvmul(b).extract(2 * bits - 1, bits);
    match op {
        Op::Add => a.bvadd(b),
        Op::Sub => a.bvsub(b),
        Op::Mul => a.bvmul(b),
        Op::Smulh => high(a.sign_ext(bits), b.sign_ext(bits)),
        Op::Umulh => high(a.zero_ext(bits), b.zero_ext(bits)),
        Op::Sdiv => a.bvsdiv(b),
        Op::Udiv => a.bvudiv(b),
        Op::Srem => a.bvsrem(b),
        Op::Urem => a.bvurem(b),
        Op::And => a.bvand(b),
        Op::Or => a.bvor(b),
        Op::Xor => a.bvxor(b),
        Op::Shl => a.bvshl(count()),
        Op::Lshr => a.bvlshr(count()),
        Op::Ashr => a.bvashr(count()),
        Op::Eq => from_condition(&a.eq(b)),
        Op::Ne => from_condition(&a.eq(b).not()),
        Op::Slt => from_condition(&a.bvslt(b)),
        Op::Sle => from_condition(&a.bvsle(b)),
        Op::Ult => from_condition(&a.bvult(b)),
        Op::Ule => from_condition(&a.bvule(b)),
        Op::Select => is_true(a).ite(b, c),
        Op::Clz => zeros_before_one(a, ty, |distance| bits - 1 - distance),
        Op::Ctz => zeros_before_one(a, ty, |distance| distance),
        Op::Popcnt => {
            let ones = ones_in(a, 0, bits);
            ones.zero_ext(bits - ones.get_size())
        }
        Op::Sext => a.sign_ext(32),
        Op::Zext => a.zero_ext(32),
        Op::Trunc => a.extract(31, 0),
        Op::FromBool => a.zero_ext(bits - 1),
    }
}

/// The least distance at which `position` names a set bit, or the width.
fn zeros_before_one(a: &BV, ty: Type, position: impl Fn(u32) -> u32) -> BV {
    (0..ty.bits()).rev().fold(constant(ty, ty.bits().into()), |further, distance| {
        let bit = a.extract(position(distance), position(distance));
        is_true(&bit).ite(&constant(ty, distance.into()), &further)
    })
}

/// A tree of adders, each just wide enough.
fn ones_in(a: &BV, low: u32, length: u32) -> BV {
    if length == 1 {
        return a.extract(low, low);
    }
    let half = |low| ones_in(a, low, length / 2).zero_ext(1);
    half(low).bvadd(half(low + length / 2))
}

/// Encodes the nodes that `roots` depend on. With `narrow`, a free integer is the sign extension
/// of that many bits.
pub(crate) fn encode(claim: &Claim, roots: &[NodeId], narrow: Option<u32>) -> BTreeMap<NodeId, BV> {
    let mut encoded = BTreeMap::new();
    for id in claim.graph.cone(roots.iter().copied()) {
        let ty = claim.graph.ty(id);
        let term = match claim.graph[id] {
            Node::Const(value) => constant(ty, value),
            Node::Op(op, ty, args) => apply(op, ty, args.map(|arg| &encoded[&arg])),
            Node::Input(_) | Node::Suggested(..) => match narrow.filter(|&it| it < ty.bits()) {
                Some(bits) => BV::new_const(format!("v{id}"), bits).sign_ext(ty.bits() - bits),
                None => BV::new_const(format!("v{id}"), ty.bits()),
            },
        };
        encoded.insert(id, term);
    }
    encoded
}

/// A query that is satisfiable exactly if the claim is false, of narrow inputs if so asked.
pub(crate) fn query(claim: &Claim, narrow: Option<u32>) -> Query {
    let encoded = encode(claim, &claim.nodes(), narrow);
    let mut assertions: Vec<Bool> =
        claim.assumptions.iter().map(|it| is_true(&encoded[it])).collect();
    assertions.push(is_true(&encoded[&claim.conclusion]).not());
    let free = encoded.into_iter().filter(|(id, _)| claim.graph.is_free(*id));
    Query {
        logic: "QF_BV",
        assertions,
        unknowns: free.map(|(id, term)| (id, term.into())).collect(),
    }
}
