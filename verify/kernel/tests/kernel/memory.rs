//! The short cuts through long histories of writes, and where a referent may lie.

use super::*;
use rxc::ir::Type;
use rxc::tree::Ty;
use rxkernel::meaning::{Loan, Meaning, Referent, Run, Signature};
use std::sync::Arc;

#[test]
fn a_read_passes_only_the_writes_that_miss_it() {
    let survives = |write: &str| {
        let text = |body: &str| {
            format!("fn f(p: ptr, q: ptr) -> i32 {{; slot s, size 24, align 4; {body}; }}")
        };
        let [old, new] = ["return 1i32", "x: i32 = load p+8; return x"]
            .map(|end| text(&format!("store p+8, 1i32; {write}; {end}")));
        proves([&old, &new], &KEEP, plainly)
    };
    for beside in
        ["store p+4, 2i32", "store p+12, true", "store s+8, 2i32", "fill p, 2i32, count 2"]
    {
        assert!(survives(beside), "{beside}");
    }
    for over in ["store p+8, 2i32", "store p+11, true", "store q+4, 2i32", "fill p, 2i32, count 3"]
    {
        assert!(!survives(over), "{over}");
    }
}

#[test]
fn many_stores_are_compared_cell_by_cell_and_none_may_be_added() {
    let storing = |cells: &[(u32, u32)]| {
        let stores = cells.iter().map(|(nth, value)| format!("store p+{}, {value}i32; ", 4 * nth));
        format!("fn f(p: ptr) {{; {}return; }}", stores.collect::<String>())
    };
    let old = Vec::from_iter((0..40).filter(|&it| it != 20).map(|it| (it, it)));
    let is_same = |edit: fn(&mut Vec<(u32, u32)>)| {
        let mut new = Vec::from_iter(old.iter().rev().copied());
        edit(&mut new);
        proves([&storing(&old), &storing(&new)], &KEEP, plainly)
    };
    assert!(is_same(|_| {}) && is_same(|it| it.insert(0, (7, 99))));
    assert!(!is_same(|it| it.push((7, 99))) && !is_same(|it| _ = it.remove(7)));
    assert!(!is_same(|it| it.push((20, 20))));
}

#[test]
fn a_referent_that_may_be_a_part_need_not_start_its_object() {
    let (number, pair) = (Ty::I32, Ty::U32);
    let referent = |ty, count, parts: &[(Ty, u32)]| {
        let runs = vec![Run { offset: 0, stride: 4, count, meaning: Meaning::Number(Type::I32) }];
        let (part_types, parts) = (parts.iter().map(|it| it.0).collect(), Some(parts.to_vec()));
        let referent = Referent { ty, size: 4 * count, align: 4, runs, part_types, parts };
        Meaning::Reference(Loan::Mutable, Arc::new(referent))
    };
    let keeps_second = |parts: &[(Ty, u32)]| {
        let meanings = [referent(pair, 2, parts), referent(number, 1, &[(number, 0)])];
        let signature = Signature { parameters: meanings.map(|it| (String::new(), it)).into() };
        let [old, new] = ["store q, 0i32; x: i32 = load p+4", "x: i32 = load p+4; store q, 0i32"]
            .map(|it| module(&format!("fn f(p: ptr, q: ptr) -> i32 {{; {it}; return x; }}")));
        let modules = Modules::new([&old, &new], Callers::Rx).unwrap();
        theorems::theorem(&modules, "f", Some(&signature)).is_some()
    };
    assert!(keeps_second(&[(pair, 0), (number, 0)]));
    assert!(!keeps_second(&[(pair, 0), (number, 0), (number, 4)]));
}
