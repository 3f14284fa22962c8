//! The invariants of the runtime's loops, and the proof of each routine that computes, copies or fills.

use crate::Entry;
use crate::prover::{Decision, Prover};
use rayon::prelude::*;
use rxc::ir::Op;
use rxc::isa::Opcode;
use rxc::riscv::{Map, RoutineMap};
use rxkernel::cpu_time;
use rxkernel::formula::{Claim, Node, Symbol};
use rxkernel::machine::{
    Annotation, Contract, Cut, Image, Instruction, Obligations, Operand, Point, Sound,
};
use std::sync::Mutex;
use std::time::Duration;

const A0: usize = 10;
const A1: usize = 11;
const A2: usize = 12;
const A3: usize = 13;
const T6: usize = 31;

/// An entry for each such routine that is `wanted`, or is called by one. `timeout` is for one claim.
pub(crate) fn prove_runtime(
    image: &Image,
    map: &Map,
    wanted: impl Fn(&str) -> bool,
    timeout: Duration,
) -> Vec<Entry> {
    let is_provable = |it: &&RoutineMap| {
        matches!(
            Contract::of(it.name, image.target().xlen),
            Some(Contract::Operator(..) | Contract::Copy(_) | Contract::Fill(_))
        )
    };
    let mut runtime = Runtime { image, map, timeout, sound: Vec::new(), entries: Vec::new() };
    map.routines
        .iter()
        .filter(is_provable)
        .filter(|it| wanted(it.name))
        .for_each(|it| runtime.prove(it));
    runtime.entries
}

struct Runtime<'a> {
    image: &'a Image<'a>,
    map: &'a Map,
    timeout: Duration,
    sound: Vec<Sound<'a>>,
    entries: Vec<Entry>,
}

impl<'a> Runtime<'a> {
    fn prove(&mut self, routine: &'a RoutineMap) {
        if self.entries.iter().any(|it| it.name == routine.name) {
            return;
        }
        let position = self.entries.len();
        let (file, reason) = (
            self.image.target().to_string(),
            "its code is of a kind that is not followed".to_owned(),
        );
        self.entries.push(Entry {
            file: Some(file),
            reason: Some(reason),
            ..Entry::new(routine.name.to_owned())
        });
        let Some(obligations) =
            Obligations::new(self.image, self.map, routine, &Loops::new(self.image, routine))
        else {
            return;
        };
        let spent = Mutex::new(Duration::ZERO);
        let decide = |(address, claim): &(u64, Claim)| {
            let started = cpu_time();
            let mut prover = Prover::new(self.timeout, false);
            if is_linear(claim) {
                prover.try_integers_first();
            }
            let decision = prover.decide_by_solver(std::slice::from_ref(claim));
            spent.lock().into_iter().for_each(|mut it| *it += cpu_time() - started);
            if let Decision::Proved(mut proofs) = decision {
                proofs.pop().ok_or(*address)
            } else {
                Err(*address)
            }
        };
        let proofs: Result<Vec<_>, u64> = obligations.claims().par_iter().map(decide).collect();
        obligations.callees().iter().filter(|_| proofs.is_ok()).for_each(|it| self.prove(it));
        let entry = &mut self.entries[position];
        entry.seconds = spent.into_inner().map_or(0.0, |it| it.as_secs_f64());
        entry.reason = Some("a callee is not proved".to_owned());
        match proofs {
            Ok(proofs) => {
                let sound = obligations.finish(&proofs, &self.sound);
                sound.into_iter().for_each(|it| entry.prove_routine(it));
                self.sound.extend(sound);
            }
            Err(address) => {
                entry.reason = Some("a path to this instruction could not be shown to keep the contract or an invariant".to_owned());
                entry.disassembly = super::disassemble(self.image, address, Some(&routine.code));
            }
        }
    }
}

/// Whether the conclusion compares sums, with no shift by a variable.
fn is_linear(claim: &Claim) -> bool {
    let graph = &claim.graph;
    let mut nodes = graph.cone([claim.conclusion]).into_iter().map(|id| graph[id]);
    !nodes.any(|node| match node {
        Node::Op(Op::Shl | Op::Lshr, _, [_, count, _]) => graph.as_constant(count).is_none(),
        Node::Op(op, ..) => matches!(op, Op::Popcnt | Op::Clz | Op::Ctz),
        _ => false,
    })
}

/// The loops of one routine.
struct Loops<'a> {
    image: &'a Image<'a>,
    routine: &'a RoutineMap,
    /// Where each starts, in order, and where it goes back.
    heads: Vec<[u64; 2]>,
}

