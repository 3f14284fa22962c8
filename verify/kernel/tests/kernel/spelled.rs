//! Output and allocations that are spelled out.

use super::*;

const SPELL: Plan = Plan { spells_out: true, ..KEEP };

#[test]
fn output_is_its_bytes_in_order() {
    let printing = |calls: &str| {
        format!(
            "data @a = text \"a\"; data @a1 = text \"a1\"; fn f(x: i32) {{; builtin {}; return; }}",
            calls.replace(' ', "; builtin ")
        )
    };
    let is_same = |new| proves([&printing("println(@a1)"), &printing(new)], &SPELL, plainly);
    assert!(is_same("print(@a) printlnInt(1i32)"));
    for wrong in ["print(@a1)", "printInt(1i32) println(@a)", "print(@a) printlnInt(x)"] {
        assert!(!is_same(wrong), "{wrong}");
    }
}

#[test]
fn a_new_object_is_empty_and_is_no_other() {
    let old = "fn f(p: ptr) -> i32 {; store p, 1i32; return 1i32; }";
    let refines = |size: u32, body: &str| {
        let new = format!(
            "fn f(p: ptr) -> i32 {{; store p, 1i32; q: ptr = builtin allocate({size}i32, null, 0i32); {body}; return x; }}"
        );
        proves([old, &new], &SPELL, plainly)
    };
    assert!(refines(4, "store q, 2i32; x: i32 = load p"));
    assert!(!refines(4, "store q, 2i32; x: i32 = load q"));
    assert!(!refines(4, "y: i32 = load q; x: i32 = load p"));
    assert!(!refines(2, "store q, 2i32; x: i32 = load p"));
    assert!(!refines(4, "c: bool = same_address p, q; x: i32 = load p"));
}

#[test]
fn a_new_object_that_the_caller_gets_cannot_be_shared() {
    let two = |second: &str| {
        format!(
            "fn f() -> ptr, ptr {{; p: ptr = builtin allocate(4i32, null, 0i32); q: ptr = builtin allocate(4i32, null, 0i32); return p, {second}; }}"
        )
    };
    assert!(proves([&two("q"), &two("q")], &KEEP, plainly));
    assert!(!proves([&two("q"), &two("p")], &SPELL, plainly));
}
