//! From a condition on symbolic terms to a call that may meet it.

use super::climb::{Choices, Circuit, USUAL_BYTES};
use super::most_cells;
use super::trials::{Maker, fits};
use crate::validate::problem::Problem;
use crate::validate::search::Walker;
use rustc_hash::FxHashMap;
use rxc::interp::{Datum, Experiment, Object};
use rxc::ir::{Builtin, Callee, Op, Type};
use rxkernel::Side;
use rxkernel::meaning::{Loan, Meaning, Reference};
use rxkernel::term::{Cell, Kind, Opaque, Scalar, Term, Terms};

/// Addresses of the caller's objects start this low, so that the objects can be small.
const MOST_OFFSET: i64 = 64;
const SMALL_SIZES: [i64; 4] = [1 << 7, 1 << 14, 1 << 18, 1 << 24];
const MOST_MADE_SMALL: usize = 6;
/// No longer vectors are asked for.
const MOST_ELEMENTS: i64 = 1 << 12;
/// No cells are written further into an object.
const MOST_BYTES: u32 = 4_000_000;
/// The new function may read on after the old one has stopped.
const SPARE_INPUT: &str = "0\n0\n0\n0\n";

pub(in crate::validate) struct Search<'s, 'm> {
    problem: &'s Problem<'s, 'm>,
    terms: &'s mut Terms,
    arguments: Vec<Scalar>,
    references: Vec<Reference>,
    /// The caller's memory.
    memory: Term,
    /// The old function's calls of builtins, each with its guard and its term.
    builtin_calls: Vec<(Builtin, Term, Term)>,
    /// All that is known of the old function's run, and the condition.
    goals: Vec<Term>,
    /// The cells of the caller's memory that these depend on.
    cells: Vec<Cell>,
}

impl<'s, 'm> Search<'s, 'm> {
    pub fn new(problem: &'s Problem<'s, 'm>, walker: &'s mut Walker, mut goals: Vec<Term>) -> Self {
        let builtin_calls = walker.trail.calls().filter_map(|call| match call.callee() {
            Callee::Builtin(builtin) => Some((builtin, call.guard(), call.term())),
            Callee::Function(_) => None,
        });
        let (builtin_calls, start) = (builtin_calls.collect(), walker.proof.start());
        let (arguments, references, memory) =
            (start.arguments.clone(), start.references.clone(), start.unknown_memory);
        let terms = walker.proof.terms();
        let mut addresses: Vec<Scalar> =
            arguments.iter().copied().filter(|it| it.object != Term::NO_OBJECT).collect();
        let mut cells = Vec::new();
        for term in terms.cone(goals.iter().copied(), |_| false) {
            if let Kind::Apply(Opaque::Intact(ty) | Opaque::Holds(ty, _)) = terms[term].kind
                && let [read, object, bits] = terms[term].args[..]
                && read == memory
            {
                let cell = Cell { address: Scalar { bits, object }, ty };
                addresses.extend((ty == Type::Ptr).then(|| terms.read(memory, cell).value));
                cells.push(cell);
            }
        }
        // A reference may lead to any part of another referent.
        let largest = references.iter().map(|it| it.referent.size.into()).max().unwrap_or(0);
        let [limit, longest] = [MOST_OFFSET + largest, MOST_ELEMENTS].map(|it| terms.word(it));
        for address in addresses {
            let is_near = terms.compare(Op::Ule, address.bits, limit);
            goals.extend([
                is_near,
                terms.is_writable(address.object),
                terms.is_aligned(address.object, 8),
            ]);
        }
        let capacities = references.iter().filter_map(|it| Some(it.vector?[1]));
        goals.extend(capacities.map(|it| terms.compare(Op::Ule, it, longest)));
        Search { problem, terms, arguments, references, memory, builtin_calls, goals, cells }
    }

    /// What `accepts` makes of the first call, by climbing or from z3, that it takes.
    pub fn find<T>(mut self, mut accepts: impl FnMut(Experiment) -> Option<T>) -> Option<T> {
        if !fits(self.problem.signature(), most_cells(self.problem)) {
            return None;
        }
        let objects = self.arguments.iter().map(|it| it.object).filter(|&it| it != Term::NO_OBJECT);
        let mut choices: Choices = objects.zip((1..).map(|nth| 2 * USUAL_BYTES + nth)).collect();
        let has_climbed = Circuit::new(self.terms, self.goals.iter().copied()).climb(
            &self.goals,
            &mut choices,
            0,
        );
        has_climbed.then(|| accepts(self.experiment(&choices))).flatten().or_else(|| {
            choices.extend(self.small_model()?);
            accepts(self.experiment(&choices))
        })
    }

    /// A model from z3 in which the arguments are as small as they can easily be made, since they
    /// may decide how long the call takes.
    fn small_model(&mut self) -> Option<Choices> {
        let (counsel, mut goals) = (self.problem.counsel(), self.goals.clone());
        let mut model = counsel.satisfy(self.terms, &goals).ok()??;
        let lengths = self.references.iter().filter_map(|it| Some(it.vector?[0]));
        for number in self.arguments.iter().map(|it| it.bits).chain(lengths).take(MOST_MADE_SMALL) {
            let ty = self.terms.ty(number);
            for most in SMALL_SIZES.into_iter().filter(|_| ty.is_int()) {
                let (shifted, range) =
                    (self.terms.plus(number, most), self.terms.constant(ty, 2 * most));
                goals.push(self.terms.compare(Op::Ult, shifted, range));
                if model.get(&number).is_none_or(|it| (-most..most).contains(it)) {
                    break;
                }
                if let Ok(Some(smaller)) = counsel.satisfy(self.terms, &goals) {
                    model = smaller;
                    break;
                }
                goals.pop();
            }
        }
        Some(model)
    }

