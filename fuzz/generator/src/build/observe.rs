//! Gets values to the output: printed at once, or mixed into their function's checksum.
//!
//! A direct print lets a reduced case be tiny. The checksum costs no call, so it suits loops and
//! functions that should stay free of effects.

use super::{Builder, Signature};
use crate::features::Feature;
use crate::model::{BinOp, Builtin, Expr, FnId, Kind, Name, Node, Ty, Var};

/// An aggregate of up to this many cells may be observed member by member.
const MAX_SPELLED_OUT: u32 = 4;

impl Builder<'_> {
    /// Observes the variables from position `first` of the scope on.
    pub fn observe_bindings(&mut self, out: &mut Vec<Expr>, first: usize) {
        for index in first..self.scope.bindings.len() {
            let binding = self.scope.bindings[index];
            // An unchanging value that was read has had its effect. Observing it every time
            // would leave no value with a single use, and no counter that is dead after its loop.
            let is_spent = binding.is_counter || binding.was_read && !binding.writable;
            let skip = is_spent && !self.choose.chance(20);
            if !skip && self.module.types.is_plain(binding.var.ty) {
                self.observe(out, binding.var.get());
            }
        }
    }

    /// Observes a scalar expression, or all of a place that has no effects and may be borrowed.
    pub fn observe(&mut self, out: &mut Vec<Expr>, value: Expr) {
        match self.module.types.kind(value.ty) {
            Kind::Struct | Kind::Array { .. } => self.observe_aggregate(out, value),
            Kind::Enum { variants } => {
                let value = self.simple(out, value);
                for variant in 1..variants {
                    self.observe(out, value.clone().op_int(BinOp::Eq, variant.into()));
                }
            }
            _ if value.ty == Ty::UNIT => {}
            _ if value.ty == Ty::STRING => {
                let value = self.simple(out, value);
                let text = Expr::builtin(Builtin::AsStr, Ty::STR, vec![value.clone()]);
                if self.may_do_io() {
                    out.push(Expr::builtin(Builtin::Println, Ty::UNIT, vec![text]));
                } else {
                    self.emit(out, value.length().cast(Ty::I32));
                }
            }
            _ if value.ty == Ty::BOOL => self.observe_boolean(out, value),
            _ if self.module.arithmetic.bits(value.ty) == 64 => self.observe_wide(out, value),
            _ => self.emit(out, value.cast(Ty::I32)),
        }
    }

    /// `value` itself if it is a place without effects, and otherwise a variable that holds it.
    fn simple(&mut self, out: &mut Vec<Expr>, value: Expr) -> Expr {
        let is_place = value.root().is_some() && value.is_simple();
        if is_place { value } else { self.let_private(out, value, false).get() }
    }

    fn observe_boolean(&mut self, out: &mut Vec<Expr>, value: Expr) {
        if self.has(Feature::BoolCasts) && !self.choose.chance(30) {
            return self.emit(out, value.cast(Ty::I32));
        }
        let mut taken = Vec::new();
        let mark = Expr::literal(Ty::I32, self.choose.between(1, 9).into());
        self.emit(&mut taken, mark);
        out.push(value.then(taken));
    }

    fn observe_wide(&mut self, out: &mut Vec<Expr>, value: Expr) {
        let value = self.simple(out, value);
        let mut word = value.clone().cast(Ty::I32);
        if self.has(Feature::Shifts) {
            let high = value.op_int(BinOp::Shr, 32).cast(Ty::I32);
            // The odd factor keeps the two halves of -1 from cancelling.
            let high = if self.has(Feature::Overflow) { high.op_int(BinOp::Mul, 5) } else { high };
            word = word.op(BinOp::Xor, high);
        }
        self.emit(out, word);
    }

    fn observe_aggregate(&mut self, out: &mut Vec<Expr>, place: Expr) {
        let place = self.simple(out, place);
        let is_small = self.module.types.cells(place.ty) <= MAX_SPELLED_OUT;
        let can_call = self.has(Feature::Functions) && self.has(Feature::References);
        let is_vector = self.module.types.vector(place.ty).is_some();
        if !can_call || is_small && !is_vector && !self.choose.chance(30) {
            return self.observe_members(out, place);
        }
        let function = self.digest_function(place.ty);
        let locks = self.scope.lock_mark();
        let argument = self.borrow(place, false);
        self.scope.release(locks);
        let digest = self.call_of(function, vec![argument]);
        self.emit(out, digest);
    }

    fn observe_members(&mut self, out: &mut Vec<Expr>, place: Expr) {
        let vector = self.module.types.vector(place.ty);
        let fixed = self.module.types.as_array(place.ty).map_or(0, |(_, length)| length);
        let (length, bound) = match vector {
            Some(vector) => {
                self.emit(out, place.clone().length().cast(Ty::I32));
                (vector.most, place.clone().length())
            }
            None => (fixed, Expr::literal(Ty::USIZE, fixed.into())),
        };
        if length == 0 || vector.is_none() && (length <= 2 || !self.has(Feature::Loops)) {
            return self.members(&place).into_iter().for_each(|member| self.observe(out, member));
        }
        let index = self.let_private(out, Expr::literal(Ty::USIZE, 0), true);
        let mut body = Vec::new();
        let element = self.element(place, index.get());
        self.repeated(length, |b| b.observe(&mut body, element));
        body.push(self.update(index.get(), BinOp::Add, Expr::literal(Ty::USIZE, 1)));
        let condition = index.get().op(BinOp::Lt, bound);
        out.push(Expr::statement(
            Node::While { trips: length },
            vec![condition, Expr::block(body)],
        ));
    }

    fn digest_function(&mut self, ty: Ty) -> FnId {
        if let Some(&(_, function)) = self.digests.iter().find(|digest| digest.0 == ty) {
            return function;
        }
        let params = vec![self.module.types.reference(ty, false)];
        let function = self.define(Signature::new(params, Ty::I32, false), |b, params| {
            let mut out = Vec::new();
            let whole = b.deref(params[0].get());
            b.observe_members(&mut out, whole);
            b.sum().get().after(out)
        });
        self.module.functions[function].name = Name("digest", Some(function as u32));
        self.digests.push((ty, function));
        function
    }

    /// Sends an `i32` towards the output.
    pub fn emit(&mut self, out: &mut Vec<Expr>, word: Expr) {
        if self.may_do_io() && self.choose.chance(self.swarm.print_percent) {
            let builtin =
                if self.choose.chance(4) { Builtin::PrintInt } else { Builtin::PrintlnInt };
            return out.push(Expr::builtin(builtin, Ty::UNIT, vec![word]));
        }
        let sum = self.sum().get();
        let mixed = if self.has(Feature::Overflow) {
            sum.clone().op_int(BinOp::Mul, 31).op(BinOp::Add, word)
        } else {
            sum.clone()
                .op_int(BinOp::And, (1 << 26) - 1)
                .op_int(BinOp::Mul, 31)
                .op(BinOp::Xor, word)
        };
        out.push(sum.assign(mixed));
    }

    fn sum(&mut self) -> Var {
        let sum = self.scope.sum.unwrap_or_else(|| self.declare("sum", Ty::I32, true));
        self.module.variable_mut(sum).name = Name("sum", None);
        *self.scope.sum.insert(sum)
    }
}
