//! What a rendering may do besides the plain translation, from the values of one run.
//!
//! Each choice is a hash of the names that it is about. So it stays as it is while a reduction cuts other
//! code away.

use super::Style;
use super::borrows::Borrows;
use crate::choices::hash;
use rxc::interp::{Limits, Ranges, Stop, run_tree_with_ranges};
use rxc::source::Span;
use rxc::tree::visit::{self, VisitorMut};
use rxc::tree::{BinaryOp, Expr, ExprKind, FnId, Integer, LocalId, Program, Ty, TyKind};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

const MOST_STEPS: u64 = 200_000_000;

/// The places that share one declaration.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Storage {
    Local(FnId, LocalId),
    Field(Ty, usize),
    /// Of any array of this type.
    Element(Ty),
}

impl Storage {
    pub fn of(place: &Expr, function: FnId) -> Option<Storage> {
        match &place.kind {
            ExprKind::Local(id) | ExprKind::Temporary(id, _) => Some(Storage::Local(function, *id)),
            ExprKind::Field(base, position) => Some(Storage::Field(base.ty, *position)),
            ExprKind::Index(base, _) => Some(Storage::Element(base.ty)),
            _ => None,
        }
    }

    /// What the choices about it go by. The elements of vectors have none.
    pub fn name(self, program: &Program) -> Option<String> {
        let types = &program.types;
        match self {
            Storage::Local(function, id) => {
                Some(program.functions[function].locals[id].name.clone())
            }
            Storage::Field(ty, position) => Some(types.fields(ty)[position].name.clone()),
            Storage::Element(ty) => matches!(types[ty], TyKind::Array(..)).then(|| types.name(ty)),
        }
    }
}

#[derive(Default)]
pub(super) struct Liberties {
    /// `None` for the plain translation.
    ranges: Option<Ranges>,
    /// `None` if any choice may be made.
    allowed: Option<BTreeSet<String>>,
    made: RefCell<BTreeSet<String>>,
    pub borrows: Borrows,
    /// Of the run, if there was one.
    pub steps: Option<u64>,
    /// The integer places that are not declared with their own types.
    retyped: BTreeMap<Storage, Integer>,
    private: BTreeSet<Storage>,
    callees: BTreeMap<FnId, BTreeSet<FnId>>,
    main: Option<FnId>,
}

/// How a function is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Linkage {
    Private,
    Inline,
    Exported,
    NeverInline,
    /// Exported, and never inlined.
    Apart,
}

/// Gives each expression a span of its own, and notes what it reads, borrows and calls.
#[derive(Default)]
struct Survey {
    function: Option<FnId>,
    count: u32,
    uses: BTreeMap<Storage, (Ty, Vec<Span>)>,
    borrowed: BTreeSet<Storage>,
    callees: BTreeMap<FnId, BTreeSet<FnId>>,
}

impl VisitorMut for Survey {
    fn expr(&mut self, node: &mut Expr) {
        let function = self.function.expect("one is being visited");
        (node.span, self.count) = (Span { start: self.count, end: self.count }, self.count + 1);
        if let Some(storage) = Storage::of(node, function) {
            self.uses.entry(storage).or_insert((node.ty, Vec::new())).1.push(node.span);
        }
        match &node.kind {
            ExprKind::Borrow(place) => self.borrowed.extend(Storage::of(place, function)),
            ExprKind::Call(callee, _) => {
                _ = self.callees.entry(function).or_default().insert(*callee)
            }
            _ => {}
        }
        visit::expr(self, node);
    }
}

pub(super) fn bounds(Integer { bits, signed }: Integer) -> [i128; 2] {
    if signed { [-1 << (bits - 1), (1 << (bits - 1)) - 1] } else { [0, (1 << bits) - 1] }
}

pub(super) fn fits([low, high]: [i128; 2], integer: Integer) -> bool {
    bounds(integer)[0] <= low && high <= bounds(integer)[1]
}

impl Liberties {
    /// A run that does not end well allows nothing.
    pub fn new(program: &mut Program, style: Style) -> Liberties {
        let (input, allowed) = match style {
            Style::Plain => (None, None),
            Style::Free(input) => (Some(input), None),
            Style::Only(input, choices) => (Some(input), Some(choices.iter().cloned().collect())),
        };
        let mut survey = Survey::default();
        for (id, function) in program.functions.iter_mut_enumerated() {
            survey.function = Some(id);
            survey.expr(&mut function.body);
        }
        let run = input.map(|it| run_tree_with_ranges(program, it, Limits::with_steps(MOST_STEPS)));
        let steps = run.as_ref().map(|it| it.0.steps);
        let ranges = run.filter(|it| matches!(it.0.stop, Stop::Exit(_))).map(|it| it.1);
        let (callees, main) = (survey.callees, Some(program.main));
        let mut liberties =
            Liberties { ranges, allowed, steps, callees, main, ..Liberties::default() };
        liberties.borrows = Borrows::find(program, |id, _| {
            liberties.pick("exclusive", &program.functions[id].name, 4) > 0
        });
        for (storage, (ty, spans)) in survey.uses {
            if matches!(program.types[ty], TyKind::Int(_)) && !survey.borrowed.contains(&storage) {
                liberties.private.insert(storage);
                let reads = spans.iter().filter_map(|span| liberties.ranges.as_ref()?.get(span));
                let read = reads.copied().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
                let chosen = liberties.retype(program, storage, read.unwrap_or([0; 2]));
                liberties.retyped.extend(
                    chosen.filter(|&it| it != program.types.integer(ty)).map(|it| (storage, it)),
                );
            }
        }
        liberties
    }

