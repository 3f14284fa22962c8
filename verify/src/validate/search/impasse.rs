//! Says where a proof has stopped, in the names and places that the user knows.
//!
//! A loop's variable that no guess covers is a free symbol from then on. If the claim that failed
//! depends on one, the proof was lost at that loop, however much later it shows.

use super::guess::{Guess, Rule};
use super::stated::Fate;
use super::survey::Place;
use super::{Course, Walker};
use crate::Obstacle;
use rxc::ir::{Block, Def, Value};
use rxkernel::meaning::OUTSIDE;
use rxkernel::term::Term;
use rxkernel::{Side, Stuck};

const HOW: &str = "with `--invariant`, or `context.invariant` in a pass";

/// The headers of an old and a new loop, or of one of them.
pub(super) type Loops = [Option<Block>; 2];

/// A variable of which its loop's hypothesis says neither what it is nor what it equals.
#[derive(Clone, Copy)]
pub(super) struct Loose {
    loops: Loops,
    own: (Course, Place),
    /// The variable of the other loop that starts out equal.
    twin: Option<(Course, Place)>,
    next: Term,
}

impl Walker<'_, '_> {
    pub(super) fn note_loose(&mut self, guess: &Guess, courses: &[Course]) {
        let loops =
            Side::BOTH.map(|side| courses.iter().find(|it| it.side == side).map(|it| it.header));
        for own in &guess.variables {
            let mut others = guess.variables.iter().filter(|it| it.lane != own.lane);
            if !guess.is_loose(own) {
                self.loose.remove(&own.symbol);
                continue;
            }
            let name = |it: &super::guess::Variable| (courses[it.lane], it.place);
            let twin = others
                .clone()
                .find(|it| it.place == own.place && !matches!(it.place, Place::Value(..)));
            let twin = twin.or_else(|| {
                others.find(|it| it.first == own.first && matches!(it.rule, Rule::Like(_)))
            });
            self.loose.insert(
                own.symbol,
                Loose { loops, own: name(own), twin: twin.map(name), next: own.next },
            );
        }
    }

    /// The loose variable that most likely keeps a condition open: a cause before its effects.
    fn culprit(&mut self, when: Term) -> Option<Loose> {
        let terms = self.proof.terms();
        let among = |roots: Vec<Term>| -> Vec<Loose> {
            terms
                .cone(roots, |_| false)
                .iter()
                .filter_map(|it| self.loose.get(it).copied())
                .collect()
        };
        let found = among(among(vec![when]).iter().map(|it| it.next).chain([when]).collect());
        let is_twinned_back = |it: &Loose| found.iter().any(|other| other.twin == Some(it.own));
        found.iter().copied().min_by_key(|it| {
            (it.twin.is_some() && is_twinned_back(it), it.own.0.side == Side::Before)
        })
    }

    pub fn obstacle(&mut self, stuck: &Stuck) -> Option<Obstacle> {
        let (mut loops, mut inst) = (self.current, None);
        let (fact, advice) = match stuck {
            Stuck::Unsupported(_) => return None,
            Stuck::OutOfTime => (
                "the time ran out here".to_owned(),
                "give it a longer `--timeout`, or prove the change in smaller steps".to_owned(),
            ),
            Stuck::TooLarge => (
                "the formulas grew too large here".to_owned(),
                "prove the change in smaller steps, or move this part into a function".to_owned(),
            ),
            Stuck::Unproved(doubt) => {
                inst = doubt.inst;
                let is_paced = doubt.when.is_some() || loops.contains(&None);
                match doubt.when.or(self.out_of_step.map(|it| it.0)).and_then(|it| self.culprit(it)) {
                    Some(loose) => {
                        loops = loose.loops;
                        self.describe_loose(loose)
                    }
                    None if loops == [None; 2] && inst.is_none() => (doubt.claim.to_owned(), "if that needs something of the arguments, state it with `--requires`; else prove the change in smaller steps".to_owned()),
                    None if is_paced => (doubt.claim.to_owned(), format!("state the bound that makes it so, {HOW}")),
                    None => (self.out_of_step.map_or(doubt.claim, |it| it.1).to_owned(), format!("state how their variables relate, {HOW}; if one may overflow, rule that out with `--requires`")),
                }
            }
        };
        let [before, mut after] =
            Side::BOTH.map(|side| loops[side as usize].map(|it| self.describe_loop(side, it)));
        if let Some(inst) = inst {
            let (name, place) = (self.name(Side::After, inst), self.place(Side::After, inst));
            let own = format!("{} {place}", name.unwrap_or("the instruction".to_owned()));
            after = Some(after.map_or(own.clone(), |it| format!("{own}, by way of {it}")));
        }
        Some(Obstacle { before, after, fact, advice: self.failed_invariant().unwrap_or(advice) })
    }

