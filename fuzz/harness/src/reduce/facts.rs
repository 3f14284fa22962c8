//! What a program does when it runs, by position in its source.
//!
//! The typed tree is rewritten so that, in place of its own output, it prints a line for each
//! statement that it starts and each scalar that it computes. The interpreter needs no hook.

use crate::syntax::edit::{binary, call, cast, number};
use rustc_hash::{FxHashMap, FxHashSet};
use rxc::interp::{Limits, Stop, run_tree};
use rxc::source::Span;
use rxc::syntax::ast::{self, BinaryOp, IntType, Literal, UnaryOp};
use rxc::tree::visit::{self, VisitorMut};
use rxc::tree::{Block, Expr, ExprKind, Intrinsic, Local, LocalId, Program, Stmt, StmtKind, Ty};

const TRACE_BYTES: usize = 8 << 20;
/// How many times as many steps a traced program may take.
const TRACE_COST: u64 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Int(IntType),
    Bool,
}

impl Scalar {
    fn of(ty: Ty) -> Option<Scalar> {
        let int = IntType::ALL.into_iter().find(|&int| Ty::from(int) == ty);
        int.map(Scalar::Int).or((ty == Ty::BOOL).then_some(Scalar::Bool))
    }

    pub fn name(self) -> &'static str {
        if let Scalar::Int(int) = self { int.name() } else { "bool" }
    }

    /// `value` is sign-extended if the type is signed.
    pub fn literal(self, value: i64) -> ast::Expr {
        let literal = |literal| ast::Expr::new(ast::ExprKind::Literal(literal));
        match self {
            Scalar::Bool => literal(Literal::Bool(value != 0)),
            Scalar::Int(int @ (IntType::I32 | IntType::Isize)) if value < 0 => {
                let size = literal(Literal::Int(value.unsigned_abs(), Some(int)));
                ast::Expr::new(ast::ExprKind::Unary(UnaryOp::Neg, Box::new(size)))
            }
            Scalar::Int(int) => literal(Literal::Int(value as u64, Some(int))),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Number(i64),
    /// The result of `getString`.
    Line(Vec<u8>),
}

#[derive(Default)]
pub(super) struct Facts {
    /// Of each expression that is read for its value.
    pub types: FxHashMap<Span, Scalar>,
    /// Every value in the order of its computation, if the run was traced to its end.
    pub trace: Option<Vec<(Span, Value)>>,
    numbers: FxHashMap<Span, Vec<i64>>,
    started: FxHashSet<Span>,
}

impl Facts {
    pub fn gather(mut program: Program, input: &[u8], steps: u64) -> Facts {
        let mut tracer = Tracer::default();
        for function in program.functions.iter_mut() {
            tracer.first_new_local = function.locals.len();
            tracer.expr(&mut function.body);
            function.locals.extend(tracer.new_locals.drain(..).map(|ty| Local {
                name: String::new(),
                ty,
                mutable: false,
                borrowed: false,
                deferred: false,
            }));
        }
        let mut facts = Facts { types: tracer.types, ..Facts::default() };
        let limits = Limits::with_steps(steps.saturating_mul(TRACE_COST));
        let outcome = run_tree(&program, input, Limits { output: TRACE_BYTES, ..limits });
        if matches!(outcome.stop, Stop::Exit(_)) {
            facts.trace = facts.read_trace(&outcome.output, &tracer.sites);
        }
        facts
    }

    fn read_trace(&mut self, output: &[u8], sites: &[(Span, Site)]) -> Option<Vec<(Span, Value)>> {
        let parse = |line: &[u8]| std::str::from_utf8(line).ok()?.parse::<i128>().ok();
        let mut lines = output.split(|&byte| byte == b'\n');
        let mut trace = Vec::new();
        while let Some(site) = lines.next().and_then(parse) {
            let (span, site) = sites[site as usize];
            match site {
                Site::Statement => drop(self.started.insert(span)),
                Site::Line => trace.push((span, Value::Line(lines.next()?.to_vec()))),
                Site::Number => {
                    let value = parse(lines.next()?)? as i64;
                    self.numbers.entry(span).or_default().push(value);
                    trace.push((span, Value::Number(value)));
                }
            }
        }
        Some(trace)
    }

    pub fn never_starts(&self, statement: Span) -> bool {
        self.trace.is_some() && !self.started.contains(&statement)
    }

    pub fn values(&self, span: Span) -> &[i64] {
        self.numbers.get(&span).map_or(&[], Vec::as_slice)
    }

    /// The first value of the expression at `span`, or zero, as a literal.
    pub fn constant(&self, span: Span) -> Option<ast::Expr> {
        Some(self.types.get(&span)?.literal(self.values(span).first().copied().unwrap_or(0)))
    }

    /// An expression that gets from the input the very values of the one at `span`.
    pub fn read(&self, span: Span) -> Option<ast::Expr> {
        let (&ty, values) = (self.types.get(&span)?, self.values(span));
        let fits = |&value: &i64| ty == Scalar::Int(IntType::U32) || i32::try_from(value).is_ok();
        if self.trace.is_none() || values.is_empty() || !values.iter().all(fits) {
            return None;
        }
        // The span is how the input finds the values.
        let read = ast::Expr { span, ..call("getInt", Vec::new()) };
        Some(match ty {
            Scalar::Int(IntType::I32) => read,
            Scalar::Int(int) => cast(read, int),
            Scalar::Bool => binary(BinaryOp::Ne, read, number(0)),
        })
    }
}

#[derive(Clone, Copy)]
enum Site {
    Statement,
    Number,
    Line,
}

#[derive(Default)]
struct Tracer {
    sites: Vec<(Span, Site)>,
    types: FxHashMap<Span, Scalar>,
    first_new_local: usize,
    new_locals: Vec<Ty>,
    /// Implicit steps share the span of what they wrap, and only one of them is traced: a read of
    /// the input, or else the outermost.
    enclosing: Span,
}

impl Tracer {
    fn announce(&mut self, span: Span, site: Site) -> Stmt {
        self.sites.push((span, site));
        let number = node(ExprKind::Literal(self.sites.len() as i64 - 1), Ty::I32);
        node(ExprKind::Intrinsic(Intrinsic::PrintlnInt, vec![number]), Ty::UNIT).into()
    }

    /// Visits the operands of a place, which itself is not read.
    fn place(&mut self, place: &mut Expr) {
        match &mut place.kind {
            ExprKind::Field(base, _) => self.place(base),
            _ => visit::expr(self, place),
        }
    }

    /// `expr` becomes `{ let kept = expr; announce; println(kept); kept }`.
    fn trace(&mut self, expr: &mut Expr, site: Site) {
        let (ty, span) = (expr.ty, expr.span);
        let local = LocalId::new(self.first_new_local + self.new_locals.len());
        self.new_locals.push(ty);
        let kept = || node(ExprKind::Local(local), ty);
        let digits = |int| node(ExprKind::Intrinsic(Intrinsic::ToString, vec![int]), Ty::STRING);
        let text = match site {
            Site::Number if ty == Ty::BOOL => {
                digits(node(ExprKind::Cast(Box::new(kept())), Ty::I32))
            }
            Site::Number => digits(kept()),
            _ => kept(),
        };
        let value = Expr { kind: std::mem::take(&mut expr.kind), ty, span };
        let stmts = vec![
            Stmt { kind: StmtKind::Let(local, Some(value)), span },
            self.announce(span, site),
            node(ExprKind::Intrinsic(Intrinsic::Println, vec![text]), Ty::UNIT).into(),
        ];
        expr.kind = ExprKind::Block(Block { stmts, tail: Some(Box::new(kept())) });
    }
}

impl VisitorMut for Tracer {
    fn expr(&mut self, expr: &mut Expr) {
        use Intrinsic::{GetString, Print, PrintInt, Println, PrintlnInt};
        let enclosing = std::mem::replace(&mut self.enclosing, expr.span);
        match &mut expr.kind {
            ExprKind::Borrow(place) => self.place(place),
            ExprKind::Assign(_, place, value) => {
                self.place(place);
                self.expr(value);
            }
            _ => visit::expr(self, expr),
        }
        self.enclosing = enclosing;
        let is_read = matches!(expr.kind, ExprKind::Intrinsic(Intrinsic::GetInt, _));
        match &mut expr.kind {
            ExprKind::Intrinsic(GetString, _) => return self.trace(expr, Site::Line),
            ExprKind::Intrinsic(Print | Println | PrintInt | PrintlnInt, args) => {
                let stmts = args.drain(..).map(Stmt::from).collect();
                expr.kind = ExprKind::Block(Block { stmts, tail: None });
            }
            ExprKind::Block(block) => {
                let stmts = std::mem::take(&mut block.stmts).into_iter();
                block.stmts =
                    stmts.flat_map(|it| [self.announce(it.span, Site::Statement), it]).collect();
            }
            _ => {}
        }
        if let Some(scalar) = Scalar::of(expr.ty)
            && (is_read || enclosing != expr.span)
            && (is_read || self.sites.last().is_none_or(|&(traced, _)| traced != expr.span))
        {
            self.types.insert(expr.span, scalar);
            self.trace(expr, Site::Number);
        }
    }
}

fn node(kind: ExprKind, ty: Ty) -> Expr {
    Expr { kind, ty, span: Span::default() }
}
