//! What the routines of the runtime do, and whether an executable has those very routines.
//!
//! `routines.txt` has a line for each: the width, the name, the registers that it may change and a
//! fingerprint of its code. `routine` proves those that compute, copy or fill. The others are trusted.

use super::{Flaw, Image, Instruction, Operand};
use rxc::ir::{Builtin, Op, Type};
use rxc::isa::Opcode;
use rxc::riscv::{Map, RoutineMap};
use rxc::target::Xlen;

const KNOWN: &str = include_str!("routines.txt");
/// The two buffers of the console, with six words of state and the empty text.
const VARIABLE_BYTES: u64 = 2 * 4096;
const VARIABLE_WORDS: u64 = 6;

/// What a call of a routine does. The arguments are in `a0` and on, and the result is in `a0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contract {
    Builtin(Builtin),
    /// `(size)`: [`Builtin::Allocate`], keeping nothing.
    Claim,
    /// On operands of this type. Where the operator faults, it gives any word.
    Operator(Op, Type),
    /// `(to, from, bytes)`, all multiples of this. The blocks are one or apart, and have 1 to 2³¹ - 1 bytes.
    Copy(u32),
    /// `(to, pattern, bytes)`, likewise. The pattern repeats after this many bytes.
    Fill(u32),
}

impl Contract {
    /// `None` for a routine that serves only others.
    pub fn of(name: &str, xlen: Xlen) -> Option<Contract> {
        let align = |suffix| match suffix {
            "1" => Some(1),
            "4" => Some(4),
            _ => (suffix == "Words").then_some(xlen.bytes()),
        };
        let (plain, ty) =
            name.strip_suffix(".i32").map_or((name, xlen.word()), |it| (it, Type::I32));
        let builtin = Builtin::ALL.into_iter().find(|it| it.name() == name).map(Contract::Builtin);
        builtin
            .or((name == "claim").then_some(Contract::Claim))
            .or(Op::ALL.iter().find(|it| it.name() == plain).map(|&op| Contract::Operator(op, ty)))
            .or(name.strip_prefix("copy").and_then(align).map(Contract::Copy))
            .or(name.strip_prefix("fill").and_then(align).map(Contract::Fill))
    }
}

/// The lines of `routines.txt` that an executable's routines would have.
pub fn list_routines(image: &Image, map: &Map, main: u64) -> Vec<String> {
    let line = |routine @ RoutineMap { name, clobbers, .. }: &RoutineMap| {
        let fingerprint = portable_code(image, map, main, routine)
            .into_iter()
            .fold(0xcbf2_9ce4_8422_2325_u64, |hash, it| {
                (hash ^ u64::from(it)).wrapping_mul(0x100_0000_01b3)
            });
        format!("rv{} {name} {clobbers:08x} {fingerprint:016x}", image.target.xlen.bits())
    };
    map.routines.iter().map(line).collect()
}

pub(super) fn check(image: &Image, map: &Map, main: u64) -> Result<(), Flaw> {
    let (word, variables) = (u64::from(image.target.xlen.bytes()), &image.variables);
    if variables.end - variables.start < VARIABLE_BYTES + VARIABLE_WORDS * word
        || !variables.start.is_multiple_of(word)
    {
        return Err("the runtime has no room for its variables".into());
    }
    if !map.routines.iter().any(|it| it.name == "start" && it.code.start == image.entry) {
        return Err("it does not start in the runtime's `start`".into());
    }
    let mut lines = list_routines(image, map, main).into_iter().zip(&map.routines);
    lines.find(|(line, _)| !KNOWN.lines().any(|it| it == line)).map_or(Ok(()), |(_, routine)| {
        let problem = format!("the runtime's `{}` is not the code that is expected", routine.name);
        Err(Flaw { problem, address: Some(routine.code.start) })
    })
}

/// Its bytes, with a name in the place of each address that linking has filled in.
fn portable_code(image: &Image, map: &Map, main: u64, routine: &RoutineMap) -> Vec<u8> {
    use Instruction::{Compute, Constant, Jump};
    let name_at = |address: i64| {
        let other =
            map.routines.iter().find(|it| it.code.start == address as u64).map(|it| it.name);
        other.or((address as u64 == main).then_some("main")).filter(|&it| it != routine.name)
    };
    let (mut code, mut pc) = (Vec::new(), routine.code.start);
    while pc < routine.code.end {
        let linked = match [pc, pc + 4].map(|it| image.instruction(it)) {
            [Some(Jump { link, base: 0, offset }), _] => {
                name_at(offset).map(|name| (4, format!("jump {link} {name}")))
            }
            // Only `main` can be so far away.
            [Some(Constant { rd, value }), Some(Jump { link, base, offset })] => {
                let is_call = rd == base && base == link && name_at(value + offset) == Some("main");
                is_call.then(|| (8, format!("jump {link} main")))
            }
            [
                Some(Constant { rd, value }),
                Some(Compute { op: Opcode::Addi, rd: sum, rs1, second: Operand::Immediate(low) }),
            ] if rd == rs1 && rd == sum && image.variables.contains(&((value + low) as u64)) => {
                Some((8, format!("variable {rd} {}", (value + low) as u64 - image.variables.start)))
            }
            _ => None,
        };
        let (size, text) = linked.unwrap_or_else(|| (4, format!("{:?}", image.word(pc))));
        code.extend(text.bytes().chain([b';']));
        pc += size;
    }
    code
}
