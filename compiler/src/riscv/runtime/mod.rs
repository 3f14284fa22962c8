//! The runtime: start-up, the builtins, block moves, and the arithmetic that an ISA may lack.
//!
//! It is written in the `.s` files beside this one, in the base ISA and for both widths at once;
//! `parse` describes the dialect. Routines follow the standard calling convention, but change far
//! fewer registers than that allows: `Helper::clobbers` says which.

mod parse;

use super::platform::{Helper, Platform};
use super::{Inst, Reg};
use crate::ir::{BlockRoutine, Builtin, Op, Type};
use crate::target::Xlen;
use std::sync::OnceLock;

const LINUX: &[&str] = &[
    include_str!("process.s"),
    include_str!("heap.s"),
    include_str!("console.s"),
    include_str!("text.s"),
    include_str!("blocks.s"),
    include_str!("arithmetic.s"),
];

/// These come before `LINUX`, and of two routines with one name the first counts.
const LIBRARY: &[&str] = &[include_str!("library.s"), include_str!("libc.s")];

const REIMU: &[&str] =
    &[include_str!("reimu.s"), include_str!("heap.s"), include_str!("arithmetic.s")];

/// The runtime for one platform.
pub(super) struct Runtime {
    pub routines: Vec<Definition>,
    /// The name and the offset of each variable.
    variables: Vec<(&'static str, u32)>,
    /// The size of its variables, which start as zeros.
    pub variable_bytes: u32,
}

/// A routine of the runtime.
pub(super) struct Definition {
    name: &'static str,
    /// Its source, and all that follows in that file.
    text: &'static str,
    body: OnceLock<Body>,
}

struct Body {
    insts: Vec<Inst>,
    /// The mask of the registers that it and its callees leave changed.
    changed: u32,
}

impl Runtime {
    pub fn of(platform: Platform) -> &'static Runtime {
        static ALL: [OnceLock<Runtime>; 5] = [const { OnceLock::new() }; 5];
        let (slot, sources): (usize, &[&[&str]]) = match platform {
            Platform::Linux(xlen) => (usize::from(xlen == Xlen::X64), &[LINUX]),
            Platform::Library(xlen) => (2 + usize::from(xlen == Xlen::X64), &[LIBRARY, LINUX]),
            Platform::Reimu => (4, &[REIMU]),
        };
        ALL[slot].get_or_init(|| parse::survey(&sources.concat(), platform))
    }
}

impl Helper {
    /// The routine of a builtin.
    pub fn builtin(builtin: Builtin, xlen: Xlen) -> Helper {
        Helper::named(builtin.name(), xlen)
    }

    /// The routine that computes `op` on canonical integers of type `ty`. There is one for each
    /// multiplication, division and remainder, and for `clz`, `ctz` and `popcnt`.
    pub fn arithmetic(op: Op, ty: Type, xlen: Xlen) -> Option<Helper> {
        let suffix = if ty == xlen.word() { "" } else { ".i32" };
        Helper::all(xlen).find(|helper| helper.name().strip_prefix(op.name()) == Some(suffix))
    }

    /// `(to, from, bytes)`: copies a block to itself or to a place that does not overlap it.
    /// All three are multiples of `align`, and `bytes` is not 0.
    pub fn copy(align: u32, xlen: Xlen) -> Helper {
        Helper::for_alignment(["copy1", "copy4", "copyWords"], align, xlen)
    }

    /// `(to, pattern, bytes)`: fills a block with a cell that `pattern` holds repeated to XLEN
    /// bits. `to` and `bytes` are multiples of `align`, which is at least the size of the cell, and
    /// `bytes` is not 0.
    pub fn fill(align: u32, xlen: Xlen) -> Helper {
        Helper::for_alignment(["fill1", "fill4", "fillWords"], align, xlen)
    }

    /// `(bytes) -> ptr`: what `Builtin::Allocate` does when it keeps nothing.
    pub(super) fn claim(xlen: Xlen) -> Helper {
        Helper::named("claim", xlen)
    }

    /// The routine that a platform runs in place of the function of this name, if any.
    pub(super) fn standing_in_for(function: &str, platform: Platform) -> Option<Helper> {
        let name = BlockRoutine::equivalent(function).filter(|_| platform == Platform::Reimu)?;
        Helper::all_on(platform).find(|helper| helper.name() == name)
    }

