//! Finds the locals that a reference may outlive. The analysis is Andersen's, for one function, and
//! errs towards finding too many.

use crate::tree::{
    Expr, ExprKind, Function, HeapOp, LocalId, Program, StmtKind, Ty, TyKind, Types,
};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::ops::Range;

/// Locals by number, and one more number for the heap and all that callers own.
type Places = BTreeSet<usize>;

/// The locals of `function` that may be referred to once they are gone.
pub(super) fn outlived(program: &Program, function: &Function) -> BTreeSet<LocalId> {
    let outside = function.locals.len();
    let mut flow = Flow {
        types: &program.types,
        outside,
        held: vec![Places::new(); outside + 1],
        scopes: vec![0..u32::MAX; outside],
        temporaries: Places::new(),
        outlived: Places::new(),
        declared: Vec::new(),
        loops: Vec::new(),
        clock: 0,
        has_grown: function.locals.iter().any(|local| local.borrowed),
    };
    (0..function.param_count).chain([outside]).for_each(|it| _ = flow.held[it].insert(outside));
    while std::mem::take(&mut flow.has_grown) {
        flow.clock = 0;
        let result = flow.value(&function.body);
        flow.store(&Places::from([outside]), &result);
    }
    for holder in (0..=outside).filter(|it| !flow.temporaries.contains(it)) {
        for place in flow.reach(flow.held[holder].clone()) {
            let is_inside = |scope: &Range<u32>| {
                flow.scopes
                    .get(holder)
                    .is_some_and(|own| scope.start <= own.start && own.end <= scope.end)
            };
            if !flow.scopes.get(place).is_none_or(is_inside) {
                flow.outlived.insert(place);
            }
        }
    }
    let has_cells = |id: &LocalId| program.types.layout(function.locals[*id].ty).cells > 0;
    flow.outlived.into_iter().map(LocalId::new).filter(has_cells).collect()
}

struct Flow<'a> {
    types: &'a Types,
    outside: usize,
    /// What the references in each place may lead to.
    held: Vec<Places>,
    /// When each local lives, by a clock that ticks as scopes open and close.
    scopes: Vec<Range<u32>>,
    /// Only a reference leads to one of these, so they keep nothing in reach by themselves.
    temporaries: Places,
    outlived: Places,
    /// The variables of the open blocks.
    declared: Vec<usize>,
    loops: Vec<Loop>,
    clock: u32,
    has_grown: bool,
}

struct Loop {
    declared: usize,
    /// They end when the next lap makes them again.
    temporaries: Vec<usize>,
    value: Places,
}

