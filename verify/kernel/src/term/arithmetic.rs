//! The IR's operators on terms. Sums, differences and products become wrapping polynomials, and
//! comparisons become `eq`, `slt` and `ult`.

use super::{Kind, MEMORY, Term, Terms};
use rxc::ir::{Op, Type};
use smallvec::SmallVec;

/// A longer sum is an atom to the sums that use it, so that chains take linear space.
const MOST_ADDENDS: usize = 96;
/// Products of sums are multiplied out up to this many terms.
const MOST_PRODUCTS: usize = 6;
/// A longer product is an atom to the products that use it.
const MOST_FACTORS: usize = 8;

/// Atoms with their coefficients.
pub type Addends = SmallVec<[(Term, i64); 4]>;

impl Terms {
    /// An integer as a sum: its atoms in order, and its constant.
    pub fn addends(&self, term: Term) -> (Addends, i64) {
        let node = &self[term];
        match &node.kind {
            Kind::Const(number) => (Addends::new(), *number),
            Kind::Sum(factors) if node.args.len() <= MOST_ADDENDS => {
                let atoms = node.args.iter().copied().zip(factors.iter().copied());
                (atoms.collect(), factors[node.args.len()])
            }
            _ => (Addends::from_slice(&[(term, 1)]), 0),
        }
    }

    pub fn sum(
        &mut self,
        ty: Type,
        parts: impl IntoIterator<Item = (Term, i64)>,
        mut constant: i64,
    ) -> Term {
        let mut atoms = Addends::new();
        for (term, factor) in parts {
            assert!(ty.is_int() && self.ty(term) == ty);
            let (inner, number) = self.addends(term);
            atoms.extend(inner.into_iter().map(|(atom, own)| (atom, own.wrapping_mul(factor))));
            constant = constant.wrapping_add(number.wrapping_mul(factor));
        }
        atoms.sort_unstable();
        let (mut args, mut factors) = (Vec::new(), Vec::new());
        for same in atoms.chunk_by(|a, b| a.0 == b.0) {
            let factor = ty.wrap(same.iter().fold(0, |total, it| it.1.wrapping_add(total)));
            if factor != 0 {
                args.push(same[0].0);
                factors.push(factor);
            }
        }
        factors.push(ty.wrap(constant));
        match factors[..] {
            [constant] => self.constant(ty, constant),
            [1, 0] => args[0],
            _ => self.node(Kind::Sum(factors.into()), ty, &args),
        }
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.sum(self.ty(a), [(a, 1), (b, 1)], 0)
    }

    pub fn subtract(&mut self, a: Term, b: Term) -> Term {
        self.sum(self.ty(a), [(a, 1), (b, -1)], 0)
    }

    pub fn plus(&mut self, a: Term, number: impl Into<i64>) -> Term {
        self.sum(self.ty(a), [(a, 1)], number.into())
    }

    pub fn times(&mut self, a: Term, number: i64) -> Term {
        self.sum(self.ty(a), [(a, number)], 0)
    }

    pub fn compare(&mut self, op: Op, a: Term, b: Term) -> Term {
        self.operate(op, Type::Bool, &[a, b])
    }

    pub fn equals(&mut self, a: Term, b: Term) -> Term {
        let is_known = a == b || self.apart.contains(&[a.min(b), a.max(b)]);
        if is_known { Term::from(a == b) } else { self.compare(Op::Eq, a, b) }
    }

    /// Whether `a` is a multiple of a power of two.
    pub fn is_multiple(&mut self, a: Term, power: u32) -> Term {
        let ty = self.ty(a);
        let [mask, zero] = [i64::from(power) - 1, 0].map(|number| self.constant(ty, number));
        let low_bits = self.operate(Op::And, ty, &[a, mask]);
        self.equals(low_bits, zero)
    }

    /// The condition under which a division does not fault.
    pub fn can_divide(&mut self, op: Op, a: Term, b: Term) -> Term {
        let ty = self.ty(a);
        let [by_zero, lowest, by_minus_one] = [(b, 0), (a, ty.min_value()), (b, -1)].map(|it| {
            let number = self.constant(ty, it.1);
            self.equals(it.0, number)
        });
        let is_signed = matches!(op, Op::Sdiv | Op::Srem);
        let overflows = if is_signed { self.and(lowest, by_minus_one) } else { Term::FALSE };
        let faults = self.or(by_zero, overflows);
        self.not(faults)
    }

