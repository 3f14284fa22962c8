//! Algorithms on any graph whose nodes are numbered from 0, be they blocks or functions.

use std::mem::replace;

/// The nodes that `root` reaches, each after its descendants. `successor(node, n)` is the nth.
pub(crate) fn postorder(
    nodes: usize,
    root: usize,
    successor: impl Fn(usize, usize) -> Option<usize>,
) -> Vec<usize> {
    let mut seen = vec![false; nodes];
    let mut order = Vec::with_capacity(nodes);
    let mut path = Vec::with_capacity(nodes);
    path.push((root, 0));
    seen[root] = true;
    while let Some((node, explored)) = path.last_mut() {
        match successor(*node, *explored) {
            Some(next) => {
                *explored += 1;
                if !replace(&mut seen[next], true) {
                    path.push((next, 0));
                }
            }
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order
}

/// Cooper, Harvey and Kennedy's iteration, for nodes numbered in reverse postorder. Listing the
/// predecessors last to first keeps it linear on long `else if` chains.
pub(crate) fn immediate_dominators<Preds: Iterator<Item = usize>>(
    count: usize,
    preds: impl Fn(usize) -> Preds,
) -> Vec<usize> {
    const UNSEEN: usize = usize::MAX;
    let mut idom = vec![UNSEEN; count];
    idom[0] = 0;
    loop {
        let mut changed = false;
        for node in 1..count {
            let seen = preds(node).filter(|&pred| idom[pred] != UNSEEN);
            let common = seen.reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = idom[a] } else { b = idom[b] }
                }
                a
            });
            let common = common.expect("in reverse postorder a predecessor comes first");
            changed |= replace(&mut idom[node], common) != common;
        }
        if !changed {
            return idom;
        }
    }
}
