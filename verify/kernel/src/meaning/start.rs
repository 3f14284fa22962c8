//! The symbolic state in which both functions are called.

use super::{Loan, Machine, Meaning, OUTSIDE, Referent, Signature, State};
use crate::Side;
use crate::term::{Cell, MEMORY, Scalar, Term};
use rxc::ir::{Function, Op, Type};
use std::sync::Arc;

/// Validity is assumed of this many references, the parameters first, and of as many cells of a run.
const MOST_REFERENCES: usize = 16;

/// A reference that is assumed to be valid.
#[derive(Clone)]
pub struct Reference {
    pub address: Scalar,
    pub loan: Loan,
    pub referent: Arc<Referent>,
    /// If it is the buffer of a vector of such referents: the length and the capacity.
    pub vector: Option<[Term; 2]>,
}

pub struct Start {
    pub arguments: Vec<Scalar>,
    /// The caller's memory: any at all.
    pub unknown_memory: Term,
    pub references: Vec<Reference>,
    /// The caller's memory with their cells intact.
    memory: Term,
    world: Term,
}

impl Start {
    /// With a signature, arguments are valid for their types. Otherwise nothing is assumed.
    pub(crate) fn new(machine: &mut Machine, signature: Option<&Signature>) -> Start {
        let (function, terms) = (machine.body(Side::Before).function(), &mut machine.solver.terms);
        let argument = |&it: &_| terms.scalar(function.ty(it), |terms, ty, _| terms.symbol(ty));
        let mut arguments: Vec<Scalar> = function.params().iter().map(argument).collect();
        for nth in signature.into_iter().flat_map(Signature::outermost) {
            arguments[nth].bits = terms.word(0);
        }
        let (memory, world) = (terms.symbol(MEMORY), terms.symbol(Type::I32));
        machine.foreign_objects.extend(arguments.iter().map(|argument| argument.object));
        let mut start =
            Start { arguments, unknown_memory: memory, references: Vec::new(), memory, world };
        for (nth, (_, meaning)) in signature.iter().flat_map(|it| &it.parameters).enumerate() {
            let words: Vec<Scalar> = start.arguments[nth..].iter().copied().take(3).collect();
            start.assume_meaning(machine, meaning, &words);
        }
        let mut next = 0;
        while let Some(reference) = start.references.get(next).cloned() {
            machine.foreign_objects.insert(reference.address.object);
            start.assume_valid(machine, &reference);
            start.references[..next].iter().for_each(|it| assume_placed(machine, it, &reference));
            next += 1;
        }
        start
    }

    /// `words` is a scalar, and for a buffer the two that follow it.
    fn assume_meaning(&mut self, machine: &mut Machine, meaning: &Meaning, words: &[Scalar]) {
        let (loan, referent, vector) = match meaning {
            Meaning::Reference(loan, referent) => (*loan, referent.clone(), None),
            Meaning::Buffer(element) => {
                (Loan::Mutable, element.clone(), Some([words[1].bits, words[2].bits]))
            }
            &Meaning::Variant(count) => {
                let count = machine.solver.terms.constant(Type::I32, count.into());
                let is_variant = machine.solver.terms.compare(Op::Ult, words[0].bits, count);
                return machine.solver.assume(Term::TRUE, is_variant);
            }
            _ => return,
        };
        // What has no size may be anywhere.
        if self.references.len() < MOST_REFERENCES && referent.size > 0 {
            self.references.push(Reference { address: words[0], loan, referent, vector });
        }
    }

