//! The algebraic simplifier: applies the proved rewrite rules to the typed tree.
//!
//! Rules speak of values, but an operand here may have effects: `f() * 0` must still call `f`. So
//! a rule that drops, repeats, reorders or equates operands applies only where there are none.
//! `if`, `&&` and `||` are opaque. A right side that Rx cannot write is left to the IR's combiner.

use super::visit::{self, VisitorMut};
use super::{BinaryOp, Expr, ExprKind, Program, Ty, Types, UnaryOp};
use crate::context::{Action, Context};
use crate::ir::{Op, Type};
use crate::rules::endless::{Chain, MOST_OPERATIONS};
use crate::rules::{Head, Instruction, Kind, Operand, Rewrite, Rule, Shape, Subject, TermId};
use crate::source::Span;

/// The most built-in rewrites of one node in a row. The IR's combiner does the rest.
const MAX_ROUNDS: usize = 4;

/// An expression with more nodes is taken to have effects. This keeps the pass linear.
const MAX_INSPECTED_NODES: usize = 48;

/// The pass `simplify`.
pub fn simplify(program: &mut Program, context: &mut Context) {
    let mut spared = Vec::new();
    for rule in context.rules.users().iter().filter(|rule| !rule.is_selection()) {
        inner_operators(rule, rule.left, &mut spared);
    }
    for function in &mut program.functions {
        context.rewrite(&mut function.body, |body, context| {
            Simplifier { types: &program.types, spared: &spared, context }.expr(body);
        });
    }
}

fn inner_operators(rule: &Rule, term: TermId, found: &mut Vec<Op>) {
    for &arg in rule[term].args().iter().filter(|&&arg| !rule[arg].is_constant) {
        if let Head::Op(op) = rule[arg].head {
            found.push(op);
            inner_operators(rule, arg, found);
        }
    }
}

struct Simplifier<'a, 'r> {
    types: &'a Types,
    /// The operators that users' rules look inside. Built-in rules leave them to the IR's combiner,
    /// since their normal forms would hide what the user wrote.
    spared: &'a [Op],
    context: &'a mut Context<'r>,
}

impl VisitorMut for Simplifier<'_, '_> {
    fn expr(&mut self, node: &mut Expr) {
        visit::expr(self, node);
        self.settle(node);
    }
}

/// What the rewrites of one node have done so far.
#[derive(Default)]
struct Progress {
    built_in_rounds: usize,
    chain: Chain,
    /// Whether the node was found to only read. It still does, however it has grown.
    is_plain: bool,
}

impl Simplifier<'_, '_> {
    #[inline(never)]
    fn settle(&mut self, node: &mut Expr) {
        let mut progress = Progress::default();
        while progress.built_in_rounds < MAX_ROUNDS
            && matches!(node.kind, ExprKind::Unary(..) | ExprKind::Binary(..))
            && self.rewrite(node, &mut progress)
        {}
    }

    fn rewrite(&mut self, root: &mut Expr, progress: &mut Progress) -> bool {
        let view =
            View { types: self.types, root, is_plain: progress.is_plain, context: self.context };
        let (rules, target) = (self.context.rules, self.context.target);
        let Some(rewrite) =
            rules.find(Kind::Simplify, target, &view, Node::Expr(root, Route::ROOT))
        else {
            return false;
        };
        let rule = &rules[rewrite.rule];
        let is_spared = matches!(rule[rule.left].head, Head::Op(op) if self.spared.contains(&op));
        let (result, moves) =
            (Recipe::new(&view, &rewrite, rewrite.result), rewrite.keeps_operands);
        let (id, operations) = (rewrite.rule, rewrite.instructions.len());
        drop(rewrite);
        if is_spared && !rule.is_users() || !self.context.spend_on(Action::Rule(id)) {
            return false;
        }
        let ty = root.ty;
        *root =
            Assembler { types: self.types, span: root.span, old: root, moves }.build(result, ty);
        progress.is_plain |= !moves;
        progress.built_in_rounds = if rule.is_users() { 0 } else { progress.built_in_rounds + 1 };
        let copied = if moves { 0 } else { plain_size(root, MOST_OPERATIONS) };
        self.context.note_rewrite(&mut progress.chain, id, operations.max(copied));
        true
    }
}

/// The way from the root of a match to a node: a leading 1, then a bit for each step down.
#[derive(Clone, Copy)]
struct Route(u64);

impl Route {
    const ROOT: Route = Route(1);

    fn follow(self, mut expr: &mut Expr) -> &mut Expr {
        for level in (0..self.0.ilog2()).rev() {
            expr = match (&mut expr.kind, self.0 >> level & 1) {
                (ExprKind::Unary(_, child) | ExprKind::Binary(_, child, _), 0) => child,
                (ExprKind::Binary(_, _, child), _) => child,
                _ => unreachable!("a route leads through operators"),
            };
        }
        expr
    }
}

/// An operand as rules see it. `-x` is `sub(0, x)`, so some constants are not in the tree.
#[derive(Clone, Copy)]
enum Node<'e> {
    Expr(&'e Expr, Route),
    Implied(Type, i64),
}