    /// The routine that does the same on a platform, if there is one.
    pub(super) fn on(self, platform: Platform) -> Option<Helper> {
        if self.platform == platform {
            return Some(self);
        }
        Helper::all_on(platform).find(|helper| helper.name() == self.name())
    }

    /// The mask of the registers that a call may change, result registers included.
    pub fn clobbers(self) -> u32 {
        self.body().changed | Reg::RA.mask() | Reg::SCRATCH.mask()
    }

    /// Its name in the runtime's source.
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// The entry point of every program.
    pub(super) fn start(xlen: Xlen) -> Helper {
        Helper::named("start", xlen)
    }

    pub(super) fn all(xlen: Xlen) -> impl Iterator<Item = Helper> {
        Helper::all_on(Platform::Linux(xlen))
    }

    pub(super) fn all_on(platform: Platform) -> impl Iterator<Item = Helper> {
        (0..Runtime::of(platform).routines.len() as u8).map(move |index| Helper { platform, index })
    }

    /// Its name in the platform's C library, if that is what supplies it.
    pub(super) fn imported_name(self) -> Option<&'static str> {
        self.name().strip_prefix(parse::IMPORTED)
    }

    /// The name under which C code calls it, if it is part of `libc.s`.
    pub(super) fn c_name(self) -> Option<&'static str> {
        self.name().strip_prefix("c.")
    }

    /// Whether it is one of the I/O builtins.
    pub(super) fn is_observable(self) -> bool {
        let name = self.name();
        Builtin::ALL.iter().any(|builtin| builtin.is_observable() && builtin.name() == name)
    }

    pub(super) fn insts(self) -> &'static [Inst] {
        &self.body().insts
    }

    pub(super) fn index(self) -> usize {
        usize::from(self.index)
    }

    fn definition(self) -> &'static Definition {
        &Runtime::of(self.platform).routines[self.index()]
    }

    fn body(self) -> &'static Body {
        let Definition { text, body, .. } = self.definition();
        body.get_or_init(|| parse::routine(text, self.platform))
    }

    fn named(name: &str, xlen: Xlen) -> Helper {
        let found = Helper::all(xlen).find(|helper| helper.name() == name);
        found.unwrap_or_else(|| panic!("the runtime has no routine `{name}`"))
    }

    fn for_alignment([one, four, word]: [&str; 3], align: u32, xlen: Xlen) -> Helper {
        let name = match align {
            _ if align >= xlen.bytes() => word,
            4 => four,
            _ => one,
        };
        Helper::named(name, xlen)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::Target;

    const WIDTHS: [Xlen; 2] = [Xlen::X32, Xlen::X64];
    const LEAST: u32 = Reg::A0.mask() | Reg::RA.mask() | Reg::SCRATCH.mask();

    #[test]
    fn io_builtins_keep_all_other_registers() {
        for xlen in WIDTHS {
            for builtin in Builtin::ALL {
                let allowed = if builtin.is_observable() { LEAST } else { Reg::CALLER_SAVED };
                assert_eq!(Helper::builtin(builtin, xlen).clobbers() & !allowed, 0, "{builtin:?}");
            }
        }
    }

    #[test]
    fn clobbers_include_those_of_callees() {
        let three = LEAST | Reg::A1.mask() | Reg::A2.mask();
        assert_eq!(Helper::named("udiv", Xlen::X64).clobbers(), three);
        assert_eq!(Helper::named("urem", Xlen::X64).clobbers(), three | Reg::A3.mask());
    }

    #[test]
    fn every_operator_that_an_isa_may_lack_has_a_routine() {
        use Op::*;
        for (ty, xlen) in [(Type::I32, Xlen::X32), (Type::I32, Xlen::X64), (Type::I64, Xlen::X64)] {
            for op in [Mul, Smulh, Umulh, Sdiv, Udiv, Srem, Urem, Clz, Ctz, Popcnt] {
                assert!(Helper::arithmetic(op, ty, xlen).is_some(), "{op:?} {ty:?} {xlen:?}");
            }
            assert_eq!(Helper::arithmetic(Add, ty, xlen), None);
        }
    }

    #[test]
    fn the_runtime_needs_no_extension() {
        for helper in WIDTHS.into_iter().flat_map(Helper::all) {
            for inst in helper.insts() {
                if let Inst::Binary { op, .. } | Inst::Immediate { op, .. } = *inst {
                    assert!(
                        op.is_available(Target::base(helper.platform.xlen())),
                        "{}",
                        helper.name()
                    );
                }
            }
        }
    }
}
