//! The meaning of each instruction.

use crate::decode::{Inst, Op, decode};
use crate::memory::Memory;
use crate::{Fault, Isa};

/// The registers, sign-extended on RV32. There is one for every `u8`, so indexing needs no check.
pub(crate) type Registers = [u64; 256];

/// What the run loop must do after an instruction.
pub(crate) enum Next {
    At(u64),
    SystemCall,
    Decode,
}

/// Executes one instruction at `pc` and returns the address of the next.
///
/// On RV32 only the low half of each register is read, and the high half comes back as zero.
/// There is no memory and no kernel, so loads, stores and `ecall` fault.
pub fn execute_word(isa: Isa, word: u32, pc: u64, x: &mut [u64; 32]) -> Result<u64, Fault> {
    let inst = decode(word, isa).ok_or(Fault::IllegalInstruction(word, isa))?;
    let mut registers: Registers = [0; 256];
    for (held, &given) in registers.iter_mut().zip(x.iter()).skip(1) {
        *held = if isa.is_64 { given } else { extend(given as u32) };
    }
    let step = if isa.is_64 { step::<true> } else { step::<false> };
    let Next::At(next) = step(inst, pc, &mut registers, &mut Memory::new(0))? else {
        return Err(Fault::UnsupportedSystemCall(x[17]));
    };
    let mask = u64::MAX >> (64 - isa.xlen());
    *x = std::array::from_fn(|index| registers[index] & mask);
    Ok(next & mask)
}