struct View<'e> {
    types: &'e Types,
    root: &'e Expr,
    is_plain: bool,
    context: &'e Context<'e>,
}

impl View<'_> {
    /// `Ptr`, which no rule matches, for all but booleans and integers.
    fn ir_type(&self, ty: Ty) -> Type {
        match ty {
            Ty::BOOL => Type::Bool,
            Ty::I32 | Ty::U32 => Type::I32,
            Ty::ISIZE | Ty::USIZE => self.types.xlen.word(),
            _ => Type::Ptr,
        }
    }
}

impl<'e> Subject for View<'e> {
    type Value = Node<'e>;

    fn shape(&self, node: Node<'e>) -> Shape<Node<'e>> {
        let (expr, route) = match node {
            Node::Implied(_, value) => return Shape::Const(value),
            Node::Expr(expr, route) => (expr, route),
        };
        let child = |expr, side| Node::Expr(expr, Route(route.0 << 1 | side));
        let ty = self.ir_type(expr.ty);
        let (op, first, second) = match &expr.kind {
            _ if ty == Type::Ptr || route.0.leading_zeros() == 0 => return Shape::Opaque,
            ExprKind::Literal(value) => return Shape::Const(ty.wrap(*value)),
            ExprKind::Unary(UnaryOp::Neg, of) => (Op::Sub, Node::Implied(ty, 0), child(of, 0)),
            ExprKind::Unary(UnaryOp::Not, of) => {
                (Op::Xor, child(of, 0), Node::Implied(ty, ty.wrap(-1)))
            }
            ExprKind::Binary(op, left, right) if !op.is_lazy() => {
                let (op, swapped) = op.in_ir(self.types.integer(left.ty).signed);
                let (ty, first) = (self.ir_type(left.ty), child(left, 0));
                let second = match right.as_literal() {
                    _ if ty == Type::Ptr || ty == Type::Bool && matches!(op, Op::Ult | Op::Ule) => {
                        return Shape::Opaque;
                    }
                    Some(value) => Node::Implied(ty, ty.wrap(value)),
                    None if self.ir_type(right.ty) == ty => child(right, 1),
                    None => return Shape::Opaque,
                };
                if swapped { (op, second, first) } else { (op, first, second) }
            }
            _ => return Shape::Opaque,
        };
        Shape::Op(op, [first, second, first])
    }

    fn ty(&self, node: Node<'e>) -> Type {
        match node {
            Node::Expr(expr, _) => self.ir_type(expr.ty),
            Node::Implied(ty, _) => ty,
        }
    }

    fn same(&self, a: Node<'e>, b: Node<'e>) -> bool {
        match (a, b, self.shape(a), self.shape(b)) {
            (_, _, Shape::Const(first), Shape::Const(second)) => first == second,
            (Node::Expr(a, _), Node::Expr(b, _), ..) => is_plain(a) && are_alike(a, b),
            _ => false,
        }
    }

    fn accepts(&self, rewrite: &Rewrite<Node<'e>>) -> bool {
        // The matcher saw the operands of `>` and `>=` in the other order.
        let is_mirrored =
            |expr: &Expr| matches!(expr.kind, ExprKind::Binary(BinaryOp::Gt | BinaryOp::Ge, ..));
        let mirrors = is_mirrored(self.root)
            || rewrite
                .consumed
                .iter()
                .any(|node| matches!(node, Node::Expr(expr, _) if is_mirrored(expr)));
        rewrite.instructions.iter().all(|instruction| in_rx(instruction.head).is_some())
            && !self.context.is_retired(rewrite.rule)
            && (rewrite.keeps_operands && !mirrors || self.is_plain || is_plain(self.root))
    }
}

/// Whether the expression is small and only reads.
fn is_plain(expr: &Expr) -> bool {
    plain_size(expr, MAX_INSPECTED_NODES) < MAX_INSPECTED_NODES
}

/// The number of nodes, or `limit` if there are more or the expression does more than read.
fn plain_size(expr: &Expr, limit: usize) -> usize {
    fn within(expr: &Expr, budget: &mut usize) -> bool {
        *budget -= 1;
        match &expr.kind {
            _ if *budget == 0 => false,
            ExprKind::Literal(_) | ExprKind::Const(_) | ExprKind::Local(_) => true,
            ExprKind::Field(of, _)
            | ExprKind::Deref(of)
            | ExprKind::Cast(of)
            | ExprKind::Unary(_, of) => within(of, budget),
            ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => {
                within(left, budget) && within(right, budget)
            }
            _ => false,
        }
    }
    let mut budget = limit;
    if within(expr, &mut budget) { limit - budget } else { limit }
}

fn are_alike(a: &Expr, b: &Expr) -> bool {
    use ExprKind::*;
    a.ty == b.ty
        && match (&a.kind, &b.kind) {
            (Literal(a), Literal(b)) => a == b,
            (Const(a), Const(b)) => a == b,
            (Local(a), Local(b)) => a == b,
            (Field(a, first), Field(b, second)) => first == second && are_alike(a, b),
            (Unary(first, a), Unary(second, b)) => first == second && are_alike(a, b),
            (Deref(a), Deref(b)) | (Cast(a), Cast(b)) => are_alike(a, b),
            (Index(a, i), Index(b, j)) => are_alike(a, b) && are_alike(i, j),
            (Binary(first, a, i), Binary(second, b, j)) => {
                first == second && are_alike(a, b) && are_alike(i, j)
            }
            _ => false,
        }
}

/// The Rx operator for an IR one, and whether its operands must be signed or unsigned.
fn in_rx(head: Head) -> Option<(BinaryOp, Option<bool>)> {
    use BinaryOp::*;
    let operators = [Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr, Eq, Ne, Lt, Le];
    operators.into_iter().find_map(|op| {
        match [true, false].map(|signed| head == Head::Op(op.in_ir(signed).0)) {
            [false, false] => None,
            [true, true] => Some((op, None)),
            [signed, _] => Some((op, Some(signed))),
        }
    })
}

/// A right side, with no reference into the tree that it replaces.
enum Recipe {
    Existing(Route),
    Constant(Type, i64),
    Operation(BinaryOp, Option<bool>, Box<[Recipe; 2]>),
}

impl Recipe {
    fn new(view: &View, rewrite: &Rewrite<Node>, operand: Operand<Node>) -> Recipe {
        match operand {
            Operand::Matched(Node::Expr(expr, route)) => match expr.as_literal() {
                Some(value) => Recipe::Constant(view.ir_type(expr.ty), value),
                None => Recipe::Existing(route),
            },
            Operand::Matched(Node::Implied(ty, value)) | Operand::Const(ty, value) => {
                Recipe::Constant(ty, value)
            }
            Operand::Built(index) => {
                let Instruction { head, args: [left, right, _], .. } = rewrite.instructions[index];
                let (op, signed) = in_rx(head).expect("`accepts` has looked");
                Recipe::Operation(
                    op,
                    signed,
                    Box::new([left, right].map(|arg| Recipe::new(view, rewrite, arg))),
                )
            }
        }
    }
}

struct Assembler<'a> {
    types: &'a Types,
    old: &'a mut Expr,
    span: Span,
    /// Whether each operand is used once, and so need not be cloned.
    moves: bool,
}

