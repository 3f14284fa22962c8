//! Writes instructions at the end of a block, from the values that are available there.

use crate::choices::Choices;
use crate::numbers;
use rxc::ir::{Block, Builtin, Call, Callee, Def, Function, Module, Op, Type, Value};

pub(super) struct Cursor<'a, 'b> {
    pub choose: &'a mut Choices<'b>,
    pub module: &'a Module,
    pub function: Function,
    pub block: Block,
    /// The nearest last.
    pub available: Vec<Value>,
}

/// An address with an offset, and the type of the cell that is probably there.
type Cell = (Value, i32, Type);

impl Cursor<'_, '_> {
    pub fn word(&self) -> Type {
        self.module.xlen.word()
    }

    pub fn int_type(&mut self) -> Type {
        if self.choose.chance(30) { self.word() } else { Type::I32 }
    }

    pub fn emit(&mut self, def: Def, ty: Type) -> Value {
        let value = self.function.append(self.block, def, ty);
        self.available.push(value);
        value
    }

    pub fn op(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        self.emit(Def::op(op, args), ty)
    }

    pub fn builtin(&mut self, builtin: Builtin, args: &[Value], ty: Type) -> Value {
        let call = Call { callee: Callee::Builtin(builtin), args: args.into(), second: None };
        self.emit(Def::Call(Box::new(call)), ty)
    }

    pub fn number(&mut self, ty: Type, options: &[i64]) -> Value {
        let number = self.choose.pick(options);
        self.function.constant(ty, number)
    }

    pub fn constant(&mut self, ty: Type) -> Value {
        let any = numbers::interesting(self.choose, ty.bits().max(32));
        let options = [0, 1, 2, 3, -1, any, any, any];
        self.number(ty, if ty == Type::Ptr { &[0] } else { &options })
    }

    /// An available value if there is one, and mostly a near one.
    pub fn existing(&mut self, ty: Type) -> Value {
        let fitting: Vec<Value> =
            self.available.iter().copied().filter(|&it| self.function.ty(it) == ty).collect();
        self.choose.recent(&fitting).copied().unwrap_or_else(|| self.constant(ty))
    }

    pub fn value(&mut self, ty: Type, depth: u32) -> Value {
        use Op::*;
        let kind = if depth == 0 { 0 } else { self.choose.below(16) };
        let depth = depth.saturating_sub(1);
        match (ty, kind) {
            (Type::Ptr, 0..=6) => self.existing(ty),
            (_, 0..=2) if self.choose.chance(15) => self.constant(ty),
            (Type::I32 | Type::I64, 0..=2) | (Type::Bool, 0) => self.existing(ty),
            (_, 15) => {
                let args = [self.value(Type::Bool, 1), self.value(ty, 0), self.value(ty, 0)];
                self.op(Select, &args, ty)
            }
            (Type::Ptr, _) => self.moved_address(),
            (Type::Bool, 1 | 2) => self.binary(&[And, Or, Xor, Eq, Ne], ty, depth),
            (Type::Bool, 3) if self.choose.chance(30) => {
                let addresses = [self.existing(Type::Ptr), self.value(Type::Ptr, 1)];
                self.emit(Def::SameAddress(addresses), ty)
            }
            (Type::Bool, _) => {
                let compared = self.int_type();
                self.binary(&[Eq, Ne, Slt, Sle, Ult, Ule], compared, depth)
            }
            (_, 3..=6) => {
                let (address, offset, own) = self.cell();
                let loaded = self.emit(Def::Load { address, offset }, own);
                self.converted(loaded, ty)
            }
            (_, 7) => {
                let own = self.choose.pick(&[Type::Bool, Type::I32, self.word()]);
                let value = self.value(own, 1);
                self.converted(value, ty)
            }
            (_, 8) => {
                let (op, value) = (self.choose.pick(&[Clz, Ctz, Popcnt]), self.value(ty, depth));
                self.op(op, &[value], ty)
            }
            (_, 9 | 10) => self.binary(&Op::ALL[..=Ashr as usize], ty, depth),
            _ => self.binary(&[Add, Add, Add, Sub, Mul, And, Xor, Shl], ty, depth),
        }
    }

