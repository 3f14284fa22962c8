//! Copies of a function with other parameters.

use super::*;
use rxc::ir::Callee;
use rxkernel::code::specialise;

/// `idle` only goes round, and `step` is used.
const COUNT: &str = "fn g(n: i32, idle: i32, step: i32) -> i32 {; c: bool = eq n, 0i32; branch c, done, more; done:; return 0i32; \
    more:; m: i32 = sub n, 1i32; j: i32 = add idle, 1i32; r: i32 = call g(m, j, step); s: i32 = add r, step; return s; }; \
    fn f(n: i32) -> i32 {; a: i32 = call g(n, n, 2i32); b: i32 = call g(n, n, 3i32); s: i32 = add a, b; return s; }";

/// Which calls of `f` go to the copy of `g`, if there is one.
fn redirected(text: &str, kept: &[usize], name: &str) -> Option<Vec<bool>> {
    let mut module = module(text);
    let [g, f] = ["g", "f"].map(|it| module.find(it).unwrap());
    specialise(&mut module, g, kept, name)?;
    rxc::ir::check(&module).unwrap();
    let f = &module.functions[f];
    let callees = f.insts().filter_map(|it| match &f[it] {
        rxc::ir::Def::Call(call) => Some(call.callee != Callee::Function(g)),
        _ => None,
    });
    Some(callees.collect())
}

#[test]
fn a_parameter_goes_only_if_it_is_unused_or_the_call_gives_its_constant() {
    assert_eq!(redirected(COUNT, &[2, 0], "h"), Some(vec![true, true]));
    assert_eq!(redirected(COUNT, &[0], "h"), Some(vec![true, false]));
    assert_eq!(redirected(COUNT, &[1, 2], "h"), None);
    for (idle, busy) in [("add idle, 1i32", "udiv 1i32, idle"), ("g(m, j, step)", "g(m, j, j)")] {
        assert_eq!(redirected(&COUNT.replace(idle, busy), &[2, 0], "h"), None, "{busy}");
    }
}

#[test]
fn a_copy_needs_a_new_name_and_each_parameter_once() {
    assert_eq!(redirected(COUNT, &[0, 2], "f"), None);
    assert_eq!(redirected(COUNT, &[0, 2, 2], "h"), None);
    assert_eq!(redirected(COUNT, &[0, 2, 3], "h"), None);
}
