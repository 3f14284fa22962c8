//! Writes expressions and statements, with the parentheses and literal suffixes that they need.
//!
//! The flag `inferred` travels down an expression while the context settles its type. A literal
//! that it does not reach gets a suffix.

use super::owned::without_move;
use super::{Printer, Spelling};
use crate::features::Feature;
use crate::model::{BinOp, Builtin, Expr, FnId, Name, Node, Ty, Var};

/// Precedence levels outside those of the binary operators.
const ANY: u8 = 0;
const CAST: u8 = 10;
const PREFIX: u8 = 11;
const POSTFIX: u8 = 12;

fn symbol_and_precedence(op: BinOp) -> (&'static str, u8) {
    match op {
        BinOp::LazyOr => ("||", 1),
        BinOp::LazyAnd => ("&&", 2),
        BinOp::Eq => ("==", 3),
        BinOp::Ne => ("!=", 3),
        BinOp::Lt => ("<", 3),
        BinOp::Le => ("<=", 3),
        BinOp::Gt => (">", 3),
        BinOp::Ge => (">=", 3),
        BinOp::Or => ("|", 4),
        BinOp::Xor => ("^", 5),
        BinOp::And => ("&", 6),
        BinOp::Shl => ("<<", 7),
        BinOp::Shr => (">>", 7),
        BinOp::Add => ("+", 8),
        BinOp::Sub => ("-", 8),
        BinOp::Mul => ("*", 9),
        BinOp::Div => ("/", 9),
        BinOp::Rem => ("%", 9),
    }
}

fn precedence(expr: &Expr) -> u8 {
    match expr.node {
        Node::Binary(op) => symbol_and_precedence(op).1,
        Node::Cast => CAST,
        Node::Neg | Node::Not | Node::Deref | Node::Borrow | Node::Literal(..0) => PREFIX,
        Node::Break | Node::Continue | Node::Return | Node::Assign(_) => ANY,
        _ if ends_in_brace(expr) => ANY,
        _ => POSTFIX,
    }
}

fn ends_in_brace(expr: &Expr) -> bool {
    matches!(expr.node, Node::Block | Node::If | Node::While { .. } | Node::Loop { .. })
}

/// Whether its type is plain from the expression alone, even if no literal has a suffix.
fn shows_its_type(expr: &Expr) -> bool {
    match expr.node {
        Node::Binary(op) if op.is_shift() => shows_its_type(&expr.operands[0]),
        Node::Binary(_) | Node::Neg | Node::Not => expr.operands.iter().rev().any(shows_its_type),
        Node::Literal(_) => false,
        _ => !ends_in_brace(expr),
    }
}

