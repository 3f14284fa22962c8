//! The statements and loops of a drill.

use super::values::cast;
use super::{Drill, Term};
use crate::cases::COMPARISONS;
use crate::numbers;
use rxc::syntax::ast::IntType;

impl Drill<'_, '_> {
    fn depth(&mut self) -> u32 {
        self.choose.pick(&[1, 1, 1, 1, 2, 2, 2, 3])
    }

    fn scoped(&mut self, work: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.scope.clone();
        let mut text = work(self);
        let is_outer = |it: &Term| outer.variables.iter().any(|other| other.text == it.text);
        let dying: Vec<Term> = self.unread.extract_if(.., |it| !is_outer(it)).collect();
        self.scope = outer;
        for value in dying {
            let target = self.target();
            let sum = format!(
                "({} {} {})",
                target.text,
                self.choose.pick(&["+", "^"]),
                cast(&value, target.int.ty)
            );
            text += &self.assign(&target, sum);
        }
        text
    }

    fn declare(&mut self, depth: u32) -> String {
        let (int, text) = (self.int(), self.name('v'));
        let value = match depth {
            0 if self.choose.chance(70) => {
                let any = numbers::interesting(self.choose, int.bits);
                let number = int.wrap(self.choose.pick(&[0, 0, 0, 1, -1, any]));
                self.literal(int.ty, number)
            }
            _ => {
                let value = self.value(int.ty, depth);
                self.narrowed(value, int)
            }
        };
        let declaration = format!("let mut {text}: {} = {value};\n", int.ty.name());
        self.scope.variables.push(Term { text: text.clone(), int });
        self.unread.push(Term { text, int });
        declaration
    }

    fn target(&mut self) -> Term {
        let element = self.choose.chance(55).then(|| self.element()).flatten();
        element
            .or_else(|| self.choose.recent(&self.scope.variables).cloned())
            .expect("there is a parameter")
    }

    fn assign(&mut self, target: &Term, value: String) -> String {
        if !target.text.contains('[') && self.unread.iter().all(|it| it.text != target.text) {
            self.unread.push(target.clone());
        }
        format!("{} = {};\n", target.text, self.narrowed(value, target.int))
    }

    fn statement(&mut self, nesting: u32) -> String {
        let (in_loop, depth) = (self.scope.loops > 0, self.depth());
        let (nests, laps) = (u32::from(nesting > 0), u32::from(in_loop));
        let weights = [
            if in_loop { 8 } else { 24 },
            6 + 8 * laps,
            5 + 12 * laps,
            9 * nests,
            2,
            2 * laps,
            1,
            2 - laps,
        ];
        match self.swarm.option(self.choose, &weights) {
            1 => {
                let target = self.target();
                let value = self.value(target.int.ty, depth - u32::from(in_loop && depth > 1));
                self.assign(&target, value)
            }
            2 => {
                let target = self.target();
                let value = match self.choose.chance(45) {
                    true => format!("({} + {})", target.text, self.value(target.int.ty, depth - 1)),
                    false => self.successor(&target, depth),
                };
                self.assign(&target, value)
            }
            3 => {
                let condition = self.condition(depth.min(2));
                let arm = |it: &mut Self| it.scoped(|it| it.statements(2, nesting - 1));
                let text = format!("if ({condition}) {{\n{}}}", arm(self));
                if self.choose.chance(45) {
                    format!("{text} else {{\n{}}}\n", arm(self))
                } else {
                    text + "\n"
                }
            }
            4 => format!(
                "if ({}) {{ return {}; }}\n",
                self.condition(1),
                self.value(self.result, depth - 1)
            ),
            5 => format!("if ({}) {{ break; }}\n", self.condition(1)),
            // A second use, of which the optimizer knows nothing.
            6 => format!("printlnInt({});\n", self.value(IntType::I32, 0)),
            7 => {
                let (name, condition) = (self.name('c'), self.condition(depth));
                self.scope.conditions.extend([name.clone(), name.clone()]);
                format!("let {name}: bool = {condition};\n")
            }
            _ => self.declare(depth),
        }
    }

