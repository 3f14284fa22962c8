//! The loop that runs flat code.

use super::code::{Birth, Cell, Code, Range, Step};
use super::services::Services;
use super::{Coverage, Ranges};
use crate::interp::console::Console;
use crate::interp::outcome::Halt;
use crate::interp::{FaultKind, Limit, Limits, Outcome, Site, Stop};
use crate::tree::{FnId, Intrinsic, Program};
use std::ops;

/// The low bit of an owner: the cell has not been written yet.
const UNWRITTEN: u32 = 1;
/// The owner of a cell that no reference may reach.
pub(super) const NOBODY: u32 = 0;
/// The owner of constants.
pub(super) const FOR_EVER: u32 = 2;
/// The address of the first cell of the heap. The stack stays below it.
pub(super) const HEAP_START: usize = 1 << 31;
/// How many cells a block operation handles for the price of one step.
const CELLS_PER_STEP: u32 = 8;

pub(super) fn run(
    program: &Program,
    code: &Code,
    console: Console,
    limits: Limits,
) -> (Outcome, Coverage, Ranges) {
    let mut machine = Machine::new(program, code, console, limits);
    let (stop, steps) = machine.run(code, program.main, &[]);
    let mut coverage = Coverage::new();
    for ((step, &span), reached) in code.steps.iter().zip(&code.spans).zip(machine.reached) {
        if let Step::Cover = step {
            *coverage.entry(span).or_default() |= reached;
        }
    }
    (Outcome { output: machine.services.into_output(), stop, steps }, coverage, machine.ranges)
}

/// What changes at every step, kept apart so that it can stay in registers.
struct Cursor {
    next: usize,
    frame: usize,
    steps: u64,
}

/// A call in progress.
struct Call {
    return_to: usize,
    callers_frame: usize,
    /// How many owned variables and temporaries its callers have.
    variables: usize,
    temporaries: usize,
}

#[derive(Default)]
pub(super) struct Heap {
    pub cells: Vec<u64>,
    pub owners: Vec<u32>,
}

pub(super) struct Machine<'a> {
    /// The constants, then the stack.
    pub memory: Vec<u64>,
    pub owners: Vec<u32>,
    pub heap: Heap,
    last_owner: u32,
    /// The cells of each live variable that has an owner, oldest first.
    variables: Vec<ops::Range<usize>>,
    temporaries: Vec<ops::Range<usize>>,
    calls: Vec<Call>,
    pub services: Services<'a>,
    reached: Vec<bool>,
    ranges: Ranges,
    pub limits: Limits,
    block_steps: u64,
}

fn divide(range: Range, left: u64, right: u64) -> Result<(u64, u64), Halt> {
    let (a, b) = (left as i64, right as i64);
    let (quotient, remainder) = match range {
        _ if right == 0 => return Err(Halt::Fault(FaultKind::DivisionByZero)),
        Range::I32 if a != i32::MIN.into() || b != -1 => {
            ((a as i32 / b as i32).into(), (a as i32 % b as i32).into())
        }
        Range::I64 if a != i64::MIN || b != -1 => (a / b, a % b),
        Range::I32 | Range::I64 => return Err(Halt::Fault(FaultKind::DivisionOverflow)),
        _ => return Ok((left / right, left % right)),
    };
    Ok((quotient as u64, remainder as u64))
}

#[inline(always)]
pub(super) fn require(condition: bool, otherwise: FaultKind) -> Result<(), Halt> {
    if condition { Ok(()) } else { Err(Halt::Fault(otherwise)) }
}

impl<'a> Machine<'a> {
    pub fn new(program: &Program, code: &Code, console: Console<'a>, limits: Limits) -> Self {
        Machine {
            owners: vec![FOR_EVER; code.constants.len()],
            memory: code.constants.clone(),
            heap: Heap::default(),
            last_owner: FOR_EVER,
            variables: Vec::new(),
            temporaries: Vec::new(),
            calls: Vec::new(),
            services: Services::new(program, console, limits),
            reached: vec![false; code.steps.len()],
            ranges: Ranges::new(),
            limits,
            block_steps: 0,
        }
    }

