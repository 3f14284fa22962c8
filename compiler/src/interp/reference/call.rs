//! Runs one function as a caller in Rx would, and reports all that such a caller could see.

use super::code::Code;
use super::flatten::flatten;
use super::heap::address;
use super::run::{FOR_EVER, Machine};
use crate::interp::console::Console;
use crate::interp::{Event, Limit, Limits, Stop};
use crate::tree::{FnId, HeapOp, Program, Ty, TyKind, Types};
use std::collections::BTreeMap;

/// What a call leaves behind is read to this depth, and up to this many values.
const MOST_DEPTH: u32 = 64;
const MOST_VALUES: usize = 1 << 23;

/// A value, described without reference to any layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// An integer, a boolean or a character, as in a literal of the typed tree.
    Scalar(i64),
    /// The name of a variant.
    Variant(String),
    /// A text with these bytes.
    Text(Vec<u8>),
    /// The elements of an array or a vector.
    Elements(Vec<Value>),
    /// The fields of a struct, by name.
    Fields(BTreeMap<String, Value>),
    /// A box, and after the call a reference too, with what it leads to.
    Address(Box<Value>),
    /// Before the call: a reference to a part of the caller's variable of this position.
    Borrow(usize, Vec<Selector>),
    /// After the call: an address of something that is gone.
    Gone,
    /// The value of a type that has no scalars, or after the call one that lies too deep to read.
    Empty,
}

/// A step from a value to a part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selector {
    /// The field of this name.
    Field(String),
    /// An element of an array or a vector.
    Element(u32),
    /// The contents of a box, or after the call the target of a reference.
    Target,
}

/// What a caller sets up. Each value must be of its type.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The caller's variables. One borrows only from those before it.
    pub variables: Vec<(Ty, Value)>,
    /// One for each parameter.
    pub args: Vec<Value>,
}

/// What a call did.
#[derive(Clone, Debug)]
pub struct Called {
    /// Its input and output, in order.
    pub events: Vec<Event>,
    /// Its result and then the caller's variables, or why it did not return.
    pub values: Result<Vec<Value>, Stop>,
}

/// A program that is ready to have its functions called.
pub struct Callable<'p> {
    program: &'p Program,
    code: Code,
}

impl<'p> Callable<'p> {
    /// Prepares the program.
    pub fn new(program: &'p Program) -> Self {
        Callable { program, code: flatten(program, super::Notes::None) }
    }

    /// Makes one call.
    pub fn call(&self, id: FnId, call: &Call, input: &[u8], limits: Limits) -> Called {
        let (program, mut console) = (self.program, Console::new(input, limits.output));
        console.events = Some(Vec::new());
        let machine = Machine::new(program, &self.code, console, limits);
        let mut caller =
            Caller { types: &program.types, machine, variables: Vec::new(), room: MOST_VALUES };
        let mut run = || {
            for (ty, value) in &call.variables {
                let mut cells = Vec::new();
                caller.encode(*ty, value, &mut cells)?;
                caller.variables.push((*ty, caller.machine.memory.len()));
                caller.machine.memory.extend(cells);
                caller.machine.owners.resize(caller.machine.memory.len(), FOR_EVER);
            }
            let (function, mut args) = (&program.functions[id], Vec::new());
            for (local, value) in function.locals.iter().zip(&call.args) {
                caller.encode(local.ty, value, &mut args)?;
            }
            let result = (function.body.ty, caller.machine.memory.len());
            match caller.machine.run(&self.code, id, &args).0 {
                Stop::Exit(_) if caller.machine.has_returned() => {
                    let places = [result].into_iter().chain(caller.variables.clone());
                    Ok(places.map(|(ty, at)| caller.decode(ty, at, MOST_DEPTH)).collect())
                }
                stop => Err(stop),
            }
        };
        let values = run();
        Called { events: caller.machine.services.console.events.unwrap_or_default(), values }
    }
}

struct Caller<'a> {
    types: &'a Types,
    machine: Machine<'a>,
    /// The type and the address of each.
    variables: Vec<(Ty, usize)>,
    /// How many more values may be read.
    room: usize,
}

