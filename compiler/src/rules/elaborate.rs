//! From the syntax of a rule to terms: resolves names, expands definitions and infers types.

use super::error::Checked;
use super::lexer::TokenKind;
use super::names::{Callee, suggestion};
use super::parser::{Definition, Expr};
use super::term::Head;
use super::typing::{Types, Unifier};
use crate::ir::Op;
use crate::isa::Format;
use crate::source::Span;
use smallvec::SmallVec;

/// Bounds the work on one rule, however its definitions and named terms multiply.
const MAX_TERMS: usize = 1024;
const MAX_VARIABLES: usize = 32;

/// A term as it was written, before equal ones are merged.
#[derive(Clone, Copy)]
pub(super) struct Draft {
    pub head: Head,
    pub args: [usize; 3],
    pub span: Span,
    pub is_constant: bool,
    pub mirrored: bool,
    pub ascribed: bool,
    /// Whether it is a literal that 32 bits cannot hold.
    pub is_wide: bool,
    /// The number of terms if nothing were shared.
    size: usize,
}

/// The names in force while a definition is expanded, or in the rule itself.
#[derive(Clone, Copy)]
struct Scope<'s, 'a> {
    definitions: &'s [Definition<'a>],
    /// The arguments of the definition, and the call in the rule that mistakes are shown at.
    expansion: Option<(&'s [(&'a str, usize)], Span)>,
}

pub(super) struct Elaborator<'s, 'a> {
    pub drafts: Vec<Draft>,
    pub unifier: Unifier,
    /// The variables of the left side, then the terms that `with` names.
    pub bound: SmallVec<[(&'a str, usize); 8]>,
    /// Whether an unknown name is a new variable.
    pub on_left: bool,
    definitions: &'s [Definition<'a>],
    visited: usize,
}

impl<'s, 'a> Elaborator<'s, 'a> {
    pub fn new(definitions: &'s [Definition<'a>]) -> Self {
        let (drafts, unifier) = (Vec::with_capacity(32), Unifier::with_capacity(32));
        let bound = SmallVec::new();
        Elaborator { drafts, unifier, bound, on_left: true, definitions, visited: 0 }
    }

    pub fn term(&mut self, expr: &Expr<'a>) -> Checked<usize> {
        self.expr(expr, Scope { definitions: self.definitions, expansion: None })
    }

    fn expr(&mut self, expr: &Expr<'a>, scope: Scope<'_, 'a>) -> Checked<usize> {
        let span = scope.expansion.map_or(expr.span, |(_, call)| call);
        self.visited += 1;
        let term = match (expr.token.kind, expr.args.len()) {
            _ if self.visited > MAX_TERMS => None,
            (TokenKind::Number, _) => Some(self.number(expr.token.text, span)?),
            (_, 0) => Some(self.name(expr.token.text, span, scope)?),
            _ => Some(self.call(expr, span, scope)?),
        };
        term.filter(|&term| self.drafts[term].size <= MAX_TERMS).ok_or_else(|| {
            let message = format!("a rule has at most {MAX_TERMS} terms once written out");
            span.mistake(message, "split it into smaller ones")
        })
    }

