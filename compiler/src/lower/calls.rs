//! The calling convention of lowered functions, and the built-in operations.
//!
//! A small argument is passed as its scalars, and a larger one as the address of a copy that the
//! callee may change. A small result is returned as its scalars; a larger one is written to fresh
//! memory whose address is the first parameter.

use super::memory::Address;
use super::shape::{MAX_ARGUMENT_CELLS, MAX_RESULT_CELLS};
use super::{Builder, Destination, Home, Scalars};
use crate::ir::{Builtin, Call, Callee, Def, FuncId, Function, Terminator, Type, Value};
use crate::tree::{Expr, FnId, Intrinsic, Ty};

impl Builder<'_, '_> {
    pub(super) fn returns_scalars(&self, ty: Ty) -> bool {
        self.shapes.layout(ty).cells <= MAX_RESULT_CELLS
    }

    fn passes_scalars(&self, ty: Ty) -> bool {
        self.shapes.layout(ty).cells <= MAX_ARGUMENT_CELLS
    }

    fn parameter(&mut self, ty: Type) -> Value {
        self.function.add_param(Function::ENTRY, ty)
    }

    pub(super) fn receive_parameters(&mut self) {
        let source = self.source;
        if self.returns_scalars(source.body.ty) {
            self.function.results =
                self.shapes.cells(source.body.ty).iter().map(|cell| cell.ty).collect();
        } else {
            self.result = Some(Address::at(self.parameter(Type::Ptr)));
        }
        for (id, local) in source.locals.iter_enumerated().take(source.param_count) {
            self.homes[id] = if self.fits_register(id) {
                Home::Register(self.parameter(self.scalar_type(local.ty)))
            } else if self.passes_scalars(local.ty) {
                let cells = self.shapes.cells(local.ty);
                let values: Scalars = cells.iter().map(|cell| self.parameter(cell.ty)).collect();
                if let [value] = values[..] {
                    self.name(id, value, false);
                }
                let slot = self.slot(local.ty);
                self.store_scalars(slot, local.ty, &values);
                Home::Memory(slot)
            } else {
                Home::Memory(Address::at(self.parameter(Type::Ptr)))
            };
            self.name_home(id);
        }
    }

    #[inline(never)]
    pub(super) fn return_value(&mut self, value: &Expr) -> Option<Option<Value>> {
        let mut results = Scalars::new();
        match self.result {
            None => results = self.scalars(value)?,
            Some(result) if self.open_literals == 0 => self.initialize(value, result)?,
            // A literal may be half built in the result, and a `break` in `value` would resume it.
            Some(result) => {
                self.materialize(value).map(|from| self.copy(result, from, value.ty))?
            }
        }
        self.end_all_lives();
        self.end(Terminator::Return(results.into_iter().collect()));
        None
    }

    /// A call whose value is not needed in a register.
    #[inline(never)]
    pub(super) fn call_into(
        &mut self,
        callee: FnId,
        args: &[Expr],
        ty: Ty,
        to: Destination,
    ) -> Option<()> {
        let to = if let Destination::Fresh(address) = to { Some(address) } else { None };
        if !self.returns_scalars(ty) {
            let to = to.unwrap_or_else(|| self.slot(ty));
            return self.call(callee, args, ty, Some(to)).map(drop);
        }
        let results = self.call(callee, args, ty, None)?;
        if let Some(to) = to {
            self.store_scalars(to, ty, &results);
        }
        Some(())
    }

    /// Calls a function. `result` is given exactly if the value does not come back as scalars.
    #[inline(never)]
    pub(super) fn call(
        &mut self,
        callee: FnId,
        args: &[Expr],
        ty: Ty,
        result: Option<Address>,
    ) -> Option<Scalars> {
        let mut values: Scalars = result.map(|address| self.pointer(address)).into_iter().collect();
        for arg in args {
            if self.passes_scalars(arg.ty) {
                values.extend(self.scalars(arg)?);
            } else {
                values.push(self.materialize(arg).map(|copy| self.pointer(copy))?);
            }
        }
        let cells = if result.is_none() { self.shapes.cells(ty) } else { Default::default() };
        let second = cells.get(1).map(|cell| self.function.create(Def::SecondResult, cell.ty));
        let call =
            Call { callee: Callee::Function(FuncId::new(callee.index())), args: values, second };
        let first =
            self.emit(Def::Call(Box::new(call)), cells.first().map_or(Type::Void, |cell| cell.ty));
        Some(std::iter::once(first).chain(second).take(cells.len()).collect())
    }

    #[inline(never)]
    pub(super) fn intrinsic(&mut self, which: Intrinsic, args: &[Expr]) -> Option<Value> {
        let mut values = args.iter().map(|arg| self.scalar(arg)).collect::<Option<Scalars>>()?;
        let builtin = match which {
            Intrinsic::PrintInt => Builtin::PrintInt,
            Intrinsic::PrintlnInt => Builtin::PrintlnInt,
            Intrinsic::Print => Builtin::Print,
            Intrinsic::Println => Builtin::Println,
            Intrinsic::GetInt => Builtin::GetInt,
            Intrinsic::GetString => Builtin::GetString,
            Intrinsic::Exit => Builtin::Exit,
            Intrinsic::Length => Builtin::TextLength,
            Intrinsic::Compare => Builtin::CompareTexts,
            Intrinsic::FromStr => return Some(values[0]),
            Intrinsic::ToString => {
                let types = &self.program.types;
                let signed = types.integer(args[0].ty).signed;
                values[0] = self.convert(values[0], signed, types.xlen.word());
                if signed { Builtin::SignedText } else { Builtin::UnsignedText }
            }
            Intrinsic::Append => {
                self.require_alive(values[0], Ty::STRING);
                let string = Address::at(values[0]);
                values[0] = self.load(string, Type::Ptr);
                let joined = self.call_builtin(Builtin::Concat, values);
                self.store(string, joined);
                return Some(joined);
            }
        };
        Some(self.call_builtin(builtin, values))
    }

    pub(super) fn call_builtin(&mut self, builtin: Builtin, args: Scalars) -> Value {
        let call = Call { callee: Callee::Builtin(builtin), args, second: None };
        self.emit(Def::Call(Box::new(call)), builtin.result(self.program.types.xlen))
    }
}
