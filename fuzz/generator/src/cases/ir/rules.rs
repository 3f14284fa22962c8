//! The left sides of rules in IR, exactly as they are written. No front end or earlier pass can put
//! them in another form first, and every operator can be spelled.

use super::super::INPUTS;
use super::cursor::Cursor;
use crate::choices::Choices;
use crate::rule_shapes::{Instance, Operand, RuleShapes};
use rxc::ir::{Builtin, Call, Callee, Def, Edge, Function, Module, Op, Terminator, Type, Value};
use rxc::rules::{Head, Kind};
use rxc::target::Target;

/// An instance, and for each input a value for each of its names.
type Planted<'a> = (Instance<'a>, Vec<Vec<i64>>);

/// A few instances of rules that apply to the target, and inputs for them.
pub fn rule_instances(
    choose: &mut Choices,
    target: Target,
    shapes: &RuleShapes,
) -> Option<(String, Vec<Vec<u8>>)> {
    let mut instances = Vec::new();
    for _ in 0..6 {
        if let Some(instance) = shapes.draw(choose, target.xlen, |it| it.rule.applies_to(target)) {
            let rows = instance.rows(choose, 2 * INPUTS as u32);
            instances.extend((!rows.is_empty()).then_some((instance, rows)));
        }
    }
    let shares = choose.chance(15);
    (!instances.is_empty()).then(|| planted(target, &instances, shares))
}

/// Each instance gets a function. With `shares`, its inner terms have a second use.
pub fn planted(target: Target, instances: &[Planted], shares: bool) -> (String, Vec<Vec<u8>>) {
    let (empty, choose) = (&Module::new(target.xlen), &mut Choices::seeded(0));
    let mut module = Module::new(target.xlen);
    let mut inputs = vec![String::new(); instances.iter().map(|it| it.1.len()).max().unwrap_or(1)];
    let mut main = Cursor::start(choose, empty, "main".to_owned());
    for (instance, rows) in instances {
        let choose = &mut Choices::seeded(0);
        let mut at = Cursor::start(choose, empty, format!("f{}", module.functions.len()));
        let (mut args, mut names) = (Vec::new(), Vec::new());
        for (name, &operand) in instance.operands.iter().enumerate() {
            let ty = instance.type_of(instance.term_of(name));
            if let Operand::Constant(number) = operand {
                names.push(at.function.constant(ty, number));
                continue;
            }
            args.push(main.read(ty));
            for (input, row) in inputs.iter_mut().zip(rows.iter().cycle()) {
                let halves = [row[name] as i32, (row[name] >> 32) as i32];
                input.extend(
                    halves[..1 + usize::from(ty == Type::I64)].iter().map(|it| format!("{it}\n")),
                );
            }
            let param = at.function.add_param(Function::ENTRY, ty);
            names.push(at.shaped(param, operand));
        }
        at.show(instance, &names, shares);
        let callee = Callee::Function(module.functions.push(at.finish()));
        main.emit(
            Def::Call(Box::new(Call { callee, args: args.into(), second: None })),
            Type::Void,
        );
    }
    module.functions.push(main.finish());
    (module.to_string(), inputs.into_iter().map(String::into_bytes).collect())
}

impl<'a, 'b> Cursor<'a, 'b> {
    fn start(choose: &'a mut Choices<'b>, module: &'a Module, name: String) -> Cursor<'a, 'b> {
        let function = Function::new(name, &[], &[]);
        Cursor { choose, module, function, block: Function::ENTRY, available: Vec::new() }
    }

    fn finish(mut self) -> Function {
        self.function[self.block].end = Terminator::Return(Default::default());
        self.function
    }

    fn read(&mut self, ty: Type) -> Value {
        let low = self.builtin(Builtin::GetInt, &[], Type::I32);
        match ty {
            Type::Bool => {
                let zero = self.function.constant(Type::I32, 0);
                self.op(Op::Slt, &[zero, low], ty)
            }
            Type::I64 => {
                let high = self.builtin(Builtin::GetInt, &[], Type::I32);
                let [low, high] = [low, high].map(|half| self.op(Op::Zext, &[half], ty));
                let count = self.function.constant(ty, 32);
                let high = self.op(Op::Shl, &[high, count], ty);
                self.op(Op::Or, &[high, low], ty)
            }
            _ => low,
        }
    }

    fn shaped(&mut self, value: Value, operand: Operand) -> Value {
        let (Operand::Computed(op, number) | Operand::Tested(op, number, _)) = operand else {
            return value;
        };
        let ty = self.function.ty(value);
        let number = self.function.constant(ty, number);
        let Operand::Tested(_, _, mirrored) = operand else {
            return self.op(op, &[value, number], ty);
        };
        let passes =
            self.op(op, &if mirrored { [number, value] } else { [value, number] }, Type::Bool);
        self.return_unless(passes);
        value
    }

    fn return_unless(&mut self, condition: Value) {
        let blocks = [(); 2].map(|()| self.function.add_block());
        self.function[self.block].end =
            Terminator::Branch(condition, blocks.map(|it| Edge::new(it, &[])));
        self.function[blocks[1]].end = Terminator::Return(Default::default());
        self.block = blocks[0];
    }

    fn show(&mut self, instance: &Instance, names: &[Value], shares: bool) {
        let known = self.available.len();
        let Some(mut value) = self.left_side(instance, names) else { return };
        let inner = self.available.split_off(known);
        inner.into_iter().filter(|&it| shares && it != value).for_each(|it| self.print(it));
        if instance.rule.kind == Kind::Branch {
            self.return_unless(value);
            value = self.function.constant(Type::I32, 1);
        }
        self.print(value);
        // A register that is not sign-extended shows only in a comparison.
        if instance.rule.kind == Kind::Select && self.function.ty(value) == Type::I32 {
            let zero = self.function.constant(Type::I32, 0);
            let is_negative = self.op(Op::Slt, &[value, zero], Type::Bool);
            self.return_unless(is_negative);
            self.print(zero);
        }
    }

    /// `None` if a constant part of it faults.
    pub(super) fn left_side(&mut self, instance: &Instance, names: &[Value]) -> Option<Value> {
        self.term(instance, instance.rule.left, names, &mut vec![None; instance.rule.terms.len()])
    }

    fn term(
        &mut self,
        instance: &Instance,
        id: rxc::rules::TermId,
        names: &[Value],
        made: &mut [Option<Value>],
    ) -> Option<Value> {
        let (term, ty) = (&instance.rule[id], instance.type_of(id));
        let value = match term.head {
            _ if let Some(value) = made[id.index()] => value,
            _ if term.is_constant => self.function.constant(ty, instance.constant(id)?),
            Head::Variable(name) => names[usize::from(name)],
            Head::Op(op) => {
                let args = term.args().iter().map(|&arg| self.term(instance, arg, names, made));
                let args: Vec<Value> = args.collect::<Option<_>>()?;
                self.op(op, &args, ty)
            }
            _ => return None,
        };
        made[id.index()] = Some(value);
        Some(value)
    }
}
