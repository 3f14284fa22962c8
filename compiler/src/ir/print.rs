//! The text form of the IR. Values are numbered as they appear, so equal code prints equally.

use super::{
    Block, BlockCopy, Callee, Data, Def, Edge, Function, Initial, Module, Terminator, Type, Value,
};
use index_vec::IndexVec;
use std::fmt::{self, Display, Formatter};

/// The version of the text form, which its first line states.
pub(super) const FORMAT_VERSION: u32 = 1;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "rxir {FORMAT_VERSION} rv{}", self.xlen.bits())?;
        if !self.data.is_empty() {
            writeln!(f)?;
        }
        for (id, data) in self.data.iter_enumerated() {
            writeln!(f, "data @{} = {data}", id.index())?;
        }
        self.functions.iter().try_for_each(|function| write!(f, "\n{}", self.listing(function)))
    }
}

impl Display for Data {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Data::Text(text) => write!(f, "text \"{}\"", text.escape_ascii()),
            Data::Cells { size, cells } => {
                let cells = list(cells.iter().map(|(offset, initial)| match *initial {
                    Initial::Scalar(ty, number) => format!("{offset}: {}", ty.literal(number)),
                    Initial::Address(data) => format!("{offset}: @{}", data.index()),
                }));
                write!(f, "size {size} {{{cells}}}")
            }
        }
    }
}

impl Type {
    /// A canonical constant of this type, as IR text spells it.
    pub(crate) fn literal(self, number: i64) -> String {
        match (self, number) {
            (Type::Bool, 0 | 1) => (number == 1).to_string(),
            (Type::Ptr, 0) => "null".to_owned(),
            _ => format!("{number}{}", self.name()),
        }
    }
}

impl Module {
    /// The text of a function whose callees are in this module.
    pub(crate) fn listing<'a>(&'a self, function: &'a Function) -> Listing<'a> {
        let mut numbers = function.value_table(None);
        let mut count = 0;
        let mut number = |value: Value| {
            if function.ty(value) != Type::Void && !function[value].is_gone() {
                numbers[value] = Some(count);
                count += 1;
            }
        };
        for block in &function.blocks {
            block.params.iter().copied().for_each(&mut number);
            for &inst in &block.insts {
                number(inst);
                function.second_result(inst).into_iter().for_each(&mut number);
            }
        }
        Listing { module: self, function, numbers }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// The text of one function, and of its parts. The function need not be tidy or well typed.
pub(crate) struct Listing<'a> {
    module: &'a Module,
    function: &'a Function,
    numbers: IndexVec<Value, Option<u32>>,
}

impl Listing<'_> {
    /// A value as an operand.
    pub fn value(&self, value: Value) -> String {
        let value = self.function.resolve(value);
        match (&self.function[value], self.numbers[value]) {
            (Def::Const(number), _) => self.function.ty(value).literal(*number),
            (Def::SlotAddress(slot), _) => format!("s{}", slot.index()),
            (Def::DataAddress(data), _) => format!("@{}", data.index()),
            (_, Some(number)) => format!("v{number}"),
            (_, None) => format!("undefined{}", value.index()),
        }
    }

    /// The line of an instruction.
    pub fn inst(&self, inst: Value) -> String {
        let operation = self.operation(inst);
        if self.function.ty(inst) == Type::Void {
            return operation;
        }
        let results: Vec<Value> =
            std::iter::once(inst).chain(self.function.second_result(inst)).collect();
        format!("{} = {operation}", self.declarations(&results))
    }

    /// The last line of a block.
    pub fn end(&self, block: Block) -> String {
        match &self.function[block].end {
            Terminator::Jump(edge) => format!("jump {}", self.edge(edge)),
            Terminator::Branch(condition, [yes, no]) => {
                format!("branch {}, {}, {}", self.value(*condition), self.edge(yes), self.edge(no))
            }
            Terminator::Return(results) if results.is_empty() => "return".to_owned(),
            Terminator::Return(results) => format!("return {}", self.values(results)),
            Terminator::Unreachable => "unreachable".to_owned(),
        }
    }

    fn operation(&self, inst: Value) -> String {
        match self.function[inst] {
            Def::Op(op, args) => format!("{} {}", op.name(), self.values(&args[..op.arity()])),
            Def::Offset(args) => format!("offset {}", self.values(&args)),
            Def::SameAddress(args) => format!("same_address {}", self.values(&args)),
            Def::Element { base, index, stride, count } => {
                format!("element {}, stride {stride}, count {count}", self.values(&[base, index]))
            }
            Def::Load { address, offset } => format!("load {}", self.place(address, offset)),
            Def::Store { address, offset, value } => {
                format!("store {}, {}", self.place(address, offset), self.value(value))
            }
            Def::Fill { address, value, count } => {
                format!("fill {}, count {count}", self.values(&[address, value]))
            }
            Def::Copy(ref copy) => self.copy(copy),
            Def::Call(ref call) => {
                format!("{}({})", self.callee(call.callee), self.values(&call.args))
            }
            _ => self.value(inst),
        }
    }

    fn copy(&self, copy: &BlockCopy) -> String {
        let BlockCopy { to, from, size, align, cells } = copy;
        let head = format!("copy {}, size {size}, align {align}", self.values(&[*to, *from]));
        if cells.is_empty() {
            return head;
        }
        let cells = list(cells.iter().map(|cell| format!("{}: {}", cell.offset, cell.ty.name())));
        format!("{head} {{{cells}}}")
    }

    fn callee(&self, callee: Callee) -> String {
        match callee {
            Callee::Builtin(builtin) => format!("builtin {}", builtin.name()),
            Callee::Function(id) => match self.module.functions.get(id) {
                Some(function) => format!("call {}", function.name),
                None => format!("call undefined{}", id.index()),
            },
        }
    }

    fn place(&self, address: Value, offset: i32) -> String {
        match offset {
            0 => self.value(address),
            _ => format!("{}{offset:+}", self.value(address)),
        }
    }

    fn edge(&self, edge: &Edge) -> String {
        if edge.args.is_empty() {
            return format!("b{}", edge.block.index());
        }
        format!("b{}({})", edge.block.index(), self.values(&edge.args))
    }

    fn values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn declarations(&self, values: &[Value]) -> String {
        list(values.iter().map(|&v| format!("{}: {}", self.value(v), self.function.ty(v).name())))
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let function = self.function;
        write!(f, "fn {}({})", function.name, self.declarations(function.params()))?;
        if !function.results.is_empty() {
            write!(f, " -> {}", list(function.results.iter().map(|ty| ty.name().to_owned())))?;
        }
        writeln!(f, " {{")?;
        for (id, slot) in function.slots.iter_enumerated() {
            writeln!(f, "    slot s{}, size {}, align {}", id.index(), slot.size, slot.align)?;
        }
        for (id, block) in function.blocks.iter_enumerated() {
            match id.index() {
                0 => {}
                number if block.params.is_empty() => writeln!(f, "b{number}:")?,
                number => writeln!(f, "b{number}({}):", self.declarations(&block.params))?,
            }
            for &inst in block.insts.iter().filter(|&&inst| !function[inst].is_gone()) {
                writeln!(f, "    {}", self.inst(inst))?;
            }
            writeln!(f, "    {}", self.end(id))?;
        }
        writeln!(f, "}}")
    }
}
