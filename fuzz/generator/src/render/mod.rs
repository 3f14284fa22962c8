//! Renders a checked program in another language, from its typed tree.

mod borrows;
mod c;
mod liberties;
mod questions;
mod rust;

use liberties::Liberties;
use rxc::tree::{FnId, Program};

/// A language that programs are rendered in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// C11 with no undefined or unspecified behaviour. It takes conversion to a signed type to wrap,
    /// and `>>` to keep the sign, as gcc and clang define them.
    C,
    /// Rust 2021, for `-C overflow-checks=off`.
    Rust,
}

impl Language {
    /// That of its files.
    pub fn extension(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::Rust => "rs",
        }
    }
}

/// How far a rendering may depart from the plain translation.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Style<'a> {
    /// Not at all. It is right for every run without a fault.
    Plain,
    /// In every way that the run on this input allows. It is right for that input only.
    Free(&'a [u8]),
    /// Likewise, but with no [choices](Rendering::choices) besides these.
    Only(&'a [u8], &'a [String]),
}

/// One file that stands alone, reads standard input and prints what the program does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendering {
    /// The file.
    pub text: String,
    /// Its departures from the plain translation, each a word such as `type:count`.
    pub choices: Vec<String>,
}

/// A program of either edition in `language`. `usize` keeps the width that it was checked for.
pub fn render(program: &Program, language: Language, style: Style) -> Rendering {
    let mut program = program.clone();
    let liberties = Liberties::new(&mut program, style);
    let text = match language {
        Language::C => c::render(&program, &liberties),
        Language::Rust => rust::render(&program, &liberties),
    };
    Rendering { text, choices: liberties.into_choices() }
}

/// The number keeps it apart from every other name, and from those of the language.
fn identifier(name: &str, kind: char, number: usize) -> String {
    let plain = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let plain = plain.trim_start_matches(|it: char| !it.is_ascii_alphabetic());
    format!("{plain}{}{kind}{number}", if plain.is_empty() { "" } else { "_" })
}

fn function_name(program: &Program, id: FnId) -> String {
    identifier(&program.functions[id].name, 'f', id.index())
}

/// Without the parentheses around all of it.
fn bare(text: &str) -> &str {
    let mut depth = 0;
    let closes = |byte: u8| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    };
    let is_wrapped = text.starts_with('(')
        && text != "()"
        && !text.contains('"')
        && text.bytes().position(closes) == Some(text.len() - 1);
    if is_wrapped { &text[1..text.len() - 1] } else { text }
}

fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|it| bare(it.as_ref()).to_owned())).join(", ")
}

/// The parts of a runtime that `code` needs. Each starts with a comment that has its name, and uses
/// only earlier ones.
fn needed_parts(runtime: &str, code: &str) -> String {
    let mut needed = String::new();
    for (name, text) in runtime.rsplit("// ").filter_map(|part| part.split_once('\n')) {
        if code.contains(name) || needed.contains(name) {
            needed.insert_str(0, text);
        }
    }
    needed
}
