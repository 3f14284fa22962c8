//! The rule for loops.

use super::*;
use rxc::ir::{Op, Type};
use rxkernel::meaning::{Arrival, State};
use rxkernel::random::Random;
use rxkernel::term::{Images, MEMORY};
use rxkernel::{Closing, Hypothesis, Template};

const HEAD: Block = Block::from_raw_unchecked(1);
/// Its live values at the head are `n`, `p`, `i` and `s`.
const SUM: &str = "fn f(n: i32, p: ptr) -> i32 {; jump head(0i32, 0i32); head(i: i32, s: i32):; c: bool = ult i, n; branch c, body, done; \
    body:; t: i32 = add s, i; store p, t; j: i32 = add i, 1i32; jump head(j, t); done:; return s; }";

fn at_head(proof: &mut Proof, side: Side) -> Option<State> {
    run(proof, side, &mut Whisper::default(), |it| it == HEAD);
    proof.gather(side, Arrival::Block(HEAD), &mut Whisper::default()).cloned()
}

fn lap(proof: &mut Proof, side: Side) -> Option<State> {
    proof.step(side, HEAD, &mut Whisper::default()).unwrap();
    at_head(proof, side)
}

/// The hypothesis that both loops have the same `i`, `s` and memory, spoiled here and there.
fn follow_a_random_plan(proof: &mut Proof, random: &mut Random) -> Option<()> {
    let mut slips = |odds| random.below(odds) == 0;
    let entries = [at_head(proof, Side::Before)?, at_head(proof, Side::After)?];
    let (terms, n) = (proof.terms(), entries[0].values[0].bits);
    let [i, s, memory] = [Type::I32, Type::I32, MEMORY].map(|ty| terms.symbol(ty));
    let zero = terms.constant(Type::I32, 0);
    let templates = entries.clone().map(|mut state| {
        state.values[2].bits = if slips(12) { zero } else { i };
        state.values[3].bits = if slips(12) { i } else { s };
        state.memory[0] = if slips(12) { state.memory[0] } else { memory };
        (!slips(20)).then(|| Template { block: HEAD, state, pins: Vec::new() })
    });
    let candidates = [
        Term::FALSE,
        terms.compare(Op::Ule, i, n),
        terms.equals(i, zero),
        terms.equals(n, zero),
        terms.compare(Op::Ult, n, i),
    ];
    let invariants = candidates.into_iter().filter(|_| slips(8)).collect();
    let holds = Vec::from_iter(
        Side::BOTH
            .into_iter()
            .flat_map(|side| candidates.map(|it| (side, it)))
            .filter(|_| slips(40)),
    );
    let mut images = |state: &State| {
        let mut images = Images::from_iter([
            (i, state.values[2].bits),
            (s, state.values[3].bits),
            (memory, state.memory[0]),
        ]);
        images.extend([(n, zero), (i, zero), (s, s)].into_iter().filter(|_| slips(16)));
        images
    };
    let first = images(&entries[0]);
    proof
        .open_induction(
            Hypothesis { guard: Term::TRUE, templates, invariants, first },
            Effort::Must,
        )
        .ok()?;
    holds.into_iter().for_each(|(side, unless)| proof.hold(side, HEAD, unless));
    let onward = Side::BOTH.map(|side| lap(proof, side));
    let onward = onward.iter().flatten().next()?;
    let (next, again) = (
        images(onward),
        [onward.guard, onward.guard, onward.guard, Term::FALSE, Term::TRUE][random.below(5)],
    );
    proof.close_induction(Closing { again, next, variant: Some(s) }, Effort::Must).ok()
}

#[test]
fn random_plans_prove_a_right_pair_and_no_wrong_one() {
    let successes = |new: &str| {
        let attempt = |&seed: &u64| {
            proves([SUM, new], &KEEP, |bodies| {
                let mut proof = start(bodies);
                follow_a_random_plan(&mut proof, &mut Random(seed));
                proof.frontier(Side::Before).at(Arrival::Block(HEAD)).is_empty()
                    && conclude(&mut proof, &mut Whisper::default()).is_some()
            })
        };
        (0..100).filter(attempt).count()
    };
    assert!(successes(&SUM.replace("add s, i", "add i, s")) > 0);
    for (right, wrong) in [
        ("head(0i32, 0i32)", "head(0i32, 1i32)"),
        ("add s, i", "xor s, i"),
        ("ult i, n", "ule i, n"),
        ("add i, 1i32", "add i, 2i32"),
        ("store p, t", "store p, s"),
        ("store p, t", "store p, t; q: i32 = udiv s, i"),
    ] {
        assert_eq!(successes(&SUM.replace(right, wrong)), 0, "{wrong}");
    }
}