    fn statements(&mut self, most: u32, nesting: u32) -> String {
        (0..self.choose.between(1, most)).map(|_| self.statement(nesting)).collect()
    }

    pub(super) fn straight_code(&mut self) -> String {
        let most = self.choose.pick(&[0, 2, 3, 4, 6, 8]);
        let text = if most > 0 { self.statements(most, 2) } else { String::new() };
        let depth = self.depth() + u32::from(most == 0);
        text + &self.declare(depth)
    }

    /// Many short values, each made of a few earlier ones. Those that are printed have a use that no
    /// rewrite can take away.
    pub(super) fn web(&mut self) -> String {
        let (parameters, shown) = (self.scope.variables.len(), self.choose.pick(&[0, 30, 60, 100]));
        let mut text = String::new();
        for _ in 0..self.choose.between(3, 6) {
            for _ in 0..self.choose.between(2, 4) {
                let depth = self.choose.pick(&[1, 1, 1, 2]);
                text += &self.declare(depth);
                if self.choose.chance(shown) {
                    text +=
                        &self.scope.variables.last().map(|it| self.show(it)).unwrap_or_default();
                }
            }
            for value in std::mem::take(&mut self.unread) {
                let line = self.show(&value);
                if !text.contains(&line) {
                    text += &line;
                }
            }
            // A long chain tends to a constant.
            self.scope.variables.truncate(parameters);
            self.scope.values.clear();
            self.scope.conditions.clear();
        }
        text
    }

    /// One statement again and again with other indices, and at times another operator, as in the
    /// code that is packed into vectors or merged into wider stores.
    pub(super) fn like_statements(&mut self) -> String {
        let mut text = self.statements(2, 1);
        let model = self.scoped(|it| {
            let (target, depth) = (it.target(), it.depth());
            let value = it.value(target.int.ty, depth - 1);
            it.assign(&target, value)
        });
        let fields: Vec<Term> =
            self.scope.variables.iter().filter(|it| it.text.contains('.')).cloned().collect();
        for field in &fields {
            let value = self.value(field.int.ty, 1);
            if self.choose.chance(60) {
                text += &self.assign(field, value);
            }
        }
        for shift in 0..self.length {
            let shifted =
                model.split('[').enumerate().map(|(nth, part)| match part.split_once(']') {
                    Some((index, rest))
                        if nth > 0
                            && let Ok(index) = index.parse::<u32>() =>
                    {
                        format!("[{}]{rest}", (index + shift) % self.length)
                    }
                    _ => part.to_owned(),
                });
            let copy = String::from_iter(shifted);
            text += &if self.choose.chance(15) { copy.replacen(" + ", " - ", 1) } else { copy };
        }
        text + &self.straight_code()
    }

    /// Variables for a loop to work on, and the loop, at times twice.
    pub(super) fn around(&mut self, a_loop: fn(&mut Self) -> String) -> String {
        let mut text: String =
            (0..self.choose.pick(&[0, 1, 1, 2, 3])).map(|_| self.declare(0)).collect();
        for _ in 0..self.choose.pick(&[1, 1, 1, 1, 2]) {
            text += &a_loop(self);
        }
        if self.choose.chance(25) { text + &self.statement(1) } else { text }
    }

    fn loop_body(&mut self, inner: fn(&mut Self) -> String) -> String {
        self.scope.loops += 1;
        // Those from outside were computed once, which a loop seldom repeats.
        self.scope.values.clear();
        let most = self.choose.pick(&[1, 1, 2, 3, 4]);
        if self.scope.loops > 2 || !self.choose.chance(20 / self.scope.loops) {
            return self.statements(most, 1);
        }
        let before = if self.choose.chance(40) { self.statement(0) } else { String::new() };
        let inner = inner(self);
        before + &inner + &if self.choose.chance(40) { self.statement(0) } else { String::new() }
    }

