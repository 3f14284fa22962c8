//! One function as LLVM IR. Value `n` is `%vn`, and the temporaries it needs are `%vn.SOMETHING`.

use super::{cell_type, is_direct, type_name};
use crate::ir::{Block, Call, Callee, Def, Edge, Function, Module, Op, Terminator, Type, Value};
use index_vec::IndexVec;
use std::fmt::{self, Display, Formatter};

pub(super) struct FunctionPrinter<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
}

/// The edges into a block, each with the label of the LLVM block that it leaves.
type Incoming<'a> = Vec<(String, &'a Edge)>;

impl<'a> FunctionPrinter<'a> {
    pub fn write(&self, f: &mut Formatter) -> fmt::Result {
        let function = self.function;
        let params = list(function.params(), |param| {
            let ty = function.ty(param);
            format!("{} {}{}", type_name(ty), extension(ty), self.name(param))
        });
        let attribute = if let [ty] = function.results[..] { extension(ty) } else { "" };
        let (result, name) = (result_type(&function.results), &function.name);
        writeln!(f, "\ndefine internal {attribute}{result} @rx.{name}({params}) nounwind {{\nb0:")?;
        for (slot, data) in function.slots.iter_enumerated() {
            writeln!(
                f,
                "  %s{} = alloca [{} x i8], align {}",
                slot.index(),
                data.size,
                data.align
            )?;
        }
        for (block, incoming) in self.incoming_edges().iter_enumerated() {
            if block != Function::ENTRY {
                if incoming.is_empty() {
                    continue;
                }
                writeln!(f, "b{}:", block.index())?;
                self.phis(f, block, incoming)?;
            }
            for &inst in &function[block].insts {
                self.inst(f, inst)?;
            }
            self.terminator(f, block)?;
        }
        writeln!(f, "}}")
    }

