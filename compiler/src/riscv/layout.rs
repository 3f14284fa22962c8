//! Orders the blocks so that few jumps run. A branch costs the same whichever way it goes.
//!
//! Chains of blocks are joined along the edges that save most (Pettis and Hansen). A jump that
//! remains is replaced by a copy of its target if that is short.

use super::{Inst, Label, Reg};
use crate::context::Context;
use crate::isa::Condition;

const MOST_COPIED_INSTRUCTIONS: usize = 8;
const MOST_COPIES_IN_A_ROW: usize = 2;

/// Finished instructions, and how control leaves them.
#[derive(Clone)]
pub struct Piece {
    pub insts: std::ops::Range<usize>,
    pub exit: Exit,
}

/// Targets are positions in the list of pieces, each with how often it is taken.
#[derive(Clone, Copy)]
pub enum Exit {
    Jump((usize, f32)),
    Branch(Condition, [Reg; 2], [(usize, f32); 2]),
    /// The last instruction does not fall through.
    None,
}

impl Exit {
    fn targets_mut(&mut self) -> &mut [(usize, f32)] {
        match self {
            Exit::Jump(only) => std::slice::from_mut(only),
            Exit::Branch(_, _, both) => both,
            Exit::None => &mut [],
        }
    }
}

/// The code of a function whose first piece is its entry, and the position of each copy of a piece.
pub fn lay_out(
    insts: &[Inst],
    mut pieces: Vec<Piece>,
    optimize: bool,
    context: &mut Context,
) -> (Vec<Inst>, Vec<(usize, usize)>) {
    let is_used = skip_empty_pieces(&mut pieces);
    let order = chain(&pieces, &is_used);
    let mut out = Vec::with_capacity(insts.len() + 3 * pieces.len());
    let mut starts = Vec::with_capacity(order.len());
    let label = |piece: usize| Label(piece as u32);
    for (position, &piece) in order.iter().enumerate() {
        let next = order.get(position + 1).copied();
        out.push(Inst::Label(label(piece)));
        let mut current = piece;
        for copies in 0.. {
            starts.push((out.len(), current));
            out.extend_from_slice(&insts[pieces[current].insts.clone()]);
            let onward = match pieces[current].exit {
                Exit::None => break,
                Exit::Jump((target, _)) => target,
                Exit::Branch(condition, [rs1, rs2], [then, otherwise]) => {
                    let inverts =
                        Some(then.0) == next || (Some(otherwise.0) != next && otherwise.1 > then.1);
                    let (condition, taken, rest) = if inverts {
                        (condition.inverse(), otherwise, then)
                    } else {
                        (condition, then, otherwise)
                    };
                    out.push(Inst::Branch { condition, rs1, rs2, label: label(taken.0) });
                    rest.0
                }
            };
            if Some(onward) == next {
                break;
            }
            let is_short = pieces[onward].insts.len() <= MOST_COPIED_INSTRUCTIONS
                && copies < MOST_COPIES_IN_A_ROW;
            if !(optimize && is_short && context.spend("copy a jump's target")) {
                out.push(Inst::Jump(label(onward)));
                break;
            }
            current = onward;
        }
    }
    (out, starts)
}

/// Sends edges past pieces that only jump forwards, and returns which pieces are still entered.
fn skip_empty_pieces(pieces: &mut [Piece]) -> Vec<bool> {
    let mut destination: Vec<usize> = (0..pieces.len()).collect();
    let mut is_used = vec![false; pieces.len()];
    is_used[0] = true;
    for (id, piece) in pieces.iter().enumerate().rev() {
        if let (Exit::Jump((target, _)), true) = (piece.exit, piece.insts.is_empty()) {
            destination[id] = destination[target];
        }
    }
    for (target, _) in pieces.iter_mut().flat_map(|piece| piece.exit.targets_mut()) {
        *target = destination[*target];
        is_used[*target] = true;
    }
    is_used
}

fn chain(pieces: &[Piece], is_used: &[bool]) -> Vec<usize> {
    let mut savings: Vec<(f32, usize, usize)> = Vec::with_capacity(2 * pieces.len());
    for (from, piece) in pieces.iter().enumerate().filter(|&(id, _)| is_used[id]) {
        match piece.exit {
            Exit::Jump((to, frequency)) => savings.push((frequency, from, to)),
            // With neither target next, the jump goes on the rarer edge.
            Exit::Branch(_, _, both @ [(_, first), (_, second)]) => {
                let saved = |to: usize| first.min(second) * if to > from { 0.99 } else { 0.5 };
                savings.extend(both.map(|(to, _)| (saved(to), from, to)));
            }
            Exit::None => {}
        }
    }
    savings.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut next = vec![None; pieces.len()];
    let mut is_head = is_used.to_vec();
    // For the first and the last piece of each chain, the other.
    let mut other_end: Vec<usize> = (0..pieces.len()).collect();
    for (_, from, to) in savings {
        if next[from].is_none() && is_head[to] && to != 0 && other_end[from] != to {
            let (head, tail) = (other_end[from], other_end[to]);
            (next[from], is_head[to]) = (Some(to), false);
            (other_end[head], other_end[tail]) = (tail, head);
        }
    }
    let heads = (0..pieces.len()).filter(|&piece| is_head[piece]);
    heads.flat_map(|head| std::iter::successors(Some(head), |&piece| next[piece])).collect()
}
