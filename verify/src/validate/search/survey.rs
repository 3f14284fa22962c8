//! Finds what one loop changes, by running it alone until that is stable.
//!
//! At first nothing is taken to change. Whatever an iteration does change gets a symbol, and the
//! iteration is run again. The result describes the start of every iteration.
//!
//! A cell at a fixed address can be *pinned*: it is then a variable like any register, which is how
//! a cell on one side comes to equal a register on the other. A pinned cell is always intact.

use super::{Course, Walker};
use rustc_hash::FxHashSet;
use rxc::ir::Block;
use rxkernel::meaning::State;
use rxkernel::solver::Effort;
use rxkernel::term::{Cell, Epoch, Images, Kind, MEMORY, Part, Term, Terms};
use rxkernel::{Hypothesis, Stuck, Template};
use std::collections::{BTreeMap, BTreeSet};

/// A loop that stores to more fixed cells of a region rewrites it.
const MOST_PINS: usize = 96;

/// Something in a state that has a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Value(usize, Part),
    Cell(usize, Cell, Part),
    World,
    /// A region, apart from its pinned cells.
    Region(usize),
}

impl Place {
    pub fn term(self, terms: &mut Terms, state: &State) -> Term {
        match self {
            Place::Value(nth, part) => state.values[nth].part(part),
            Place::Cell(region, cell, part) => {
                terms.read(state.memory[region], cell).value.part(part)
            }
            Place::World => state.world,
            Place::Region(region) => state.memory[region],
        }
    }
}

/// Regions that are to count as rewritten, each with the cells to pin if they are intact.
pub(super) type Demands = BTreeMap<usize, BTreeSet<Cell>>;

pub(super) struct Survey {
    pub entry: State,
    /// The symbol of each place that changes.
    pub symbols: BTreeMap<Place, Term>,
    pub pins: BTreeSet<(usize, Cell)>,
    /// The start of an iteration, and the start of the next.
    pub header: State,
    pub onward: Option<State>,
    /// The cells at fixed addresses that an iteration loads or stores.
    pub cells: BTreeSet<(usize, Cell)>,
    /// The offsets of all the cells that it loads or stores.
    pub offsets: Vec<Term>,
    /// Before its symbols were made, and before those of its inner loops were.
    pub epochs: [Epoch; 2],
}

impl Survey {
    /// Of a loop that changes nothing.
    pub fn idle(entry: State, epoch: Epoch) -> Survey {
        let (symbols, pins, cells, offsets) = Default::default();
        let (header, epochs) = (entry.clone(), [epoch; 2]);
        Survey { entry, symbols, pins, header, onward: None, cells, offsets, epochs }
    }

    pub fn pins_of(&self, region: usize) -> Vec<Cell> {
        self.pins.iter().filter(|pin| pin.0 == region).map(|pin| pin.1).collect()
    }

    pub fn rewrites(&self, region: usize) -> bool {
        self.symbols.contains_key(&Place::Region(region))
    }

    /// The start of an iteration, if each symbol has the value that `image` gives it.
    pub fn template(
        &self,
        terms: &mut Terms,
        block: Block,
        image: impl Fn(Term) -> Term,
    ) -> Template {
        let mut state = self.entry.clone();
        for (&place, &symbol) in &self.symbols {
            match place {
                Place::Value(nth, part) => *state.values[nth].part_mut(part) = image(symbol),
                Place::World => state.world = image(symbol),
                Place::Region(region) => state.memory[region] = image(symbol),
                Place::Cell(..) => {}
            }
        }
        let mut pins = Vec::new();
        for &(region, cell) in &self.pins {
            let mut value = terms.read(self.entry.memory[region], cell).value;
            for part in Part::BOTH {
                if let Some(&symbol) = self.symbols.get(&Place::Cell(region, cell, part)) {
                    *value.part_mut(part) = image(symbol);
                }
            }
            pins.push((region, cell, value));
        }
        Template { block, state, pins }
    }

    fn unpin(&mut self, region: usize, keeps: impl Fn(&Cell) -> bool) {
        self.pins.retain(|(own, cell)| *own != region || keeps(cell));
        self.symbols.retain(|place, _| !matches!(place, Place::Cell(own, cell, _) if *own == region && !keeps(cell)));
    }
}

impl Walker<'_, '_> {
    pub(super) fn survey(
        &mut self,
        course: Course,
        entry: State,
        demands: &Demands,
    ) -> Result<Survey, Stuck> {
        let epoch = self.proof.terms().epoch();
        let mut survey = Survey::idle(entry, epoch);
        for (&region, cells) in demands {
            survey.symbols.insert(Place::Region(region), self.proof.terms().symbol(MEMORY));
            for &cell in cells {
                if self.is_intact(&survey.entry, region, cell, Effort::Guess) {
                    survey.pins.insert((region, cell));
                }
            }
        }
        while !self.try_out(|walker| walker.sketch_lap(course, &mut survey), |_| false)? {}
        Ok(survey)
    }

    /// Puts an arbitrary lap in the place of the first, unchecked.
    pub(super) fn open_sketch(&mut self, course: Course, survey: &Survey) -> Result<(), Stuck> {
        let mut templates = [None, None];
        templates[course.side as usize] =
            Some(survey.template(self.proof.terms(), course.start, |it| it));
        let (guard, invariants, first) = (survey.entry.guard, Vec::new(), Images::default());
        self.proof.sketch();
        self.proof
            .open_induction(Hypothesis { guard, templates, invariants, first }, Effort::Glance)
    }

