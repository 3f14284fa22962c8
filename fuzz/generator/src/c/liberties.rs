//! What a rendering may do besides the plain translation, from the values of one run.
//!
//! Each choice is a hash of the names that it is about. So it stays as it is while a reduction cuts other
//! code away.

use rxc::interp::{Limits, Ranges, Stop, run_tree_with_ranges};
use rxc::source::Span;
use rxc::tree::visit::{self, VisitorMut};
use rxc::tree::{Expr, ExprKind, FnId, Integer, LocalId, Program, Ty, TyKind};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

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
}

#[derive(Default)]
pub(super) struct Liberties {
    /// `None` for the plain translation.
    ranges: Option<Ranges>,
    /// The integer places that are not declared with their own types.
    retyped: BTreeMap<Storage, Integer>,
    callees: BTreeMap<FnId, BTreeSet<FnId>>,
    main: Option<FnId>,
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
    pub fn new(program: &mut Program, input: Option<&[u8]>) -> Liberties {
        let mut survey = Survey::default();
        for (id, function) in program.functions.iter_mut_enumerated() {
            survey.function = Some(id);
            survey.expr(&mut function.body);
        }
        let run = input.map(|it| run_tree_with_ranges(program, it, Limits::with_steps(MOST_STEPS)));
        let ranges = run.filter(|it| matches!(it.0.stop, Stop::Exit(_))).map(|it| it.1);
        let (callees, main) = (survey.callees, Some(program.main));
        let mut liberties = Liberties { ranges, callees, main, ..Liberties::default() };
        for (storage, (ty, spans)) in survey.uses {
            if matches!(program.types[ty], TyKind::Int(_)) && !survey.borrowed.contains(&storage) {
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
        let name = match storage {
            Storage::Local(function, id) => program.functions[function].locals[id].name.clone(),
            Storage::Field(ty, position) => program.types.fields(ty)[position].name.clone(),
            Storage::Element(ty) if matches!(program.types[ty], TyKind::Array(..)) => {
                program.types.name(ty)
            }
            Storage::Element(_) => return None,
        };
        let signed = read[0] < 0 || self.pick(("signed", &name), 2) == 1;
        let widths = match self.pick(("type", &name), 8) {
            0..3 => return None,
            3 => vec![64],
            4 => vec![16, 32],
            5 if matches!(storage, Storage::Field(..)) => (2..32).collect(),
            _ => vec![8, 16, 32],
        };
        widths.into_iter().map(|bits| Integer { bits, signed }).find(|&it| fits(read, it))
    }

    /// One of so many ways. The plain translation always takes the first.
    pub fn pick(&self, about: impl Hash, ways: usize) -> usize {
        let mut hasher = DefaultHasher::new();
        about.hash(&mut hasher);
        if self.ranges.is_some() { (hasher.finish() % ways as u64) as usize } else { 0 }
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

    pub fn is_recursive(&self, function: FnId) -> bool {
        self.called_from(function).contains(&function)
    }

    pub fn reachable(&self) -> BTreeSet<FnId> {
        self.main
            .into_iter()
            .flat_map(|main| self.called_from(main).into_iter().chain([main]))
            .collect()
    }
}
