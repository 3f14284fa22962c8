//! Builtins that are spelled out, so that the two functions need not call them alike.
//!
//! Output becomes single bytes as far as it is constant. An allocation leaves the world alone, and
//! gives a new symbol for an object that differs from those at hand. Nothing on the other side can
//! equal that symbol, so a proof succeeds only if no caller or callee ever gets the object.

use super::access::{INSIDE, MOST_BYTES};
use super::{Activity, Machine, OUTSIDE};
use crate::term::{Kind, Opaque, Part, Scalar, Term};
use rxc::ir::{Builtin, Callee, Op, Type, Value};

impl Machine<'_> {
    /// `false` if the call has to be taken as one.
    pub(super) fn spell_out(
        &mut self,
        run: &mut Activity,
        inst: Value,
        builtin: Builtin,
        args: &[Value],
    ) -> bool {
        let (Some(&first), world) = (args.first(), run.state.world) else { return false };
        let first = self.value(run, first);
        run.state.world = match builtin {
            Builtin::Allocate => return self.allocate_apart(run, inst, args),
            Builtin::Print | Builtin::Println => self.write_text(world, first),
            Builtin::PrintInt | Builtin::PrintlnInt => {
                match self.solver.terms.as_constant(first.bits) {
                    Some(number) => self.write_bytes(world, number.to_string().as_bytes()),
                    None => self.write_unknown(Builtin::PrintInt, &[world, first.bits]),
                }
            }
            _ => return false,
        };
        if matches!(builtin, Builtin::Println | Builtin::PrintlnInt) {
            run.state.world = self.write_bytes(run.state.world, b"\n");
        }
        true
    }

    fn write_unknown(&mut self, builtin: Builtin, operands: &[Term]) -> Term {
        self.solver.terms.apply(Opaque::Call(Callee::Builtin(builtin)), Type::I32, operands)
    }

    fn write_bytes(&mut self, world: Term, bytes: &[u8]) -> Term {
        bytes.iter().fold(world, |world, &byte| {
            let byte = self.solver.terms.constant(Type::I32, byte.into());
            self.solver.terms.apply(Opaque::Wrote, Type::I32, &[world, byte])
        })
    }

    fn write_text(&mut self, world: Term, text: Scalar) -> Term {
        let terms = &self.solver.terms;
        if let Some(bytes) = terms.constant_text(text) {
            return self.write_bytes(world, &bytes);
        }
        let maker = |part| {
            (terms[text.part(part)].kind == Kind::Apply(Opaque::Result(0, part)))
                .then(|| terms[text.part(part)].args[0])
        };
        if let Some(call) = maker(Part::Bits).filter(|&it| Some(it) == maker(Part::Object))
            && terms[call].kind == Kind::Apply(Opaque::Call(Callee::Builtin(Builtin::Concat)))
            && let [.., a, b, c, d] = terms[call].args[..]
        {
            return [[a, b], [c, d]].into_iter().fold(world, |world, [bits, object]| {
                self.write_text(world, Scalar { bits, object })
            });
        }
        self.write_unknown(Builtin::Print, &[world, text.bits, text.object])
    }

    fn allocate_apart(&mut self, run: &mut Activity, inst: Value, args: &[Value]) -> bool {
        let [size, from, kept] = [0, 1, 2].map(|nth| self.value(run, args[nth]));
        let routes = self.routes(run.side, args[1], from);
        let may_copy = self.solver.terms.as_constant(kept.bits) != Some(0);
        if may_copy && routes.iter().any(|it| it.region != OUTSIDE) {
            return false;
        }
        let terms = &mut self.solver.terms;
        let (word, zero, most) = (terms.xlen().bytes(), terms.word(0), terms.word(MOST_BYTES));
        let (to, old) =
            (Scalar { bits: zero, object: terms.symbol(Type::I32) }, run.state.memory[OUTSIDE]);
        let mut memory = terms.erase(old, to, MOST_BYTES as u32);
        if may_copy {
            memory = terms.copy((memory, to), (old, from), kept.bits, word);
            // A cell that lies only partly in the source does not arrive.
            memory = terms.erase(memory, Scalar { bits: kept.bits, ..to }, word);
        }
        let (copies, room, end) = (
            terms.compare(Op::Ne, kept.bits, zero),
            terms.size_of(from.object),
            terms.add(from.bits, kept.bits),
        );
        let needs = [
            terms.is_multiple(from.bits, word),
            terms.is_aligned(from.object, word),
            terms.compare(Op::Ule, from.bits, most),
            terms.compare(Op::Ule, kept.bits, most),
            terms.compare(Op::Ule, end, room),
            terms.compare(Op::Ule, kept.bits, size.bits),
        ];
        needs.into_iter().for_each(|need| self.require(run, copies, need, INSIDE));
        let known =
            self.foreign_objects.iter().chain(&self.new_objects).copied().chain([Term::NO_OBJECT]);
        for other in known.collect::<Vec<_>>() {
            let differs = self.solver.terms.compare(Op::Ne, to.object, other);
            self.solver.assume(Term::TRUE, differs);
        }
        self.new_objects.push(to.object);
        run.state.memory[OUTSIDE] = memory;
        self.begin_object(run, inst, to.object, size.bits, true);
        true
    }
}
