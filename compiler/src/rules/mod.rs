//! The rule language: its parser, its types and its matcher.
//!
//! Rules are data. The compiler applies the very terms that `rxverify rules` proves, and one
//! matcher serves the typed-tree simplifier, the IR combiner and instruction selection, each of
//! which presents its own program as a [`Subject`].
//!
//! ```
//! let text = "rule twice: add(x, x) => shl(x, 1)";
//! let mut rules = rxc::rules::RuleSet::builtin();
//! rules.add_file("mine.rules", text)?;
//! assert_eq!(rules.iter().find(|rule| rule.is_users()).unwrap().to_string(), text);
//! # Ok::<(), rxc::rules::RuleError>(())
//! ```

mod assemble;
mod builtin;
mod elaborate;
pub(crate) mod endless;
mod error;
mod helper;
mod lexer;
mod matcher;
mod names;
mod outline;
mod parser;
mod pattern;
mod print;
mod rewrite;
mod rule;
mod set;
mod term;
mod typing;

pub use endless::EndlessRewriting;
pub use error::RuleError;
pub use helper::Helper;
pub use rewrite::{Instruction, Operand, Rewrite, RuleId, Shape, Subject};
pub use rule::{Kind, Rule};
pub use set::{MAX_FILE_BYTES, RuleSet};
pub use term::{Head, Term, TermId};
pub use typing::{Class, Typing};
