//! Where the back end has put things, for whoever proves its work. The proof believes none of it.

use super::alignment::{Residue, Residues};
use super::convention::Convention;
use super::frame::Frame;
use super::layout::{Exit, Piece};
use super::located::Located;
use super::program::{Owner, Program};
use crate::ir::{Block, DataId, FuncId, Function, Slot, Terminator, Type, Value};
use index_vec::IndexVec;
use std::ops::Range;

/// The layout of one executable.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Map {
    /// For each function of the module.
    pub functions: IndexVec<FuncId, FunctionMap>,
    /// The routines of the runtime that are linked.
    pub routines: Vec<RoutineMap>,
    /// The address of each constant object.
    pub data: IndexVec<DataId, u64>,
}

/// The code of one function. Blocks are numbered as after [`Function::tidy`], and offsets count from
/// `sp` as it is at the entry.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FunctionMap {
    /// Its addresses.
    pub code: Range<u64>,
    /// The mask of the registers that a call may change.
    pub clobbers: u32,
    /// The positions of the arguments that travel in an `s` register, and its number.
    pub anchors: Vec<(usize, usize)>,
    /// The bytes of its frame.
    pub frame: u32,
    /// The offset of each slot that is used.
    pub slots: Vec<(Slot, i64)>,
    /// Each address at which the code of a block starts. There may be several.
    pub starts: Vec<(u64, Block)>,
    /// Where each parameter of a block is when that starts, unless nothing reads it.
    pub homes: Vec<(Value, Home)>,
    /// Parameters, of the function or of a block, that always have this remainder modulo 8.
    pub residues: Vec<(Value, u8)>,
}

/// A routine of the runtime.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RoutineMap {
    /// Its name in the runtime's source.
    pub name: &'static str,
    /// Its addresses.
    pub code: Range<u64>,
    /// The mask of the registers that a call may change.
    pub clobbers: u32,
}

/// What holds one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    /// The register of this number.
    Register(usize),
    /// The memory at this offset.
    Stack(i64),
}

/// A function as it was given, and what the stages have made of it.
pub(super) struct Stages<'a> {
    pub function: &'a Function,
    pub prepared: &'a Function,
    pub parameters: Option<&'a [Residue]>,
    pub located: &'a Located,
    pub frame: &'a Frame,
    pub pieces: &'a [Piece],
    /// The position in the finished code of each copy of a piece.
    pub starts: &'a [(usize, usize)],
}

impl FunctionMap {
    pub(super) fn follow(&mut self, convention: &Convention) {
        self.clobbers = convention.clobbers;
        self.anchors = convention.anchors.iter().map(|(nth, reg)| (nth, reg.index())).collect();
    }

    /// Until the program is linked, `starts` has positions of instructions.
    pub(super) fn new(stages: &Stages) -> FunctionMap {
        let Stages { prepared, frame, .. } = stages;
        let mut original = stages.function.clone();
        original.tidy();
        let origins = origins(&original, prepared);
        let residues = stages.parameters.map(|it| Residues::new(prepared, it));
        let mut map = FunctionMap {
            frame: frame.size as u32,
            slots: frame.slots().collect(),
            starts: starts(stages, &origins),
            ..FunctionMap::default()
        };
        for (block, _) in origins.iter_enumerated().filter(|it| it.1.is_some()) {
            for (&param, home) in
                prepared[block].params.iter().zip(&stages.located.blocks[block].params)
            {
                map.homes.extend(home.map(|it| (param, frame.home(it))));
                if let Some(Residue::Known(residue)) =
                    residues.as_ref().map(|it| it.of(prepared, param))
                    && matches!(prepared.ty(param), Type::Ptr | Type::I64)
                {
                    map.residues.push((param, residue));
                }
            }
        }
        map
    }
}

/// The block that each prepared one is, or is a copy of. An added preheader has none.
fn origins(original: &Function, prepared: &Function) -> IndexVec<Block, Option<Block>> {
    let [was_header, is_header] = [original, prepared].map(|function| {
        let mut is_header = function.block_table(false);
        for (from, block) in function.blocks.iter_enumerated() {
            block.end.edges().iter().for_each(|edge| is_header[edge.block] |= edge.block <= from);
        }
        is_header
    });
    let mut origins = prepared.block_table(None);
    let mut pending = vec![[Function::ENTRY; 2]];
    while let Some([old, mut new]) = pending.pop() {
        if let Terminator::Jump(edge) = &prepared[new].end
            && was_header[old]
            && !is_header[new]
        {
            new = edge.block;
        }
        if origins[new].replace(old).is_none() {
            let edges = original[old].end.edges().iter().zip(prepared[new].end.edges());
            pending.extend(edges.map(|(old, new)| [old.block, new.block]));
        }
    }
    origins
}

/// A piece that only jumps also starts wherever its target does.
fn starts(stages: &Stages, origins: &IndexVec<Block, Option<Block>>) -> Vec<(u64, Block)> {
    let mut jumpers = vec![Vec::new(); stages.pieces.len()];
    for (id, piece) in stages.pieces.iter().enumerate().filter(|it| it.1.insts.is_empty()) {
        if let Exit::Jump((target, _)) = piece.exit {
            jumpers[target].push(id);
        }
    }
    let mut starts = Vec::new();
    for &(position, first) in stages.starts {
        let mut pending = vec![first];
        while let Some(piece) = pending.pop() {
            starts
                .extend(origins.raw.get(piece).copied().flatten().map(|it| (position as u64, it)));
            pending.extend(jumpers[piece].iter().filter(|&&it| it != first));
        }
    }
    starts
}

impl Map {
    pub(super) fn new(program: &Program, mut functions: IndexVec<FuncId, FunctionMap>) -> Map {
        let [text, constants, _] = program.sections().map(|it| u64::from(it.address));
        let address = |position: usize| text + u64::from(program.offsets[position]);
        let mut routines = Vec::new();
        for (nth, piece) in program.pieces.iter().enumerate() {
            let code = address(piece.insts.start)..address(piece.insts.end);
            if let Owner::Helper(helper) = piece.owner {
                routines.push(RoutineMap {
                    name: helper.name(),
                    code,
                    clobbers: helper.clobbers(),
                });
            } else {
                let starts = functions[nth].starts.iter_mut();
                starts.for_each(|it| it.0 = address(piece.insts.start + it.0 as usize));
                functions[nth].code = code;
            }
        }
        let data = program.constants.starts.iter().map(|&it| constants + u64::from(it)).collect();
        Map { functions, routines, data }
    }
}
