//! Turns `push` and `remove` into calls once a function has several. Each is several blocks of IR,
//! so a megabyte of them would need half a gigabyte to compile. The inliner brings back as many as
//! there is room for.

use super::visit::{self, VisitorMut};
use super::{Expr, ExprKind, FnId, Function, HeapOp, Local, LocalId, Program, Ty};
use crate::context::Context;

/// How many of a function's stay in line outside loops, and how many more inside them.
const MOST_IN_LINE: [usize; 2] = [4, 64];

/// The pass `outline-vectors`.
pub fn outline_vectors(program: &mut Program, context: &mut Context) {
    let first = program.functions.next_idx();
    let mut outliner = Outliner { context, first, added: Vec::new(), seen: [0; 2], in_loop: false };
    for function in &mut program.functions {
        outliner.seen = [0; 2];
        outliner.expr(&mut function.body);
    }
    program.functions.extend(outliner.added.into_iter().map(|(_, function)| function));
}

struct Outliner<'a, 'r> {
    context: &'a mut Context<'r>,
    /// The number of the first function that is added.
    first: FnId,
    /// One for each operation and type of vector.
    added: Vec<((HeapOp, Ty), Function)>,
    /// How many operations were met outside loops, and inside.
    seen: [usize; 2],
    in_loop: bool,
}

impl VisitorMut for Outliner<'_, '_> {
    fn expr(&mut self, node: &mut Expr) {
        let was_in_loop = self.in_loop;
        self.in_loop |= matches!(node.kind, ExprKind::While(..) | ExprKind::Loop(_));
        visit::expr(self, node);
        self.in_loop = was_in_loop;
        if let ExprKind::Heap(op @ (HeapOp::Push | HeapOp::Remove), _) = node.kind {
            self.outline(op, node);
        }
    }
}

impl Outliner<'_, '_> {
    #[inline(never)]
    fn outline(&mut self, op: HeapOp, node: &mut Expr) {
        let ExprKind::Heap(_, args) = &mut node.kind else { return };
        let place = usize::from(self.in_loop);
        self.seen[place] += 1;
        // An operand that never gives a value does not tell the type of the parameter.
        let diverges = args.iter().any(|arg| arg.ty == Ty::NEVER);
        if self.seen[place] <= MOST_IN_LINE[place]
            || diverges
            || !self.context.spend("call a vector's operation")
        {
            return;
        }
        let (key, args) = ((op, args[0].ty), std::mem::take(args));
        let nth = self.added.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            self.added.push((key, wrapper(op, &args, node, self.added.len())));
            self.added.len() - 1
        });
        node.kind = ExprKind::Call(self.first + nth, args);
    }
}

/// A function that only applies `op` to its parameters, as `model` does to `args`.
fn wrapper(op: HeapOp, args: &[Expr], model: &Expr, nth: usize) -> Function {
    let parameter = |arg: &Expr| Local {
        name: String::new(),
        ty: arg.ty,
        mutable: false,
        borrowed: false,
        deferred: false,
    };
    let operand = |(position, arg): (usize, &Expr)| Expr {
        kind: ExprKind::Local(LocalId::new(position)),
        ty: arg.ty,
        span: model.span,
    };
    let kind = ExprKind::Heap(op, args.iter().enumerate().map(operand).collect());
    Function {
        // No function of a source is named after a keyword.
        name: format!("fn.{op:?}.{nth}"),
        param_count: args.len(),
        locals: args.iter().map(parameter).collect(),
        body: Expr { kind, ty: model.ty, span: model.span },
    }
}
