//! Making libFuzzer fit a compiler: its flags, its stack and what it counts.

use crate::host::note;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rxc::rules::RuleId;
use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// A run takes milliseconds, and libFuzzer would wait 20 minutes for each hang.
const TIMEOUT: &str = "-timeout=20";
/// One program reaches some 20,000 edges of the compiler, and libFuzzer is tuned for far fewer.
pub(super) const FOR_PROGRAMS: &[&str] = &[
    // Ranking rare edges would take two thirds of the time.
    "-entropic=0",
    // Nearly every program runs some edge a new number of times, so all would be kept.
    "-use_counters=0",
    // A shorter input is only a program with less in it.
    "-reduce_inputs=0",
    // A mutation of a mutation is too far from what was worth keeping.
    "-mutate_depth=1",
];
/// Set once the defaults are among the arguments, which libFuzzer hands on to its children.
const RESTARTED: &str = "RXFUZZ_HAS_DEFAULTS";

/// Rules are data, so the coverage of code cannot tell one from another. libFuzzer reads these
/// counters beside its own, and clears them before each run.
#[used]
#[unsafe(link_section = "__libfuzzer_extra_counters")]
static RULE_COUNTERS: RuleCounters = RuleCounters([const { AtomicU8::new(0) }; 2048]);

#[repr(align(64))]
struct RuleCounters([AtomicU8; 2048]);

pub(super) fn note_rule(rule: RuleId) {
    // No Rust code reads them, so the optimizer would drop the store.
    let RuleCounters(counters) = std::hint::black_box(&RULE_COUNTERS);
    counters[rule.index() % counters.len()].store(1, Relaxed);
}

fn is_flag(argument: &OsString) -> bool {
    argument.as_encoded_bytes().starts_with(b"-")
}

/// The arguments of an `rxfuzz` command, if one follows the flags that `cargo fuzz` puts first.
pub(super) fn command_arguments() -> Option<Vec<OsString>> {
    let rest: Vec<OsString> = env::args_os().skip(1).skip_while(is_flag).collect();
    let is_command = matches!(rest.first()?.to_str(), Some("reduce" | "replay" | "worker"));
    is_command.then(|| env::args_os().take(1).chain(rest).collect())
}

/// libFuzzer takes settings only from the command line, and the size of the main thread's stack is
/// fixed at the start. So this process starts again, once. The user's flags come last, and win.
pub(super) fn restart_with_defaults(flags: &[&str], seeds: Option<&Path>) {
    if env::var_os(RESTARTED).is_some() {
        return;
    }
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let mut command = Command::new(env::current_exe().unwrap_or_else(|error| give_up(error)));
    command.env(RESTARTED, "1").arg(TIMEOUT).args(flags);
    if let Some(dictionary) = seeds.map(|it| it.with_extension("dict")).filter(|it| it.exists()) {
        command.arg(format!("-dict={}", dictionary.display()));
    }
    command.args(&arguments);
    // The first folder is the corpus, which gets the new inputs. Files are run and not fuzzed.
    let corpus = arguments.iter().find(|argument| !is_flag(argument));
    let has_corpus = corpus.is_some_and(|it| Path::new(it).is_dir());
    command.args(seeds.filter(|it| has_corpus && it.is_dir()));
    let maximum = getrlimit(Resource::Stack).maximum;
    let wanted = maximum.unwrap_or(u64::MAX).min(rxc::limits::STACK_BYTES as u64);
    setrlimit(Resource::Stack, Rlimit { current: Some(wanted), maximum })
        .unwrap_or_else(|error| give_up(error));
    give_up(command.exec())
}

/// Gives libFuzzer's handler a stack of its own. Otherwise endless recursion leaves no artifact.
pub(super) fn survive_stack_overflow() {
    let memory = vec![0_u8; 1 << 20].leak();
    let stack =
        libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
    // SAFETY: the memory is never freed, and the action stays as it is but for one flag, which
    // libFuzzer keeps when it installs its handler.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaltstack(&stack, std::ptr::null_mut());
        libc::sigaction(libc::SIGSEGV, std::ptr::null(), &mut action);
        action.sa_flags |= libc::SA_ONSTACK;
        libc::sigaction(libc::SIGSEGV, &action, std::ptr::null_mut());
    }
}

pub(super) fn how_to_reduce() -> String {
    let binary = env::current_exe().unwrap_or_default();
    let target = binary.file_name().unwrap_or_default().display();
    format!("To reduce it: cargo fuzz run -s none {target} ARTIFACT -- reduce -o small.rx")
}

pub(super) fn give_up(error: impl Display) -> ! {
    note(format!("error: {}", error.to_string().trim_start_matches("error: ")));
    std::process::exit(2)
}
