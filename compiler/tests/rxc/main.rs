//! Tests of the compiler from outside: through its library and its command.

mod diagnostics;
mod faults;
mod limits;
mod meaning;
mod printer;
mod programs;
mod tree_passes;