    fn experiment(&mut self, choices: &Choices) -> Experiment {
        let terms = &mut *self.terms;
        let contents: Vec<_> =
            self.cells.iter().map(|&cell| terms.read(self.memory, cell)).collect();
        let (mut reads, mut texts) = (Vec::new(), Vec::new());
        for &(builtin, guard, call) in &self.builtin_calls {
            let (result, params) = (terms.result_of(call), builtin.params(terms.xlen()));
            reads.extend(
                matches!(builtin, Builtin::GetInt | Builtin::GetString)
                    .then_some((builtin, guard, result)),
            );
            if params.last() == Some(&Type::Ptr) {
                texts.extend(terms[call].args.iter().rev().step_by(2).take(params.len()));
            }
        }
        let references = self.references.iter().map(|it| it.address);
        let scalars = (self.arguments.iter().copied().chain(references))
            .chain(self.cells.iter().map(|cell| cell.address))
            .chain(contents.iter().map(|content| content.value));
        let scalars: Vec<Scalar> = scalars.collect();
        let sizes: Vec<Term> = scalars.iter().map(|it| terms.size_of(it.object)).collect();
        let roots = (scalars.iter().flat_map(|it| [it.bits, it.object]))
            .chain(contents.iter().map(|content| content.intact))
            .chain(reads.iter().flat_map(|&(_, guard, result)| [guard, result]))
            .chain([&self.goals, &sizes, &texts].into_iter().flatten().copied());
        let circuit = Circuit::new(terms, roots);
        let values = circuit.values(choices);
        let value = |term: Term| values[circuit.position(term)];

        let mut caller = Caller {
            maker: Maker::new(0, 1, &[]),
            objects: FxHashMap::default(),
            sizes: FxHashMap::default(),
        };
        for (scalar, &size) in scalars.iter().zip(&sizes) {
            let size = (value(size) as u64).min(i32::MAX as u64) as u32;
            caller
                .sizes
                .entry(value(scalar.object))
                .and_modify(|it| *it = size.min(*it))
                .or_insert(size);
        }
        for reference in &self.references {
            let (object, offset) = (
                caller.object(value(reference.address.object)),
                value(reference.address.bits) as u32,
            );
            let size = &mut caller.maker.experiment.objects[object].size;
            *size = (*size).max(offset.saturating_add(reference.referent.size));
            if reference.loan != Loan::Result && offset <= MOST_BYTES {
                let count = reference
                    .vector
                    .map_or(1, |[length, _]| value(length).clamp(0, MOST_ELEMENTS) as u32);
                let count = count.min(MOST_BYTES / reference.referent.size);
                (0..count.max(1)).for_each(|nth| {
                    caller.maker.furnish(
                        &reference.referent,
                        object,
                        offset + nth * reference.referent.size,
                    )
                });
            }
        }
        let datum = |caller: &mut Caller, ty: Type, scalar: Scalar| match ty {
            Type::Ptr if texts.iter().any(|&it| value(it) == value(scalar.object)) => {
                Datum::Text(b"text".to_vec())
            }
            Type::Ptr => Datum::Address(caller.object(value(scalar.object)), value(scalar.bits)),
            _ => Datum::Number(ty, value(scalar.bits)),
        };
        let is_typed = !self.references.is_empty();
        for (cell, content) in self.cells.iter().zip(&contents) {
            let Ok(offset @ 0..=0x100_0000) = u32::try_from(value(cell.address.bits)) else {
                continue;
            };
            let object = caller.object(value(cell.address.object));
            let furnished =
                caller.maker.experiment.objects[object].cells.iter().rfind(|it| it.0 == offset);
            let is_reference = self.references.iter().any(|it| it.address == content.value);
            let is_wanted = match is_typed {
                true => {
                    furnished.is_some_and(|it| it.1.ty() == cell.ty)
                        && (cell.ty != Type::Ptr || is_reference)
                }
                false => value(content.intact) == 1,
            };
            if is_wanted {
                let datum = datum(&mut caller, cell.ty, content.value);
                caller.maker.experiment.objects[object].cells.push((offset, datum));
            }
        }
        let function = self.problem.function(Side::Before);
        let argument = |(nth, &scalar): (usize, &Scalar)| match self
            .problem
            .signature()
            .map(|it| &it.parameters[nth].1)
        {
            Some(Meaning::Text) => caller.maker.datum(&Meaning::Text),
            _ => datum(&mut caller, function.ty(function.params()[nth]), scalar),
        };
        let args = self.arguments.iter().enumerate().map(argument).collect();
        let mut input = String::new();
        for (builtin, _, result) in reads.into_iter().filter(|&(_, guard, _)| value(guard) == 1) {
            input += &if builtin == Builtin::GetInt {
                format!(" {}", value(result))
            } else {
                "\n".to_owned()
            };
        }
        Experiment {
            args,
            input: format!("{input}\n{SPARE_INPUT}").into_bytes(),
            ..caller.maker.experiment
        }
    }
}

/// The objects of an experiment, by the numbers that they have in a model.
struct Caller {
    maker: Maker<'static>,
    objects: FxHashMap<i64, usize>,
    sizes: FxHashMap<i64, u32>,
}

impl Caller {
    fn object(&mut self, number: i64) -> usize {
        *self.objects.entry(number).or_insert_with(|| {
            let size = self.sizes.get(&number).copied().unwrap_or(0).min(1 << 26);
            self.maker.experiment.objects.push(Object { size, cells: Vec::new() });
            self.maker.experiment.objects.len() - 1
        })
    }
}
