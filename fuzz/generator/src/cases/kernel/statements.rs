//! The statements of a kernel.

use super::{Kernel, Signature, Ty, Typed};

impl Kernel<'_, '_> {
    /// Up to `most` statements, and one at least unless that is 0.
    pub(super) fn statements(&mut self, most: u32) -> String {
        let mut text = String::new();
        for nth in 0..most {
            if nth > 0 && (self.budget <= 0 || most < 8 && self.choose.chance(45)) {
                break;
            }
            text += &self.statement();
        }
        text
    }

    fn block(&mut self) -> String {
        self.scoped(|it| it.statements(3))
    }

    fn statement(&mut self) -> String {
        self.budget -= 1;
        let nesting = self.body.scope.loops.len();
        let if_room = |weight| if self.budget >= 0 { weight } else { 0 };
        let loops = if_room([22, 5, 1, 0][nesting]);
        let calls = if self.body.depth < 3 { 5 } else { 0 };
        let exits = if nesting > 0 { 5 } else { 2 };
        let weights = [18, 14, 5, 8, 4, 4, calls, if_room(13), loops, exits, 3, 2, 1, if_room(5)];
        let text = match self.option(&weights) {
            1 => {
                let int = self.int_type();
                let Typed { text, ty } = self.place(&Ty::Int(int), false);
                let value = match ty {
                    Ty::Int(int) if self.choose.chance(25) => self.constant(int),
                    _ => self.value(&ty, 1),
                };
                format!("{text} {}= {value};\n", self.operator())
            }
            2 => {
                let ty = self.aggregate_type();
                self.assignment(&ty)
            }
            3 => return self.variable(),
            4 => {
                let ty = self.scalar_type();
                let text = self.value(&ty, 1);
                self.show(&Typed { text, ty })
            }
            5 if let Some(text) = self.choose.recent(&self.body.scope.statements).cloned() => {
                self.echo(&text)
            }
            6 => {
                let callee = self.callee(None);
                self.call_statement(&callee)
            }
            7 => self.conditional(),
            8 => return self.loops(),
            9 => self.exit(),
            10 => return self.borrow(),
            11 => {
                let ty = self.any_type();
                let (a, b, kept) =
                    (self.place(&ty, true).text, self.place(&ty, true).text, self.name('t'));
                format!("let {kept}: {ty} = {a};\n{a} = {b};\n{b} = {kept};\n")
            }
            12 => {
                let ty = self.scalar_type();
                format!("{} = {};\n", self.place(&ty, true).text, self.initial(&ty, true))
            }
            13 => self.scoped(Self::delayed_assignment),
            _ => {
                let ty = self.scalar_type();
                self.assignment(&ty)
            }
        };
        self.body.scope.statements.push(text.clone());
        if self.indulges("echoes", 14) { format!("{text}{}", self.echo(&text)) } else { text }
    }

    fn assignment(&mut self, ty: &Ty) -> String {
        let Typed { text, ty } = self.place(ty, false);
        let depth = self.choose.pick(&[0, 0, 1, 1, 2]);
        format!("{text} = {};\n", self.value(&ty, depth))
    }

    /// A value is made, something else happens, and only then is it put in its place.
    fn delayed_assignment(&mut self) -> String {
        let ty = if self.choose.chance(50) { self.aggregate_type() } else { self.scalar_type() };
        let (target, name) = (self.place(&ty, true).text, self.name('t'));
        let first = format!("let mut {name}: {ty} = {};\n", self.value(&ty, 1));
        self.body.scope.variables.push(Typed { text: name.clone(), ty });
        let between = if self.choose.chance(30) { self.exit() } else { self.statements(2) };
        format!("{first}{between}{target} = {name};\n")
    }

