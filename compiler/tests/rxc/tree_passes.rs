//! The folder and the simplifier.

use crate::programs::{Dice, after_tree_passes, agreed_output, analyzed, in_main};
use rxc::rules::RuleSet;
use rxc::target::Xlen;

const PRELUDE: &str =
    "const WIDTH: i32 = 6; const HEIGHT: i32 = WIDTH + 1; const TABLE: [i32; 2] = [4, 5];
    fn f(n: &mut i32) -> i32 { *n += 1; printlnInt(*n); *n }";

fn optimized(expr: &str, rules: &RuleSet, fuel: u64) -> (String, usize) {
    let source = format!("{PRELUDE} fn main() {{ let mut x: i32 = getInt(); exit({expr}); }}");
    let (program, spent) = after_tree_passes(analyzed(&source, Xlen::X64), rules, fuel);
    let text = program.to_string();
    let argument = text.split_once("exit(").unwrap().1.rsplit_once(");").unwrap().0;
    (argument.split_whitespace().collect::<Vec<_>>().join(" "), spent)
}

#[test]
fn expressions_become_simpler() {
    for (before, after) in [
        ("WIDTH * HEIGHT", "42"),
        ("TABLE[1] + TABLE.len() as i32", "7"),
        ("2147483647 + 1", "-2147483648"),
        ("if (WIDTH > 9) { 1 } else if (true || x > 0) { x } else { 3 }", "{ x }"),
        ("x * 0", "0"),
        ("(x + 0) * 1", "x"),
        ("x - x", "0"),
        ("f(&mut x) + 0", "f(&mut x)"),
        ("(x as u32 / 8) as i32", "(x as u32 >> 3u32) as i32"),
    ] {
        assert_eq!(optimized(before, &RuleSet::builtin(), u64::MAX).0, after);
    }
}

#[test]
fn effects_and_faults_stay() {
    for expr in ["f(&mut x) * 0", "x + f(&mut x) - x", "f(&mut x) - f(&mut x)", "-1 / 0"] {
        assert_eq!(optimized(expr, &RuleSet::builtin(), u64::MAX).0, expr);
    }
    assert_eq!(optimized("-2147483648 / -1", &RuleSet::empty(), u64::MAX).0, "-2147483648 / -1");
}

#[test]
fn each_step_costs_fuel() {
    let steps = ["x * (WIDTH - 5)", "x * (6 - 5)", "x * 1", "x"];
    let source = |fuel| optimized(steps[0], &RuleSet::builtin(), fuel);
    for (fuel, step) in steps.iter().enumerate() {
        assert_eq!(source(fuel as u64), (step.to_string(), fuel));
    }
}

#[test]
fn a_users_rules_apply_and_cannot_loop() {
    let mut rules = RuleSet::builtin();
    rules
        .add_file(
            "a.rules",
            "rule wrong: sdiv(x, 4) => ashr(x, 2)\nrule spin: mul(x, y) => mul(y, x)",
        )
        .unwrap();
    assert_eq!(optimized("x / 4", &rules, u64::MAX).0, "x >> 2");
    assert_eq!(optimized("x * x", &rules, u64::MAX).0, "x * x");
}

fn integer(dice: &mut Dice, ty: &str, depth: u32) -> String {
    if depth == 0 {
        return match dice.pick(&[
            "x",
            "x",
            "y",
            "y",
            "f(&mut x)",
            "0",
            "1",
            "2",
            "8",
            "31",
            "-1",
            "-2147483648",
        ]) {
            "x" | "y" if ty == "u32" && dice.below(2) == 0 => "u".into(),
            leaf if ty == "i32" => format!("({leaf})"),
            leaf => format!("({leaf} as {ty})"),
        };
    }
    let shallower = dice.below(depth as usize) as u32;
    let (a, b) = (integer(dice, ty, depth - 1), integer(dice, ty, shallower));
    let (a, b) = if dice.below(4) == 0 { (b, a) } else { (a, b) };
    match dice.below(10) {
        0 => format!("(!{a})"),
        1 => format!("({a} {} {})", dice.pick(&["/", "%"]), dice.pick(&["1", "2", "3", "16"])),
        2 | 3 => {
            let test = format!("({a} {} {b})", dice.pick(&["<", "<=", ">", ">=", "==", "!="]));
            let form = dice.pick(&[
                "@",
                "!@",
                "(@ == false)",
                "(@ & (x > y))",
                "(@ | (x <= y))",
                "(@ ^ true)",
            ]);
            format!("({} as {ty})", form.replace('@', &test))
        }
        _ => format!(
            "({a} {} {b})",
            dice.pick(&["+", "+", "-", "-", "*", "&", "|", "^", "<<", ">>"])
        ),
    }
}

#[test]
fn random_expressions_keep_their_value_and_their_effects() {
    let mut dice = Dice(3);
    for round in 0..400 {
        let mut body = String::from(
            "let mut x: i32 = getInt(); let y: i32 = getInt(); let u: u32 = y as u32;",
        );
        for _ in 0..25 {
            let ty = dice.pick(&["i32", "u32", "isize", "usize"]);
            body += &format!("println({}.to_string().as_str());\n", integer(&mut dice, ty, 3));
        }
        let input = dice.pick(&["5 -7", "-2147483648 -1", "2147483600 0", "-3 -3"]);
        let output =
            agreed_output(&(in_main(&body) + PRELUDE), input, [Xlen::X32, Xlen::X64][round % 2]);
        assert!(output.split(' ').count() >= 25);
    }
}
