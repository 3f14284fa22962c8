//! Putting terms in the place of symbols.

use super::{Cell, Epoch, Kind, Node, Opaque, Scalar, Term, Terms};
use rustc_hash::FxHashMap;

/// What stands for each of some terms.
pub type Images = FxHashMap<Term, Term>;

impl Terms {
    /// `term` with each key of `images` replaced. The keys must not predate `epoch`. The map also
    /// remembers the terms that have been worked out.
    pub fn substitute(&mut self, term: Term, epoch: Epoch, images: &mut Images) -> Term {
        if self.predates(term, epoch) {
            return term;
        }
        if let Some(&image) = images.get(&term) {
            assert_eq!(self.ty(image), self.ty(term));
            return image;
        }
        let Node { kind, ty, mut args } = self[term].clone();
        args.iter_mut().for_each(|arg| *arg = self.substitute(*arg, epoch, images));
        let cell = |ty| Cell { address: Scalar { object: args[1], bits: args[2] }, ty };
        let image = match kind {
            Kind::Sum(factors) => {
                let parts = args.iter().copied().zip(factors.iter().copied());
                self.sum(ty, parts, factors[args.len()])
            }
            Kind::Op(op) => self.operate(op, ty, &args),
            Kind::Decide | Kind::Select => self.select(args[0], args[1], args[2]),
            Kind::Sealed => self.seal(args[0]),
            Kind::Apply(Opaque::Intact(ty)) => self.read(args[0], cell(ty)).intact,
            Kind::Apply(Opaque::Holds(ty, part)) => {
                self.read_with(args[0], cell(ty), true).value.part(part)
            }
            Kind::Apply(function) => self.apply(function, ty, &args),
            kind => self.node(kind, ty, &args),
        };
        images.insert(term, image);
        image
    }
}
