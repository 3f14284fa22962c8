//! The symbolic state in which both functions are called.

use super::execute::{Arrival, Frontier, Machine, OUTSIDE, Side, State};
use super::induction::Lane;
use super::signature::{Loan, Meaning, Referent, Signature};
use super::term::{Cell, MEMORY, Opaque, Scalar, Term};
use rxc::ir::{Function, Op, Type};
use std::sync::Arc;

/// Validity is assumed of this many references, the parameters first.
const MOST_REFERENCES: usize = 16;

pub(super) struct Reference {
    pub address: Scalar,
    pub loan: Loan,
    pub referent: Arc<Referent>,
}

pub(super) struct Start {
    pub arguments: Vec<Scalar>,
    /// The caller's memory: any at all.
    pub unknown_memory: Term,
    /// The references that are assumed to be valid.
    pub references: Vec<Reference>,
    /// The caller's memory with their cells intact.
    memory: Term,
    world: Term,
}

impl Start {
    /// With a signature, references are valid for their types. Otherwise nothing is assumed.
    pub fn new(machine: &mut Machine, signature: Option<&Signature>) -> Start {
        let (function, terms) = (&machine.flat(Side::Before).function, &mut machine.solver.terms);
        let arguments: Vec<Scalar> = function
            .params()
            .iter()
            .map(|&it| terms.scalar(function.ty(it), |terms, ty, _| terms.symbol(ty)))
            .collect();
        let (memory, world) = (terms.symbol(MEMORY), terms.symbol(Type::I32));
        machine.foreign_objects.extend(arguments.iter().map(|argument| argument.object));
        let mut start =
            Start { arguments, unknown_memory: memory, references: Vec::new(), memory, world };
        for (nth, (_, meaning)) in signature.iter().flat_map(|it| &it.parameters).enumerate() {
            start.add_reference(start.arguments[nth], meaning);
        }
        let mut next = 0;
        while next < start.references.len() {
            start.assume_valid(machine, next);
            (0..next).for_each(|other| start.assume_placed(machine, [other, next]));
            next += 1;
        }
        start
    }

    fn add_reference(&mut self, address: Scalar, meaning: &Meaning) {
        if let Meaning::Reference(loan, referent) = meaning
            && self.references.len() < MOST_REFERENCES
        {
            self.references.push(Reference { address, loan: *loan, referent: referent.clone() });
        }
    }

    fn assume_valid(&mut self, machine: &mut Machine, nth: usize) {
        let Reference { address, loan, ref referent } = self.references[nth];
        let (referent, terms) = (referent.clone(), &mut machine.solver.terms);
        let size = terms.apply(Opaque::Size, terms.xlen.word(), &[address.object]);
        let (end, last) =
            (terms.plus(address.bits, referent.size), terms.word(i32::MAX as u32 - referent.size));
        let mut facts = vec![
            terms.is_multiple(address.bits, referent.align),
            terms.compare(Op::Ule, address.bits, last),
            terms.compare(Op::Ule, end, size),
        ];
        let alignments = [4, 8].into_iter().filter(|&it| it <= referent.align).map(Opaque::Aligned);
        let properties = alignments.chain((loan != Loan::Shared).then_some(Opaque::Writable));
        facts.extend(properties.map(|it| terms.apply(it, Type::Bool, &[address.object])));
        for run in referent.runs.iter().filter(|_| loan != Loan::Result) {
            let first = Scalar { bits: terms.plus(address.bits, run.offset), ..address };
            self.memory = terms.promise(
                self.memory,
                Cell { address: first, ty: run.meaning.ty() },
                run.stride,
                run.count,
            );
            for nth in (0..run.count)
                .take(MOST_REFERENCES)
                .filter(|_| matches!(run.meaning, Meaning::Reference(..)))
            {
                let address = Scalar { bits: terms.plus(first.bits, nth * run.stride), ..first };
                let inner = terms.read(self.unknown_memory, Cell { address, ty: Type::Ptr }).value;
                self.add_reference(inner, &run.meaning);
            }
        }
        facts.into_iter().for_each(|fact| machine.solver.assume(Term::TRUE, fact));
    }

    /// Two referents overlap only if one is a part of the other.
    fn assume_placed(&self, machine: &mut Machine, pair: [usize; 2]) {
        let ([a, b], terms) = (pair.map(|nth| &self.references[nth]), &mut machine.solver.terms);
        let same_object = terms.equals(a.address.object, b.address.object);
        let mut allowed = terms.not(same_object);
        if [a.loan, b.loan].iter().all(|loan| matches!(loan, Loan::Shared | Loan::Mutable)) {
            for (outer, inner) in [(a, b), (b, a)] {
                let end = terms.plus(outer.address.bits, outer.referent.size);
                let mut ways = vec![terms.compare(Op::Ule, end, inner.address.bits)];
                let Some(places) = outer.referent.places_for(&inner.referent) else { return };
                for place in places {
                    let at = terms.plus(outer.address.bits, place);
                    ways.push(terms.equals(at, inner.address.bits));
                }
                allowed = ways.into_iter().fold(allowed, |any, way| terms.or(any, way));
            }
        }
        machine.solver.assume(Term::TRUE, allowed);
    }

    pub fn lane(&self, machine: &Machine, side: Side) -> Lane {
        let flat = machine.flat(side);
        let argument = |value| flat.function.params().iter().position(|param| param == value);
        let values = flat
            .live(Function::ENTRY)
            .iter()
            .filter_map(argument)
            .map(|nth| self.arguments[nth])
            .collect();
        let mut memory = vec![Term::UNWRITTEN; machine.objects.regions.len()];
        memory[OUTSIDE] = self.memory;
        let mut frontier = Frontier::default();
        frontier.add(
            Arrival::Block(Function::ENTRY),
            State { guard: Term::TRUE, values, memory, world: self.world },
        );
        Lane { side, scope: None, frontier }
    }
}
