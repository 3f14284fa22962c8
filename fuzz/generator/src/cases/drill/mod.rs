//! Drills: one small function whose values have several uses and all reach the output, for
//! optimizers that have long got the plain things right.
//!
//! Rx has no narrow types, so a variable keeps to a narrow range by a mask or two shifts, and a
//! rendering gives it the type. `main` passes constants for some arguments and reads the others.

mod idioms;
mod statements;
mod values;

use super::swarm::Swarm;
use super::{Case, list};
use crate::choices::{Choices, scramble};
use crate::numbers;
use rxc::Edition;
use rxc::syntax::ast::IntType;
use rxc::target::{Target, Xlen};

/// How many numbers all inputs of a drill have, or else how many inputs there are.
const NUMBERS: usize = 500;
const MOST_INPUTS: usize = 96;

/// An integer type, and the part of it that a variable keeps to.
#[derive(Clone, Copy, PartialEq)]
struct Int {
    ty: IntType,
    bits: u32,
    is_signed: bool,
}

impl Int {
    fn wrap(self, number: i64) -> i64 {
        let unused = 64 - self.bits;
        if self.is_signed {
            number << unused >> unused
        } else {
            ((number as u64) << unused >> unused) as i64
        }
    }
}

/// A place or a value, by its text.
#[derive(Clone)]
struct Term {
    text: String,
    int: Int,
}

/// What is in scope only until its block ends.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Term>,
    /// Earlier values and conditions, to be used again.
    values: Vec<Term>,
    conditions: Vec<String>,
    /// The counters that can be indices, each with its highest value.
    counters: Vec<(Term, u32)>,
    loops: u32,
}

/// What `main` reads.
#[derive(Clone, Copy)]
enum Reading {
    Number(Int),
    /// A trip count of at most this.
    Count(u32),
}

struct Drill<'c, 'b> {
    choose: &'c mut Choices<'b>,
    swarm: Swarm,
    xlen: Xlen,
    /// The few that most of its variables have.
    ints: Vec<Int>,
    scope: Scope,
    /// Each with the type of its elements.
    arrays: Vec<Term>,
    /// That of the shortest.
    length: u32,
    /// The variables that are written, and not read since.
    unread: Vec<Term>,
    result: IntType,
    numbers: Vec<i64>,
    names: u32,
    params: Vec<String>,
    /// The text of `main`: before the call, its arguments, and after it.
    setup: String,
    arguments: Vec<String>,
    showing: String,
    readings: Vec<Reading>,
    /// How many arguments in a hundred are constants.
    known: u32,
    items: String,
}

/// A program that may fault, on some inputs or on all.
pub(super) fn draw(choose: &mut Choices, edition: Edition, target: Target) -> Case {
    let mut drill = Drill {
        swarm: Swarm::new(choose),
        xlen: target.xlen,
        ints: Vec::new(),
        scope: Scope::default(),
        arrays: Vec::new(),
        length: 0,
        unread: Vec::new(),
        result: IntType::I32,
        numbers: Vec::new(),
        names: choose.below(900),
        params: Vec::new(),
        setup: String::new(),
        arguments: Vec::new(),
        showing: String::new(),
        readings: Vec::new(),
        known: choose.pick(&[0, 0, 0, 0, 0, 0, 0, 30, 30, 100]),
        items: String::new(),
        choose,
    };
    let source = drill.program(edition);
    let count = (NUMBERS / drill.readings.len().max(1)).clamp(5, MOST_INPUTS);
    let inputs =
        (0..if drill.readings.is_empty() { 1 } else { count }).map(|_| drill.input()).collect();
    Case { source, edition, target, inputs }
}

impl Drill<'_, '_> {
    fn name(&mut self, stem: char) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn whole(&self, ty: IntType) -> Int {
        let bits = if matches!(ty, IntType::I32 | IntType::U32) { 32 } else { self.xlen.bits() };
        Int { ty, bits, is_signed: matches!(ty, IntType::I32 | IntType::Isize) }
    }

    fn new_int(&mut self) -> Int {
        use IntType::*;
        let whole = self.choose.pick(&[I32, I32, I32, I32, U32, U32, Isize, Usize]);
        let whole = self.whole(whole);
        let bits = match self.choose.below(16) {
            0..=2 => 8,
            3 | 4 => 16,
            5 => self.choose.between(1, 32),
            _ => return whole,
        };
        Int { bits, is_signed: whole.is_signed && self.choose.chance(55), ..whole }
    }

