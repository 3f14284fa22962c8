//! Recurrences, tables, rewriting and lemmas.

use super::*;
use rxc::ir::{Function, Op, Type};
use rxkernel::meaning::Arrival;
use rxkernel::term::{Cell, Scalar};

const IDENTITY: &str = "fn f(x: i32) -> i32 {; return x; }";

fn with_proof(work: impl FnOnce(&mut Proof)) {
    assert!(proves([IDENTITY; 2], &KEEP, |bodies| {
        work(&mut start(bodies));
        true
    }));
}

#[test]
fn a_recurrence_unfolds_to_its_own_laps_only() {
    with_proof(|proof| {
        let terms = proof.terms();
        let [value, count, k] = [(); 3].map(|()| terms.symbol(Type::I32));
        let [zero, one, two] = [0, 1, 2].map(|it| terms.constant(Type::I32, it));
        let scaled = terms.times(value, 3);
        let (next, another) = (terms.add(scaled, count), terms.plus(scaled, 1));
        let [power, other] = [next, another].map(|it| terms.recurrence(k, [value, count], it));
        let laps = [zero, one, two].map(|it| terms.recurrence_at(power, it).unwrap());
        let (ninefold, before_zero) = (terms.times(k, 9), terms.constant(Type::I32, -1));
        let (right, wrapped) =
            (terms.plus(ninefold, 1), terms.recurrence_at(power, before_zero).unwrap());
        let wrapped_on = terms.times(wrapped, 3);
        let wrapped_on = terms.plus(wrapped_on, -1);
        laps.into_iter().chain([power, other, wrapped, k]).for_each(|it| proof.unfold(it));
        let pairs = [[laps[2], right], [laps[2], ninefold], [power, other], [laps[0], wrapped_on]];
        let shown = pairs.map(|[a, b]| proof.solver().equal(Term::TRUE, a, b, Effort::Must));
        assert_eq!(shown, [true, false, false, false]);
    });
}

#[test]
fn a_table_gives_its_own_cells_and_spoils_those_that_they_overlap() {
    with_proof(|proof| {
        let memory = proof.start().unknown_memory;
        let terms = proof.terms();
        let [offset, object] = [(); 2].map(|()| terms.symbol(Type::I32));
        let cell = |bits, ty| Cell { address: Scalar { bits, object }, ty };
        let [four, seven, eight] = [4, 7, 8].map(|it| terms.word(it));
        let when = terms.compare(Op::Ult, offset, eight);
        let table = terms.table(memory, cell(offset, Type::I32), when, Scalar::number(offset));
        let inside = terms.read(table, cell(four, Type::I32));
        assert_eq!((inside.intact, inside.value.bits), (Term::TRUE, four));
        assert_eq!(terms.read(table, cell(seven, Type::Bool)).intact, Term::FALSE);
        for ty in [Type::I32, Type::Bool] {
            assert_eq!(terms.read(table, cell(eight, ty)), terms.read(memory, cell(eight, ty)));
        }
    });
}

#[test]
fn a_symbol_is_rewritten_only_to_its_equal() {
    with_proof(|proof| {
        let x = proof.start().arguments[0].bits;
        let other = proof.terms().plus(x, 1);
        proof.rewrite(Side::After, [x, other], Effort::Must);
        let waiting = proof.frontier(Side::After).at(Arrival::Block(Function::ENTRY));
        assert_eq!(waiting[0].values[0].bits, x);
    });
}

#[test]
fn only_a_true_equation_is_learnt() {
    with_proof(|proof| {
        let (x, zero) = (proof.start().arguments[0].bits, proof.terms().word(0));
        let is_zero = proof.terms().equals(x, zero);
        let mut learns = |guard| {
            let known = proof.solver().facts().len();
            let doubled = proof.terms().times(x, 2);
            proof.solver().learn(guard, [doubled, x], Effort::Must);
            proof.solver().facts().len() > known
        };
        assert!(!learns(Term::TRUE));
        learns(is_zero);
        assert!(!proof.solver().equal(Term::TRUE, x, zero, Effort::Must));
    });
}