    pub(super) fn array_loop(&mut self) -> String {
        let ty = self.choose.pick(&[
            IntType::Usize,
            IntType::Usize,
            IntType::I32,
            IntType::I32,
            IntType::U32,
        ]);
        let (i, name) = (self.name('i'), ty.name());
        let share = self.choose.pick(if self.scope.loops > 0 {
            &[2, 4, 8]
        } else {
            &[1, 1, 1, 1, 2, 2, 3, 4]
        });
        let end = (self.length / share).saturating_sub(self.choose.pick(&[0, 0, 1, 4])).max(2);
        let limit = if self.choose.chance(45) {
            self.count_parameter(ty, end)
        } else {
            format!("{end}{name}")
        };
        let (start, step) =
            (self.choose.pick(&[0, 0, 0, 0, 1, 2]), self.choose.pick(&[1, 1, 1, 1, 1, 1, 2, 3]));
        let counter = Term { text: i.clone(), int: self.whole(ty) };
        let body = self.scoped(|it| {
            it.scope.counters.push((counter, end - 1));
            it.loop_body(Drill::array_loop)
        });
        match self.choose.chance(85) {
            true => format!(
                "let mut {i}: {name} = {start};\nwhile ({i} < {limit}) {{\n{body}{i} += {step}{name};\n}}\n"
            ),
            false => format!(
                "let mut {i}: {name} = {limit};\nwhile ({i} > {start}{name}) {{\n{i} -= 1{name};\n{body}}}\n"
            ),
        }
    }

    /// A counter of any width, with any step and test. An input on which it runs long is not used.
    pub(super) fn scalar_loop(&mut self) -> String {
        let counter = Term { int: self.int(), text: self.name('i') };
        let (i, ty) = (counter.text.clone(), counter.int.ty);
        let any = counter.int.wrap(numbers::interesting(self.choose, counter.int.bits));
        let (first, laps) =
            (self.choose.pick(&[0, 0, 1, any, any]), i64::from(self.choose.between(1, 20)));
        let stride = self.choose.pick(&[1, 1, 1, -1, -1, 2, -2, 3, 4, -7, any]);
        let start =
            if self.choose.chance(60) { self.literal(ty, first) } else { self.value(ty, 0) };
        let start = self.narrowed(start, counter.int);
        let limit = match self.choose.below(4) {
            0 => self.value(ty, 0),
            1 => self.count_parameter(ty, 20),
            _ => self.literal(ty, counter.int.wrap(first.wrapping_add(stride.wrapping_mul(laps)))),
        };
        let usual = if stride > 0 { "<" } else { ">" };
        let any = self.choose.pick(&COMPARISONS);
        let (mut test, step) = (
            format!("{i} {} {limit}", self.choose.pick(&[usual, usual, "!=", any])),
            self.literal(ty, stride),
        );
        let next = match self.choose.below(12) {
            0 => {
                test = format!("{i} != 0{}", ty.name());
                format!(
                    "({i} {})",
                    self.choose
                        .pick(&[">> 1", "<< 1", "/ 10", ">> 4", "& (I - 1)"])
                        .replace('I', &i)
                )
            }
            1 => self.successor(&counter, 1),
            _ => format!("({i} + {step})"),
        };
        self.scope.variables.push(counter.clone());
        let body = self.scoped(|it| it.loop_body(Drill::scalar_loop));
        let step = format!("{i} = {};\n", self.narrowed(next, counter.int));
        if self.choose.chance(50) {
            self.unread.push(counter);
        }
        let declaration = format!("let mut {i}: {} = {start};\n", ty.name());
        match self.choose.chance(75) {
            true => format!("{declaration}while ({test}) {{\n{body}{step}}}\n"),
            false => format!("{declaration}loop {{\n{body}{step}if (!({test})) {{ break; }}\n}}\n"),
        }
    }

    /// The result, which has every value that nothing else has read.
    pub(super) fn all_unread(&mut self) -> String {
        let (ty, unread) = (self.result, std::mem::take(&mut self.unread));
        let mut text: Option<String> = None;
        for value in unread.iter().rev() {
            let (value, operator) = (cast(value, ty), self.choose.pick(&["+", "^", "-"]));
            text = Some(text.map_or(value.clone(), |it| format!("({it} {operator} {value})")));
        }
        text.unwrap_or_else(|| self.value(ty, 0))
    }
}