impl Caller<'_> {
    fn cells(&self, ty: Ty) -> usize {
        if self.types.is_laid_out(ty) { self.types.layout(ty).cells as usize } else { 0 }
    }

    fn content(&self, ty: Ty) -> Ty {
        self.types.content(ty).expect("a value of its type")
    }

    fn encode(&mut self, ty: Ty, value: &Value, cells: &mut Vec<u64>) -> Result<(), Limit> {
        match (value, self.types[ty]) {
            (Value::Scalar(number), _) => cells.push(*number as u64),
            (Value::Variant(name), TyKind::Enum(id)) => {
                cells.extend(
                    self.types.enums[id]
                        .variants
                        .iter()
                        .position(|it| it == name)
                        .map(|it| it as u64),
                );
            }
            (Value::Text(bytes), _) => cells.push(self.machine.services.create(bytes)?),
            (Value::Fields(fields), _) => {
                for field in self.types.fields(ty) {
                    self.encode(field.ty, &fields[&field.name], cells)?;
                }
            }
            (Value::Elements(elements), TyKind::Array(element, _)) => {
                elements.iter().try_for_each(|it| self.encode(element, it, cells))?;
            }
            (Value::Elements(elements), _) => {
                let length = elements.len() as u64;
                let capacity =
                    length.next_power_of_two().max(HeapOp::FIRST_CAPACITY.into()) * length.min(1);
                cells.extend([
                    self.allocate(self.content(ty), elements, capacity)?,
                    length,
                    capacity,
                ]);
            }
            (Value::Address(content), _) => {
                cells.push(self.allocate(self.content(ty), std::slice::from_ref(content), 1)?);
            }
            (Value::Borrow(variable, path), _) => {
                let (_, at) =
                    path.iter().fold(self.variables[*variable], |at, it| self.select(at, it));
                cells.push(u64::from(FOR_EVER) << 32 | at as u64);
            }
            _ => {}
        }
        Ok(())
    }

    fn allocate(&mut self, ty: Ty, values: &[Value], capacity: u64) -> Result<u64, Limit> {
        let mut cells = Vec::new();
        values.iter().try_for_each(|it| self.encode(ty, it, &mut cells))?;
        let start = self.machine.allocate(capacity * self.cells(ty) as u64)?;
        (address(start)..).zip(cells).for_each(|(at, cell)| self.machine.write(at, cell));
        Ok(start)
    }

    fn select(&self, (ty, at): (Ty, usize), selector: &Selector) -> (Ty, usize) {
        let is_inside = matches!(self.types[ty], TyKind::Array(..) | TyKind::Struct(_));
        let at = if is_inside { at } else { address(self.machine.read(at)) };
        match selector {
            Selector::Field(name) => {
                let field = self.types.fields(ty).iter().find(|it| it.name == *name);
                field.map(|it| (it.ty, at + it.first_cell as usize)).expect("a field of its type")
            }
            Selector::Element(nth) => {
                (self.content(ty), at + *nth as usize * self.cells(self.content(ty)))
            }
            Selector::Target => (self.content(ty), at),
        }
    }

    fn decode(&mut self, ty: Ty, at: usize, depth: u32) -> Value {
        if self.cells(ty) == 0 || depth == 0 || self.room == 0 {
            return Value::Empty;
        }
        self.room -= 1;
        let (types, first) = (self.types, self.machine.read(at));
        let may_be_gone = types.content(ty).is_some_and(|it| self.cells(it) > 0)
            && !matches!(types[ty], TyKind::Array(..) | TyKind::Ref(_, Ty::STR));
        let length = match types[ty] {
            TyKind::Array(_, length) => length,
            TyKind::Vec(_) => self.machine.read(at + 1) as u32,
            _ => 1,
        };
        if may_be_gone && length > 0 && self.machine.require_alive(first).is_err() {
            return Value::Gone;
        }
        let mut part = |selector| {
            let (ty, at) = self.select((ty, at), &selector);
            self.decode(ty, at, depth - 1)
        };
        match types[ty] {
            TyKind::String | TyKind::Ref(_, Ty::STR) => {
                Value::Text(self.machine.services.text(first).to_vec())
            }
            TyKind::Enum(id) => Value::Variant(types.enums[id].variants[first as usize].clone()),
            TyKind::Array(..) | TyKind::Vec(_) => {
                Value::Elements((0..length).map(Selector::Element).map(part).collect())
            }
            TyKind::Struct(_) => {
                let names = types.fields(ty).iter().map(|field| &field.name);
                Value::Fields(
                    names.map(|it| (it.clone(), part(Selector::Field(it.clone())))).collect(),
                )
            }
            TyKind::Ref(..) | TyKind::Box(_) => Value::Address(part(Selector::Target).into()),
            _ => Value::Scalar(first as i64),
        }
    }
}
