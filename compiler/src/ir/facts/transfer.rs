//! The transfer functions. Most give either bits or a range, and leave the other to `tightened`.
//!
//! Everything here is inlined, so that each operator at each type becomes straight-line code.

use super::{Arithmetic, Facts, Number};
use crate::ir::{Op, Type};

impl<A: Arithmetic> Facts<Number<A>> {
    /// Nothing is known of a value of the type of `like`.
    #[inline(always)]
    pub(super) fn unknown(like: Number<A>) -> Self {
        let ty = like.ty;
        let (min, max) = if ty == Type::Bool { (0, 1) } else { (ty.min_value(), ty.max_value()) };
        Facts { zeros: 0, ones: 0, min, max }.map(|field| like.constant(field))
    }

    #[inline(always)]
    fn bits(zeros: Number<A>, ones: Number<A>) -> Self {
        Facts { zeros, ones, ..Self::unknown(zeros) }
    }

    #[inline(always)]
    fn between(min: Number<A>, max: Number<A>) -> Self {
        Facts { min, max, ..Self::unknown(min) }
    }

    /// From zero to `max`, read as unsigned.
    #[inline(always)]
    fn up_to(max: Number<A>) -> Self {
        Self::between(max.constant(0), max).provided(!max.is_negative())
    }

    #[inline(always)]
    fn choose(condition: Number<A>, yes: Self, no: Self) -> Self {
        Facts {
            zeros: condition.select(yes.zeros, no.zeros),
            ones: condition.select(yes.ones, no.ones),
            min: condition.select(yes.min, no.min),
            max: condition.select(yes.max, no.max),
        }
    }

    /// These facts if the condition holds, else none.
    #[inline(always)]
    fn provided(self, condition: Number<A>) -> Self {
        Self::choose(condition, self, Self::unknown(self.min))
    }

    #[inline(always)]
    fn with_bits(self, zeros: Number<A>, ones: Number<A>) -> Self {
        Facts { zeros, ones, ..self }
    }

    /// Whether the whole range has one sign, so that it is a range of unsigned numbers too.
    #[inline(always)]
    fn has_one_sign(self) -> Number<A> {
        !self.min.is_negative() | self.max.is_negative()
    }

    #[inline(always)]
    fn unsigned_min(self) -> Number<A> {
        self.has_one_sign().select(self.min, self.min.constant(0))
    }

    #[inline(always)]
    fn unsigned_max(self) -> Number<A> {
        self.has_one_sign().select(self.max, self.max.constant(-1))
    }

    /// The mask of the lowest bits, as far as they are all known to be zero.
    #[inline(always)]
    fn trailing_zeros(self) -> Number<A> {
        self.zeros & !(self.zeros + self.zeros.constant(1))
    }

    /// What holds of an integer that meets either description.
    #[inline(always)]
    pub fn either(self, other: Self) -> Self {
        let (zeros, ones) = (self.zeros & other.zeros, self.ones & other.ones);
        match self.min.ty {
            Type::Bool => Self::bits(zeros, ones),
            _ => Facts {
                zeros,
                ones,
                min: self.min.least(other.min),
                max: self.max.greatest(other.max),
            },
        }
    }

    /// What holds of a value that meets both descriptions.
    #[inline(always)]
    pub fn both(self, other: Self) -> Self {
        let (zeros, ones) = (self.zeros | other.zeros, self.ones | other.ones);
        match self.min.ty {
            Type::Bool => Self::bits(zeros, ones),
            _ => Facts {
                zeros,
                ones,
                min: self.min.greatest(other.min),
                max: self.max.least(other.max),
            },
        }
    }

    /// The same set, with the range drawn from the bits and the bits from the range.
    #[inline(always)]
    pub fn tightened(self) -> Self {
        let Facts { zeros, ones, min, max } = self;
        if min.ty == Type::Bool {
            let (zeros, ones) = (zeros | !max, ones | min);
            return Facts { zeros, ones, min: ones, max: !zeros };
        }
        let sign = min.constant(min.ty.min_value());
        let min = min.greatest(ones | sign & !zeros);
        let max = max.least(!zeros & !(sign & !ones));
        // All values in a range share the bits above the first where its ends differ.
        let differing = min.constant(-1).lshr((min ^ max).unary(Op::Clz, min.ty));
        let shared = min.equals(max).select(min.constant(-1), !differing);
        Facts { zeros: zeros | shared & !min, ones: ones | shared & min, min, max }
    }

