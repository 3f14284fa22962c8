//! Users' rules that never finish are named and undone, in each pass that applies rules.

use rxc::context::Context;
use rxc::opt::Pipeline;
use rxc::rules::RuleSet;
use rxc::target::Target;

const PROGRAM: &str = "
    fn f(a: i32, b: i32) -> bool { (a - b) * 40 < (a ^ b) }
    fn main() { exit(f(getInt(), getInt()) as i32); }";

const PIPELINES: [&str; 4] = ["simplify", "mem2reg combine", "mem2reg ranges", "mem2reg expand"];

/// The names of the endless rules, and the IR.
fn compile(passes: &str, text: &str) -> (Vec<String>, String) {
    let mut rules = RuleSet::builtin();
    rules.add_file("mine.rules", text).unwrap();
    let program = rxc::analyze(PROGRAM, Target::RV64IM.xlen).unwrap();
    let mut context = Context::new(Target::RV64IM, &rules);
    let module = Pipeline::from_names(passes).unwrap().run(&program, &mut context, &mut ());
    let endless = context.endless_rewritings().iter().flat_map(|found| &found.rules);
    (endless.map(|&rule| rules[rule].name.clone()).collect(), module.unwrap().to_string())
}

#[test]
fn cycles_and_growth_are_named_and_leave_no_trace() {
    let cases: [(&str, &[&str]); 5] = [
        ("rule twice for bool: x => and(x, x)", &["twice"]),
        ("rule swap: xor(x, y) => xor(y, x)", &["swap"]),
        ("rule pile: xor(x, y) => xor(sub(0, sub(0, x)), y)", &["pile"]),
        (
            "rule there: sub(x, y) => add(add(x, xor(y, -1)), 1)
             rule back: add(add(x, xor(y, -1)), 1) => sub(x, y)",
            &["there", "back"],
        ),
        ("rule pad: xor(x, y) => or(xor(x, y), 0)", &["pad"]),
    ];
    for passes in PIPELINES {
        for (text, culprits) in cases {
            let (named, ir) = compile(passes, text);
            assert!(
                named.starts_with(&Vec::from_iter(culprits.iter().map(|it| it.to_string()))),
                "{passes}: {text}: {named:?}"
            );
            assert_eq!(ir, compile(passes, "").1, "{passes}: {text}");
        }
    }
}

#[test]
fn a_built_in_rule_that_undoes_a_users_is_named_too() {
    let (named, _) = compile("mem2reg combine", "rule flip: slt(x, y) => xor(sle(y, x), true)");
    assert!(named.len() > 1 && named[0] == "flip", "{named:?}");
}

#[test]
fn a_long_chain_that_ends_is_not_endless() {
    let text = "rule peel: mul(sub(x, y), C) => xor(mul(sub(x, y), sub(C, 1)), x) if slt(2, C)";
    let (named, ir) = compile("mem2reg combine", text);
    assert_eq!(named, Vec::<String>::new());
    assert_ne!(ir, compile("mem2reg combine", "").1);
}
