//! The loops of a kernel. Nothing makes sure that one ends, or that its counter is an index.

use super::COMPARISONS;
use super::values::cast;
use super::{Kernel, Ty, Typed};
use rxc::syntax::ast::IntType;

#[derive(Clone)]
pub(super) struct Header {
    int: IntType,
    start: String,
    comparison: &'static str,
    bound: String,
    /// Such as `+= 1`.
    step: String,
    steps_first: bool,
    /// Whether the counter is far from zero, so that an index is its distance from the start.
    is_far: bool,
    /// Where the test stands, and how it is written.
    form: u32,
    /// Whether the body does little but move elements.
    is_sweep: bool,
}

/// A loop that is running.
#[derive(Clone)]
pub(super) struct Counter {
    pub name: String,
    int: IntType,
    /// A `usize` that changes with it.
    pub index: String,
    /// What must run before `continue`.
    pub step: String,
}

impl Counter {
    pub fn typed(&self) -> Typed {
        Typed { text: self.name.clone(), ty: Ty::Int(self.int) }
    }
}

impl Kernel<'_, '_> {
    /// A loop, and at times a second one right after it that runs alike or nearly so.
    pub(super) fn loops(&mut self) -> String {
        let earlier = self.body.scope.header.clone().filter(|_| self.choose.chance(30));
        let mut header = earlier.unwrap_or_else(|| self.header());
        let (mut text, first) = self.one_loop(&header);
        if self.indulges("twin loops", 18) {
            let other = self.header_of(header.int);
            match self.choose.below(12) {
                0 => header.start = other.start,
                1 => header.bound = other.bound,
                2 => header.step = other.step,
                3 => header.comparison = other.comparison,
                _ => {}
            }
            let (second, counter) = self.one_loop(&header);
            text += &second;
            self.body.scope.variables.push(counter);
        }
        self.body.scope.variables.push(first);
        self.body.scope.header = Some(header);
        text
    }

    fn header(&mut self) -> Header {
        let int = if self.choose.chance(45) { IntType::Usize } else { self.int_type() };
        self.header_of(int)
    }

    fn header_of(&mut self, int: IntType) -> Header {
        let stride = self.choose.pick(&[1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4]);
        let form = self.choose.below(12);
        if self.indulges("far loops", 15) {
            return self.far_header(int, stride, form);
        }
        let Ty::Array(_, length) = self.array else { unreachable!("it is an array") };
        let outer = self.choose.recent(&self.body.scope.loops).map(|it| cast(it.typed(), int));
        let is_sweep = self.indulges("sweeps", 25);
        let high = match (self.choose.below(if is_sweep { 24 } else { 12 }), outer.clone()) {
            (0, Some(outer)) => outer,
            (0..=4, _) => self.scalar_variable(int),
            (5, _) => self.value(&Ty::Int(int), 1),
            (6, _) => self.choose.below(length + 1).to_string(),
            _ => length.saturating_sub(self.choose.pick(&[0, 0, 1, 1, 2])).to_string(),
        };
        let low = match (self.choose.below(12), outer) {
            (0 | 1, Some(outer)) => outer,
            (0, _) => self.scalar_variable(int),
            (1..=3, _) => self.choose.pick(&["1", "1", "2"]).to_owned(),
            _ => "0".to_owned(),
        };
        let is_down = self.choose.chance(20);
        let comparison = self.choose.pick(if is_down {
            &[">", ">", ">", ">=", "!="][..]
        } else {
            &["<", "<", "<", "<", "<=", "!="]
        });
        let (start, bound, sign) = if is_down { (high, low, '-') } else { (low, high, '+') };
        let steps_first = self.choose.chance(if is_down { 60 } else { 5 });
        Header {
            int,
            start,
            comparison,
            bound,
            step: format!("{sign}= {stride}"),
            steps_first,
            is_far: false,
            form,
            is_sweep,
        }
    }