    /// What holds of the result of `op`, before tightening. `ty` is as for [`Op::eval`].
    #[inline(always)]
    pub fn transfer(op: Op, ty: Type, [a, b, c]: [Self; 3]) -> Self {
        match op {
            Op::And => a.and(b),
            Op::Or => Self::bits(a.zeros & b.zeros, a.ones | b.ones),
            Op::Xor => {
                Self::bits(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros)
            }
            Op::Select => Self::choose(a.ones, b, Self::choose(a.zeros, c, b.either(c))),
            Op::Eq => Self::bits(a.differs(b), a.coincides(b)),
            Op::Ne => Self::bits(a.coincides(b), a.differs(b)),
            Op::Slt => Self::bits(b.max.sle(a.min), a.max.slt(b.min)),
            Op::Sle => Self::bits(b.max.slt(a.min), a.max.sle(b.min)),
            Op::Ult => Self::bits(
                b.unsigned_max().ule(a.unsigned_min()),
                a.unsigned_max().ult(b.unsigned_min()),
            ),
            Op::Ule => Self::bits(
                b.unsigned_max().ult(a.unsigned_min()),
                a.unsigned_max().ule(b.unsigned_min()),
            ),
            Op::Add => a.sum(b),
            Op::Sub => a.difference(b),
            Op::Mul => a.product(b),
            Op::Smulh => {
                let unsigned = !a.min.is_negative() & !b.min.is_negative();
                Self::up_to(a.max.apply(op, b.max)).provided(unsigned)
            }
            Op::Umulh => Self::up_to(a.unsigned_max().apply(op, b.unsigned_max())),
            Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem => a.division(op, b),
            Op::Shl | Op::Lshr | Op::Ashr => {
                Self::choose(b.min.equals(b.max), a.shifted_by(op, b.min), a.shifted(op))
            }
            Op::Clz | Op::Ctz | Op::Popcnt => Self::up_to(a.min.constant(ty.bits().into())),
            Op::Sext | Op::Zext | Op::Trunc | Op::FromBool => a.converted(op, ty),
        }
    }

    #[inline(always)]
    fn and(self, b: Self) -> Self {
        let (zeros, ones) = (self.zeros | b.zeros, self.ones & b.ones);
        if zeros.ty == Type::Bool {
            return Self::bits(zeros, ones);
        }
        Self::up_to(unsigned_least(self.unsigned_max(), b.unsigned_max())).with_bits(zeros, ones)
    }

    /// Whether the two are surely unequal.
    #[inline(always)]
    fn differs(self, b: Self) -> Number<A> {
        let clash = self.zeros & b.ones | self.ones & b.zeros;
        match clash.ty {
            Type::Bool => clash,
            _ => !clash.equals(clash.constant(0)) | self.max.slt(b.min) | b.max.slt(self.min),
        }
    }

    /// Whether the two are surely equal.
    #[inline(always)]
    fn coincides(self, b: Self) -> Number<A> {
        self.min.equals(self.max) & b.min.equals(b.max) & self.min.equals(b.min)
    }

    #[inline(always)]
    fn sum(self, b: Self) -> Self {
        let (min, max) = (self.min + b.min, self.max + b.max);
        let wraps = |sum: Number<A>, a, b: Number<A>| sum.slt(a) ^ b.is_negative();
        let exact = !wraps(min, self.min, b.min) & !wraps(max, self.max, b.max);
        // A carry is known where it is the same in the highest sum and in the lowest.
        let (highest, lowest) = (!self.zeros + !b.zeros, self.ones + b.ones);
        let carries = !(highest ^ self.zeros ^ b.zeros) | (lowest ^ self.ones ^ b.ones);
        let known = (self.zeros | self.ones) & (b.zeros | b.ones) & carries;
        Self::between(min, max).provided(exact).with_bits(known & !lowest, known & lowest)
    }

    #[inline(always)]
    fn difference(self, b: Self) -> Self {
        let (min, max) = (self.min - b.max, self.max - b.min);
        let wraps = |difference, a: Number<A>, b: Number<A>| a.slt(difference) ^ b.is_negative();
        let exact = !wraps(min, self.min, b.max) & !wraps(max, self.max, b.min);
        let zeros = self.trailing_zeros() & b.trailing_zeros();
        Self::between(min, max).provided(exact).with_bits(zeros, zeros.constant(0))
    }

    /// Gives a range only if `b` is not negative, which is where constants stand.
    #[inline(always)]
    fn product(self, b: Self) -> Self {
        let for_min = self.min.is_negative().select(b.max, b.min);
        let for_max = self.max.is_negative().select(b.min, b.max);
        let fits = |a: Number<A>, b: Number<A>| {
            let sign = (a * b).is_negative().select(a.constant(-1), a.constant(0));
            a.apply(Op::Smulh, b).equals(sign)
        };
        let exact = !b.min.is_negative() & fits(self.min, for_min) & fits(self.max, for_max);
        let zeros = self.trailing_zeros() | b.trailing_zeros();
        let range = Self::between(self.min * for_min, self.max * for_max).provided(exact);
        range.with_bits(zeros, zeros.constant(0))
    }

