//! What a compiler's standard error says about how it failed.

use crate::host::{Ending, Finished};
use crate::trial::{Kind, Symptom};
use rxc::syntax::{TokenKind, tokenize};
use std::collections::BTreeSet;

/// Starts the signature of a crash that names its place in the compiler.
const LOCATED: &str = "at ";
const ABORT: i32 = 128 + libc::SIGABRT;
/// As make and the shell name them.
const SIGNALS: [(&str, i32); 7] = [
    ("Illegal instruction", libc::SIGILL),
    ("Trace/breakpoint trap", libc::SIGTRAP),
    ("Aborted", libc::SIGABRT),
    ("Bus error", libc::SIGBUS),
    ("Floating point exception", libc::SIGFPE),
    ("Killed", libc::SIGKILL),
    ("Segmentation fault", libc::SIGSEGV),
];
const LONGEST_GIST: usize = 90;

impl Symptom {
    /// Whether the signature alone tells its bug from all others.
    pub fn is_located(&self) -> bool {
        self.kind == Kind::CompilerCrash && self.signature.starts_with(LOCATED)
    }

    /// A subject's own words, without those that belong to the program `source`.
    pub fn gist(&self, source: &str) -> String {
        let said = self.detail.split_once('\n').map_or("", |(_, said)| said);
        match self.kind {
            _ if self.is_located() || signal_named(&self.signature).is_some() => {
                self.signature.clone()
            }
            Kind::BadAssembly | Kind::CompilerCrash | Kind::RejectsValid if !said.is_empty() => {
                gist(said, source)
            }
            Kind::Trap => said.lines().next().map(|it| gist(it, source)).unwrap_or_default(),
            Kind::AcceptsInvalid => String::new(),
            _ => self.signature.clone(),
        }
    }
}

/// Why a compilation of `source` failed, if it did. Under a strict judge, only status 1 rejects.
pub(super) fn of_compiler(
    mut finished: Finished,
    source: &str,
    is_strict: bool,
) -> Result<(), Symptom> {
    let is_misfit = is_strict && finished.ending != Ending::Status(1);
    if finished.ending == Ending::Status(2) {
        finished.ending = Ending::Status(status_behind_make(&finished.errors).unwrap_or(2));
    }
    finished.errors = without_assembly(&finished.errors);
    let symptom = |kind| Symptom::new(kind, finished.describe("the compiler"));
    let status = match finished.ending {
        Ending::Status(0) => return Ok(()),
        Ending::Status(status) => status,
        Ending::TimedOut(_) => return Err(symptom(Kind::CompilerHang)),
        Ending::Flooded => return Err(symptom(Kind::CompilerHang).signed("endless output")),
        Ending::Swollen(_) => return Err(symptom(Kind::CompilerCrash).signed("memory")),
    };
    let signal = SIGNALS.iter().find(|it| 128 + it.1 == status && status != ABORT);
    let said = || signature(&finished.errors, source);
    Err(match (place_of_crash(&finished.errors), signal) {
        (Some(place), _) => {
            symptom(Kind::CompilerCrash).signed(format!("{LOCATED}{}", masked(&place, source, 1)))
        }
        (_, Some((name, _))) => symptom(Kind::CompilerCrash).signed(*name),
        // A Rust panic, or a signal. An abort is how an exception rejects.
        _ if is_misfit || status == 101 || (129..160).contains(&status) && status != ABORT => {
            symptom(Kind::CompilerCrash).signed(said())
        }
        _ => symptom(Kind::RejectsValid).signed(said()),
    })
}

/// The words of a message that stay the same while the program `source` shrinks.
pub(super) fn signature(errors: &str, source: &str) -> String {
    let gist = gist(errors, source);
    let is_telling = |word: &&str| {
        word.len() > 2
            && !word.contains(char::is_numeric)
            && !["usize", "isize", "bool", "mut"].contains(word)
    };
    gist.split(|c: char| !c.is_alphanumeric())
        .filter(is_telling)
        .take(12)
        .collect::<Vec<_>>()
        .join(" ")
}

