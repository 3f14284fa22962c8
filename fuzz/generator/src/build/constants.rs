//! Numbers in their three forms: literals, named constants and inputs.

use super::Builder;
use crate::features::Feature;
use crate::model::{BinOp, ConstId, Constant, Expr, Home, Kind, Name, Node, Ty};
use crate::numbers;

const CHARS: &[u8] = b"az0 Z\n'\\\"~\0";

impl Builder<'_> {
    /// A value of an integer type: an edge, a neighbour of an earlier one, or just small.
    pub fn number(&mut self, ty: Ty) -> i64 {
        self.site(|b| b.any_number(ty))
    }

    fn any_number(&mut self, ty: Ty) -> i64 {
        let arithmetic = self.module.arithmetic;
        let bits = arithmetic.bits(ty);
        if !arithmetic.may_wrap(ty) && !self.choose.chance(15) {
            let small = i64::from(self.choose.below(32));
            return if ty.is_signed() { small - 8 } else { small };
        }
        let number = if !self.numbers.is_empty() && self.choose.chance(20) {
            let latest = &self.numbers[self.numbers.len().saturating_sub(4)..];
            let earlier = self.choose.pick(latest);
            numbers::related(&mut self.choose, bits, earlier)
        } else {
            numbers::interesting(&mut self.choose, bits)
        };
        self.numbers.push(number);
        arithmetic.wrap(ty, number)
    }

    /// A literal of a scalar type other than `String`.
    pub fn literal(&mut self, ty: Ty) -> Expr {
        let value = match self.module.types.kind(ty) {
            Kind::Enum { variants } => self.choose.below(variants).into(),
            _ if ty.is_int() => self.number(ty),
            _ if ty == Ty::CHAR => self.choose.pick(CHARS).into(),
            _ if ty == Ty::STR => self.choose.index(crate::model::TEXTS.len()) as i64,
            _ => self.choose.below(2).into(),
        };
        Expr::literal(ty, value)
    }

    /// A literal, or now and then a named constant.
    pub fn constant(&mut self, ty: Ty) -> Expr {
        let nameable = ty.is_int() || ty == Ty::BOOL;
        if !(nameable && self.has(Feature::Constants) && self.choose.chance(6)) {
            return self.literal(ty);
        }
        let earlier = self.earlier_constant(ty).filter(|_| self.choose.chance(50));
        earlier.unwrap_or_else(|| {
            let value = self.constant_expression(ty, 2);
            self.named(value)
        })
    }

    /// What a constant's initialiser may be. The type holds no `String`.
    pub fn constant_expression(&mut self, ty: Ty, depth: u32) -> Expr {
        if self.module.types.is_aggregate(ty) {
            return self.aggregate_of(ty, 36, |b, member| b.constant_expression(member, 0));
        }
        if depth == 0 || self.is_2026() || !ty.is_int() || !self.choose.chance(60) {
            let earlier = self.choose.chance(25).then(|| self.earlier_constant(ty)).flatten();
            return earlier.unwrap_or_else(|| self.literal(ty));
        }
        let from = self.int_type();
        let op = self.swarm.operators.pick(&mut self.choose);
        let left = self.constant_expression(from, depth - 1);
        let right = self.literal_operand(op, from);
        left.op(op, right).cast(ty)
    }

    pub fn earlier_constant(&mut self, ty: Ty) -> Option<Expr> {
        let constants = &self.module.constants;
        let is_visible = |home| matches!(home, Home::Top | Home::Inherent(_));
        let mut order = self.choose.rotation(constants.len());
        let found =
            order.find(|&id| constants[id].value.ty == ty && is_visible(constants[id].home));
        found.map(|id| Expr::new(Node::Const(id), ty, Vec::new()))
    }

    /// Declares a constant with this initialiser, and mentions it.
    pub fn named(&mut self, value: Expr) -> Expr {
        let owner = self.type_where(|b, ty| b.module.types.is_nominal(ty));
        let home = match (self.choose.below(4), owner) {
            (2, Some(ty)) if self.has(Feature::AssociatedConstants) => Home::Inherent(ty),
            (3, _) if self.has(Feature::NestedItems) => Home::Inside(self.scope.function),
            _ => Home::Top,
        };
        let ty = value.ty;
        Expr::new(Node::Const(self.define_constant(home, value)), ty, Vec::new())
    }

    pub fn define_constant(&mut self, home: Home, value: Expr) -> ConstId {
        let id = self.module.constants.len();
        self.module.constants.push(Constant { name: Name("C", Some(id as u32)), home, value });
        id
    }

    /// Sometimes has arrays of this length spell it with a constant.
    pub(super) fn name_length(&mut self, length: u32) {
        if self.has(Feature::Constants) && self.choose.chance(25) {
            let part = if self.is_2026() { 0 } else { i64::from(self.choose.below(length)) };
            let rest = Expr::literal(Ty::USIZE, i64::from(length) - part);
            let value = if part == 0 { rest } else { rest.op_int(BinOp::Add, part) };
            let constant = self.define_constant(Home::Top, value);
            self.module.lengths.push((length, constant));
        }
    }

    /// An expression that reads these values in turn from the input, and then starts over.
    pub fn input(&mut self, ty: Ty, values: &[i64]) -> Expr {
        let arithmetic = self.module.arithmetic;
        if arithmetic.bits(ty) == 64 && self.has(Feature::Shifts) && self.has(Feature::Overflow) {
            let high = self.read(values, 32).cast(ty).op_int(BinOp::Shl, 32);
            let low = self.read(values, 0).cast(ty).op_int(BinOp::And, u32::MAX.into());
            high.op(BinOp::Or, low)
        } else {
            self.read(values, 0).cast(ty)
        }
    }

    fn read(&mut self, values: &[i64], shift: u32) -> Expr {
        self.module.inputs.push(values.iter().map(|value| (value >> shift) as i32).collect());
        Expr::new(Node::Input(self.module.inputs.len() - 1), Ty::I32, Vec::new())
    }

    /// Declares an immutable variable that gets exactly `value` from the input, if that can be.
    pub fn opaque(&mut self, out: &mut Vec<Expr>, ty: Ty, value: i64) -> Option<Expr> {
        let fits = value == i64::from(value as i32) || ty == Ty::U32;
        let is_exact =
            fits && (value >= 0 || ty != Ty::USIZE || self.module.arithmetic.bits(ty) == 64);
        if !is_exact || !self.may_do_io() {
            return None;
        }
        let input = self.read(&[value], 0).cast(ty);
        let var = self.let_bound(out, input, false);
        let binding = self.scope.binding_mut(var);
        (binding.known, binding.was_read, binding.is_counter) = (Some(value), true, true);
        Some(var.get())
    }

    /// Exactly `value`, as a literal or as a variable that the optimizer cannot see through.
    pub fn perhaps_opaque(&mut self, out: &mut Vec<Expr>, ty: Ty, value: i64) -> Expr {
        let hidden = self.choose.chance(55).then(|| self.opaque(out, ty, value)).flatten();
        hidden.unwrap_or_else(|| Expr::literal(ty, value))
    }
}