    fn int(&mut self) -> Int {
        self.choose.pick(&self.ints)
    }

    fn program(&mut self, edition: Edition) -> String {
        self.ints =
            (0..self.choose.pick(&[1, 1, 1, 2, 2, 2, 3, 4])).map(|_| self.new_int()).collect();
        self.result = self.int().ty;
        let style = self.choose.weighted([24, 24, 12, 8, 32].into_iter()).unwrap_or(0);
        for _ in 0..self.choose.pick(&[1, 2, 2, 2, 3, 3, 3, 4]) {
            self.scalar_parameter();
        }
        if style == 1 || style == 3 && self.choose.chance(50) {
            self.array_parameters(style == 1);
        } else if style == 3 || self.choose.chance(10) {
            self.struct_parameter(edition);
        }
        let mut body = match style {
            0 => self.straight_code(),
            1 => self.around(Drill::array_loop),
            2 => self.around(Drill::scalar_loop),
            3 => self.like_statements(),
            _ => self.web(),
        };
        body += &self.all_unread();
        let (name, ty) = (self.name('f'), self.result.name());
        let shown = self.show(&Term { text: "result".to_owned(), int: self.whole(self.result) });
        let exit = if edition == Edition::E2025 { "exit(0);\n" } else { "" };
        let Drill { items, params, setup, arguments, showing, .. } = self;
        format!(
            "{items}fn {name}({}) -> {ty} {{\n{body}\n}}\n\
             fn main() {{\n{setup}let result: {ty} = {name}({});\n{shown}{showing}{exit}}}\n",
            list(params.drain(..)),
            list(arguments.drain(..)),
        )
    }

    /// What `main` gives to a variable.
    fn argument(&mut self, int: Int) -> String {
        if self.choose.chance(self.known) {
            let number = int.wrap(numbers::interesting(self.choose, int.bits));
            return self.literal(int.ty, number);
        }
        self.readings.push(Reading::Number(int));
        let ty = int.ty.name();
        match int {
            Int { bits: 33.., .. } => {
                format!("((getInt() as {ty}) << 32) | (getInt() as u32 as {ty})")
            }
            Int { bits: 32, is_signed: false, .. } => format!("getInt() as u32 as {ty}"),
            _ => format!("getInt() as {ty}"),
        }
    }

    /// A variable of `main` that the function takes as `ty`, after `borrow`.
    fn parameter(&mut self, ty: &str, value: &str, borrow: &str) -> String {
        let name = self.name('p');
        self.setup += &format!("let mut {name}: {ty} = {value};\n");
        self.params
            .push(format!("{}{name}: {borrow}{ty}", if borrow.is_empty() { "mut " } else { "" }));
        self.arguments.push(format!("{borrow}{name}"));
        name
    }

    fn scalar_parameter(&mut self) {
        let (int, is_lent) = (self.int(), self.choose.chance(12));
        let value = self.argument(int);
        let text = self.parameter(int.ty.name(), &value, if is_lent { "&mut " } else { "" });
        if is_lent {
            let shown = self.show(&Term { text: text.clone(), int });
            self.showing += &shown;
        }
        self.scope
            .variables
            .push(Term { text: if is_lent { format!("(*{text})") } else { text }, int });
    }

    /// A number of laps, up to `most`.
    fn count_parameter(&mut self, ty: IntType, most: u32) -> String {
        self.readings.push(Reading::Count(most));
        self.parameter(ty.name(), &format!("getInt() as {}", ty.name()), "")
    }

