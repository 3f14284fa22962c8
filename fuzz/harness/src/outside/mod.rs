//! Other people's programs: compilers under test, and references that check ours.

mod references;
mod reimu;
mod shell;
mod subject;

pub(crate) use references::{References, require_tools};
pub(crate) use shell::{Shell, quote};
pub(crate) use subject::Subject;
