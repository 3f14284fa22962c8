//! What a block of IR asks of the machine, with addresses as plain words.
//!
//! A value's term is made of *leaves*: parameters, results of calls, and memories. In SSA form, a term
//! over the latest values of the leaves is the latest value of its instruction wherever that dominates.
//! So one table of terms serves the whole function.

use super::Linked;
use super::words::{can_divide, extend, operate};
use crate::term::{Opaque, Part, Term, Terms};
use rustc_hash::FxHashMap;
use rxc::ir::{Block, Callee, Def, Function, Op, Slot, Type, Value};

/// The bounds of this many steps of an address are known where it is used.
const MOST_STEPS: usize = 6;

/// Operands are as registers hold them.
#[derive(Clone)]
pub(super) enum Effect {
    /// A store or a fill.
    Write {
        to: Term,
        ty: Type,
        value: Term,
        bytes: u32,
    },
    Copy {
        to: Term,
        from: Term,
        align: u32,
        bytes: u32,
    },
    Call {
        callee: Callee,
        args: Vec<Term>,
        results: Vec<Term>,
    },
}

/// The instructions up to an effect, or up to the end of the block.
#[derive(Clone)]
pub(super) struct Stretch {
    /// Stands for the memory that they read.
    pub memory: Term,
    /// The address and the size of each load.
    pub loads: Vec<(Term, u32)>,
    /// What holds since they do not fault.
    pub facts: Vec<Term>,
    pub effect: Option<(Value, Effect)>,
}

pub(super) struct Script {
    /// All but the last have an effect.
    pub stretches: Vec<Stretch>,
    /// What its operators give.
    pub results: Vec<Term>,
}

impl Stretch {
    pub fn new(terms: &mut Terms) -> Stretch {
        Stretch {
            memory: terms.symbol(Type::I32),
            loads: Vec::new(),
            facts: Vec::new(),
            effect: None,
        }
    }

    /// What these bytes of its memory hold, as a value of this type.
    pub fn holds(&self, terms: &mut Terms, address: Term, ty: Type) -> Term {
        terms.apply(Opaque::Holds(ty, Part::Bits), ty, &[self.memory, address])
    }
}

pub(super) struct Values<'a> {
    linked: &'a Linked<'a>,
    function: &'a Function,
    slots: FxHashMap<Slot, Term>,
    known: FxHashMap<Value, Term>,
}

impl<'a> Values<'a> {
    pub fn new(
        linked: &'a Linked<'a>,
        function: &'a Function,
        slots: FxHashMap<Slot, Term>,
    ) -> Self {
        Values { linked, function, slots, known: FxHashMap::default() }
    }

    fn ty(&self, value: Value) -> Type {
        Some(self.function.ty(value))
            .filter(|&it| it != Type::Ptr)
            .unwrap_or(self.linked.module.xlen.word())
    }

    pub fn bind(&mut self, param: Value, term: Term) {
        self.known.insert(param, term);
    }

    /// A value that nothing is known of is a leaf.
    pub fn term(&mut self, terms: &mut Terms, value: Value) -> Term {
        let ty = self.ty(value);
        match self.function[value] {
            Def::Const(number) => terms.constant(ty, number),
            Def::DataAddress(id) => terms.constant(ty, self.linked.map.data[id] as i64),
            Def::SlotAddress(slot) if let Some(&address) = self.slots.get(&slot) => address,
            _ => *self.known.entry(value).or_insert_with(|| terms.symbol(ty)),
        }
    }

    pub fn register(&mut self, terms: &mut Terms, value: Value) -> Term {
        let term = self.term(terms, value);
        extend(terms, term, terms.xlen().word())
    }

    /// `stretch` is what comes before the first instruction.
    pub fn script(&mut self, terms: &mut Terms, block: Block, mut stretch: Stretch) -> Script {
        let (function, mut script) =
            (self.function, Script { stretches: Vec::new(), results: Vec::new() });
        for &inst in &function[block].insts {
            function[inst].each_operand(|it| self.bounds(terms, it, &mut stretch.facts));
            if let Some(effect) = self.effect(terms, inst) {
                stretch.effect = Some((inst, effect));
                script.stretches.push(std::mem::replace(&mut stretch, Stretch::new(terms)));
            } else {
                let term = self.evaluate(terms, inst, &mut stretch);
                self.known.insert(inst, term);
                script.results.push(self.register(terms, inst));
            }
        }
        function[block].end.each_operand(|it| self.bounds(terms, it, &mut stretch.facts));
        script.stretches.push(stretch);
        script
    }

    /// Each `element` that an operand comes from has run, so its index is in range.
    fn bounds(&mut self, terms: &mut Terms, mut address: Value, facts: &mut Vec<Term>) {
        for _ in 0..MOST_STEPS {
            match self.function[address] {
                Def::Element { base, index, count, .. } => {
                    let (index, count) = (self.term(terms, index), terms.word(count));
                    facts.push(terms.compare(Op::Ult, index, count));
                    address = base;
                }
                Def::Offset([base, _]) => address = base,
                _ => break,
            }
        }
    }

    fn effect(&mut self, terms: &mut Terms, inst: Value) -> Option<Effect> {
        let (address, offset, value, count) = match self.function[inst] {
            Def::Store { address, offset, value } => (address, offset, value, 1),
            Def::Fill { address, value, count } => (address, 0, value, count),
            Def::Copy(ref copy) => {
                let [to, from] = [copy.to, copy.from].map(|it| self.term(terms, it));
                return Some(Effect::Copy { to, from, align: copy.align, bytes: copy.size });
            }
            Def::Call(ref call) => {
                let args = call.args.iter().map(|&it| self.register(terms, it)).collect();
                let results = [inst].into_iter().chain(call.second);
                let results =
                    Vec::from_iter(results.filter(|&it| self.function.ty(it) != Type::Void));
                let results = results.into_iter().map(|it| self.register(terms, it)).collect();
                return Some(Effect::Call { callee: call.callee, args, results });
            }
            _ => return None,
        };
        let (address, ty) = (self.term(terms, address), self.ty(value));
        let (to, bytes) =
            (terms.plus(address, offset), count.saturating_mul(ty.size(terms.xlen())));
        Some(Effect::Write { to, ty, value: self.register(terms, value), bytes })
    }

    fn evaluate(&mut self, terms: &mut Terms, inst: Value, stretch: &mut Stretch) -> Term {
        let (ty, mut args) = (self.ty(inst), Vec::new());
        self.function[inst].each_operand(|it| args.push(self.term(terms, it)));
        match self.function[inst] {
            Def::Op(op, _) => {
                if op.is_division() {
                    stretch.facts.push(can_divide(terms, op, [args[0], args[1]]));
                }
                operate(terms, op, ty, &args)
            }
            Def::Offset(_) => terms.add(args[0], args[1]),
            Def::Element { stride, .. } => {
                terms.sum(ty, [(args[0], 1), (args[1], stride.into())], 0)
            }
            Def::SameAddress(_) => operate(terms, Op::Eq, ty, &args),
            Def::Load { offset, .. } => {
                let address = terms.plus(args[0], offset);
                stretch.loads.push((address, ty.size(terms.xlen())));
                stretch.holds(terms, address, ty)
            }
            _ => unreachable!("the module is well formed, and all else is an effect"),
        }
    }
}
