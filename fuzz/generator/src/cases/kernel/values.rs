//! The places and expressions of a kernel.

use super::{COMPARISONS, Kernel, Signature, Ty, Typed, list};
use crate::numbers;
use rxc::syntax::ast::IntType;

impl Kernel<'_, '_> {
    /// A place of type `ty`. Where that is an integer and not `exactly`, any integer will do.
    pub(super) fn place(&mut self, ty: &Ty, exactly: bool) -> Typed {
        let fits = |it: &Ty| it == ty || !exactly && matches!((it, ty), (Ty::Int(_), Ty::Int(_)));
        let earlier: Vec<&Typed> =
            self.body.scope.places.iter().filter(|it| fits(&it.ty)).collect();
        if let Some(&place) = self.choose.recent(&earlier).filter(|_| self.choose.chance(30)) {
            return place.clone();
        }
        let visible = self.body.variables.iter().chain(&self.body.scope.variables);
        let mut roots: Vec<&Typed> = visible.filter(|it| self.holds(&it.ty, &fits)).collect();
        // The counters of loops that are running are read through `Counter`.
        roots.retain(|it| self.body.scope.loops.iter().all(|counter| counter.name != it.text));
        let novelty = [100, 55, 35, 18, 8].get(roots.len()).copied().unwrap_or(3);
        let root = match self.choose.among(&roots).filter(|_| !self.choose.chance(novelty)) {
            Some(&root) => root.clone(),
            None => {
                let weights = if self.body.scope.loops.is_empty() { [9, 5] } else { [5, 9] };
                let is_part = self.choose.weighted(weights.into_iter()) == Some(1);
                let whole =
                    Some(self.aggregate_type()).filter(|it| is_part && self.holds(it, &fits));
                self.new_variable(whole.unwrap_or(ty.clone()))
            }
        };
        self.part(root, &fits)
    }

    /// The outermost part of `place` whose type fits.
    pub(super) fn part(&mut self, mut place: Typed, fits: &impl Fn(&Ty) -> bool) -> Typed {
        while !fits(&place.ty) {
            place = match place.ty {
                Ty::Array(element, length) => {
                    Typed { text: format!("{}[{}]", place.text, self.index(length)), ty: *element }
                }
                _ => {
                    let mut fields = self.choose.rotation(self.fields.len());
                    let nth = fields.find(|&it| self.holds(&self.fields[it], fits)).unwrap_or(0);
                    Typed { text: format!("{}.m{nth}", place.text), ty: self.fields[nth].clone() }
                }
            };
        }
        self.body.scope.places.push(place.clone());
        place
    }

    fn holds(&self, whole: &Ty, fits: &impl Fn(&Ty) -> bool) -> bool {
        fits(whole)
            || match whole {
                Ty::Array(element, _) => self.holds(element, fits),
                Ty::Record => self.fields.iter().any(|field| self.holds(field, fits)),
                _ => false,
            }
    }

    fn index(&mut self, length: u32) -> String {
        if self.indulges("computed indices", 8) {
            return self.computed_index(length);
        }
        let counter = self.choose.recent(&self.body.scope.loops).map(|it| it.index.clone());
        match (counter.filter(|_| self.choose.chance(80)), self.choose.below(20)) {
            (Some(counter), 0 | 1) => format!("{counter} + {}", self.choose.pick(&[1, 1, 1, 2])),
            (Some(counter), 2) => format!("{counter} - 1"),
            (Some(counter), 3) => format!("{} - {counter}", length - 1),
            (Some(counter), 4) => match self.choose.below(4) {
                0 => format!("{counter} * 2"),
                1 => format!("{counter} / 2"),
                2 => format!("({counter} + 1) % {length}"),
                _ => format!("{counter} + {}", self.scalar_variable(IntType::Usize)),
            },
            (Some(counter), _) => counter,
            (None, 0..=3) => self.scalar_variable(IntType::Usize),
            (None, 4 | 5) => format!("{} % {length}", self.scalar_variable(IntType::Usize)),
            (None, 6) => format!("{} + 1", self.scalar_variable(IntType::Usize)),
            (None, 7..=12) => self.choose.pick(&[0, 0, 1.min(length - 1), length - 1]).to_string(),
            (None, _) => self.choose.below(length).to_string(),
        }
    }

    /// Arithmetic in a type of its own, whose parts may be negative or wrap.
    fn computed_index(&mut self, length: u32) -> String {
        let int = if self.choose.chance(50) { IntType::I32 } else { self.int_type() };
        let counter = |it: &mut Self| {
            it.choose.among(&it.body.scope.loops).map(|counter| cast(counter.typed(), int))
        };
        let mut text = counter(self).unwrap_or_else(|| self.scalar_variable(int));
        for _ in 0..self.choose.pick(&[1, 2, 2, 3]) {
            let other = match (self.choose.below(8), counter(self)) {
                (0, Some(counter)) => counter,
                (0..=4, _) => self.scalar_variable(int),
                _ => format!("{}{}", 1 + self.choose.below(length.div_ceil(2)), int.name()),
            };
            let (left, right) = if self.choose.chance(25) { (other, text) } else { (text, other) };
            text = format!(
                "({left} {} {right})",
                self.choose.pick(&["+", "+", "+", "-", "-", "*", "*"])
            );
        }
        cast(Typed { text, ty: Ty::Int(int) }, IntType::Usize)
    }