    /// Calls a function, and gives why that stopped and its steps. A return is status 0, and leaves
    /// the result where the stack starts.
    pub fn run(&mut self, code: &Code, function: FnId, args: &[u64]) -> (Stop, u64) {
        let mut cursor = Cursor { next: 0, frame: self.memory.len(), steps: 0 };
        let Err(halt) = self.execute(code, function, args, &mut cursor);
        let stop = halt.at(|| {
            let span = code.spans[cursor.next - 1];
            Site::Source(span.start..span.end)
        });
        (stop, cursor.steps + self.block_steps)
    }

    pub fn has_returned(&self) -> bool {
        self.calls.is_empty()
    }

    #[inline(always)]
    fn execute(
        &mut self,
        code: &Code,
        function: FnId,
        args: &[u64],
        at: &mut Cursor,
    ) -> Result<std::convert::Infallible, Halt> {
        self.call(code, function, Cell::in_frame(0), at)?;
        self.memory[at.frame..][..args.len()].copy_from_slice(args);
        loop {
            let step = &code.steps[at.next];
            at.next += 1;
            at.steps += 1;
            self.step(code, step, at)?;
        }
    }

    #[inline(always)]
    fn step(&mut self, code: &Code, step: &Step, at: &mut Cursor) -> Result<(), Halt> {
        let frame = at.frame;
        let get = |cell: Cell| self.memory[cell.address(frame)];
        let via = |pointer: Cell, offset: u32| get(pointer) as u32 as usize + offset as usize;
        let (to, value) = match *step {
            Step::Add(range, [to, a, b]) => (to, range.wrap(get(a).wrapping_add(get(b)))),
            Step::Sub(range, [to, a, b]) => (to, range.wrap(get(a).wrapping_sub(get(b)))),
            Step::Mul(range, [to, a, b]) => (to, range.wrap(get(a).wrapping_mul(get(b)))),
            Step::Div(range, [to, a, b]) => (to, divide(range, get(a), get(b))?.0),
            Step::Rem(range, [to, a, b]) => (to, divide(range, get(a), get(b))?.1),
            Step::And([to, a, b]) => (to, get(a) & get(b)),
            Step::Or([to, a, b]) => (to, get(a) | get(b)),
            Step::Xor(range, [to, a, b]) => (to, range.wrap(get(a) ^ get(b))),
            Step::Shl(range, [to, a, b]) => (to, range.wrap(get(a) << range.shift_count(get(b)))),
            Step::Shr(Range::U64, [to, a, b]) => (to, get(a) >> Range::U64.shift_count(get(b))),
            Step::Shr(range, [to, a, b]) => {
                (to, (get(a) as i64 >> range.shift_count(get(b))) as u64)
            }
            Step::Compare(test, [to, a, b]) => (to, test.holds(get(a), get(b)).into()),
            Step::Move { to, from } => (to, get(from)),
            Step::AddressOf { to, of } => (to, of.address(frame) as u64),
            Step::Element { to, array, index, stride, length } => {
                require(get(index) < length.into(), FaultKind::IndexOutOfRange)?;
                (to, array.address(frame) as u64 + get(index) * u64::from(stride))
            }
            Step::ElementVia { to, pointer, index, stride, length } => {
                require(get(index) < length.into(), FaultKind::IndexOutOfRange)?;
                (to, get(pointer) + get(index) * u64::from(stride))
            }
            Step::Load { to, pointer, offset } => (to, self.read(via(pointer, offset))),
            Step::VectorElement { to, pointer, offset, index, stride } => {
                (to, self.vector_element(via(pointer, offset), get(index), stride)?)
            }
            Step::Borrow { to, pointer, offset } => {
                let address = via(pointer, offset);
                (to, u64::from(self.owner(address)) << 32 | address as u64)
            }
            Step::Store { pointer, offset, from } => {
                let (address, value) = (via(pointer, offset), get(from));
                self.write(address, value);
                return Ok(());
            }
            Step::RequireAlive { reference } => return self.require_alive(get(reference)),
            Step::JumpIf { test, left, right, target } => {
                if test.holds(get(left), get(right)) {
                    at.next = target as usize;
                }
                return Ok(());
            }
            Step::Jump { target } => {
                at.next = target as usize;
                return self.check_steps(at.steps);
            }
            Step::Call { callee, frame } => return self.call(code, callee, frame, at),
            Step::Return { from, size } => return self.leave(from, size, at),
            _ => return self.uncommon_step(code, at.next - 1, frame),
        };
        self.memory[to.address(frame)] = value;
        Ok(())
    }

