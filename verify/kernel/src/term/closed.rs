//! Terms that say what a whole loop does: a recurrence, and a memory that is given cell by cell.
//!
//! Each holds a *pattern*: a term over numbered parameters, with no symbol in it. The symbols that
//! it was made with are its operands, so it is one term wherever it is made, and substitution never
//! has to look inside.

use super::{Cell, Content, Epoch, Images, Kind, MEMORY, Opaque, Part, Scalar, Term, Terms};
use rxc::ir::{Op, Type};

impl Terms {
    /// The bodies as patterns whose first parameters are `bound`, and what the others stand for.
    fn lift<const N: usize>(
        &mut self,
        bodies: [Term; N],
        bound: &[Term],
    ) -> ([Term; N], Vec<Term>) {
        let mut captured = self.cone(bodies, |_| false);
        captured.retain(|it| {
            matches!(self[*it].kind, Kind::Symbol(_) | Kind::Parameter(_)) && !bound.contains(it)
        });
        let parameter =
            |(nth, &it): (u32, &Term)| (it, self.node(Kind::Parameter(nth), self.ty(it), &[]));
        let mut images: Images = (0..).zip(bound.iter().chain(&captured)).map(parameter).collect();
        (bodies.map(|body| self.substitute(body, Epoch(0), &mut images)), captured)
    }

    fn instantiate<const N: usize>(&mut self, patterns: [Term; N], args: &[Term]) -> [Term; N] {
        let parameter =
            |(nth, &it): (u32, &Term)| (self.node(Kind::Parameter(nth), self.ty(it), &[]), it);
        let mut images: Images = (0..).zip(args).map(parameter).collect();
        patterns.map(|pattern| self.substitute(pattern, Epoch(0), &mut images))
    }

    /// What `first` has become after `count` laps, if the lap numbered `count` takes the symbol
    /// `value` to `next`. The count is a symbol too, and unsigned.
    pub fn recurrence(&mut self, first: Term, [value, count]: [Term; 2], next: Term) -> Term {
        let ty = self.ty(first);
        assert!(
            ty != MEMORY
                && [value, next].iter().all(|&it| self.ty(it) == ty)
                && self.ty(count).is_int()
        );
        let ([step], captured) = self.lift([next], &[value, count]);
        self.apply(Opaque::Recurrence(step), ty, &[&[first, count], &captured[..]].concat())
    }

    /// The same recurrence after another count.
    pub fn recurrence_at(&mut self, term: Term, count: Term) -> Option<Term> {
        let (Kind::Apply(recurrence @ Opaque::Recurrence(_)), mut args) =
            (self[term].kind.clone(), self[term].args.clone())
        else {
            return None;
        };
        let is_alike = self.ty(std::mem::replace(&mut args[1], count)) == self.ty(count);
        is_alike.then(|| self.apply(recurrence, self.ty(term), &args))
    }

    /// A recurrence as one lap after the one before, and the condition that there is one before.
    pub(crate) fn unfolded(&mut self, term: Term) -> Option<[Term; 2]> {
        let Kind::Apply(Opaque::Recurrence(step)) = self[term].kind else { return None };
        let (mut args, count) = (self[term].args.clone(), self[term].args[1]);
        args[1] = self.plus(count, -1);
        args[0] = self.recurrence_at(term, args[1])?;
        let ([next], zero) = (self.instantiate([step], &args), self.constant(self.ty(count), 0));
        Some([next, self.compare(Op::Ne, count, zero)])
    }

    /// The memory in which an object has a cell of some type with `value`, at each aligned offset
    /// `when` something holds. The offset of `cell` is a symbol, which those two are stated in.
    pub fn table(&mut self, memory: Term, cell: Cell, when: Term, value: Scalar) -> Term {
        let types =
            [memory, cell.address.bits, when, value.bits, value.object].map(|it| Some(self.ty(it)));
        assert_eq!(
            types,
            [
                Some(MEMORY),
                Some(self.xlen.word()),
                Some(Type::Bool),
                self.part_type(cell.ty, Part::Bits),
                Some(Type::I32)
            ]
        );
        let (patterns, captured) =
            self.lift([when, value.bits, value.object], &[cell.address.bits]);
        self.node(
            Kind::Table(cell.ty, patterns),
            MEMORY,
            &[&[memory, cell.address.object], &captured[..]].concat(),
        )
    }

    /// What a table was made of, with this offset.
    pub fn as_table(&mut self, memory: Term, offset: Term) -> Option<(Term, Cell, Term, Scalar)> {
        let (&Kind::Table(ty, patterns), args) = (&self[memory].kind, self[memory].args.clone())
        else {
            return None;
        };
        let [when, bits, object] = self.instantiate(patterns, &[&[offset], &args[2..]].concat());
        Some((
            args[0],
            Cell { address: Scalar { bits: offset, object: args[1] }, ty },
            when,
            Scalar { bits, object },
        ))
    }

    pub(super) fn read_table(&mut self, memory: Term, cell: Cell, is_exact: bool) -> Content {
        let (&Kind::Table(ty, patterns), args) = (&self[memory].kind, self[memory].args.clone())
        else {
            unreachable!("the caller has seen a table")
        };
        let (older, same_object) =
            (self.read_with(args[0], cell, is_exact), self.equals(args[1], cell.address.object));
        let at = |terms: &mut Terms, offset| {
            terms.instantiate(patterns, &[&[offset], &args[2..]].concat())
        };
        if ty == cell.ty {
            let [when, bits, object] = at(self, cell.address.bits);
            let (touches, value) = (self.and(same_object, when), Scalar { bits, object });
            return self.select_content(
                touches,
                [Content { intact: Term::TRUE, value }, older],
                is_exact,
            );
        }
        let (size, grain) = (cell.ty.size(self.xlen), ty.size(self.xlen));
        let mask = self.word(if size < grain { -i64::from(grain) } else { -1 });
        let (first, mut touches) =
            (self.operate(Op::And, self.xlen.word(), &[cell.address.bits, mask]), Term::FALSE);
        for piece in (0..size).step_by(grain as usize) {
            let offset = self.plus(first, piece);
            let [when, ..] = at(self, offset);
            touches = self.or(touches, when);
        }
        touches = self.and(same_object, touches);
        Content { intact: self.and_not(older.intact, touches), ..older }
    }
}
