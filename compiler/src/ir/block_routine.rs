//! Functions that copy or fill a number of bytes which is known only at run time. The pass
//! `outline-moves` defines them, and a back end that has better ones knows them by their names.

use super::{BlockCopy, Def, Edge, Function, Op, Terminator, Type};
use crate::target::Xlen;

/// A keyword, so that no function of a source gets such a name.
const PREFIX: &str = "loop.";

/// Each takes the lowest address of the destination, the source, and a positive number of bytes.
#[derive(Clone, Copy)]
pub enum BlockRoutine {
    /// Copies from the lowest address of a source, one element after the other.
    Copy { size: u32, align: u32, descends: bool },
    /// Stores a value in each cell.
    Fill(Type),
}

impl BlockRoutine {
    pub fn name(self) -> String {
        match self {
            BlockRoutine::Copy { size, align, descends } => {
                format!("{PREFIX}{}.{size}.{align}", if descends { "moveDown" } else { "moveUp" })
            }
            BlockRoutine::Fill(Type::Bool) => format!("{PREFIX}fill1.bool"),
            BlockRoutine::Fill(ty) => format!("{PREFIX}fillWords.{}", ty.name()),
        }
    }

    /// If this is the name of a block routine, that of the runtime's routine which does the same.
    pub fn equivalent(name: &str) -> Option<&str> {
        name.strip_prefix(PREFIX)?.split('.').next()
    }

    pub fn define(self, xlen: Xlen) -> Function {
        let (source, size, descends) = match self {
            BlockRoutine::Copy { size, descends, .. } => (Type::Ptr, size, descends),
            BlockRoutine::Fill(ty) => (ty, ty.size(xlen), false),
        };
        let word = xlen.word();
        let mut function = Function::new(self.name(), &[Type::Ptr, source, word], &[]);
        let [to, source, bytes] = [0, 1, 2].map(|nth| function.params()[nth]);
        let [body, done] = [function.add_block(), function.add_block()];
        let (zero, distance) = (function.constant(word, 0), function.constant(word, size.into()));
        let (start, step, end) =
            if descends { (bytes, Op::Sub, zero) } else { (zero, Op::Add, bytes) };
        function[Function::ENTRY].end = Terminator::Jump(Edge::new(body, &[start]));

        let edge = function.add_param(body, word);
        let next = function.append_op(body, step, &[edge, distance], word);
        let at = if descends { next } else { edge };
        let to = function.append(body, Def::Offset([to, at]), Type::Ptr);
        let write = match self {
            BlockRoutine::Copy { align, .. } => {
                let from = function.append(body, Def::Offset([source, at]), Type::Ptr);
                Def::Copy(Box::new(BlockCopy { to, from, size, align, cells: Vec::new() }))
            }
            BlockRoutine::Fill(_) => Def::Store { address: to, offset: 0, value: source },
        };
        function.append(body, write, Type::Void);
        let goes_on = function.append_op(body, Op::Ne, &[next, end], Type::Bool);
        function[body].end =
            Terminator::Branch(goes_on, [Edge::new(body, &[next]), Edge::new(done, &[])]);
        function[done].end = Terminator::Return(Default::default());
        function
    }
}
