//! The relation between the variables of two loops: as strong as their entry allows at first, and
//! weakened until an iteration keeps it.
//!
//! A variable that grows by a fixed step is its first value plus that many times one count of the
//! iterations. Other variables that start out equal share a symbol until they come apart.

use super::plans::MOST_LAPS;
use super::survey::{Place, Survey};
use super::{Course, Walker};
use rxc::ir::{Op, Type};
use rxkernel::meaning::State;
use rxkernel::solver::{Effort, Memories};
use rxkernel::term::{Images, Kind, MEMORY, Term, Terms};
use rxkernel::{Hypothesis, Side};

/// A place that one of the loops changes.
#[derive(Clone, Copy)]
pub(super) struct Variable {
    /// 0 for the old loop, 1 for the new.
    pub lane: usize,
    pub place: Place,
    /// Its name in the survey. Candidates are stated in these.
    pub symbol: Term,
    pub first: Term,
    /// What the survey found it to become.
    pub next: Term,
    pub rule: Rule,
    /// A formula over the symbols of other variables that it may equal. It overrides the rule.
    pub formula: Option<Term>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    /// It grows by this much, as the survey has shown.
    Step(Term),
    /// It equals the variable at this position, which may be itself.
    Like(usize),
}

pub(super) struct Guess {
    pub surveys: [Survey; 2],
    /// Whose loop the first survey is of.
    pub side: Side,
    pub variables: Vec<Variable>,
    /// The number of iterations so far, as wide as the widest counter.
    pub count: Term,
    /// Booleans over the symbols and the count.
    pub invariants: Vec<Term>,
    /// For a variable whose formula fails, the next to try. The last comes first.
    pub spare_formulas: Vec<(usize, Term)>,
    /// The user's invariants among them, each with its position and its parts.
    pub stated: Vec<(usize, Vec<Term>)>,
}

impl Guess {
    /// Nothing is known of a place that changes.
    pub fn unrelated(terms: &mut Terms, surveys: [Survey; 2]) -> Guess {
        let mut variables = Vec::new();
        for (lane, survey) in surveys.iter().enumerate() {
            for (&place, &symbol) in &survey.symbols {
                let (first, rule) = (place.term(terms, &survey.entry), Rule::Like(variables.len()));
                let next =
                    survey.onward.as_ref().map_or(symbol, |onward| place.term(terms, onward));
                variables.push(Variable { lane, place, symbol, first, next, rule, formula: None });
            }
        }
        let (count, invariants, spare_formulas) = (terms.symbol(Type::I32), Vec::new(), Vec::new());
        Guess {
            surveys,
            side: Side::Before,
            variables,
            count,
            invariants,
            spare_formulas,
            stated: Vec::new(),
        }
    }

    /// What the kernel is to check.
    pub fn hypothesis(&self, terms: &mut Terms, courses: &[Course]) -> Hypothesis {
        let (mut images, mut templates) = (self.at_header(terms), [None, None]);
        for (course, survey) in courses.iter().zip(&self.surveys) {
            templates[course.side as usize] =
                Some(survey.template(terms, course.start, |it| images[&it]));
        }
        let invariants =
            self.invariants.iter().map(|&it| self.substitute(terms, it, &mut images)).collect();
        Hypothesis {
            guard: self.surveys[1].entry.guard,
            templates,
            invariants,
            first: self.at_entry(terms),
        }
    }

    pub fn substitute(&self, terms: &mut Terms, term: Term, images: &mut Images) -> Term {
        terms.substitute(term, self.surveys[0].epochs[0].min(self.surveys[1].epochs[0]), images)
    }

    pub fn at_entry(&self, terms: &mut Terms) -> Images {
        let zero = terms.constant(terms.ty(self.count), 0);
        let images =
            self.variables.iter().map(|it| (it.symbol, self.unpinned(terms, it, it.first)));
        images.chain([(self.count, zero)]).collect()
    }

    /// The symbol of a region stands for the old loop's memory without its pinned cells.
    fn unpinned(&self, terms: &mut Terms, variable: &Variable, value: Term) -> Term {
        let Place::Region(region) = variable.place else { return value };
        let pins = self.surveys[0].pins_of(region).into_iter();
        pins.fold(value, |memory, pin| terms.erase_cell(memory, pin))
    }

