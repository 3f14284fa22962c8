//! The names that a rule can call.

use super::helper::Helper;
use super::term::Head;
use crate::ir::{Op, Type};
use crate::isa::{Condition, Opcode};

/// What sets machine instructions apart from the operators of the same name.
pub(super) const MACHINE_PREFIX: &str = "rv.";

/// The comparisons that the IR writes with their operands swapped.
pub(super) const MIRRORED: [(&str, Op); 4] =
    [("sgt", Op::Slt), ("sge", Op::Sle), ("ugt", Op::Ult), ("uge", Op::Ule)];

#[derive(Clone, Copy)]
pub(super) enum Callee {
    Plain(Head),
    Mirrored(Op),
    Neg,
    Not,
    /// `i32(t)` is `t`, and says that it is an `i32`.
    Ascription(Type),
}

impl Callee {
    pub fn named(name: &str) -> Option<Callee> {
        if let Some(mnemonic) = name.strip_prefix(MACHINE_PREFIX) {
            let branch = || Condition::from_mnemonic(mnemonic).map(Head::Branch);
            let head = Opcode::from_mnemonic(mnemonic).map(Head::Machine).or_else(branch);
            return head.map(Callee::Plain);
        }
        if let Some(op) = Op::from_name(name) {
            return Some(Callee::Plain(Head::Op(op)));
        }
        if let Some(&(_, op)) = MIRRORED.iter().find(|(mirrored, _)| *mirrored == name) {
            return Some(Callee::Mirrored(op));
        }
        match name {
            "neg" => Some(Callee::Neg),
            "not" => Some(Callee::Not),
            "once" => Some(Callee::Plain(Head::Once)),
            _ => scalar_type(name).map(Callee::Ascription).or_else(|| {
                let helper = Helper::ALL.into_iter().find(|helper| helper.name() == name)?;
                Some(Callee::Plain(Head::Helper(helper)))
            }),
        }
    }

    pub fn arity(self) -> usize {
        match self {
            Callee::Plain(head) => head.arity(),
            Callee::Mirrored(_) => 2,
            Callee::Neg | Callee::Not | Callee::Ascription(_) => 1,
        }
    }
}

pub(super) fn scalar_type(name: &str) -> Option<Type> {
    [Type::Bool, Type::I32, Type::I64].into_iter().find(|ty| ty.name() == name)
}

/// What to tell someone who called `unknown`.
pub(super) fn suggestion(unknown: &str) -> String {
    if unknown == "branch" {
        return "`branch(CONDITION)` can only be the whole left side of an `emit` rule".to_owned();
    }
    let operators = Op::ALL.iter().map(|op| op.name());
    let operators = operators.chain(MIRRORED.map(|(name, _)| name)).chain(["neg", "not"]);
    let operators: Vec<String> = operators.map(str::to_owned).collect();
    let instructions = Opcode::ALL.iter().map(|opcode| opcode.mnemonic());
    let instructions = instructions.chain(Condition::ALL.map(Condition::mnemonic));
    let instructions: Vec<String> = instructions.map(|it| [MACHINE_PREFIX, it].concat()).collect();
    let known = if unknown.starts_with(MACHINE_PREFIX) { instructions } else { operators };
    let lower = unknown.to_ascii_lowercase();
    let near: Vec<&str> = known.iter().map(|it| &**it).filter(|it| is_near(it, &lower)).collect();
    match near[..] {
        [] => format!("the choices are {}", known.join(", ")),
        _ => format!("did you mean `{}`?", near.join("` or `")),
    }
}

/// Whether at most one letter differs, is missing or is extra.
fn is_near(a: &str, b: &str) -> bool {
    let same = |(a, b): &(u8, u8)| a == b;
    let prefix = a.bytes().zip(b.bytes()).take_while(same).count();
    let suffix = a.bytes().rev().zip(b.bytes().rev()).take_while(same).count();
    a.len().abs_diff(b.len()) <= 1 && prefix + suffix + 1 >= a.len().max(b.len())
}
