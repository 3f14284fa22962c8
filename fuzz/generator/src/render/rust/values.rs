//! Expressions. The text of each may stand as an operand, and runs its own in the order of Rx.

use super::types::integer_name;
use super::{Renderer, after};
use crate::render::liberties::{Liberties, Storage};
use crate::render::questions::{has_value, is_quiet};
use crate::render::{bare, function_name, list};
use rxc::tree::{BinaryOp, Expr, ExprKind, FnId, HeapOp, Intrinsic, LocalId, Ty, TyKind, UnaryOp};

impl Renderer<'_, '_> {
    /// As a value of this type, which differs from its own only if it never has a value.
    pub(super) fn value(&mut self, expr: &Expr, ty: Ty) -> String {
        let never_ends =
            matches!(&expr.kind, ExprKind::Block(it) if it.tail.is_none() && has_value(ty));
        if expr.ty != Ty::NEVER && !never_ends {
            return self.own_value(expr);
        }
        let (name, effect) = (self.declarations.name(ty), self.own_value(expr));
        format!("rx_never::<{name}>({{ {}; }})", bare(&effect))
    }

    pub(super) fn own_value(&mut self, expr: &Expr) -> String {
        use ExprKind::*;
        let (types, ty) = (&self.program.types, expr.ty);
        match &expr.kind {
            Unit => "()".to_owned(),
            Literal(number) => self.declarations.literal(ty, *number),
            Const(_) | Local(_) | Field(..) | Index(..) | Deref(_) | Temporary(..) => {
                self.read(expr)
            }
            Borrow(place) if place.ty == Ty::STR => self.read(place),
            Borrow(place) => self.address(place),
            Cast(operand) => {
                format!("({} as {})", self.value(operand, ty), self.declarations.name(ty))
            }
            Unary(op, operand) => {
                let symbol = if *op == UnaryOp::Not { '!' } else { '-' };
                format!(
                    "({symbol}{})",
                    self.value(operand, if has_value(ty) { ty } else { Ty::I32 })
                )
            }
            Binary(..)
                if let Some((operand, through)) =
                    self.liberties.as_conversion(self.program, expr) =>
            {
                let (operand, own) = (self.value(operand, ty), self.declarations.name(ty));
                format!("({operand} as {} as {own})", integer_name(through))
            }
            Binary(op, left, right) => {
                let is_known = |it: &Ty| *it != Ty::NEVER;
                let result = Some(ty).filter(|_| !op.is_comparison());
                let ty = [Some(left.ty), result, Some(right.ty)]
                    .into_iter()
                    .flatten()
                    .find(is_known)
                    .unwrap_or(Ty::I32);
                let operands = [left, right].map(|it| (&**it, self.value(it, ty)));
                self.operator(*op, ty, operands)
            }
            Assign(op, target, value) => self.assignment(*op, target, value),
            Call(callee, arguments) => self.call(*callee, arguments),
            Intrinsic(which, operands) => self.intrinsic(*which, operands),
            Heap(op, operands) => self.on_heap(*op, operands, ty),
            Array(parts) if parts.is_empty() => self.declarations.blank(ty),
            Array(parts) => format!("[{}]", list(parts.iter().map(|it| self.element(it, ty)))),
            Repeat(part) => {
                let TyKind::Array(_, length) = types[ty] else { unreachable!("it is an array") };
                format!("[{}; {length}]", bare(&self.element(part, ty)))
            }
            Struct(fields) => {
                let (mut before, mut values) = (Vec::new(), vec![String::new(); fields.len()]);
                let can_reorder = fields.iter().all(|it| is_quiet(&it.1));
                for (position, field) in fields {
                    let value = self.value(field, types.fields(ty)[*position].ty);
                    values[*position] =
                        if can_reorder { value } else { self.temporary(&value, &mut before) };
                }
                after(before, self.declarations.structure(ty, values))
            }
            _ => format!("({})", self.control(expr, ty)),
        }
    }

    fn element(&mut self, part: &Expr, array: Ty) -> String {
        let value = self.value(part, self.program.types.content(array).unwrap_or(part.ty));
        self.declarations.store(Storage::Element(array), value)
    }