/// One flat `match`, so that dispatch is one indirect jump.
#[inline(always)]
pub(crate) fn step<const IS_64: bool>(
    inst: Inst,
    pc: u64,
    x: &mut Registers,
    memory: &mut Memory,
) -> Result<Next, Fault> {
    use Op::*;
    let wrap = |address: u64| if IS_64 { address } else { u64::from(address as u32) };
    let imm = i64::from(inst.imm) as u64;
    let (a, rs2) = (x[usize::from(inst.rs1)], x[usize::from(inst.rs2)]);
    let b = rs2.wrapping_add(imm);
    let (a32, b32) = (a as u32, b as u32);
    let address = || wrap(a.wrapping_add(imm));
    let mut next = pc.wrapping_add(4);
    let fall_through = next;
    let branch =
        |taken: bool| Ok(Next::At(if taken { wrap(pc.wrapping_add(imm)) } else { fall_through }));
    let stored = |result: Result<(), Fault>| result.map(|()| Next::At(fall_through));
    let result = match inst.op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Sll => a.wrapping_shl(b32),
        Srl => a.wrapping_shr(b32),
        Sra => (a as i64).wrapping_shr(b32) as u64,
        Slt => u64::from((a as i64) < b as i64),
        Sltu => u64::from(a < b),
        Xor => a ^ b,
        Or => a | b,
        And => a & b,
        AddW => extend(a32.wrapping_add(b32)),
        SubW => extend(a32.wrapping_sub(b32)),
        SllW => extend(a32.wrapping_shl(b32)),
        SrlW => extend(a32.wrapping_shr(b32)),
        SraW => extend((a32 as i32).wrapping_shr(b32) as u32),
        Auipc => pc.wrapping_add(imm),

        Mul => a.wrapping_mul(b),
        Mulh => ((i128::from(a as i64) * i128::from(b as i64)) >> 64) as u64,
        Mulhsu => ((i128::from(a as i64) * i128::from(b)) >> 64) as u64,
        Mulhu => ((u128::from(a) * u128::from(b)) >> 64) as u64,
        MulW => extend(a32.wrapping_mul(b32)),
        Mulh32 => ((i64::from(a32 as i32) * i64::from(b32 as i32)) >> 32) as u64,
        Mulhsu32 => ((i64::from(a32 as i32) * i64::from(b32)) >> 32) as u64,
        Mulhu32 => (u64::from(a32) * u64::from(b32)) >> 32,
        Div if b == 0 => u64::MAX,
        Div => (a as i64).wrapping_div(b as i64) as u64,
        DivW if b32 == 0 => u64::MAX,
        DivW => extend((a32 as i32).wrapping_div(b32 as i32) as u32),
        Divu => a.checked_div(b).unwrap_or(u64::MAX),
        DivuW => extend(a32.checked_div(b32).unwrap_or(u32::MAX)),
        Rem if b == 0 => a,
        Rem => (a as i64).wrapping_rem(b as i64) as u64,
        RemW if b32 == 0 => extend(a32),
        RemW => extend((a32 as i32).wrapping_rem(b32 as i32) as u32),
        Remu => a.checked_rem(b).unwrap_or(a),
        RemuW => extend(a32.checked_rem(b32).unwrap_or(a32)),

        Sh1Add => (a << 1).wrapping_add(b),
        Sh2Add => (a << 2).wrapping_add(b),
        Sh3Add => (a << 3).wrapping_add(b),
        AddUw => u64::from(a32).wrapping_add(b),
        Sh1AddUw => (u64::from(a32) << 1).wrapping_add(b),
        Sh2AddUw => (u64::from(a32) << 2).wrapping_add(b),
        Sh3AddUw => (u64::from(a32) << 3).wrapping_add(b),
        SllUw => u64::from(a32).wrapping_shl(b32),

        Andn => a & !b,
        Orn => a | !b,
        Xnor => !(a ^ b),
        Min => (a as i64).min(b as i64) as u64,
        Max => (a as i64).max(b as i64) as u64,
        Minu => a.min(b),
        Maxu => a.max(b),
        Rol => a.rotate_left(b32),
        Ror => a.rotate_right(b32),
        RolW => extend(a32.rotate_left(b32)),
        RorW => extend(a32.rotate_right(b32)),
        Clz => a.leading_zeros().into(),
        Ctz => a.trailing_zeros().into(),
        Cpop => a.count_ones().into(),
        ClzW => a32.leading_zeros().into(),
        CtzW => a32.trailing_zeros().into(),
        CpopW => a32.count_ones().into(),
        SextB => a as i8 as u64,
        SextH => a as i16 as u64,
        ZextH => a & 0xffff,
        OrcB => u64::from_le_bytes(a.to_le_bytes().map(|byte| if byte == 0 { 0 } else { 0xff })),
        Rev8 => a.swap_bytes(),
        Rev8W => extend(a32.swap_bytes()),

        CzeroEqz => a * u64::from(b != 0),
        CzeroNez => a * u64::from(b == 0),

        Lb => i8::from_le_bytes(memory.load(address())?) as u64,
        Lh => i16::from_le_bytes(memory.load(address())?) as u64,
        Lw => i32::from_le_bytes(memory.load(address())?) as u64,
        Ld => u64::from_le_bytes(memory.load(address())?),
        Lbu => u8::from_le_bytes(memory.load(address())?).into(),
        Lhu => u16::from_le_bytes(memory.load(address())?).into(),
        Lwu => u32::from_le_bytes(memory.load(address())?).into(),
        Sb => return stored(memory.store(address(), [rs2 as u8])),
        Sh => return stored(memory.store(address(), (rs2 as u16).to_le_bytes())),
        Sw => return stored(memory.store(address(), (rs2 as u32).to_le_bytes())),
        Sd => return stored(memory.store(address(), rs2.to_le_bytes())),

        Beq => return branch(a == rs2),
        Bne => return branch(a != rs2),
        Blt => return branch((a as i64) < rs2 as i64),
        Bge => return branch(a as i64 >= rs2 as i64),
        Bltu => return branch(a < rs2),
        Bgeu => return branch(a >= rs2),
        Jal => std::mem::replace(&mut next, wrap(pc.wrapping_add(imm))),
        Jalr => std::mem::replace(&mut next, address() & !1),
        Ecall => return Ok(Next::SystemCall),
        Ebreak => return Err(Fault::Breakpoint),
        Undecoded => return Ok(Next::Decode),
    };
    x[usize::from(inst.rd)] = if IS_64 { result } else { extend(result as u32) };
    Ok(Next::At(next))
}

fn extend(word: u32) -> u64 {
    word as i32 as u64
}
