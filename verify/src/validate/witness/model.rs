//! From a condition on symbolic terms to a call that may meet it.

use super::climb::{Choices, Circuit, USUAL_BYTES};
use super::trials::{Maker, cells_of};
use crate::validate::execute::{Machine, Side};
use crate::validate::signature::{Loan, Meaning, Signature};
use crate::validate::start::Start;
use crate::validate::term::{Cell, Kind, Opaque, Part, Scalar, Term};
use rustc_hash::FxHashMap;
use rxc::interp::{Datum, Experiment, Object};
use rxc::ir::{Builtin, Op, Type};

/// Addresses of the caller's objects start this low, so that the objects can be small.
const MOST_OFFSET: i64 = 64;
/// No larger arguments are built.
const MOST_CELLS: usize = 4_000_000;
/// The new function may read on after the old one has stopped.
const SPARE_INPUT: &str = "0\n0\n0\n0\n";

pub(in crate::validate) struct Search<'s, 'm> {
    machine: &'s mut Machine<'m>,
    start: &'s Start,
    signature: Option<&'s Signature>,
    /// All that is known of the old function's run, and the condition.
    goals: Vec<Term>,
    /// The cells of the caller's memory that these depend on.
    cells: Vec<Cell>,
}

impl<'s, 'm> Search<'s, 'm> {
    pub fn new(
        machine: &'s mut Machine<'m>,
        start: &'s Start,
        signature: Option<&'s Signature>,
        goal: Term,
    ) -> Self {
        let mut goals = machine.solver.facts();
        goals.push(goal);
        let terms = &mut machine.solver.terms;
        let mut addresses: Vec<Scalar> =
            start.arguments.iter().copied().filter(|it| it.object != Term::NO_OBJECT).collect();
        let mut cells = Vec::new();
        for term in terms.cone(goals.iter().copied(), |_| false) {
            if let Kind::Apply(Opaque::Intact(ty) | Opaque::Holds(ty, _)) = terms[term].kind
                && let [memory, object, bits] = terms[term].args[..]
                && memory == start.unknown_memory
            {
                let cell = Cell { address: Scalar { bits, object }, ty };
                addresses.extend((ty == Type::Ptr).then(|| terms.read(memory, cell).value));
                cells.push(cell);
            }
        }
        let limit = terms.word(MOST_OFFSET);
        goals.extend(addresses.iter().map(|address| terms.compare(Op::Ule, address.bits, limit)));
        goals.extend(
            addresses.iter().map(|it| terms.apply(Opaque::Writable, Type::Bool, &[it.object])),
        );
        goals.extend(
            addresses.iter().map(|it| terms.apply(Opaque::Aligned(8), Type::Bool, &[it.object])),
        );
        goals.extend(
            addresses.iter().map(|it| terms.apply(Opaque::Aligned(4), Type::Bool, &[it.object])),
        );
        Search { machine, start, signature, goals, cells }
    }

    /// The first call, by climbing or from z3, that `accepts` takes.
    pub fn find(mut self, mut accepts: impl FnMut(&Experiment) -> bool) -> Option<Experiment> {
        let parameters = self.signature.iter().flat_map(|it| &it.parameters);
        if parameters.map(|it| cells_of(&it.1)).any(|cells| cells > MOST_CELLS) {
            return None;
        }
        let objects =
            self.start.arguments.iter().map(|it| it.object).filter(|&it| it != Term::NO_OBJECT);
        let mut choices: Choices = objects.zip((1..).map(|nth| 2 * USUAL_BYTES + nth)).collect();
        let circuit = Circuit::new(&self.machine.solver.terms, self.goals.iter().copied());
        let has_climbed = circuit.climb(&self.goals, &mut choices, 0);
        if let Some(experiment) =
            has_climbed.then(|| self.experiment(&choices)).filter(&mut accepts)
        {
            return Some(experiment);
        }
        choices.extend(self.machine.solver.satisfy(&self.goals).ok()??);
        Some(self.experiment(&choices)).filter(accepts)
    }

    fn experiment(&mut self, choices: &Choices) -> Experiment {
        let (machine, start) = (&mut *self.machine, self.start);
        let terms = &mut machine.solver.terms;
        let contents: Vec<_> =
            self.cells.iter().map(|&cell| terms.read(start.unknown_memory, cell)).collect();
        let (mut reads, mut texts) = (Vec::new(), Vec::new());
        for call in &machine.builtin_calls {
            let result = terms.apply(Opaque::Result(0, Part::Bits), Type::I32, &[call.call]);
            reads.extend(
                matches!(call.builtin, Builtin::GetInt | Builtin::GetString)
                    .then_some((call, result)),
            );
            if call.builtin.params(terms.xlen).last() == Some(&Type::Ptr) {
                texts.extend(
                    terms[call.call]
                        .args
                        .iter()
                        .rev()
                        .step_by(2)
                        .take(call.builtin.params(terms.xlen).len()),
                );
            }
        }
        let references = start.references.iter().map(|it| it.address);
        let scalars = (start.arguments.iter().copied().chain(references))
            .chain(self.cells.iter().map(|cell| cell.address))
            .chain(contents.iter().map(|content| content.value));
        let scalars: Vec<Scalar> = scalars.collect();
        let sizes: Vec<Term> = scalars
            .iter()
            .map(|it| terms.apply(Opaque::Size, terms.xlen.word(), &[it.object]))
            .collect();
        let roots = (scalars.iter().flat_map(|it| [it.bits, it.object]))
            .chain(contents.iter().map(|content| content.intact))
            .chain(reads.iter().flat_map(|(call, result)| [call.guard, *result]))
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
        for reference in &start.references {
            let (object, offset) = (
                caller.object(value(reference.address.object)),
                value(reference.address.bits) as u32,
            );
            let size = &mut caller.maker.experiment.objects[object].size;
            *size = (*size).max(offset.saturating_add(reference.referent.size));
            if reference.loan != Loan::Result && i64::from(offset) <= MOST_OFFSET {
                caller.maker.furnish(&reference.referent, object, offset);
            }
        }
        let datum = |caller: &mut Caller, ty: Type, scalar: Scalar| match ty {
            Type::Ptr if texts.iter().any(|&it| value(it) == value(scalar.object)) => {
                Datum::Text(b"text".to_vec())
            }
            Type::Ptr => Datum::Address(caller.object(value(scalar.object)), value(scalar.bits)),
            _ => Datum::Number(ty, value(scalar.bits)),
        };
        let is_typed = !start.references.is_empty();
        for (cell, content) in self.cells.iter().zip(&contents) {
            let Ok(offset @ 0..=0x100_0000) = u32::try_from(value(cell.address.bits)) else {
                continue;
            };
            let object = caller.object(value(cell.address.object));
            let furnished =
                caller.maker.experiment.objects[object].cells.iter().rfind(|it| it.0 == offset);
            let is_reference = start.references.iter().any(|it| it.address == content.value);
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
        let function = &machine.flats[Side::Before as usize].function;
        let argument =
            |(nth, &scalar): (usize, &Scalar)| match self.signature.map(|it| &it.parameters[nth].1)
            {
                Some(Meaning::Text) => caller.maker.datum(&Meaning::Text),
                _ => datum(&mut caller, function.ty(function.params()[nth]), scalar),
            };
        let args = start.arguments.iter().enumerate().map(argument).collect();
        let mut input = String::new();
        for (call, result) in reads.into_iter().filter(|(call, _)| value(call.guard) == 1) {
            input += &if call.builtin == Builtin::GetInt {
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
