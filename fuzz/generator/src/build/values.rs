//! Expressions of a given type. The shapes that they can take are in `shapes`.

use super::{Access, Builder, Want};
use crate::features::Feature;
use crate::model::{BinOp, Builtin, Expr, Kind, Node, Ty};

/// How many expressions a function keeps for repeating.
const RECENT: usize = 6;

/// The most nodes that one repeated expression or call may evaluate, times its weight.
pub(super) const MAX_WEIGHTED_COST: u32 = 1500;

impl Builder<'_> {
    /// An expression of a plain type and of height at most `depth`. At 0 it has no effects.
    pub fn value(&mut self, ty: Ty, depth: u32) -> Expr {
        self.site(|b| b.any_value(ty, depth))
    }

    fn any_value(&mut self, ty: Ty, depth: u32) -> Expr {
        if depth == 0 {
            return self.leaf(ty);
        }
        let shapes = match ty {
            Ty::BOOL => &self.swarm.booleans,
            _ if ty.is_int() => &self.swarm.integers,
            _ => &self.swarm.other_values,
        };
        let locks = self.scope.lock_mark();
        let value = shapes.pick(&mut self.choose)(self, ty, depth - 1);
        self.scope.release(locks);
        let value = value.unwrap_or_else(|| self.leaf(ty));
        self.remember(&value);
        value
    }

    /// An expression of the program's usual height.
    pub fn full_value(&mut self, ty: Ty) -> Expr {
        let depth = self.choose.between(1, self.swarm.depth);
        self.value(ty, depth)
    }

    /// A read of a place, or a constant.
    pub fn leaf(&mut self, ty: Ty) -> Expr {
        let may_copy = self.has(Feature::AggregateCopies) || !self.module.types.is_aggregate(ty);
        let wanted = may_copy && !self.choose.chance(self.swarm.literal_percent);
        let read = wanted.then(|| self.read_place(ty, 0)).flatten();
        read.unwrap_or_else(|| self.construct(ty, 0))
    }

    /// A read of a place, converted if it is an integer of another type.
    pub fn read_place(&mut self, ty: Ty, depth: u32) -> Option<Expr> {
        let exact = self.place(Want::Exactly(ty), Access::Read, depth);
        exact.or_else(|| {
            let other = ty.is_int().then(|| self.place(Want::Int, Access::Read, depth))??;
            Some(other.cast(ty))
        })
    }

    /// A value that is no place: a literal, or an aggregate of values of height `depth`.
    pub fn construct(&mut self, ty: Ty, depth: u32) -> Expr {
        if self.module.types.is_aggregate(ty) {
            self.aggregate_of(ty, 8, |b, member| b.value(member, depth))
        } else if ty == Ty::STRING {
            Expr::builtin(Builtin::StringFrom, ty, vec![self.literal(Ty::STR)])
        } else {
            self.constant(ty)
        }
    }

    /// A struct or array literal. An array of more than `listed` cells repeats one element.
    pub fn aggregate_of(
        &mut self,
        ty: Ty,
        listed: u32,
        mut member: impl FnMut(&mut Self, Ty) -> Expr,
    ) -> Expr {
        if let Kind::Array { element, length } = self.module.types.kind(ty) {
            let repeat = self.module.types.cells(ty) > listed || self.choose.chance(15);
            let (node, count) = if repeat { (Node::Repeat, 1) } else { (Node::Array, length) };
            return Expr::new(node, ty, (0..count).map(|_| member(self, element)).collect());
        }
        let mut fields = self.module.types.fields(ty).to_vec();
        let first = if self.choose.chance(30) { self.choose.index(fields.len()) } else { 0 };
        fields.rotate_left(first);
        let values = fields.into_iter().map(|field| member(self, field)).collect();
        Expr::new(Node::Struct { first }, ty, values)
    }

    /// A right operand for `op`. A constant one is never a zero divisor.
    pub fn right_operand(&mut self, op: BinOp, ty: Ty, depth: u32) -> Expr {
        let literal_percent = if op.is_shift() || op.is_division() { 65 } else { 30 };
        if !self.choose.chance(literal_percent) {
            let own_type =
                if op.is_shift() && self.choose.chance(40) { self.int_type() } else { ty };
            let value = self.value(own_type, depth);
            if value.varies() || !(op.is_shift() || op.is_division()) {
                return value;
            }
        }
        self.literal_operand(op, ty)
    }

    /// A literal that no compiler would reject as the right operand of `op`.
    pub fn literal_operand(&mut self, op: BinOp, ty: Ty) -> Expr {
        if op.is_shift() {
            let bits = self.module.arithmetic.bits(ty);
            let any = self.choose.below(bits);
            let count = self.choose.pick(&[1, 2, 3, bits - 1, bits / 2, any, any, any]);
            return Expr::literal(Ty::I32, count.into());
        }
        let number = self.number(ty);
        Expr::literal(ty, if number == 0 && op.is_division() { 3 } else { number })
    }

    /// A condition for a branch. Most lean towards being true, so that most code runs.
    pub fn condition(&mut self) -> Expr {
        if self.choose.chance(25) { self.decided(true) } else { self.full_value(Ty::BOOL) }
    }

    /// A condition that the optimizer cannot decide, and that is sure or likely to be `truth`.
    pub fn decided(&mut self, truth: bool) -> Expr {
        let mut order = self.choose.rotation(self.scope.bindings.len());
        let known = order.find_map(|index| {
            let binding = self.scope.bindings[index];
            Some((binding.var, binding.known.filter(|_| self.permits(binding.var, Access::Read))?))
        });
        let Some((var, value)) = known else {
            let ty = self.int_type();
            let (left, right) = (self.leaf(ty), self.literal(ty));
            return left.op(if truth { BinOp::Ne } else { BinOp::Eq }, right);
        };
        let arithmetic = self.module.arithmetic;
        let op = self.choose.pick(&BinOp::COMPARISONS);
        let other = arithmetic.wrap(var.ty, value.wrapping_add(self.choose.pick(&[0, 1, -1])));
        let comparison = var.get().op_int(op, other);
        let holds = arithmetic.binary(op, var.ty, value, other) == Ok(1);
        if holds == truth { comparison } else { comparison.inverted() }
    }

    /// 0 or 1.
    pub fn as_integer(&self, condition: Expr, ty: Ty) -> Option<Expr> {
        if self.has(Feature::BoolCasts) {
            return Some(condition.cast(ty));
        }
        self.has(Feature::IfValues)
            .then(|| condition.select(Expr::literal(ty, 1), Expr::literal(ty, 0)))
    }

    fn remember(&mut self, value: &Expr) {
        let repeatable =
            |it: &Expr| it.is_operator_or_read() || matches!(it.node, Node::Call { .. });
        let is_computed = matches!(value.node, Node::Binary(_) | Node::Index | Node::Call { .. });
        if is_computed && self.choose.chance(25) && value.all(&repeatable) && value.size() < 16 {
            if self.scope.recent.len() == RECENT {
                self.scope.recent.remove(0);
            }
            self.scope.recent.push(value.clone());
        }
    }

    /// An earlier expression again, if one of this type is still legal here.
    pub fn recall(&mut self, ty: Ty) -> Option<Expr> {
        let mut order = self.choose.rotation(self.scope.recent.len());
        let is_legal = |expr: &Expr| match expr.node {
            Node::Var(var) => self.scope.binding(var).is_some() && self.permits(var, Access::Read),
            Node::Call { function, .. } => self.may_call(function, false),
            _ => true,
        };
        let recent = &self.scope.recent;
        let found = order.find(|&index| recent[index].ty == ty && recent[index].all(&is_legal))?;
        Some(recent[found].clone())
    }
}