impl Printer<'_> {
    fn without_derefs<'e>(&self, expr: &'e Expr) -> &'e Expr {
        if expr.node == Node::Deref || self.unboxes(expr) {
            self.without_derefs(&expr.operands[0])
        } else {
            expr
        }
    }

    pub(super) fn postfix_operand(&mut self, expr: &Expr) {
        self.operand(expr, POSTFIX, false);
    }

    /// Writes an expression whose type the context gives.
    pub(super) fn typed(&mut self, expr: &Expr) {
        self.expr(expr, true);
    }

    /// Writes the inside of a block, a statement to a line.
    pub(super) fn statements(&mut self, block: &Expr, inferred: bool) {
        for (position, statement) in block.operands.iter().enumerate() {
            let is_value = block.ty != Ty::UNIT && position + 1 == block.operands.len();
            self.line("");
            self.expr(statement, is_value && inferred);
            if !(is_value || ends_in_brace(statement) && statement.ty == Ty::UNIT) {
                self.put(";");
            }
        }
    }

    fn operand(&mut self, expr: &Expr, lowest: u8, inferred: bool) {
        let expr = without_move(expr);
        let enclose = if self.unboxes(expr) { PREFIX } else { precedence(expr) } < lowest;
        self.put(if enclose { "(" } else { "" });
        self.expr(expr, inferred);
        self.put(if enclose { ")" } else { "" });
    }

    pub(super) fn prefixed(&mut self, prefix: &str, operand: &Expr, inferred: bool) {
        self.put(prefix);
        self.operand(operand, PREFIX, inferred && self.reaches_operand(operand.ty));
    }

    fn expr(&mut self, expr: &Expr, inferred: bool) {
        let module = self.module;
        let operands = expr.operands.as_slice();
        match expr.node {
            Node::Literal(value) => self.literal(expr.ty, value, inferred),
            Node::Var(var) => self.name(module.variable(var).name),
            Node::Const(id) => self.path(module.constants[id].home, module.constants[id].name),
            Node::Input(_) => self.put(if self.is_2026() { "get_i32()" } else { "getInt()" }),
            Node::Field(_) if self.unboxes(expr) => self.prefixed("*", &operands[0], false),
            Node::Struct { .. } if module.types.is_box(expr.ty) => self.constructor(expr),
            Node::Neg => self.prefixed("-", &operands[0], inferred),
            Node::Not => self.prefixed("!", &operands[0], inferred),
            Node::Deref => self.prefixed("*", &operands[0], false),
            Node::Borrow => self.prefixed(self.borrow_sign(expr.ty), &operands[0], inferred),
            Node::Binary(op) => self.binary(op, &operands[0], &operands[1], inferred),
            Node::Cast => {
                self.operand(&operands[0], CAST, false);
                self.put(" as ");
                self.ty(expr.ty);
            }
            Node::Field(field) => {
                self.base(&operands[0], ".");
                self.name(Name::field(field));
            }
            Node::Index => {
                self.base(&operands[0], "[");
                self.typed(&operands[1]);
                self.put("]");
            }
            Node::Struct { first } => self.struct_literal(expr, first),
            Node::Array | Node::Repeat => self.array_literal(expr, inferred),
            Node::Call { function, dot } => self.call(function, dot, operands),
            Node::Builtin(builtin) => self.builtin(builtin, expr),
            Node::Block => self.block(expr, inferred),
            Node::If => self.conditional("if ", operands, inferred),
            Node::While { .. } => self.conditional("while ", operands, false),
            Node::Loop { .. } => self.keyword("loop", operands, false),
            Node::Break => self.keyword("break", operands, false),
            Node::Continue => self.put("continue"),
            Node::Return => self.keyword("return", operands, true),
            Node::Let(var) => self.binding(var, operands.first()),
            Node::Assign(op) => self.assignment(op, &operands[0], &operands[1]),
            Node::Discard => self.discard(&operands[0]),
            Node::Unresolved(name) => {
                operands.iter().for_each(|base| self.base(base, "."));
                self.put(name);
            }
        }
    }

    fn borrow_sign(&self, reference: Ty) -> &'static str {
        if self.module.types.is_mutable_ref(reference) { "&mut " } else { "&" }
    }

    fn binary(&mut self, op: BinOp, left: &Expr, right: &Expr, inferred: bool) {
        let (symbol, level) = symbol_and_precedence(op);
        let (left_inferred, right_inferred) = match op {
            _ if left.node == Node::Borrow || right.node == Node::Borrow => (false, false),
            _ if !self.reaches_operand(left.ty) => (false, op.is_shift() && right.ty == Ty::I32),
            BinOp::Shl | BinOp::Shr => (inferred, right.ty == Ty::I32),
            _ => (inferred && !op.is_comparison() || shows_its_type(right), true),
        };
        // A cast always gets parentheses, since `as usize < x` does not parse.
        let cautious = self.prefers(Spelling::Parentheses);
        let lowest = |operand: &Expr, level: u8| {
            if cautious || operand.node == Node::Cast { PREFIX } else { level }
        };
        self.operand(left, lowest(left, level + u8::from(op.is_comparison())), left_inferred);
        self.text.extend([" ", symbol, " "]);
        let bare = ends_in_brace(right) && self.prefers(Spelling::BareOperands);
        self.operand(right, if bare { ANY } else { lowest(right, level + 1) }, right_inferred);
    }

    /// Writes what stands before a `.` or a `[`, then that sign.
    fn base(&mut self, base: &Expr, sign: &str) {
        let explicit = self.prefers(Spelling::ExplicitDeref);
        self.postfix_operand(if explicit { base } else { self.without_derefs(base) });
        self.put(sign);
    }

    fn struct_literal(&mut self, expr: &Expr, first: usize) {
        self.ty(expr.ty);
        let count = self.module.types.fields(expr.ty).len();
        if count == 0 {
            return;
        }
        self.put(" { ");
        self.list(expr.operands.iter().enumerate(), |printer, (position, value)| {
            let field = Name::field((first + position) % count);
            printer.name(field);
            if !matches!(value.node, Node::Var(var) if printer.module.variable(var).name == field) {
                printer.put(": ");
                printer.typed(value);
            }
        });
        self.put(" }");
    }

    fn array_literal(&mut self, expr: &Expr, inferred: bool) {
        self.put("[");
        self.list(&expr.operands, |printer, element| printer.expr(element, inferred));
        if let (Node::Repeat, Some((_, length))) = (expr.node, self.module.types.as_array(expr.ty))
        {
            self.put("; ");
            self.length(length);
        }
        self.put("]");
    }

    fn call(&mut self, function: FnId, dot: bool, arguments: &[Expr]) {
        let function = &self.module.functions[function];
        if dot {
            let receiver = &arguments[0];
            let borrowed = receiver.node == Node::Borrow;
            self.base(if borrowed { &receiver.operands[0] } else { receiver }, ".");
            self.name(function.name);
        } else {
            self.path(function.home, function.name);
        }
        self.arguments(&arguments[usize::from(dot)..]);
    }

    fn arguments(&mut self, arguments: &[Expr]) {
        let coerce = !self.prefers(Spelling::ExplicitReborrow);
        self.put("(");
        self.list(arguments, |printer, argument| match argument.operands.first() {
            Some(place) if coerce && (argument.node, place.node) == (Node::Borrow, Node::Deref) => {
                printer.typed(printer.without_derefs(place));
            }
            Some(place) if coerce && argument.node == Node::Borrow && printer.unboxes(place) => {
                printer.prefixed(printer.borrow_sign(argument.ty), &place.operands[0], false);
            }
            _ => printer.typed(argument),
        });
        self.put(")");
    }

    fn builtin(&mut self, builtin: Builtin, expr: &Expr) {
        let operands = expr.operands.as_slice();
        let (name, is_method) = match builtin {
            Builtin::NewVec => return self.constructor(expr),
            Builtin::Clone => return self.clone_of(&operands[0]),
            Builtin::Move => return self.expr(&operands[0], false),
            Builtin::IsEmpty => ("is_empty", true),
            Builtin::Push => ("push", true),
            Builtin::Remove => ("remove", true),
            Builtin::PrintInt if self.is_2026() => ("print_i32", false),
            Builtin::PrintlnInt if self.is_2026() => ("println_i32", false),
            Builtin::PrintInt => ("printInt", false),
            Builtin::PrintlnInt => ("printlnInt", false),
            Builtin::Print => ("print", false),
            Builtin::Println => ("println", false),
            Builtin::GetString => ("getString", false),
            Builtin::Exit => ("exit", false),
            Builtin::StringFrom => ("String::from", false),
            Builtin::ToString => ("to_string", true),
            Builtin::Len => ("len", true),
            Builtin::AsStr => ("as_str", true),
            Builtin::AsMutStr => ("as_mut_str", true),
            Builtin::Append => ("append", true),
        };
        if is_method {
            self.base(&operands[0], ".");
        }
        self.put(name);
        self.arguments(&operands[usize::from(is_method)..]);
    }

    fn block(&mut self, block: &Expr, inferred: bool) {
        match block.operands.as_slice() {
            [value] if block.ty != Ty::UNIT && !ends_in_brace(value) => {
                self.put("{ ");
                self.expr(value, inferred);
                self.put(" }");
            }
            _ => self.braces(|printer| printer.statements(block, inferred)),
        }
    }

    fn conditional(&mut self, opening: &str, operands: &[Expr], inferred: bool) {
        let bare = self.may_be_bare(&operands[0]);
        self.text.extend([opening, if bare { "" } else { "(" }]);
        self.typed(&operands[0]);
        self.put(if bare { " " } else { ") " });
        self.expr(&operands[1], inferred);
        if let Some(otherwise) = operands.get(2) {
            self.put(" else ");
            self.expr(otherwise, inferred);
        }
    }

    fn keyword(&mut self, keyword: &str, operands: &[Expr], inferred: bool) {
        self.put(keyword);
        for operand in operands {
            self.put(" ");
            self.expr(operand, inferred);
        }
    }

    /// A `let`. With patterns, a borrow or a dereference may move to the left of the `=`.
    fn binding(&mut self, var: Var, initializer: Option<&Expr>) {
        let variable = self.module.variable(var);
        let by_pattern =
            self.has(Feature::Patterns) && !variable.mutable && var.id.is_multiple_of(2);
        let inner = initializer.filter(|_| by_pattern).and_then(|value| {
            let inner = value.operands.first()?;
            match value.node {
                Node::Deref if !self.module.types.is_mutable_ref(inner.ty) => Some(("&", inner)),
                Node::Borrow if self.module.types.is_mutable_ref(var.ty) => {
                    Some(("ref mut ", inner))
                }
                Node::Borrow => Some(("ref ", inner)),
                _ => None,
            }
        });
        let (mode, ty, value) = match inner {
            Some((mode, inner)) => (mode, inner.ty, Some(inner)),
            None => (if variable.mutable { "mut " } else { "" }, var.ty, initializer),
        };
        self.text.extend(["let ", mode]);
        self.name(variable.name);
        let may_infer = self.has(Feature::Inference) && !var.id.is_multiple_of(3);
        if let Some(value) = value.filter(|value| may_infer && !value.has_jump()) {
            self.put(" = ");
            return self.expr(value, ty == Ty::I32);
        }
        self.put(": ");
        self.ty(ty);
        if let Some(value) = value {
            self.put(" = ");
            self.typed(value);
        }
    }

    fn assignment(&mut self, op: Option<BinOp>, place: &Expr, value: &Expr) {
        self.expr(place, false);
        self.text.extend([" ", op.map_or("", |op| symbol_and_precedence(op).0), "= "]);
        self.expr(value, op.is_none_or(|op| !op.is_shift() && self.reaches_operand(value.ty)));
    }

    fn discard(&mut self, value: &Expr) {
        if value.size().is_multiple_of(2) {
            self.put("_ = ");
        } else {
            self.put("let _: ");
            self.ty(value.ty);
            self.put(" = ");
        }
        self.expr(value, false);
    }
}
