//! Printed text parses back to the same tree.

use crate::programs::Dice;
use rxc::syntax::{Ast, parse, print};

/// The whole tree, apart from where its nodes stand.
fn shape(ast: &Ast) -> String {
    let text = format!("{ast:?}");
    text.split("Span {").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)).collect()
}

const TIDY: &str = r#"const A: [i32; 2] = [1, -2];
const B: &str = "a\n\"é\"";

struct Unit;

struct Point {
    x: i32,
    next: &&mut [Unit; 3usize],
}

enum Side {
    Left,
}

trait Shape {
    const N: u32;
    fn area(&mut self, _: ()) -> i32;
}

impl Shape for Point {
    const fn twice(mut self: Self, &ref mut n: &i32) {}
}

fn main() {
    let mut p: Point = Point { x: (1 + 2) * 3, next: f('\'', c"x", b'y') };
    if ((p.x as usize) < 2) {
        p.x <<= (a & b) | c;
    } else if (!done) {
        return;
    } else {
        loop {
            break Side::Left;
        };
    }
    exit(0)
}
"#;

#[test]
fn tidy_text_is_printed_as_it_is() {
    assert_eq!(print(&parse(TIDY).unwrap()), TIDY);
    assert_eq!(print(&parse(&TIDY.replace('\n', " /* */ ")).unwrap()), TIDY);
}

/// An expression with parentheses around every operand.
fn expression(dice: &mut Dice, depth: u32) -> String {
    const LEAVES: &[&str] =
        &["a", "1", "return", "break", "continue", "S {}", "T::b", "()", "{}", "_"];
    const FORMS: &[&str] = &[
        "@ + @",
        "@ - @",
        "@ * @",
        "@ < @",
        "@ == @",
        "@ << @",
        "@ >> @",
        "@ & @",
        "@ | @",
        "@ && @",
        "@ || @",
        "@ = @",
        "@ -= @",
        "-@",
        "!@",
        "*@",
        "&@",
        "&mut @",
        "@ as T",
        "@ as &T",
        "@.f",
        "@.f(@)",
        "@(@)",
        "@[@]",
        "[@, @]",
        "[@; @]",
        "S { f: @ }",
        "return @",
        "break @",
        "{ @; @ }",
        "{ if (@) {} @; }",
        "{ loop {} @ }",
        "if (@) { @ } else { @ }",
        "while (@) { @ }",
    ];
    let form = dice.pick(if depth == 0 { LEAVES } else { FORMS });
    let operand = |c: char| match c {
        '@' => {
            let shallower = dice.below(depth as usize).max(dice.below(depth as usize));
            format!("({})", expression(dice, shallower as u32))
        }
        other => other.to_string(),
    };
    form.chars().map(operand).collect()
}

#[test]
fn random_trees_survive_printing() {
    let mut dice = Dice(7);
    for _ in 0..20_000 {
        let source = format!("fn f() {{ ({}) }}", expression(&mut dice, 5));
        let tree = parse(&source).unwrap_or_else(|errors| panic!("{errors}\n{source}"));
        let printed = print(&tree);
        let again = parse(&printed).unwrap_or_else(|errors| panic!("{errors}\n{printed}"));
        assert_eq!(shape(&again), shape(&tree), "{source}\n{printed}");
    }
}

#[test]
fn shapes_tell_trees_apart() {
    let shape_of = |body: &str| shape(&parse(&format!("fn f() {{ {body} }}")).unwrap());
    assert_eq!(shape_of("a - b - c"), shape_of("(a - b)   - c"));
    assert_ne!(shape_of("a - b - c"), shape_of("a - (b - c)"));
    assert_ne!(shape_of("{} - c"), shape_of("({}) - c"));
}