    /// The edges that leave reachable blocks, by destination.
    fn incoming_edges(&self) -> IndexVec<Block, Incoming<'a>> {
        let function = self.function;
        let mut incoming: IndexVec<Block, Incoming<'a>> = function.block_table(Vec::new());
        let mut pending = vec![Function::ENTRY];
        while let Some(block) = pending.pop() {
            let end = &function[block].end;
            for (position, edge) in end.edges().iter().enumerate() {
                if incoming[edge.block].is_empty() {
                    pending.push(edge.block);
                }
                let suffix = if position == 1 && needs_detour(end) { ".else" } else { "" };
                incoming[edge.block].push((format!("%b{}{suffix}", block.index()), edge));
            }
        }
        incoming
    }

    fn phis(&self, f: &mut Formatter, block: Block, incoming: &[(String, &Edge)]) -> fmt::Result {
        for (position, &param) in self.function[block].params.iter().enumerate() {
            write!(f, "  {} = phi {}", self.name(param), type_name(self.function.ty(param)))?;
            for (count, (from, edge)) in incoming.iter().enumerate() {
                let comma = if count == 0 { "" } else { "," };
                write!(f, "{comma} [ {}, {from} ]", self.name(edge.args[position]))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn terminator(&self, f: &mut Formatter, block: Block) -> fmt::Result {
        let (end, here) = (&self.function[block].end, block.index());
        match end {
            Terminator::Jump(edge) => writeln!(f, "  br label %b{}", edge.block.index()),
            Terminator::Branch(condition, [yes, no]) => {
                write!(f, "  br {}, label %b{}, ", self.typed(*condition), yes.block.index())?;
                if needs_detour(end) {
                    write!(f, "label %b{here}.else\nb{here}.else:\n  br ")?;
                }
                writeln!(f, "label %b{}", no.block.index())
            }
            Terminator::Return(results) => match results[..] {
                [] => writeln!(f, "  ret void"),
                [only] => writeln!(f, "  ret {}", self.typed(only)),
                [first, second, ..] => {
                    let (first, second) = (self.typed(first), self.typed(second));
                    let pair = result_type(&self.function.results);
                    writeln!(f, "  %r{here}.half = insertvalue {pair} poison, {first}, 0")?;
                    writeln!(f, "  %r{here} = insertvalue {pair} %r{here}.half, {second}, 1")?;
                    writeln!(f, "  ret {pair} %r{here}")
                }
            },
            Terminator::Unreachable => writeln!(f, "  unreachable"),
        }
    }

    fn inst(&self, f: &mut Formatter, inst: Value) -> fmt::Result {
        let (v, word) = (self.name(inst), self.word());
        match self.function[inst] {
            Def::Op(op, args) => self.operator(f, inst, op, args),
            Def::Offset([address, bytes]) => {
                let (address, bytes) = (self.typed(address), self.typed(bytes));
                writeln!(f, "  {v} = getelementptr i8, {address}, {bytes}")
            }
            Def::Element { base, index, stride, .. } => {
                let (base, index) = (self.typed(base), self.typed(index));
                writeln!(f, "  {v} = getelementptr inbounds [{stride} x i8], {base}, {index}")
            }
            Def::SameAddress([a, b]) => {
                writeln!(f, "  {v} = icmp eq {}, {}", self.typed(a), self.name(b))
            }
            Def::Load { address, offset } => {
                let (ty, place) = (self.function.ty(inst), self.place(f, inst, address, offset)?);
                if ty == Type::Bool {
                    writeln!(f, "  {v}.byte = load i8, {place}, align 1")?;
                    return writeln!(f, "  {v} = trunc i8 {v}.byte to i1");
                }
                writeln!(f, "  {v} = load {}, {place}, align {}", cell_type(ty), self.size(inst))
            }
            Def::Store { address, offset, value } => {
                let place = self.place(f, inst, address, offset)?;
                let cell = self.cell(f, inst, value)?;
                writeln!(f, "  store {cell}, {place}, align {}", self.size(value))
            }
            Def::Fill { address, value, count } => self.fill(f, inst, address, value, count),
            Def::Copy(ref copy) => {
                let (to, from) = (self.name(copy.to), self.name(copy.from));
                let (size, align) = (copy.size, copy.align);
                write!(f, "  call void @llvm.memcpy.p0.p0.{word}(ptr align {align} {to}, ")?;
                writeln!(f, "ptr align {align} {from}, {word} {size}, i1 false)")
            }
            Def::Call(ref call) => self.call(f, inst, call),
            ref other => unreachable!("{other:?} is not an instruction"),
        }
    }

    fn operator(&self, f: &mut Formatter, inst: Value, op: Op, args: [Value; 3]) -> fmt::Result {
        let (v, a, b) = (self.name(inst), self.typed(args[0]), self.name(args[1]));
        let ty = self.function.ty(inst);
        let (name, t, bits) = (op.name(), type_name(ty), ty.bits());
        match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => {
                writeln!(f, "  {v} = {name} {a}, {b}")
            }
            Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem => writeln!(f, "  {v} = {name} {a}, {b}"),
            Op::Smulh | Op::Umulh => {
                let (widen, wide) = (if op == Op::Smulh { "sext" } else { "zext" }, 2 * bits);
                writeln!(f, "  {v}.a = {widen} {a} to i{wide}")?;
                writeln!(f, "  {v}.b = {widen} {t} {b} to i{wide}")?;
                writeln!(f, "  {v}.product = mul i{wide} {v}.a, {v}.b")?;
                writeln!(f, "  {v}.high = lshr i{wide} {v}.product, {bits}")?;
                writeln!(f, "  {v} = trunc i{wide} {v}.high to {t}")
            }
            Op::Shl | Op::Lshr | Op::Ashr => {
                writeln!(f, "  {v}.count = and {t} {b}, {}", bits - 1)?;
                writeln!(f, "  {v} = {name} {a}, {v}.count")
            }
            Op::Eq | Op::Ne | Op::Slt | Op::Sle | Op::Ult | Op::Ule => {
                writeln!(f, "  {v} = icmp {name} {a}, {b}")
            }
            Op::Select => writeln!(f, "  {v} = select {a}, {t} {b}, {}", self.typed(args[2])),
            Op::Clz => writeln!(f, "  {v} = call {t} @llvm.ctlz.{t}({a}, i1 false)"),
            Op::Ctz => writeln!(f, "  {v} = call {t} @llvm.cttz.{t}({a}, i1 false)"),
            Op::Popcnt => writeln!(f, "  {v} = call {t} @llvm.ctpop.{t}({a})"),
            Op::Sext | Op::Zext | Op::Trunc => writeln!(f, "  {v} = {name} {a} to {t}"),
            Op::FromBool => writeln!(f, "  {v} = zext {a} to {t}"),
        }
    }

    fn fill(
        &self,
        f: &mut Formatter,
        inst: Value,
        address: Value,
        value: Value,
        count: u32,
    ) -> fmt::Result {
        let (to, word, ty) = (self.name(address), self.word(), self.function.ty(value));
        let byte = match self.function.as_constant(value) {
            _ if ty == Type::Bool => self.cell(f, inst, value)?,
            Some(number @ (0 | -1)) => format!("i8 {number}"),
            _ => {
                let (t, cell) = (type_name(ty), self.typed(value));
                return writeln!(f, "  call void @rt.fill.{t}(ptr {to}, {cell}, {word} {count})");
            }
        };
        let align = self.size(value);
        write!(f, "  call void @llvm.memset.p0.{word}(ptr align {align} {to}, {byte}, ")?;
        writeln!(f, "{word} {}, i1 false)", u64::from(count) * u64::from(align))
    }

    fn call(&self, f: &mut Formatter, inst: Value, call: &Call) -> fmt::Result {
        let (prefix, name, result) = match call.callee {
            Callee::Function(id) => {
                let callee = &self.module.functions[id];
                ("rx.", callee.name.as_str(), result_type(&callee.results))
            }
            Callee::Builtin(builtin) => {
                let result = type_name(builtin.result(self.module.xlen)).to_owned();
                (if is_direct(builtin) { "" } else { "rt." }, builtin.name(), result)
            }
        };
        let (v, args) = (self.name(inst), list(&call.args, |arg| self.typed(arg).to_string()));
        let text = format!("call {result} @{prefix}{name}({args})");
        match call.second {
            Some(second) => {
                writeln!(f, "  {v}.pair = {text}")?;
                writeln!(f, "  {v} = extractvalue {result} {v}.pair, 0")?;
                writeln!(f, "  {} = extractvalue {result} {v}.pair, 1", self.name(second))
            }
            None if result == "void" => writeln!(f, "  {text}"),
            None => writeln!(f, "  {v} = {text}"),
        }
    }

    /// Computes `address + offset` for the access `inst`, and gives it as a typed operand.
    fn place(
        &self,
        f: &mut Formatter,
        inst: Value,
        address: Value,
        offset: i32,
    ) -> Result<String, fmt::Error> {
        let (v, address) = (self.name(inst), self.typed(address));
        if offset == 0 {
            return Ok(address.to_string());
        }
        writeln!(f, "  {v}.place = getelementptr i8, {address}, {} {offset}", self.word())?;
        Ok(format!("ptr {v}.place"))
    }

    /// Converts `value` to the form it has in memory, and gives that as a typed operand.
    fn cell(&self, f: &mut Formatter, inst: Value, value: Value) -> Result<String, fmt::Error> {
        let (v, operand) = (self.name(inst), self.typed(value));
        if self.function.ty(value) != Type::Bool {
            return Ok(operand.to_string());
        }
        writeln!(f, "  {v}.byte = zext {operand} to i8")?;
        Ok(format!("i8 {v}.byte"))
    }

    fn word(&self) -> &'static str {
        type_name(self.module.xlen.word())
    }

    fn size(&self, value: Value) -> u32 {
        self.function.ty(value).size(self.module.xlen)
    }

    fn name(&self, value: Value) -> Operand<'a> {
        Operand { function: self.function, value, is_typed: false }
    }

    fn typed(&self, value: Value) -> Operand<'a> {
        Operand { function: self.function, value, is_typed: true }
    }
}