impl Flow<'_> {
    /// Whether a type, or a part of it, is `wanted`.
    fn finds(&self, ty: Ty, follows_addresses: bool, wanted: impl Fn(TyKind) -> bool) -> bool {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            if wanted(self.types[ty]) {
                return true;
            }
            let is_open = follows_addresses || matches!(self.types[ty], TyKind::Array(..));
            let fields = self.types.fields(ty).iter().map(|field| field.ty);
            pending.extend(
                fields
                    .chain(self.types.content(ty).filter(|_| is_open))
                    .filter(|&it| seen.insert(it)),
            );
        }
        false
    }

    fn holds_references(&self, ty: Ty) -> bool {
        self.finds(ty, false, |kind| matches!(kind, TyKind::Ref(_, target) if target != Ty::STR))
    }

    fn store(&mut self, holders: &Places, targets: &Places) {
        for &holder in holders {
            self.has_grown |= !targets.is_subset(&self.held[holder]);
            self.held[holder].extend(targets);
        }
    }

    fn reach(&self, mut places: Places) -> Places {
        let mut pending = Vec::from_iter(places.iter().copied());
        while let Some(place) = pending.pop() {
            pending.extend(self.held[place].iter().filter(|&&it| places.insert(it)));
        }
        places
    }

    /// Notes the variables from this position on that a value takes out of their scope.
    fn carry_out(&mut self, value: &Places, first: usize) {
        let reached = self.reach(value.clone());
        self.outlived.extend(self.declared[first..].iter().filter(|it| reached.contains(it)));
    }

    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    /// What a place may be a part of.
    fn place(&mut self, place: &Expr) -> Places {
        match &place.kind {
            ExprKind::Local(id) => Places::from([id.index()]),
            ExprKind::Field(base, _) => self.place(base),
            ExprKind::Index(base, index) => {
                let (owners, _) = (self.place(base), self.value(index));
                let is_vector = matches!(self.types[base.ty], TyKind::Vec(_));
                if is_vector { Places::from([self.outside]) } else { owners }
            }
            ExprKind::Deref(operand) => {
                let targets = self.value(operand);
                let is_box = matches!(self.types[operand.ty], TyKind::Box(_));
                if is_box { Places::from([self.outside]) } else { targets }
            }
            ExprKind::Temporary(id, value) => {
                let (own, value) = (Places::from([id.index()]), self.value(value));
                self.store(&own, &value);
                self.temporaries.insert(id.index());
                self.loops.last_mut().into_iter().for_each(|it| it.temporaries.push(id.index()));
                own
            }
            ExprKind::Const(_) => Places::new(),
            _ => {
                let value = self.value(place);
                self.store(&Places::from([self.outside]), &value);
                Places::from([self.outside])
            }
        }
    }

    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Places {
        exprs.into_iter().flat_map(|expr| self.value(expr)).collect()
    }

    /// What the references in a value may lead to.
    fn value(&mut self, expr: &Expr) -> Places {
        use ExprKind::*;
        let outside = Places::from([self.outside]);
        let targets = match &expr.kind {
            Unit | Literal(_) | Continue => Places::new(),
            Const(_) | Local(_) | Field(..) | Index(..) | Deref(_) | Temporary(..) => {
                self.place(expr).into_iter().flat_map(|it| self.held[it].clone()).collect()
            }
            Borrow(place) => self.place(place),
            Unary(_, operand) | Cast(operand) | Repeat(operand) => self.value(operand),
            Binary(_, left, right) => self.values([&**left, right]),
            Intrinsic(_, operands) | Array(operands) => self.values(operands),
            Struct(fields) => self.values(fields.iter().map(|field| &field.1)),
            Assign(_, place, value) => {
                let (value, place) = (self.value(value), self.place(place));
                self.store(&place, &value);
                Places::new()
            }
            Heap(op, operands) => {
                let (first, rest) = operands.split_at(usize::from(*op == HeapOp::Push));
                let (_, contents) = (self.values(first), self.values(rest));
                if matches!(op, HeapOp::NewBox | HeapOp::Push) {
                    self.store(&outside, &contents);
                }
                self.held[self.outside].clone()
            }
            Call(_, args) => self.call(args, expr.ty),
            Block(block) => self.block(block),
            If(arms, otherwise) => self
                .values(arms.iter().flat_map(|arm| [&arm.0, &arm.1]).chain(otherwise.as_deref())),
            While(condition, body) => self.repeat(Some(condition), body),
            Loop(body) => self.repeat(None, body),
            Break(value) => {
                let value = self.value(value);
                // In the condition of a `while`, it leaves the loop around that.
                for nth in self.loops.len().saturating_sub(2)..self.loops.len() {
                    self.carry_out(&value, self.loops[nth].declared);
                    self.loops[nth].value.extend(&value);
                }
                Places::new()
            }
            Return(value) => {
                let value = self.value(value);
                self.store(&outside, &value);
                Places::new()
            }
        };
        if targets.is_empty() || self.holds_references(expr.ty) { targets } else { Places::new() }
    }

    /// A callee may put whatever it can reach wherever the types let it.
    fn call(&mut self, args: &[Expr], result: Ty) -> Places {
        let given = self.values(args);
        let mut reach = self.reach(given);
        let types = || args.iter().map(|arg| arg.ty);
        let lends_room = |kind| matches!(kind, TyKind::Ref(true, it) if self.holds_references(it));
        let owns_room =
            |kind| matches!(kind, TyKind::Box(it) | TyKind::Vec(it) if self.holds_references(it));
        let mut holders = Places::new();
        if types().any(|ty| self.finds(ty, true, lends_room)) {
            holders.extend(&reach);
        }
        if types().chain([result]).any(|ty| self.finds(ty, true, owns_room)) {
            holders.insert(self.outside);
        }
        reach.insert(self.outside);
        self.store(&holders, &reach);
        reach
    }

    fn block(&mut self, block: &crate::tree::Block) -> Places {
        let (start, first) = (self.tick(), self.declared.len());
        for stmt in &block.stmts {
            match &stmt.kind {
                StmtKind::Expr(expr) => _ = self.value(expr),
                StmtKind::Let(id, value) => {
                    let value = self.values(value);
                    self.store(&Places::from([id.index()]), &value);
                    self.declared.push(id.index());
                }
            }
        }
        let (value, end) = (self.values(block.tail.as_deref()), self.tick());
        self.carry_out(&value, first);
        self.declared.drain(first..).for_each(|id| self.scopes[id] = start..end);
        value
    }

    fn repeat(&mut self, condition: Option<&Expr>, body: &Expr) -> Places {
        let (start, declared) = (self.tick(), self.declared.len());
        self.loops.push(Loop { declared, temporaries: Vec::new(), value: Places::new() });
        self.values(condition.into_iter().chain([body]));
        let (finished, end) = (self.loops.pop().expect("pushed above"), self.tick());
        finished.temporaries.into_iter().for_each(|id| self.scopes[id] = start..end);
        finished.value
    }
}
