//! Loads, stores, fills and copies, with every way in which they can fault.

use super::state::Run;
use super::trail::Role;
use super::{Machine, OUTSIDE, Side, Stuck};
use crate::validate::flat::Targets;
use crate::validate::term::{Cell, Opaque, Scalar, Term};
use rxc::ir::{BlockCopy, Op, Type, Value};

/// A fill of up to this many cells is as many stores, as a pass would write it.
const MOST_STORES: u32 = 16;
/// No object is larger, so offsets inside one do not wrap.
const MOST_BYTES: i64 = i32::MAX as i64;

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
        self.route(side, self.flat(side).pointers.of(value), address, Term::TRUE, &mut routes);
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
        let (terms, flat) = (&mut self.solver.terms, self.flats[side as usize]);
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
        if !self.foreign_objects.contains(&address.object) {
            let slots = flat.pointers.slots(targets);
            regions.extend(slots.map(|slot| self.objects.slots[side as usize][slot.index()]));
            regions.sort_unstable();
        }
        if regions.is_empty() || flat.pointers.is_partly_outside(targets, true) {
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
        run: &Run,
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
                    let size = terms.apply(Opaque::Size, terms.xlen.word(), &[at.object]);
                    let end = terms.plus(at.bits, bytes);
                    conditions.push(terms.compare(Op::Ule, end, size));
                    let [wide, narrow] =
                        [8, 4].map(|it| terms.apply(Opaque::Aligned(it), Type::Bool, &[at.object]));
                    conditions.push(match align {
                        8 => terms.and(wide, narrow),
                        4 => narrow,
                        _ => Term::TRUE,
                    });
                }
            }
            let guard = terms.and(run.state.guard, route.condition);
            for condition in conditions {
                self.require(
                    run.side,
                    guard,
                    condition,
                    "every access is aligned and inside its object",
                );
            }
        }
        routes
    }

    fn write_access(
        &mut self,
        run: &Run,
        place: (Value, i64),
        bytes: i64,
        align: u32,
    ) -> Vec<Route> {
        let routes = self.access(run, place, bytes, align);
        for route in routes.iter().filter(|route| route.region == OUTSIDE) {
            let terms = &mut self.solver.terms;
            let is_writable = terms.apply(Opaque::Writable, Type::Bool, &[route.address.object]);
            let guard = terms.and(run.state.guard, route.condition);
            self.require(run.side, guard, is_writable, "no constant is written");
        }
        routes
    }

    pub(super) fn load(&mut self, run: &Run, address: Value, offset: i64, ty: Type) -> Scalar {
        let size = ty.size(self.solver.terms.xlen);
        let routes = self.access(run, (address, offset), size.into(), size);
        self.read(run, &routes, 0, ty)
    }

    fn read(&mut self, run: &Run, routes: &[Route], offset: u32, ty: Type) -> Scalar {
        let mut value = None;
        for route in routes.iter().rev() {
            let cell = self.cell(route, offset, ty);
            let terms = &mut self.solver.terms;
            let content = terms.read(memory_of(run, route), cell);
            let own = content.value;
            value =
                Some(value.map_or(own, |other| terms.select_scalar(route.condition, own, other)));
            let guard = terms.and(run.state.guard, route.condition);
            self.require(
                run.side,
                guard,
                content.intact,
                "every cell that is read has been written",
            );
        }
        value.expect("an address has a route")
    }

    fn cell(&mut self, route: &Route, offset: u32, ty: Type) -> Cell {
        let bits = self.solver.terms.plus(route.address.bits, offset);
        let cell = Cell { address: Scalar { bits, ..route.address }, ty };
        if self.is_surveying && !route.is_constant {
            self.cells.push((route.region, cell));
        }
        cell
    }

    pub(super) fn fill(
        &mut self,
        run: &mut Run,
        address: Value,
        offset: i64,
        value: Value,
        count: u32,
    ) {
        let ty = self.flat(run.side).function.ty(value);
        let (size, mut value) = (ty.size(self.solver.terms.xlen), self.value(run, value));
        value.bits = self.follow_term(run.side, run.state.guard, Role::Stored, value.bits);
        let (runs, length) = if count <= MOST_STORES { (count, 1) } else { (1, count) };
        for route in
            self.write_access(run, (address, offset), i64::from(size) * i64::from(count), size)
        {
            let mut memory = run.state.memory[route.region];
            for nth in 0..runs {
                let cell = self.cell(&route, nth * size, ty);
                memory = self.solver.terms.write(memory, cell, length, value);
            }
            self.update(run, &route, memory);
        }
    }

    fn update(&mut self, run: &mut Run, route: &Route, memory: Term) {
        let old = &mut run.state.memory[route.region];
        *old = self.solver.terms.select(route.condition, memory, *old);
    }

    pub(super) fn copy(&mut self, run: &mut Run, copy: &BlockCopy) {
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
                        copy.size,
                        copy.align,
                    ),
                };
                memory = self.solver.terms.select(from.condition, copied, memory);
            }
            let xlen = self.solver.terms.xlen;
            if (1..copy.size).contains(&copy.cells.iter().map(|cell| cell.ty.size(xlen)).sum()) {
                memory = self.solver.terms.erase(memory, to.address, copy.size);
            }
            for (listed, &value) in copy.cells.iter().zip(&values) {
                let cell = self.cell(to, listed.offset, listed.ty);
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

    fn require_apart(&mut self, run: &Run, [to, from]: [&Route; 2], size: u32) {
        let terms = &mut self.solver.terms;
        let distance = terms.subtract(to.address.bits, from.address.bits);
        let (bytes, zero) = (terms.word(size), terms.word(0));
        let conditions = [
            terms.equals(to.address.object, from.address.object),
            terms.overlaps(distance, size, bytes, 0),
            terms.compare(Op::Ne, distance, zero),
        ];
        let collide = conditions.into_iter().fold(Term::TRUE, |all, it| terms.and(all, it));
        let guard = [to.condition, from.condition]
            .into_iter()
            .fold(run.state.guard, |all, it| terms.and(all, it));
        let are_apart = terms.not(collide);
        self.require(run.side, guard, are_apart, "no copy overlaps itself");
    }

    pub(super) fn same_address(&mut self, run: &Run, args: [Value; 2]) -> Result<Term, Stuck> {
        const MEANING: &str = "compared addresses are in one object";
        let [a, b] = args.map(|arg| self.value(run, arg));
        let same_object = self.solver.terms.equals(a.object, b.object);
        self.require(run.side, run.state.guard, same_object, MEANING);
        // Equal texts and equal constants share a number without being one object.
        for route in self.routes(run.side, args[0], a) {
            if route.region != OUTSIDE || run.side == Side::Before {
                continue;
            }
            if self.objects.has_twins {
                return Err(Stuck::Unsupported(
                    "addresses are compared among equal constants".into(),
                ));
            }
            let terms = &mut self.solver.terms;
            let (size, zero) = (
                terms.apply(Opaque::Size, terms.xlen.word(), &[route.address.object]),
                terms.word(0),
            );
            let (guard, has_bytes) =
                (terms.and(run.state.guard, route.condition), terms.compare(Op::Ne, size, zero));
            let is_null = terms.equals(route.address.object, Term::NO_OBJECT);
            let is_distinct = terms.or(has_bytes, is_null);
            self.require(run.side, guard, is_distinct, MEANING);
        }
        Ok(self.solver.terms.equals(a.bits, b.bits))
    }
}

fn memory_of(run: &Run, route: &Route) -> Term {
    if route.is_constant { Term::CONSTANTS } else { run.state.memory[route.region] }
}
