//! The rules of one compilation, indexed by the shapes of a root and of its operands.

use super::assemble::assemble;
use super::builtin::{self, BuiltinRule};
use super::error::{Checked, RuleError};
use super::matcher::Attempt;
use super::outline::{Outline, SHAPE_COUNT, Shapes, shape_index};
use super::parser::Parser;
use super::rewrite::{Rewrite, RuleId, Shape, Subject};
use super::rule::{Kind, Rule};
use crate::target::Target;
use rustc_hash::FxHashMap;
use std::ops::Index;
use std::sync::Arc;

/// The size of the largest rule file.
pub const MAX_FILE_BYTES: usize = 4 << 20;

/// A rule that is worth trying on a root if its operands have these shapes.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    rule: RuleId,
    operands: [Shapes; 3],
}

/// Rules in the order that they are tried. Index it by a `RuleId` for the rule.
#[derive(Clone)]
pub struct RuleSet {
    builtin: &'static [BuiltinRule],
    /// Their numbers follow those of the built-in rules.
    users: Vec<Rule>,
    /// By the kind of search, then by the shape of the root.
    candidates: [[Vec<Candidate>; SHAPE_COUNT]; 4],
}

impl Index<RuleId> for RuleSet {
    type Output = Rule;

    #[inline]
    fn index(&self, rule: RuleId) -> &Rule {
        match self.builtin.get(rule.index()) {
            Some(builtin) => builtin.get(),
            None => &self.users[rule.index() - self.builtin.len()],
        }
    }
}

impl std::fmt::Debug for RuleSet {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_list().entries(self.iter().map(|rule| &rule.name)).finish()
    }
}

impl RuleSet {
    /// No rules at all, not even those that select instructions.
    pub fn empty() -> RuleSet {
        let candidates = [const { [const { Vec::new() }; SHAPE_COUNT] }; 4];
        RuleSet { builtin: &[], users: Vec::new(), candidates }
    }

    /// The compiler's own rules.
    pub fn builtin() -> RuleSet {
        let mut set = RuleSet { builtin: &builtin::RULES, ..RuleSet::empty() };
        for (index, rule) in builtin::RULES.iter().enumerate() {
            set.list(RuleId::new(index), rule.outline);
        }
        set
    }

    /// Adds a user's rules, which are tried before the built-in ones and in every phase.
    /// `file` is for messages. After an error the set is as it was.
    pub fn add_file(&mut self, file: &str, text: &str) -> Result<(), RuleError> {
        for (rule, outline) in parse(file, text)? {
            let kind = if outline.kind == Kind::Late { Kind::Simplify } else { outline.kind };
            let id = RuleId::new(self.iter().len());
            self.list(id, Outline { kind, ..outline });
            self.users.push(Rule { users: true, ..rule });
        }
        for candidates in self.candidates.as_flattened_mut() {
            candidates.sort_by_key(|candidate| candidate.rule < self.builtin.len());
        }
        Ok(())
    }

    /// Every rule, in the order of their numbers.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Rule> {
        (0..self.builtin.len() + self.users.len()).map(|index| &self[RuleId::new(index)])
    }

    /// The rules that were added to the built-in ones.
    pub(crate) fn users(&self) -> &[Rule] {
        &self.users
    }

    fn list(&mut self, rule: RuleId, Outline { kind, root, operands }: Outline) {
        for shape in (0..SHAPE_COUNT).filter(|shape| root >> shape & 1 == 1) {
            self.candidates[kind as usize][shape].push(Candidate { rule, operands });
            if kind == Kind::Simplify {
                self.candidates[Kind::Late as usize][shape].push(Candidate { rule, operands });
            }
        }
    }

    /// The first rule of this kind that matches `root` on this target and that the subject
    /// accepts. `Kind::Late` includes the plain rules; for `Kind::Branch`, `root` is the condition.
    pub fn find<S: Subject>(
        &self,
        kind: Kind,
        target: Target,
        subject: &S,
        root: S::Value,
    ) -> Option<Rewrite<S::Value>> {
        let shape = subject.shape(root);
        let (mut shapes, mut commutes) = ([Shapes::MAX; 3], false);
        if let Shape::Op(op, args) = shape {
            (0..op.arity()).for_each(|i| shapes[i] = 1 << shape_index(&subject.shape(args[i])));
            commutes = op.is_commutative();
        }
        let swapped = if commutes { [shapes[1], shapes[0], shapes[2]] } else { shapes };
        for &Candidate { rule: id, operands } in
            &self.candidates[kind as usize][shape_index(&shape)]
        {
            let fits = |[a, b, c]: [Shapes; 3]| {
                (a & operands[0] != 0) & (b & operands[1] != 0) & (c & operands[2] != 0)
            };
            if (fits(shapes) | fits(swapped))
                && self[id].applies_to(target)
                && let Some(rewrite) = Attempt::run(id, &self[id], subject, root, target.xlen)
            {
                return Some(rewrite);
            }
        }
        None
    }
}

fn parse(file: &str, text: &str) -> Result<Vec<(Rule, Outline)>, RuleError> {
    if text.len() > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(RuleError::whole_file(&format!("{file}: a rule file has at most {limit} MiB")));
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    parse_rules(&file.into(), text).map_err(|mistake| RuleError::at(&mistake, file, text))
}

fn parse_rules(file: &Arc<str>, text: &str) -> Checked<Vec<(Rule, Outline)>> {
    let mut definitions = builtin::PRELUDE.clone();
    let mut parser = Parser::new(text)?;
    let mut lines = FxHashMap::default();
    let mut rules = Vec::new();
    while let Some(syntax) = parser.rule(&mut definitions)? {
        let name = syntax.name;
        if let Some(line) = lines.insert(name.text, name.line) {
            let message = format!("line {line} has a rule named `{}` already", name.text);
            return Err(name.span.mistake(message, "verdicts and blame go by name: rename one"));
        }
        let rule = assemble(&syntax, &definitions, file, text)?;
        let outline = Outline::of(text[syntax.span.range()].as_bytes());
        debug_assert_eq!(outline.kind, rule.kind);
        rules.push((rule, outline));
    }
    Ok(rules)
}