    /// The value of a variable with a step after `count` iterations.
    fn stepped(terms: &mut Terms, first: Term, step: Term, count: Term) -> Term {
        let ty = terms.ty(first);
        let count =
            if terms.ty(count) == ty { count } else { terms.operate(Op::Trunc, ty, &[count]) };
        let distance = terms.operate(Op::Mul, ty, &[step, count]);
        terms.add(first, distance)
    }

    /// For each variable that has a step, its value in an arbitrary iteration.
    pub fn counters(&self, terms: &mut Terms) -> Vec<Option<Term>> {
        let stepped = |it: &Variable| {
            if let Rule::Step(step) = it.rule {
                Some(Guess::stepped(terms, it.first, step, self.count))
            } else {
                None
            }
        };
        self.variables.iter().map(stepped).collect()
    }

    /// At the start of an arbitrary iteration.
    pub fn at_header(&self, terms: &mut Terms) -> Images {
        let mut images = Images::default();
        for variable in &self.variables {
            let image = match variable.rule {
                Rule::Step(step) => Guess::stepped(terms, variable.first, step, self.count),
                Rule::Like(leader) => self.variables[leader].symbol,
            };
            images.insert(variable.symbol, image);
        }
        let mut plain = images.clone();
        for variable in &self.variables {
            if let Some(formula) = variable.formula {
                images.insert(variable.symbol, self.substitute(terms, formula, &mut plain));
            }
        }
        images
    }

    /// At the start of the one after.
    pub fn at_next(&self, terms: &mut Terms, onward: [&State; 2]) -> Images {
        let count = terms.plus(self.count, 1);
        let image = |variable: &Variable| match variable.rule {
            Rule::Step(step) => {
                (variable.symbol, Guess::stepped(terms, variable.first, step, count))
            }
            Rule::Like(_) => {
                let value = variable.place.term(terms, onward[variable.lane]);
                (variable.symbol, self.unpinned(terms, variable, value))
            }
        };
        self.variables.iter().map(image).chain([(self.count, count)]).collect()
    }

    /// How many laps of each loop cover the same ground, if two counters that start alike say that
    /// one goes faster, and no two say otherwise.
    pub fn pace(&self, terms: &Terms) -> Option<[u32; 2]> {
        let counters = |lane| {
            let own = self.variables.iter().filter(move |it| it.lane == lane);
            own.filter_map(|it| {
                if let Rule::Step(step) = it.rule {
                    Some((it.first, terms.as_constant(step)?))
                } else {
                    None
                }
            })
        };
        let pairs = counters(0).flat_map(|old| {
            counters(1).filter(move |new| new.0 == old.0).map(move |new| [old.1, new.1])
        });
        let laps = |[old, new]: [i64; 2]| {
            let mut laps = (1..=MOST_LAPS).flat_map(|it| [[it, 1], [1, it]]);
            laps.find(|it| old.wrapping_mul(it[0].into()) == new.wrapping_mul(it[1].into()))
        };
        pairs.filter_map(laps).min_by_key(|it| it[0] * it[1]).filter(|it| *it != [1, 1])
    }

    /// Whether it says neither what a variable is nor that it equals one of the other loop.
    pub fn is_loose(&self, own: &Variable) -> bool {
        let is_shared = self.variables.iter().any(|it| it.lane != own.lane && it.rule == own.rule);
        own.formula.is_none() && matches!(own.rule, Rule::Like(_)) && !is_shared
    }

    /// Whether a number or the caller's memory is loose in the second loop, and in no formula.
    pub fn forgets(&self, terms: &Terms) -> bool {
        let used = terms.cone(self.variables.iter().filter_map(|it| it.formula), |_| false);
        let matters = |it: &&Variable| {
            it.lane == 1 && !matches!(it.place, Place::Region(1..)) && !used.contains(&it.symbol)
        };
        self.variables.iter().filter(matters).any(|it| self.is_loose(it))
    }

    /// Whether both loops have the same world in every iteration, or leave it alone.
    pub fn relates_worlds(&self) -> bool {
        let worlds: Vec<&Variable> =
            self.variables.iter().filter(|it| it.place == Place::World).collect();
        worlds.len() != 2 || worlds[0].rule == worlds[1].rule
    }
}

