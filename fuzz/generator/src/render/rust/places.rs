//! Places, and what reads, writes and borrows them.

use super::{Renderer, after};
use crate::render::bare;
use crate::render::liberties::Storage;
use crate::render::questions::is_quiet;
use rxc::tree::{BinaryOp, Expr, ExprKind, LocalId, Ty, TyKind};
use std::fmt::Write;

impl Renderer<'_, '_> {
    /// A place that has no effects, once the statements that are added to `before` have run. If it
    /// `is_pinned`, nothing that runs after those can make it another.
    fn place(&mut self, expr: &Expr, is_pinned: bool, before: &mut Vec<String>) -> String {
        let operand = |it: &mut Self, expr: &Expr, ty: Ty, before: &mut Vec<String>| {
            let value = it.value(expr, ty);
            if is_pinned || !is_quiet(expr) { it.temporary(&value, before) } else { value }
        };
        match &expr.kind {
            ExprKind::Const(id) => {
                self.is_unsafe = true;
                self.declarations.constant(*id)
            }
            ExprKind::Local(id) => self.variable(*id),
            ExprKind::Temporary(id, value) => {
                let declaration = self.declaration(*id, None);
                if !self.top.contains(&declaration) {
                    self.top.push(declaration);
                }
                let (value, place) = (self.value(value, expr.ty), self.variable(*id));
                let value = self.declarations.store(Storage::Local(self.id, *id), value);
                before.push(format!("{place} = {};", bare(&value)));
                place
            }
            ExprKind::Field(base, position) => {
                let whole = self.place(base, is_pinned, before);
                format!("{whole}.{}", self.declarations.field(base.ty, *position))
            }
            ExprKind::Index(base, index) => {
                let whole = self.place(base, is_pinned || !is_quiet(index), before);
                let index = operand(self, index, Ty::USIZE, before);
                if !matches!(self.program.types[base.ty], TyKind::Vec(_)) {
                    return format!("{whole}[{index} as usize]");
                }
                self.is_unsafe = true;
                let element = format!("{whole}.e.add({index} as usize)");
                format!("(*{})", if is_pinned { self.temporary(&element, before) } else { element })
            }
            ExprKind::Deref(text) if expr.ty == Ty::STR => operand(self, text, text.ty, before),
            ExprKind::Deref(pointer) => match pointer.kind {
                ExprKind::Local(id) if self.is_exclusive(id) => {
                    format!("(*{})", self.local_name(id))
                }
                _ => {
                    self.is_unsafe = true;
                    format!("(*{})", operand(self, pointer, pointer.ty, before))
                }
            },
            _ => {
                let value = self.value(expr, expr.ty);
                self.temporary(&value, before)
            }
        }
    }

    pub(super) fn variable(&mut self, id: LocalId) -> String {
        let name = self.local_name(id);
        self.is_unsafe |= self.is_global(id) || self.is_pointed_at(id);
        if self.is_pointed_at(id) { format!("(*{name})") } else { name }
    }

    /// The statements that create a variable.
    pub(super) fn declaration(&mut self, id: LocalId, value: Option<&Expr>) -> String {
        let (name, own, storage) =
            (self.local_name(id), self.function.locals[id].ty, Storage::Local(self.id, id));
        let (ty, blank) = (self.declarations.stored(storage, own), self.declarations.blank(own));
        let value = value.map_or_else(|| blank.clone(), |it| self.value(it, own));
        let [value, blank] = [value, blank].map(|it| self.declarations.store(storage, it));
        if self.is_global(id) {
            _ = writeln!(
                self.declarations.variables,
                "static mut {name}: {ty} = {};",
                bare(&blank)
            );
            return format!("{} = {};", self.variable(id), bare(&value));
        }
        let declaration = format!("let mut {name}: {ty} = {};", bare(&value));
        match self.is_pointed_at(id) {
            true => format!("{declaration} let {name} = std::ptr::addr_of_mut!({name});"),
            false => declaration,
        }
    }

    fn load(&mut self, expr: &Expr, place: &str) -> String {
        let storage = Storage::of(expr, self.id);
        storage.map_or_else(|| place.to_owned(), |it| self.declarations.load(it, expr.ty, place))
    }

    pub(super) fn read(&mut self, expr: &Expr) -> String {
        let mut before = Vec::new();
        let place = self.place(expr, false, &mut before);
        after(before, self.load(expr, &place))
    }

    /// A raw pointer.
    pub(super) fn address(&mut self, expr: &Expr) -> String {
        let mut before = Vec::new();
        let place = self.place(expr, false, &mut before);
        after(before, format!("std::ptr::addr_of_mut!({})", bare(&place)))
    }

    /// An argument for an exclusive parameter.
    pub(super) fn loan(&mut self, argument: &Expr, is_mutable: bool) -> String {
        let place = match &argument.kind {
            ExprKind::Borrow(place) => self.place(place, false, &mut Vec::new()),
            _ => format!("*{}", self.read(argument)),
        };
        format!("&{}{}", if is_mutable { "mut " } else { "" }, bare(&place))
    }

    pub(super) fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: &Expr,
        value: &Expr,
    ) -> String {
        let mut before = Vec::new();
        let ty = if op.is_some() && value.ty != Ty::NEVER { value.ty } else { target.ty };
        let mut text = self.value(value, ty);
        if !is_quiet(target) || op.is_some() && !is_quiet(value) {
            text = self.temporary(&text, &mut before);
        }
        let place = self.place(target, false, &mut before);
        if let Some(op) = op {
            let old = self.load(target, &place);
            text = self.operator(op, target.ty, [(target, old), (value, text)]);
        }
        if let Some(storage) = Storage::of(target, self.id) {
            text = self.declarations.store(storage, text);
        }
        let symbol = op.map_or("", BinaryOp::symbol);
        let assignment = match bare(&text).strip_prefix(&format!("{place} {symbol} ")) {
            Some(operand) => format!("({place} {symbol}= {})", bare(operand)),
            None => format!("({place} = {})", bare(&text)),
        };
        after(before, assignment)
    }
}