impl<'a> Loops<'a> {
    fn new(image: &'a Image<'a>, routine: &'a RoutineMap) -> Self {
        let head = |at: u64| {
            let to = match image.instruction(at)? {
                Instruction::Branch { to, .. } => to,
                Instruction::Jump { base: 0, offset, .. } => offset as u64,
                _ => return None,
            };
            let returns = matches!(image.instruction(to), Some(Instruction::Jump { .. }));
            ((routine.code.start..at).contains(&to) && !returns).then_some([to, at])
        };
        Loops { image, routine, heads: routine.code.clone().step_by(4).filter_map(head).collect() }
    }

    /// In the last loop of a copy or a fill, if that is unrolled: the offset and the size of the move that
    /// starts here, and the bytes of a round.
    fn unrolled_move(&self, address: u64, is_copy: bool) -> Option<[i64; 3]> {
        let &[head, latch] = self.heads.last().filter(|it| (it[0]..it[1]).contains(&address))?;
        let round = (head..latch).step_by(4).find_map(|at| match self.image.instruction(at)? {
            Instruction::Compute {
                op: Opcode::Addi,
                rd: A0,
                second: Operand::Immediate(round @ 2..),
                ..
            } => Some(round),
            _ => None,
        });
        match self.image.instruction(address)? {
            Instruction::Load { bytes, offset, .. } if is_copy => {
                Some([offset, bytes.into(), round?])
            }
            Instruction::Store { bytes, offset, .. } if !is_copy => {
                Some([offset, bytes.into(), round?])
            }
            _ => None,
        }
    }
}

impl Annotation for Loops<'_> {
    fn cut<'a>(&self, address: u64, point: &Point<'a>) -> Option<Cut<'a>> {
        let Point { entry, now, ghosts, .. } = *point;
        let is_changed = |it: usize| it > 1 && self.routine.clobbers >> it & 1 != 0;
        let registers = std::array::from_fn(|it| if is_changed(it) { now[it] } else { entry[it] });
        let mut cut =
            Cut { registers, conditions: Vec::new(), rank: (0, now[A1]), ghosts: [ghosts; 2] };
        let (nth, name) = (self.heads.iter().position(|it| it[0] == address), self.routine.name);
        match Contract::of(name, self.image.target().xlen)? {
            Contract::Operator(op, _) => of_operator(op, nth?, point, &mut cut)?,
            contract => {
                let is_copy = matches!(contract, Contract::Copy(_));
                cut.registers[A1] = entry[A1];
                match self.unrolled_move(address, is_copy) {
                    Some(shape) => of_unrolled(shape, is_copy, point, &mut cut),
                    None => of_ends(nth?, is_copy, point, &mut cut),
                }
            }
        }
        Some(cut)
    }
}

fn is_zero(value: Symbol) -> Symbol {
    value.equals(value.constant(0))
}

/// `clz` needs none: its loop makes a fixed number of laps.
fn of_operator<'a>(op: Op, nth: usize, point: &Point<'a>, cut: &mut Cut<'a>) -> Option<()> {
    let Point { entry, now, ghosts: [ghost, _], .. } = *point;
    let ([x, y], number) = ([entry[A0], entry[A1]], |it: i64| ghost.constant(it));
    let (bits, r) = (number(x.ty.bits().into()), &mut cut.registers);
    match op {
        Op::Mul => r[A0] = x * y - now[A2] * now[A1],
        Op::Popcnt => {
            r[A0] = x.unary(Op::Popcnt, x.ty) - now[A1].unary(Op::Popcnt, x.ty);
            cut.conditions = vec![now[A1].unary(Op::Ctz, x.ty).ult(bits)];
        }
        // The ghost has the bits of the multiplier that are used up, at its top.
        Op::Umulh => {
            let left = now[A3];
            (r[A0], r[A2], cut.rank.1) = (x.apply(Op::Umulh, ghost), x, left);
            cut.conditions = vec![
                (left - number(1)).ult(bits),
                is_zero(ghost & number(1)),
                ghost.equals(y << (left - number(1)) << number(1)),
                now[A1].equals(y.lshr(bits - left)),
            ];
            let top = is_zero(now[A1] & number(1)).select(number(0), number(x.ty.min_value()));
            let next = ghost.lshr(number(1)) + top;
            cut.conditions.push(!left.equals(number(1)) | next.equals(y));
            cut.ghosts = [[number(0); 2], [next; 2]];
        }
        Op::Udiv => {
            let bit = now[T6];
            r[A2] = y * bit;
            let is_bit = bit.unary(Op::Popcnt, x.ty).equals(number(1));
            cut.conditions = vec![!is_zero(y), is_bit, is_zero(y.apply(Op::Umulh, bit))];
            if nth == 0 {
                (r[A1], cut.rank) = (x, (1, !bit));
            } else {
                let quotient = now[A0];
                (r[A1], cut.rank) = (x - quotient * y, (0, bit));
                let fits = [is_zero(quotient.apply(Op::Umulh, y)), (quotient * y).ule(x)];
                cut.conditions.extend(fits.into_iter().chain([r[A1].lshr(number(1)).ult(y * bit)]));
            }
        }
        _ => return None,
    }
    Some(())
}

