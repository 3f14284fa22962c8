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
/// The capacity of a vector that is made up for a trial.
pub(super) const TRIAL_CAPACITY: u32 = 4;

/// One for each parameter of the IR function.
#[derive(Clone)]
pub(super) struct Signature {
    pub parameters: Vec<(String, Meaning)>,
    /// Whether nothing in it is `Unspecified`.
    pub is_complete: bool,
    pub has_vectors: bool,
    /// Whether a box is passed by value.
    pub takes_boxes: bool,
}

/// What a scalar stands for.
#[derive(Clone)]
pub(super) enum Meaning {
    Number(Type),
    Text,
    Reference(Loan, Arc<Referent>),
    /// The three words of a vector. They serve trials only: a proof assumes nothing of them.
    Buffer(Arc<Referent>),
    Length(Type),
    Capacity(Type),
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
        match *self {
            Meaning::Number(ty) | Meaning::Length(ty) | Meaning::Capacity(ty) => ty,
            _ => Type::Ptr,
        }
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
        let mut describer = Describer { types, is_complete: true, has_vectors: false };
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
        let Describer { is_complete, has_vectors, .. } = describer;
        let takes_boxes =
            source.locals.iter().take(source.param_count).any(|it| owns_box(types, it.ty));
        let signature = Signature { parameters, is_complete, has_vectors, takes_boxes };
        signature.fits(lowered).then_some(signature)
    }

    pub fn fits(&self, function: &Function) -> bool {
        let types = function.params().iter().map(|&param| function.ty(param));
        types.eq(self.parameters.iter().map(|(_, meaning)| meaning.ty()))
    }

    /// For each parameter, whether it is the address of an argument that is passed by value.
    pub fn copies(&self) -> impl Iterator<Item = bool> {
        self.parameters.iter().map(|it| matches!(it.1, Meaning::Reference(Loan::Copy, _)))
    }

    pub fn has_references(&self) -> bool {
        self.parameters.iter().any(|(_, meaning)| {
            matches!(meaning, Meaning::Reference(..) | Meaning::Buffer(_) | Meaning::Unspecified)
        })
    }
}

fn owns_box(types: &Types, ty: Ty) -> bool {
    match types[ty] {
        TyKind::Box(_) => true,
        TyKind::Array(element, _) => owns_box(types, element),
        _ => types.fields(ty).iter().any(|field| owns_box(types, field.ty)),
    }
}

struct Describer<'a> {
    types: &'a Types,
    is_complete: bool,
    has_vectors: bool,
}

impl Describer<'_> {
    fn can_follow(&self, target: Ty, depth: u32) -> bool {
        depth < MOST_DEPTH && self.types.is_laid_out(target)
    }

    fn reference(&mut self, loan: Loan, ty: Ty, depth: u32) -> Meaning {
        let Some(runs) = self.can_follow(ty, depth).then(|| self.runs(ty, depth + 1)).flatten()
        else {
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
            TyKind::Vec(element) => return Some(self.vector(element, depth)),
            TyKind::Ref(is_mutable, target) => {
                self.reference(if is_mutable { Loan::Mutable } else { Loan::Shared }, target, depth)
            }
            _ => return None,
        };
        Some(vec![Run { offset: 0, stride: layout.size, count: 1, meaning }])
    }

    fn vector(&mut self, element: Ty, depth: u32) -> Vec<Run> {
        let (stride, word) = (self.types.xlen.bytes(), self.types.xlen.word());
        let buffer = self.buffer(element, depth);
        self.is_complete &= buffer.is_some();
        self.has_vectors = true;
        let words = [
            buffer.unwrap_or(Meaning::Unspecified),
            Meaning::Length(word),
            Meaning::Capacity(word),
        ];
        (0..)
            .zip(words)
            .map(|(nth, meaning)| Run { offset: nth * stride, stride, count: 1, meaning })
            .collect()
    }

    fn buffer(&mut self, ty: Ty, depth: u32) -> Option<Meaning> {
        let layout = self.can_follow(ty, depth).then(|| self.types.layout(ty))?;
        let size = layout.size.checked_mul(TRIAL_CAPACITY).filter(|&it| it <= i32::MAX as u32)?;
        let runs = self.repeated(ty, TRIAL_CAPACITY, depth + 1)?;
        Some(Meaning::Buffer(Arc::new(Referent {
            ty,
            size,
            align: layout.align,
            runs,
            parts: None,
        })))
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