    /// The body of a loop that mostly sets or copies elements, or parts of them.
    pub(super) fn sweep(&mut self) -> String {
        let array = self.array.clone();
        let whole = self.place(&array, true);
        let Ty::Array(element, _) = &array else { unreachable!("it is an array") };
        let ty =
            if self.choose.chance(25) { (**element).clone() } else { self.scalar_within(element) };
        let target = self.part(whole, &|it| *it == ty).text;
        let value = match (&ty, self.choose.below(8)) {
            (_, 0..=3) => {
                let source = self.place(&array, true);
                self.part(source, &|it| *it == ty).text
            }
            (&Ty::Int(int), 4) => self.number(int, 0),
            (&Ty::Int(int), 5) => self.scalar_variable(int),
            (&Ty::Int(int), 6) => self.constant(int),
            _ => self.initial(&ty, false),
        };
        let mut statements = vec![format!("{target} = {value};\n")];
        for _ in 0..self.choose.pick(&[0, 0, 0, 1, 1, 2]) {
            let other = match self.choose.chance(60) {
                true => self.echo(&statements[0]),
                false => self.scoped(|it| it.statements(1)),
            };
            statements.insert(self.choose.index(statements.len() + 1), other);
        }
        statements.concat()
    }

    fn scalar_within(&mut self, ty: &Ty) -> Ty {
        match ty {
            Ty::Array(element, _) => self.scalar_within(element),
            Ty::Record => {
                let field = self.fields[self.choose.index(self.fields.len())].clone();
                self.scalar_within(&field)
            }
            scalar => scalar.clone(),
        }
    }

    fn variable(&mut self) -> String {
        let (ty, name, depth) = (self.any_type(), self.name('t'), self.choose.below(3));
        let text = format!("let mut {name}: {ty} = {};\n", self.value(&ty, depth));
        self.body.scope.variables.push(Typed { text: name, ty });
        text
    }

    /// A new reference, or another target for an old one.
    fn borrow(&mut self) -> String {
        let old = self.choose.among(&self.body.scope.references).cloned();
        if let Some(Typed { text, ty }) = old.filter(|_| self.choose.chance(50)) {
            return format!("{text} = {};\n", self.reference(&ty));
        }
        let (ty, name) = (self.any_type(), self.name('p'));
        let target = self.reference(&ty);
        // In an array, the address goes through memory.
        let (text, name) = match self.choose.chance(20) {
            true => (format!("let mut {name}: [&mut {ty}; 1] = [{target}];\n"), name + "[0]"),
            false => (format!("let mut {name}: &mut {ty} = {target};\n"), name),
        };
        let target = Typed { text: format!("(*{name})"), ty: ty.clone() };
        self.body.scope.places.push(target.clone());
        self.body.scope.variables.push(target);
        self.body.scope.references.push(Typed { text: name, ty });
        text
    }

    pub(super) fn call_statement(&mut self, callee: &Signature) -> String {
        let call = self.call(callee);
        let Some(ty) = callee.result.clone() else { return format!("{call};\n") };
        self.body.scope.values.push(Typed { text: call.clone(), ty: ty.clone() });
        match self.choose.below(8) {
            0 if self.body.depth > 0 => format!("{call};\n"),
            0..=3 => format!("{} = {call};\n", self.place(&ty, true).text),
            _ => {
                let result = Typed { text: self.name('t'), ty: ty.clone() };
                format!("let {}: {ty} = {call};\n{}", result.text, self.show(&result))
            }
        }
    }

    fn conditional(&mut self) -> String {
        let (condition, first) = (self.condition(1), self.block());
        let mut text = format!("if ({condition}) {{\n{first}}}");
        if self.choose.chance(12) {
            text += &format!(" else if ({}) {{\n{}}}", self.condition(1), self.block());
        }
        if self.choose.chance(40) {
            let other =
                if self.indulges("twin arms", 25) { self.echo(&first) } else { self.block() };
            text += &format!(" else {{\n{other}}}");
        }
        text + "\n"
    }

    fn exit(&mut self) -> String {
        let condition = self.condition(1);
        let before = if self.choose.chance(30) { self.block() } else { String::new() };
        let jump = match (self.body.scope.loops.last(), self.choose.below(6)) {
            (Some(_), 0..=2) => "break;".to_owned(),
            (Some(counter), 3 | 4) => format!("{}continue;", counter.step),
            _ if self.body.depth == 0 => String::new(),
            _ => self.return_statement(),
        };
        format!("if ({condition}) {{\n{before}{jump}\n}}\n")
    }

    pub(super) fn return_statement(&mut self) -> String {
        match self.body.signature.result.clone() {
            Some(ty) => format!("return {};", self.scoped(|it| it.value(&ty, 1))),
            None => "return;".to_owned(),
        }
    }
}