    fn array_parameters(&mut self, is_long: bool) {
        let least = if is_long {
            self.choose.pick(&[8, 16, 16, 32, 32, 64])
        } else {
            self.choose.pick(&[2, 4, 8])
        };
        self.length = least + if is_long { self.choose.below(8) } else { 0 };
        for _ in 0..self.choose.pick(&[1, 2, 2, 3]) {
            let int = self.int();
            // A rendering declares all arrays of one type alike, in a whole batch.
            let class = scramble(u64::from(int.bits.min(32)) << 1 | u64::from(int.is_signed)) % 7;
            let length =
                (self.length..).find(|it| !is_long || u64::from(it % 7) == class).unwrap_or(0);
            let (ty, k) = (format!("[{}; {length}]", int.ty.name()), self.name('k'));
            let name = self.parameter(&ty, &format!("[0; {length}]"), "&mut ");
            let (first, value) = (self.readings.len(), self.argument(int));
            if self.readings.len() > first {
                self.readings.extend(vec![Reading::Number(int); length as usize - 1]);
            }
            let each = |body: &str| {
                format!(
                    "let mut {k}: usize = 0;\nwhile ({k} < {length}usize) {{\n{body}{k} += 1usize;\n}}\n"
                )
            };
            let element = Term { text: format!("{name}[{k}]"), int };
            self.setup += &each(&format!("{} = {value};\n", element.text));
            let shown = each(&self.show(&element));
            self.showing += &shown;
            self.arrays.push(Term { text: name, int });
        }
    }

    fn struct_parameter(&mut self, edition: Edition) {
        let fields = Vec::from_iter((0..self.choose.between(2, 6)).map(|_| {
            let int = if self.choose.chance(50) { self.int() } else { self.new_int() };
            Term { text: self.name('m'), int }
        }));
        let (ty, is_lent) = (self.name('S'), self.choose.chance(75));
        let declared = list(fields.iter().map(|it| format!("{}: {}", it.text, it.int.ty.name())));
        let derive = if edition == Edition::E2026 { "#[derive(Clone, Copy)]\n" } else { "" };
        self.items += &format!("{derive}struct {ty} {{ {declared} }}\n");
        let values =
            list(fields.iter().map(|it| format!("{}: {}", it.text, self.argument(it.int))));
        let name = self.parameter(
            &ty,
            &format!("{ty} {{ {values} }}"),
            if is_lent { "&mut " } else { "" },
        );
        for Term { text, int } in fields {
            let field = Term { text: format!("{name}.{text}"), int };
            let shown = if is_lent { self.show(&field) } else { String::new() };
            self.showing += &shown;
            self.scope.variables.push(field);
        }
    }

    fn show(&self, Term { text, int }: &Term) -> String {
        let high = if int.bits > 32 {
            format!("printlnInt(({text} >> 32) as i32);\n")
        } else {
            String::new()
        };
        format!("{high}printlnInt({text} as i32);\n")
    }

    /// Numbers near those of the code and near each other, since a wrong rewrite is right on most.
    fn input(&mut self) -> Vec<u8> {
        let (mut text, mut earlier) = (String::new(), Vec::new());
        let choose = &mut *self.choose;
        let tame = if self.swarm.indulges(choose, "small inputs", 15) { 90 } else { 0 };
        for &reading in &self.readings {
            let int = match reading {
                Reading::Number(int) => int,
                Reading::Count(most) => {
                    let count = if choose.chance(35) { most } else { choose.between(0, most) };
                    text += &format!("{count}\n");
                    continue;
                }
            };
            let nudge = choose.pick(&[-1, 0, 0, 0, 1]);
            let number =
                match (choose.below(16), choose.among(&self.numbers), choose.among(&earlier)) {
                    _ if choose.chance(tame) => i64::from(choose.below(12)) - 3,
                    (0..=3, Some(&number), _) => number.wrapping_add(nudge),
                    (4, Some(&number), _) => {
                        numbers::related(choose, int.bits.next_power_of_two(), number)
                    }
                    (5, Some(&a), Some(&b)) => {
                        choose.pick(&[a ^ b, a.wrapping_sub(b), i64::wrapping_add(a, b)])
                    }
                    (6 | 7, _, Some(&number)) => i64::wrapping_add(number, nudge),
                    (8, _, Some(&number)) => numbers::near(choose, number),
                    (9 | 10, ..) => choose.bits(),
                    (11 | 12, ..) => {
                        choose.pick(&[0, 1, -1, -1 << (int.bits - 1), !(-1 << (int.bits - 1))])
                    }
                    _ => numbers::interesting(choose, int.bits),
                };
            let number = int.wrap(number);
            earlier.push(number);
            if int.bits > 32 {
                text += &format!("{}\n", number >> 32);
            }
            text += &format!("{}\n", number as i32);
        }
        text.into_bytes()
    }
}