struct Operand<'a> {
    function: &'a Function,
    value: Value,
    is_typed: bool,
}

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let ty = self.function.ty(self.value);
        if self.is_typed {
            write!(f, "{} ", type_name(ty))?;
        }
        match self.function[self.value] {
            Def::Const(_) if ty == Type::Ptr => f.write_str("null"),
            Def::Const(number) if ty == Type::Bool => write!(f, "{}", number != 0),
            Def::Const(number) => write!(f, "{number}"),
            Def::SlotAddress(slot) => write!(f, "%s{}", slot.index()),
            Def::DataAddress(data) => write!(f, "@data.{}", data.index()),
            _ => write!(f, "%v{}", self.value.index()),
        }
    }
}

/// A phi cannot tell two edges from one block apart, so the second goes through a block of its own.
fn needs_detour(end: &Terminator) -> bool {
    matches!(end, Terminator::Branch(_, [yes, no]) if yes.block == no.block)
}

/// How a register holds a narrow argument or result, as an attribute with a space after it.
fn extension(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "zeroext ",
        Type::I32 => "signext ",
        _ => "",
    }
}

pub(super) fn result_type(results: &[Type]) -> String {
    match *results {
        [] => "void".to_owned(),
        [only] => type_name(only).to_owned(),
        [first, second, ..] => format!("{{ {}, {} }}", type_name(first), type_name(second)),
    }
}

fn list(values: &[Value], show: impl Fn(Value) -> String) -> String {
    values.iter().copied().map(show).collect::<Vec<String>>().join(", ")
}
