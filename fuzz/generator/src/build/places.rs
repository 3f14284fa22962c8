//! Finds places: a variable, then fields, elements and dereferences down to a wanted type.

use super::{Access, Builder, Lock};
use crate::features::Feature;
use crate::model::{BinOp, Expr, Kind, Node, Ty, Var};

/// The types that a place may have. All are plain.
#[derive(Clone, Copy)]
pub(crate) enum Want {
    Exactly(Ty),
    Int,
    Array,
    Aggregate,
    /// A vector whose length can change.
    Vector,
    /// A struct or an enum.
    Nominal,
    Any,
}

impl Builder<'_> {
    fn accepts(&self, want: Want, ty: Ty) -> bool {
        let types = &self.module.types;
        match want {
            Want::Exactly(wanted) => ty == wanted,
            Want::Int => ty.is_int(),
            _ if !types.is_plain(ty) || ty == Ty::UNIT => false,
            Want::Array => types.as_array(ty).is_some(),
            Want::Aggregate => types.is_aggregate(ty),
            Want::Vector => types.vector(ty).is_some_and(|vector| vector.most > vector.least),
            Want::Nominal => types.is_nominal(ty),
            Want::Any => true,
        }
    }

    /// Whether a place of type `ty` is or holds what is wanted.
    fn reaches(&self, ty: Ty, want: Want, write: bool, writable: bool) -> bool {
        (writable || !write) && self.accepts(want, ty) || self.holds(ty, want, write, writable)
    }

    fn holds(&self, ty: Ty, want: Want, write: bool, writable: bool) -> bool {
        let types = &self.module.types;
        match types.kind(ty) {
            Kind::Primitive(_) | Kind::Enum { .. } => false,
            Kind::Struct => {
                types.fields(ty).iter().any(|&it| self.reaches(it, want, write, writable))
            }
            Kind::Array { element, .. } => self.reaches(element, want, write, writable),
            Kind::Ref { target, mutable } => {
                (mutable || !write) && self.reaches(target, want, write, true)
            }
        }
    }

    /// A place that allows `access`. Indices in it are expressions of height `depth`.
    pub fn place(&mut self, want: Want, access: Access, depth: u32) -> Option<Expr> {
        let count = self.scope.bindings.len();
        // Recent variables are likelier, which makes chains of dependent values.
        let start = self.choose.index(count) >> self.choose.below(3);
        let order = (start..count).chain(0..start).map(|age| count - 1 - age);
        let mut candidates = order.map(|index| self.scope.bindings[index].var);
        let var = candidates.find(|&var| self.offers(var, want, access))?;
        self.place_in(var, want, access, depth)
    }

    #[inline]
    fn offers(&self, var: Var, want: Want, access: Access) -> bool {
        let write = access == Access::Write;
        let writable = write && self.scope.binding(var).is_some_and(|binding| binding.writable);
        self.reaches(var.ty, want, write, writable) && self.permits(var, access)
    }

    /// As `place`, within one variable that is in scope.
    pub fn place_in(&mut self, var: Var, want: Want, access: Access, depth: u32) -> Option<Expr> {
        if !self.offers(var, want, access) {
            return None;
        }
        let binding = self.scope.binding_mut(var);
        binding.was_read = true;
        let writable = binding.writable;
        Some(self.descend(var.get(), want, access == Access::Write, writable, depth))
    }

    /// A wanted part of `whole`, which is plain and as writable as its user needs.
    pub fn part(&mut self, whole: Expr, want: Want, depth: u32) -> Option<Expr> {
        self.reaches(whole.ty, want, false, true)
            .then(|| self.descend(whole, want, false, true, depth))
    }

    /// Whether `whole` has a proper part of type `part`.
    pub fn contains(&self, whole: Ty, part: Ty) -> bool {
        self.holds(whole, Want::Exactly(part), false, true)
    }

    fn descend(
        &mut self,
        place: Expr,
        want: Want,
        write: bool,
        writable: bool,
        depth: u32,
    ) -> Expr {
        let ty = place.ty;
        let may_stop = (writable || !write) && self.accepts(want, ty);
        if may_stop && !(self.holds(ty, want, write, writable) && self.choose.chance(45)) {
            return place;
        }
        let (part, writable) = match self.module.types.kind(ty) {
            Kind::Array { length, .. } => {
                let index = self.index(length, depth);
                (self.element(place, index), writable)
            }
            Kind::Ref { .. } => (self.deref(place), true),
            _ => {
                let fields = self.module.types.fields(ty);
                let mut order = self.choose.rotation(fields.len());
                let field = order.find(|&field| self.reaches(fields[field], want, write, writable));
                (self.field(place, field.expect("some field has it")), writable)
            }
        };
        self.descend(part, want, write, writable, depth)
    }

    /// An index. One that varies may be out of range, and is repaired if it turns out to be.
    pub fn index(&mut self, length: u32, depth: u32) -> Expr {
        let index = match self.choose.below(10) {
            0..=2 => None,
            3..=6 => self.counter().map(|counter| match self.choose.below(6) {
                4 => counter.op_int(BinOp::Add, 1),
                5 => counter.op_int(BinOp::Mul, 2),
                _ => counter,
            }),
            _ if depth > 0 => {
                let ty = self.int_type();
                Some(self.value(ty, depth - 1))
            }
            _ => self.scalar_variable(|_| true),
        };
        match index.filter(Expr::varies) {
            Some(index) => index.cast(Ty::USIZE),
            None => Expr::literal(Ty::USIZE, self.choose.below(length).into()),
        }
    }

    /// The counter of a loop, likeliest an inner one, or the like.
    pub fn counter(&mut self) -> Option<Expr> {
        self.scalar_variable(|binding| binding.is_counter && binding.known.is_none())
    }

    fn scalar_variable(&mut self, test: fn(&super::scope::Binding) -> bool) -> Option<Expr> {
        let skipped = self.choose.pick(&[0, 0, 0, 1, 1, 2]);
        let bindings = self.scope.bindings.iter().rev();
        let usable = bindings.filter(|it| it.var.ty.is_int() && test(it));
        let usable = usable.filter(|binding| self.permits(binding.var, Access::Read));
        usable.take(skipped + 1).last().map(|binding| binding.var.get())
    }

    pub fn element(&self, array: Expr, index: Expr) -> Expr {
        let types = &self.module.types;
        let of_vector = types.vector(array.ty).map(|vector| vector.element);
        let element = of_vector.unwrap_or_else(|| types.as_array(array.ty).expect("an array").0);
        Expr::new(Node::Index, element, vec![array, index.cast(Ty::USIZE)])
    }

    pub fn field(&self, base: Expr, field: usize) -> Expr {
        Expr::new(Node::Field(field), self.module.types.fields(base.ty)[field], vec![base])
    }

    pub fn deref(&self, reference: Expr) -> Expr {
        let target = self.module.types.target(reference.ty).expect("a reference");
        Expr::new(Node::Deref, target, vec![reference])
    }

    /// Every field or element of an aggregate place.
    pub fn members(&self, place: &Expr) -> Vec<Expr> {
        let types = &self.module.types;
        let at = |index: u32| self.element(place.clone(), Expr::literal(Ty::USIZE, index.into()));
        match types.as_array(place.ty) {
            Some((_, length)) => (0..length).map(at).collect(),
            None => {
                (0..types.fields(place.ty).len()).map(|i| self.field(place.clone(), i)).collect()
            }
        }
    }

    /// Borrows a place or a temporary. The lock stays until the caller releases it.
    pub fn borrow(&mut self, place: Expr, mutable: bool) -> Expr {
        if let Some(var) = place.root() {
            self.scope.lock(var, if mutable { Lock::Exclusive } else { Lock::Shared });
        }
        let ty = self.module.types.reference(place.ty, mutable);
        Expr::new(Node::Borrow, ty, vec![place])
    }

    /// Finds a place and borrows it.
    pub fn borrow_some(&mut self, want: Want, mutable: bool, depth: u32) -> Option<Expr> {
        let place = self.place(want, if mutable { Access::Write } else { Access::Share }, depth)?;
        Some(self.borrow(place, mutable))
    }

    /// `place op= value`, in whichever form the program has.
    pub fn update(&mut self, place: Expr, op: BinOp, value: Expr) -> Expr {
        let spelled_out = place.is_simple() && self.choose.chance(20);
        if self.has(Feature::CompoundAssignment) && !spelled_out {
            Expr::statement(Node::Assign(Some(op)), vec![place, value])
        } else {
            place.clone().assign(place.op(op, value))
        }
    }
}
