//! The meaning of one block: the symbolic twin of the IR interpreter.

use super::state::Run;
use super::trail::Role;
use super::{Arrival, Frontier, Machine, Side, State, Stuck};
use crate::validate::term::{Scalar, Term};
use rxc::ir::{Block, Def, Edge, Op, Terminator, Type, Value};

impl Machine<'_> {
    pub fn run_block(
        &mut self,
        side: Side,
        block: Block,
        state: State,
        frontier: &mut Frontier,
    ) -> Result<(), Stuck> {
        self.check_budget()?;
        let flat = self.flat(side);
        let values = flat.live(block).iter().copied().zip(state.values.iter().copied()).collect();
        let mut run = Run { side, state, values };
        for &inst in &flat.function[block].insts {
            self.run_instruction(&mut run, inst, frontier)?;
            if run.state.guard == Term::FALSE {
                return Ok(());
            }
        }
        let guard = run.state.guard;
        match &flat.function[block].end {
            Terminator::Jump(edge) => self.follow(&run, block, edge, guard, frontier),
            Terminator::Branch(value, [yes, no]) => {
                let condition = self.value(&run, *value).bits;
                let condition = self.follow_branch(side, guard, *value, condition);
                let terms = &mut self.solver.terms;
                let guards = [terms.and(guard, condition), terms.and_not(guard, condition)];
                if guards.contains(&Term::FALSE) {
                    self.decided_blocks.push(block);
                }
                self.follow(&run, block, yes, guards[0], frontier);
                self.follow(&run, block, no, guards[1], frontier);
            }
            Terminator::Return(results) => {
                let values = results.iter().map(|&result| self.value(&run, result)).collect();
                frontier.add(Arrival::Return, State { values, ..run.state });
            }
            Terminator::Unreachable => {
                self.require(side, guard, Term::FALSE, "`unreachable` is not reached");
            }
        }
        Ok(())
    }

    fn follow(
        &mut self,
        run: &Run,
        from: Block,
        edge: &Edge,
        guard: Term,
        frontier: &mut Frontier,
    ) {
        if guard == Term::FALSE {
            return;
        }
        let flat = self.flat(run.side);
        let params = &flat.function[edge.block].params;
        let across = |value: &Value| {
            let position = params.iter().position(|param| param == value);
            self.value(run, position.map_or(*value, |nth| edge.args[nth]))
        };
        let values = flat.live(edge.block).iter().map(across).collect();
        let arrival = if edge.block <= from { Arrival::Again } else { Arrival::Block };
        let (memory, world) = (run.state.memory.clone(), run.state.world);
        frontier.add(arrival(edge.block), State { guard, values, memory, world });
    }

    pub(super) fn value(&mut self, run: &Run, value: Value) -> Scalar {
        let (function, side) = (&self.flat(run.side).function, run.side as usize);
        let terms = &mut self.solver.terms;
        let object = match function[value] {
            Def::Const(_) if function.ty(value) == Type::Ptr => Term::NO_OBJECT,
            Def::Const(number) => {
                return Scalar::number(terms.constant(function.ty(value), number));
            }
            Def::SlotAddress(slot) => {
                terms.constant(Type::I32, -(self.objects.slots[side][slot.index()] as i64))
            }
            Def::DataAddress(data) => self.objects.constants[side][data.index()],
            _ => return run.values[&value],
        };
        Scalar { bits: terms.word(0), object }
    }

    fn run_instruction(
        &mut self,
        run: &mut Run,
        inst: Value,
        frontier: &mut Frontier,
    ) -> Result<(), Stuck> {
        let flat = self.flat(run.side);
        let (side, guard, ty) = (run.side, run.state.guard, flat.function.ty(inst));
        for slot in flat.renewals.get(&inst).into_iter().flatten() {
            run.state.memory[self.objects.slots[side as usize][slot.index()]] = Term::UNWRITTEN;
        }
        let mut result = match flat.function[inst] {
            Def::Op(Op::Select, args) => {
                let [condition, yes, no] = args.map(|arg| self.value(run, arg));
                self.solver.terms.select_scalar(condition.bits, yes, no)
            }
            Def::Op(op, args) => {
                let args = args.map(|arg| self.value(run, arg).bits);
                if op.is_division() {
                    let is_defined = self.solver.terms.can_divide(op, args[0], args[1]);
                    self.require(side, guard, is_defined, "no division faults");
                }
                let result = self.solver.terms.operate(op, ty, &args[..op.arity()]);
                Scalar::number(self.anticipate(run, inst, result))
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
                self.require(side, guard, is_inside, "every index is in range");
                Scalar { bits, ..base }
            }
            Def::SameAddress(args) => Scalar::number(self.same_address(run, args)?),
            Def::Load { address, offset } => self.load(run, address, offset.into(), ty),
            Def::Store { address, offset, value } => {
                self.fill(run, address, offset.into(), value, 1);
                return Ok(());
            }
            Def::Fill { address, value, count } => {
                self.fill(run, address, 0, value, count);
                return Ok(());
            }
            Def::Copy(ref copy) => {
                self.copy(run, copy);
                return Ok(());
            }
            Def::Call(ref call) => {
                self.call(run, inst, call, frontier);
                return Ok(());
            }
            _ => unreachable!("a well-formed block lists only instructions"),
        };
        if flat.uses[inst.index()] > 0 {
            result.bits = self.follow_term(side, guard, Role::Value(inst), result.bits);
        }
        run.values.insert(inst, result);
        Ok(())
    }
}
