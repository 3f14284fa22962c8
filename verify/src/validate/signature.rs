//! What the source says about the parameters of a lowered function: their names, and what the
//! references among them point to.

use rxc::ir::{Function, Type};
use rxc::lower::MAX_ARGUMENT_CELLS;
use rxc::tree::{self, Ty, TyKind, Types};
use std::sync::Arc;

/// References are followed through this many levels.
const MOST_DEPTH: u32 = 3;
/// A type that takes more runs, or has more parts, is not described in full.
const MOST_RUNS: usize = 1024;
const MOST_PARTS: usize = 64;

/// One for each parameter of the IR function.
#[derive(Clone)]
pub(super) struct Signature {
    pub parameters: Vec<(String, Meaning)>,
    /// Whether nothing in it is `Unspecified`.
    pub is_complete: bool,
}

/// What a scalar stands for.
#[derive(Clone)]
pub(super) enum Meaning {
    Number(Type),
    Text,
    Reference(Loan, Arc<Referent>),
    /// An address of something that is not described.
    Unspecified,
}

/// On what terms a function has a referent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Loan {
    Shared,
    Mutable,
    /// An argument passed by value: an object of its own, which the caller never looks at again.
    Copy,
    /// Room for the result: an object of its own, which may be unwritten.
    Result,
}

pub(super) struct Referent {
    pub ty: Ty,
    pub size: u32,
    pub align: u32,
    pub runs: Vec<Run>,
    /// The types inside it, its own included, with their offsets. `None` if there are too many.
    pub parts: Option<Vec<(Ty, u32)>>,
}

/// Cells of one kind at equal distances.
#[derive(Clone)]
pub(super) struct Run {
    pub offset: u32,
    pub stride: u32,
    pub count: u32,
    pub meaning: Meaning,
}

impl Meaning {
    pub fn ty(&self) -> Type {
        if let Meaning::Number(ty) = self { *ty } else { Type::Ptr }
    }
}

impl Referent {
    /// Where another referent can lie inside this one. `None` if that is not known.
    pub fn places_for(&self, inner: &Referent) -> Option<Vec<u32>> {
        match &self.parts {
            _ if inner.ty == self.ty => Some(vec![0]),
            _ if inner.size > self.size => Some(Vec::new()),
            parts => {
                Some(parts.as_ref()?.iter().filter(|it| it.0 == inner.ty).map(|it| it.1).collect())
            }
        }
    }
}

impl Signature {
    /// `None` if it does not fit `lowered`.
    pub fn new(types: &Types, source: &tree::Function, lowered: &Function) -> Option<Signature> {
        let mut describer = Describer { types, is_complete: true };
        let mut parameters = Vec::new();
        if lowered.results.is_empty() && types.layout(source.body.ty).cells > 0 {
            parameters
                .push(("result".to_owned(), describer.reference(Loan::Result, source.body.ty, 0)));
        }
        for local in source.locals.iter().take(source.param_count) {
            if types.layout(local.ty).cells > MAX_ARGUMENT_CELLS {
                parameters.push((local.name.clone(), describer.reference(Loan::Copy, local.ty, 0)));
                continue;
            }
            let runs = describer.runs(local.ty, 0)?;
            let mut cells: Vec<(u32, &Meaning)> = (runs.iter())
                .flat_map(|run| {
                    (0..run.count).map(move |nth| (run.offset + nth * run.stride, &run.meaning))
                })
                .collect();
            cells.sort_by_key(|cell| cell.0);
            for (nth, (_, meaning)) in cells.into_iter().enumerate() {
                let suffix =
                    if types.is_aggregate(local.ty) { format!(".{nth}") } else { String::new() };
                parameters.push((format!("{}{suffix}", local.name), meaning.clone()));
            }
        }
        let signature = Signature { parameters, is_complete: describer.is_complete };
        signature.fits(lowered).then_some(signature)
    }

    pub fn fits(&self, function: &Function) -> bool {
        let types = function.params().iter().map(|&param| function.ty(param));
        types.eq(self.parameters.iter().map(|(_, meaning)| meaning.ty()))
    }

