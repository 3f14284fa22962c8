//! Calls, of functions that exist and of new ones made to fit the arguments at hand.

use super::values::MAX_WEIGHTED_COST;
use super::{Builder, Lock, Signature, Want};
use crate::features::Feature;
use crate::model::{Expr, FnId, Home, Node, Ty};

impl Builder<'_> {
    /// A call with a result of type `ty`. With `alone`, it is not an operand of anything, and so
    /// may have effects in any program.
    pub fn call(&mut self, ty: Ty, depth: u32, alone: bool) -> Option<Expr> {
        let is_aggregate = self.module.types.is_aggregate(ty);
        if !self.has(Feature::Functions) || is_aggregate && !self.has(Feature::AggregateResults) {
            return None;
        }
        let reuse = self.choose.chance(self.swarm.reuse_percent) || !self.may_nest();
        let mut order = self.choose.rotation(self.callable.len()).map(|index| self.callable[index]);
        let fits = |&id: &FnId| self.module.functions[id].result == ty && self.may_call(id, alone);
        match order.find(fits).filter(|_| reuse) {
            Some(function) => self.call_existing(function, depth),
            None if self.may_nest() => self.call_new(ty, depth, alone),
            None => None,
        }
    }

    /// Whether the function's effects and cost are acceptable here.
    pub fn may_call(&self, function: FnId, alone: bool) -> bool {
        let function = &self.module.functions[function];
        let writes = function.params.iter().any(|param| self.module.types.is_mutable_ref(param.ty));
        (alone || self.has(Feature::OperandEffects) || !(function.io || writes))
            && (self.scope.io || !function.io)
            && function.cost.saturating_mul(self.scope.weight) <= MAX_WEIGHTED_COST
    }

    /// The call, written as a path.
    pub fn call_of(&self, function: FnId, arguments: Vec<Expr>) -> Expr {
        let node = Node::Call { function, dot: false };
        Expr::new(node, self.module.functions[function].result, arguments)
    }

    /// The call, written with a receiver if `dot` is set.
    pub fn method_call(&self, function: FnId, dot: bool, arguments: Vec<Expr>) -> Expr {
        Expr { node: Node::Call { function, dot }, ..self.call_of(function, arguments) }
    }

    pub fn call_existing(&mut self, function: FnId, depth: u32) -> Option<Expr> {
        let callee = &self.module.functions[function];
        let params: Vec<Ty> = callee.params.iter().map(|param| param.ty).collect();
        let dot = callee.receiver && !self.choose.chance(15);
        let arguments = self.arguments(&params, dot, depth)?;
        Some(self.method_call(function, dot, arguments))
    }

    /// Arguments for `params`, unless something to borrow is lacking.
    pub fn arguments(&mut self, params: &[Ty], dot: bool, depth: u32) -> Option<Vec<Expr>> {
        let locks = self.scope.lock_mark();
        let arguments = params.iter().enumerate().map(|(position, &ty)| {
            let argument = self.argument(ty, depth);
            // Indexing a vector borrows it at once, so then not even a read may follow.
            let is_direct =
                argument.as_ref().is_none_or(|it| !it.indexes_vector(&self.module.types));
            if dot && position == 0 && self.module.types.is_mutable_ref(ty) && is_direct {
                self.scope.relock(locks, Lock::Reserved);
            }
            argument
        });
        let arguments = arguments.collect();
        self.scope.release(locks);
        arguments
    }

    fn argument(&mut self, ty: Ty, depth: u32) -> Option<Expr> {
        let Some(target) = self.module.types.target(ty) else { return Some(self.value(ty, depth)) };
        let mutable = self.module.types.is_mutable_ref(ty);
        self.borrow_some(Want::Exactly(target), mutable, depth).or_else(|| {
            let temporary = self.has(Feature::Temporaries).then(|| self.temporary(target))?;
            Some(self.borrow(temporary, mutable))
        })
    }

    /// A value that is no place, not even a constant's.
    pub fn temporary(&mut self, ty: Ty) -> Expr {
        if ty.is_int() || ty == Ty::BOOL { self.literal(ty) } else { self.construct(ty, 0) }
    }

    fn call_new(&mut self, result: Ty, depth: u32, alone: bool) -> Option<Expr> {
        let effects = alone || self.has(Feature::OperandEffects);
        let is_method = self.has(Feature::Methods) && self.choose.chance(40);
        let arguments = self.any_arguments(is_method, effects, depth);
        let params: Vec<Ty> = arguments.iter().map(|argument| argument.ty).collect();
        let writes = params.iter().any(|&ty| self.module.types.is_mutable_ref(ty));
        let is_useless = result == Ty::UNIT && !writes;
        let io = effects && self.may_do_io() && (is_useless || self.choose.chance(35));
        if is_useless && !io {
            return None;
        }
        let (home, receiver) = self.home_for(&params, result, is_method);
        let patterns = self.has(Feature::Patterns);
        let signature = Signature { params, result, io, home, receiver, patterns };
        let function = self.define(signature, |b, params| b.random_body(params));
        if !matches!(home, Home::Inside(_)) {
            self.callable.push(function);
        }
        Some(self.method_call(function, receiver, arguments))
    }

    /// Where a new function goes, and whether its first parameter is `self`.
    fn home_for(&mut self, params: &[Ty], result: Ty, is_method: bool) -> (Home, bool) {
        let types = &self.module.types;
        let first = params.first().map(|&ty| types.target(ty).unwrap_or(ty));
        match first.filter(|&ty| is_method && types.is_nominal(ty)) {
            Some(owner) => (Home::Inherent(owner), true),
            None if is_method && types.is_nominal(result) => (Home::Inherent(result), false),
            None if self.has(Feature::NestedItems) && self.choose.chance(10) => {
                (Home::Inside(self.scope.function), false)
            }
            None => (Home::Top, false),
        }
    }

    /// Arguments of any number and type, for a function that is yet to be defined.
    pub fn any_arguments(&mut self, is_method: bool, effects: bool, depth: u32) -> Vec<Expr> {
        let locks = self.scope.lock_mark();
        let count = self.choose.pick(&[2, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 0, 9, 11]);
        let mut arguments: Vec<Expr> = Vec::new();
        for position in 0..count {
            let want = match self.choose.below(3) {
                _ if is_method && position == 0 => Want::Nominal,
                0 => Want::Any,
                _ => Want::Aggregate,
            };
            let by_reference = self.has(Feature::References)
                && self.choose.chance(if matches!(want, Want::Nominal) { 80 } else { 35 });
            let mutable = effects && self.choose.chance(55);
            let argument = match arguments.last().filter(|last| last.node == Node::Borrow) {
                Some(last) if self.has(Feature::Aliasing) && self.choose.chance(40) => {
                    Some(last.clone())
                }
                _ if by_reference => self.borrow_some(want, mutable, depth),
                _ => None,
            };
            let argument = argument.unwrap_or_else(|| {
                let ty = self.any_type_unless_aggregate(Feature::AggregateArguments);
                self.value(ty, if count > 4 { 0 } else { depth })
            });
            arguments.push(argument);
        }
        self.scope.release(locks);
        arguments
    }
}
