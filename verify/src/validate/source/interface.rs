//! What the source says about the parameters of a lowered function: their names, and what the
//! references among them point to.

use rustc_hash::FxHashMap;
use rxc::ir::{Function, Module, Type};
use rxc::lower::MAX_ARGUMENT_CELLS;
use rxc::tree::{self, Program, Ty, TyKind, Types};
use rxkernel::meaning::{Loan, Meaning, Referent, Run, Signature};
use std::collections::BTreeSet;
use std::sync::Arc;

/// References are followed through this many levels.
const MOST_DEPTH: u32 = 3;
/// A type that takes more runs, or has more parts, is not described in full.
const MOST_RUNS: usize = 1024;
const MOST_PARTS: usize = 64;

pub(in crate::validate) struct Interface {
    pub signature: Signature,
    /// Whether it says how to make any call from plain cells: nothing is `Unspecified`, and there is
    /// no box or vector, which callers see only a part of.
    pub is_plain: bool,
}

/// By the name of the function.
pub(in crate::validate) type Interfaces = FxHashMap<String, Interface>;

pub(in crate::validate) fn interfaces(program: &Program, lowered: &Module) -> Interfaces {
    let functions = program.functions.iter().zip(&lowered.functions);
    let mut describer =
        Describer { types: &program.types, is_plain: true, known: FxHashMap::default() };
    functions
        .filter_map(|(source, it)| {
            Some((source.name.clone(), Interface::new(&mut describer, source, it)?))
        })
        .collect()
}

impl Interface {
    /// `None` if it does not fit `lowered`.
    fn new(
        describer: &mut Describer,
        source: &tree::Function,
        lowered: &Function,
    ) -> Option<Interface> {
        let types = describer.types;
        describer.is_plain = true;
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
        let interface =
            Interface { signature: Signature { parameters }, is_plain: describer.is_plain };
        interface.signature.fits(lowered).then_some(interface)
    }

    /// Whether there are arguments that no caller in Rx can pass.
    pub fn is_restrictive(&self) -> bool {
        self.signature.parameters.iter().any(|it| !matches!(it.1, Meaning::Number(_)))
    }
}

struct Describer<'a> {
    types: &'a Types,
    is_plain: bool,
    /// By type and depth.
    known: FxHashMap<(Ty, u32), Described>,
}

/// A referent, and whether it is plain.
type Described = (Option<Arc<Referent>>, bool);

impl Describer<'_> {
    fn referent(&mut self, ty: Ty, depth: u32) -> Option<Arc<Referent>> {
        let was_plain = std::mem::replace(&mut self.is_plain, true);
        let (referent, is_plain) = self
            .known
            .get(&(ty, depth))
            .cloned()
            .unwrap_or_else(|| (self.describe(ty, depth), self.is_plain));
        self.known.insert((ty, depth), (referent.clone(), is_plain));
        self.is_plain = was_plain && is_plain;
        referent
    }

    fn describe(&mut self, ty: Ty, depth: u32) -> Option<Arc<Referent>> {
        let can_follow = depth < MOST_DEPTH && self.types.is_laid_out(ty);
        let runs = can_follow.then(|| self.runs(ty, depth + 1)).flatten();
        self.is_plain &= runs.is_some();
        let (runs, layout) = (runs?, self.types.layout(ty));
        let (mut parts, mut part_types, mut pending) = (Vec::new(), BTreeSet::new(), vec![ty]);
        while let Some(part) = pending.pop() {
            if part_types.insert(part) {
                pending.extend(self.types.fields(part).iter().map(|field| field.ty));
                pending.extend(
                    self.types
                        .content(part)
                        .filter(|_| matches!(self.types[part], TyKind::Array(..))),
                );
            }
        }
        let parts = self.list_parts(ty, 0, &mut parts).map(|()| parts);
        Some(Arc::new(Referent {
            ty,
            size: layout.size,
            align: layout.align,
            runs,
            part_types,
            parts,
        }))
    }

    fn reference(&mut self, loan: Loan, ty: Ty, depth: u32) -> Meaning {
        self.referent(ty, depth).map_or(Meaning::Unspecified, |it| Meaning::Reference(loan, it))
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
            TyKind::Enum(id) => Meaning::Variant(self.types.enums[id].variants.len() as u32),
            TyKind::Int(_) | TyKind::Char => {
                Meaning::Number(if layout.size == 8 { Type::I64 } else { Type::I32 })
            }
            TyKind::String | TyKind::Ref(_, Ty::STR) => Meaning::Text,
            TyKind::Box(target) => {
                self.is_plain = false;
                self.reference(Loan::Mutable, target, depth)
            }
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
        self.is_plain = false;
        let words = [
            self.referent(element, depth).map_or(Meaning::Unspecified, Meaning::Buffer),
            Meaning::Length(word),
            Meaning::Capacity(word),
        ];
        (0..)
            .zip(words)
            .map(|(nth, meaning)| Run { offset: nth * stride, stride, count: 1, meaning })
            .collect()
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
