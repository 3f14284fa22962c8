//! The rules of one compilation, indexed by the shapes of a root and of its operands.

use super::assemble::assemble;
use super::error::{Checked, RuleError};
use super::matcher::Attempt;
use super::parser::Parser;
use super::pattern::{SHAPE_COUNT, Shapes, Test, shape_index};
use super::rewrite::{Rewrite, RuleId, Shape, Subject};
use super::rule::{Kind, Rule};
use crate::target::Target;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use std::ops::Index;
use std::sync::Arc;

/// The size of the largest rule file.
pub const MAX_FILE_BYTES: usize = 4 << 20;

/// Definitions that every file can call.
const PRELUDE: &str = include_str!("../../rules/prelude.rules");

macro_rules! rule_files {
    ($($name:literal),* $(,)?) => {
        &[$((
            concat!("compiler/rules/", $name, ".rules"),
            include_str!(concat!("../../rules/", $name, ".rules")),
        )),*]
    };
}

/// The first rule that matches wins, so the order matters.
const BUILTIN: &[(&str, &str)] = rule_files![
    "arithmetic",
    "bitwise",
    "shift",
    "compare",
    "choice",
    "convert",
    "division",
    "expand",
    "select/arithmetic",
    "select/shift",
    "select/bits",
    "select/compare",
    "select/choice",
    "select/convert",
    "select/branch",
];

/// A rule that is worth trying on a root if its operands have these shapes.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    rule: RuleId,
    operands: [Shapes; 3],
}

/// Rules in the order that they are tried. Index it by a `RuleId` for the rule.
#[derive(Clone, Debug)]
pub struct RuleSet {
    rules: IndexVec<RuleId, Rule>,
    /// By the kind of search, then by the shape of the root.
    candidates: [[Vec<Candidate>; SHAPE_COUNT]; 4],
}

impl Index<RuleId> for RuleSet {
    type Output = Rule;

    #[inline]
    fn index(&self, rule: RuleId) -> &Rule {
        &self.rules[rule]
    }
}

impl RuleSet {
    /// No rules at all, not even those that select instructions.
    pub fn empty() -> RuleSet {
        RuleSet { rules: IndexVec::new(), candidates: Default::default() }
    }

    /// The compiler's own rules. They are parsed on each call, so keep the set.
    pub fn builtin() -> RuleSet {
        let mut set = RuleSet::empty();
        for (file, text) in BUILTIN {
            let rules = parse(file, text).unwrap_or_else(|error| panic!("{error}"));
            set.rules.extend(rules);
        }
        set.build_index();
        set
    }

    /// Adds a user's rules, which are tried before the built-in ones and in every phase.
    /// `file` is for messages. After an error the set is as it was.
    pub fn add_file(&mut self, file: &str, text: &str) -> Result<(), RuleError> {
        let rules = parse(file, text)?;
        self.rules.extend(rules.into_iter().map(|rule| Rule { users: true, ..rule }));
        self.build_index();
        Ok(())
    }

    /// Every rule, in the order of their numbers.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Rule> {
        self.rules.iter()
    }

    /// The rules that were added to the built-in ones.
    pub(crate) fn users(&self) -> &[Rule] {
        &self.rules.raw[self.rules.raw.partition_point(|rule| !rule.users)..]
    }

    fn build_index(&mut self) {
        self.candidates = Default::default();
        let of_users = |users| self.rules.iter_enumerated().filter(move |it| it.1.users == users);
        for (id, rule) in of_users(true).chain(of_users(false)) {
            let mut operands = [Shapes::MAX; 3];
            if let Test::Op(op, children) = rule.pattern.steps[0].test {
                (0..op.arity()).for_each(|i| operands[i] = rule.pattern.shapes(children[i].into()));
            }
            let searches: &[Kind] = match rule.kind {
                Kind::Simplify => &[Kind::Simplify, Kind::Late],
                Kind::Late if rule.users => &[Kind::Simplify, Kind::Late],
                _ => &[rule.kind],
            };
            let roots = rule.pattern.shapes(0);
            for root in (0..SHAPE_COUNT).filter(|root| roots >> root & 1 == 1) {
                for &search in searches {
                    self.candidates[search as usize][root].push(Candidate { rule: id, operands });
                }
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

fn parse(file: &str, text: &str) -> Result<Vec<Rule>, RuleError> {
    if text.len() > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(RuleError::whole_file(&format!("{file}: a rule file has at most {limit} MiB")));
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    parse_rules(&file.into(), text).map_err(|mistake| RuleError::at(&mistake, file, text))
}

fn parse_rules(file: &Arc<str>, text: &str) -> Checked<Vec<Rule>> {
    let mut definitions = Vec::new();
    Parser::new(PRELUDE)?.rule(&mut definitions)?;
    let mut parser = Parser::new(text)?;
    let mut lines = FxHashMap::default();
    let mut rules = Vec::new();
    while let Some(syntax) = parser.rule(&mut definitions)? {
        let name = syntax.name;
        if let Some(line) = lines.insert(name.text, name.line) {
            let message = format!("line {line} has a rule named `{}` already", name.text);
            return Err(name.span.mistake(message, "verdicts and blame go by name: rename one"));
        }
        rules.push(assemble(&syntax, &definitions, file, text)?);
    }
    Ok(rules)
}
