//! Reads one function. A first sweep declares its blocks, slots and values, so that the second
//! can resolve any name wherever it stands.

use super::Globals;
use super::line::{Line, Parsed};
use crate::ir::{
    Block, BlockCopy, Builtin, Call, Callee, Cell, Def, Edge, Function, Legend, Op, Terminator,
    Type, Value, Variable,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// `signature` stands at the name, and the last of `lines` is the closing brace.
pub(super) fn function<'a>(
    mut signature: Line<'a>,
    lines: &[Line<'a>],
    globals: &Globals,
) -> Parsed<Function> {
    let function = Function::new(signature.take().to_owned(), &[], &[]);
    let (values, blocks, legend) = Default::default();
    let mut reader = Reader { globals, function, values, blocks, legend };
    reader.legend.mark(0, "the first block".to_owned());
    reader.signature(signature)?;
    for statement in reader.declare_all(lines)? {
        reader.define(statement)?;
    }
    reader.function.legend = Some(reader.legend.into());
    Ok(reader.function)
}

/// A line that has been read up to its operation.
enum Statement<'a> {
    Inst { line: Line<'a>, inst: Value, second: Option<Value> },
    End { line: Line<'a>, block: Block },
}

struct Reader<'a, 'globals> {
    globals: &'globals Globals<'globals>,
    function: Function,
    values: FxHashMap<&'a str, Value>,
    blocks: FxHashMap<&'a str, Block>,
    legend: Legend,
}

/// `name:` or `name(`, as opposed to `name: type = ...` and to an operation.
fn is_label(mut line: Line) -> bool {
    line.take();
    line.eat("(") || line.eat(":") && line.at_end()
}

fn has_results(mut line: Line) -> bool {
    line.take();
    matches!(line.peek(), ":" | "=")
}

impl<'a> Reader<'a, '_> {
    fn signature(&mut self, mut line: Line<'a>) -> Parsed<()> {
        line.expect("(")?;
        self.params(&mut line, Function::ENTRY)?;
        if line.eat("->") {
            self.function.results = line.list("{", Line::ty)?.into();
        } else {
            line.expect("{")?;
        }
        line.finish()
    }

    fn declare_all(&mut self, lines: &[Line<'a>]) -> Parsed<Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        let mut open = Some(Function::ENTRY);
        for mut line in lines.iter().copied() {
            let closes = line.peek() == "}";
            match open {
                Some(_) if closes || is_label(line) => {
                    return Err(line.expected("`jump`, `branch`, `return` or `unreachable`"));
                }
                None if closes => {
                    line.take();
                    line.finish()?;
                }
                None if is_label(line) => open = Some(self.label(line)?),
                None => return Err(line.expected("a label after the end of a block")),
                Some(block) => match line.peek() {
                    _ if has_results(line) => statements.push(self.results(line, block)?),
                    "slot" => self.slot(line)?,
                    "jump" | "branch" | "return" | "unreachable" => {
                        statements.push(Statement::End { line, block });
                        open = None;
                    }
                    _ => {
                        let inst = self.function.append(block, Def::Removed, Type::Void);
                        statements.push(Statement::Inst { line, inst, second: None });
                    }
                },
            }
        }
        Ok(statements)
    }

    fn label(&mut self, mut line: Line<'a>) -> Parsed<Block> {
        let (start, block) = (line, self.function.add_block());
        if self.blocks.insert(line.word("a label")?, block).is_some() {
            return Err(start.error("an earlier block has the same name"));
        }
        self.legend.mark(self.function.value_count(), format!("block `{}`", start.peek()));
        if line.eat("(") {
            self.params(&mut line, block)?;
        }
        line.expect(":")?;
        line.finish()?;
        Ok(block)
    }

    fn params(&mut self, line: &mut Line<'a>, block: Block) -> Parsed<()> {
        self.function[block].params =
            line.list(")", |line| self.declaration(line, Def::Param))?.into();
        Ok(())
    }

    fn results(&mut self, mut line: Line<'a>, block: Block) -> Parsed<Statement<'a>> {
        let inst = self.declaration(&mut line, Def::Removed)?;
        self.function[block].insts.push(inst);
        let second = line.eat(",").then(|| self.declaration(&mut line, Def::SecondResult));
        let second = second.transpose()?;
        line.expect("=")?;
        Ok(Statement::Inst { line, inst, second })
    }

    fn slot(&mut self, mut line: Line<'a>) -> Parsed<()> {
        line.take();
        let name = line;
        line.word("a slot name")?;
        let address = self.function.add_slot(line.attribute("size")?, line.attribute("align")?);
        self.bind(name, address)?;
        line.finish()
    }

    /// `name: type`.
    fn declaration(&mut self, line: &mut Line<'a>, def: Def) -> Parsed<Value> {
        let name = *line;
        line.word("a value name")?;
        if !line.eat(":") {
            return Err(line.expected("`:` and a type"));
        }
        let value = self.function.create(def, line.ty()?);
        self.bind(name, value)?;
        Ok(value)
    }

    fn bind(&mut self, at_name: Line<'a>, value: Value) -> Parsed<()> {
        let name = at_name.peek();
        let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        if !starts_well || matches!(name, "true" | "false" | "null") {
            return Err(at_name.expected("a value name"));
        }
        self.legend.variables.push(Variable::of_value(name, &self.function, value));
        match self.values.insert(name, value) {
            Some(_) => Err(at_name.error(format!("`{name}` is defined twice"))),
            None => Ok(()),
        }
    }

    fn define(&mut self, statement: Statement<'a>) -> Parsed<()> {
        match statement {
            Statement::Inst { mut line, inst, second } => {
                let start = line;
                self.function[inst] = self.operation(&mut line, second)?;
                if self.function.second_result(inst) != second {
                    return Err(start.error("only a call has two results"));
                }
                line.finish()
            }
            Statement::End { mut line, block } => {
                self.function[block].end = self.end(&mut line)?;
                line.finish()
            }
        }
    }

    fn operation(&mut self, line: &mut Line<'a>, second: Option<Value>) -> Parsed<Def> {
        let start = *line;
        Ok(match line.take() {
            "offset" => Def::Offset(self.pair(line)?),
            "same_address" => Def::SameAddress(self.pair(line)?),
            "element" => {
                let [base, index] = self.pair(line)?;
                let (stride, count) = (line.attribute("stride")?, line.attribute("count")?);
                Def::Element { base, index, stride, count }
            }
            "load" => Def::Load { address: self.value(line)?, offset: displacement(line)? },
            "store" => {
                let (address, offset) = (self.value(line)?, displacement(line)?);
                line.expect(",")?;
                Def::Store { address, offset, value: self.value(line)? }
            }
            "fill" => {
                let [address, value] = self.pair(line)?;
                Def::Fill { address, value, count: line.attribute("count")? }
            }
            "copy" => self.copy(line)?,
            kind @ ("call" | "builtin") => {
                let callee = self.callee(kind, line)?;
                line.expect("(")?;
                Def::Call(Box::new(Call { callee, args: self.arguments(line)?, second }))
            }
            name => {
                let op = Op::from_name(name);
                let op = op.ok_or_else(|| start.expected("an operation"))?;
                let args = line.list("", |line| self.value(line))?;
                if args.len() != op.arity() {
                    return Err(start.error(format!("`{name}` takes {} operand(s)", op.arity())));
                }
                Def::op(op, &args)
            }
        })
    }

    fn copy(&mut self, line: &mut Line<'a>) -> Parsed<Def> {
        let [to, from] = self.pair(line)?;
        let (size, align) = (line.attribute("size")?, line.attribute("align")?);
        let cells = if line.eat("{") { line.list("}", cell)? } else { Vec::new() };
        Ok(Def::Copy(Box::new(BlockCopy { to, from, size, align, cells })))
    }

    fn callee(&self, kind: &str, line: &mut Line<'a>) -> Parsed<Callee> {
        if kind == "call" {
            let find = |name: &str| self.globals.functions.get(name).copied();
            return line.token("a function of this module", find).map(Callee::Function);
        }
        let find = |name: &str| Builtin::ALL.into_iter().find(|builtin| builtin.name() == name);
        line.token("a builtin", find).map(Callee::Builtin)
    }

    fn end(&mut self, line: &mut Line<'a>) -> Parsed<Terminator> {
        Ok(match line.take() {
            "jump" => Terminator::Jump(self.edge(line)?),
            "branch" => {
                let condition = self.value(line)?;
                line.expect(",")?;
                let yes = self.edge(line)?;
                line.expect(",")?;
                Terminator::Branch(condition, [yes, self.edge(line)?])
            }
            "return" => Terminator::Return(line.list("", |line| self.value(line))?.into()),
            _ => Terminator::Unreachable,
        })
    }

    fn edge(&mut self, line: &mut Line<'a>) -> Parsed<Edge> {
        let block =
            line.token("a label of this function", |name| self.blocks.get(name).copied())?;
        let args = if line.eat("(") { self.arguments(line)? } else { SmallVec::new() };
        Ok(Edge { block, args })
    }

    fn arguments(&mut self, line: &mut Line<'a>) -> Parsed<SmallVec<[Value; 4]>> {
        Ok(line.list(")", |line| self.value(line))?.into())
    }

    fn pair(&mut self, line: &mut Line<'a>) -> Parsed<[Value; 2]> {
        let first = self.value(line)?;
        line.expect(",")?;
        Ok([first, self.value(line)?])
    }

    fn value(&mut self, line: &mut Line<'a>) -> Parsed<Value> {
        if let Some((ty, number)) = line.literal()? {
            Ok(self.function.constant(ty, number))
        } else if line.peek().starts_with('@') {
            Ok(self.function.data_address(self.globals.data(line)?))
        } else {
            line.token("a value that this function defines", |name| self.values.get(name).copied())
        }
    }
}

/// `+8`, `-8`, or nothing.
fn displacement(line: &mut Line) -> Parsed<i32> {
    if !matches!(line.peek(), "+" | "-") {
        return Ok(0);
    }
    let sign = line.take();
    line.token("an offset that fits 32 bits", |digits| format!("{sign}{digits}").parse().ok())
}

fn cell(line: &mut Line) -> Parsed<Cell> {
    let offset = line.number()?;
    line.expect(":")?;
    Ok(Cell { offset, ty: line.ty()? })
}
