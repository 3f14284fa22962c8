//! The kernel's decoder and its model of RISC-V, against the emulator.

use rxc::ir::Type;
use rxc::isa::Format;
use rxc::isa::{Condition, Opcode};
use rxc::target::{Capability, Target, Xlen};
use rxkernel::formula::Builder;
use rxkernel::formula::Symbol;
use rxkernel::machine::{Instruction, Operand, decode, is_taken, result};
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
            let (_, taken) = emulate(target, condition.bits() | 2 << 20 | eight_bytes_on, values);
            let found = modelled(ty, values, |a, b| is_taken(condition, a, b));
            assert_eq!(found == 1, taken, "{condition:?} {values:?} on {target}");
        }
    }
}

#[test]
fn a_word_is_decoded_as_what_the_emulator_runs() {
    let (mut random, mut decoded) = (Random(3), std::collections::BTreeSet::new());
    for round in 0..200_000 {
        let mut target = Target::base([Xlen::X32, Xlen::X64][round % 2]);
        for capability in Capability::ALL {
            target = if random.below(4) > 0 { target.with(capability) } else { target };
        }
        let ty = target.xlen.word();
        let near = Opcode::ALL[random.below(Opcode::ALL.len())].bits(target.xlen);
        let flipped = [0, 1 << random.below(32), random.word() as u32][random.below(3)];
        let word =
            (near | random.word() as u32 & [0x000f_8f80, 0x01ff_8f80][random.below(2)]) ^ flipped;
        let Some(instruction) = decode(word, PC, target) else { continue };
        let mut x: [i64; 32] =
            std::array::from_fn(|nth| if nth == 0 { 0 } else { random.value(ty, &[]) });
        let mut registers = x.map(|it| ty.unsigned(it));
        let ran =
            rxemu::execute_word(target.to_string().parse().unwrap(), word, PC, &mut registers);
        let mut next = PC + 4;
        match instruction {
            Instruction::Compute { op, rd, rs1, second } => {
                let second = match second {
                    Operand::Register(rs2) => x[rs2],
                    Operand::Immediate(number) => number,
                };
                x[rd] = modelled(ty, [x[rs1], second], |a, b| result(op, a, b));
                decoded.insert(op);
            }
            Instruction::Constant { rd, value } => x[rd] = value,
            Instruction::Branch { condition, rs1, rs2, to } => {
                let is_taken = modelled(ty, [x[rs1], x[rs2]], |a, b| is_taken(condition, a, b));
                next = if is_taken == 1 { to } else { next };
            }
            Instruction::Jump { link, base, offset } => {
                (next, x[link]) = (x[base].wrapping_add(offset) as u64 & !1, next as i64);
            }
            Instruction::Load { base, offset, .. } | Instruction::Store { base, offset, .. } => {
                let address = format!("{:#x}", ty.unsigned(x[base].wrapping_add(offset)));
                assert!(ran.unwrap_err().to_string().ends_with(&address), "{word:#x}");
                continue;
            }
        }
        assert_eq!(ran, Ok(ty.unsigned(next as i64)), "{word:#x} on {target}");
        assert_eq!(registers[1..], x.map(|it| ty.unsigned(it))[1..], "{word:#x} on {target}");
    }
    assert_eq!(decoded.len(), Opcode::ALL.len());
}