    /// An integer variable that is no part of another, as `int`.
    pub(super) fn scalar_variable(&mut self, int: IntType) -> String {
        let visible = self.body.variables.iter().chain(&self.body.scope.variables);
        let scalars: Vec<&Typed> = visible.filter(|it| matches!(it.ty, Ty::Int(_))).collect();
        let variable = match self.choose.among(&scalars).filter(|_| self.choose.chance(65)) {
            Some(&variable) => variable.clone(),
            None => {
                let own = if self.choose.chance(50) { int } else { self.int_type() };
                self.new_variable(Ty::Int(own))
            }
        };
        cast(variable, int)
    }

    pub(super) fn number(&mut self, int: IntType, value: i64) -> String {
        let bits = self.bits(int);
        let signed = value << (64 - bits) >> (64 - bits);
        self.numbers.push(signed);
        match int {
            IntType::U32 | IntType::Usize => {
                format!("{}{}", value as u64 & u64::MAX >> (64 - bits), int.name())
            }
            _ if signed < 0 => format!("({signed}{})", int.name()),
            _ => format!("{signed}{}", int.name()),
        }
    }

    pub(super) fn bits(&self, int: IntType) -> u32 {
        if matches!(int, IntType::I32 | IntType::U32) { 32 } else { self.xlen.bits() }
    }

    pub(super) fn constant(&mut self, int: IntType) -> String {
        let (bits, earlier) = (self.bits(int), self.choose.recent(&self.numbers).copied());
        let value = match (self.choose.below(10), earlier) {
            (0..=2, Some(earlier)) => earlier.wrapping_add(self.choose.pick(&[-1, 0, 0, 1])),
            (3 | 4, _) => numbers::interesting(self.choose, bits),
            _ => self.choose.pick(&[0, 0, 1, 1, 2, 2, 3, 4, 5, 7, 8, -1]),
        };
        self.number(int, value)
    }

    pub(super) fn value(&mut self, ty: &Ty, depth: u32) -> String {
        let earlier: Vec<&Typed> =
            self.body.scope.values.iter().filter(|it| it.ty == *ty).collect();
        if let Some(&value) = self.choose.recent(&earlier).filter(|_| self.choose.chance(18)) {
            let text = value.text.clone();
            return if self.choose.chance(30) { self.echo(&text) } else { text };
        }
        let text = match ty {
            _ if depth > 0 && self.body.depth < 3 && self.indulges("calls", 6) => {
                let callee = self.callee(Some(ty));
                self.call(&callee)
            }
            _ if depth > 0 && self.indulges("choices", 5) => {
                let (condition, yes, no) =
                    (self.condition(depth - 1), self.value(ty, depth - 1), self.value(ty, 0));
                format!("(if ({condition}) {{ {yes} }} else {{ {no} }})")
            }
            _ if self.holds(&self.array, &|it| it == ty) && self.indulges("tables", 3) => {
                let table = Typed { text: "T".to_owned(), ty: self.array.clone() };
                self.scoped(|it| it.part(table, &|it| it == ty).text)
            }
            &Ty::Int(int) => self.integer(int, depth),
            Ty::Bool => format!("({})", self.condition(depth)),
            Ty::Array(element, length) if depth > 0 && self.choose.chance(25) => {
                format!("[{}; {length}]", self.value(element, 0))
            }
            Ty::Array(_, 5..) => self.place(ty, true).text,
            _ if depth > 0 && self.choose.chance(40) => {
                self.literal_of(ty, |it, ty| it.value(ty, 0))
            }
            _ => self.place(ty, true).text,
        };
        if depth > 0 {
            self.body.scope.values.push(Typed { text: text.clone(), ty: ty.clone() });
        }
        text
    }

    fn integer(&mut self, int: IntType, depth: u32) -> String {
        let ty = Ty::Int(int);
        let deeper = |weight| if depth > 0 { weight } else { 0 };
        let counter = self.choose.recent(&self.body.scope.loops).map(|it| it.typed());
        let counters = if counter.is_some() { 8 } else { 0 };
        match (
            self.option(&[24, 4, counters, deeper(30), deeper(2), deeper(2), deeper(3), deeper(1)]),
            counter,
        ) {
            (1, _) => self.constant(int),
            (2, Some(counter)) => cast(counter, int),
            (3, _) => {
                let left = self.value(&ty, depth - 1);
                self.combined(int, left, depth - 1)
            }
            (4, _) => {
                let other = Ty::Int(self.choose.pick(&IntType::ALL));
                cast(Typed { text: self.value(&other, depth - 1), ty: other }, int)
            }
            (5, _) => format!("(({}) as {})", self.condition(depth - 1), int.name()),
            (6, _) => {
                let negates =
                    matches!(int, IntType::I32 | IntType::Isize) && self.choose.chance(50);
                format!("({}{})", if negates { '-' } else { '!' }, self.value(&ty, depth - 1))
            }
            (7, _) => format!("({})", self.initial(&ty, true)),
            _ => cast(self.place(&ty, false), int),
        }
    }