    /// The result, of type `ty`, of an operator.
    pub fn operate(&mut self, op: Op, ty: Type, args: &[Term]) -> Term {
        if op == Op::Select {
            return self.select(args[0], args[1], args[2]);
        }
        let (a, b) = (args[0], args[args.len() - 1]);
        assert!(self.ty(a) == self.ty(b) && self.ty(a) != MEMORY);
        if let (Some(x), Some(y)) = (self.as_constant(a), self.as_constant(b)) {
            let operation_type = if op.is_comparison() { self.ty(a) } else { ty };
            return self.constant(ty, op.eval(operation_type, [x, y, 0]).unwrap_or(0));
        }
        if self.ty(a) == Type::Bool {
            return self.operate_on_booleans(op, ty, a, b);
        }
        let (a, b) = match op.is_commutative() {
            true if self.as_constant(a).is_some() => (b, a),
            true if self.as_constant(b).is_none() => (a.min(b), a.max(b)),
            _ => (a, b),
        };
        let count_mask = i64::from(ty.bits()) - 1;
        match (op, self.as_constant(b)) {
            (Op::Add, _) => self.add(a, b),
            (Op::Sub, _) => self.subtract(a, b),
            (Op::Mul, _) => self.multiply(a, b),
            (Op::Shl, Some(count)) => self.times(a, 1 << (count & count_mask)),
            (Op::Lshr | Op::Ashr, Some(count)) if count & count_mask == 0 => a,
            (Op::Lshr | Op::Ashr, Some(count)) => {
                let count = self.constant(ty, count & count_mask);
                self.node(Kind::Op(op), ty, &[a, count])
            }
            (Op::And | Op::Or | Op::Xor, _) => self.bitwise(op, a, b),
            (Op::Sdiv | Op::Udiv, Some(1)) => a,
            (Op::Srem | Op::Urem, Some(1)) => self.constant(ty, 0),
            (Op::Srem | Op::Urem, _) if a == b => self.constant(ty, 0),
            (Op::Sdiv | Op::Udiv, _) if a == b => {
                let is_defined = self.can_divide(op, a, b);
                self.operate(Op::FromBool, ty, &[is_defined])
            }
            (Op::Trunc, _) => self.truncate(a),
            _ if op.is_comparison() => self.comparison(op, a, b),
            _ => self.node(Kind::Op(op), ty, &[a, b][..op.arity()]),
        }
    }

    fn operate_on_booleans(&mut self, op: Op, ty: Type, a: Term, b: Term) -> Term {
        match op {
            Op::And => self.and(a, b),
            Op::Or => self.or(a, b),
            Op::FromBool => {
                let [one, zero] = [1, 0].map(|number| self.constant(ty, number));
                self.select(a, one, zero)
            }
            _ => {
                let not_b = self.not(b);
                if op == Op::Eq { self.select(a, b, not_b) } else { self.select(a, not_b, b) }
            }
        }
    }

    fn multiply(&mut self, a: Term, b: Term) -> Term {
        let ty = self.ty(a);
        let ((left, left_number), (right, right_number)) = (self.addends(a), self.addends(b));
        if left.len() * right.len() > MOST_PRODUCTS {
            return self.node(Kind::Op(Op::Mul), ty, &[a, b]);
        }
        let mut parts = vec![(a, right_number), (b, left_number)];
        for &(x, x_factor) in &left {
            for &(y, y_factor) in &right {
                parts.push((self.monomial(x, y), x_factor.wrapping_mul(y_factor)));
            }
        }
        self.sum(ty, parts, left_number.wrapping_mul(right_number).wrapping_neg())
    }

    /// The product of two atoms, with all its factors in order.
    fn monomial(&mut self, a: Term, b: Term) -> Term {
        for (choice, other) in [(a, b), (b, a)] {
            if let Some([condition, yes, no]) = self.as_select(choice)
                && [yes, no].iter().any(|&arm| self.as_constant(arm) == Some(0))
            {
                let [yes, no] = [yes, no].map(|arm| self.multiply(arm, other));
                return self.select(condition, yes, no);
            }
        }
        for (quotient, divisor) in [(a, b), (b, a)] {
            if let Kind::Op(op @ (Op::Sdiv | Op::Udiv)) = self[quotient].kind
                && self[quotient].args[1] == divisor
            {
                return self.rounded(op, self[quotient].args[0], divisor);
            }
        }
        let mut factors = Vec::new();
        for mut rest in [a, b] {
            while self[rest].kind == Kind::Op(Op::Mul) && factors.len() < MOST_FACTORS {
                factors.push(self[rest].args[1]);
                rest = self[rest].args[0];
            }
            factors.push(rest);
        }
        factors.sort_unstable();
        let (ty, first) = (self.ty(a), factors[0]);
        factors[1..]
            .iter()
            .fold(first, |so_far, &it| self.node(Kind::Op(Op::Mul), ty, &[so_far, it]))
    }

