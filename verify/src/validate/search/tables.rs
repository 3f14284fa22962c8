//! Guesses a region after any number of laps as a table, which says for each cell which lap has written
//! it. That takes stores that move by a fixed stride, or the tables of inner loops that do.

use super::guess::Variable;
use rxc::ir::Op;
use rxkernel::term::{Cell, Epoch, Images, Kind, Scalar, Term, Terms};

const MOST_STORES: usize = 8;

/// `known` has the other variables in terms of the count.
pub(super) fn after_laps(
    terms: &mut Terms,
    region: Variable,
    count: (Term, Epoch),
    known: &Images,
) -> Option<Term> {
    let mut stores = Vec::new();
    collect_stores(terms, [region.symbol, region.next], Term::TRUE, &mut stores)?;
    stores.into_iter().try_fold(region.first, |memory, store| match store.is_table {
        true => tabulate_nest(terms, memory, store, count, known),
        false => tabulate(terms, memory, store, count, known),
    })
}

/// A store of one lap.
#[derive(Clone, Copy)]
struct Store {
    when: Term,
    cell: Cell,
    value: Scalar,
    /// Whether the offset is a symbol, for each value of which it is made.
    is_table: bool,
}

/// The stores that lead from one memory to another, oldest first, unless something else does.
fn collect_stores(
    terms: &mut Terms,
    [start, end]: [Term; 2],
    when: Term,
    stores: &mut Vec<Store>,
) -> Option<()> {
    if let Some([condition, yes, no]) = terms.as_select(end).filter(|_| end != start) {
        let cases = [(yes, terms.and(when, condition)), (no, terms.and_not(when, condition))];
        return cases
            .into_iter()
            .try_for_each(|(arm, when)| collect_stores(terms, [start, arm], when, stores));
    }
    let offset = terms.symbol(terms.xlen().word());
    if let Some((older, cell, own, value)) = terms.as_table(end, offset) {
        collect_stores(terms, [start, older], when, stores)?;
        stores.push(Store { when: terms.and(when, own), cell, value, is_table: true });
    } else if end != start {
        let ((cell, older), args) = (terms.as_store(end)?, terms[end].args.clone());
        collect_stores(terms, [start, older], when, stores)?;
        stores.push(Store {
            when,
            cell,
            value: Scalar { bits: args[4], object: args[5] },
            is_table: false,
        });
    }
    (stores.len() <= MOST_STORES).then_some(())
}

/// The memory after `count` laps have made one store, if its address moves by a fixed stride.
fn tabulate(
    terms: &mut Terms,
    memory: Term,
    store: Store,
    (count, epoch): (Term, Epoch),
    known: &Images,
) -> Option<Term> {
    let (Store { when, cell, value, .. }, word, mut known) =
        (store, terms.xlen().word(), known.clone());
    let [address, object, when, bits, target] =
        [cell.address.bits, cell.address.object, when, value.bits, value.object]
            .map(|it| terms.substitute(it, epoch, &mut known));
    let (_, stride) = terms.addends(address).0.into_iter().find(|it| it.0 == count)?;
    let (first, offset) =
        (terms.sum(word, [(address, 1), (count, -stride)], 0), terms.symbol(word));
    if !terms.predates(first, epoch) || !terms.predates(object, epoch) {
        return None;
    }
    let (distance, width) = (
        terms.sum(word, [(offset, stride.signum()), (first, -stride.signum())], 0),
        terms.word(stride.wrapping_abs()),
    );
    let mut lap = Images::from_iter([(count, terms.operate(Op::Udiv, word, &[distance, width]))]);
    // Whatever moves with the address is stated in the offset, without a division.
    for sum in terms.cone([when, bits, target], |it| terms.predates(it, epoch)) {
        let factor = matches!(terms[sum].kind, Kind::Sum(_))
            .then(|| terms.addends(sum).0.into_iter().find(|it| it.0 == count));
        if let Some((_, factor)) = factor.flatten().filter(|it| it.1.wrapping_rem(stride) == 0) {
            let rest = terms.sum(word, [(sum, 1), (count, factor.wrapping_neg())], 0);
            let rest = terms.substitute(rest, epoch, &mut lap);
            lap.insert(
                sum,
                terms.sum(
                    word,
                    [(rest, 1), (distance, factor.wrapping_div(stride.wrapping_abs()))],
                    0,
                ),
            );
        }
    }
    let [when, bits, target] = [when, bits, target].map(|it| terms.substitute(it, epoch, &mut lap));
    let (covered, zero) = (terms.times(count, stride.wrapping_abs()), terms.word(0));
    let is_dense = stride.unsigned_abs() == u64::from(cell.ty.size(terms.xlen()));
    let between = if is_dense { zero } else { terms.operate(Op::Urem, word, &[distance, width]) };
    let conditions = [terms.compare(Op::Ult, distance, covered), terms.equals(between, zero), when];
    let when = terms.all(conditions);
    Some(terms.table(
        memory,
        Cell { address: Scalar { bits: offset, object }, ..cell },
        when,
        Scalar { bits, object: target },
    ))
}

/// The same for what an inner loop writes, if that moves by a fixed stride: past all that it has
/// written, as over the rows of a grid, or into its gaps, as over the columns.
fn tabulate_nest(
    terms: &mut Terms,
    memory: Term,
    store: Store,
    (count, epoch): (Term, Epoch),
    known: &Images,
) -> Option<Term> {
    let (Store { when, cell, value, .. }, word, mut known) =
        (store, terms.xlen().word(), known.clone());
    let [when, bits, target] =
        [when, value.bits, value.object].map(|it| terms.substitute(it, epoch, &mut known));
    let parts = terms.cone([when], |it| terms.predates(it, epoch));
    let factor = |sum: Term, atom: Term| {
        terms.addends(sum).0.into_iter().find(|it| it.0 == atom).map(|it| it.1)
    };
    let (distance, stride) = parts
        .iter()
        .find_map(|&it| Some((it, factor(it, cell.address.bits).and(factor(it, count))?)))?;
    let gaps = parts
        .iter()
        .find(|&&it| terms[it].kind == Kind::Op(Op::Urem) && terms[it].args[0] == distance);
    let gaps = gaps
        .map(|&it| terms[it].args[1])
        .filter(|&it| terms.as_constant(it) > Some(stride.wrapping_abs()));
    let from_first = terms.sum(word, [(distance, 1), (count, stride.wrapping_neg())], 0);
    let covered = match gaps {
        Some(width) if stride < 0 => terms.operate(Op::Urem, word, &[from_first, width]),
        _ if stride < 0 => from_first,
        _ => terms.sum(word, [(from_first, -1)], stride - 1),
    };
    let width = terms.word(stride.wrapping_abs());
    let lap = terms.operate(Op::Udiv, word, &[covered, width]);
    let mut images = Images::from_iter([(count, lap)]);
    let [when, bits, target] =
        [when, bits, target].map(|it| terms.substitute(it, epoch, &mut images));
    let has_run = terms.compare(Op::Ult, lap, count);
    let when = terms.and(has_run, when);
    terms
        .predates(cell.address.object, epoch)
        .then(|| terms.table(memory, cell, when, Scalar { bits, object: target }))
}