    fn describe_loose(&self, Loose { loops, own, twin, .. }: Loose) -> (String, String) {
        let name = self.describe_variable(own);
        let fact = match twin {
            Some(twin) => {
                format!("{} and {name} stay equal from lap to lap", self.describe_variable(twin))
            }
            None if loops.contains(&None) => format!(
                "what the loop leaves in {name}, since no loop of the other function goes with it"
            ),
            None => format!("what {name} equals on each lap"),
        };
        let advice = match own.1 {
            Place::Region(_) | Place::World => "make the change in steps that each keep the order of stores and calls, or move by a fixed stride".to_owned(),
            _ => format!("state what {name} equals, or the fact that keeps it right, {HOW}"),
        };
        (fact, advice)
    }

    fn failed_invariant(&self) -> Option<String> {
        let (fate, invariant) =
            self.fates.iter().zip(&self.hints.invariants).min_by_key(|it| it.0)?;
        let why = match fate {
            Fate::Unused => "no loop that the proof came to has all its variables",
            Fate::FalseOnEntry => "it could not be shown to hold when the loop starts",
            Fate::Lost => "a lap could not be shown to keep it",
            Fate::Kept => return None,
        };
        Some(format!("mend the invariant `{}`: {why}", invariant.text))
    }

    fn describe_loop(&self, side: Side, header: Block) -> String {
        let flat = self.flat(side);
        let first = flat.function[header].params.iter().copied().chain(flat.body(header)).next();
        first.map_or("an empty loop".to_owned(), |it| format!("the loop {}", self.place(side, it)))
    }

    fn describe_variable(&self, (course, place): (Course, Place)) -> String {
        let (side, flat) = (course.side, self.flat(course.side));
        let (value, unnamed) = match place {
            Place::World => return "the input and output".to_owned(),
            Place::Value(nth, _) => (Some(flat.live(course.start)[nth]), "variable"),
            Place::Cell(OUTSIDE, ..) => (None, "cell of the caller's memory"),
            Place::Region(OUTSIDE) => (None, "memory behind references"),
            Place::Cell(region, ..) | Place::Region(region) => {
                let is_its = |&it: &Value| matches!(flat.function[it], Def::SlotAddress(slot) if self.proof.objects().region(side, slot) == region);
                ((0..flat.function.value_count()).map(Value::new).find(is_its), "temporary")
            }
        };
        let name = value.and_then(|it| self.name(side, it)).unwrap_or(unnamed.to_owned());
        format!("the {} {name}", ["old", "new"][side as usize])
    }

    fn name(&self, side: Side, value: Value) -> Option<String> {
        self.problem.subjects()[side as usize].legend.name(value).map(|it| format!("`{it}`"))
    }

    fn place(&self, side: Side, value: Value) -> String {
        let subject = &self.problem.subjects()[side as usize];
        let place =
            subject.legend.place(value).filter(|_| value.index() < subject.function.value_count());
        place.map_or("in a callee".to_owned(), |it| format!("at {it}"))
    }
}
