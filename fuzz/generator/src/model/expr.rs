//! Expressions and statements, as one tree in which every borrow and dereference is explicit.

use super::{BinOp, ConstId, Fault, FnId, Ty, Types, Var};
use std::cell::Cell;

/// What a tree node does. The comments list its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    /// An integer, a boolean, a character, `()`, the number of a variant or the number of a text.
    Literal(i64),
    Var(Var),
    Const(ConstId),
    /// `getInt()`, which cycles through one of the module's lists of inputs.
    Input(usize),
    /// The operand.
    Neg,
    /// The operand.
    Not,
    /// Left, right.
    Binary(BinOp),
    /// The operand.
    Cast,
    /// The struct.
    Field(usize),
    /// The array, the index.
    Index,
    /// The reference.
    Deref,
    /// A place or a temporary.
    Borrow,
    /// The fields as written: from field `first` on, wrapping around.
    Struct {
        first: usize,
    },
    /// The elements.
    Array,
    /// The element.
    Repeat,
    /// The arguments. With `dot`, the first is written as the receiver.
    Call {
        function: FnId,
        dot: bool,
    },
    /// The receiver, if any, then the arguments.
    Builtin(Builtin),
    /// The statements. Unless the type is `()`, the last is the value.
    Block,
    /// The condition, a block, and optionally a block or another `If`.
    If,
    /// The condition, the body. `trips` is the most that it can run.
    While {
        trips: u32,
    },
    /// The body.
    Loop {
        trips: u32,
    },
    /// Optionally the value.
    Break,
    Continue,
    /// Optionally the value.
    Return,
    /// Optionally the initialiser.
    Let(Var),
    /// The place, the value.
    Assign(Option<BinOp>),
    /// The value, which goes to `_`.
    Discard,
    /// A name that is not defined. Only planted mistakes have one.
    Unresolved(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    PrintInt,
    PrintlnInt,
    Print,
    Println,
    GetString,
    Exit,
    StringFrom,
    ToString,
    Len,
    AsStr,
    AsMutStr,
    Append,
    NewVec,
    IsEmpty,
    Push,
    Remove,
    Clone,
    /// The value of a place, which gets a new one before it is used again.
    Move,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub node: Node,
    pub ty: Ty,
    pub operands: Vec<Expr>,
    /// How often the latest run evaluated it.
    pub runs: Cell<u32>,
    /// What went wrong here in the latest run.
    pub fault: Cell<Option<Fault>>,
}

impl Expr {
    pub fn new(node: Node, ty: Ty, operands: Vec<Expr>) -> Expr {
        Expr { node, ty, operands, runs: Cell::new(0), fault: Cell::new(None) }
    }

    pub fn literal(ty: Ty, value: i64) -> Expr {
        Expr::new(Node::Literal(value), ty, Vec::new())
    }

    pub fn statement(node: Node, operands: Vec<Expr>) -> Expr {
        Expr::new(node, Ty::UNIT, operands)
    }

    pub fn builtin(builtin: Builtin, ty: Ty, operands: Vec<Expr>) -> Expr {
        Expr::new(Node::Builtin(builtin), ty, operands)
    }

    pub fn block(statements: Vec<Expr>) -> Expr {
        Expr::statement(Node::Block, statements)
    }

    /// A block that runs `statements` and then has this value.
    pub fn after(self, mut statements: Vec<Expr>) -> Expr {
        let ty = self.ty;
        statements.push(self);
        Expr::new(Node::Block, ty, statements)
    }

    /// `if (self) { statements }`.
    pub fn then(self, statements: Vec<Expr>) -> Expr {
        Expr::statement(Node::If, vec![self, Expr::block(statements)])
    }

    /// `if (self) { yes } else { no }`.
    pub fn select(self, yes: Expr, no: Expr) -> Expr {
        let braced = |arm: Expr| if arm.node == Node::Block { arm } else { arm.after(Vec::new()) };
        let ty = yes.ty;
        let no = if no.node == Node::If { no } else { braced(no) };
        Expr::new(Node::If, ty, vec![self, braced(yes), no])
    }

    pub fn op(self, op: BinOp, right: Expr) -> Expr {
        let ty = if op.is_comparison() { Ty::BOOL } else { self.ty };
        Expr::new(Node::Binary(op), ty, vec![self, right])
    }

    /// `self op value`, where the literal has this expression's type.
    pub fn op_int(self, op: BinOp, value: i64) -> Expr {
        let literal = Expr::literal(self.ty, value);
        self.op(op, literal)
    }