    /// A value that is stored and never read may lose bits.
    fn retype(&self, program: &Program, storage: Storage, read: [i128; 2]) -> Option<Integer> {
        let name = storage.name(program)?;
        let widths = match self.pick("type", &name, 8) {
            0..3 => return None,
            3 => vec![64],
            4 => vec![16, 32],
            5 if matches!(storage, Storage::Field(..)) => (2..32).collect(),
            _ => vec![8, 16, 32],
        };
        let fitting = |bits| {
            let signs = if hash(&name).is_multiple_of(2) { [true, false] } else { [false, true] };
            signs.map(|signed| Integer { bits, signed }).into_iter().find(|&it| fits(read, it))
        };
        widths.into_iter().find_map(fitting)
    }

    /// One of so many ways to treat what has this name. The plain translation takes the first.
    pub fn pick(&self, kind: &str, name: &str, ways: usize) -> usize {
        let name = name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "");
        let choice = format!("{kind}:{name}");
        let is_allowed = self.allowed.as_ref().is_none_or(|it| it.contains(&choice));
        let way = (hash(&choice) % ways as u64) as usize;
        if self.ranges.is_none() || !is_allowed || way == 0 {
            return 0;
        }
        self.made.borrow_mut().insert(choice);
        way
    }

    /// True for one name in `period`.
    pub fn seldom(&self, kind: &str, name: &str, period: u64) -> bool {
        hash(&format!("{name}{kind}")).is_multiple_of(period)
            && self.pick(kind, name, usize::MAX) > 0
    }

    pub fn into_choices(self) -> Vec<String> {
        Vec::from_iter(self.made.into_inner())
    }

    /// What takes and gives nothing is mostly a whole program in a batch, which should stay one.
    pub fn linkage(&self, program: &Program, id: FnId) -> Linkage {
        use Linkage::*;
        let function = &program.functions[id];
        let is_whole = function.param_count == 0 && function.body.ty == Ty::UNIT;
        match id != program.main {
            true if is_whole && self.seldom("apart", &function.name, 1) => Apart,
            true => [Private, Inline, Exported, NeverInline, Apart, Apart]
                [self.pick("linkage", &function.name, 6)],
            false => Private,
        }
    }

    /// Whether a variable lies outside its function's frame.
    pub fn is_global(&self, program: &Program, function: FnId, id: LocalId) -> bool {
        let (name, owner) =
            (&program.functions[function].locals[id].name, &program.functions[function]);
        id.index() >= owner.param_count
            && !name.is_empty()
            && !self.called_from(function).contains(&function)
            && self.seldom("global", name, 7)
    }

    /// Whether no signed or unsigned wrap can happen, so that a language's exact operator will do.
    pub fn is_exact(op: BinaryOp, [lefts, rights]: [[i128; 2]; 2], integer: Integer) -> bool {
        let exact = |x: i128, y: i128| match op {
            BinaryOp::Add => Some(x + y),
            BinaryOp::Sub => Some(x - y),
            BinaryOp::Mul => x.checked_mul(y),
            BinaryOp::Shl => x.checked_mul(1 << y).filter(|_| x >= 0),
            _ => Some(0),
        };
        let is_within = |x, y| exact(x, y).is_some_and(|it| fits([it; 2], integer));
        lefts.iter().all(|&x| rights.iter().all(|&y| is_within(x, y)))
    }

    /// An operand, and the narrower type through which `expr` passes it by a mask or two shifts.
    pub fn as_conversion<'e>(
        &self,
        program: &Program,
        expr: &'e Expr,
    ) -> Option<(&'e Expr, Integer)> {
        use ExprKind::{Binary, Literal};
        let Binary(op, left, right) = &expr.kind else { return None };
        let (&Literal(number), own) = (&right.kind, program.types.integer(expr.ty)) else {
            return None;
        };
        let (operand, bits, signed) = match (op, &left.kind) {
            (BinaryOp::BitAnd, _) if number.trailing_ones() == number.count_ones() => {
                (left, number.count_ones(), false)
            }
            (BinaryOp::Shr, Binary(BinaryOp::Shl, operand, count)) if matches!(count.kind, Literal(it) if it == number) => {
                (operand, own.bits.checked_sub(number.try_into().ok()?)?, own.signed)
            }
            _ => return None,
        };
        let is_narrower = [8, 16, 32].contains(&bits) && bits < own.bits;
        (is_narrower && self.seldom("cast", "", 1)).then_some((operand, Integer { bits, signed }))
    }

    /// Whether it holds an integer to which no reference is made, and so may be kept in any form.
    pub fn is_private(&self, storage: Storage) -> bool {
        self.private.contains(&storage)
    }

    pub fn retyped(&self, storage: Storage) -> Option<Integer> {
        self.retyped.get(&storage).copied()
    }

    /// The values that an expression may have. One that never runs is taken to be 0.
    pub fn range(&self, expr: &Expr, integer: Integer) -> [i128; 2] {
        match (&expr.kind, &self.ranges) {
            (&ExprKind::Literal(number), _) if integer.signed => [number.into(); 2],
            (&ExprKind::Literal(number), _) => [(number as u64).into(); 2],
            (_, Some(ranges)) => ranges.get(&expr.span).copied().unwrap_or([0; 2]),
            (_, None) => bounds(integer),
        }
    }

    fn called_from(&self, start: FnId) -> BTreeSet<FnId> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(caller) = pending.pop() {
            pending.extend(
                self.callees.get(&caller).into_iter().flatten().filter(|&&it| found.insert(it)),
            );
        }
        found
    }

    pub fn reachable(&self) -> BTreeSet<FnId> {
        self.main
            .into_iter()
            .flat_map(|main| self.called_from(main).into_iter().chain([main]))
            .collect()
    }
}