    fn binary(&mut self, ops: &[Op], ty: Type, depth: u32) -> Value {
        let (op, one) = (self.choose.pick(ops), self.value(ty, depth));
        let other = if self.choose.chance(50) { self.constant(ty) } else { self.value(ty, 0) };
        let args = if self.choose.chance(20) { [other, one] } else { [one, other] };
        if op.is_division() && self.choose.chance(30) {
            let zero = self.number(ty, &[0]);
            let is_zero = self.op(Op::Eq, &[args[1], zero], Type::Bool);
            self.stop_if(is_zero);
        }
        self.op(op, &args, if op.is_comparison() { Type::Bool } else { ty })
    }

    pub fn converted(&mut self, value: Value, to: Type) -> Value {
        let op = match self.function.ty(value) {
            from if from == to => return value,
            Type::Bool => Op::FromBool,
            Type::I32 => self.choose.pick(&[Op::Sext, Op::Zext]),
            Type::I64 => Op::Trunc,
            _ => return self.constant(to),
        };
        self.op(op, &[value], to)
    }

    fn moved_address(&mut self) -> Value {
        let (base, word) = (self.existing(Type::Ptr), self.word());
        let own = self.int_type();
        let index = self.existing(own);
        let mut index = self.converted(index, word);
        if self.choose.chance(25) {
            let (op, number) =
                (self.choose.pick(&[Op::Add, Op::And, Op::Sub]), self.number(word, &[1, 1, 3]));
            index = self.op(op, &[index, number], word);
        }
        let def = match self.choose.below(12) {
            0..=2 => Def::Offset([base, self.number(word, &[4, 4, 8, 12, 16, -4])]),
            3 => {
                let scale = self.number(word, &[4, 4, 8, -4]);
                Def::Offset([base, self.op(Op::Mul, &[index, scale], word)])
            }
            4 => {
                let size = self.number(word, &[32]);
                return self.builtin(Builtin::Allocate, &[size, base, size], Type::Ptr);
            }
            5 if let Some(data) = self.module.data.indices().next_back() => {
                return self.function.create(Def::DataAddress(data), Type::Ptr);
            }
            _ => {
                return self.element(base, index);
            }
        };
        self.emit(def, Type::Ptr)
    }

    pub fn element(&mut self, base: Value, index: Value) -> Value {
        let sizes =
            [(4, 16), (4, 16), (4, 16), (4, 16), (4, 8), (4, 4), (8, 8), (8, 8), (12, 4), (0, 16)];
        let (stride, count) = self.choose.pick(&sizes);
        if self.choose.chance(12) {
            let count = self.number(self.word(), &[count.into()]);
            let is_outside = self.op(Op::Ule, &[count, index], Type::Bool);
            self.stop_if(is_outside);
        }
        self.emit(Def::Element { base, index, stride, count }, Type::Ptr)
    }

    /// What follows may fault, and is safe only because the program has ended by then.
    pub fn stop_if(&mut self, condition: Value) {
        if let Some(stop) = self.module.find(super::STOP) {
            let call =
                Call { callee: Callee::Function(stop), args: [condition][..].into(), second: None };
            self.emit(Def::Call(Box::new(call)), Type::Void);
        }
    }

    /// Mostly one that an earlier instruction has accessed, or the one beside it.
    pub fn cell(&mut self) -> Cell {
        let accessed = self.available.iter().filter_map(|&inst| match self.function[inst] {
            Def::Load { address, offset } => Some((address, offset, self.function.ty(inst))),
            Def::Store { address, offset, value } => {
                Some((address, offset, self.function.ty(value)))
            }
            _ => None,
        });
        match self.choose.recent(&accessed.collect::<Vec<_>>()).filter(|_| self.choose.chance(45)) {
            Some(&(address, offset, ty)) => {
                (address, offset + self.choose.pick(&[0, 0, 0, 0, 4, -4]), ty)
            }
            None => {
                (self.value(Type::Ptr, 1), self.choose.pick(&[0, 0, 0, 0, 4, 4, 8, 12]), Type::I32)
            }
        }
    }

    pub fn print(&mut self, value: Value) {
        if self.function.ty(value) == Type::I64 {
            let count = self.number(Type::I64, &[32]);
            let high = self.op(Op::Lshr, &[value, count], Type::I64);
            let high = self.converted(high, Type::I32);
            self.builtin(Builtin::PrintlnInt, &[high], Type::Void);
        }
        let low = match self.function.ty(value) {
            Type::Ptr => self.emit(Def::Load { address: value, offset: 0 }, Type::I32),
            _ => self.converted(value, Type::I32),
        };
        self.builtin(Builtin::PrintlnInt, &[low], Type::Void);
    }
}
