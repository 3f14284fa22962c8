//! The calling convention, from both sides.
//!
//! Eight arguments travel in `a0` to `a7` and the others from `sp` upwards, which is a multiple of 16.
//! The callee's map may move any of them to one of `s2` to `s11`, and then binds both sides.
//! Results come back in `a0` and `a1`. Every value is extended to a whole register. The callee may
//! change its arguments on the stack, all that lies below `sp`, and the registers of its mask.

use super::accesses::{Progress, repeated};
use super::linked::Routine;
use super::model::{by_routine, in_register};
use super::script::Effect;
use super::simulation::{Hart, Simulation, require};
use super::words::by_model;
use super::{A0, Contract, HEAP_REGISTERS, SP};
use crate::Stuck;
use crate::term::Term;
use rxc::ir::facts::Number;
use rxc::ir::{Builtin, Callee, FuncId, Op, Type, Value};
use rxc::riscv::Home;
use std::collections::BTreeMap;
use std::ops::Range;

/// `s2` to `s11`, none of which means anything else to a call.
const MAY_BE_ANCHORS: Range<usize> = 18..28;

impl Simulation<'_> {
    /// Where the nth argument is, if `sp` has the offset `top`.
    fn argument(&self, anchors: &[(usize, usize)], nth: usize, top: i64) -> Home {
        let anchor =
            anchors.iter().find(|(at, register)| *at == nth && MAY_BE_ANCHORS.contains(register));
        match (anchor, nth.checked_sub(8)) {
            (Some(&(_, register)), _) => Home::Register(register),
            (None, None) => Home::Register(A0 + nth),
            (None, Some(later)) => {
                Home::Stack(top + later as i64 * i64::from(self.solver.terms.xlen().bytes()))
            }
        }
    }

    pub fn at_entry(&mut self) -> BTreeMap<Home, Term> {
        let mut held = BTreeMap::new();
        for (nth, &param) in self.function.params().iter().enumerate() {
            let value = self.values.register(&mut self.solver.terms, param);
            match self.argument(&self.map.anchors, nth, 0) {
                Home::Register(number) => self.entry[number] = value,
                word => _ = held.insert(word, value),
            }
        }
        let registers = (1..32).filter(|it| !HEAP_REGISTERS.contains(it));
        held.extend(registers.map(|it| (Home::Register(it), self.entry[it])));
        held
    }

    pub fn leave(&mut self, hart: &Hart, results: &[Value]) -> Result<(), Stuck> {
        for (nth, &result) in results.iter().enumerate() {
            let pair =
                [self.get(hart, A0 + nth), self.values.register(&mut self.solver.terms, result)];
            self.insist(pair, "the result is the IR's", Some(result))?;
        }
        require(self.get(hart, SP) == self.entry[SP], "`sp` is restored")?;
        for register in
            (1..32).filter(|it| self.map.clobbers >> it & 1 == 0 && !HEAP_REGISTERS.contains(it))
        {
            let pair = [self.get(hart, register), self.entry[register]];
            self.insist(pair, "the registers that callers rely on are restored", None)?;
        }
        Ok(())
    }

    /// What a jump to this address calls. The function's own start may also be that of a loop.
    pub fn callee_at(&self, address: Term, progress: &Progress) -> Option<(Routine, u32)> {
        let address = self.solver.terms.as_constant(address)? as u64;
        let is_due = matches!(progress.next_effect(), Some((_, Effect::Call { .. })));
        self.linked
            .entries
            .get(&address)
            .copied()
            .filter(|_| is_due || address != self.map.code.start)
    }

    /// Returns whether the program has ended.
    pub fn call(
        &mut self,
        hart: &mut Hart,
        progress: &mut Progress,
        (routine, clobbers): (Routine, u32),
    ) -> Result<bool, Stuck> {
        let top = self.stack_top(hart)?;
        let is_clear = top % 16 == 0 && self.slots.first().is_none_or(|it| top <= it.start);
        require(is_clear, "`sp` is aligned and below the slots at a call")?;
        let (args, results) = match routine {
            Routine::Runtime(Contract::Operator(op, ty)) => self.operator(hart, op, ty),
            _ => self.expected_call(routine, progress)?,
        };
        let anchors = match routine {
            Routine::Function(id) => &self.linked.map.functions[id].anchors[..],
            Routine::Runtime(_) => &[],
        };
        for (nth, &arg) in args.iter().enumerate() {
            let found = self.read(hart, self.argument(anchors, nth, top));
            let inst = progress.stretch().effect.as_ref().map(|it| it.0);
            self.insist([found, arg], "each argument is the IR's", inst)?;
        }
        let spared = self.argument(&[], args.len().max(8), top);
        hart.held.retain(|&home, _| match home {
            Home::Register(number) => clobbers >> number & 1 == 0,
            Home::Stack(_) => home >= spared,
        });
        match routine {
            Routine::Runtime(Contract::Builtin(Builtin::Exit)) => return Ok(true),
            Routine::Runtime(Contract::Operator(..)) => self.set_computed(hart, A0, results[0])?,
            _ => {
                results
                    .into_iter()
                    .zip(A0..)
                    .try_for_each(|(it, register)| self.set(hart, register, it))?;
                progress.complete(&mut self.solver);
            }
        }
        Ok(false)
    }

    /// The operands as they must be extended, and the result.
    fn operator(&mut self, hart: &Hart, op: Op, ty: Type) -> (Vec<Term>, Vec<Term>) {
        let word = self.solver.terms.xlen().word();
        let operands = [0, op.arity() - 1].map(|nth| {
            let found = [self.get(hart, A0 + nth); 2];
            by_model(&mut self.solver, found, |[it, _]| in_register(it, ty))
        });
        let any = self.solver.terms.symbol(word);
        let result = by_model(&mut self.solver, operands, |[a, b]| {
            by_routine(op, a, b, Number::new(a.arithmetic, word, any))
        });
        let extended =
            operands.map(|it| by_model(&mut self.solver, [it; 2], |[it, _]| in_register(it, word)));
        (extended[..op.arity()].to_vec(), vec![result])
    }

    /// The arguments with which the routine does what the IR does next, and the results.
    fn expected_call(
        &mut self,
        routine: Routine,
        progress: &Progress,
    ) -> Result<(Vec<Term>, Vec<Term>), Stuck> {
        let unexpected = || progress.doubt("this call is what the IR does next");
        let (terms, (_, effect)) =
            (&mut self.solver.terms, progress.next_effect().ok_or_else(unexpected)?);
        let (args, blocks, [unit, align, bytes]) = match (routine, effect) {
            (_, Effect::Call { callee, args, results }) => {
                let taken = match (routine, *callee) {
                    (Routine::Function(id), Callee::Function(own)) if id == own => {
                        self.require_residues(id, args)?;
                        self.callees.push(id);
                        args.len()
                    }
                    (Routine::Runtime(Contract::Builtin(it)), Callee::Builtin(own))
                        if it == own =>
                    {
                        args.len()
                    }
                    (Routine::Runtime(Contract::Claim), Callee::Builtin(Builtin::Allocate))
                        if terms.as_constant(args[2]) == Some(0) =>
                    {
                        1
                    }
                    _ => return Err(unexpected()),
                };
                return Ok((args[..taken].to_vec(), results.clone()));
            }
            (Routine::Runtime(Contract::Copy(unit)), &Effect::Copy { to, from, align, bytes }) => {
                (vec![to, from, terms.word(bytes)], 2, [unit, align, bytes])
            }
            (Routine::Runtime(Contract::Fill(unit)), &Effect::Write { to, ty, value, bytes })
                if ty.size(terms.xlen()) <= unit =>
            {
                (
                    vec![to, repeated(terms, value, ty), terms.word(bytes)],
                    1,
                    [unit, ty.size(terms.xlen()), bytes],
                )
            }
            _ => return Err(unexpected()),
        };
        require(
            bytes.is_multiple_of(unit) && (1..1 << 31).contains(&bytes),
            "the block has a size that the routine takes",
        )?;
        args[..blocks].iter().try_for_each(|&it| self.require_aligned(it, unit, [align, 0]))?;
        Ok((args, Vec::new()))
    }

    fn require_residues(&self, callee: FuncId, args: &[Term]) -> Result<(), Stuck> {
        let params = self.linked.module.functions[callee].params();
        let is_kept = |&(param, residue): &(Value, u8)| {
            let arg = params.iter().position(|&it| it == param).map(|nth| args[nth]);
            arg.is_none_or(|it| self.residue(it) == Some(residue.into()))
        };
        require(
            self.linked.map.functions[callee].residues.iter().all(is_kept),
            "each argument is as aligned as the callee takes it to be",
        )
    }
}