    pub fn has_references(&self) -> bool {
        self.parameters
            .iter()
            .any(|(_, meaning)| matches!(meaning, Meaning::Reference(..) | Meaning::Unspecified))
    }
}

struct Describer<'a> {
    types: &'a Types,
    is_complete: bool,
}

impl Describer<'_> {
    fn reference(&mut self, loan: Loan, ty: Ty, depth: u32) -> Meaning {
        let Some(runs) = (depth < MOST_DEPTH).then(|| self.runs(ty, depth + 1)).flatten() else {
            self.is_complete = false;
            return Meaning::Unspecified;
        };
        let (layout, mut parts) = (self.types.layout(ty), Vec::new());
        let parts = self.list_parts(ty, 0, &mut parts).map(|()| parts);
        Meaning::Reference(
            loan,
            Arc::new(Referent { ty, size: layout.size, align: layout.align, runs, parts }),
        )
    }

    fn list_parts(&self, ty: Ty, offset: u32, parts: &mut Vec<(Ty, u32)>) -> Option<()> {
        parts.push((ty, offset));
        match self.types[ty] {
            _ if parts.len() > MOST_PARTS => None,
            TyKind::Array(element, length) => (0..length).try_for_each(|nth| {
                self.list_parts(element, offset + nth * self.types.layout(element).size, parts)
            }),
            TyKind::Struct(_) => self
                .types
                .fields(ty)
                .iter()
                .try_for_each(|it| self.list_parts(it.ty, offset + it.offset, parts)),
            _ => Some(()),
        }
    }

    fn runs(&mut self, ty: Ty, depth: u32) -> Option<Vec<Run>> {
        let layout = self.types.layout(ty);
        let meaning = match self.types[ty] {
            _ if layout.cells == 0 => return Some(Vec::new()),
            TyKind::Array(element, length) => return self.repeated(element, length, depth),
            TyKind::Struct(_) => {
                let mut runs = Vec::new();
                for field in self.types.fields(ty) {
                    let inner = self.runs(field.ty, depth)?.into_iter();
                    runs.extend(inner.map(|run| Run { offset: field.offset + run.offset, ..run }));
                }
                return (runs.len() <= MOST_RUNS).then_some(runs);
            }
            TyKind::Bool => Meaning::Number(Type::Bool),
            TyKind::Int(_) | TyKind::Char | TyKind::Enum(_) => {
                Meaning::Number(if layout.size == 8 { Type::I64 } else { Type::I32 })
            }
            TyKind::String | TyKind::Ref(_, Ty::STR) => Meaning::Text,
            TyKind::Box(target) => self.reference(Loan::Mutable, target, depth),
            TyKind::Vec(_) => {
                self.is_complete = false;
                let (stride, word) =
                    (self.types.xlen.bytes(), Meaning::Number(self.types.xlen.word()));
                let buffer = Run { offset: 0, stride, count: 1, meaning: Meaning::Unspecified };
                return Some(vec![buffer, Run { offset: stride, stride, count: 2, meaning: word }]);
            }
            TyKind::Ref(is_mutable, target) => {
                self.reference(if is_mutable { Loan::Mutable } else { Loan::Shared }, target, depth)
            }
            _ => return None,
        };
        Some(vec![Run { offset: 0, stride: layout.size, count: 1, meaning }])
    }

    fn repeated(&mut self, element: Ty, length: u32, depth: u32) -> Option<Vec<Run>> {
        let stride = self.types.layout(element).size;
        let mut runs = Vec::new();
        for run in self.runs(element, depth)? {
            if run.stride * run.count == stride {
                runs.push(Run { count: run.count * length, ..run });
                continue;
            }
            if runs.len() + run.count as usize > MOST_RUNS {
                return None;
            }
            let across = |nth| Run {
                offset: run.offset + nth * run.stride,
                stride,
                count: length,
                ..run.clone()
            };
            runs.extend((0..run.count).map(across));
        }
        Some(runs)
    }
}
