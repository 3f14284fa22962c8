//! The command that shows a finding again.

use super::Finding;
use crate::host::quote;
use crate::pool::Pool;
use crate::subjects::Subject;
use crate::trial::{Engine, Failure, Kind};
use std::path::{Path, PathBuf};

/// What `replay` must be given to check as this process does.
pub(crate) struct Replayer {
    program: PathBuf,
    options: String,
    timeout: String,
    memory_limit: String,
    subject: Option<Subject>,
}

impl Replayer {
    /// A binary with passes of its own is named as it was started, since no other has them.
    pub fn new(pool: &Pool, has_own_passes: bool) -> Replayer {
        let own = std::env::args_os().next().filter(|_| has_own_passes);
        let mut options = String::new();
        for (path, _) in &pool.setup.rules {
            options += &format!(" --rules {}", quote(path));
        }
        if let Some(subject) = &pool.setup.subject {
            options += &subject.options();
            // A checkout may serve both.
            if subject.edition != rxc::Edition::default() || subject.path.is_dir() {
                options += &format!(" --edition {}", subject.edition);
            }
        }
        let (cpu, bytes) = pool.limits();
        Replayer {
            program: own.map_or("rxfuzz".into(), PathBuf::from),
            options,
            timeout: format!(" --compile-timeout {}ms", cpu.as_millis().max(1)),
            memory_limit: format!(" --memory-limit {}", bytes >> 20),
            subject: pool.setup.subject.clone(),
        }
    }

    pub fn command(&self, case: &Path, failure: &Failure) -> String {
        let needs = match failure.engine {
            Engine::Rustc => " --with rustc",
            Engine::Qemu => " --with qemu",
            Engine::As => " --with as",
            Engine::Llvm => " --with llvm",
            Engine::Subject => &self
                .subject
                .iter()
                .map(|it| it.limit_options(&failure.symptom))
                .collect::<String>(),
            _ if failure.kind() == Kind::CompilerHang => &self.timeout,
            _ if failure.symptom.signature == "memory" => &self.memory_limit,
            _ => "",
        };
        format!("{} replay {}{}{needs}", quote(&self.program), quote(case), self.options)
    }
}

impl Finding {
    /// Points the command at a copy of the finding's folder under `out`.
    pub fn move_to(&mut self, out: &Path) {
        let mut words = shlex::split(&self.command).unwrap_or_default();
        if let Some(case) = words.get_mut(2) {
            *case = out.join(&self.reduced).to_string_lossy().into_owned();
        }
        self.command = words.iter().map(quote).collect::<Vec<_>>().join(" ");
    }
}
