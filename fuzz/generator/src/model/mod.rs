//! The generator's own form of a program: typed, easy to build and quick to run.

mod arithmetic;
mod expr;
mod types;

use crate::features::Features;
pub(crate) use arithmetic::{Arithmetic, BinOp, Fault, exact};
pub(crate) use expr::{Builtin, Expr, Node};
use rxc::Edition;
pub(crate) use types::{Kind, Ty, Types, Vector};

/// An index into [`Module::functions`].
pub(crate) type FnId = usize;
/// An index into [`Module::constants`].
pub(crate) type ConstId = usize;

pub(crate) const MAIN: FnId = 0;

/// What one call of an input or output builtin costs, in evaluated nodes.
const IO_COST: u32 = 20;

/// An identifier: a stem, then perhaps a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Name(pub &'static str, pub Option<u32>);

impl Name {
    pub fn field(index: usize) -> Name {
        Name("m", Some(index as u32))
    }
}

/// A handle into [`Module::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Var {
    pub id: u32,
    pub ty: Ty,
}

impl Var {
    pub fn get(self) -> Expr {
        Expr::new(Node::Var(self), self.ty, Vec::new())
    }

    pub fn initialized(self, value: Expr) -> Expr {
        Expr::statement(Node::Let(self), vec![value])
    }
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub name: Name,
    pub mutable: bool,
    /// Whether its `let` has no initialiser.
    pub deferred: bool,
    /// Its first cell in the evaluator's frame.
    pub offset: u32,
}

/// Where a function or a constant is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    Top,
    Inside(FnId),
    Inherent(Ty),
    /// In the `impl` of a trait for a type.
    Implemented(usize, Ty),
    /// A default of a trait, as one type inherits it. Only the first implementor's is printed.
    Inherited(usize, Ty),
}

impl Home {
    pub fn owner(self) -> Option<Ty> {
        match self {
            Home::Top | Home::Inside(_) => None,
            Home::Inherent(ty) | Home::Implemented(_, ty) | Home::Inherited(_, ty) => Some(ty),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Param {
    /// The type of the argument. If the variable's differs, the pattern is `&name`.
    pub ty: Ty,
    pub var: Var,
}

#[derive(Clone)]
pub(crate) struct Function {
    pub name: Name,
    pub home: Home,
    /// Whether the first parameter is `self`.
    pub receiver: bool,
    pub params: Vec<Param>,
    pub result: Ty,
    pub body: Expr,
    /// Whether it may read input or print.
    pub io: bool,
    /// The cells of all its variables.
    pub frame: u32,
    /// A bound on the nodes that one call evaluates.
    pub cost: u32,
}

#[derive(Clone)]
pub(crate) struct Constant {
    pub name: Name,
    pub home: Home,
    /// It mentions only earlier constants.
    pub value: Expr,
}

#[derive(Clone)]
pub(crate) struct Module {
    pub edition: Edition,
    pub features: Features,
    pub arithmetic: Arithmetic,
    /// One bit for each choice of spelling that the printer makes.
    pub style: u32,
    pub types: Types,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub constants: Vec<Constant>,
    /// The implementors of each trait. The first overrides no default.
    pub traits: Vec<Vec<Ty>>,
    /// The constants that stand for array lengths.
    pub lengths: Vec<(u32, ConstId)>,
    pub inputs: Vec<Vec<i32>>,
    /// A struct, and a trait that it lacks by a planted mistake.
    pub underived: Option<(Ty, &'static str)>,
}

impl Module {
    pub fn new(features: Features, arithmetic: Arithmetic, style: u32) -> Module {
        Module {
            edition: Edition::default(),
            underived: None,
            features,
            arithmetic,
            style,
            types: Types::new(),
            variables: Vec::new(),
            functions: Vec::new(),
            constants: Vec::new(),
            traits: Vec::new(),
            lengths: Vec::new(),
            inputs: Vec::new(),
        }
    }

    pub fn variable(&self, var: Var) -> &Variable {
        &self.variables[var.id as usize]
    }

    pub fn variable_mut(&mut self, var: Var) -> &mut Variable {
        &mut self.variables[var.id as usize]
    }

    /// A bound on the nodes that evaluating `expr` once evaluates.
    pub fn cost(&self, expr: &Expr) -> u32 {
        let costs = expr.operands.iter().map(|operand| self.cost(operand));
        let operands = costs.fold(0, u32::saturating_add);
        match expr.node {
            Node::While { trips } | Node::Loop { trips } => operands.saturating_mul(trips.max(1)),
            Node::Call { function, .. } => operands.saturating_add(self.functions[function].cost),
            Node::Input(_) | Node::Builtin(_) => operands.saturating_add(IO_COST),
            Node::Let(var) => operands.saturating_add(self.types.cells(var.ty)),
            Node::Assign(_) => operands.saturating_add(self.types.cells(expr.operands[0].ty)),
            _ => operands.saturating_add(1),
        }
    }
}

/// The string literals, by number. `getString` reads the first.
pub(crate) const TEXTS: [&str; 9] = [
    "word",
    "",
    "a",
    "two words",
    "line\n",
    "%d %s",
    "\"quoted\"\t\\",
    "caf\u{e9}",
    "// not /* a comment",
];
