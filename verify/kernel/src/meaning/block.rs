//! The meaning of one block.

use super::{Activity, Adviser, Arrival, Frontier, Machine, Role, State, Stepped};
use crate::Side;
use crate::term::{Scalar, Term};
use rxc::ir::{Block, Def, Edge, Op, Terminator, Type, Value};

impl Machine<'_> {
    /// Runs a block, and adds the states that come of it to `frontier`.
    pub fn run_block(
        &mut self,
        (side, block): (Side, Block),
        state: State,
        frontier: &mut Frontier,
        adviser: &mut dyn Adviser,
    ) -> Stepped {
        let (body, stepped) = (self.body(side), Stepped::default());
        let values = body.live(block).iter().copied().zip(state.values.iter().copied()).collect();
        let mut run = Activity { side, state, values, inst: None, adviser, frontier, stepped };
        for &inst in &body.function()[block].insts {
            run.inst = Some(inst);
            self.run_instruction(&mut run, inst);
            if run.state.guard == Term::FALSE {
                return run.stepped;
            }
        }
        run.inst = None;
        let guard = run.state.guard;
        match &body.function()[block].end {
            Terminator::Jump(edge) => self.take_edge(&mut run, edge, guard),
            Terminator::Branch(value, [yes, no]) => {
                let condition = self.value(&run, *value).bits;
                let condition = self.follow(&mut run, Role::Branch(*value), condition);
                let terms = &mut self.solver.terms;
                let guards = [terms.and(guard, condition), terms.and_not(guard, condition)];
                run.stepped.is_decided = guards.contains(&Term::FALSE);
                self.take_edge(&mut run, yes, guards[0]);
                self.take_edge(&mut run, no, guards[1]);
            }
            Terminator::Return(results) => {
                let values = results.iter().map(|&result| self.value(&run, result)).collect();
                run.frontier.add(Arrival::Return, State { values, ..run.state });
            }
            Terminator::Unreachable => {
                self.require(&run, Term::TRUE, Term::FALSE, "`unreachable` is not reached");
            }
        }
        run.stepped
    }

    fn take_edge(&mut self, run: &mut Activity, edge: &Edge, guard: Term) {
        let body = self.body(run.side);
        let params = &body.function()[edge.block].params;
        let across = |value: &Value| {
            let position = params.iter().position(|param| param == value);
            self.value(run, position.map_or(*value, |nth| edge.args[nth]))
        };
        let values = body.live(edge.block).iter().map(across).collect();
        let state = State { guard, values, memory: run.state.memory.clone(), ..run.state };
        run.frontier.add(Arrival::Block(edge.block), state);
    }

    pub(super) fn value(&mut self, run: &Activity, value: Value) -> Scalar {
        let (function, terms) = (self.body(run.side).function(), &mut self.solver.terms);
        let object = match function[value] {
            Def::Const(_) if function.ty(value) == Type::Ptr => 0,
            Def::Const(number) => {
                return Scalar::number(terms.constant(function.ty(value), number));
            }
            Def::SlotAddress(slot) => -(self.objects.region(run.side, slot) as i64),
            Def::DataAddress(data) => self.bodies.modules.constants.number(run.side, data),
            _ => return run.values[&value],
        };
        Scalar { bits: terms.word(0), object: terms.constant(Type::I32, object) }
    }

    fn run_instruction(&mut self, run: &mut Activity, inst: Value) {
        let body = self.body(run.side);
        let ty = body.function().ty(inst);
        let mut result = match body.function()[inst] {
            Def::Op(Op::Select, args) => {
                let [condition, yes, no] = args.map(|arg| self.value(run, arg));
                self.solver.terms.select_scalar(condition.bits, yes, no)
            }
            Def::Op(op, args) => {
                let args = args.map(|arg| self.value(run, arg).bits);
                if op.is_division() {
                    let is_defined = self.solver.terms.can_divide(op, args[0], args[1]);
                    self.require(run, Term::TRUE, is_defined, "no division faults");
                }
                Scalar::number(self.solver.terms.operate(op, ty, &args[..op.arity()]))
            }
            Def::Offset(args) => {
                let [address, bytes] = args.map(|arg| self.value(run, arg));
                Scalar { bits: self.solver.terms.add(address.bits, bytes.bits), ..address }
            }
            Def::Element { base, index, stride, count } => {
                let (base, index) = (self.value(run, base), self.value(run, index).bits);
                let terms = &mut self.solver.terms;
                let (count, bytes) = (terms.word(count), terms.times(index, stride.into()));
                let (is_inside, bits) =
                    (terms.compare(Op::Ult, index, count), terms.add(base.bits, bytes));
                self.require(run, Term::TRUE, is_inside, "every index is in range");
                Scalar { bits, ..base }
            }
            Def::SameAddress(args) => {
                let [a, b] = args.map(|arg| self.value(run, arg));
                let same_object = self.solver.terms.equals(a.object, b.object);
                self.require(run, Term::TRUE, same_object, "compared addresses are in one object");
                Scalar::number(self.solver.terms.equals(a.bits, b.bits))
            }
            Def::Load { address, offset } => self.load(run, address, offset.into(), ty),
            Def::Store { address, offset, value } => {
                return self.fill(run, address, offset.into(), value, 1);
            }
            Def::Fill { address, value, count } => return self.fill(run, address, 0, value, count),
            Def::Copy(ref copy) => return self.copy(run, copy),
            Def::Call(ref call) => return self.call(run, inst, call),
            _ => unreachable!("a well-formed block lists only instructions"),
        };
        if body.uses[inst.index()] > 0 {
            result.bits = self.follow(run, Role::Value(inst), result.bits);
        }
        run.values.insert(inst, result);
    }
}
