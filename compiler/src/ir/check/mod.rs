//! The well-formedness check: what every pass may assume, and must leave true.
//!
//! Unreachable blocks are allowed. They must be well typed, but any value dominates them.

mod dominance;
#[cfg(test)]
mod tests;
mod typing;

use super::{Block, Data, Def, Function, Initial, Module, Type, Value};
use dominance::Dominance;
use index_vec::IndexVec;
use rustc_hash::FxHashSet;
use typing::{Verdict, ensure};

/// Why a module is not well formed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("ill-formed IR in {place}: {problem}")]
pub struct IllFormed {
    /// The function or data, and the line of its text form if there is one.
    pub place: String,
    /// What is wrong there.
    pub problem: String,
}

/// Checks a whole module.
pub fn check(module: &Module) -> Result<(), IllFormed> {
    for (id, data) in module.data.iter_enumerated() {
        check_data(module, data)
            .map_err(|problem| IllFormed { place: format!("data @{}", id.index()), problem })?;
    }
    let mut names = FxHashSet::default();
    for function in &module.functions {
        ensure(names.insert(&function.name), "another function has this name")
            .and(ensure(!function.blocks.is_empty(), "there is no entry block"))
            .map_err(|problem| ill_formed(function, problem))?;
    }
    module.functions.iter().try_for_each(|function| check_function(module, function))
}

/// Checks one function, whose callees and data are those of `module`.
fn check_function(module: &Module, function: &Function) -> Result<(), IllFormed> {
    let places = check_signature(module, function)
        .and_then(|()| place_values(module, function))
        .map_err(|problem| ill_formed(function, problem))?;
    let checker = Checker { module, function, places, dominance: Dominance::of(function) };
    let at_line = |line: String, problem| IllFormed {
        place: format!("function `{}`, at `{line}`", function.name),
        problem,
    };
    for (id, block) in function.blocks.iter_enumerated() {
        for &inst in &block.insts {
            checker
                .inst(id, inst)
                .map_err(|problem| at_line(module.listing(function).inst(inst), problem))?;
        }
        checker.end(id).map_err(|problem| at_line(module.listing(function).end(id), problem))?;
    }
    Ok(())
}

fn ill_formed(function: &Function, problem: String) -> IllFormed {
    IllFormed { place: format!("function `{}`", function.name), problem }
}

fn check_data(module: &Module, data: &Data) -> Verdict {
    let Data::Cells { size, cells } = data else { return Ok(()) };
    for (_, initial) in cells {
        match *initial {
            Initial::Scalar(Type::Ptr, _) => Err("a constant cell holds null".to_owned()),
            Initial::Scalar(ty, number) => typing::constant(ty, number, module.xlen),
            Initial::Address(data) => ensure(data.index() < module.data.len(), "no such data"),
        }?;
    }
    let layout = cells.iter().map(|&(offset, initial)| match initial {
        Initial::Scalar(ty, _) => (offset, ty),
        Initial::Address(_) => (offset, Type::Ptr),
    });
    typing::cells(layout, *size, module.xlen.bytes(), module.xlen)
}

fn check_signature(module: &Module, function: &Function) -> Verdict {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
    let is_name = !function.name.is_empty() && function.name.bytes().all(allowed);
    ensure(is_name, "a name consists of ASCII letters, digits, `_` and `.`")?;
    ensure(!function.blocks.is_empty(), "there is no entry block")?;
    ensure(function.results.len() <= 2, "a function has at most two results")?;
    function.results.iter().try_for_each(|&ty| typing::value_type(ty, module.xlen))?;
    function.slots.iter().try_for_each(|slot| typing::alignment(slot.align))
}

/// The block of a value, and its position there: 0 for a parameter, from 1 for instructions.
type Place = (Block, usize);

/// Finds where each value is defined, and checks that every index points at something.
fn place_values(
    module: &Module,
    function: &Function,
) -> Result<IndexVec<Value, Option<Place>>, String> {
    let mut places = function.value_table(None);
    let mut place = |value: Value, at: Place, fits: fn(&Def) -> bool| {
        ensure(
            value.index() < function.value_count(),
            "a block lists a value that does not exist",
        )?;
        if !fits(&function[value]) {
            return Err(format!("b{} lists `{:?}` out of place", at.0.index(), function[value]));
        }
        ensure(places[value].replace(at).is_none(), "a value is listed twice")
    };
    let is_inst = |def: &Def| {
        !(def.is_gone() || def.is_floating() || matches!(def, Def::Param | Def::SecondResult))
    };
    let mut operands_exist = true;
    let mut note = |operand: Value| operands_exist &= operand.index() < function.value_count();
    for (id, block) in function.blocks.iter_enumerated() {
        for &param in &block.params {
            place(param, (id, 0), |def| *def == Def::Param)?;
            typing::value_type(function.ty(param), module.xlen)?;
        }
        for (&inst, position) in block.insts.iter().zip(1..) {
            place(inst, (id, position), is_inst)?;
            if let Some(second) = function.second_result(inst) {
                place(second, (id, position), |def| *def == Def::SecondResult)?;
            }
            function[inst].each_operand(&mut note);
        }
        block.end.each_operand(&mut note);
        for edge in block.end.edges() {
            ensure(edge.block.index() < function.blocks.len(), "an edge goes to no block")?;
            ensure(edge.block != Function::ENTRY, "an edge goes to the entry block")?;
        }
    }
    ensure(operands_exist, "an operand does not exist")?;
    Ok(places)
}

struct Checker<'a> {
    module: &'a Module,
    function: &'a Function,
    places: IndexVec<Value, Option<Place>>,
    dominance: Dominance,
}

impl Checker<'_> {
    fn inst(&self, block: Block, inst: Value) -> Verdict {
        let at = self.places[inst].unwrap_or((block, 0));
        let mut verdict = Ok(());
        self.function[inst].each_operand(|operand| self.note_use(operand, at, &mut verdict));
        verdict?;
        typing::inst(self.module, self.function, inst)
    }

    fn end(&self, block: Block) -> Verdict {
        let end = &self.function[block].end;
        let mut verdict = Ok(());
        end.each_operand(|operand| self.note_use(operand, (block, usize::MAX), &mut verdict));
        verdict?;
        typing::end(self.function, end)
    }

    /// Keeps the first problem.
    fn note_use(&self, operand: Value, at: Place, verdict: &mut Verdict) {
        if verdict.is_ok() {
            *verdict = self.operand(operand, at);
        }
    }

    fn operand(&self, operand: Value, (block, position): Place) -> Verdict {
        let ty = self.function.ty(operand);
        let is_address = |exists: bool| ensure(exists && ty == Type::Ptr, "no such slot or data");
        match self.function[operand] {
            Def::Const(number) => return typing::constant(ty, number, self.module.xlen),
            Def::SlotAddress(slot) => return is_address(slot.index() < self.function.slots.len()),
            Def::DataAddress(data) => return is_address(data.index() < self.module.data.len()),
            _ => typing::value_type(ty, self.module.xlen)?,
        }
        let available = match self.places[operand] {
            None => return Err("an operand has been replaced or is in no block".to_owned()),
            Some((home, defined)) if home == block => defined < position,
            Some((home, _)) => self.dominance.dominates(home, block),
        };
        if !available {
            let name = self.module.listing(self.function).value(operand);
            return Err(format!("the definition of {name} does not dominate this use"));
        }
        Ok(())
    }
}