impl Walker<'_, '_> {
    pub(super) fn first_guess(&mut self, surveys: [Survey; 2]) -> Guess {
        let terms = self.proof.terms();
        let mut guess = Guess::unrelated(terms, surveys);
        for variable in &mut guess.variables {
            if variable.place != Place::World && terms.ty(variable.symbol).is_int() {
                let step = terms.subtract(variable.next, variable.symbol);
                if terms.predates(step, guess.surveys[variable.lane].epochs[0]) {
                    variable.rule = Rule::Step(step);
                }
            }
        }
        if guess.variables.iter().any(|it| is_counter(terms, it, Type::I64)) {
            guess.count = terms.symbol(Type::I64);
        }
        let guard = guess.surveys[1].entry.guard;
        let scalars: Vec<usize> =
            (0..guess.variables.len()).filter(|&it| !is_region(&guess, it)).collect();
        let firsts: Vec<Term> = guess.variables.iter().map(|it| it.first).collect();
        for group in self.partition(&guess, &scalars, guard, &firsts) {
            let leader =
                group.iter().copied().find(|&it| matches!(guess.variables[it].rule, Rule::Like(_)));
            for &member in &group {
                let variable = &mut guess.variables[member];
                variable.first = firsts[group[0]];
                if let (Rule::Like(_), Some(leader)) = (variable.rule, leader) {
                    variable.rule = Rule::Like(leader);
                }
            }
        }
        for new in (0..guess.variables.len()).rev() {
            let is_same = |it: &Variable| it.place == guess.variables[new].place;
            let old = guess.variables.iter().position(is_same).filter(|_| is_region(&guess, new));
            let entries = guess.surveys.each_ref().map(|survey| &survey.entry);
            if let Some(old) =
                old.filter(|&old| old != new && self.region_refines(&guess, old, guard, entries))
            {
                guess.variables[new].rule = Rule::Like(old);
            }
        }
        guess
    }

    /// Splits variables into groups whose terms are equal. The solver is asked only on behalf of
    /// groups that lack a member from one side.
    fn partition(
        &mut self,
        guess: &Guess,
        members: &[usize],
        guard: Term,
        terms: &[Term],
    ) -> Vec<Vec<usize>> {
        let sort = |nth: usize| (guess.variables[nth].place == Place::World, terms[nth]);
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for &member in members {
            match groups.iter_mut().find(|group| sort(group[0]) == sort(member)) {
                Some(group) => group.push(member),
                None => groups.push(vec![member]),
            }
        }
        let surplus = |group: &[usize]| -> i32 {
            group.iter().map(|&it| 2 * guess.variables[it].lane as i32 - 1).sum()
        };
        for new in (0..groups.len()).rev() {
            if surplus(&groups[new]) <= 0 {
                continue;
            }
            let mut others: Vec<usize> =
                (0..groups.len()).filter(|&it| !groups[it].is_empty()).collect();
            let has_old = |group: &[usize]| group.iter().any(|&it| guess.variables[it].lane == 0);
            others.retain(|&it| it != new && has_old(&groups[it]));
            others.sort_by_key(|&it| surplus(&groups[it]) >= 0);
            for old in others {
                let (solver, [a, b]) =
                    (self.proof.solver(), [old, new].map(|it| sort(groups[it][0])));
                let is_wanted = surplus(&groups[old]) < 0;
                let effort = if is_wanted { Effort::Need } else { Effort::Guess };
                if (a.0, solver.terms.ty(a.1)) == (b.0, solver.terms.ty(b.1))
                    && solver.equal(guard, a.1, b.1, effort)
                {
                    let joined = std::mem::take(&mut groups[new]);
                    groups[old].extend(joined);
                    groups[old].sort_unstable();
                    break;
                }
            }
        }
        groups.retain(|group| !group.is_empty());
        groups
    }

    /// Whether the new state has all of a region that the old one has, apart from its pins.
    fn region_refines(
        &mut self,
        guess: &Guess,
        variable: usize,
        guard: Term,
        states: [&State; 2],
    ) -> bool {
        let Place::Region(region) = guess.variables[variable].place else { return false };
        let [before, after] = states.map(|state| state.memory[region]);
        let (size, except) = (self.proof.objects().size(region), &guess.surveys[0].pins_of(region));
        let refines = self.proof.solver().refines(
            guard,
            Memories { before, after, size, except },
            Effort::Need,
        );
        refines.map_err(|when| self.suspect(when)).is_ok()
    }

    fn has_formula(
        &mut self,
        guess: &Guess,
        variable: usize,
        guard: Term,
        [expected, found]: [Term; 2],
    ) -> bool {
        let Place::Region(region) = guess.variables[variable].place else {
            return self.proof.solver().equal(guard, expected, found, Effort::Must);
        };
        let [before, after] =
            if guess.side == Side::Before { [found, expected] } else { [expected, found] };
        let (size, except) = (self.proof.objects().size(region), &guess.surveys[0].pins_of(region));
        self.proof
            .solver()
            .refines(guard, Memories { before, after, size, except }, Effort::Must)
            .is_ok()
    }