    /// `x / y * y`, by way of the remainder.
    fn rounded(&mut self, division: Op, x: Term, y: Term) -> Term {
        let (ty, op) = (self.ty(x), if division == Op::Sdiv { Op::Srem } else { Op::Urem });
        let (is_defined, rest) = (self.can_divide(op, x, y), self.operate(op, ty, &[x, y]));
        let (rounded, zero) = (self.subtract(x, rest), self.constant(ty, 0));
        self.select(is_defined, rounded, zero)
    }

    /// A constant operand is `b`.
    fn bitwise(&mut self, op: Op, a: Term, b: Term) -> Term {
        let ty = self.ty(a);
        match (op, self.as_constant(b)) {
            (Op::Xor, _) if a == b => return self.constant(ty, 0),
            _ if a == b => return a,
            (Op::Or | Op::Xor, Some(0)) | (Op::And, Some(-1)) => return a,
            (Op::Or, Some(-1)) => return b,
            (Op::Xor, Some(-1)) => return self.sum(ty, [(a, -1)], -1),
            (Op::And, Some(mask)) if mask >= 0 => {
                let (atoms, number) = self.addends(a);
                if common_zeros(&atoms) >= i64::BITS - mask.leading_zeros() {
                    return self.constant(ty, number & mask);
                }
            }
            _ => {}
        }
        if self[a].kind == Kind::Op(op)
            && let [inner, first] = self[a].args[..]
            && self.as_constant(first).and(self.as_constant(b)).is_some()
        {
            let both = self.operate(op, ty, &[first, b]);
            return self.bitwise(op, inner, both);
        }
        self.node(Kind::Op(op), ty, &[a, b])
    }

    fn truncate(&mut self, a: Term) -> Term {
        let (mut atoms, number) = self.addends(a);
        for (atom, _) in &mut atoms {
            *atom = match self[*atom].kind {
                Kind::Op(Op::Sext | Op::Zext) => self[*atom].args[0],
                _ => self.node(Kind::Op(Op::Trunc), Type::I32, &[*atom]),
            };
        }
        self.sum(Type::I32, atoms, number)
    }

    fn comparison(&mut self, op: Op, a: Term, b: Term) -> Term {
        let ty = self.ty(a);
        let (lowest, highest) =
            if op == Op::Ult { (0, -1) } else { (ty.min_value(), ty.max_value()) };
        let opposite = match (op, self.as_constant(a), self.as_constant(b)) {
            (Op::Ne, ..) => self.compare(Op::Eq, a, b),
            (Op::Sle, ..) => self.compare(Op::Slt, b, a),
            (Op::Ule, ..) => self.compare(Op::Ult, b, a),
            _ if a == b => return Term::from(op == Op::Eq),
            (_, Some(number), _) if number == highest => Term::TRUE,
            (_, Some(_), _) => {
                let next = self.plus(a, 1);
                self.compare(op, b, next)
            }
            (_, _, Some(_)) if self.chooses_a_constant(a) => {
                let args = self[a].args.clone();
                let [yes, no] = [args[1], args[2]].map(|arm| self.compare(op, arm, b));
                return self.select(args[0], yes, no);
            }
            (Op::Eq, ..) => return self.equation(a, b),
            (_, _, Some(number)) if number == lowest => Term::TRUE,
            _ => return self.node(Kind::Op(op), Type::Bool, &[a, b]),
        };
        self.not(opposite)
    }

    fn chooses_a_constant(&self, term: Term) -> bool {
        let arms = self.as_select(term).map(|[_, yes, no]| [yes, no]);
        arms.is_some_and(|arms| arms.iter().any(|&arm| self.as_constant(arm).is_some()))
    }

    /// The atoms go to the left with a positive first coefficient, and the constant to the right.
    fn equation(&mut self, a: Term, b: Term) -> Term {
        let difference = self.subtract(a, b);
        let (ty, (atoms, number)) = (self.ty(a), self.addends(difference));
        let Some(&(_, first)) = atoms.first() else { return Term::from(number == 0) };
        if number.trailing_zeros() < common_zeros(&atoms) {
            return Term::FALSE;
        }
        let sign = first.signum();
        let left = self.sum(ty, atoms.iter().map(|it| (it.0, it.1.wrapping_mul(sign))), 0);
        let right = self.constant(ty, number.wrapping_mul(-sign));
        self.node(Kind::Op(Op::Eq), Type::Bool, &[left, right])
    }
}

/// How many low bits are zero in every multiple of these atoms.
fn common_zeros(atoms: &Addends) -> u32 {
    atoms.iter().fold(0, |bits, it| bits | it.1).trailing_zeros()
}

/// The inverse of an odd number modulo 2^64, by Newton's iteration.
pub fn odd_inverse(odd: i64) -> i64 {
    (0..5).fold(odd, |near, _| near.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(near))))
}
