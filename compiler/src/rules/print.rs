//! Rules as text again, with definitions and named terms written out.

use super::names::{MACHINE_PREFIX, MIRRORED};
use super::rule::{Kind, Rule};
use super::term::{Head, TermId};
use super::typing::Class;
use crate::ir::Op;
use std::fmt;

impl Rule {
    /// The text from after the name up to and with the colon, such as ` for i32:`.
    pub fn qualifiers(&self) -> &str {
        &self.text[self.qualifiers.clone()]
    }

    /// The name or number that a term is written with, and the operands that follow it.
    pub fn spelling(&self, id: TermId) -> (String, Vec<TermId>) {
        let term = &self[id];
        let is_literal =
            |index: usize, number| self[term.args[index]].head == Head::Literal(number);
        let mirror = MIRRORED.iter().find(|(_, op)| term.mirrored && term.head == Head::Op(*op));
        if let Some((name, _)) = mirror {
            return (name.to_string(), vec![term.args[1], term.args[0]]);
        }
        let name = match term.head {
            Head::Op(Op::Sub) if is_literal(0, 0) => return ("neg".into(), vec![term.args[1]]),
            Head::Op(Op::Xor) if is_literal(1, -1) => return ("not".into(), vec![term.args[0]]),
            Head::Variable(name) => self.names[usize::from(name)].clone(),
            Head::Literal(number) if term.class == Class::BOOL => (number != 0).to_string(),
            Head::Literal(number) => number.to_string(),
            Head::Min => "MIN".into(),
            Head::Max => "MAX".into(),
            Head::Width => "WIDTH".into(),
            Head::Op(op) => op.name().into(),
            Head::Helper(helper) => helper.name().into(),
            Head::Once => "once".into(),
            Head::Machine(opcode) => [MACHINE_PREFIX, opcode.mnemonic()].concat(),
            Head::Branch(condition) => [MACHINE_PREFIX, condition.mnemonic()].concat(),
        };
        (name, term.args().to_vec())
    }

    /// The name of the type that the rule's author gave a term, as in `i64(x)`.
    pub fn ascription(&self, term: TermId) -> Option<&'static str> {
        self[term].class.fixed_type().filter(|_| self[term].ascribed).map(|ty| ty.name())
    }

    /// A term as text.
    pub fn show(&self, term: TermId) -> String {
        let (mut text, args) = self.spelling(term);
        if !args.is_empty() {
            let args: Vec<String> = args.into_iter().map(|arg| self.show(arg)).collect();
            text = format!("{text}({})", args.join(", "));
        }
        self.ascription(term).map_or(text.clone(), |ty| format!("{ty}({text})"))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let heading = &self.text[..self.qualifiers.end];
        let (left, right) = (self.show(self.left), self.show(self.right));
        match self.kind {
            Kind::Branch => write!(f, "{heading} branch({left}) => {right}")?,
            _ => write!(f, "{heading} {left} => {right}")?,
        }
        let guards = self.guards.iter().map(|&guard| self.show(guard));
        let guard = guards.reduce(|earlier, next| format!("and({earlier}, {next})"));
        guard.map_or(Ok(()), |guard| write!(f, " if {guard}"))
    }
}