    /// An equation is kept if its sides grow alike, which is easier to show: it leaves out whatever
    /// does not change.
    fn learn_balance(&mut self, guess: &Guess, guard: Term, [invariant, next]: [Term; 2]) {
        let terms = self.proof.terms();
        let mut at_header = guess.at_header(terms);
        let gaps = [guess.substitute(terms, invariant, &mut at_header), next].map(|it| match terms
            [it]
            .args[..]
        {
            [a, b] if terms[it].kind == Kind::Op(Op::Eq) => Some(terms.subtract(a, b)),
            _ => None,
        });
        if let [Some(now), Some(then)] = gaps {
            self.proof.solver().learn(guard, [now, then], Effort::Must);
        }
    }

    /// Those of numbers or those of regions. Says whether one has failed.
    fn drop_formulas(
        &mut self,
        guess: &mut Guess,
        guard: Term,
        images: &mut Images,
        of_regions: bool,
    ) -> bool {
        let mut has_changed = false;
        for nth in 0..guess.variables.len() {
            let Variable { symbol, formula, .. } = guess.variables[nth];
            let Some(formula) = formula.filter(|_| is_region(guess, nth) == of_regions) else {
                continue;
            };
            let expected = guess.substitute(self.proof.terms(), formula, images);
            if !self.has_formula(guess, nth, guard, [expected, images[&symbol]]) {
                let spare = guess.spare_formulas.iter().rposition(|it| it.0 == nth);
                guess.variables[nth].formula = spare.map(|it| guess.spare_formulas.remove(it).1);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Drops what does not hold at the start of the next iteration, and says whether there was any.
    /// Formulas and invariants go first, since a false one may be why two variables came apart.
    pub(super) fn weaken(&mut self, guess: &mut Guess, guard: Term, onward: [&State; 2]) -> bool {
        let mut images = guess.at_next(self.proof.terms(), onward);
        let nexts: Vec<Term> = guess.variables.iter().map(|it| images[&it.symbol]).collect();
        if self.drop_formulas(guess, guard, &mut images, false) {
            return true;
        }
        let mut has_changed = false;
        let mut invariants = std::mem::take(&mut guess.invariants);
        invariants.retain(|&invariant| {
            let next = guess.substitute(self.proof.terms(), invariant, &mut images);
            self.learn_balance(guess, guard, [invariant, next]);
            let is_kept = self.proof.solver().holds(guard, next, Effort::Need);
            has_changed |= !is_kept;
            is_kept
        });
        guess.invariants = invariants;
        // A table is dear to check. In a sketch it is only a guess for the loop around.
        let has_table = guess
            .variables
            .iter()
            .any(|it| it.formula.is_some() && matches!(it.place, Place::Region(_)));
        if has_table
            && (has_changed
                || !self.proof.is_sketch() && self.drop_formulas(guess, guard, &mut images, true))
        {
            return true;
        }
        for leader in 0..nexts.len() {
            let is_member = |it: &usize| guess.variables[*it].rule == Rule::Like(leader);
            let members: Vec<usize> = (0..nexts.len()).filter(is_member).collect();
            let groups = match members.len() {
                0 | 1 => continue,
                _ if self.proof.terms().ty(nexts[leader]) != MEMORY => {
                    self.partition(guess, &members, guard, &nexts)
                }
                _ if self.region_refines(guess, leader, guard, onward) => continue,
                _ => members.iter().map(|&it| vec![it]).collect(),
            };
            has_changed |= groups.len() > 1;
            for pair in groups.windows(2).map(|it| [it[0][0], it[1][0]]) {
                if guess.variables[pair[0]].lane != guess.variables[pair[1]].lane {
                    self.suspect_difference(guard, pair.map(|it| nexts[it]));
                }
            }
            for group in groups.iter().filter(|_| groups.len() > 1) {
                group.iter().for_each(|&it| guess.variables[it].rule = Rule::Like(group[0]));
            }
        }
        has_changed
    }
}

fn is_region(guess: &Guess, variable: usize) -> bool {
    matches!(guess.variables[variable].place, Place::Region(_))
}

/// Whether the variable has a step and this type.
pub(super) fn is_counter(terms: &Terms, variable: &Variable, ty: Type) -> bool {
    matches!(variable.rule, Rule::Step(_)) && terms.ty(variable.symbol) == ty
}
