//! Random calls of a function.

use super::most_cells;
use crate::validate::problem::Problem;
use rxc::interp::{Datum, Experiment, Object};
use rxc::ir::{Def, Function, Type, Value};
use rxkernel::Side;
use rxkernel::meaning::{Loan, Meaning, Referent, Signature};
use rxkernel::random::Random;
use std::sync::Arc;

const TRIALS: u64 = 200;
/// Fewer trials are made if they would write more cells than this in all.
const MOST_CELLS: usize = 400_000;
/// The capacity of a vector that is made up.
const TRIAL_CAPACITY: u32 = 8;
/// The trials take turns with these as the limit of their numbers.
const LIMITS: [usize; 8] = [3, 0, 8, 0, 40, 0, 300, 4000];
const INPUT_LINES: usize = 200;
/// The size of an object of which nothing is known.
const GUESSED_BYTES: u32 = 256;

/// Builds the objects of one experiment.
pub(super) struct Maker<'a> {
    pub experiment: Experiment,
    random: Random,
    /// Numbers lie below this. With 0 they are edge cases, or near the constants.
    limit: usize,
    constants: &'a [i64],
    /// The referents so far that others may overlap, with their objects and offsets.
    lent: Vec<(Arc<Referent>, usize, u32)>,
    /// Whether an overlap may be one that Rx forbids, since it will be mended.
    guesses_parts: bool,
}

impl<'a> Maker<'a> {
    pub fn new(seed: u64, limit: usize, constants: &'a [i64]) -> Self {
        Maker {
            experiment: Experiment::default(),
            random: Random(seed),
            limit,
            constants,
            lent: Vec::new(),
            guesses_parts: false,
        }
    }

    fn number(&mut self, ty: Type) -> i64 {
        match (self.limit, self.random.below(8)) {
            (0, 0..5) | (2.., 0) => self.random.value(ty, self.constants),
            (0, _) => ty.wrap(self.random.below(9) as i64 - 4),
            (limit, _) => ty.wrap(self.random.below(limit) as i64),
        }
    }

    pub fn datum(&mut self, meaning: &Meaning) -> Datum {
        match meaning {
            Meaning::Number(ty) => Datum::Number(*ty, self.number(*ty)),
            &Meaning::Variant(count) => {
                Datum::Number(Type::I32, self.random.below(count.max(1) as usize) as i64)
            }
            Meaning::Text => Datum::Text(b"text"[..self.random.below(5)].to_vec()),
            Meaning::Unspecified => Datum::Nowhere,
            Meaning::Buffer(elements) => {
                let (object, size) =
                    (self.experiment.objects.len(), elements.size.saturating_mul(TRIAL_CAPACITY));
                self.experiment.objects.push(Object { size, cells: Vec::new() });
                (0..TRIAL_CAPACITY)
                    .for_each(|nth| self.furnish(elements, object, nth * elements.size));
                Datum::Address(object, 0)
            }
            Meaning::Length(ty) => {
                Datum::Number(*ty, self.random.below(TRIAL_CAPACITY as usize + 1) as i64)
            }
            Meaning::Capacity(ty) => Datum::Number(*ty, TRIAL_CAPACITY.into()),
            Meaning::Reference(loan, referent) => {
                let may_overlap = matches!(loan, Loan::Shared | Loan::Mutable);
                if let Some(address) = self.overlapping(referent).filter(|_| may_overlap) {
                    return address;
                }
                let object = self.experiment.objects.len();
                self.experiment.objects.push(Object { size: referent.size, cells: Vec::new() });
                if *loan != Loan::Result {
                    self.furnish(referent, object, 0);
                }
                self.lent.extend(may_overlap.then(|| (referent.clone(), object, 0)));
                Datum::Address(object, 0)
            }
        }
    }

    fn overlapping(&mut self, inner: &Referent) -> Option<Datum> {
        let (outer, object, start) = self.lent.get(self.random.below(2 * self.lent.len() + 1))?;
        let last = (outer.size / inner.size.max(1)).saturating_sub(1);
        let some = [0, last, self.random.below(last as usize + 1) as u32].map(|it| it * inner.size);
        let places = outer.places_for(inner).or(self.guesses_parts.then(|| some.to_vec()))?;
        let place = places.get(self.random.below(places.len().max(1)))?;
        Some(Datum::Address(*object, (start + place).into()))
    }