    fn number(&mut self, text: &str, span: Span) -> Checked<usize> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let hex = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
        let (radix, digits) = hex.map_or((10, digits), |digits| (16, digits));
        let magnitude = u64::from_str_radix(&digits.replace('_', ""), radix).ok();
        let number = magnitude.map(|magnitude| sign * i128::from(magnitude));
        let Some(number) = number.filter(|&number| number >= i64::MIN.into()) else {
            let hint = "a number is decimal, or hexadecimal after `0x`, and fits in 64 bits";
            return Err(span.mistake(format!("`{text}` is not a number"), hint));
        };
        let term = self.push(Head::Literal(number as i64), &[], Types::INT, span);
        self.drafts[term].is_wide = !(i32::MIN.into()..=u32::MAX.into()).contains(&number);
        Ok(term)
    }

    fn name(&mut self, name: &'a str, span: Span, scope: Scope<'_, 'a>) -> Checked<usize> {
        let (head, types) = match name {
            "true" => (Head::Literal(-1), Types::BOOL),
            "false" => (Head::Literal(0), Types::BOOL),
            "MIN" => (Head::Min, Types::INT),
            "MAX" => (Head::Max, Types::INT),
            "WIDTH" => (Head::Width, Types::INT),
            _ => return self.variable(name, span, scope),
        };
        Ok(self.push(head, &[], types, span))
    }

    fn variable(&mut self, name: &'a str, span: Span, scope: Scope<'_, 'a>) -> Checked<usize> {
        let visible = scope.expansion.map_or(&self.bound[..], |(params, _)| params);
        if let Some(&(_, term)) = visible.iter().find(|(bound, _)| *bound == name) {
            return Ok(term);
        }
        if !self.on_left || scope.expansion.is_some() {
            let names: Vec<&str> = visible.iter().map(|(name, _)| *name).collect();
            let hint = match names[..] {
                [] => "only the left side can introduce a name".to_owned(),
                _ => format!("the names that are bound here: {}", names.join(", ")),
            };
            return Err(span.mistake(format!("`{name}` is not bound"), hint));
        }
        if self.bound.len() == MAX_VARIABLES {
            let message = format!("a rule has at most {MAX_VARIABLES} variables");
            return Err(span.mistake(message, "split it into smaller ones"));
        }
        let term = self.push(Head::Variable(self.bound.len() as u8), &[], Types::ANY, span);
        self.drafts[term].is_constant = name.starts_with(|first: char| first.is_ascii_uppercase());
        self.bound.push((name, term));
        Ok(term)
    }

    fn call(&mut self, expr: &Expr<'a>, span: Span, scope: Scope<'_, 'a>) -> Checked<usize> {
        let name = expr.token.text;
        let name_span = if scope.expansion.is_some() { span } else { expr.token.span };
        let mut args = SmallVec::<[(usize, Span); 3]>::new();
        for arg in &expr.args {
            let span = if scope.expansion.is_some() { span } else { arg.span };
            args.push((self.expr(arg, scope)?, span));
        }
        let check_arity = |arity: usize| {
            if args.len() == arity {
                return Ok(());
            }
            let hint = format!("write `{name}({})`", vec!["_"; arity].join(", "));
            Err(span.mistake(format!("`{name}` takes {arity}, not {} operands", args.len()), hint))
        };
        if let Some(callee) = Callee::named(name) {
            check_arity(callee.arity())?;
            return self.apply(callee, &args, span);
        }
        let Some(index) = scope.definitions.iter().rposition(|it| it.name == name) else {
            return Err(name_span.mistake(format!("unknown operator `{name}`"), suggestion(name)));
        };
        let Definition { params, body, .. } = &scope.definitions[index];
        check_arity(params.len())?;
        let params: SmallVec<[_; 4]> = params.iter().zip(args).map(|(&p, a)| (p, a.0)).collect();
        let definitions = &scope.definitions[..index];
        self.expr(body, Scope { definitions, expansion: Some((&params, span)) })
    }

    fn apply(&mut self, callee: Callee, args: &[(usize, Span)], span: Span) -> Checked<usize> {
        match callee {
            Callee::Plain(head) => self.typed(head, args, span),
            Callee::Mirrored(op) => {
                let term = self.typed(Head::Op(op), &[args[1], args[0]], span)?;
                self.drafts[term].mirrored = true;
                Ok(term)
            }
            Callee::Neg => {
                let zero = self.push(Head::Literal(0), &[], Types::INT, span);
                self.typed(Head::Op(Op::Sub), &[(zero, span), args[0]], span)
            }
            Callee::Not => {
                let ones = self.push(Head::Literal(-1), &[], Types::ANY, span);
                self.typed(Head::Op(Op::Xor), &[args[0], (ones, span)], span)
            }
            Callee::Ascription(ty) => {
                self.require(args[0], Types::only(ty))?;
                self.drafts[args[0].0].ascribed = true;
                Ok(args[0].0)
            }
        }
    }

    fn typed(&mut self, head: Head, args: &[(usize, Span)], span: Span) -> Checked<usize> {
        let (operands, result) = signature(head);
        let mut alike = args;
        if head == Head::Op(Op::Select) {
            self.require(args[0], Types::BOOL)?;
            alike = &args[1..];
        }
        for &arg in alike {
            self.require(arg, operands)?;
            if matches!(head, Head::Op(_) | Head::Helper(_)) {
                self.agree(alike[0].0, arg)?;
            }
        }
        self.check_constants(head, args)?;
        let term = self.push(head, args, result.unwrap_or(operands), span);
        if result.is_none() {
            self.unifier.unify(alike[0].0, term);
        }
        Ok(term)
    }

    fn check_constants(&self, head: Head, args: &[(usize, Span)]) -> Checked<()> {
        let constants = match head {
            Head::Helper(_) => args,
            Head::Machine(opcode) if opcode.format() != Format::Register => &args[1..],
            _ => &[],
        };
        match constants.iter().find(|&&(arg, _)| !self.drafts[arg].is_constant) {
            Some((_, span)) => {
                Err(span.mistake("expected a constant", "an upper-case name matches a constant"))
            }
            None => Ok(()),
        }
    }

    pub fn require(&mut self, (term, span): (usize, Span), wanted: Types) -> Checked<()> {
        if self.unifier.restrict(term, wanted) {
            return Ok(());
        }
        let found = self.unifier.types(term);
        let hint = match (wanted, found) {
            (_, Types::REGISTER) => "only an `emit` rule's instructions can read an instruction",
            (Types::BOOL, _) => "the booleans are `true`, `false` and tests such as `ne(x, 0)`",
            (_, Types::BOOL) => "`from_bool(c)` turns a boolean into 0 or 1",
            _ => "`sext`, `zext` and `trunc` change the width",
        };
        let (wanted, found) = (wanted.describe(), found.describe());
        Err(span.mistake(format!("expected {wanted}, found {found}"), hint))
    }

    /// Makes the second term have the type of the first.
    pub fn agree(&mut self, first: usize, second: (usize, Span)) -> Checked<()> {
        self.require(second, self.unifier.types(first))?;
        self.unifier.unify(first, second.0);
        Ok(())
    }

    fn push(&mut self, head: Head, operands: &[(usize, Span)], types: Types, span: Span) -> usize {
        let mut args = [0; 3];
        let mut is_constant = !matches!(head, Head::Once | Head::Machine(_) | Head::Branch(_));
        let mut size = 1;
        for (arg, &(operand, _)) in args.iter_mut().zip(operands) {
            *arg = operand;
            is_constant &= self.drafts[operand].is_constant;
            size += self.drafts[operand].size;
        }
        let (mirrored, ascribed, is_wide) = (false, false, false);
        self.drafts.push(Draft {
            head,
            args,
            span,
            is_constant,
            mirrored,
            ascribed,
            is_wide,
            size,
        });
        self.unifier.push(types);
        self.drafts.len() - 1
    }
}

/// The types of the operands, and those of the result unless it has the operands' type.
fn signature(head: Head) -> (Types, Option<Types>) {
    match head {
        Head::Op(Op::And | Op::Or | Op::Xor | Op::Select) => (Types::ANY, None),
        Head::Op(Op::Eq | Op::Ne) | Head::Once => (Types::ANY, Some(Types::BOOL)),
        Head::Op(op) if op.is_comparison() => (Types::INT, Some(Types::BOOL)),
        Head::Op(Op::Sext | Op::Zext) => (Types::I32, Some(Types::I64)),
        Head::Op(Op::Trunc) => (Types::I64, Some(Types::I32)),
        Head::Op(Op::FromBool) => (Types::BOOL, Some(Types::INT)),
        Head::Machine(_) => (Types::ANY | Types::REGISTER, Some(Types::REGISTER)),
        Head::Branch(_) => (Types::ANY | Types::REGISTER, Some(Types::BOOL)),
        _ => (Types::INT, None),
    }
}
