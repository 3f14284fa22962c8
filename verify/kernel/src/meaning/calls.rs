//! Calls that are not inlined. Each is an unknown function of its arguments, of the regions that the
//! callee can touch and, if it does input or output, of the world.
//!
//! Both sides use the same functions. For a callee that has changed, that is right once it has
//! been proved, and only if the old callee would not fault: a duty of the new side.

use super::{Activity, Arrival, Machine, OUTSIDE, State};
use crate::Side;
use crate::code::Effects;
use crate::solver::{Effort, Memories};
use crate::term::{MEMORY, Opaque, Scalar, Term};
use rxc::ir::{Builtin, Call, Callee, Op, Type, Value};
use std::collections::BTreeMap;

/// All that one call depends on.
#[derive(Clone)]
pub struct Invocation {
    /// As the old module numbers it.
    callee: Callee,
    guard: Term,
    term: Term,
    /// The world if it matters, then the parts of the arguments.
    operands: Vec<Term>,
    /// The memory of each region that it can touch, and whether it can write there.
    regions: BTreeMap<usize, (Term, bool)>,
}

impl Invocation {
    pub fn callee(&self) -> Callee {
        self.callee
    }

    pub fn guard(&self) -> Term {
        self.guard
    }

    /// The term that stands for the call.
    pub fn term(&self) -> Term {
        self.term
    }
}

