//! What RISC-V instructions compute, in terms of the IR's operators on whole registers.
//!
//! This is trusted, and a test holds it against the emulator.

use rxc::ir::{Op, Type};
use rxc::isa::{Condition, Opcode};
use rxkernel::formula::Symbol;

/// A boolean or an integer as a word of type `word`: the form that a register holds it in.
pub(super) fn in_register(value: Symbol, word: Type) -> Symbol {
    match (value.ty, word) {
        (Type::Bool, _) => value.unary(Op::FromBool, word),
        (Type::I32, Type::I64) => value.unary(Op::Sext, word),
        (Type::I64, Type::I32) => value.unary(Op::Trunc, word),
        _ => value,
    }
}

/// Whether the branch is taken.
pub(super) fn is_taken<'a>(condition: Condition, a: Symbol<'a>, b: Symbol<'a>) -> Symbol<'a> {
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
pub(super) fn result<'a>(opcode: Opcode, a: Symbol<'a>, b: Symbol<'a>) -> Symbol<'a> {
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
fn total<'a>(op: Op, a: Symbol<'a>, b: Symbol<'a>, otherwise: Symbol<'a>) -> Symbol<'a> {
    a.arithmetic.is_defined(op, a, b).select(a.apply(op, b), otherwise)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rxc::isa::Format;
    use rxc::target::{Capability, Target, Xlen};
    use rxkernel::formula::Builder;
    use rxkernel::random::Random;

    const PC: u64 = 0x1000;

    /// Runs an instruction that reads x1 and x2. Gives x3 and whether control went elsewhere.
    fn emulate(target: Target, word: u32, [a, b]: [i64; 2]) -> (i64, bool) {
        let ty = target.xlen.word();
        let mut registers = [0; 32];
        (registers[1], registers[2]) = (a as u64, b as u64);
        let isa = target.to_string().parse().unwrap();
        let next = rxemu::execute_word(isa, word | 1 << 15, PC, &mut registers).unwrap();
        (ty.wrap(registers[3] as i64), next != PC + 4)
    }

    fn modelled(
        ty: Type,
        values: [i64; 2],
        model: impl for<'a> Fn(Symbol<'a>, Symbol<'a>) -> Symbol<'a>,
    ) -> i64 {
        let builder = Builder::default();
        let result = model(builder.input(ty), builder.input(ty)).word;
        builder.0.borrow().evaluate(|input, _| values[input])[result]
    }

    fn full_targets() -> [Target; 2] {
        [Xlen::X32, Xlen::X64]
            .map(|it| Capability::ALL.into_iter().fold(Target::base(it), Target::with))
    }

    #[test]
    fn every_instruction_computes_what_the_emulator_does() {
        let mut random = Random(1);
        for target in full_targets() {
            let ty = target.xlen.word();
            let edges = [0, -1, i32::MIN.into(), ty.min_value()];
            for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.is_available(target)) {
                for _ in 0..3000 {
                    let (a, mut b) = (random.value(ty, &edges), random.value(ty, &edges));
                    let mut second = if opcode.format() == Format::Register { 2 } else { 0 };
                    if let Some(range) = opcode.immediate_range(target.xlen) {
                        let size = range.end() - range.start() + 1;
                        b = range.start() + b.wrapping_sub(*range.start()).rem_euclid(size);
                        second = b as u32;
                    }
                    let word = opcode.bits(target.xlen) | 3 << 7 | second << 20;
                    let expected = emulate(target, word, [a, b]).0;
                    let found = modelled(ty, [a, b], |a, b| result(opcode, a, b));
                    assert_eq!(found, expected, "{opcode:?} {a} {b} on {target}");
                }
            }
        }
    }

    #[test]
    fn every_branch_is_taken_when_the_emulator_takes_it() {
        let mut random = Random(2);
        for target in full_targets() {
            let ty = target.xlen.word();
            for condition in Condition::ALL.into_iter().cycle().take(6000) {
                let a = random.value(ty, &[]);
                let values = [a, random.value(ty, &[a])];
                let eight_bytes_on = 8 << 7;
                let (_, taken) =
                    emulate(target, condition.bits() | 2 << 20 | eight_bytes_on, values);
                let found = modelled(ty, values, |a, b| is_taken(condition, a, b));
                assert_eq!(found == 1, taken, "{condition:?} {values:?} on {target}");
            }
        }
    }
}
