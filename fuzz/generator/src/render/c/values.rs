//! Expressions. Each method writes the statements that must run first, and gives C that has no effect.
//! That is to be used before anything else runs.

use super::Renderer;
use super::control::Sink;
use super::types::integer_name;
use crate::render::liberties::{Liberties, Storage};
use crate::render::questions::{has_value, is_quiet};
use crate::render::{bare, function_name, list};
use rxc::tree::{BinaryOp, Expr, ExprKind, HeapOp, Integer, Intrinsic, Ty, TyKind, UnaryOp};

impl Renderer<'_, '_> {
    /// As a value of this type, which differs from its own only if it never has a value.
    pub(super) fn value_as(&mut self, expr: &Expr, ty: Ty) -> String {
        if expr.ty != Ty::NEVER {
            return self.value(expr);
        }
        self.deliver(expr, &Sink::Nowhere);
        self.declarations.anything(ty)
    }

    /// The value as it is now, even after `later`.
    fn value_before<'e>(
        &mut self,
        expr: &Expr,
        ty: Ty,
        mut later: impl Iterator<Item = &'e Expr>,
    ) -> String {
        let value = self.value_as(expr, ty);
        let is_fixed =
            matches!(expr.kind, ExprKind::Literal(_) | ExprKind::Call(..) | ExprKind::Repeat(_))
                || later.all(is_quiet);
        if is_fixed { value } else { self.temporary(ty, Some(bare(&value).to_owned())) }
    }

    fn in_order<'e>(&mut self, operands: impl IntoIterator<Item = (&'e Expr, Ty)>) -> Vec<String> {
        let operands = Vec::from_iter(operands);
        let later = |nth: usize| operands[nth + 1..].iter().map(|it| it.0);
        (0..operands.len())
            .map(|nth| self.value_before(operands[nth].0, operands[nth].1, later(nth)))
            .collect()
    }

    pub(super) fn value(&mut self, expr: &Expr) -> String {
        use ExprKind::*;
        let (types, ty) = (&self.program.types, expr.ty);
        match &expr.kind {
            Unit => "0".to_owned(),
            Literal(number) => self.declarations.literal(ty, *number),
            Const(_) | Local(_) | Field(..) | Index(..) | Deref(_) | Temporary(..) => {
                let place = self.place(expr);
                self.read(expr, place)
            }
            Borrow(place) if place.ty == Ty::STR => self.value(place),
            Borrow(place) => format!("(&{})", self.place(place)),
            Cast(operand) => {
                format!("(({}){})", self.declarations.name(ty), self.value_as(operand, ty))
            }
            Unary(op, operand) => match (op, self.value_as(operand, ty)) {
                (UnaryOp::Not, value) => {
                    format!("({}{value})", if ty == Ty::BOOL { '!' } else { '~' })
                }
                (UnaryOp::Neg, value) => {
                    let zero = Expr { kind: Literal(0), ..*expr };
                    self.operator(
                        BinaryOp::Sub,
                        [(&zero, self.declarations.literal(ty, 0)), (operand, value)],
                    )
                }
            },
            Binary(..)
                if let Some((operand, through)) =
                    self.liberties.as_conversion(self.program, expr) =>
            {
                let (own, operand) = (self.declarations.name(ty), self.value_as(operand, ty));
                format!("(({own})({}){operand})", integer_name(through))
            }
            Binary(op, left, right) if op.is_lazy() && !is_quiet(right) => {
                let first = self.value_as(left, ty);
                let result = self.temporary(ty, Some(first));
                let head = format!("if ({}{result})", if *op == BinaryOp::Or { "!" } else { "" });
                self.nested(&head, |it| it.deliver(right, &Sink::Variable(result.clone())));
                result
            }
            Binary(op, left, right) => {
                let mut values = self.in_order([left, right].map(|it| (&**it, it.ty))).into_iter();
                self.operator(
                    *op,
                    [left, right].map(|it| (&**it, values.next().unwrap_or_default())),
                )
            }
            Array(parts) if !parts.is_empty() => {
                let parts =
                    self.in_order(parts.iter().map(|it| (it, types.content(ty).unwrap_or(it.ty))));
                format!("({}){{{{{}}}}}", self.declarations.name(ty), list(parts))
            }
            Struct(_) | Call(..) if self.is_large(ty) && !is_quiet(expr) => {
                let result = self.temporary(ty, None);
                self.deliver(expr, &Sink::Variable(result.clone()));
                result
            }
            Struct(fields) if !fields.is_empty() => {
                let values = self.in_order(
                    fields.iter().map(|(position, it)| (it, types.fields(ty)[*position].ty)),
                );
                let member = |(field, value): (&(usize, Expr), String)| {
                    format!(".{} = {}", self.declarations.field(ty, field.0), bare(&value))
                };
                let members = Vec::from_iter(fields.iter().zip(values).map(member)).join(", ");
                format!("({}){{{members}}}", self.declarations.name(ty))
            }
            Array(_) | Struct(_) => self.declarations.anything(ty),
            Block(block) if let Some(tail) = block.tail.as_deref().filter(|_| is_quiet(expr)) => {
                self.value(tail)
            }
            If(arms, Some(otherwise)) if is_quiet(expr) => {
                let arms = String::from_iter(
                    arms.iter()
                        .map(|it| format!("{} ? {} : ", self.value(&it.0), self.value(&it.1))),
                );
                format!("({arms}{})", self.value(otherwise))
            }
            Call(..) | Intrinsic(..) | Heap(..) if has_value(ty) => {
                let call = self.call(expr);
                self.temporary(ty, Some(call))
            }
            _ if !has_value(ty) => {
                self.deliver(expr, &Sink::Nowhere);
                "0".to_owned()
            }
            _ => {
                let result = self.temporary(ty, None);
                self.deliver(expr, &Sink::Variable(result.clone()));
                result
            }
        }
    }

    /// What a place holds, with the type that it has in Rx.
    fn read(&mut self, expr: &Expr, place: String) -> String {
        match Storage::of(expr, self.id).and_then(|it| self.liberties.retyped(it)) {
            Some(stored) if stored.bits >= 32 || self.program.types.integer(expr.ty) != INT => {
                format!("(({}){place})", self.declarations.name(expr.ty))
            }
            _ => place,
        }
    }

    pub(super) fn place(&mut self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Const(id) => self.declarations.constant(*id),
            ExprKind::Local(id) => self.local_name(*id),
            ExprKind::Temporary(id, value) => {
                let (declaration, name) = (self.declaration(*id), self.local_name(*id));
                if !self.top.contains(&declaration) {
                    self.top.push(declaration);
                }
                self.deliver(value, &Sink::Variable(name.clone()));
                name
            }
            ExprKind::Field(base, position) => {
                format!("{}.{}", self.place(base), self.declarations.field(base.ty, *position))
            }
            ExprKind::Index(base, index) => {
                let mut whole = self.place(base);
                if !is_quiet(index) && !matches!(base.kind, ExprKind::Local(_) | ExprKind::Const(_))
                {
                    let (ty, pointer) = (self.declarations.name(base.ty), self.fresh('t'));
                    self.line(format!("{ty}* {pointer} = &{whole};"));
                    whole = format!("(*{pointer})");
                }
                let index = self.value_as(index, Ty::USIZE);
                match self.liberties.seldom("pointer", &self.program.types.name(base.ty), 5) {
                    true => format!("(*({whole}.e + {index}))"),
                    false => format!("{whole}.e[{}]", bare(&index)),
                }
            }
            ExprKind::Deref(text) if expr.ty == Ty::STR => self.value(text),
            ExprKind::Deref(pointer) => format!("(*{})", self.value(pointer)),
            _ => {
                let value = self.value(expr);
                self.temporary(expr.ty, Some(value))
            }
        }
    }

    /// An assignment, as an expression of C.
    pub(super) fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: &Expr,
        value: &Expr,
    ) -> String {
        let ty = if op.is_some() { value.ty } else { target.ty };
        let (mut text, place) =
            (self.value_before(value, ty, [target].into_iter()), self.place(target));
        if let Some(op) = op {
            let old = self.read(target, place.clone());
            text = self.operator(op, [(target, old), (value, text)]);
            if let Some(rest) = bare(&text).strip_prefix(&format!("{place} {} ", op.symbol())) {
                return format!("{place} {}= {}", op.symbol(), bare(rest));
            }
        }
        format!("{place} = {}", bare(&text))
    }

    /// Signed arithmetic goes by way of unsigned, unless its operands are known to be small enough.
    fn operator(
        &mut self,
        op: BinaryOp,
        [(left, a), (right, mut b)]: [(&Expr, String); 2],
    ) -> String {
        use BinaryOp::*;
        let types = &self.program.types;
        let (integer, counts) = (types.integer(left.ty), types.integer(right.ty));
        let (lefts, mut rights) =
            (self.liberties.range(left, integer), self.liberties.range(right, counts));
        let last = i128::from(integer.bits) - 1;
        if matches!(op, Shl | Shr) && (rights[0] < 0 || rights[1] > last) {
            (b, rights) = (format!("({b} & {last})"), [0, last]);
        }
        let is_plain = !integer.signed
            || !matches!(types[left.ty], TyKind::Int(_))
            || !matches!(op, Add | Sub | Mul | Shl)
            || Liberties::is_exact(op, [lefts, rights], integer)
                && self.liberties.seldom("exact", &self.function.name, 1);
        if is_plain {
            return format!("({a} {} {b})", op.symbol());
        }
        let (signed, unsigned) =
            (integer_name(integer), integer_name(Integer { signed: false, ..integer }));
        let cast = if op == Shl { String::new() } else { format!("({unsigned})") };
        format!("(({signed})(({unsigned}){a} {} {cast}{b}))", op.symbol())
    }

    /// The call itself, which has its effect when it is written.
    pub(super) fn call(&mut self, expr: &Expr) -> String {
        let (ExprKind::Call(_, operands)
        | ExprKind::Intrinsic(_, operands)
        | ExprKind::Heap(_, operands)) = &expr.kind
        else {
            unreachable!("only calls have arguments")
        };
        let (program, types) = (self.program, &self.program.types);
        let ty = |nth: usize| match expr.kind {
            ExprKind::Call(callee, _) => program.functions[callee].locals[nth].ty,
            _ => operands[nth].ty,
        };
        let args = self.in_order(operands.iter().enumerate().map(|(nth, it)| (it, ty(nth))));
        let [a, b] = [0, 1].map(|nth| args.get(nth).map_or("", String::as_str));
        match expr.kind {
            ExprKind::Call(callee, _) => {
                format!("{}({})", function_name(program, callee), list(&args))
            }
            ExprKind::Intrinsic(which, _) => match which {
                Intrinsic::PrintInt => format!("rx_print_int({})", bare(a)),
                Intrinsic::PrintlnInt => format!("rx_println_int({})", bare(a)),
                Intrinsic::Print => format!("rx_print_text({a}, \"\")"),
                Intrinsic::Println => format!("rx_print_text({a}, \"\\n\")"),
                Intrinsic::GetInt => "rx_get_int()".to_owned(),
                Intrinsic::GetString => "rx_get_line()".to_owned(),
                Intrinsic::Exit => format!("exit({a} & 255)"),
                Intrinsic::ToString => {
                    format!("rx_decimal({}, (uint64_t){a})", types.integer(ty(0)).signed)
                }
                Intrinsic::FromStr => a.to_owned(),
                Intrinsic::Length => format!("{a}.length"),
                Intrinsic::Append => format!("*{a} = rx_join(*{a}, {b})"),
                Intrinsic::Compare => format!("rx_compare({a}, {b})"),
            },
            ExprKind::Heap(HeapOp::NewBox, _) => {
                let content =
                    self.temporary(types.content(expr.ty).unwrap_or(ty(0)), Some(a.to_owned()));
                format!("rx_allocate(sizeof {content}, &{content}, sizeof {content})")
            }
            ExprKind::Heap(HeapOp::NewVec, _) => self.declarations.anything(expr.ty),
            ExprKind::Heap(HeapOp::Length, _) => format!("{a}->length"),
            ExprKind::Heap(op, _) => {
                let [v, operand] =
                    [0, args.len() - 1].map(|nth| self.temporary(ty(nth), Some(args[nth].clone())));
                self.on_vector(op, expr.ty, &v, &operand)
            }
            _ => unreachable!("it is a call"),
        }
    }

    fn on_vector(&mut self, op: HeapOp, result: Ty, v: &str, operand: &str) -> String {
        match op {
            HeapOp::Push => {
                self.line(format!(
                    "{v}->e = rx_grow({v}->e, {v}->length, &{v}->capacity, sizeof *{v}->e);"
                ));
                format!("{v}->e[{v}->length++] = {operand}")
            }
            HeapOp::Remove => {
                let removed = self.temporary(result, Some(format!("{v}->e[{operand}]")));
                self.line(format!("{v}->length -= 1;"));
                self.line(format!("memmove({v}->e + {operand}, {v}->e + {operand} + 1, ({v}->length - {operand}) * sizeof *{v}->e);"));
                removed
            }
            _ => {
                let (ty, bytes) =
                    (self.declarations.name(result), format!("{v}->length * sizeof *{v}->e"));
                format!("({ty}){{rx_allocate({bytes}, {v}->e, {bytes}), {v}->length, {v}->length}}")
            }
        }
    }
}

/// What C promotes all narrower types to.
const INT: Integer = Integer { bits: 32, signed: true };
