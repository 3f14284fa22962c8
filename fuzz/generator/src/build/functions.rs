//! Defines functions, and gets what they observed back to their callers.

use super::{Access, Builder, Scope, Want};
use crate::features::Feature;
use crate::model::{BinOp, Expr, FnId, Function, Home, MAIN, Name, Node, Param, Ty, Var};

/// Names that collide with the C library, registers, instructions or the linker's symbols.
const RESERVED_NAMES: [&str; 14] = [
    "memcpy", "a0", "printf", "sp", "memset", "ra", "malloc", "zero", "ret", "abs", "x1", "write",
    "_start", "strlen",
];

pub(crate) struct Signature {
    pub params: Vec<Ty>,
    pub result: Ty,
    /// Whether the body may read input and print.
    pub io: bool,
    pub home: Home,
    pub receiver: bool,
    /// Whether parameters may be taken apart by a `&name` pattern.
    pub patterns: bool,
}

impl Signature {
    pub fn new(params: Vec<Ty>, result: Ty, io: bool) -> Signature {
        Signature { params, result, io, home: Home::Top, receiver: false, patterns: false }
    }
}

impl Builder<'_> {
    /// Defines a function whose block `body` builds from the parameters. The code around the
    /// function is set aside meanwhile, and `self.scope.function` is the new function.
    pub fn define(
        &mut self,
        signature: Signature,
        body: impl FnOnce(&mut Self, &[Var]) -> Expr,
    ) -> FnId {
        let id = self.module.functions.len();
        let inner = self.scope_of(id, signature.io);
        let outer = std::mem::replace(&mut self.scope, inner);
        let outside_functions = self.spent - self.spent_on_functions;
        let params = self.declare_params(&signature);
        let vars: Vec<Var> = params.iter().map(|param| param.var).collect();
        let Signature { result, io, home, receiver, .. } = signature;
        let (name, empty) = (self.function_name(id), Expr::block(Vec::new()));
        self.module.functions.push(Function {
            name,
            home,
            receiver,
            params,
            result,
            body: empty,
            io,
            frame: 0,
            cost: 0,
        });
        let mut block = body(self, &vars);
        let scope = std::mem::replace(&mut self.scope, outer);
        if let Some(sum) = scope.sum {
            block.operands.insert(0, sum.initialized(Expr::literal(Ty::I32, 0)));
        }
        self.spent_on_functions += block.size() + 3 + 2 * vars.len() as u32;
        self.spent = outside_functions + self.spent_on_functions;
        let copied: u32 = vars.iter().map(|var| self.module.types.cells(var.ty)).sum();
        let cost = self.module.cost(&block).saturating_add(copied + 4);
        let function = &mut self.module.functions[id];
        (function.body, function.frame, function.cost) = (block, scope.frame, cost);
        id
    }

    fn scope_of(&mut self, function: FnId, io: bool) -> Scope {
        let mut scope = Scope::outermost(self.scope.limit);
        if function != MAIN {
            let share = self.choose.pick(&[40, 15, 80, 160, 300]);
            scope.limit = scope.limit.min(self.spent + share);
            scope.nesting = self.scope.nesting + 1;
        }
        (scope.function, scope.io, scope.weight) = (function, io, self.scope.weight);
        scope
    }

    fn function_name(&mut self, id: FnId) -> Name {
        let reserved = RESERVED_NAMES.get((id + self.module.style as usize % 8).wrapping_sub(1));
        match reserved {
            _ if id == MAIN => Name("main", None),
            Some(name) if self.has(Feature::ReservedNames) && self.choose.chance(15) => {
                Name(name, None)
            }
            _ => Name("fun", Some(id as u32 + self.skipped_names)),
        }
    }

    fn declare_params(&mut self, signature: &Signature) -> Vec<Param> {
        let mut params = Vec::new();
        for (position, &ty) in signature.params.iter().enumerate() {
            let is_receiver = signature.receiver && position == 0;
            let types = &self.module.types;
            let (is_plain, target) =
                (types.is_plain(ty), types.target(ty).filter(|it| it.is_int()));
            let by_pattern = signature.patterns && !is_receiver && self.choose.chance(15);
            let mutable = is_plain && self.choose.chance(40);
            let var = self.declare("p", target.filter(|_| by_pattern).unwrap_or(ty), mutable);
            if is_receiver {
                self.module.variable_mut(var).name = Name("self", None);
            }
            self.bind(var);
            params.push(Param { ty, var });
        }
        params
    }

    /// A body of random statements, or of one expression.
    pub fn random_body(&mut self, params: &[Var]) -> Expr {
        let mut out = Vec::new();
        let result = self.module.functions[self.scope.function].result;
        self.scope.may_return = self.has(Feature::Return);
        let has_statements = result == Ty::UNIT || !self.choose.chance(30);
        if has_statements {
            self.statements(&mut out, 5);
        }
        for &param in params {
            if self.module.types.is_mutable_ref(param.ty) && self.choose.chance(70) {
                self.write_into(&mut out, param);
            }
        }
        if has_statements {
            self.observe_bindings(&mut out, 0);
        }
        match self.result(&mut out) {
            Some(value) if self.has(Feature::Return) && self.choose.chance(15) => {
                out.push(Expr::statement(Node::Return, vec![value]));
                Expr::block(out)
            }
            Some(value) => value.after(out),
            None => Expr::block(out),
        }
    }

    /// Changes some integer that is reached from `var`.
    pub fn write_into(&mut self, out: &mut Vec<Expr>, var: Var) -> Option<()> {
        let place = self.place_in(var, Want::Int, Access::Write, 0)?;
        let op = self.choose.pick(&[BinOp::Add, BinOp::Xor, BinOp::Sub]);
        let value = self.value(place.ty, 1);
        out.push(self.update(place, op, value));
        Some(())
    }

    /// A value to leave the function with, if it has a result. The checksum leaves with it, or by
    /// way of statements added to `out`.
    pub fn result(&mut self, out: &mut Vec<Expr>) -> Option<Expr> {
        let ty = self.module.functions[self.scope.function].result;
        let value = (ty != Ty::UNIT).then(|| self.full_value(ty));
        self.with_checksum(out, value)
    }

    /// Makes the checksum part of `value`, prints it, or writes it through a parameter.
    pub fn with_checksum(&mut self, out: &mut Vec<Expr>, value: Option<Expr>) -> Option<Expr> {
        let Some(sum) = self.scope.sum.map(Var::get) else { return value };
        match value {
            Some(value) if value.ty.is_int() => {
                let sum = sum.cast(value.ty);
                return Some(value.op(BinOp::Xor, sum));
            }
            _ if self.scope.io => out.push(sum.printed()),
            Some(value) if self.module.types.is_aggregate(value.ty) => {
                let result = self.let_private(out, value, true);
                let part = self.part(result.get(), Want::Int, 0);
                self.absorb(out, part, sum);
                return Some(result.get());
            }
            _ => {
                let params = self.module.functions[self.scope.function].params.clone();
                let mut references =
                    params.iter().map(|param| param.var).filter(|var| !var.ty.is_int());
                let part =
                    references.find_map(|var| self.place_in(var, Want::Int, Access::Write, 0));
                self.absorb(out, part, sum);
            }
        }
        value
    }

    fn absorb(&mut self, out: &mut Vec<Expr>, place: Option<Expr>, sum: Expr) {
        if let Some(place) = place {
            let sum = sum.cast(place.ty);
            out.push(self.update(place, BinOp::Xor, sum));
        }
    }
}
