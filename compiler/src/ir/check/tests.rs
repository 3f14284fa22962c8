use super::dominance::Dominance;
use crate::ir::{Block, Def, Edge, Function, Terminator, Type, check, parse};

fn problem(body: &str) -> String {
    let text = format!("rxir 1 rv32\nfn f(x: i32, c: bool, p: ptr) {{\n{body}\nreturn\n}}");
    check(&parse(&text).unwrap()).map_or_else(|error| error.to_string(), |()| String::new())
}

#[test]
fn each_rule_catches_its_fault() {
    for (body, message) in [
        ("y: i32 = add x, c", "does not apply to bool"),
        ("y: i32 = add c, x", "expected operands (i32, i32), found (bool, i32)"),
        ("y: i32 = slt x, x", "expected result (bool)"),
        ("y: bool = eq p, p", "does not apply to ptr"),
        ("y: i64 = sext x", "no i64 on RV32"),
        ("store p, 1i64", "no i64 on RV32"),
        ("y: i32 = select x, x, x", "expected operands (bool, i32, i32)"),
        ("y: i32 = add y, x", "does not dominate"),
        ("load p", "has no type"),
        ("fill p, x, count 0", "at least one"),
        ("slot s, size 4, align 2", "1, 4 or 8"),
        ("copy p, p, size 6, align 4", "multiple"),
        ("copy p, p, size 8, align 4 {4: i32, 0: i32}", "out of order"),
        ("copy p, p, size 8, align 4 {8: bool}", "outside"),
        ("copy p, p, size 8, align 1 {0: i32}", "misaligned"),
        ("call f(x, c)", "expected arguments"),
        ("builtin getInt()", "expected results (i32), found ()"),
        ("branch x, a, a\na:", "expected condition"),
        ("jump a(c)\na(y: i32):", "expected block arguments"),
        ("return x\na:", "expected results ()"),
        ("branch c, a, b\na:\ny: i32 = clz x\njump b\nb:\nstore p, y", "does not dominate"),
        ("jump b\na:\ny: i32 = clz x\njump b\nb:\nstore p, y", "does not dominate"),
    ] {
        let problem = problem(body);
        assert!(problem.contains(message), "{body}: {problem}");
    }
}

#[test]
fn unreachable_blocks_are_allowed() {
    assert_eq!(problem("y: i32 = clz x\njump b\na:\nstore p, y\njump b\nb:"), "");
}

#[test]
fn leftovers_of_a_pass_are_caught() {
    let mut module = parse("rxir 1 rv64\nfn f(x: i32) {\ny: i32 = clz x\nreturn\n}").unwrap();
    let function = module.functions.first_mut().unwrap();
    let inst = function.insts().next().unwrap();
    function[inst] = Def::Removed;
    assert!(check(&module).unwrap_err().problem.contains("Removed"));
}

fn reaches(function: &Function, goal: Block, avoided: Block) -> bool {
    let mut seen = function.block_table(false);
    let mut pending = vec![Function::ENTRY];
    while let Some(block) = pending.pop() {
        if block != avoided && !std::mem::replace(&mut seen[block], true) {
            pending.extend(function[block].end.edges().iter().map(|edge| edge.block));
        }
    }
    seen[goal]
}

#[test]
fn dominance_agrees_with_its_definition_on_random_graphs() {
    let mut state = 1u64;
    let mut edge = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        Edge::new(Block::new(1 + (state >> 33) as usize % 11), &[])
    };
    for _ in 0..500 {
        let mut function = Function::new("f".to_owned(), &[Type::Bool], &[]);
        let mut blocks = vec![Function::ENTRY];
        blocks.extend((0..11).map(|_| function.add_block()));
        let condition = function.params()[0];
        for &block in &blocks {
            function[block].end = Terminator::Branch(condition, [edge(), edge()]);
        }
        let dominance = Dominance::of(&function);
        for (&a, &b) in blocks.iter().flat_map(|a| blocks.iter().map(move |b| (a, b))) {
            assert_eq!(dominance.dominates(a, b), !reaches(&function, b, a));
        }
    }
}