    pub fn unary(self, node: Node) -> Expr {
        Expr::new(node, self.ty, vec![self])
    }

    /// `-self`. A literal is subtracted from zero instead, since `-(-MIN)` does not compile.
    pub fn negated(self) -> Expr {
        match self.node {
            Node::Literal(_) => Expr::literal(self.ty, 0).op(BinOp::Sub, self),
            _ => self.unary(Node::Neg),
        }
    }

    /// The opposite condition.
    pub fn inverted(self) -> Expr {
        let opposite = if let Node::Binary(op) = self.node { op.opposite() } else { None };
        match opposite {
            Some(op) => Expr { node: Node::Binary(op), ..self },
            None => self.unary(Node::Not),
        }
    }

    pub fn cast(self, ty: Ty) -> Expr {
        if self.ty == ty { self } else { Expr::new(Node::Cast, ty, vec![self]) }
    }

    pub fn assign(self, value: Expr) -> Expr {
        Expr::statement(Node::Assign(None), vec![self, value])
    }

    pub fn length(self) -> Expr {
        Expr::builtin(Builtin::Len, Ty::USIZE, vec![self])
    }

    pub fn printed(self) -> Expr {
        Expr::builtin(Builtin::PrintlnInt, Ty::UNIT, vec![self])
    }

    /// Replaces this expression with what `change` makes of it.
    pub fn rewrite(&mut self, change: impl FnOnce(Expr) -> Expr) {
        *self = change(std::mem::replace(self, Expr::block(Vec::new())));
    }

    pub fn as_literal(&self) -> Option<i64> {
        if let Node::Literal(value) = self.node { Some(value) } else { None }
    }

    /// Whether it names memory.
    pub fn is_place(&self) -> bool {
        matches!(self.node, Node::Var(_) | Node::Field(_) | Node::Index | Node::Deref)
    }

    /// Whether the way to a place, or to what is borrowed, leads through an element of a vector.
    pub fn indexes_vector(&self, types: &Types) -> bool {
        let base = self.operands.first().filter(|_| self.is_place() || self.node == Node::Borrow);
        base.is_some_and(|base| {
            self.node == Node::Index && types.vector(base.ty).is_some()
                || base.indexes_vector(types)
        })
    }

    /// Whether it is a `break`, a `continue` or a `return`, or holds one.
    pub fn has_jump(&self) -> bool {
        !self.all(&|expr| !matches!(expr.node, Node::Break | Node::Continue | Node::Return))
    }

    /// What is left of a place without its fields, which are all that a value can be moved out of.
    pub fn without_fields(&self) -> &Expr {
        if let Node::Field(_) = self.node { self.operands[0].without_fields() } else { self }
    }

    /// The variable that a place is part of or is reached through.
    pub fn root(&self) -> Option<Var> {
        match self.node {
            Node::Var(var) => Some(var),
            Node::Field(_) | Node::Index | Node::Deref => self.operands[0].root(),
            _ => None,
        }
    }

    /// Whether it is made only of operators and reads, so that repeating it changes nothing.
    pub fn is_simple(&self) -> bool {
        self.all(&|expr| expr.is_operator_or_read())
    }

    pub fn is_operator_or_read(&self) -> bool {
        use Node::*;
        matches!(self.node, Literal(_) | Var(_) | Const(_) | Field(_) | Index | Deref)
            || matches!(self.node, Neg | Not | Binary(_) | Cast)
    }

    /// Whether no compiler could take it for a constant expression.
    pub fn varies(&self) -> bool {
        match self.node {
            Node::Var(_) | Node::Input(_) | Node::Call { .. } => true,
            _ => self.is_operator_or_read() && self.operands.iter().any(Expr::varies),
        }
    }

    pub fn all(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) && self.operands.iter().all(|operand| operand.all(test))
    }

    /// The number of nodes.
    pub fn size(&self) -> u32 {
        1 + self.operands.iter().map(Expr::size).sum::<u32>()
    }

    /// Visits every node, operands first.
    pub fn visit(&self, visit: &mut impl FnMut(&Expr)) {
        self.operands.iter().for_each(|operand| operand.visit(visit));
        visit(self);
    }

    /// Visits every node, operands first, so that `visit` never meets what it added.
    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.operands.iter_mut().for_each(|operand| operand.visit_mut(visit));
        visit(self);
    }
}
