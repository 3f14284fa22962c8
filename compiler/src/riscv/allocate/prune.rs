//! Spills, before any graph is built, wherever far more values are live than there are registers.
//! It takes the one whose uses are rarest for the distance that they span. That bounds the values
//! live at any point, and with them the liveness sets and the edges of the graph.

use super::usage::Usage;
use crate::riscv::Reg;

/// Well above the number of registers, since intervals overestimate what is live.
const MOST_LIVE: usize = 64;

/// For each register, whether it stays out of the graph.
pub fn prune(usage: &Usage) -> Vec<bool> {
    let registers = &usage.registers;
    let mut pruned: Vec<bool> = registers.iter().map(|register| register.is_fleeting).collect();
    let spans_far = |&reg: &usize| {
        !pruned[reg]
            && (registers[reg].last - registers[reg].first > 2 || registers[reg].first <= 1)
    };
    let mut by_start: Vec<usize> =
        (Reg::PHYSICAL as usize..registers.len()).filter(spans_far).collect();
    if by_start.len() <= MOST_LIVE {
        return pruned;
    }
    by_start.sort_by_key(|&reg| registers[reg].first);
    let worth = |reg: usize| {
        (registers[reg].cost + 1.0) / (registers[reg].last - registers[reg].first + 1) as f32
    };
    let mut live: Vec<usize> = Vec::with_capacity(MOST_LIVE + 1);
    for reg in by_start {
        live.push(reg);
        if live.len() > MOST_LIVE {
            live.retain(|&other| registers[other].last > registers[reg].first);
        }
        if live.len() > MOST_LIVE {
            let least = (0..live.len()).min_by(|&a, &b| worth(live[a]).total_cmp(&worth(live[b])));
            pruned[live.swap_remove(least.expect("not empty"))] = true;
        }
    }
    pruned
}
