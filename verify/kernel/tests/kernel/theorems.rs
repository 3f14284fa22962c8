//! Putting functions and modules together.

use super::*;
use rxkernel::Theory;
use rxkernel::meaning::{Meaning, Signature};

fn calling(result: &str) -> Module {
    module(&format!(
        "fn g(x: i32) -> i32 {{; y: i32 = {result}; return y; }}; fn f(x: i32) -> i32 {{; y: i32 = call g(x); return y; }}"
    ))
}

pub fn theorem<'m>(
    modules: &'m Modules<'m>,
    name: &str,
    signature: Option<&'m Signature>,
) -> Option<Theorem<'m>> {
    let bodies = Bodies::new(modules, name, &KEEP).unwrap();
    conclude(
        &mut Proof::new(&bodies, &Default::default(), signature, Box::new(Frank), Duration::MAX),
        &mut Whisper::default(),
    )
}

#[test]
fn a_caller_needs_a_theorem_about_its_own_callee_on_any_arguments() {
    let [old, right, wrong] = ["add x, 0i32", "or x, x", "and x, 1i32"].map(calling);
    let [kept, broken] =
        [&right, &wrong].map(|new| Modules::new([&old, new], Callers::Any).unwrap());
    let two_variants = Signature { parameters: vec![("x".into(), Meaning::Variant(2))] };
    let (foreign, narrow) =
        (theorem(&kept, "g", None).unwrap(), theorem(&broken, "g", Some(&two_variants)).unwrap());
    assert!(theorem(&broken, "g", None).is_none() && Theorem::unchanged(&broken, "g").is_none());
    for (modules, is_proved) in [(&kept, true), (&broken, false)] {
        let (mut theory, caller) =
            (Theory::new(modules), Theorem::unchanged(modules, "f").unwrap());
        theory.admit(&[&caller, &foreign, &narrow]);
        assert_eq!(theory.conclude(&caller).is_some(), is_proved);
    }
}

#[test]
fn a_theorem_with_a_precondition_says_so_and_serves_no_caller() {
    let [old, new] = ["add x, 0i32", "and x, 1i32"].map(calling);
    let modules = Modules::new([&old, &new], Callers::Any).unwrap();
    let below = |limit| {
        let bodies = Bodies::new(&modules, "g", &KEEP).unwrap();
        let mut proof = start(&bodies);
        let (x, limit) = (proof.start().arguments[0].bits, proof.terms().word(limit));
        let is_small = proof.terms().compare(rxc::ir::Op::Ult, x, limit);
        proof.restrict(is_small);
        conclude(&mut proof, &mut Whisper::default())
    };
    assert!(below(3).is_none());
    let (restricted, caller) = (below(2).unwrap(), Theorem::unchanged(&modules, "f").unwrap());
    let mut theory = Theory::new(&modules);
    theory.admit(&[&restricted, &caller]);
    assert!(theory.conclude(&caller).is_none());
    let back = Modules::new([&new, &new], Callers::Any).unwrap();
    let plain = Theory::new(&back).conclude(&Theorem::unchanged(&back, "g").unwrap()).unwrap();
    assert!(theory.conclude(&restricted).unwrap().then(plain).unwrap().is_restricted());
}

#[test]
fn steps_compose_only_end_to_start() {
    let all = ["add x, 0i32", "or x, x", "and x, 1i32", "urem x, 2i32"].map(calling);
    let steps = [[0, 1], [1, 0], [2, 3]]
        .map(|it| Modules::new(it.map(|nth| &all[nth]), Callers::Any).unwrap());
    let [there, back, elsewhere] = steps
        .each_ref()
        .map(|it| Theory::new(it).conclude(&theorem(it, "g", None).unwrap()).unwrap());
    assert!(there.then(back).is_some() && there.then(elsewhere).is_none());
}

#[test]
fn a_loop_stands_only_for_its_own_recursion() {
    let old = "fn f(n: i32) -> i32 {; c: bool = eq n, 0i32; branch c, done, more; done:; return 0i32; more:; m: i32 = sub n, 1i32; \
        r: i32 = call f(m); s: i32 = add r, n; return s; }";
    let new = "fn f(k: i32) -> i32 {; jump lap(k, 0i32); lap(n: i32, t: i32):; c: bool = eq n, 0i32; branch c, done, more; done:; return t; \
        more:; m: i32 = sub n, 1i32; s: i32 = add t, n; jump lap(m, s); }";
    let plan = Plan { as_recursion: true, ..KEEP };
    assert!(proves([old, new], &plan, plainly));
    for (right, wrong) in
        [("lap(k, 0i32)", "lap(k, 1i32)"), ("lap(m, s)", "lap(n, s)"), ("add t, n", "add t, m")]
    {
        assert!(!proves([old, &new.replace(right, wrong)], &plan, plainly), "{wrong}");
    }
}