    pub(super) fn operator(&mut self) -> &'static str {
        let operators = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];
        operators[self.option(&[14, 6, 7, 3, 3, 3, 2, 3, 2, 2])]
    }

    /// `one` and another operand under some operator.
    pub(super) fn combined(&mut self, int: IntType, one: String, depth: u32) -> String {
        let operator = self.operator();
        if ["<<", ">>"].contains(&operator) && self.choose.chance(35) {
            let count = Ty::Int(self.choose.pick(&IntType::ALL));
            return format!("({one} {operator} {})", self.value(&count, depth));
        }
        let other = match self.indulges("twin operands", 10) {
            true => self.echo(&one),
            false if self.choose.chance(45) => self.constant(int),
            false => self.value(&Ty::Int(int), depth),
        };
        let (left, right) = if self.choose.chance(20) { (other, one) } else { (one, other) };
        format!("({left} {operator} {right})")
    }

    /// A boolean, without parentheses around it.
    pub(super) fn condition(&mut self, depth: u32) -> String {
        let deeper = |weight| if depth > 0 { weight } else { 0 };
        let earlier: Vec<&Typed> =
            self.body.scope.values.iter().filter(|it| it.ty == Ty::Bool).collect();
        let earlier = self.choose.recent(&earlier).map(|it| it.text.clone());
        match self.option(&[24, 4, deeper(5), deeper(1), 5]) {
            1 => self.place(&Ty::Bool, true).text,
            2 => {
                let operator = self
                    .choose
                    .pick(&["&&", "&&", "&&", "||", "||", "&", "|", "==", "^", "<", ">="]);
                format!(
                    "({}) {operator} ({})",
                    self.condition(depth - 1),
                    self.condition(depth - 1)
                )
            }
            3 => format!("!({})", self.condition(depth - 1)),
            4 if let Some(earlier) = earlier => self.echo(&earlier),
            _ => {
                let int = self.int_type();
                let depth = depth.min(self.choose.pick(&[0, 0, 1]));
                let left = Typed { text: self.value(&Ty::Int(int), depth), ty: Ty::Int(int) };
                // What was tested is what later code should use, or test again.
                self.body.scope.values.push(left.clone());
                let right = match self.indulges("twin operands", 6) {
                    true => self.echo(&left.text),
                    false if self.choose.chance(60) => self.constant(int),
                    false => self.integer(int, 0),
                };
                let operator = self.choose.pick(&COMPARISONS);
                let (left, right) =
                    if self.choose.chance(12) { (right, left.text) } else { (left.text, right) };
                let text = format!("{left} {operator} {right}");
                self.body.scope.values.push(Typed { text: format!("({text})"), ty: Ty::Bool });
                text
            }
        }
    }

    /// An earlier function or a new one, with this result if one is given.
    pub(super) fn callee(&mut self, result: Option<&Ty>) -> Signature {
        let fits = |it: &&Signature| result.is_none() || it.result.as_ref() == result;
        let earlier: Vec<&Signature> = self.functions.iter().filter(fits).collect();
        match self
            .choose
            .among(&earlier)
            .filter(|_| self.functions.len() > 2 || self.choose.chance(65))
        {
            Some(&callee) => callee.clone(),
            None => self.function(result.cloned()),
        }
    }

    pub(super) fn call(&mut self, callee: &Signature) -> String {
        format!("{}({})", callee.name, list(self.arguments(callee)))
    }

    pub(super) fn arguments(&mut self, callee: &Signature) -> Vec<String> {
        let mut arguments = Vec::new();
        for (Typed { text, ty }, is_reference) in &callee.params {
            let is_main = self.body.depth == 0;
            arguments.push(match ty {
                _ if *is_reference => self.reference(ty),
                _ if text.starts_with('n') => format!("{} & 7", self.scalar_variable(IntType::I32)),
                Ty::Int(_) | Ty::Bool if is_main && self.choose.chance(85) => {
                    self.initial(ty, true)
                }
                _ => self.value(ty, 0),
            });
        }
        arguments
    }

    /// At times the input decides what it points to, and so what it aliases.
    pub(super) fn reference(&mut self, ty: &Ty) -> String {
        let first = self.place(ty, true).text;
        let is_main = self.body.depth == 0;
        if !self.choose.chance(if is_main { 35 } else { 15 }) {
            return format!("&mut {first}");
        }
        let condition = if is_main { self.initial(&Ty::Bool, true) } else { self.condition(0) };
        format!("if ({condition}) {{ &mut {first} }} else {{ &mut {} }}", self.place(ty, true).text)
    }
}

pub(super) fn cast(Typed { text, ty }: Typed, to: IntType) -> String {
    if ty == Ty::Int(to) { text } else { format!("({text} as {})", to.name()) }
}