    /// The operators of Rust are those of Rx. Its methods say more, where the run allows that.
    pub(super) fn operator(
        &mut self,
        op: BinaryOp,
        ty: Ty,
        [(left, a), (right, b)]: [(&Expr, String); 2],
    ) -> String {
        let plain = format!("({a} {} {b})", op.symbol());
        let name = match op {
            BinaryOp::Add => "add",
            BinaryOp::Sub => "sub",
            BinaryOp::Mul => "mul",
            _ => return plain,
        };
        let integer = self.program.types.integer(ty);
        let ranges = [left, right].map(|it| self.liberties.range(it, integer));
        let (b, own) = (bare(&b), self.declarations.name(ty));
        let call = |way: &str| format!("{own}::{way}_{name}({}, {b})", bare(&a));
        match self.liberties.pick(name, &self.function.name, 12) {
            1 => call("wrapping"),
            _ if !Liberties::is_exact(op, ranges, integer) => plain,
            2 => call("checked") + ".unwrap()",
            3 => call("saturating"),
            4..=6 => {
                self.is_unsafe = true;
                call("unchecked")
            }
            _ => plain,
        }
    }

    fn call(&mut self, callee: FnId, arguments: &[Expr]) -> String {
        let (program, exclusive) = (self.program, &self.liberties.borrows.exclusive);
        let params = (0..arguments.len()).map(LocalId::new);
        let lends = params.clone().any(|it| exclusive.contains(&(callee, it)));
        let (mut before, mut texts) = (Vec::new(), Vec::new());
        for (argument, param) in arguments.iter().zip(params) {
            let ty = program.functions[callee].locals[param].ty;
            if exclusive.contains(&(callee, param)) {
                texts.push(self.loan(argument, matches!(program.types[ty], TyKind::Ref(true, _))));
                continue;
            }
            let value = self.value(argument, ty);
            let value = self.declarations.store(Storage::Local(callee, param), value);
            // It may read what is lent.
            let waits = lends && !matches!(argument.kind, ExprKind::Literal(_));
            texts.push(if waits { self.temporary(&value, &mut before) } else { value });
        }
        after(before, format!("{}({})", function_name(program, callee), list(texts)))
    }

    fn intrinsic(&mut self, which: Intrinsic, operands: &[Expr]) -> String {
        use Intrinsic::*;
        let ty = if matches!(which, PrintInt | PrintlnInt | Exit | ToString) {
            Ty::I32
        } else {
            Ty::STR
        };
        let [a, b] =
            [0, 1].map(|nth| operands.get(nth).map_or(String::new(), |it| self.value(it, ty)));
        self.is_unsafe |= which == Append;
        match which {
            PrintInt => format!("rx_print_int({})", bare(&a)),
            PrintlnInt => format!("rx_println_int({})", bare(&a)),
            Print => format!("rx_print_text({a}, \"\")"),
            Println => format!("rx_print_text({a}, \"\\n\")"),
            GetInt => "rx_get_int()".to_owned(),
            GetString => "rx_get_line()".to_owned(),
            Exit => format!("rx_exit({})", bare(&a)),
            ToString => format!("(ToString::to_string(&{{ {a} }}).leak().as_bytes() as Text)"),
            FromStr => a,
            Length => format!("(<[u8]>::len({a}) as {})", self.declarations.name(Ty::USIZE)),
            Append => format!("rx_append({a}, {b})"),
            Compare => format!("(Ord::cmp({a}, {b}) as i32)"),
        }
    }

    fn on_heap(&mut self, op: HeapOp, operands: &[Expr], result: Ty) -> String {
        let types = &self.program.types;
        let content = |ty| types.content(ty).unwrap_or(Ty::UNIT);
        let first = operands.first().map_or(String::new(), |it| self.value(it, content(result)));
        self.is_unsafe |= !matches!(op, HeapOp::NewBox | HeapOp::NewVec);
        match op {
            HeapOp::NewBox => format!("Box::into_raw(Box::new({}))", bare(&first)),
            HeapOp::NewVec => self.declarations.blank(result),
            HeapOp::Length => {
                format!("((*{first}).length as {})", self.declarations.name(Ty::USIZE))
            }
            HeapOp::CopyVec => format!("RxVec::copy({first})"),
            HeapOp::Push => {
                let element = self.value(&operands[1], content(content(operands[0].ty)));
                format!("RxVec::push({first}, {})", bare(&element))
            }
            HeapOp::Remove => {
                format!("RxVec::remove({first}, {} as usize)", self.value(&operands[1], Ty::USIZE))
            }
        }
    }
}