    /// A few trips near the edge of a type, or anywhere.
    fn far_header(&mut self, int: IntType, stride: i64, form: u32) -> Header {
        let direction = self.choose.pick(&[1, 1, -1]);
        let span =
            direction * (stride * i64::from(self.choose.below(7)) + self.choose.pick(&[0, 0, 1]));
        let (start, bound) = if self.choose.chance(50) {
            let edge = self.choose.pick(&[0, 1 << 31, 1 << (self.bits(int) - 1), 1 << 32]);
            let bound = i64::wrapping_add(edge, i64::from(self.choose.below(7)) - 3);
            (self.number(int, bound.wrapping_sub(span)), self.number(int, bound))
        } else {
            let start = self.scalar_variable(int);
            let near = format!("({start} + {})", self.number(int, span));
            (start, if self.choose.chance(50) { near } else { self.scalar_variable(int) })
        };
        let natural = if direction > 0 { ["<", "<=", "!="] } else { [">", ">=", "!="] };
        let comparison = if self.choose.chance(15) {
            self.choose.pick(&COMPARISONS)
        } else {
            self.choose.pick(&natural)
        };
        let step = match self.choose.below(12) {
            0 => format!("+= {}", self.scalar_variable(int)),
            1 => format!("+= {}", self.constant(int)),
            2 => self.choose.pick(&["*= 2", ">>= 1"]).to_owned(),
            _ => format!("{}= {stride}", if direction > 0 { '+' } else { '-' }),
        };
        Header {
            int,
            start,
            comparison,
            bound,
            step,
            steps_first: false,
            is_far: true,
            form,
            is_sweep: false,
        }
    }

    /// The loop, and its counter.
    fn one_loop(&mut self, header: &Header) -> (String, Typed) {
        let Header { int, start, comparison, bound, .. } = header;
        let name = self.name('i');
        let mut text = format!("let mut {name}: {} = {start};\n", int.name());
        let mut step = format!("{name} {};\n", header.step);
        let typed = Typed { text: name.clone(), ty: Ty::Int(*int) };
        let mut index = cast(typed.clone(), IntType::Usize);
        if header.is_far && self.choose.chance(30) {
            index = format!("(({name} - {start}) as usize)");
        } else if header.is_far || self.choose.chance(10) {
            index = self.name('j');
            text += &format!("let mut {index}: usize = 0;\n");
            step += &format!("{index} += 1;\n");
        }
        let (before, after) =
            if header.steps_first { (step, String::new()) } else { (String::new(), step) };
        let outer = self.body.scope.places.len();
        let (body, places) = self.scoped(|it| {
            let counter = Counter { name: name.clone(), int: *int, index, step: after.clone() };
            it.body.scope.loops.push(counter);
            (
                if header.is_sweep { it.sweep() } else { it.statements(3) },
                it.body.scope.places.split_off(outer),
            )
        });
        // What the loop touched is what the code after it should touch.
        let lasting = places
            .into_iter()
            .filter(|it| self.body.variables.iter().any(|own| own.text == it.text));
        self.body.scope.places.extend(lasting.collect::<Vec<_>>());
        // A lap of its own, right before the loop or right after it.
        let mut laps = [String::new(), String::new()];
        if !body.contains("break") && !body.contains("continue") && self.indulges("peeling", 7) {
            laps[self.choose.index(2)] = self.echo(&body);
        }
        text += &laps[0];
        let (test, body) = (format!("{name} {comparison} {bound}"), before + &body + &after);
        let leave = format!("if (!({test})) {{ break; }}\n");
        text += &match header.form {
            0 => format!("loop {{\n{leave}{body}}}\n"),
            1 => format!("loop {{\n{body}{leave}}}\n"),
            2 => format!("if ({test}) {{\nloop {{\n{body}{leave}}}\n}}\n"),
            3 if self.choose.chance(40) => {
                format!("while ({test} && ({})) {{\n{body}}}\n", self.scoped(|it| it.condition(0)))
            }
            _ => format!("while ({test}) {{\n{body}}}\n"),
        };
        (text + &laps[1], typed)
    }
}