/// The ghosts are the offsets between which the block is still to be written. `a0`, and for a copy
/// `a1`, is `behind` the first.
fn of_block<'a>(behind: Symbol<'a>, is_copy: bool, point: &Point<'a>, cut: &mut Cut<'a>) {
    let Point { entry, ghosts: [start, end], byte, is_written, .. } = *point;
    for pointer in [A0, A1].into_iter().take(1 + usize::from(is_copy)) {
        cut.registers[pointer] = entry[pointer] + start - behind;
    }
    cut.conditions =
        vec![start.ult(end), end.ule(entry[A2]), is_written | start.ule(byte) & byte.ult(end)];
    cut.rank.1 = end - start;
}

fn of_unrolled<'a>(
    [offset, size, round]: [i64; 3],
    is_copy: bool,
    point: &Point<'a>,
    cut: &mut Cut<'a>,
) {
    let (Point { entry, now, ghosts: [start, end], .. }, offset) =
        (*point, point.byte.constant(offset));
    let is_multiple = |value: Symbol<'a>, of: i64| is_zero(value & value.constant(of - 1));
    of_block(offset, is_copy, point, cut);
    cut.registers[A2] = entry[A0] + end;
    cut.ghosts[0] = [now[A0] + offset - entry[A0], now[A2] - entry[A0]];
    // The copy that splits what it loads has its source aligned, and its destination only half so.
    let aligned = if is_copy { entry[A1] } else { entry[A0] };
    cut.conditions
        .extend([is_multiple(end - start + offset, round), is_multiple(aligned + start, size)]);
}

/// The two loops that move single bytes until both ends of the block are aligned.
fn of_ends<'a>(nth: usize, is_copy: bool, point: &Point<'a>, cut: &mut Cut<'a>) {
    let Point { entry, now, ghosts: [start, end], .. } = *point;
    let ([to, from, bytes], [zero, one, three]) =
        ([A0, A1, A2].map(|it| entry[it]), [0, 1, 3].map(|it| end.constant(it)));
    of_block(zero, is_copy, point, cut);
    (cut.registers[A2], cut.rank.0) = (end - start, 2 - nth as u32);
    let (stepped, conditions) = match nth {
        0 => ([start + one, end], [end.equals(bytes), start.ule((zero - to) & three)]),
        _ => ([start, end - one], [is_zero((to + start) & three), !is_zero((end - start) & three)]),
    };
    cut.ghosts = [[now[A0] - to, now[A0] - to + now[A2]], stepped];
    cut.conditions.extend(conditions);
    if is_copy {
        cut.conditions.extend([
            is_zero((to ^ from) & three),
            three.ult(end - start),
            end.constant(8).ule(bytes),
        ]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Verdict;
    use rxc::target::{Target, Xlen};

    /// Whether the routine is proved once these bits of its nth instruction are flipped.
    fn is_proved(name: &str, nth: u64, bits: u32) -> bool {
        let target = Target::base(Xlen::X32);
        let (program, map) = rxc::riscv::whole_runtime(target);
        let (mut bytes, routine) = (program.elf(), map.routines.iter().find(|it| it.name == name));
        let at = (routine.unwrap().code.start + 4 * nth - 0x1_0000) as usize;
        bytes[at..].iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, flip)| *byte ^= flip);
        let image = Image::new(&bytes, target).unwrap();
        prove_runtime(&image, &map, |it| it == name, Duration::from_secs(60))[0].verdict
            == Verdict::Proved
    }

    const SOURCE: u32 = 1 << 15;
    const NUMBER: u32 = 1 << 20;

    #[test]
    fn arithmetic_is_proved_only_as_it_is() {
        assert!(is_proved("mul", 0, 0) && is_proved("smulh", 0, 0));
        assert!((0..13).all(|nth| !is_proved("mul", nth, SOURCE) || nth == 1));
        // A loop that never ends, and a register that the mask does not allow.
        assert!(!is_proved("mul", 10, NUMBER) && !is_proved("ctz", 1, 2 << 7));
        assert!(!is_proved("smulh", 0, NUMBER));
    }

    #[test]
    fn blocks_are_written_whole_and_nothing_else_is() {
        assert!(is_proved("fill1", 0, 0));
        // Misaligned, one byte on, a step of 0, and a wrong value.
        for (nth, bits) in [(0, 2 * NUMBER), (2, 1 << 7), (3, NUMBER), (2, NUMBER)] {
            assert!(!is_proved("fill1", nth, bits), "{nth}");
        }
        // The source does not keep pace, and the jump lands between two moves.
        assert!(!is_proved("copyWords", 4, SOURCE) && !is_proved("copyWords", 5, NUMBER));
    }
}
