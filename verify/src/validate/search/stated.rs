//! Brings the user's preconditions and invariants into a proof.

use super::guess::Guess;
use super::{Course, Walker};
use crate::validate::condition::{Condition, Scope};
use rxc::ir::{Def, Op, Type, Variable};
use rxkernel::Side;
use rxkernel::meaning::State;
use rxkernel::solver::Effort;
use rxkernel::term::{Cell, Scalar, Term};

/// How far an invariant has come, at the loop where it came furthest.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    #[default]
    Unused,
    FalseOnEntry,
    Lost,
    Kept,
}

/// The start of the functions, or of a lap.
struct Point<'w, 'a, 'm> {
    walker: &'w mut Walker<'a, 'm>,
    /// The state of each loop there.
    headers: Vec<(Course, &'w State)>,
    count: Option<Term>,
}

fn number_of(scalar: Scalar) -> Term {
    if scalar.object == Term::NO_OBJECT { scalar.bits } else { scalar.object }
}

impl Scope for Point<'_, '_, '_> {
    type Number = Term;

    fn argument(&mut self, nth: usize) -> Option<Term> {
        self.walker.proof.start().arguments.get(nth).copied().map(number_of)
    }

    fn variable(&mut self, side: Side, variable: &Variable) -> Option<Term> {
        let (course, state) = self.headers.iter().find(|it| it.0.side == side)?;
        let (flat, proof, ty) = (self.walker.flat(side), &mut self.walker.proof, variable.ty?);
        let value = match flat.function[variable.value] {
            Def::SlotAddress(slot) if variable.is_in_memory => {
                let (memory, address) = (
                    state.memory[proof.objects().region(side, slot)],
                    Scalar::number(proof.terms().word(0)),
                );
                Some(proof.terms().read(memory, Cell { address, ty }))
                    .filter(|it| it.intact == Term::TRUE)?
                    .value
            }
            _ if variable.is_in_memory => return None,
            Def::Const(number) if ty != Type::Ptr => {
                return Some(proof.terms().constant(ty, number));
            }
            _ => {
                state.values[flat.live(course.start).iter().position(|&it| it == variable.value)?]
            }
        };
        Some(if ty == Type::Ptr { value.object } else { value.bits })
    }

    fn laps(&mut self) -> Option<Term> {
        let (count, terms) = (self.count?, self.walker.proof.terms());
        Some(if terms.ty(count) == Type::I32 {
            count
        } else {
            terms.operate(Op::Trunc, Type::I32, &[count])
        })
    }

    fn constant(&mut self, ty: Type, number: i64) -> Term {
        self.walker.proof.terms().constant(ty, number)
    }

    fn operate(&mut self, op: Op, [_, ty]: [Type; 2], args: &[Term]) -> Term {
        self.walker.proof.terms().operate(op, ty, args)
    }
}

impl Walker<'_, '_> {
    pub fn restrict(&mut self, preconditions: &[Condition]) {
        for precondition in preconditions {
            let subjects = self.problem.subjects();
            let parts = precondition.conjuncts(
                &subjects,
                &mut Point { walker: self, headers: Vec::new(), count: None },
            );
            parts.into_iter().flatten().for_each(|it| self.proof.restrict(it));
        }
    }

    /// Adds each invariant whose variables these loops have, as far as it holds on entry.
    pub(super) fn add_stated(&mut self, guess: &mut Guess, courses: &[Course]) {
        for (nth, invariant) in self.hints.invariants.iter().enumerate() {
            let headers =
                courses.iter().copied().zip(guess.surveys.iter().map(|it| &it.header)).collect();
            let (subjects, count) = (self.problem.subjects(), Some(guess.count));
            let Ok(parts) =
                invariant.conjuncts(&subjects, &mut Point { walker: self, headers, count })
            else {
                continue;
            };
            let mut at_entry = guess.at_entry(self.proof.terms());
            let holds = parts.iter().all(|&part| {
                let first = guess.substitute(self.proof.terms(), part, &mut at_entry);
                self.proof.solver().holds(guess.surveys[1].entry.guard, first, Effort::Must)
            });
            self.fates[nth] =
                self.fates[nth].max(if holds { Fate::Lost } else { Fate::FalseOnEntry });
            if holds {
                parts.iter().for_each(|&part| guess.adopt(self.proof.terms(), part));
                guess.stated.push((nth, parts));
            }
        }
    }

    /// Notes the invariants of a guess that a lap has kept.
    pub(super) fn note_kept(&mut self, guess: &Guess) {
        for (nth, parts) in &guess.stated {
            if parts.iter().all(|it| guess.invariants.contains(it)) {
                self.fates[*nth] = Fate::Kept;
            }
        }
    }
}