    /// Runs an iteration from what the survey has so far, and says whether that covers the next.
    fn sketch_lap(&mut self, course: Course, survey: &mut Survey) -> Result<bool, Stuck> {
        let cells = self.cells.len();
        self.open_sketch(course, survey)?;
        let Some(header) = self.waiting(course.side, course.start) else { return Ok(true) };
        (survey.header, survey.epochs[1]) = (header, self.proof.terms().epoch());
        survey.onward = self.iterate_alone(course)?;
        let is_stable = survey.onward.clone().is_none_or(|onward| !self.widen(survey, &onward));
        let (terms, cells) = (self.proof.terms(), &self.cells[cells..]);
        survey.offsets = cells.iter().map(|(_, cell)| cell.address.bits).collect();
        survey.cells = cells
            .iter()
            .copied()
            .filter(|(_, cell)| is_fixed(terms, *cell, survey.epochs[0]))
            .collect();
        Ok(is_stable)
    }

    fn is_intact(&mut self, state: &State, region: usize, cell: Cell, effort: Effort) -> bool {
        let intact = self.proof.terms().read(state.memory[region], cell).intact;
        let terms = self.proof.terms();
        let is_aligned = terms.is_multiple(cell.address.bits, cell.ty.size(terms.xlen()));
        [intact, is_aligned]
            .into_iter()
            .all(|it| self.proof.solver().holds(state.guard, it, effort))
    }

    /// Makes the survey cover the next iteration too, and says whether it had to change.
    fn widen(&mut self, survey: &mut Survey, onward: &State) -> bool {
        let mut has_changed = false;
        let written =
            (0..onward.memory.len()).filter(|&it| onward.memory[it] != survey.header.memory[it]);
        for region in written.collect::<Vec<_>>() {
            has_changed |= self.widen_region(survey, onward, region);
        }
        let values =
            (0..onward.values.len()).flat_map(|nth| Part::BOTH.map(|part| Place::Value(nth, part)));
        let cells = survey
            .pins
            .iter()
            .flat_map(|&(region, cell)| Part::BOTH.map(|it| Place::Cell(region, cell, it)));
        for place in values.chain(cells).chain([Place::World]).collect::<Vec<_>>() {
            if survey.symbols.contains_key(&place) {
                continue;
            }
            let solver = self.proof.solver();
            let [first, next] =
                [&survey.entry, onward].map(|state| place.term(&mut solver.terms, state));
            let may_be_missed = matches!(place, Place::Cell(region, ..) if survey.rewrites(region));
            let effort = if may_be_missed { Effort::Need } else { Effort::Glance };
            if !solver.equal(onward.guard, first, next, effort) {
                survey.symbols.insert(place, solver.terms.symbol(solver.terms.ty(first)));
                has_changed = true;
            }
        }
        has_changed
    }

    fn widen_region(&mut self, survey: &mut Survey, onward: &State, region: usize) -> bool {
        let pinned = survey.pins_of(region);
        if survey.rewrites(region) {
            let mut kept = pinned.clone();
            kept.retain(|&cell| self.is_intact(onward, region, cell, Effort::Need));
            survey.unpin(region, |cell| kept.contains(cell));
            return kept != pinned;
        }
        let terms = self.proof.terms();
        let stored = stores_since(terms, survey.header.memory[region], onward.memory[region])
            .map(|cells| &cells | &pinned.iter().copied().collect())
            .filter(|cells| cells.len() <= MOST_PINS)
            .filter(|cells| cells.iter().all(|&cell| is_fixed(terms, cell, survey.epochs[0])));
        let effort = if self.is_thorough() { Effort::Guess } else { Effort::Glance };
        let entry = &survey.entry;
        match stored.filter(|cells| {
            let mut states = cells.iter().flat_map(|&cell| [(entry, cell), (onward, cell)]);
            states.all(|(state, cell)| self.is_intact(state, region, cell, effort))
        }) {
            Some(cells) => {
                survey.pins.extend(cells.iter().map(|&cell| (region, cell)));
                cells.len() != pinned.len()
            }
            None => {
                survey.unpin(region, |_| false);
                survey.symbols.insert(Place::Region(region), self.proof.terms().symbol(MEMORY));
                true
            }
        }
    }
}

fn is_fixed(terms: &Terms, cell: Cell, epoch: Epoch) -> bool {
    Part::BOTH.iter().all(|&part| terms.predates(cell.address.part(part), epoch))
}

/// The cells that were stored to, if nothing else happened to the memory.
fn stores_since(terms: &Terms, start: Term, end: Term) -> Option<BTreeSet<Cell>> {
    let (mut cells, mut seen, mut pending) = (BTreeSet::new(), FxHashSet::default(), vec![end]);
    while let Some(memory) = pending.pop() {
        if memory == start || !seen.insert(memory) {
            continue;
        }
        if terms[memory].kind == Kind::Select {
            pending.extend(&terms[memory].args[1..]);
        } else {
            let (cell, older) = terms.as_store(memory)?;
            cells.insert(cell);
            pending.push(older);
        }
    }
    Some(cells)
}
