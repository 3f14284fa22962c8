//! Loads, stores, fills, copies and the lives of objects, with every way in which they can fault.

use super::{Activity, Machine, OUTSIDE, Role};
use crate::Side;
use crate::code::Targets;
use crate::term::{Cell, Scalar, Term};
use rxc::ir::{BlockCopy, Op, Type, Value};

/// A fill of up to this many cells is as many stores, as a pass would write it.
const MOST_STORES: u32 = 16;
/// No object is larger, so offsets inside one do not wrap.
pub(super) const MOST_BYTES: i64 = i32::MAX as i64;

pub(super) const INSIDE: &str = "every access is aligned and inside its object";

/// One region that an address may point into.
#[derive(Clone, Copy)]
pub(super) struct Route {
    pub condition: Term,
    pub region: usize,
    /// Within the region. The objects of slots are left out, so that equal contents are equal terms.
    address: Scalar,
    /// Whether the object is known to be a constant.
    pub is_constant: bool,
}

impl Machine<'_> {
    /// The conditions exclude each other, and one holds.
    pub(super) fn routes(&mut self, side: Side, value: Value, address: Scalar) -> Vec<Route> {
        let mut routes = Vec::new();
        self.route(side, self.body(side).pointers.of(value), address, Term::TRUE, &mut routes);
        routes
    }

    fn route(
        &mut self,
        side: Side,
        targets: &Targets,
        address: Scalar,
        when: Term,
        routes: &mut Vec<Route>,
    ) {
        let (body, terms) = (self.body(side), &mut self.solver.terms);
        let to = |region: usize, condition: Term, is_constant: bool| {
            let object = if region == OUTSIDE { address.object } else { Term::NO_OBJECT };
            Route { condition, region, address: Scalar { object, ..address }, is_constant }
        };
        if when == Term::FALSE {
            return;
        }
        if let Some(number) = terms.as_constant(address.object) {
            return routes.push(to(-number.min(0) as usize, when, number >= 0));
        }
        if let Some([condition, yes, no]) =
            terms.as_select(address.object).filter(|_| routes.len() < 16)
        {
            let cases = [(terms.and(when, condition), yes), (terms.and_not(when, condition), no)];
            for (when, object) in cases {
                let bits = self.solver.narrow(when, address.bits);
                self.route(side, targets, Scalar { bits, object }, when, routes);
            }
            return;
        }
        let mut regions = Vec::new();
        if !self.foreign_objects.contains(&address.object)
            && !self.new_objects.contains(&address.object)
        {
            let slots = body.pointers.slots(targets);
            regions.extend(slots.map(|slot| self.objects.region(side, slot)));
            regions.sort_unstable();
        }
        if regions.is_empty() || body.pointers.is_partly_outside(targets, true) {
            regions.push(OUTSIDE);
        }
        let (last, mut rest) = (regions.len() - 1, when);
        for (nth, region) in regions.into_iter().enumerate() {
            let object = terms.constant(Type::I32, -(region as i64));
            let is_this =
                if nth == last { Term::TRUE } else { terms.equals(address.object, object) };
            routes.push(to(region, terms.and(rest, is_this), false));
            rest = terms.and_not(rest, is_this);
        }
    }

    /// The routes of an access, which is required to be aligned and inside its object.
    fn access(
        &mut self,
        run: &Activity,
        (value, offset): (Value, i64),
        bytes: i64,
        align: u32,
    ) -> Vec<Route> {
        let mut address = self.value(run, value);
        address.bits = self.solver.terms.plus(address.bits, offset);
        let routes = self.routes(run.side, value, address);
        for route in &routes {
            let (terms, at) = (&mut self.solver.terms, route.address);
            let mut conditions = vec![terms.is_multiple(at.bits, align)];
            let size = self.objects.size(route.region).map_or(MOST_BYTES, i64::from);
            let last = terms.word(size - bytes);
            conditions.push(if size < bytes {
                Term::FALSE
            } else {
                terms.compare(Op::Ule, at.bits, last)
            });
            match self.objects.regions[route.region] {
                Some(slot) => conditions.push(Term::from(align <= slot.align)),
                None => {
                    let (size, end) = (terms.size_of(at.object), terms.plus(at.bits, bytes));
                    conditions.push(terms.compare(Op::Ule, end, size));
                    conditions.push(terms.is_aligned(at.object, align));
                }
            }
            for condition in conditions {
                self.require(run, route.condition, condition, INSIDE);
            }
        }
        routes
    }

    fn write_access(
        &mut self,
        run: &Activity,
        place: (Value, i64),
        bytes: i64,
        align: u32,
    ) -> Vec<Route> {
        let routes = self.access(run, place, bytes, align);
        for route in routes.iter().filter(|route| route.region == OUTSIDE) {
            let is_writable = self.solver.terms.is_writable(route.address.object);
            self.require(run, route.condition, is_writable, "no constant is written");
        }
        routes
    }

    pub(super) fn load(
        &mut self,
        run: &mut Activity,
        address: Value,
        offset: i64,
        ty: Type,
    ) -> Scalar {
        let size = ty.size(self.solver.terms.xlen());
        let routes = self.access(run, (address, offset), size.into(), size);
        self.read(run, &routes, 0, ty)
    }

    fn read(&mut self, run: &mut Activity, routes: &[Route], offset: u32, ty: Type) -> Scalar {
        let mut value = None;
        for route in routes.iter().rev() {
            let cell = self.cell(run, route, offset, ty);
            let terms = &mut self.solver.terms;
            let content = terms.read(memory_of(run, route), cell);
            let own = content.value;
            value =
                Some(value.map_or(own, |other| terms.select_scalar(route.condition, own, other)));
            self.require(
                run,
                route.condition,
                content.intact,
                "every cell that is read has been written",
            );
        }
        value.expect("an address has a route")
    }

    fn cell(&mut self, run: &mut Activity, route: &Route, offset: u32, ty: Type) -> Cell {
        let bits = self.solver.terms.plus(route.address.bits, offset);
        let cell = Cell { address: Scalar { bits, ..route.address }, ty };
        if self.is_sketch && !route.is_constant {
            run.stepped.cells.push((route.region, cell));
        }
        cell
    }

    pub(super) fn fill(
        &mut self,
        run: &mut Activity,
        address: Value,
        offset: i64,
        value: Value,
        count: u32,
    ) {
        let ty = self.body(run.side).function().ty(value);
        let (size, mut value) = (ty.size(self.solver.terms.xlen()), self.value(run, value));
        value.bits = self.follow(run, Role::Stored, value.bits);
        let (runs, length) = if count <= MOST_STORES { (count, 1) } else { (1, count) };
        for route in
            self.write_access(run, (address, offset), i64::from(size) * i64::from(count), size)
        {
            let mut memory = run.state.memory[route.region];
            for nth in 0..runs {
                let cell = self.cell(run, &route, nth * size, ty);
                memory = self.solver.terms.write(memory, cell, length, value);
            }
            self.update(run, &route, memory);
        }
    }

    fn update(&mut self, run: &mut Activity, route: &Route, memory: Term) {
        let old = &mut run.state.memory[route.region];
        *old = self.solver.terms.select(route.condition, memory, *old);
    }

    pub(super) fn copy(&mut self, run: &mut Activity, copy: &BlockCopy) {
        let sources = self.access(run, (copy.from, 0), copy.size.into(), copy.align);
        let destinations = self.write_access(run, (copy.to, 0), copy.size.into(), copy.align);
        for (to, from) in
            destinations.iter().flat_map(|to| sources.iter().map(move |from| (to, from)))
        {
            if to.region == from.region {
                self.require_apart(run, [to, from], copy.size);
            }
        }
        let values: Vec<Scalar> =
            copy.cells.iter().map(|cell| self.read(run, &sources, cell.offset, cell.ty)).collect();
        let bytes = self.solver.terms.word(copy.size);
        let source_memories: Vec<Term> = sources.iter().map(|from| memory_of(run, from)).collect();
        for to in &destinations {
            let old = run.state.memory[to.region];
            let mut memory = old;
            for (from, &source) in
                sources.iter().zip(&source_memories).filter(|_| values.is_empty())
            {
                let copied = match self.is_whole_slot(to, copy) && self.is_whole_slot(from, copy) {
                    true => source,
                    false => self.solver.terms.copy(
                        (old, to.address),
                        (source, from.address),
                        bytes,
                        copy.align,
                    ),
                };
                memory = self.solver.terms.select(from.condition, copied, memory);
            }
            let xlen = self.solver.terms.xlen();
            if (1..copy.size).contains(&copy.cells.iter().map(|cell| cell.ty.size(xlen)).sum()) {
                memory = self.solver.terms.erase(memory, to.address, copy.size);
            }
            for (listed, &value) in copy.cells.iter().zip(&values) {
                let cell = self.cell(run, to, listed.offset, listed.ty);
                memory = self.solver.terms.write(memory, cell, 1, value);
            }
            self.update(run, to, memory);
        }
    }

    /// Whether the copy covers the slot, and is aligned for every cell that the slot can hold.
    fn is_whole_slot(&self, route: &Route, copy: &BlockCopy) -> bool {
        let slot = self.objects.regions[route.region];
        slot.is_some_and(|slot| slot.size == copy.size && slot.align <= copy.align)
    }

    fn require_apart(&mut self, run: &Activity, [to, from]: [&Route; 2], size: u32) {
        let terms = &mut self.solver.terms;
        let distance = terms.subtract(to.address.bits, from.address.bits);
        let (bytes, zero) = (terms.word(size), terms.word(0));
        let conditions = [
            terms.equals(to.address.object, from.address.object),
            terms.overlaps(distance, size, bytes, 0),
            terms.compare(Op::Ne, distance, zero),
        ];
        let (collide, when) = (terms.all(conditions), terms.and(to.condition, from.condition));
        let are_apart = terms.not(collide);
        self.require(run, when, are_apart, "no copy overlaps itself");
    }

    pub(super) fn forget(&mut self, run: &mut Activity, value: Value) {
        let address = self.value(run, value);
        for route in self.routes(run.side, value, address).iter().filter(|it| !it.is_constant) {
            let (terms, mut memory) = (&mut self.solver.terms, Term::UNWRITTEN);
            if route.region == OUTSIDE {
                let start = Scalar { bits: terms.word(0), ..route.address };
                memory = terms.erase(run.state.memory[OUTSIDE], start, MOST_BYTES as u32 + 1);
            }
            self.update(run, route, memory);
        }
    }

    pub(super) fn require_alive(&mut self, run: &Activity, value: Value) {
        let address = self.value(run, value);
        let routes = self.routes(run.side, value, address);
        for route in routes.iter().filter(|it| it.region == OUTSIDE && !it.is_constant) {
            let sign = self.solver.terms.sign_of_life(route.address.object);
            let is_alive = self.solver.terms.read(run.state.memory[OUTSIDE], sign).intact;
            self.require(
                run,
                route.condition,
                is_alive,
                "no reference is used once its target is gone",
            );
        }
    }
}

fn memory_of(run: &Activity, route: &Route) -> Term {
    if route.is_constant { Term::CONSTANTS } else { run.state.memory[route.region] }
}
