//! Every read and write of a function, and whether two of them can touch the same bytes.
//!
//! Rx has no borrow checker, so nothing here comes from `&mut`: any two parameters may overlap.

use super::effects::ModuleEffects;
use super::objects::{Object, Objects};
use super::place::{Place, Span};
use crate::ir::{Block, Builtin, Callee, Def, Function, Type, Value};
use crate::target::Xlen;
use std::ops::Range;
use std::rc::Rc;

/// One thing that an instruction does to memory. A copy or a call does several, reads first.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The load, store, fill, copy or call.
    pub inst: Value,
    pub(crate) kind: Kind,
    pub(crate) object: Object,
    pub(crate) place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Load(Type),
    /// Of this value.
    Store(Type, Value),
    /// With this value.
    Fill(Type, Value),
    /// The destination of a copy.
    Overwrite,
    MayRead,
    MayWrite,
}

impl Access {
    /// Whether it may write. If not, it reads.
    pub fn writes(&self) -> bool {
        !matches!(self.kind, Kind::Load(_) | Kind::MayRead)
    }

    /// Whether it writes every byte of its place.
    pub fn surely_writes(&self) -> bool {
        self.writes() && self.kind != Kind::MayWrite
    }

    /// The type of the cells that it reads or writes, if they all have one.
    pub(crate) fn cell_type(&self) -> Option<Type> {
        match self.kind {
            Kind::Load(ty) | Kind::Store(ty, _) | Kind::Fill(ty, _) => Some(ty),
            _ => None,
        }
    }

    /// The slot, if it reaches a known one.
    pub(crate) fn slot(&self) -> Option<crate::ir::Slot> {
        match self.object {
            Object::Slot(slot) => Some(slot),
            _ => None,
        }
    }
}

/// The accesses of one function, from [`Effects::memory`](super::effects::Effects::memory).
#[derive(Clone)]
pub struct Memory {
    pub(crate) objects: Objects,
    /// In the order of blocks and instructions.
    pub(crate) accesses: Vec<Access>,
    block_starts: Vec<u32>,
    /// The blocks that hold a call which may end the program, in ascending order.
    pub(crate) exiting_blocks: Vec<Block>,
    pub(crate) is_observable: bool,
    pub(crate) allocates: bool,
    xlen: Xlen,
}

impl Memory {
    pub(crate) fn new(function: &Function, effects: &ModuleEffects) -> Memory {
        let mut memory = Memory {
            objects: Objects::new(function, effects),
            accesses: Vec::new(),
            block_starts: Vec::with_capacity(function.blocks.len() + 1),
            exiting_blocks: Vec::new(),
            is_observable: false,
            allocates: false,
            xlen: effects.xlen,
        };
        for (block, data) in function.blocks.iter_enumerated() {
            memory.block_starts.push(memory.accesses.len() as u32);
            for &inst in data.insts.iter().filter(|&&inst| !function[inst].is_pure()) {
                memory.record(function, effects, block, inst);
            }
        }
        memory.block_starts.push(memory.accesses.len() as u32);
        memory
    }

    fn record(&mut self, function: &Function, effects: &ModuleEffects, block: Block, inst: Value) {
        let xlen = self.xlen;
        let mut add = |kind, address: Value, bytes| {
            let object = self.objects.of(function, address).unwrap_or(Object::Unknown);
            self.accesses.push(Access {
                inst,
                kind,
                object,
                place: Place::new(function, address, bytes),
            });
        };
        match &function[inst] {
            &Def::Load { address, offset } => {
                let ty = function.ty(inst);
                add(Kind::Load(ty), address, Span::new(offset.into(), ty.size(xlen)));
            }
            &Def::Store { address, offset, value } => {
                let ty = function.ty(value);
                add(Kind::Store(ty, value), address, Span::new(offset.into(), ty.size(xlen)));
            }
            &Def::Fill { address, value, count } => {
                let ty = function.ty(value);
                add(
                    Kind::Fill(ty, value),
                    address,
                    Span::new(0, count.saturating_mul(ty.size(xlen))),
                );
            }
            Def::Copy(copy) => {
                add(Kind::MayRead, copy.from, Span::new(0, copy.size));
                add(Kind::Overwrite, copy.to, Span::new(0, copy.size));
            }
            Def::Call(call) => {
                let (is_observable, may_exit) = match call.callee {
                    Callee::Builtin(Builtin::Allocate) => {
                        if function.as_constant(call.args[2]) != Some(0) {
                            add(Kind::MayRead, call.args[1], Span::ANY);
                        }
                        self.allocates = true;
                        (false, false)
                    }
                    Callee::Builtin(builtin) => (builtin.is_observable(), builtin == Builtin::Exit),
                    Callee::Function(callee) => {
                        let summary = &effects.summaries[callee];
                        for (nth, kind) in [Kind::MayRead, Kind::MayWrite].into_iter().enumerate() {
                            for (&argument, param) in call.args.iter().zip(&summary.params) {
                                param.touched[nth]
                                    .into_iter()
                                    .for_each(|bytes| add(kind, argument, bytes));
                            }
                            if summary.touches_unknown[nth] {
                                // The call's own value stands for an address that is unknown.
                                add(kind, inst, Span::ANY);
                            }
                        }
                        self.allocates |= summary.allocates;
                        (summary.is_observable, summary.may_exit)
                    }
                };
                self.is_observable |= is_observable;
                self.exiting_blocks.extend(may_exit.then_some(block));
            }
            _ => {}
        }
    }

    /// Takes the address of a load or store apart again, after values in it have been replaced.
    pub(crate) fn refresh(self: &mut Rc<Self>, function: &Function, position: usize) {
        let access = &self.accesses[position];
        if let Def::Load { address, offset } | Def::Store { address, offset, .. } =
            function[access.inst]
            && let Some(ty) = access.cell_type()
            && access.place.values().any(|value| function[value].is_gone())
        {
            let bytes = Span::new(offset.into(), ty.size(self.xlen));
            Rc::make_mut(self).accesses[position].place = Place::new(function, address, bytes);
        }
    }

    /// The positions in `accesses` of those of a block.
    #[inline]
    pub(crate) fn range(&self, block: Block) -> Range<usize> {
        self.block_starts[block.index()] as usize..self.block_starts[block.index() + 1] as usize
    }

    /// The accesses of a block, in order.
    #[inline]
    pub fn of(&self, block: Block) -> &[Access] {
        &self.accesses[self.range(block)]
    }

    /// Whether the block holds a call that may end the program.
    pub fn may_exit_in(&self, block: Block) -> bool {
        self.exiting_blocks.binary_search(&block).is_ok()
    }

    /// Whether the two can share a byte, given that each value means the same in both.
    #[inline]
    pub fn may_overlap(&self, first: &Access, second: &Access) -> bool {
        self.objects.may_be_same(first.object, second.object)
            && (first.place.root != second.place.root || !first.place.misses(&second.place))
    }

    /// Whether `read` can see what `write` wrote. A load of another type would fault instead.
    #[inline]
    pub fn may_feed(&self, write: &Access, read: &Access) -> bool {
        let types_differ = write.cell_type().zip(read.cell_type()).is_some_and(|(a, b)| a != b);
        write.writes() && !types_differ && self.may_overlap(write, read)
    }
}
