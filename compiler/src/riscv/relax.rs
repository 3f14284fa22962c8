//! Gives every instruction its offset, choosing for each transfer a form that reaches.
//!
//! Every transfer starts in its longest form, and each round shortens those that reach. That never
//! moves two instructions apart, so the layout is valid after any round, and a fixed number of
//! rounds keeps the time linear. The price is a rare long form where a short one would just do.

use super::Inst;

const ROUNDS: usize = 4;
const BRANCH_REACH: u32 = 1 << 12;
/// A little short of the truth, since the jump of a long branch is not its first instruction.
const JUMP_REACH: u32 = (1 << 20) - 4;

/// The offset of each instruction, and then of the end. `destination` gives the index of the
/// instruction that a transfer goes to.
pub(super) fn offsets(insts: &[Inst], destination: impl Fn(Inst) -> Option<usize>) -> Vec<u32> {
    let mut sizes: Vec<u8> = insts.iter().map(|&inst| size(inst, u32::MAX)).collect();
    let transfers: Vec<(usize, usize)> =
        insts.iter().enumerate().filter_map(|(at, &inst)| Some((at, destination(inst)?))).collect();
    let mut offsets = running_sums(&sizes);
    for _ in 0..ROUNDS {
        let mut changed = false;
        for &(at, to) in &transfers {
            let shortest = size(insts[at], offsets[at].abs_diff(offsets[to]));
            changed |= shortest != sizes[at];
            sizes[at] = shortest;
        }
        if !changed {
            break;
        }
        offsets = running_sums(&sizes);
    }
    offsets
}

/// The bytes that `inst` takes if it is `distance` bytes from where it goes.
fn size(inst: Inst, distance: u32) -> u8 {
    let jump = if distance < JUMP_REACH { 4 } else { 8 };
    match inst {
        Inst::Label(_) => 0,
        Inst::Branch { .. } if distance >= BRANCH_REACH => 4 + jump,
        Inst::Jump(_) | Inst::Call(_) | Inst::TailCall(_) => jump,
        Inst::Address { .. } => 8,
        Inst::Skip { .. } => 12,
        _ => 4,
    }
}

fn running_sums(sizes: &[u8]) -> Vec<u32> {
    let mut sums = vec![0; sizes.len() + 1];
    let mut total = 0;
    for (sum, &size) in sums[1..].iter_mut().zip(sizes) {
        total += u32::from(size);
        *sum = total;
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::Condition;
    use crate::riscv::{Label, Reg};

    const BRANCH: Inst =
        Inst::Branch { condition: Condition::Eq, rs1: Reg::A0, rs2: Reg::A1, label: Label(0) };

    /// The size of `transfer` when it goes back over `gap` bytes.
    fn size_across(transfer: Inst, gap: usize) -> u32 {
        let mut insts = vec![Inst::Trap; gap / 4];
        insts.push(transfer);
        let offsets = offsets(&insts, |inst| (inst == transfer).then_some(0));
        offsets[insts.len()] - offsets[insts.len() - 1]
    }

    #[test]
    fn forms_grow_with_distance() {
        assert_eq!(size_across(BRANCH, 4092), 4);
        assert_eq!(size_across(BRANCH, 4100), 8);
        assert_eq!(size_across(BRANCH, 1 << 20), 12);
        assert_eq!(size_across(Inst::Jump(Label(0)), (1 << 20) - 8), 4);
        assert_eq!(size_across(Inst::Jump(Label(0)), (1 << 20) + 4), 8);
    }

    #[test]
    fn short_branches_reach_in_a_crowd_of_branches() {
        let insts = vec![BRANCH; 3000];
        let offsets = offsets(&insts, |_| Some(1500));
        let is_short = |&at: &usize| offsets[at + 1] - offsets[at] == 4;
        let short: Vec<usize> = (0..insts.len()).filter(is_short).collect();
        assert!(short.iter().all(|&at| offsets[at].abs_diff(offsets[1500]) < BRANCH_REACH));
        assert!((1500..2048).contains(&short.len()), "{}", short.len());
    }
}