impl Machine<'_> {
    pub(super) fn call(&mut self, run: &mut Activity, inst: Value, call: &Call) {
        match call.callee {
            Callee::Builtin(Builtin::Forget) => return self.forget(run, call.args[0]),
            Callee::Builtin(Builtin::RequireAlive) => return self.require_alive(run, call.args[0]),
            Callee::Builtin(builtin)
                if self.bodies.spells_out && self.spell_out(run, inst, builtin, &call.args) =>
            {
                return;
            }
            _ => {}
        }
        let (function, guard) = (self.body(run.side).function(), run.state.guard);
        let effects = self.bodies.modules.callees(run.side).of(call.callee);
        let mut invocation = self.invocation(run, call, effects);
        if !self.is_sketch {
            let mut precedents =
                run.adviser.precedents(&mut self.solver, run.side, &invocation).into_iter();
            let repeated =
                precedents.find(|(old, effort)| self.repeats(run, &invocation, old, *effort));
            invocation = repeated.map_or(invocation, |it| it.0);
            run.adviser.called(run.side, &invocation);
        }
        let term = invocation.term;
        // Input and output need no duty of their own: the worlds will be shown equal.
        if !matches!(call.callee, Callee::Builtin(builtin) if builtin.is_observable()) {
            let succeeds = self.solver.terms.apply(Opaque::Succeeds, Type::Bool, &[term]);
            self.require(
                run,
                Term::TRUE,
                succeeds,
                "every call is one that the old function makes",
            );
        }
        let terms = &mut self.solver.terms;
        for (nth, result) in (0..).zip([inst].into_iter().chain(call.second)) {
            if function.ty(result) != Type::Void {
                let value = terms.scalar(function.ty(result), |terms, ty, part| {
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
            let end = State { guard: terms.and(guard, exits), values, memory, ..run.state };
            run.frontier.add(Arrival::Exit, end);
            run.state.guard = terms.and_not(guard, exits);
        }
    }

    /// An allocation changes only its new object, which differs from those that the caller brought.
    fn allocate(&mut self, run: &mut Activity, inst: Value, call: &Call, term: Term) {
        let [size, kept] = [0, 2].map(|nth| self.value(run, call.args[nth]).bits);
        let terms = &mut self.solver.terms;
        let address = Scalar { bits: terms.word(0), object: run.values[&inst].object };
        self.foreign_objects.iter().for_each(|&older| terms.set_apart(older, address.object));
        let contents = match terms.as_constant(kept) {
            Some(0) => Term::UNWRITTEN,
            _ => terms.apply(Opaque::MemoryAfter(OUTSIDE as u32), MEMORY, &[term]),
        };
        let memory = &mut run.state.memory[OUTSIDE];
        let bytes = terms.word(i32::MAX);
        *memory = terms.copy((*memory, address), (contents, address), bytes, terms.xlen().bytes());
        self.begin_object(run, inst, address.object, size, run.side == Side::Before);
    }

    /// What holds of an object that has just been allocated. Its properties are `known` unless the
    /// call may be one that is never made.
    pub(super) fn begin_object(
        &mut self,
        run: &mut Activity,
        inst: Value,
        object: Term,
        size: Term,
        known: bool,
    ) {
        let (terms, memory) = (&mut self.solver.terms, &mut run.state.memory[OUTSIDE]);
        if self.bodies.modules.tracks_lives {
            let sign = terms.sign_of_life(object);
            *memory = terms.write(*memory, sign, 1, Scalar::number(Term::TRUE));
        }
        run.values.insert(inst, Scalar { bits: terms.word(0), object });
        let own_size = terms.size_of(object);
        let facts = [
            terms.is_writable(object),
            terms.is_aligned(object, 4),
            terms.is_aligned(object, terms.xlen().bytes()),
            terms.equals(own_size, size),
        ];
        facts
            .into_iter()
            .filter(|_| known)
            .for_each(|fact| self.solver.assume(run.state.guard, fact));
    }

    fn invocation(&mut self, run: &Activity, call: &Call, effects: &Effects) -> Invocation {
        let (body, modules) = (self.body(run.side), self.bodies.modules);
        let mut args: Vec<Scalar> = call.args.iter().map(|&arg| self.value(run, arg)).collect();
        let callee = match call.callee {
            Callee::Function(id) => {
                let old = modules.find(Side::Before, &modules.module(run.side).functions[id].name);
                Callee::Function(old.expect("a body calls only what the old module has"))
            }
            builtin => {
                // Builtins read the bytes of a text, whichever object holds them.
                args.iter_mut().for_each(|it| it.object = self.solver.terms.usual_text(it.object));
                builtin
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
                let targets = body.pointers.below(&call.args, effects);
                let slots = body.pointers.slots(&targets);
                touched.extend(slots.map(|slot| self.objects.region(run.side, slot)));
                touched.extend(body.pointers.is_partly_outside(&targets, false).then_some(OUTSIDE));
            }
            regions.extend(touched.into_iter().map(|it| (it, (run.state.memory[it], is_written))));
        }
        let mut operands: Vec<Term> =
            effects.is_ordered.then_some(run.state.world).into_iter().collect();
        for (arg, &value) in args.iter().zip(&call.args) {
            operands.push(arg.bits);
            operands.extend((body.function().ty(value) == Type::Ptr).then_some(arg.object));
        }
        let mut all = operands.clone();
        for (&region, &(memory, is_written)) in &regions {
            let access = 2 * region as i64 + i64::from(is_written);
            all.extend([self.solver.terms.constant(Type::I32, access), memory]);
        }
        let term = self.solver.terms.apply(Opaque::Call(callee), Type::I32, &all);
        Invocation { callee, guard: run.state.guard, term, operands, regions }
    }

    /// Whether a call of the new function sees all that another call saw.
    fn repeats(
        &mut self,
        run: &Activity,
        new: &Invocation,
        old: &Invocation,
        effort: Effort,
    ) -> bool {
        let mut operands = old.operands.iter().zip(&new.operands);
        (run.side, new.callee) == (Side::After, old.callee)
            && operands.all(|(&a, &b)| self.solver.equal(new.guard, a, b, effort))
            && old.regions.iter().all(|(&region, &(before, _))| {
                let (after, size) = (run.state.memory[region], self.objects.size(region));
                self.solver
                    .refines(new.guard, Memories { before, after, size, except: &[] }, effort)
                    .is_ok()
            })
    }
}
