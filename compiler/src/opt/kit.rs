//! What a pass needs besides the [IR](crate::ir). The built-in passes use the same.
//!
//! A [`Pass`] asks [`Context::spend`] before each single change, and edits the function directly.
//! It gets a *tidy* function, in which blocks are numbered so that definitions precede uses, and
//! need not leave one.
//!
//! | To know | Ask |
//! |---|---|
//! | Predecessors and dominators | [`Function::cfg`] |
//! | Loops, their exits, and how often blocks run | [`Function::loops`] |
//! | What is invariant in a loop, and how it is entered | [`LoopNest`] |
//! | A loop's counter, bound and trip count | [`Counted`], [`inductions`] |
//! | Whether two accesses can overlap | [`Effects::memory`], in a [`Run::WithEffects`] |
//! | What a call reads, writes and shows | [`Effects`], indexed by [`Function::callee`] |
//!
//! | To edit | Use |
//! |---|---|
//! | Add, replace or remove an instruction | [`Function::append_op`], [`Function::replace`], [`Def::Removed`] |
//! | Split an edge | [`Function::split_edge`] |
//! | Give loops preheaders | [`LoopNest::new`] |
//! | Clone a loop or other blocks | [`Duplicator`] |
//! | Restore SSA after giving a value several definitions | [`repair_ssa`] |
//!
//! Analyses are computed when first asked for, and kept from pass to pass until the function
//! changes. They describe it as it was last tidied. So ask before you edit, or call
//! [`Function::tidy`] and ask again; that may renumber blocks, but never values.
//!
//! This pass peels the first iteration off each innermost loop:
//!
//! ```
//! use rxc::opt::kit::*;
//!
//! fn peel(function: &mut Function, context: &mut Context) {
//!     let Some(nest) = LoopNest::new(function, context) else { return };
//!     let mut duplicator = Duplicator::default();
//!     for id in nest.loops.ids().filter(|&id| nest.loops[id].is_innermost) {
//!         if context.spend("peel") {
//!             // The copy's back edges lead to the original.
//!             let copies = duplicator.copy(function, &nest.loops[id].blocks);
//!             function[nest.entry(id)].block = copies[0];
//!         }
//!     }
//!     duplicator.finish(function);
//! }
//!
//! const PEEL: Pass = Pass { name: "peel", run: Run::Function(peel), needs: &[] };
//! # use rxc::opt::{Pipeline, Position};
//! let pipeline = Pipeline::standard().with(&[PEEL], &Position::After("rotate".parse()?))?;
//! # let source = "fn main() { while (getInt() > 0) { printInt(1); } exit(0); }";
//! # let (target, rules) = (rxc::target::Target::RV64IM, rxc::rules::RuleSet::builtin());
//! # let mut context = Context::new(target, &rules);
//! # let module = pipeline.run(&rxc::analyze(source, target.xlen)?, &mut context, &mut ())?;
//! # rxc::ir::check(&module)?;
//! # assert!(context.steps().iter().any(|step| step.pass == "peel"));
//! # assert_eq!(rxc::interp::run_ir(&module, b"1 1 0", Default::default()).output, b"11");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use super::analysis::effects::{Effects, Summary};
pub use super::analysis::induction::{Counted, Induction, Test, inductions};
pub use super::analysis::memory::{Access, Memory};
pub use super::edit::duplicate::Duplicator;
pub use super::edit::preheaders::LoopNest;
pub use super::edit::repair::repair_ssa;
#[doc(no_inline)]
pub use super::{Pass, Run};
#[doc(no_inline)]
pub use crate::context::Context;
#[doc(no_inline)]
pub use crate::ir::{
    Block, Cfg, Def, Edge, EdgeId, Function, Loop, LoopId, Loops, Op, Terminator, Type, Value,
};
