//! Register allocation by colouring an interference graph.
//!
//! `prune` first spills what cannot fit anyway, so that the graph has O(kn) edges. `colour` joins
//! registers that are copied into each other, and colours the groups, the most valuable first.
//! If that spills something inside a loop, `split` cuts live ranges at the loops and it is done
//! once more, now with `parking`, which decides loop by loop who must give way. A spilled value is
//! loaded into `t5` or `t6` for each use, and a spilled constant is computed there, so spilling
//! creates no new registers. A result that only the next instruction reads stays in `t5`.

mod colour;
mod graph;
mod groups;
mod moves;
mod parking;
mod prune;
mod rewrite;
mod split;
mod usage;

use super::Reg;
use super::code::{Code, Constant};
use super::located::{Located, Location};
use crate::context::Context;
use crate::ir::EdgeId;
use crate::opt::edit::preheaders::LoopNest;
use parking::Parking;

/// The registers that spill code uses, and that hold nothing past the next instruction.
pub const TEMPORARIES: [Reg; 2] = [Reg::T5, Reg::SCRATCH];

/// What the allocator needs besides the code.
pub struct Request<'a> {
    pub nest: &'a LoopNest,
    /// Which registers live before the frame is set up. May be shorter than the registers.
    pub frameless: Vec<bool>,
    /// The mask of the registers that the function must save if it uses them.
    pub saved: u32,
    /// How many loads and stores that takes for one of them, in each call of the function.
    pub save_cost: f32,
    pub optimize: bool,
}

/// Where a virtual register lives, for all its life.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Home {
    /// Nothing reads it.
    Nowhere,
    At(Location),
    /// Computed anew for each use.
    Constant(Constant),
}

struct Assignment {
    homes: Vec<Home>,
    spills: u32,
    /// Sorted by loop.
    parked: Vec<Parked>,
}

/// A [`Parking`] with what it takes to carry it out.
struct Parked {
    parking: Parking,
    place: Home,
    /// The exits of the loop after which the value is live.
    returns_on: Vec<EdgeId>,
}

/// Allocates. `code` may gain copies, and the result corresponds to it as it is then.
pub fn allocate(code: &mut Code, request: &Request, context: &mut Context) -> Located {
    let mut assignment = assign(code, request, &[]);
    if request.optimize
        && split::would_pay(code, request.nest, &assignment)
        && context.spend("split live ranges")
    {
        let was_spilled = split::split(code, request.nest, &assignment);
        assignment = assign(code, request, &was_spilled);
    }
    rewrite::rewrite(code, request.nest, &assignment)
}

/// `was_spilled` is empty the first time.
fn assign(code: &Code, request: &Request, was_spilled: &[bool]) -> Assignment {
    let usage = usage::Usage::new(code);
    let pruned = prune::prune(&usage);
    let graph = graph::Graph::new(code, &request.nest.cfg, &usage, &pruned);
    colour::colour(code, request, &usage, &graph, &pruned, was_spilled)
}