    #[inline(never)]
    fn uncommon_step(&mut self, code: &Code, position: usize, frame: usize) -> Result<(), Halt> {
        let at = |cell: Cell| cell.address(frame);
        let via =
            |pointer: Cell, offset: u32| self.memory[at(pointer)] as u32 as usize + offset as usize;
        let cells = |start: usize, size: u32| start..start + size as usize;
        match code.steps[position] {
            Step::MoveBlock { to, from, size } => self.copy(at(to), at(from), size),
            Step::LoadBlock { to, pointer, offset, size } => {
                self.copy(at(to), via(pointer, offset), size)
            }
            Step::StoreBlock { pointer, offset, from, size } => {
                self.copy(via(pointer, offset), at(from), size)
            }
            Step::Replicate { at: start, mut size, total } => {
                while size < total {
                    self.copy(at(start.plus(size)), at(start), size.min(total - size));
                    size *= 2;
                }
            }
            Step::Begin { at: start, size, birth } => self.begin(cells(at(start), size), birth),
            Step::End { keep } => {
                let callers = self.calls.last().map_or(0, |call| call.variables);
                end_lives(&mut self.owners, &mut self.variables, callers + keep as usize);
            }
            Step::RequireWritten { pointer, offset, size } => {
                let owners = &self.owners[cells(via(pointer, offset), size)];
                require(
                    owners.iter().all(|owner| owner & UNWRITTEN == 0),
                    FaultKind::Uninitialized,
                )?;
            }
            Step::MarkWritten { pointer, offset, size } => {
                let written = cells(via(pointer, offset), size);
                self.owners[written].iter_mut().for_each(|owner| *owner &= !UNWRITTEN);
            }
            Step::Intrinsic { which: Intrinsic::Append, at: args, .. } => {
                let (string, suffix) = (via(args, 0), self.memory[at(args) + 1]);
                self.require_alive(self.memory[at(args)])?;
                require(self.owners[string] & UNWRITTEN == 0, FaultKind::Uninitialized)?;
                self.memory[string] = self.services.join(self.memory[string], suffix)?;
            }
            Step::Intrinsic { which, at: args, range } => {
                self.memory[at(args)] =
                    self.services.perform(which, &self.memory[at(args)..], range)?;
            }
            Step::Heap { op, at: args, stride, longest } => {
                self.heap_operation(op, at(args), stride, longest)?
            }
            Step::Cover => self.reached[position] = true,
            Step::Observe(cell, is_signed) => {
                let bits = self.memory[at(cell)];
                let value = if is_signed { i128::from(bits as i64) } else { bits.into() };
                let [low, high] = self.ranges.entry(code.spans[position]).or_insert([value; 2]);
                (*low, *high) = (value.min(*low), value.max(*high));
            }
            _ => unreachable!("the main loop runs the other steps"),
        }
        Ok(())
    }

    #[inline(always)]
    pub fn read(&self, address: usize) -> u64 {
        match address.checked_sub(HEAP_START) {
            None => self.memory[address],
            Some(position) => self.heap.cells[position],
        }
    }

    #[inline(always)]
    pub fn write(&mut self, address: usize, value: u64) {
        match address.checked_sub(HEAP_START) {
            None => self.memory[address] = value,
            Some(position) => self.heap.cells[position] = value,
        }
    }

    #[inline(always)]
    fn owner(&self, address: usize) -> u32 {
        match address.checked_sub(HEAP_START) {
            None => self.owners[address] & !UNWRITTEN,
            Some(position) => self.heap.owners[position],
        }
    }