/// Opens an induction on one side in which the last value is any number, and gives that.
fn open_alone(proof: &mut Proof, side: Side) -> Term {
    let mut state = at_head(proof, side).unwrap();
    let (symbol, mut templates) = (proof.terms().symbol(Type::I32), [None, None]);
    let first = Images::from_iter([(
        symbol,
        std::mem::replace(&mut state.values.last_mut().unwrap().bits, symbol),
    )]);
    templates[side as usize] = Some(Template { block: HEAD, state, pins: Vec::new() });
    proof
        .open_induction(
            Hypothesis { guard: Term::TRUE, templates, invariants: Vec::new(), first },
            Effort::Must,
        )
        .unwrap();
    symbol
}

fn countdown(step: u32) -> String {
    format!(
        "fn f(n: i32) {{; jump head(n); head(i: i32):; c: bool = eq i, 0i32; j: i32 = sub i, {step}i32; branch c, done, head(j); done:; return; }}"
    )
}

#[test]
fn a_new_loop_alone_needs_a_number_that_falls() {
    let ends = |step, variant: fn(&mut Proof, Term) -> Option<Term>| {
        proves(["fn f(n: i32) {; return; }", &countdown(step)], &KEEP, |bodies| {
            let mut proof = start(bodies);
            let i = open_alone(&mut proof, Side::After);
            let onward = lap(&mut proof, Side::After).unwrap();
            let (next, variant) =
                (Images::from_iter([(i, onward.values[0].bits)]), variant(&mut proof, i));
            proof
                .close_induction(Closing { again: onward.guard, next, variant }, Effort::Must)
                .is_ok()
                && conclude(&mut proof, &mut Whisper::default()).is_some()
        })
    };
    assert!(ends(1, |_, i| Some(i)));
    assert!(!ends(2, |_, i| Some(i)) && !ends(0, |_, i| Some(i)) && !ends(1, |_, _| None));
}

#[test]
fn an_old_loop_must_move_for_a_lap_to_count() {
    assert!(!proves([&countdown(1), &countdown(0)], &KEEP, |bodies| {
        let mut proof = start(bodies);
        open_alone(&mut proof, Side::Before);
        proof
            .close_induction(
                Closing { again: Term::TRUE, next: Images::default(), variant: None },
                Effort::Must,
            )
            .is_ok()
    }));
}

#[test]
fn an_old_loop_that_is_held_neither_moves_nor_goes_away() {
    let closes = |again| {
        proves([&countdown(1), &countdown(0)], &KEEP, |bodies| {
            let mut proof = start(bodies);
            let waits = |proof: &Proof| proof.frontier(Side::Before).blocks().eq([HEAD]);
            at_head(&mut proof, Side::Before);
            proof.hold(Side::Before, HEAD, Term::FALSE);
            assert!(waits(&proof));
            open_alone(&mut proof, Side::Before);
            proof.hold(Side::Before, HEAD, Term::FALSE);
            assert!(!waits(&proof) && conclude(&mut proof, &mut Whisper::default()).is_none());
            let closing = Closing { again, next: Images::default(), variant: None };
            let is_closed = proof.close_induction(closing, Effort::Must).is_ok();
            assert!(proof.finish(&mut Whisper::default(), Effort::Must).is_err());
            is_closed && waits(&proof)
        })
    };
    assert_eq!([Term::FALSE, Term::TRUE].map(closes), [true, false]);
}

#[test]
fn an_open_induction_is_no_fact() {
    let ways: [fn(&mut Proof); 2] = [|it| it.keep(), |it| it.rewind()];
    for leave in ways {
        assert!(!proves([SUM, &SUM.replace("add s, i", "xor s, i")], &KEEP, |bodies| {
            let mut proof = start(bodies);
            proof.save();
            let (k, zero) = (proof.terms().symbol(Type::I32), proof.terms().constant(Type::I32, 0));
            let (invariants, first) =
                (vec![proof.terms().equals(k, zero)], Images::from_iter([(k, zero)]));
            proof
                .open_induction(
                    Hypothesis { guard: Term::TRUE, templates: [None, None], invariants, first },
                    Effort::Must,
                )
                .unwrap();
            leave(&mut proof);
            let is_known = proof.solver().equal(Term::TRUE, k, zero, Effort::Must);
            proof.finish(&mut Whisper::default(), Effort::Must).is_ok()
                || is_known && proof.frontier(Side::Before).blocks().count() > 0
        }));
    }
}

#[test]
fn no_moment_inside_an_induction_outlasts_it() {
    assert!(!proves([SUM, &SUM.replace("add s, i", "xor s, i")], &KEEP, |bodies| {
        let mut proof = start(bodies);
        let (invariants, first, next) = Default::default();
        let empty = Hypothesis { guard: Term::TRUE, templates: [None, None], invariants, first };
        proof.save();
        proof.open_induction(empty, Effort::Must).unwrap();
        proof.keep();
        proof.save();
        _ = proof
            .close_induction(Closing { again: Term::FALSE, next, variant: None }, Effort::Must);
        proof.undo();
        proof.finish(&mut Whisper::default(), Effort::Must).is_ok()
    }));
}
