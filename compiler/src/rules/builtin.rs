//! The compiler's own rule files. Each rule is read only when it is first needed, by the same steps
//! as a user's.

use super::assemble::assemble;
use super::error::{Checked, RuleError};
use super::outline::Outline;
use super::parser::{Definition, Parser};
use super::rule::Rule;
use std::sync::{LazyLock, OnceLock};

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

/// Where a rule starts, and what it may match.
#[derive(Clone, Copy)]
pub(super) struct BuiltinRule {
    pub outline: Outline,
    number: u16,
    file: u8,
    /// How many of the file's own definitions precede it.
    definitions: u8,
    offset: u32,
    line: u32,
}

const COUNT: usize = survey(&mut []);

pub(super) static RULES: [BuiltinRule; COUNT] = {
    let outline = Outline::ANYTHING;
    let blank = BuiltinRule { outline, number: 0, file: 0, definitions: 0, offset: 0, line: 0 };
    let mut rules = [blank; COUNT];
    survey(&mut rules);
    rules
};

/// Counts the rules, and lists those that there is room for. In these files, each rule and each
/// definition starts a line.
const fn survey(rules: &mut [BuiltinRule]) -> usize {
    let (mut file, mut number) = (0, 0);
    while file < FILES.len() {
        let text = FILES[file].1.as_bytes();
        let (mut rest, mut line, mut definitions) = (text, 1, 0);
        while !rest.is_empty() {
            if let [b'd', b'e', b'f', ..] = rest {
                definitions += 1;
            } else if rest[0].is_ascii_lowercase() {
                if (number as usize) < rules.len() {
                    let (outline, offset) = (Outline::of(rest), (text.len() - rest.len()) as u32);
                    rules[number as usize] = BuiltinRule {
                        outline,
                        number,
                        file: file as u8,
                        definitions,
                        offset,
                        line,
                    };
                }
                number += 1;
            }
            while let [first, others @ ..] = rest {
                rest = others;
                if *first == b'\n' {
                    break;
                }
            }
            line += 1;
        }
        file += 1;
    }
    number as usize
}

impl BuiltinRule {
    #[inline]
    pub fn get(&self) -> &'static Rule {
        static READ: [OnceLock<Box<Rule>>; COUNT] = [const { OnceLock::new() }; COUNT];
        READ[usize::from(self.number)].get_or_init(|| {
            let (name, text) = FILES[usize::from(self.file)];
            Box::new(unwrap(self.read(name, text), name, text))
        })
    }

    fn read(&self, name: &str, text: &'static str) -> Checked<Rule> {
        static DEFINED: [OnceLock<Vec<Definition>>; FILES.len()] = [const { OnceLock::new() }; _];
        let definitions = match usize::from(self.definitions) {
            0 => &PRELUDE[..],
            own => {
                let all = || unwrap(definitions_of(text), name, text);
                &DEFINED[usize::from(self.file)].get_or_init(all)[..PRELUDE.len() + own]
            }
        };
        let syntax = Parser::at(text, self.offset as usize, self.line)?.rule(&mut Vec::new())?;
        assemble(&syntax.expect("the survey found a rule"), definitions, &name.into(), text)
    }
}

/// Those of the prelude, then those of the file.
fn definitions_of(text: &'static str) -> Checked<Vec<Definition<'static>>> {
    let (mut definitions, mut offset) = (PRELUDE.clone(), 0);
    for (content, line) in text.split_inclusive('\n').zip(1..) {
        if content.starts_with("def") {
            definitions.extend(Parser::at(text, offset, line)?.definition()?);
        }
        offset += content.len();
    }
    Ok(definitions)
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
