//! Counting instructions and cycles, with the weights of the course's simulator.

use crate::Executable;
use crate::decode::Op;
use crate::hart::Registers;

const IO_BUILTINS: [&str; 7] =
    ["print", "println", "printInt", "printlnInt", "getInt", "getString", "exit"];

/// An amount of work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Retired instructions.
    pub instructions: u64,
    /// Load or store 64, divide or remainder 20, branch 10, multiply 4, `jalr` 2, the rest 1.
    pub cycles: u64,
}

/// The work of one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Everything.
    pub total: Counts,
    /// What the compiler answers for: from `main` on, outside the I/O builtins. In a file without
    /// a `main` symbol, counting starts at the entry point.
    pub program: Counts,
}

/// Sees each instruction before it runs. `()` sees nothing and costs nothing.
pub(crate) trait Probe {
    fn before(&mut self, _pc: u64, _op: Op, _x: &Registers) {}
}

impl Probe for () {}

enum Phase {
    StartUp,
    Program,
    /// Until the builtin returns to `ra` with this `sp`.
    Builtin {
        ra: u64,
        sp: u64,
    },
}

pub(crate) struct Meter {
    pub stats: Stats,
    phase: Phase,
    main: u64,
    builtins: Vec<u64>,
    /// Functions are entered only by a jump, so straight-line code needs no look-up.
    fall_through: u64,
}

impl Meter {
    pub fn new(executable: &Executable) -> Meter {
        Meter {
            stats: Stats::default(),
            phase: Phase::StartUp,
            main: executable.addresses_of(&["main"]).first().copied().unwrap_or(executable.entry),
            builtins: executable.addresses_of(&IO_BUILTINS),
            fall_through: u64::MAX,
        }
    }

    fn arrive(&mut self, pc: u64, x: &Registers) {
        match self.phase {
            Phase::StartUp if pc == self.main => self.phase = Phase::Program,
            Phase::Builtin { ra, sp } if pc == ra && x[2] == sp => self.phase = Phase::Program,
            Phase::Program if self.builtins.contains(&pc) => {
                self.phase = Phase::Builtin { ra: x[1], sp: x[2] };
            }
            _ => {}
        }
    }
}

impl Probe for Meter {
    #[inline(always)]
    fn before(&mut self, pc: u64, op: Op, x: &Registers) {
        if op == Op::Undecoded {
            return;
        }
        if pc != self.fall_through {
            self.arrive(pc, x);
        }
        self.fall_through = if matches!(op, Op::Jal | Op::Jalr) { u64::MAX } else { pc + 4 };
        let count = |counts: &mut Counts| {
            counts.instructions += 1;
            counts.cycles += cycles(op);
        };
        count(&mut self.stats.total);
        if matches!(self.phase, Phase::Program) {
            count(&mut self.stats.program);
        }
    }
}

pub(crate) fn cycles(op: Op) -> u64 {
    use Op::*;
    match op {
        Lb | Lh | Lw | Ld | Lbu | Lhu | Lwu | Sb | Sh | Sw | Sd => 64,
        Div | Divu | Rem | Remu | DivW | DivuW | RemW | RemuW => 20,
        Beq | Bne | Blt | Bge | Bltu | Bgeu => 10,
        Mul | Mulh | Mulhsu | Mulhu | MulW | Mulh32 | Mulhsu32 | Mulhu32 => 4,
        Jalr => 2,
        _ => 1,
    }
}
