//! The compiler's own rule files. Each rule is read in full only when it is first needed, by the
//! same steps as a user's.

use super::assemble::assemble;
use super::error::{Checked, RuleError};
use super::outline::Outline;
use super::parser::{Definition, Parser};
use super::rule::Rule;
use std::sync::{Arc, LazyLock, OnceLock};

macro_rules! rule_files {
    ($($name:literal),* $(,)?) => {
        [$((
            concat!("compiler/rules/", $name, ".rules"),
            include_str!(concat!("../../rules/", $name, ".rules")),
        )),*]
    };
}

/// The first rule that matches wins, so the order matters.
const FILES: &[(&str, &str)] = &rule_files![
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

/// Definitions that every file can call.
pub(super) static PRELUDE: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let mut definitions = Vec::new();
    let parser = Parser::new(include_str!("../../rules/prelude.rules"));
    assert!(parser.and_then(|mut parser| parser.rule(&mut definitions)).is_ok());
    definitions
});

pub(super) static RULES: LazyLock<Vec<BuiltinRule>> =
    LazyLock::new(|| FILES.iter().flat_map(|&(name, text)| survey(name, text)).collect());

struct File {
    name: Arc<str>,
    text: &'static str,
    definitions: Vec<Definition<'static>>,
}

pub(super) struct BuiltinRule {
    pub outline: Outline,
    file: Arc<File>,
    offset: usize,
    line: u32,
    /// How many of the file's definitions precede it.
    definitions: usize,
    rule: OnceLock<Box<Rule>>,
}

impl BuiltinRule {
    #[inline]
    pub fn get(&self) -> &Rule {
        self.rule.get_or_init(|| {
            let File { name, text, definitions } = &*self.file;
            let read = || {
                let syntax = Parser::at(text, self.offset, self.line)?.rule(&mut Vec::new())?;
                let syntax = syntax.expect("the survey found a rule");
                assemble(&syntax, &definitions[..self.definitions], name, text)
            };
            Box::new(unwrap(read(), name, text))
        })
    }
}

/// In these files, each rule and each definition starts a line.
fn survey(name: &str, text: &'static str) -> Vec<BuiltinRule> {
    let mut definitions = PRELUDE.clone();
    let (mut found, mut offset) = (Vec::new(), 0);
    for (content, line) in text.split_inclusive('\n').zip(1..) {
        if content.starts_with(|first: char| first.is_ascii_lowercase()) {
            let start = Parser::at(text, offset, line).and_then(|it| it.start(&mut definitions));
            let outline = unwrap(start, name, text).map(|(kind, left)| Outline::new(kind, &left));
            found.extend(outline.map(|outline| (outline, offset, line, definitions.len())));
        }
        offset += content.len();
    }
    let file = Arc::new(File { name: name.into(), text, definitions });
    let rule = |(outline, offset, line, definitions)| BuiltinRule {
        outline,
        file: Arc::clone(&file),
        offset,
        line,
        definitions,
        rule: OnceLock::new(),
    };
    found.into_iter().map(rule).collect()
}

fn unwrap<T>(result: Checked<T>, name: &str, text: &str) -> T {
    result.unwrap_or_else(|mistake| panic!("{}", RuleError::at(&mistake, name, text)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleSet;

    #[test]
    fn no_two_rules_share_a_name_since_blame_and_mutants_go_by_it() {
        let mut names = std::collections::BTreeSet::new();
        for rule in RULES.iter().map(BuiltinRule::get) {
            assert!(names.insert(&rule.name), "{} is taken", rule.name);
        }
    }

    #[test]
    fn reading_on_demand_gives_the_rules_that_the_whole_files_do() {
        let mut whole = RuleSet::empty();
        FILES.iter().for_each(|(name, text)| whole.add_file(name, text).unwrap());
        assert_eq!(whole.iter().len(), RULES.len());
        for (expected, rule) in whole.iter().zip(RULES.iter()) {
            let rule = Rule { users: true, ..rule.get().clone() };
            assert_eq!(format!("{rule:?}"), format!("{expected:?}"));
        }
    }
}