    #[inline(always)]
    fn division(self, op: Op, b: Self) -> Self {
        let (zero, one) = (b.min.constant(0), b.min.constant(1));
        let divisor = b.min.greatest(one);
        let (min, max) = (self.min.least(zero), self.max.greatest(zero));
        match op {
            Op::Udiv => Self::up_to(self.unsigned_max().apply(op, divisor)),
            Op::Urem => Self::up_to(unsigned_least(self.unsigned_max(), b.unsigned_max() - one)),
            Op::Sdiv => {
                let range = Self::between(min.apply(op, divisor), max.apply(op, divisor));
                range.provided(!b.min.is_negative())
            }
            _ => {
                let limit =
                    b.min.is_negative().select(one.constant(one.ty.max_value()), b.max - one);
                Self::between(min.greatest(zero - limit), max.least(limit))
            }
        }
    }

    /// A shift by a known count.
    #[inline(always)]
    fn shifted_by(self, op: Op, count: Number<A>) -> Self {
        let moved = self.map(|field| field.apply(op, count));
        let zeros = !(!self.zeros).apply(op, count);
        let is_ordered = match op {
            Op::Shl => {
                moved.min.ashr(count).equals(self.min) & moved.max.ashr(count).equals(self.max)
            }
            Op::Lshr => !self.min.is_negative(),
            _ => return moved,
        };
        moved.provided(is_ordered).with_bits(zeros, moved.ones)
    }

    /// A shift by any count.
    #[inline(always)]
    fn shifted(self, op: Op) -> Self {
        let zero = self.min.constant(0);
        match op {
            Op::Shl => Self::bits(self.trailing_zeros(), zero),
            Op::Lshr => Self::up_to(self.unsigned_max()),
            _ => Self::between(self.min.least(zero), self.max.greatest(zero)),
        }
    }

    #[inline(always)]
    fn converted(self, op: Op, ty: Type) -> Self {
        let convert = |field: Number<A>| field.unary(op, ty);
        let (zeros, ones) = (!convert(!self.zeros), convert(self.ones));
        let range = match op {
            Op::Zext => Self::between(convert(self.unsigned_min()), convert(self.unsigned_max())),
            Op::Trunc => {
                let fits = |end: Number<A>| convert(end).unary(Op::Sext, end.ty).equals(end);
                self.map(convert).provided(fits(self.min) & fits(self.max))
            }
            _ => self.map(convert),
        };
        range.with_bits(zeros, ones)
    }

    /// What holds of two operands, before tightening, if `comparison` is true of them.
    #[inline(always)]
    pub fn refine(comparison: Op, a: Self, b: Self) -> [Self; 2] {
        let gap = a.min.constant(matches!(comparison, Op::Slt | Op::Ult).into());
        match comparison {
            Op::Eq => [a.both(b); 2],
            Op::Ne if gap.ty == Type::Bool => {
                [a.both(Self::bits(b.ones, b.zeros)), b.both(Self::bits(a.ones, a.zeros))]
            }
            Op::Ne => [a.apart_from(b), b.apart_from(a)],
            Op::Slt | Op::Sle => a.ordered(b, gap),
            Op::Ult | Op::Ule => {
                // Below a number that is not negative, unsigned and signed order agree.
                let agree = !b.min.is_negative();
                let [low, high] =
                    Facts { min: a.min.greatest(gap.constant(0)), ..a }.ordered(b, gap);
                [Self::choose(agree, low, a), Self::choose(agree, high, b)]
            }
            _ => [a, b],
        }
    }

    /// Both operands, given that the second exceeds the first by at least `gap`.
    #[inline(always)]
    fn ordered(self, b: Self, gap: Number<A>) -> [Self; 2] {
        [
            Facts { max: self.max.least(b.max - gap), ..self },
            Facts { min: b.min.greatest(self.min + gap), ..b },
        ]
    }

    /// Drops an end of the range that is the one value of `b`.
    #[inline(always)]
    fn apart_from(self, b: Self) -> Self {
        let step =
            |end: Number<A>| (b.min.equals(b.max) & end.equals(b.min)).unary(Op::FromBool, end.ty);
        Facts { min: self.min + step(self.min), max: self.max - step(self.max), ..self }
    }
}

#[inline(always)]
fn unsigned_least<A: Arithmetic>(a: Number<A>, b: Number<A>) -> Number<A> {
    a.ult(b).select(a, b)
}