    #[inline(always)]
    pub fn require_alive(&self, reference: u64) -> Result<(), Halt> {
        let owner = self.owner(reference as u32 as usize);
        require(u64::from(owner) == reference >> 32, FaultKind::Dangling)
    }

    /// Every loop has a `Jump`, so it is enough to look there and at calls.
    #[inline(always)]
    fn check_steps(&self, steps: u64) -> Result<(), Halt> {
        if steps + self.block_steps > self.limits.steps { Err(Limit::Steps.into()) } else { Ok(()) }
    }

    /// The two ranges may overlap only if the destination starts no later than the source.
    pub fn copy(&mut self, to: usize, from: usize, size: u32) {
        if to.max(from) < HEAP_START {
            self.memory.copy_within(from..from + size as usize, to);
        } else {
            (0..size as usize).for_each(|cell| self.write(to + cell, self.read(from + cell)));
        }
        self.block_steps += u64::from(size / CELLS_PER_STEP);
    }

    fn begin(&mut self, cells: ops::Range<usize>, birth: Birth) {
        self.last_owner = self.last_owner.wrapping_add(2).max(FOR_EVER + 2);
        let was_alive = self.owners[cells.start] != NOBODY;
        let unwritten = if birth == Birth::Uninitialised { UNWRITTEN } else { 0 };
        self.owners[cells.clone()].fill(self.last_owner | unwritten);
        self.block_steps += cells.len() as u64 / u64::from(CELLS_PER_STEP);
        match birth {
            Birth::Temporary if was_alive => {}
            Birth::Temporary => self.temporaries.push(cells),
            _ => self.variables.push(cells),
        }
    }

    #[inline(always)]
    fn call(
        &mut self,
        code: &Code,
        callee: FnId,
        frame: Cell,
        at: &mut Cursor,
    ) -> Result<(), Halt> {
        if self.calls.len() >= self.limits.depth as usize {
            return Err(Limit::Depth.into());
        }
        let (variables, temporaries) = (self.variables.len(), self.temporaries.len());
        self.calls.push(Call {
            return_to: at.next,
            callers_frame: at.frame,
            variables,
            temporaries,
        });
        let routine = code.routines[callee];
        (at.next, at.frame) = (routine.entry as usize, frame.address(at.frame));
        let end = at.frame + routine.frame_size as usize;
        if end > self.memory.len() {
            self.grow(end)?;
        }
        self.check_steps(at.steps)
    }

    #[cold]
    fn grow(&mut self, cells: usize) -> Result<(), Limit> {
        let extra = cells - self.memory.len();
        let allowed = (self.limits.memory / size_of::<u64>() as u64).min(HEAP_START as u64);
        if cells as u64 > allowed
            || self.memory.try_reserve(extra).is_err()
            || self.owners.try_reserve(extra).is_err()
        {
            return Err(Limit::Memory);
        }
        self.memory.resize(cells, 0);
        self.owners.resize(cells, NOBODY);
        Ok(())
    }

    #[inline(always)]
    fn leave(&mut self, from: Cell, size: u32, at: &mut Cursor) -> Result<(), Halt> {
        match size {
            0 => {}
            1 => self.memory[at.frame] = self.memory[from.address(at.frame)],
            _ => self.copy(at.frame, from.address(at.frame), size),
        }
        let call = self.calls.pop().expect("a call is in progress");
        end_lives(&mut self.owners, &mut self.variables, call.variables);
        end_lives(&mut self.owners, &mut self.temporaries, call.temporaries);
        (at.next, at.frame) = (call.return_to, call.callers_frame);
        if self.has_returned() { Err(Halt::Exit(0)) } else { Ok(()) }
    }
}

#[inline(always)]
fn end_lives(owners: &mut [u32], living: &mut Vec<ops::Range<usize>>, keep: usize) {
    if living.len() > keep {
        living.drain(keep..).for_each(|cells| owners[cells].fill(NOBODY));
    }
}
