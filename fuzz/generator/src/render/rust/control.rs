//! Blocks, branches and loops.

use super::{Renderer, braces};
use crate::render::bare;
use crate::render::liberties::{Storage, bounds};
use crate::render::questions::{as_counted, has_value, is_quiet, ties};
use rxc::tree::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, Ty, TyKind};

impl Renderer<'_, '_> {
    /// For the end of a block of this type, where a jump needs no type of its own.
    fn tail(&mut self, expr: &Expr, ty: Ty) -> String {
        use ExprKind::*;
        match expr.kind {
            Block(_) | If(..) | Loop(_) | Break(_) | Continue | Return(_) => self.control(expr, ty),
            _ => bare(&self.value(expr, ty)).to_owned(),
        }
    }

    fn statements(&mut self, stmts: &[Stmt]) -> Vec<String> {
        let statement = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Let(id, value) => self.declaration(*id, value.as_ref()),
            StmtKind::Expr(expr) => bare(&self.own_value(expr)).to_owned() + ";",
        };
        stmts.iter().map(statement).collect()
    }

    /// What stands between the braces of a block of this type.
    pub(super) fn lines(&mut self, expr: &Expr, ty: Ty) -> Vec<String> {
        let ExprKind::Block(block) = &expr.kind else { return vec![self.tail(expr, ty)] };
        let mut lines = self.statements(&block.stmts);
        match &block.tail {
            Some(tail) => lines.push(self.tail(tail, ty)),
            None if has_value(ty) => lines.push("unreachable!()".to_owned()),
            None => {}
        }
        lines
    }

    fn block(&mut self, expr: &Expr, ty: Ty) -> String {
        match &self.lines(expr, ty)[..] {
            [line] if !line.contains('\n') => format!("{{ {line} }}"),
            lines => braces(lines.to_vec()),
        }
    }

    pub(super) fn control(&mut self, expr: &Expr, ty: Ty) -> String {
        match &expr.kind {
            ExprKind::If(arms, otherwise) => self.conditional(arms, otherwise.as_deref(), ty),
            ExprKind::While(condition, body) => {
                self.in_loop(Ty::UNIT, |it| it.repeat(condition, body))
            }
            ExprKind::Loop(body) => {
                self.in_loop(ty, |it| format!("loop {}", it.block(body, Ty::UNIT)))
            }
            ExprKind::Break(value) if matches!(value.kind, ExprKind::Unit) => "break".to_owned(),
            ExprKind::Break(value) => {
                match self.loops.last().copied().filter(|&it| has_value(it)) {
                    Some(ty) => format!("break {}", self.value(value, ty)),
                    None => format!("{{ {}; break }}", bare(&self.own_value(value))),
                }
            }
            ExprKind::Continue => "continue".to_owned(),
            ExprKind::Return(value) => {
                format!("return {}", bare(&self.value(value, self.function.body.ty)))
            }
            _ => self.block(expr, ty),
        }
    }

    fn conditional(&mut self, arms: &[(Expr, Expr)], otherwise: Option<&Expr>, ty: Ty) -> String {
        let Some(((condition, body), rest)) = arms.split_first() else {
            return otherwise.map_or("{}".to_owned(), |it| self.block(it, ty));
        };
        if let Some((subject, pattern)) = self.as_pattern(condition) {
            let (subject, first) = (self.value(subject, subject.ty), self.block(body, ty));
            let others = self.conditional(rest, otherwise, ty);
            return format!(
                "match {subject} {}",
                braces([format!("{pattern} => {first},"), format!("_ => {others},")])
            );
        }
        let text = format!("if {} {}", self.condition(condition), self.block(body, ty));
        match self.conditional(rest, otherwise, ty) {
            others if others == "{}" => text,
            others if others.starts_with("match") => format!("{text} else {}", braces([others])),
            others => format!("{text} else {others}"),
        }
    }

    fn condition(&mut self, condition: &Expr) -> String {
        let text = self.value(condition, Ty::BOOL);
        if text.contains('{') { text } else { bare(&text).to_owned() }
    }

    /// What a condition compares with a literal, and the pattern of the values for which it is true.
    fn as_pattern<'e>(&self, condition: &'e Expr) -> Option<(&'e Expr, String)> {
        let ExprKind::Binary(op, subject, limit) = &condition.kind else { return None };
        let types = &self.program.types;
        let (ExprKind::Literal(_), TyKind::Int(_)) = (&limit.kind, types[subject.ty]) else {
            return None;
        };
        let integer = types.integer(subject.ty);
        let ([limit, _], [lowest, highest]) =
            (self.liberties.range(limit, integer), bounds(integer));
        let pattern = match op {
            BinaryOp::Eq => limit.to_string(),
            BinaryOp::Lt if limit > lowest => format!("..={}", limit - 1),
            BinaryOp::Le => format!("..={limit}"),
            BinaryOp::Gt if limit < highest => format!("{}..", limit + 1),
            BinaryOp::Ge => format!("{limit}.."),
            _ => return None,
        };
        self.liberties.seldom("match", &self.function.name, 2).then_some((subject, pattern))
    }

    fn in_loop(&mut self, ty: Ty, render: impl FnOnce(&mut Self) -> String) -> String {
        self.loops.push(ty);
        let text = render(self);
        self.loops.pop();
        text
    }

    fn repeat(&mut self, condition: &Expr, body: &Expr) -> String {
        if let Some(text) = self.as_for(condition, body) {
            return text;
        }
        let test = self.condition(condition);
        match is_quiet(condition) {
            true => format!("while {test} {}", self.block(body, Ty::UNIT)),
            false => {
                let lines = [format!("if !({test}) {{ break }}"), self.block(body, Ty::UNIT)];
                format!("loop {}", braces(lines))
            }
        }
    }

    /// A loop whose last statement alone counts a variable up to a limit that stays.
    fn as_for(&mut self, condition: &Expr, body: &Expr) -> Option<String> {
        use ExprKind::{Assign, Binary, Literal, Local};
        let ((rest, step), assigned) = (as_counted(body, self.function)?, ties(body).assigned);
        let (Binary(BinaryOp::Lt, counter, limit), Assign(Some(BinaryOp::Add), target, stride)) =
            (&condition.kind, &step.kind)
        else {
            return None;
        };
        let (&Local(id), &Literal(stride @ 1..=0xffff)) = (&counter.kind, &stride.kind) else {
            return None;
        };
        let writes = |id| {
            let is_private = self.liberties.is_private(Storage::Local(self.id, id));
            is_private.then(|| assigned.iter().filter(|&&it| it == id).count())
        };
        let integer = self.program.types.integer(counter.ty);
        let [_, last] = self.liberties.range(limit, integer);
        let is_fit = matches!(target.kind, Local(it) if it == id)
            && writes(id) == Some(1)
            && (matches!(limit.kind, Literal(_))
                || matches!(limit.kind, Local(it) if writes(it) == Some(0)))
            && last + i128::from(stride) <= bounds(integer)[1];
        if !is_fit || self.liberties.pick("for", &self.function.locals[id].name, 3) == 0 {
            return None;
        }
        let mut range = format!("{}..{}", self.read(counter), self.value(limit, counter.ty));
        if stride > 1 {
            range = format!("({range}).step_by({stride})");
        }
        let value = self.declarations.store(Storage::Local(self.id, id), "lap".to_owned());
        let mut lines = vec![format!("{} = {};", self.variable(id), bare(&value))];
        lines.extend(self.statements(rest));
        lines.push(bare(&self.own_value(step)).to_owned() + ";");
        Some(format!("for lap in {range} {}", braces(lines)))
    }
}