fn signal_named(text: &str) -> Option<i32> {
    SIGNALS.iter().find(|it| text.starts_with(it.0)).map(|it| it.1)
}

fn is_from_make(line: &str) -> bool {
    line.starts_with("make") && line.contains(": *** ")
}

/// make ends with status 2 whatever befell its recipe, which the innermost make tells in words.
fn status_behind_make(errors: &str) -> Option<i32> {
    let (_, ending) = errors.lines().find(|line| is_from_make(line))?.rsplit_once("] ")?;
    ending
        .strip_prefix("Error ")
        .map_or_else(|| Some(128 + signal_named(ending)?), |it| it.parse().ok())
}

/// The judge of 2025 takes a runtime from standard error, and some compilers print that first.
fn without_assembly(errors: &str) -> String {
    let is_assembly = |line: &&str| {
        let is_label = line
            .split('#')
            .next()
            .is_some_and(|it| it.trim_end().ends_with(':') && !it.trim().contains(' '));
        let head = line.split_whitespace().next().unwrap_or(".");
        let is_mnemonic = line.starts_with([' ', '\t'])
            && !line.contains(": ")
            && head.starts_with(char::is_lowercase);
        is_label || is_mnemonic || head.starts_with(['.', '#', '…'])
    };
    let has_runtime = errors.lines().any(|line| line.trim_start().starts_with(".glob"));
    // What is left before the runtime's last line is a fragment of it.
    let lines: Vec<&str> = errors.lines().collect();
    let start =
        lines.iter().rposition(|line| has_runtime && is_assembly(line)).map_or(0, |last| last + 1);
    lines[start..].join("\n")
}

/// The place and message of a Rust panic, a failed assertion of C, or a crash of gcc, rustc or LLVM.
fn place_of_crash(errors: &str) -> Option<String> {
    let rest_of = |mark| errors.split_once(mark).and_then(|it| it.1.lines().next());
    if let Some(message) = rest_of("internal compiler error: ") {
        let pass = rest_of(" pass: ").map_or(String::new(), |it| format!(", during {it}"));
        return Some(match message.split_once(", at ") {
            Some((what, place)) => format!("{place} {what}"),
            None => format!("{message}{pass}"),
        });
    }
    if let Some(message) = rest_of("error in backend: ").or(rest_of("LLVM ERROR: ")) {
        return Some(format!("LLVM: {}", message.split([':', '=']).next()?));
    }
    if errors.contains("Stack dump:") {
        let passes =
            errors.rsplit_once("Running pass ").and_then(|it| it.1.split(['\'', '"']).nth(1));
        return Some(format!(
            "LLVM: {}",
            passes.and_then(|it| it.split('<').next()).unwrap_or("the optimizer")
        ));
    }
    if let Some((_, panic)) = errors.split_once(" panicked at ") {
        let lines = if panic.lines().next()?.ends_with(':') { 2 } else { 1 };
        return Some(panic.lines().take(lines).collect::<Vec<_>>().join(" "));
    }
    let line =
        errors.lines().find(|line| line.contains(": Assertion ") && line.ends_with(" failed."))?;
    let place = line
        .split(": ")
        .find(|part| part.rsplit_once(':').is_some_and(|it| it.1.parse::<u32>().is_ok()))?;
    Some(format!("{}: a failed assertion", place.rsplit('/').next()?))
}

/// The line that tells most: the first about an error, or else the last.
fn gist(errors: &str, source: &str) -> String {
    let is_frame = |line: &&str| {
        let starts = ["terminate called", "collect2", "REIMU skips"];
        line.is_empty()
            || is_from_make(line)
            || signal_named(line).is_some()
            || starts.iter().any(|it| line.starts_with(it))
    };
    let lines = || errors.lines().map(str::trim).filter(|line| !is_frame(line));
    let marks = ["what():", "error", "exception", "undefined", "multiple definition", "relocation"];
    let is_marked = |line: &&str| marks.iter().any(|mark| line.to_lowercase().contains(mark));
    let line = lines().find(is_marked).or(lines().next_back()).unwrap_or_default();
    // What comes before the message: files, places and the word "error".
    let is_lead = |word: &&str| {
        word.ends_with(':')
            && (word.contains(['/', '.', '(']) || word.eq_ignore_ascii_case("error:"))
    };
    let words: Vec<&str> = line.split_whitespace().skip_while(is_lead).collect();
    masked(&words.join(" "), source, 0)
}

