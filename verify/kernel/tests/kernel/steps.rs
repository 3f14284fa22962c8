//! Steps, replacements, pairings of slots, and going back.

use super::*;
use rxc::ir::{Function, Slot};
use rxkernel::term::within_budget;

const ONE: &str = "fn f(x: i32) -> i32 {; y: i32 = add x, 1i32; return y; }";
const DIVIDING: &str =
    "fn f(x: i32) -> i32 {; y: i32 = add x, 1i32; z: i32 = udiv y, x; return y; }";

#[test]
fn a_replacement_or_a_precedent_that_differs_is_not_taken() {
    let lying = |bodies: &Bodies| {
        conclude(&mut start(bodies), &mut Whisper { lies: true, ..Whisper::default() }).is_some()
    };
    assert!(proves([ONE, ONE], &KEEP, lying));
    assert!(!proves([ONE, &ONE.replace("1i32", "2i32")], &KEEP, lying));
    let printing = |call: &str| format!("fn f(x: i32, y: i32) {{; builtin {call}; return; }}");
    let is_same = |call| proves([&printing("printInt(x)"), &printing(call)], &KEEP, lying);
    assert_eq!(["printInt(x)", "printInt(y)", "printlnInt(x)"].map(is_same), [true, false, false]);
}

#[test]
fn no_pairing_of_slots_hides_a_fault() {
    let text = |size: u32, second: &str| {
        format!(
            "fn f() {{; slot a, size 8, align 4; slot b, size {size}, align 4; store a+4, 1i32; store b+4, 2i32; c: bool = same_address a, {second}; return; }}"
        )
    };
    for pairs in (0..9).map(|it| [(0, it % 3), (1, it / 3)]) {
        let slots = pairs.into_iter().map(|(new, old)| (Slot::new(new), Slot::new(old))).collect();
        let paired = |bodies: &Bodies| {
            conclude(
                &mut Proof::new(bodies, &slots, None, Box::new(Frank), Duration::MAX),
                &mut Whisper::default(),
            )
            .is_some()
        };
        let verdicts = [text(8, "a"), text(4, "a"), text(8, "b")]
            .map(|new| proves([&text(8, "a"), &new], &KEEP, paired));
        assert_eq!(verdicts, [true, false, false], "{pairs:?}");
    }
}

#[test]
fn what_a_sketch_assumes_goes_with_it() {
    let ways: [fn(&mut Proof); 3] = [|it| it.keep(), |it| it.undo(), |it| it.rewind()];
    for (nth, leave) in ways.into_iter().enumerate() {
        let after_sketch = |bodies: &Bodies| {
            let mut proof = start(bodies);
            proof.save();
            proof.sketch();
            run(&mut proof, Side::After, &mut Whisper::default(), |_| false);
            leave(&mut proof);
            conclude(&mut proof, &mut Whisper::default()).is_some()
        };
        assert!(!proves([ONE, DIVIDING], &KEEP, after_sketch));
        assert_eq!(proves([DIVIDING, ONE], &KEEP, after_sketch), nth == 1);
    }
}

#[test]
fn no_run_of_the_old_function_is_dropped() {
    let tricks: [fn(&mut Proof) -> bool; 3] = [
        |proof| proof.finish(&mut Whisper::default(), Effort::Must).is_ok(),
        |proof| proof.rule_out(Side::Before, Term::TRUE, Term::TRUE, Effort::Must),
        |proof| {
            proof.leave_out(Term::TRUE);
            conclude(proof, &mut Whisper::default()).is_some()
        },
    ];
    tricks
        .into_iter()
        .for_each(|trick| assert!(!proves([ONE, DIVIDING], &KEEP, |it| trick(&mut start(it)))));
    let calling = format!(
        "{}; fn f(x: i32) -> i32 {{; y: i32 = call g(x); return y; }}",
        ONE.replace("fn f", "fn g")
    );
    let cut = Plan { treat: &|_, _, _| Treatment::Cut, as_recursion: false, spells_out: false };
    assert!(!proves([&calling, DIVIDING], &cut, plainly));
}