impl Assembler<'_> {
    /// The recipe as an expression of type `ty`, which has the right width.
    fn build(&mut self, recipe: Recipe, ty: Ty) -> Expr {
        let expr = match recipe {
            Recipe::Existing(route) if self.moves => route.follow(self.old).take(),
            Recipe::Existing(route) => route.follow(self.old).clone(),
            Recipe::Constant(_, value) => {
                let literal = self.types.integer(ty).wrap(value.into()).value;
                Expr { kind: ExprKind::Literal(literal), ty, span: self.span }
            }
            Recipe::Operation(op, signed, operands) => self.operation(op, signed, *operands, ty),
        };
        if expr.ty == ty { expr } else { expr.wrap(ty, ExprKind::Cast) }
    }

    fn operation(
        &mut self,
        op: BinaryOp,
        signed: Option<bool>,
        operands: [Recipe; 2],
        result: Ty,
    ) -> Expr {
        let natural = if op.is_comparison() { self.natural_type(&operands) } else { result };
        let ty = match (natural, signed) {
            (Ty::I32 | Ty::U32, Some(signed)) => {
                if signed {
                    Ty::I32
                } else {
                    Ty::U32
                }
            }
            (Ty::ISIZE | Ty::USIZE, Some(signed)) => {
                if signed {
                    Ty::ISIZE
                } else {
                    Ty::USIZE
                }
            }
            _ => natural,
        };
        let range = self.types.integer(ty);
        let [left, right] = operands.map(|operand| Box::new(self.build(operand, ty)));
        let kind = match (op, left.as_literal(), right.as_literal()) {
            (BinaryOp::Sub, Some(0), _) if range.signed => ExprKind::Unary(UnaryOp::Neg, right),
            (BinaryOp::BitXor, _, Some(mask)) if mask == range.wrap(-1).value => {
                ExprKind::Unary(UnaryOp::Not, left)
            }
            _ => ExprKind::Binary(op, left, right),
        };
        Expr { kind, ty: if op.is_comparison() { Ty::BOOL } else { ty }, span: self.span }
    }

    /// The type that needs no cast for the first of these operands that has one of its own.
    fn natural_type(&mut self, operands: &[Recipe; 2]) -> Ty {
        let is_constant = matches!(operands[0], Recipe::Constant(..));
        match &operands[usize::from(is_constant)] {
            Recipe::Existing(route) => route.follow(self.old).ty,
            Recipe::Operation(op, _, inner) if !op.is_comparison() => self.natural_type(inner),
            Recipe::Operation(..) | Recipe::Constant(Type::Bool, _) => Ty::BOOL,
            Recipe::Constant(Type::I32, _) => Ty::I32,
            Recipe::Constant(..) => Ty::ISIZE,
        }
    }
}