    /// Writes every cell of a referent.
    pub fn furnish(&mut self, referent: &Referent, object: usize, start: u32) {
        for run in &referent.runs {
            for nth in 0..run.count {
                let cell = (start + run.offset + nth * run.stride, self.datum(&run.meaning));
                self.experiment.objects[object].cells.push(cell);
            }
        }
    }

    /// An address of cells of a type that the function loads, sometimes in an earlier object.
    fn guessed_address(&mut self, function: &Function) -> Datum {
        let (count, objects) = (self.experiment.objects.len(), &mut self.random);
        if objects.below(3) == 0 && count > 0 {
            return Datum::Address(objects.below(count), 8 * objects.below(2) as i64);
        }
        let loads = function.insts().filter(|&inst| matches!(function[inst], Def::Load { .. }));
        let types: Vec<Type> =
            loads.map(|load| function.ty(load)).filter(|&ty| ty != Type::Ptr).collect();
        let ty = types.get(self.random.below(types.len().max(1))).copied().unwrap_or(Type::I32);
        let offsets = (0..GUESSED_BYTES).step_by(ty.bits().div_ceil(8) as usize);
        let cells = offsets.map(|offset| (offset, Datum::Number(ty, self.number(ty)))).collect();
        self.experiment.objects.push(Object { size: GUESSED_BYTES, cells });
        Datum::Address(count, 0)
    }
}

pub(super) fn experiments<'a>(
    problem: &Problem<'_, 'a>,
) -> impl Iterator<Item = Experiment> + use<'a> {
    let (functions, signature) = (Side::BOTH.map(|it| problem.function(it)), problem.signature());
    let constants_of = |function: &'a Function| {
        (0..function.value_count()).filter_map(|it| function.as_constant(Value::new(it)))
    };
    let constants: Vec<i64> = functions.into_iter().flat_map(constants_of).collect();
    let is_judged = problem.change.sources.is_some() && problem.is_for_rx;
    let experiment = move |seed: u64| {
        let mut maker = Maker::new(seed, LIMITS[seed as usize % LIMITS.len()], &constants);
        maker.guesses_parts = is_judged;
        let mut order: Vec<usize> = (0..functions[0].params().len()).collect();
        let meaning = |nth: usize| signature.map(|it| &it.parameters[nth].1);
        // A referent must exist before a part of it can be lent again.
        order.sort_by_key(|&nth| match meaning(nth) {
            Some(Meaning::Reference(_, referent)) => u32::MAX - referent.size,
            _ => 0,
        });
        let mut args = vec![Datum::Nowhere; order.len()];
        for nth in order {
            args[nth] = match (meaning(nth), functions[0].ty(functions[0].params()[nth])) {
                (Some(meaning), _) => maker.datum(meaning),
                (None, Type::Ptr) => maker.guessed_address(functions[0]),
                (None, ty) => maker.datum(&Meaning::Number(ty)),
            };
        }
        let lines: Vec<String> =
            (0..INPUT_LINES).map(|_| format!("{}\n", maker.number(Type::I32))).collect();
        Experiment { args, input: lines.concat().into_bytes(), ..maker.experiment }
    };
    let room = most_cells(problem).min(MOST_CELLS);
    let is_affordable = fits(signature, room);
    let mut cells = 0;
    (0..TRIALS).take_while(move |_| is_affordable).map(experiment).take_while(move |experiment| {
        let so_far = cells;
        cells += experiment.objects.iter().map(|object| object.cells.len()).sum::<usize>();
        so_far <= room
    })
}

/// A call whose numbers are all small and mostly differ.
pub(super) fn varied(problem: &Problem) -> Option<Experiment> {
    experiments(problem).take(LIMITS.len()).last()
}

/// Whether the arguments bring no more than so many cells with them.
pub(super) fn fits(signature: Option<&Signature>, room: usize) -> bool {
    let mut parameters = signature.into_iter().flat_map(|it| &it.parameters);
    parameters.try_fold(room, |room, (_, meaning)| room_after(meaning, 1, room)).is_some()
}

fn room_after(meaning: &Meaning, copies: usize, room: usize) -> Option<usize> {
    let room = room.checked_sub(copies)?;
    let (referent, copies) = match meaning {
        Meaning::Reference(_, referent) => (referent, copies),
        Meaning::Buffer(referent) => (referent, copies * TRIAL_CAPACITY as usize),
        _ => return Some(room),
    };
    let mut runs = referent.runs.iter();
    runs.try_fold(room, |room, run| room_after(&run.meaning, copies * run.count as usize, room))
}