    fn assume_valid(&mut self, machine: &mut Machine, reference: &Reference) {
        let Reference { address, loan, ref referent, vector } = *reference;
        let terms = &mut machine.solver.terms;
        let (zero, one, size) = (terms.word(0), terms.word(1), terms.size_of(address.object));
        let [length, capacity] = vector.unwrap_or([one; 2]);
        let bytes = terms.times(capacity, referent.size.into());
        let align = if vector.is_some() { terms.xlen().bytes() } else { referent.align };
        let end = terms.add(address.bits, bytes);
        let [last, longest] = [i32::MAX as u32 - referent.size, i32::MAX as u32 / referent.size]
            .map(|it| terms.word(it));
        let always = [
            terms.compare(Op::Ule, length, capacity),
            terms.compare(Op::Ule, capacity, longest),
            terms.is_multiple(address.bits, align),
            terms.compare(Op::Ule, address.bits, if vector.is_some() { zero } else { last }),
        ];
        let with_room = [
            terms.compare(Op::Ule, end, size),
            terms.is_aligned(address.object, align.min(4)),
            terms.is_aligned(address.object, align),
            if loan == Loan::Shared { Term::TRUE } else { terms.is_writable(address.object) },
        ];
        let has_room = terms.compare(Op::Ne, capacity, zero);
        if machine.bodies.modules.tracks_lives {
            let sign = terms.sign_of_life(address.object);
            self.memory = terms.promise(self.memory, sign, 1, one);
        }
        always.into_iter().for_each(|fact| machine.solver.assume(Term::TRUE, fact));
        with_room.into_iter().for_each(|fact| machine.solver.assume(has_room, fact));
        for run in referent.runs.iter().filter(|_| loan != Loan::Result) {
            let terms = &mut machine.solver.terms;
            let first = Scalar { bits: terms.plus(address.bits, run.offset), ..address };
            let (stride, count) = match vector {
                None => (run.stride, terms.word(run.count)),
                Some(_) if run.count == 1 => (referent.size, length),
                Some(_) if run.stride * run.count == referent.size => {
                    (run.stride, terms.times(length, run.count.into()))
                }
                Some(_) => continue,
            };
            let cell = Cell { address: first, ty: run.meaning.ty() };
            self.memory = terms.promise(self.memory, cell, stride, count);
            let says_more = vector.is_none() && !matches!(run.meaning, Meaning::Number(_));
            for nth in (0..run.count).take(if says_more { MOST_REFERENCES } else { 0 }) {
                let (terms, xlen) =
                    (&mut machine.solver.terms, machine.bodies.modules.module(Side::Before).xlen);
                let words = [(0, cell.ty), (1, xlen.word()), (2, xlen.word())].map(|(word, ty)| {
                    let bits = terms.plus(first.bits, nth * run.stride + word * xlen.bytes());
                    terms
                        .read(self.unknown_memory, Cell { address: Scalar { bits, ..first }, ty })
                        .value
                });
                self.assume_meaning(machine, &run.meaning, &words);
            }
        }
    }

    pub(crate) fn state(&self, machine: &Machine, side: Side) -> State {
        let body = machine.body(side);
        let argument = |value| body.function().params().iter().position(|param| param == value);
        let live = body.live(Function::ENTRY).iter().filter_map(argument);
        let values = live.map(|nth| self.arguments[nth]).collect();
        let mut memory = vec![Term::UNWRITTEN; machine.objects.region_count()];
        memory[OUTSIDE] = self.memory;
        State { guard: Term::TRUE, values, memory, world: self.world, progress: 0 }
    }
}

/// Two referents overlap only if one is a part of the other. A buffer is a whole object.
fn assume_placed(machine: &mut Machine, a: &Reference, b: &Reference) {
    let terms = &mut machine.solver.terms;
    let same_object = terms.equals(a.address.object, b.address.object);
    let differ = terms.not(same_object);
    let mut ways = vec![differ];
    let are_lent = [a.loan, b.loan].iter().all(|loan| matches!(loan, Loan::Shared | Loan::Mutable));
    for (outer, inner) in [(a, b), (b, a)].into_iter().filter(|_| are_lent) {
        match (outer.vector, inner.vector) {
            (Some([_, capacity]), _) => {
                let (zero, holds_it) =
                    (terms.word(0), outer.referent.part_types.contains(&inner.referent.ty));
                ways.push(holds_it.into());
                ways.extend(inner.vector.map(|_| terms.equals(capacity, zero)));
            }
            (None, Some(_)) => {}
            (None, None) => {
                let end = terms.plus(outer.address.bits, outer.referent.size);
                ways.push(terms.compare(Op::Ule, end, inner.address.bits));
                let Some(places) = outer.referent.places_for(&inner.referent) else { return };
                for place in places {
                    let at = terms.plus(outer.address.bits, place);
                    ways.push(terms.equals(at, inner.address.bits));
                }
            }
        }
    }
    let allowed = ways.into_iter().fold(Term::FALSE, |any, way| terms.or(any, way));
    if allowed == differ {
        terms.set_apart(a.address.object, b.address.object);
    }
    machine.solver.assume(Term::TRUE, allowed);
}
