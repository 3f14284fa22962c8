//! Statements: blocks, branches and loops.

use super::Renderer;
use crate::render::bare;
use crate::render::questions::{as_counted, has_value, is_quiet, is_repeatable, ties};
use rxc::tree::{BinaryOp, Expr, ExprKind, LocalId, Stmt, StmtKind, Ty, TyKind};
use std::fmt::Write;

/// A comparison with a literal may become a `switch` if what it compares has at most so many values.
const MOST_CASES: i128 = 12;

/// Where the value of an expression goes.
#[derive(Clone)]
pub(super) enum Sink {
    Nowhere,
    /// A place that nothing else can read yet.
    Variable(String),
    Return,
}

pub(super) struct Loop {
    result: Sink,
    /// Whether a `break` here would only leave a `switch`.
    is_in_switch: bool,
    /// The label after it, once something goes there.
    exit: Option<String>,
}

impl Renderer<'_, '_> {
    pub(super) fn deliver(&mut self, expr: &Expr, sink: &Sink) {
        use ExprKind::*;
        let sink = if expr.ty == Ty::NEVER { &Sink::Nowhere } else { sink };
        let text = match &expr.kind {
            Block(block) => {
                let body = |it: &mut Self| it.statements(&block.stmts, block.tail.as_deref(), sink);
                let is_alone = self.lines.last().is_none_or(|it| it.ends_with('{'));
                return if is_alone { body(self) } else { self.nested("", body) };
            }
            If(arms, otherwise) if !is_quiet(expr) => {
                return self.conditional(arms, otherwise.as_deref(), sink);
            }
            While(condition, body) => self.repeat(Some(condition), body, &Sink::Nowhere),
            Loop(body) => {
                self.repeat(None, body, sink);
                return;
            }
            Break(value) => return self.leave_loop(value),
            Continue => return self.line("continue;"),
            Return(value) => {
                let sink = self.result_sink();
                self.deliver(value, &sink);
                return if !matches!(sink, Sink::Return) {
                    self.line("return;")
                };
            }
            Struct(fields)
                if let Sink::Variable(name) = sink
                    && self.is_large(expr.ty) =>
            {
                for (position, value) in fields {
                    let field = format!("{name}.{}", self.declarations.field(expr.ty, *position));
                    self.deliver(value, &Sink::Variable(field));
                }
                return;
            }
            Call(callee, _) if self.returns_in_place(*callee) => {
                let Sink::Variable(name) = sink else {
                    let result = self.temporary(expr.ty, None);
                    self.deliver(expr, &Sink::Variable(result.clone()));
                    return if matches!(sink, Sink::Return) {
                        self.line(format!("return {result};"))
                    };
                };
                let call = self.call(expr);
                let rest = if call.ends_with("()") { "" } else { ", " };
                return self.line(call.replacen('(', &format!("(&{name}{rest}"), 1) + ";");
            }
            Repeat(_) => {
                let (mut element, mut ty, mut loops, mut path) =
                    (expr, expr.ty, String::new(), String::new());
                while let (Repeat(inner), TyKind::Array(content, length)) =
                    (&element.kind, self.program.types[ty])
                {
                    let index = self.fresh('t');
                    _ = write!(loops, "for (int {index} = 0; {index} < {length}; {index}++) ");
                    _ = write!(path, ".e[{index}]");
                    (element, ty) = (inner, content);
                }
                if let Sink::Variable(name) = sink
                    && self.is_large(ty)
                    && is_repeatable(element)
                {
                    let place = Sink::Variable(format!("{name}{path}"));
                    return self.nested(loops.trim_end(), |it| it.deliver(element, &place));
                }
                let value = self.value_as(element, ty);
                let array = match sink {
                    Sink::Variable(name) => name.clone(),
                    _ => self.temporary(expr.ty, None),
                };
                self.line(format!("{loops}{array}{path} = {};", bare(&value)));
                if matches!(sink, Sink::Variable(_)) {
                    return;
                }
                array
            }
            Assign(op, target, value) => {
                let assignment = self.assignment(*op, target, value);
                self.line(assignment + ";");
                "0".to_owned()
            }
            Call(..) | Intrinsic(..) | Heap(..) => match self.call(expr) {
                call if has_value(expr.ty) && !matches!(sink, Sink::Nowhere) => call,
                call => {
                    self.line(call + ";");
                    "0".to_owned()
                }
            },
            _ => self.value(expr),
        };
        match sink {
            Sink::Variable(name) if *name == text => {}
            Sink::Variable(name) => self.line(format!("{name} = {};", bare(&text))),
            Sink::Return => self.line(format!("return {};", bare(&text))),
            Sink::Nowhere => {}
        }
    }

    fn statements(&mut self, stmts: &[Stmt], tail: Option<&Expr>, sink: &Sink) {
        for stmt in stmts {
            match &stmt.kind {
                StmtKind::Let(id, value) => self.declare(*id, value.as_ref()),
                StmtKind::Expr(expr) => self.deliver(expr, &Sink::Nowhere),
            }
        }
        tail.into_iter().for_each(|it| self.deliver(it, sink));
    }

