//! Booleans as ordered decision diagrams over atoms, and choices between other terms.
//!
//! The newest atom is at the top, so adding a branch to a path condition takes one node. Two ways
//! of writing the same control flow give the same term.

use super::{Kind, Part, Scalar, Term, Terms};
use rustc_hash::FxHashMap;
use rxc::ir::Type;

impl Terms {
    /// The atom that a boolean tests first. A constant is its own, and lower than any other.
    pub fn top_atom(&self, boolean: Term) -> Term {
        if self[boolean].kind == Kind::Decide { self[boolean].args[0] } else { boolean }
    }

    /// What a boolean is if `atom` is true and if it is false. It must test nothing higher.
    fn cases(&self, boolean: Term, atom: Term) -> [Term; 2] {
        match &self[boolean] {
            _ if boolean == atom => [Term::TRUE, Term::FALSE],
            node if node.kind == Kind::Decide && node.args[0] == atom => {
                [node.args[1], node.args[2]]
            }
            _ => [boolean; 2],
        }
    }

    fn decide(&mut self, atom: Term, [yes, no]: [Term; 2]) -> Term {
        match (yes, no) {
            _ if yes == no => yes,
            (Term::TRUE, Term::FALSE) => atom,
            _ => self.node(Kind::Decide, Type::Bool, &[atom, yes, no]),
        }
    }

    /// `yes` if `condition`, else `no`, for terms of any type.
    pub fn select(&mut self, condition: Term, yes: Term, no: Term) -> Term {
        match (condition, yes, no) {
            (Term::TRUE, ..) => return yes,
            (Term::FALSE, ..) => return no,
            (_, Term::TRUE, Term::FALSE) => return condition,
            _ if yes == no => return yes,
            _ => {}
        }
        let key = [condition, yes, no];
        if let Some(&known) = self.choices.get(&key) {
            return known;
        }
        assert!(self.ty(condition) == Type::Bool && self.ty(yes) == self.ty(no));
        self.spend(0);
        let chosen = if self.ty(yes) == Type::Bool {
            let atom = key.map(|it| self.top_atom(it)).into_iter().fold(Term::FALSE, Term::max);
            let [condition, yes, no] = key.map(|it| self.cases(it, atom));
            let cases = [0, 1].map(|case| self.select(condition[case], yes[case], no[case]));
            self.decide(atom, cases)
        } else {
            self.select_other(condition, yes, no)
        };
        self.choices.insert(key, chosen);
        chosen
    }

    fn select_other(&mut self, condition: Term, yes: Term, no: Term) -> Term {
        let opposite = self.not(condition);
        for (taken, arm, other) in [(condition, yes, no), (opposite, no, yes)] {
            let Some([inner, first, second]) = self.as_select(arm) else { continue };
            let not_inner = self.not(inner);
            for (inner, kept, dropped) in [(inner, first, second), (not_inner, second, first)] {
                let both = self.and(taken, inner);
                if both == taken || dropped == other {
                    return self.select(both, kept, other);
                }
            }
        }
        // Of a condition and its opposite, take the one that is false when all atoms are.
        let mut lowest = condition;
        while self[lowest].kind == Kind::Decide {
            lowest = self[lowest].args[2];
        }
        let args = if lowest == Term::TRUE { [opposite, no, yes] } else { [condition, yes, no] };
        self.node(Kind::Select, self.ty(yes), &args)
    }

    pub fn as_select(&self, term: Term) -> Option<[Term; 3]> {
        let node = &self[term];
        (node.kind == Kind::Select).then(|| [node.args[0], node.args[1], node.args[2]])
    }

    pub fn select_scalar(&mut self, condition: Term, yes: Scalar, no: Scalar) -> Scalar {
        let [bits, object] = Part::BOTH.map(|it| self.select(condition, yes.part(it), no.part(it)));
        Scalar { bits, object }
    }

    pub fn not(&mut self, a: Term) -> Term {
        self.select(a, Term::FALSE, Term::TRUE)
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        if a == b { a } else { self.select(a.min(b), a.max(b), Term::FALSE) }
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        if a == b { a } else { self.select(a.min(b), Term::TRUE, a.max(b)) }
    }

    pub fn all(&mut self, booleans: impl IntoIterator<Item = Term>) -> Term {
        booleans.into_iter().fold(Term::TRUE, |all, it| self.and(all, it))
    }

    pub fn and_not(&mut self, a: Term, b: Term) -> Term {
        self.select(b, Term::FALSE, a)
    }

    pub fn implication(&mut self, premise: Term, conclusion: Term) -> Term {
        self.select(premise, conclusion, Term::TRUE)
    }

    /// Whether the implication holds whatever the atoms mean.
    pub fn entails(&mut self, premise: Term, conclusion: Term) -> bool {
        premise == conclusion || self.implication(premise, conclusion) == Term::TRUE
    }

    /// An atom with the value of `boolean`.
    pub(super) fn seal(&mut self, boolean: Term) -> Term {
        let is_simple = self[boolean].kind != Kind::Decide;
        if is_simple { boolean } else { self.node(Kind::Sealed, Type::Bool, &[boolean]) }
    }

    /// A boolean that equals `boolean` wherever `care` holds, and no longer tests what `care`
    /// settles: Coudert and Madre's generalised cofactor. It keeps partitions as partitions.
    pub fn given(&mut self, boolean: Term, care: Term) -> Term {
        if boolean <= Term::TRUE || care <= Term::TRUE {
            return boolean;
        }
        if boolean == care {
            return Term::TRUE;
        }
        if let Some(&known) = self.cofactors.get(&[boolean, care]) {
            return known;
        }
        self.spend(0);
        let atom = self.top_atom(boolean).max(self.top_atom(care));
        let [yes, no] = self.cases(boolean, atom);
        let result = match self.cases(care, atom) {
            [care, Term::FALSE] => self.given(yes, care),
            [Term::FALSE, care] => self.given(no, care),
            [if_yes, if_no] => {
                let cases = [self.given(yes, if_yes), self.given(no, if_no)];
                self.decide(atom, cases)
            }
        };
        self.cofactors.insert([boolean, care], result);
        result
    }

    /// The strongest consequence of `boolean` that tests only the atoms that `keeps` picks.
    pub(crate) fn project(
        &mut self,
        boolean: Term,
        keeps: &impl Fn(Term) -> bool,
        done: &mut FxHashMap<Term, Term>,
    ) -> Term {
        if boolean <= Term::TRUE {
            return boolean;
        }
        if let Some(&known) = done.get(&boolean) {
            return known;
        }
        let atom = self.top_atom(boolean);
        let cases = self.cases(boolean, atom).map(|case| self.project(case, keeps, done));
        let result =
            if keeps(atom) { self.decide(atom, cases) } else { self.or(cases[0], cases[1]) };
        done.insert(boolean, result);
        result
    }

    /// The atoms that a boolean tests, oldest first.
    pub fn atoms(&self, boolean: Term) -> Vec<Term> {
        let is_atom = |term: Term| self[term].kind != Kind::Decide;
        let mut atoms = self.cone([boolean], is_atom);
        atoms.retain(|&term| term > Term::TRUE && is_atom(term));
        atoms
    }
}