/// With `_` for each quotation, number, path and name of `source` after the first `kept` words.
fn masked(message: &str, source: &str, kept: usize) -> String {
    let tokens = tokenize(source).unwrap_or_default();
    let names = tokens.iter().filter(|token| token.kind == TokenKind::Ident);
    let names: BTreeSet<&str> =
        names.map(|it| &source[it.span.start as usize..it.span.end as usize]).collect();
    let (mut words, mut is_quoted) = (Vec::new(), false);
    let all: Vec<&str> = message.split_whitespace().collect();
    for (position, &word) in all.iter().enumerate() {
        let (bare, quotes) =
            (word.trim_matches(|c: char| c.is_ascii_punctuation()), ['`', '\'', '"']);
        let opens = word.starts_with(quotes) && !is_quoted;
        let is_article = word == "a" && position + 1 < all.len();
        let is_name =
            names.contains(bare) && !is_article && !["main", "exit", "bool"].contains(&bare);
        let varies = is_name
            || bare.contains('/') && bare.contains('.')
            || bare.starts_with(char::is_numeric);
        match (is_quoted, opens || varies && position >= kept) {
            (true, _) => {}
            (_, true) => words.push("_"),
            _ => words.push(word),
        }
        is_quoted = (is_quoted || opens) && !word[usize::from(opens)..].contains(quotes);
    }
    words.join(" ").trim_end_matches(['.', '!']).chars().take(LONGEST_GIST).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(status: i32, errors: &str) -> (Kind, String) {
        let source = "fn main() { let total: i32 = 1; }";
        let finished = Finished {
            ending: Ending::Status(status),
            output: Vec::new(),
            errors: errors.into(),
            remarks: Vec::new(),
        };
        let symptom = of_compiler(finished, source, false).unwrap_err();
        (symptom.kind, symptom.gist(source))
    }

    #[test]
    fn a_message_is_found_among_all_else() {
        let thrown = "terminate called after throwing an instance of 'std::runtime_error'\n  what():  \
            Not a variable: total\nmake: *** [Makefile:10: run] Aborted";
        let after_runtime = "\t.globl f\nerror_path:\n\tli a0, 1\n\tret\nError: no `a b` in line 7\n\
            make[1]: *** [Makefile:2: all] Error 1\nmake: *** [Makefile:10: run] Error 2";
        assert_eq!(told(2, thrown), (Kind::RejectsValid, "Not a variable: _".into()));
        assert_eq!(told(2, after_runtime), (Kind::RejectsValid, "no _ in line _".into()));
        assert_eq!(
            told(255, "parsing\ndifferent type"),
            (Kind::RejectsValid, "different type".into())
        );
    }

    #[test]
    fn a_crash_is_known_by_its_place_or_its_signal() {
        for (status, errors, gist) in [
            (
                2,
                "make: *** [Makefile:8: run] Segmentation fault (core dumped)",
                "Segmentation fault",
            ),
            (2, "Segmentation fault\nmake: *** [Makefile:8: run] Error 139", "Segmentation fault"),
            (
                101,
                "thread 'main' (7) panicked at src/a.rs:4:1:\nno total in 3\nnote: run",
                "at src/a.rs:4:1: no _ in _",
            ),
            (
                134,
                "cc: /src/ir.cpp:12: void f(): Assertion `p' failed.",
                "at ir.cpp:12: a failed assertion",
            ),
            (
                1,
                "during RTL pass: ira\na.c:9:1: internal compiler error: in total, at cse.cc:71\n0x7f main",
                "at cse.cc:71 in _",
            ),
            (
                1,
                "Stack dump:\n3.\tRunning pass 'Machine Sink' on function '@f'",
                "at LLVM: Machine Sink",
            ),
        ] {
            assert_eq!(told(status, errors), (Kind::CompilerCrash, gist.into()));
        }
    }
}