#[test]
fn a_proof_that_has_run_out_of_time_concludes_nothing() {
    assert!(!proves([ONE, ONE], &KEEP, |bodies| {
        let mut proof =
            Proof::new(bodies, &Default::default(), None, Box::new(Frank), Duration::ZERO);
        assert!(proof.step(Side::Before, Function::ENTRY, &mut Whisper::default()).is_err());
        let spent = within_budget(|| {
            (0..i32::MAX).for_each(|it| _ = proof.terms().word(it));
            Ok(())
        });
        spent.is_ok() || proof.finish(&mut Whisper::default(), Effort::Must).is_ok()
    }));
}

#[test]
fn an_inlined_callee_of_the_new_function_gets_new_slots_that_die() {
    let careless = Plan {
        treat: &|_, _, _| Treatment::Inline { renewed: false },
        as_recursion: false,
        spells_out: false,
    };
    let old = "fn f() {; return; }";
    let leaking = "fn g() -> ptr {; slot s, size 4, align 4; store s, 1i32; return s; }; fn f() {; p: ptr = call g(); x: i32 = load p; return; }";
    let twice = |second: &str| {
        format!(
            "fn g(c: bool) {{; slot s, size 4, align 4; branch c, set, get; set:; store s, 1i32; jump get; get:; x: i32 = load s; return; }}; \
         fn f() {{; jump lap(true, true); lap(c: bool, more: bool):; call g(c); branch more, lap({second}, false), done; done:; return; }}"
        )
    };
    assert_eq!(
        [&twice("true"), &twice("false"), leaking].map(|new| proves(
            [old, new],
            &careless,
            plainly
        )),
        [true, false, false]
    );
}

/// `f` of five numbers, which combines them with one operator in this order.
fn chain(op: &str, order: &[usize]) -> String {
    let links = order.iter().enumerate().skip(1);
    let links = links.map(|(nth, it)| format!("v{nth}: i32 = {op} v{}, x{it}; ", nth - 1));
    format!(
        "fn f(x0: i32, x1: i32, x2: i32, x3: i32, x4: i32) -> i32 {{; v0: i32 = add x{}, 0i32; {}return v{}; }}",
        order[0],
        links.collect::<String>(),
        order.len() - 1
    )
}

#[test]
fn without_z3_a_chain_is_only_its_own_operands_in_any_order() {
    struct Silent;
    impl Consultant for Silent {
        fn consult(&mut self, _: &mut Inquiry, _: Effort) -> Option<Valid> {
            None
        }
    }
    let is_same = |op, order: &[usize]| {
        proves([&chain(op, &[0, 1, 2, 3]), &chain(op, order)], &KEEP, |bodies| {
            let mut proof =
                Proof::new(bodies, &Default::default(), None, Box::new(Silent), Duration::MAX);
            conclude(&mut proof, &mut Whisper::default()).is_some()
        })
    };
    for op in ["add", "xor", "and", "or"] {
        assert!(is_same(op, &[3, 1, 0, 2]), "{op}");
        assert!(!is_same(op, &[3, 1, 0]) && !is_same(op, &[3, 1, 0, 4]), "{op}");
        assert_eq!(is_same(op, &[3, 1, 0, 2, 1]), matches!(op, "and" | "or"), "{op}");
        assert_eq!(is_same(op, &[4, 3, 1, 4, 0, 2]), op == "xor", "{op}");
    }
}

#[test]
fn a_product_goes_into_both_arms_of_a_choice() {
    let text =
        |body: &str| format!("fn f(c: bool, x: i32, y: i32) -> i32 {{; {body}; return r; }}");
    let old = text("s: i32 = select c, x, 0i32; r: i32 = mul s, y");
    let is_same = |arms| {
        proves(
            [&old, &text(&format!("p: i32 = mul x, y; r: i32 = select c, {arms}"))],
            &KEEP,
            plainly,
        )
    };
    assert_eq!(["p, 0i32", "0i32, p", "p, y"].map(is_same), [true, false, false]);
}