    fn declare(&mut self, id: LocalId, value: Option<&Expr>) {
        if self.returned == Some(id) {
            return value.into_iter().for_each(|it| self.deliver(it, &self.result_sink()));
        }
        let (mut declaration, name, ty) =
            (self.declaration(id), self.local_name(id), self.function.locals[id].ty);
        if self.is_global(id) {
            let is_static = self.liberties.seldom("static", &self.function.locals[id].name, 2);
            let linkage = if is_static { "static " } else { "" };
            _ = writeln!(self.declarations.variables, "{linkage}{declaration};");
            declaration.clone_from(&name);
        }
        match value {
            Some(value) if is_quiet(value) || !has_value(ty) => {
                let value = self.value_as(value, ty);
                self.line(format!("{declaration} = {};", bare(&value)));
            }
            _ => {
                if !self.is_global(id) {
                    self.line(declaration + ";");
                }
                value.into_iter().for_each(|it| self.deliver(it, &Sink::Variable(name.clone())));
            }
        }
    }

    fn conditional(&mut self, arms: &[(Expr, Expr)], otherwise: Option<&Expr>, sink: &Sink) {
        let Some(((condition, body), rest)) = arms.split_first() else {
            return otherwise.into_iter().for_each(|it| self.deliver(it, sink));
        };
        let has_else = !rest.is_empty() || otherwise.is_some();
        let Some((subject, cases)) = self.as_cases(condition) else {
            let head = format!("if ({})", bare(&self.value_as(condition, Ty::BOOL)));
            self.nested(&head, |it| it.deliver(body, sink));
            if has_else {
                self.lines.pop();
                self.nested("} else", |it| it.conditional(rest, otherwise, sink));
            }
            return;
        };
        let head = format!("switch ({})", bare(&self.value(subject)));
        let labels = cases
            .into_iter()
            .map(|it| format!("case {}:", self.declarations.literal(subject.ty, it)));
        let labels = Vec::from_iter(labels).join(" ");
        let was_in_switch =
            self.loops.last_mut().map(|it| std::mem::replace(&mut it.is_in_switch, true));
        self.nested(&head, |it| {
            it.nested(&labels, |it| it.deliver(body, sink));
            if has_else {
                it.line("break;");
                it.nested("default:", |it| it.conditional(rest, otherwise, sink));
            }
        });
        self.loops
            .last_mut()
            .into_iter()
            .for_each(|it| it.is_in_switch = was_in_switch == Some(true));
    }

    /// What a condition compares with a literal, and those of its values for which it is true.
    fn as_cases<'e>(&self, condition: &'e Expr) -> Option<(&'e Expr, Vec<i64>)> {
        let ExprKind::Binary(op, subject, limit) = &condition.kind else { return None };
        let types = &self.program.types;
        if !op.is_comparison() || !matches!(types[subject.ty], TyKind::Int(_)) || !is_quiet(limit) {
            return None;
        }
        let [[low, high], [limit, highest]] =
            [subject, limit].map(|it| self.liberties.range(it, types.integer(subject.ty)));
        let holds = |value: &i128| match op {
            BinaryOp::Lt => *value < limit,
            BinaryOp::Le => *value <= limit,
            BinaryOp::Gt => *value > limit,
            BinaryOp::Ge => *value >= limit,
            _ => *value != limit,
        };
        let cases = match op {
            _ if limit != highest => Vec::new(),
            BinaryOp::Eq => vec![limit],
            _ if high - low < MOST_CASES => (low..=high).filter(holds).collect(),
            _ => Vec::new(),
        };
        let is_chosen =
            !cases.is_empty() && self.liberties.pick("switch", &self.function.name, 2) > 0;
        is_chosen.then(|| (&**subject, cases.into_iter().map(|it| it as i64).collect()))
    }

    /// Gives the value of `()`.
    fn repeat(&mut self, condition: Option<&Expr>, body: &Expr, result: &Sink) -> String {
        self.loops.push(Loop { result: result.clone(), is_in_switch: false, exit: None });
        let (test, step) = (condition.filter(|it| is_quiet(it)), as_counted(body, self.function));
        let counter = step.and_then(|it| ties(it.1).locals.first().copied());
        let name = counter.map_or("", |it| &self.function.locals[it].name);
        let step = step.filter(|_| self.liberties.pick("for", name, 5) > 0);
        let text = test.map_or(String::new(), |it| bare(&self.value(it)).to_owned());
        let head = match step.map(|it| &it.1.kind) {
            Some(ExprKind::Assign(op, target, value)) => {
                format!("for (; {text}; {})", self.assignment(*op, target, value))
            }
            _ if test.is_some() => format!("while ({text})"),
            _ => "while (true)".to_owned(),
        };
        self.nested(&head, |it| {
            if let Some(condition) = condition.filter(|_| test.is_none()) {
                let condition = it.value_as(condition, Ty::BOOL);
                it.line(format!("if (!{condition}) break;"));
            }
            match step {
                Some((rest, _)) => it.statements(rest, None, &Sink::Nowhere),
                None => it.deliver(body, &Sink::Nowhere),
            }
        });
        if let Some(label) = self.loops.pop().and_then(|it| it.exit) {
            self.line(label + ":;");
        }
        "0".to_owned()
    }

    fn leave_loop(&mut self, value: &Expr) {
        let innermost = self.loops.len() - 1;
        self.deliver(value, &self.loops[innermost].result.clone());
        if !self.loops[innermost].is_in_switch {
            return self.line("break;");
        }
        let label = self.loops[innermost].exit.take().unwrap_or_else(|| self.fresh('l'));
        self.line(format!("goto {label};"));
        self.loops[innermost].exit = Some(label);
    }
}
