//! Instructions that write memory, print or call.

use super::cursor::Cursor;
use rxc::ir::{BlockCopy, Call, Callee, Cell, Def, FuncId, Type, Value};

impl Cursor<'_, '_> {
    pub fn effect(&mut self) {
        match self.choose.below(21) {
            0..=2 => {
                let (ty, depth) = (self.int_type(), self.choose.between(1, 2));
                let value = self.value(ty, depth);
                self.print(value);
            }
            3 => {
                let (address, count) =
                    (self.value(Type::Ptr, 1), self.choose.pick(&[1, 2, 2, 3, 4, 5, 8]));
                self.fill(address, count);
            }
            4 | 5 => {
                let (to, from) = (self.value(Type::Ptr, 1), self.value(Type::Ptr, 1));
                let count = self.choose.pick(&[1, 2, 2, 3, 4, 8]);
                self.copy(to, from, count);
            }
            6 | 7 => self.call(),
            8 => {
                let condition = self.value(Type::Bool, 1);
                self.stop_if(condition);
            }
            9 | 10 => self.temporary(),
            11 => self.retyped(),
            12 => self.far_cells(),
            _ => {
                let (address, offset, ty) = self.cell();
                let depth = self.choose.pick(&[0, 1, 1, 2]);
                let value = match self.choose.below(5) {
                    0 => self.constant(ty),
                    1 => {
                        let (address, offset, _) = self.cell();
                        self.emit(Def::Load { address, offset }, ty)
                    }
                    _ => self.value(ty, depth),
                };
                self.store(address, offset, value);
            }
        }
    }

    pub fn store(&mut self, address: Value, offset: i32, value: Value) {
        self.emit(Def::Store { address, offset, value }, Type::Void);
    }

    fn fill(&mut self, address: Value, count: u32) {
        let value = if self.choose.chance(40) {
            self.constant(Type::I32)
        } else {
            self.value(Type::I32, 0)
        };
        self.emit(Def::Fill { address, value, count }, Type::Void);
    }

    /// Of `count` cells of four bytes.
    pub fn copy(&mut self, to: Value, from: Value, count: u32) {
        let align = self.choose.pick(&[4, 4, 4, 8]).min(4 << count.trailing_zeros());
        let listed = if self.choose.chance(40) { count } else { 0 };
        let cells = (0..listed).map(|nth| Cell { offset: 4 * nth, ty: Type::I32 }).collect();
        self.emit(
            Def::Copy(Box::new(BlockCopy { to, from, size: 4 * count, align, cells })),
            Type::Void,
        );
    }

    /// A new slot is written, if only in part, something else may happen, and then it is read.
    fn temporary(&mut self) {
        let count = self.choose.pick(&[1, 2, 2, 3, 4, 8]);
        let (other, spare) = (self.value(Type::Ptr, 1), self.choose.pick(&[0, 0, 0, 4]));
        let slot = self.function.add_slot(4 * count + spare, self.choose.pick(&[4, 4, 8]));
        let written = if self.choose.chance(20) { self.choose.between(1, count) } else { count };
        match self.choose.below(10) {
            0 => {}
            1..=5 => self.copy(slot, other, written),
            _ => self.fill(slot, written),
        }
        self.available.push(slot);
        for _ in 0..self.choose.below(3) {
            self.effect();
        }
        if self.choose.chance(60) {
            let to = if self.choose.chance(30) { other } else { self.value(Type::Ptr, 1) };
            self.copy(to, slot, count);
        }
        if self.choose.chance(50) {
            let offset = 4 * self.choose.below(count) as i32;
            let value = self.emit(Def::Load { address: slot, offset }, Type::I32);
            self.print(value);
        }
    }

    /// Cells for later code, in a frame so large that an offset to them barely fits an instruction.
    fn far_cells(&mut self) {
        let distance = self.choose.pick(&[2048, 2048, 4096, 6144]) - 4 * self.choose.below(32);
        let (slot, word) = (self.function.add_slot(distance + 64, 8), self.word());
        let distance = self.function.constant(word, distance.into());
        let cells = self.emit(Def::Offset([slot, distance]), Type::Ptr);
        self.fill(cells, 16);
        self.effect();
    }

    /// Some bytes hold cells of another type for a while.
    fn retyped(&mut self) {
        let (address, ty) =
            (self.value(Type::Ptr, 1), self.choose.pick(&[Type::Bool, self.word(), Type::Ptr]));
        let (value, size) = (self.value(ty, 1), ty.size(self.module.xlen));
        let count = self.choose.between(1, 8 / size);
        if self.choose.chance(50) {
            self.emit(Def::Fill { address, value, count }, Type::Void);
        } else {
            self.store(address, (size * (count - 1)) as i32, value);
        }
        let loaded = self.emit(Def::Load { address, offset: (size * (count - 1)) as i32 }, ty);
        self.print(loaded);
        self.fill(address, 2);
    }

    fn call(&mut self) {
        let first = self.choose.chance(60).then_some(0);
        let id =
            FuncId::new(first.unwrap_or_else(|| self.choose.index(self.module.functions.len())));
        let callee = &self.module.functions[id];
        let args = callee.params().iter().map(|&param| self.value(callee.ty(param), 0)).collect();
        let second = callee.results.get(1).map(|&ty| self.function.create(Def::SecondResult, ty));
        let call = Call { callee: Callee::Function(id), args, second };
        let result = self
            .emit(Def::Call(Box::new(call)), callee.results.first().copied().unwrap_or(Type::Void));
        self.available.extend(second);
        if !callee.results.is_empty() && self.choose.chance(50) {
            self.print(result);
        }
    }
}
