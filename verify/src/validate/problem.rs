//! What is to be proved of one function.

use super::execute::Side;
use super::flat::Summaries;
use super::signature::Signature;
use super::solve::Oracle;
use rustc_hash::FxHashMap;
use rxc::ir::facts::Facts;
use rxc::ir::{FuncId, Function, Module, Value};
use std::time::Duration;

/// How far the new version of a callee may stand for the old one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    None,
    Bounded,
    Proved,
}

/// An old and a new function, and all that a proof may use.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub modules: [&'a Module; 2],
    pub ids: [FuncId; 2],
    pub summaries: [&'a Summaries; 2],
    pub trust: &'a dyn Fn(&str) -> Trust,
    pub signature: Option<&'a Signature>,
    /// Whether the claim is only about arguments that the signature allows.
    pub assumes_signature: bool,
    pub hints: &'a FxHashMap<Value, Facts>,
    pub oracle: &'a Oracle,
    pub timeout: Duration,
}

impl Problem<'_> {
    pub fn function(&self, side: Side) -> &Function {
        &self.modules[side as usize].functions[self.ids[side as usize]]
    }

    pub fn assumed_signature(&self) -> Option<&Signature> {
        self.signature.filter(|_| self.assumes_signature)
    }
}

pub(super) fn callees<'a>(
    module: &'a Module,
    function: &'a Function,
) -> impl Iterator<Item = &'a str> {
    function.insts().filter_map(|inst| Some(module.functions[function.callee(inst)?].name.as_str()))
}
