//! Many small programs in one, since starting a compiler costs more than a function does.

use super::{Case, Code, STEPS};
use rxc::Edition;
use rxc::interp::{Limits, Stop};
use rxc::syntax::{Token, TokenKind, tokenize};
use std::collections::BTreeSet;

/// The steps that one member may take on all its inputs.
const BUDGET: u64 = 8 * STEPS;

/// A case that is ready to be one of many in a program.
#[derive(Clone, Debug)]
pub struct Member {
    /// It ends the name of each of its items.
    pub suffix: String,
    items: String,
    /// Those on which it ends well and soon, each cut to what it reads.
    inputs: Vec<Vec<u8>>,
}

impl Member {
    /// `number` must be that of no other member of its batch. `None` if the case cannot be one: if it
    /// is IR, reads lines, hides a builtin, or ends early.
    pub fn new(case: &Case, number: u32) -> Option<Member> {
        let suffix = format!("_{number}");
        let items = Member::items(&case.source, |_| true, &suffix);
        let mut member = Member { suffix, items, inputs: vec![Vec::new()] };
        if member.items.contains("exit(") || member.items.contains("getString") {
            return None;
        }
        let source = Member::join(std::slice::from_ref(&member), case.edition).0;
        let (_, code) = Case { source, inputs: Vec::new(), ..*case }.analyzed()?;
        let (mut steps, mut length) = (0, 0);
        member.inputs.clear();
        for input in &case.inputs {
            let numbers = Vec::from_iter(input.split_inclusive(u8::is_ascii_whitespace));
            if steps < BUDGET && steps_on(&code, &numbers, &mut length, &mut steps) {
                member.inputs.push([numbers[..length].concat().trim_ascii_end(), b"\n"].concat());
            }
        }
        (!member.inputs.is_empty()).then_some(member)
    }

    /// The items of a program without the `exit` of its `main`, where each name that it declares and
    /// that `is_taken` has `suffix` added.
    pub fn items(source: &str, mut is_taken: impl FnMut(&str) -> bool, suffix: &str) -> String {
        use TokenKind::*;
        let tokens = tokenize(source).unwrap_or_default();
        let text = |token: &Token| &source[token.span.range()];
        let is_declaration = |pair: &&[Token]| {
            matches!(pair[0].kind, Fn | Struct | Enum | Trait | Const) && pair[1].kind == Ident
        };
        let declared: BTreeSet<&str> =
            tokens.windows(2).filter(is_declaration).map(|it| text(&it[1])).collect();
        let renamed: BTreeSet<&str> = declared.into_iter().filter(|it| is_taken(it)).collect();
        let mut items = source.to_owned();
        for token in tokens.iter().rev().filter(|it| renamed.contains(text(it))) {
            items.insert_str(token.span.end as usize, suffix);
        }
        let is_kept = |line: &&str| line.trim() != "exit(0);" && !line.starts_with("use ");
        items.split_inclusive('\n').filter(is_kept).collect()
    }

    /// One program that runs each member on each of its inputs, and its input.
    pub fn join(members: &[Member], edition: Edition) -> (String, Vec<u8>) {
        let (mut items, mut calls, mut input) = (String::new(), String::new(), Vec::new());
        for Member { suffix, items: own, inputs } in members {
            items += own;
            calls += &match inputs.len() {
                1 => format!("    main{suffix}();\n"),
                runs => {
                    input.extend(format!("{runs}\n").bytes());
                    format!(
                        "    let mut runs: i32 = getInt();\n    while (runs > 0) {{ main{suffix}(); runs -= 1; }}\n"
                    )
                }
            };
            input.extend(inputs.concat());
        }
        (Member::program(&items, &calls, edition), input)
    }

    /// These items, and a `main` with these statements.
    pub fn program(items: &str, statements: &str, edition: Edition) -> String {
        let (start, end) = match edition {
            Edition::E2025 => ("", "    exit(0);\n"),
            Edition::E2026 => ("use rx::core::*;\n", ""),
        };
        format!("{start}{items}fn main() {{\n{statements}{end}}}\n")
    }
}

/// Whether a program ends on some of these numbers. If so, `length` becomes how many it reads, which
/// is mostly what it was. The run is added to `steps`.
fn steps_on(code: &Code, numbers: &[&[u8]], length: &mut usize, steps: &mut u64) -> bool {
    let run = |length: usize| code.run(&numbers[..length].concat(), Limits::with_steps(BUDGET / 4));
    let ends = |length: usize| run(length).stop == Stop::Exit(0);
    let guess = (*length).min(numbers.len());
    let mut outcome = run(guess);
    let is_exact = outcome.stop == Stop::Exit(0) && (guess == 0 || !ends(guess - 1));
    if outcome.stop != Stop::Exit(0) && guess < numbers.len() {
        outcome = run(numbers.len());
    }
    *steps += outcome.steps / if outcome.stop == Stop::Exit(0) { 1 } else { 4 };
    if outcome.stop != Stop::Exit(0) {
        return false;
    }
    let lengths = Vec::from_iter(0..numbers.len());
    *length = if is_exact { guess } else { lengths.partition_point(|&it| !ends(it)) };
    true
}
