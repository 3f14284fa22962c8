//! What RISC-V instructions compute, in terms of the IR's operators on whole registers.
//!
//! Selection rules and executables are both proved against this. A test holds it against the emulator.

use rxc::ir::facts::{Arithmetic, Number};
use rxc::ir::{Op, Type};
use rxc::isa::{Condition, Opcode};

/// A boolean or an integer as a word of type `word`: the form that a register holds it in.
pub fn in_register<A: Arithmetic>(value: Number<A>, word: Type) -> Number<A> {
    match (value.ty, word) {
        (Type::Bool, _) => value.unary(Op::FromBool, word),
        (Type::I32, Type::I64) => value.unary(Op::Sext, word),
        (Type::I64, Type::I32) => value.unary(Op::Trunc, word),
        _ => value,
    }
}

/// Whether the branch is taken.
pub fn is_taken<A: Arithmetic>(condition: Condition, a: Number<A>, b: Number<A>) -> Number<A> {
    match condition {
        Condition::Eq => a.equals(b),
        Condition::Ne => !a.equals(b),
        Condition::Lt => a.slt(b),
        Condition::Ge => !a.slt(b),
        Condition::Ltu => a.ult(b),
        Condition::Geu => !a.ult(b),
    }
}

/// The result of an instruction. `b` is its second register or its immediate, if it has one.
pub fn result<A: Arithmetic>(opcode: Opcode, a: Number<A>, b: Number<A>) -> Number<A> {
    use Opcode::*;
    let (word, zero) = (a.ty, a.constant(0));
    let on_low_halves = |whole| {
        let [a, b] = [a, b].map(|register| in_register(register, Type::I32));
        in_register(result(whole, a, b), word)
    };
    let on_unsigned = |whole| result(whole, in_register(a, Type::I32).unary(Op::Zext, word), b);
    let extend = |bits: u32| {
        let unused = a.constant((word.bits() - bits).into());
        (a << unused).ashr(unused)
    };
    match opcode {
        Add | Addi => a + b,
        Sub => a - b,
        Sll | Slli => a << b,
        Srl | Srli => a.lshr(b),
        Sra | Srai => a.ashr(b),
        Slt | Slti => in_register(a.slt(b), word),
        Sltu | Sltiu => in_register(a.ult(b), word),
        Xor | Xori => a ^ b,
        Or | Ori => a | b,
        And | Andi => a & b,
        Mul => a * b,
        Mulh => a.apply(Op::Smulh, b),
        Mulhu => a.apply(Op::Umulh, b),
        Mulhsu => a.apply(Op::Umulh, b) - a.is_negative().select(b, zero),
        Div => total(Op::Sdiv, a, b, b.equals(zero).select(a.constant(-1), a)),
        Divu => total(Op::Udiv, a, b, a.constant(-1)),
        Rem => total(Op::Srem, a, b, b.equals(zero).select(a, zero)),
        Remu => total(Op::Urem, a, b, a),
        Sh1add => (a << a.constant(1)) + b,
        Sh2add => (a << a.constant(2)) + b,
        Sh3add => (a << a.constant(3)) + b,
        Andn => a & !b,
        Orn => a | !b,
        Xnor => !(a ^ b),
        Min => a.least(b),
        Max => a.greatest(b),
        Minu => a.ult(b).select(a, b),
        Maxu => a.ult(b).select(b, a),
        Rol => (a << b) | a.lshr(zero - b),
        Ror | Rori => a.lshr(b) | (a << (zero - b)),
        Clz => a.unary(Op::Clz, word),
        Ctz => a.unary(Op::Ctz, word),
        Cpop => a.unary(Op::Popcnt, word),
        SextB => extend(8),
        SextH => extend(16),
        ZextH => a & a.constant(0xffff),
        CzeroEqz => b.equals(zero).select(zero, a),
        CzeroNez => b.equals(zero).select(a, zero),
        AddUw => on_unsigned(Add),
        Sh1addUw => on_unsigned(Sh1add),
        Sh2addUw => on_unsigned(Sh2add),
        Sh3addUw => on_unsigned(Sh3add),
        SlliUw => on_unsigned(Sll),
        Addw | Addiw => on_low_halves(Add),
        Subw => on_low_halves(Sub),
        Sllw | Slliw => on_low_halves(Sll),
        Srlw | Srliw => on_low_halves(Srl),
        Sraw | Sraiw => on_low_halves(Sra),
        Mulw => on_low_halves(Mul),
        Divw => on_low_halves(Div),
        Divuw => on_low_halves(Divu),
        Remw => on_low_halves(Rem),
        Remuw => on_low_halves(Remu),
        Rolw => on_low_halves(Rol),
        Rorw | Roriw => on_low_halves(Ror),
        Clzw => on_low_halves(Clz),
        Ctzw => on_low_halves(Ctz),
        Cpopw => on_low_halves(Cpop),
    }
}

/// The machine's divisions never trap: they give `otherwise` where the IR's would fault.
fn total<A: Arithmetic>(op: Op, a: Number<A>, b: Number<A>, otherwise: Number<A>) -> Number<A> {
    can_divide(op, a, b).select(a.apply(op, b), otherwise)
}

pub(super) fn can_divide<A: Arithmetic>(op: Op, a: Number<A>, b: Number<A>) -> Number<A> {
    let differs = |it: Number<A>, number| it.apply(Op::Ne, it.constant(number));
    match op {
        Op::Sdiv | Op::Srem => differs(b, 0) & (differs(a, a.ty.min_value()) | differs(b, -1)),
        _ => differs(b, 0),
    }
}

/// What the runtime's routine for an operator gives. Where that faults, it may be any word.
pub(super) fn by_routine<A: Arithmetic>(
    op: Op,
    a: Number<A>,
    b: Number<A>,
    any: Number<A>,
) -> Number<A> {
    let result = in_register(a.apply(op, b), any.ty);
    if op.is_division() { can_divide(op, a, b).select(result, any) } else { result }
}
