//! Tests of the compiler from outside: through its library and its command.

mod command;
mod diagnostics;
mod editions;
mod endless_rules;
mod faults;
mod filetests;
mod kit;
mod limits;
mod llvm;
mod meaning;
mod printer;
mod programs;
mod scale;
mod tree_passes;
