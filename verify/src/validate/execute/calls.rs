//! Calls that are not inlined. Each is an unknown function of its arguments, of the regions that the
//! callee can touch and, if it does input or output, of the world.
//!
//! Both sides use the same functions. For a callee that has changed, that is right once it has
//! been proved, and only if the old callee would not fault: a duty of the new side.

use super::state::Run;
use super::trail::Invocation;
use super::{Arrival, BuiltinCall, Frontier, Machine, OUTSIDE, Side, State};
use crate::validate::flat::Effects;
use crate::validate::solve::{Effort, Refinement};
use crate::validate::term::{MEMORY, Opaque, Scalar, Term};
use rxc::ir::{Builtin, Call, Callee, Op, Type, Value};
use std::collections::BTreeMap;

impl Machine<'_> {
    pub(super) fn call(
        &mut self,
        run: &mut Run,
        inst: Value,
        call: &Call,
        frontier: &mut Frontier,
    ) {
        let (flat, side, guard) = (self.flat(run.side), run.side, run.state.guard);
        let effects = self.callees.of(flat.module, call.callee);
        let mut invocation = self.invocation(run, call, effects);
        if !self.is_surveying {
            invocation = self.follow_call(run, invocation);
        }
        let term = invocation.call;
        if let (Callee::Builtin(builtin), Side::Before) = (call.callee, side) {
            self.builtin_calls.push(BuiltinCall { builtin, guard, call: term });
        }
        // Input and output need no duty of their own: the worlds will be shown equal.
        if !matches!(call.callee, Callee::Builtin(builtin) if builtin.is_observable()) {
            let succeeds = self.solver.terms.apply(Opaque::Succeeds, Type::Bool, &[term]);
            self.require(side, guard, succeeds, "every call is one that the old function makes");
        }
        let terms = &mut self.solver.terms;
        for (nth, result) in (0..).zip([inst].into_iter().chain(call.second)) {
            if flat.function.ty(result) != Type::Void {
                let value = terms.scalar(flat.function.ty(result), |terms, ty, part| {
                    terms.apply(Opaque::Result(nth, part), ty, &[term])
                });
                run.values.insert(result, value);
            }
        }
        for (&region, _) in invocation.regions.iter().filter(|(_, (_, is_written))| *is_written) {
            run.state.memory[region] =
                terms.apply(Opaque::MemoryAfter(region as u32), MEMORY, &[term]);
        }
        if call.callee == Callee::Builtin(Builtin::Allocate) {
            self.allocate(run, inst, call, term);
        }
        let terms = &mut self.solver.terms;
        if effects.is_ordered {
            run.state.world = term;
        }
        if effects.may_exit {
            let exits = match call.callee {
                Callee::Builtin(_) => Term::TRUE,
                Callee::Function(_) => terms.apply(Opaque::Exits, Type::Bool, &[term]),
            };
            let (values, memory) = Default::default();
            frontier.add(
                Arrival::Exit,
                State { guard: terms.and(guard, exits), values, memory, world: term },
            );
            run.state.guard = terms.and_not(guard, exits);
        }
    }

    /// An allocation changes only its new object. That it differs from all others is not used.
    fn allocate(&mut self, run: &mut Run, inst: Value, call: &Call, term: Term) {
        let [size, kept] = [0, 2].map(|nth| self.value(run, call.args[nth]).bits);
        let terms = &mut self.solver.terms;
        let address = Scalar { bits: terms.word(0), object: run.values[&inst].object };
        let contents = match terms.as_constant(kept) {
            Some(0) => Term::UNWRITTEN,
            _ => terms.apply(Opaque::MemoryAfter(OUTSIDE as u32), MEMORY, &[term]),
        };
        let memory = &mut run.state.memory[OUTSIDE];
        *memory = terms.copy(
            (*memory, address),
            (contents, address),
            i32::MAX as u32,
            terms.xlen.bytes(),
        );
        run.values.insert(inst, address);
        let own_size = terms.apply(Opaque::Size, terms.xlen.word(), &[address.object]);
        let properties =
            [Opaque::Writable, Opaque::Aligned(4), Opaque::Aligned(terms.xlen.bytes())];
        let facts = properties.map(|it| terms.apply(it, Type::Bool, &[address.object]));
        for fact in facts
            .into_iter()
            .chain([terms.equals(own_size, size)])
            .filter(|_| run.side == Side::Before)
        {
            self.solver.assume(run.state.guard, fact);
        }
    }

    fn invocation(&mut self, run: &Run, call: &Call, effects: &Effects) -> Invocation {
        let flat = self.flat(run.side);
        let mut args: Vec<Scalar> = call.args.iter().map(|&arg| self.value(run, arg)).collect();
        let callee = match call.callee {
            Callee::Builtin(builtin) => builtin as u32,
            Callee::Function(id) => {
                let fresh = (Builtin::ALL.len() + self.callee_numbers.len()) as u32;
                *self.callee_numbers.entry(&flat.module.functions[id].name).or_insert(fresh)
            }
        };
        if call.callee == Callee::Builtin(Builtin::Exit) {
            let low_byte = self.solver.terms.constant(Type::I32, 0xff);
            args[0].bits = self.solver.terms.operate(Op::And, Type::I32, &[args[0].bits, low_byte]);
        }
        let mut regions = BTreeMap::new();
        for (footprint, is_written) in [(&effects.touches, false), (&effects.writes, true)] {
            let mut touched = Vec::new();
            for nth in footprint.parameters.ones() {
                let routes = self.routes(run.side, call.args[nth], args[nth]);
                touched.extend(routes.iter().filter(|it| !it.is_constant).map(|it| it.region));
            }
            if footprint.deep && call.callee != Callee::Builtin(Builtin::Allocate) {
                let targets = flat.pointers.below(&call.args, effects);
                let slots = flat.pointers.slots(&targets);
                touched
                    .extend(slots.map(|slot| self.objects.slots[run.side as usize][slot.index()]));
                touched.extend(flat.pointers.is_partly_outside(&targets, false).then_some(OUTSIDE));
            }
            regions.extend(touched.into_iter().map(|it| (it, (run.state.memory[it], is_written))));
        }
        let mut operands: Vec<Term> =
            effects.is_ordered.then_some(run.state.world).into_iter().collect();
        for (arg, &value) in args.iter().zip(&call.args) {
            operands.push(arg.bits);
            operands.extend((flat.function.ty(value) == Type::Ptr).then_some(arg.object));
        }
        let mut all = operands.clone();
        for (&region, &(memory, _)) in &regions {
            all.extend([self.solver.terms.constant(Type::I32, region as i64), memory]);
        }
        let call = self.solver.terms.apply(Opaque::Call(callee), Type::I32, &all);
        Invocation { callee, guard: run.state.guard, call, operands, regions }
    }

    /// Whether a call of the new function sees all that a call of the old one saw.
    pub(super) fn repeats(
        &mut self,
        run: &Run,
        new: &Invocation,
        old: &Invocation,
        effort: Effort,
    ) -> bool {
        let mut operands = old.operands.iter().zip(&new.operands);
        operands.all(|(&a, &b)| self.solver.equal(new.guard, a, b, effort))
            && old.regions.iter().all(|(&region, &(before, _))| {
                let (after, size) = (run.state.memory[region], self.objects.size(region));
                self.solver
                    .refines(new.guard, Refinement { before, after, size, except: &[] }, effort)
                    .is_ok()
            })
    }
}
