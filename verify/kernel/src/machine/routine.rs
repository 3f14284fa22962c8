//! Proves that a routine which computes, copies or fills keeps its [`Contract`], by Floyd's method.
//!
//! An [`Annotation`] describes the state at some addresses, the *cuts*. Each path from the entry or a cut
//! to a cut or a return gives claims, and every loop must pass a cut. Of a block, one arbitrary byte is
//! followed: each store that covers it must give it the right value, and one must have by the end.
//! No access may leave the blocks, so a copy's source stays as it was.

use super::model::by_routine;
use super::{A0, Contract, Image, Instruction, Operand, RA, in_register, is_taken, result};
use crate::formula::{Builder, Claim, Graph, Node, NodeId, Symbol, Valid};
use rxc::ir::{Op, Type};
use rxc::isa::Opcode;
use rxc::riscv::{Map, RoutineMap};
use std::collections::BTreeMap;

const MOST_STEPS: usize = 1000;

/// What a cut may speak of.
#[derive(Clone, Copy)]
pub struct Point<'a> {
    pub entry: [Symbol<'a>; 32],
    pub now: [Symbol<'a>; 32],
    /// Words of the annotation's own.
    pub ghosts: [Symbol<'a>; 2],
    /// The position in the block of the byte that is followed.
    pub byte: Symbol<'a>,
    pub is_written: Symbol<'a>,
}

/// What holds whenever the machine is at one address.
pub struct Cut<'a> {
    /// What each register holds.
    pub registers: [Symbol<'a>; 32],
    pub conditions: Vec<Symbol<'a>>,
    /// This pair falls on the way to the next cut.
    pub rank: (u32, Symbol<'a>),
    /// The ghosts on arriving from elsewhere, and after a lap from here.
    pub ghosts: [[Symbol<'a>; 2]; 2],
}

pub trait Annotation {
    fn cut<'a>(&self, address: u64, point: &Point<'a>) -> Option<Cut<'a>>;
}

/// The routine of this name keeps its contract, and changes only the registers of its mask.
#[derive(Clone, Copy)]
pub struct Sound<'a>(&'a RoutineMap);

impl Sound<'_> {
    pub fn name(self) -> &'static str {
        self.0.name
    }
}

/// What is left to show of one routine.
pub struct Obligations<'a> {
    routine: &'a RoutineMap,
    claims: Vec<(u64, Claim)>,
    callees: Vec<&'a RoutineMap>,
}

/// A cut as a formula, so that it means the same wherever it is used.
struct Template {
    graph: Graph,
    inputs: Vec<NodeId>,
    registers: [NodeId; 32],
    conditions: Vec<NodeId>,
    rank: (u32, NodeId),
    ghosts: [[NodeId; 2]; 2],
}

impl<'a> Point<'a> {
    fn any(builder: &'a Builder, word: Type) -> Self {
        let any = |nth| if nth == 0 { builder.number(word, 0) } else { builder.input(word) };
        let (entry, now) = (std::array::from_fn(any), std::array::from_fn(any));
        Point {
            entry,
            now,
            ghosts: [1, 2].map(any),
            byte: any(1),
            is_written: builder.input(Type::Bool),
        }
    }

    fn nodes(&self) -> Vec<NodeId> {
        let others = [self.ghosts[0], self.ghosts[1], self.byte, self.is_written];
        self.entry.iter().chain(&self.now).chain(&others).map(|it| it.word).collect()
    }
}

impl Template {
    fn at<'a>(&self, point: &Point<'a>) -> Cut<'a> {
        let (builder, given, mut images) =
            (point.byte.arithmetic, point.nodes(), Vec::<NodeId>::new());
        for id in 0..self.graph.len() {
            let mut graph = builder.0.borrow_mut();
            images.push(match (self.graph[id], self.inputs.iter().position(|&it| it == id)) {
                (Node::Op(op, ty, args), _) => graph.apply(op, ty, &args.map(|it| images[it])),
                (Node::Input(_), Some(nth)) => given[nth],
                _ => graph.constant(self.graph.ty(id), self.graph.as_constant(id).unwrap_or(0)),
            });
        }
        let image = |it: NodeId| builder.symbol(images[it]);
        Cut {
            registers: self.registers.map(image),
            conditions: self.conditions.iter().copied().map(image).collect(),
            rank: (self.rank.0, image(self.rank.1)),
            ghosts: self.ghosts.map(|it| it.map(image)),
        }
    }
}

#[derive(Clone)]
struct Path<'b> {
    pc: u64,
    point: Point<'b>,
    known: Vec<Symbol<'b>>,
    /// What must be true of the instructions so far.
    duties: Vec<Symbol<'b>>,
    steps: usize,
}

/// The paths from the entry or from one cut.
struct Walk<'s, 'a, 'b> {
    image: &'a Image<'a>,
    map: &'a Map,
    contract: Contract,
    templates: &'s BTreeMap<u64, Template>,
    from: Option<(u64, Cut<'b>)>,
    /// What the byte that is followed must come to hold.
    expected: Symbol<'b>,
    obligations: &'s mut Obligations<'a>,
}

impl<'a> Obligations<'a> {
    /// `None` if the code does something that no such routine should.
    pub fn new(
        image: &'a Image<'a>,
        map: &'a Map,
        routine: &'a RoutineMap,
        annotation: &dyn Annotation,
    ) -> Option<Self> {
        let (word, contract) =
            (image.target.xlen.word(), Contract::of(routine.name, image.target.xlen)?);
        let template = |address| {
            let builder = Builder::default();
            let point = Point::any(&builder, word);
            let cut = annotation.cut(address, &point)?;
            let template = Template {
                graph: builder.0.borrow().clone(),
                inputs: point.nodes(),
                registers: cut.registers.map(|it| it.word),
                conditions: cut.conditions.iter().map(|it| it.word).collect(),
                rank: (cut.rank.0, cut.rank.1.word),
                ghosts: cut.ghosts.map(|pair| pair.map(|it| it.word)),
            };
            Some((address, template))
        };
        let templates = &BTreeMap::from_iter(routine.code.clone().step_by(4).filter_map(template));
        let mut obligations = Obligations { routine, claims: Vec::new(), callees: Vec::new() };
        for start in [None].into_iter().chain(templates.iter().map(Some)) {
            let builder = Builder::default();
            let mut point = Point::any(&builder, word);
            let mut known = precondition(contract, &mut point.entry)?;
            let from = start.map(|(&address, template)| (address, template.at(&point)));
            if let Some((_, cut)) = &from {
                point.now = cut.registers;
                known.extend(&cut.conditions);
            } else {
                (point.now, point.is_written) = (point.entry, point.is_written.constant(0));
            }
            let [to, pattern, bytes] = arguments(&point.entry);
            let expected = match contract {
                Contract::Fill(_) => {
                    byte_of(pattern, (to + point.byte) & to.constant(word.bits() as i64 / 8 - 1))
                }
                _ => builder.input(word) & to.constant(0xff),
            };
            known.extend(
                (!matches!(contract, Contract::Operator(..))).then(|| point.byte.ult(bytes)),
            );
            let pc = start.map_or(routine.code.start, |it| *it.0);
            let path = Path { pc, point, known, duties: Vec::new(), steps: 0 };
            Walk { image, map, contract, templates, from, expected, obligations: &mut obligations }
                .run(path)?;
        }
        Some(obligations)
    }

    /// Each with an address near the end of its path.
    pub fn claims(&self) -> &[(u64, Claim)] {
        &self.claims
    }

    pub fn callees(&self) -> &[&'a RoutineMap] {
        &self.callees
    }

    /// `proofs` has one for each claim, and `sound` all that the routine calls.
    pub fn finish(&self, proofs: &[Valid], sound: &[Sound]) -> Option<Sound<'a>> {
        let all_hold = proofs.len() == self.claims.len()
            && proofs.iter().zip(&self.claims).all(|(proof, it)| proof.is_of(&it.1));
        let is_founded =
            self.callees.iter().all(|&callee| sound.iter().any(|it| std::ptr::eq(it.0, callee)));
        (all_hold && is_founded).then_some(Sound(self.routine))
    }
}

fn arguments<'a>(registers: &[Symbol<'a>; 32]) -> [Symbol<'a>; 3] {
    [0, 1, 2].map(|nth| registers[A0 + nth])
}

fn byte_of<'a>(value: Symbol<'a>, nth: Symbol<'a>) -> Symbol<'a> {
    value.lshr(nth << nth.constant(3)) & value.constant(0xff)
}

fn is_multiple(value: Symbol, of: u32) -> Symbol {
    (value & value.constant(i64::from(of) - 1)).equals(value.constant(0))
}

/// What a caller guarantees. The operands of an operator are made to be extended instead.
fn precondition<'a>(
    contract: Contract,
    registers: &mut [Symbol<'a>; 32],
) -> Option<Vec<Symbol<'a>>> {
    let [to, second, bytes] = arguments(registers);
    let (unit, of_second) = match contract {
        Contract::Operator(op, ty) => {
            let operands = registers[A0..].iter_mut().take(op.arity());
            operands.for_each(|it| *it = in_register(in_register(*it, ty), it.ty));
            return Some(Vec::new());
        }
        Contract::Copy(unit) => (unit, is_multiple(second, unit)),
        Contract::Fill(unit) => {
            let bits = to.constant(i64::from(unit) * 8);
            (unit, second.equals(second.lshr(bits) | (second << (to.constant(0) - bits))))
        }
        _ => return None,
    };
    let is_short = (bytes - to.constant(1)).ult(to.constant(i32::MAX.into()));
    Some(vec![is_multiple(to, unit), is_multiple(bytes, unit), of_second, is_short])
}

/// What `a0` and perhaps `a1` hold after an operator, and else what `otherwise` has for them.
fn results<'a>(op: Op, ty: Type, [operands, otherwise]: [&[Symbol<'a>; 32]; 2]) -> Vec<Symbol<'a>> {
    let (word, [a, b]) =
        (operands[A0].ty, [0, op.arity() - 1].map(|nth| in_register(operands[A0 + nth], ty)));
    let remainder = [(Op::Udiv, Op::Urem), (Op::Sdiv, Op::Srem)]
        .into_iter()
        .find(|it| it.0 == op && ty == word);
    let result = |(op, register): (Op, usize)| by_routine(op, a, b, otherwise[register]);
    [op].into_iter().chain(remainder.map(|it| it.1)).zip(A0..).map(result).collect()
}

impl<'a, 'b> Walk<'_, 'a, 'b> {
    fn run(&mut self, mut path: Path<'b>) -> Option<()> {
        let (builder, word) = (self.expected.arithmetic, self.expected.ty);
        let constant = |it: Symbol| builder.0.borrow().as_constant(it.word);
        loop {
            if self.templates.contains_key(&path.pc) && (path.steps > 0 || self.from.is_none()) {
                self.arrive(path);
                return Some(());
            }
            let instruction =
                self.image.instruction(path.pc).filter(|_| path.steps < MOST_STEPS)?;
            let (x, number) = (path.point.now, |it: i64| builder.number(word, it));
            (path.pc, path.steps) = (path.pc + 4, path.steps + 1);
            let (rd, value) = match instruction {
                Instruction::Compute {
                    op: Opcode::Addi,
                    rd,
                    rs1,
                    second: Operand::Immediate(0),
                } => (rd, x[rs1]),
                Instruction::Compute { op, rd, rs1, second: Operand::Register(rs2) } => {
                    (rd, result(op, x[rs1], x[rs2]))
                }
                Instruction::Compute { op, rd, rs1, second: Operand::Immediate(it) } => {
                    (rd, result(op, x[rs1], number(it)))
                }
                Instruction::Constant { rd, value } => (rd, number(value)),
                Instruction::Load { bytes, rd, base, offset } => {
                    matches!(self.contract, Contract::Copy(_)).then_some(())?;
                    let address = x[base] + number(offset);
                    let nth = path.touch(1, [address, number(bytes.into())]);
                    let value = builder.input(address.ty);
                    path.duties.push(is_multiple(address, bytes));
                    path.known.push(
                        !nth.ult(number(bytes.into())) | byte_of(value, nth).equals(self.expected),
                    );
                    (rd, value)
                }
                Instruction::Store { bytes, rs, base, offset } => {
                    (!matches!(self.contract, Contract::Operator(..))).then_some(())?;
                    let address = x[base] + number(offset);
                    let (nth, covers) = path.write([address, number(bytes.into())]);
                    path.duties.extend([
                        is_multiple(address, bytes),
                        !covers | byte_of(x[rs], nth).equals(self.expected),
                    ]);
                    (0, x[0])
                }
                Instruction::Branch { condition, rs1, rs2, to } => {
                    let is_taken = is_taken(condition, x[rs1], x[rs2]);
                    let ways = [(is_taken, to), (!is_taken, path.pc)];
                    return self
                        .fork(path, ways.into_iter().filter(|it| constant(it.0) != Some(0)));
                }
                Instruction::Jump { link, base, offset } => {
                    let mut to = if offset == 0 { x[base] } else { x[base] + number(offset) };
                    path.point.now[link] = if link == 0 { x[0] } else { number(path.pc as i64) };
                    let callee = self
                        .map
                        .routines
                        .iter()
                        .find(|it| Some(it.code.start as i64) == constant(to));
                    let callee = callee.filter(|it| it.name != self.obligations.routine.name);
                    if let Some((callee, contract)) = callee
                        .and_then(|it| Some((it, Contract::of(it.name, self.image.target.xlen)?)))
                    {
                        to = path.point.now[RA];
                        self.call(&mut path, callee, contract)?;
                    }
                    if to.word == path.point.entry[RA].word {
                        self.leave(path);
                        return Some(());
                    }
                    let Some(known) = constant(to) else {
                        let ways = Vec::from_iter(
                            self.templates.keys().map(|&it| (to.equals(number(it as i64)), it)),
                        );
                        path.duties.push(ways.iter().map(|it| it.0).reduce(|any, it| any | it)?);
                        return self.fork(path, ways.into_iter());
                    };
                    path.pc = known as u64;
                    (0, x[0])
                }
            };
            path.point.now[rd] = if rd == 0 { x[0] } else { value };
        }
    }

    fn fork(
        &mut self,
        mut path: Path<'b>,
        mut ways: impl Iterator<Item = (Symbol<'b>, u64)>,
    ) -> Option<()> {
        self.claim(&mut path, false);
        ways.try_for_each(|(condition, pc)| {
            self.run(Path { pc, known: [&path.known[..], &[condition]].concat(), ..path.clone() })
        })
    }

    fn call(
        &mut self,
        path: &mut Path<'b>,
        callee: &'a RoutineMap,
        contract: Contract,
    ) -> Option<()> {
        let (before, mut extended, builder) =
            (path.point.now, path.point.now, path.point.byte.arithmetic);
        path.duties.extend(precondition(contract, &mut extended)?);
        path.duties.extend((A0..A0 + 2).map(|it| same(before[it], extended[it])));
        for register in (1..32).filter(|it| callee.clobbers >> it & 1 != 0) {
            path.point.now[register] = builder.input(before[0].ty);
        }
        let ([to, second, bytes], [own_to, own_second, _]) =
            (arguments(&before), arguments(&path.point.entry));
        match (self.contract, contract) {
            (_, Contract::Operator(op, ty)) => {
                let results = results(op, ty, [&before, &path.point.now]);
                path.point.now[A0..A0 + results.len()].copy_from_slice(&results);
            }
            (Contract::Copy(_), Contract::Copy(_)) => {
                path.duties.push((second - to).equals(own_second - own_to))
            }
            (Contract::Fill(_), Contract::Fill(_)) => path.duties.push(second.equals(own_second)),
            _ => return None,
        }
        if !matches!(contract, Contract::Operator(..)) {
            path.write([to, bytes]);
        }
        self.obligations.callees.push(callee);
        Some(())
    }

    fn arrive(&mut self, mut path: Path<'b>) {
        let (template, mut point) = (&self.templates[&path.pc], path.point);
        point.ghosts = match &self.from {
            Some((address, cut)) if *address == path.pc => cut.ghosts[1],
            _ => template.at(&point).ghosts[0],
        };
        let cut = template.at(&point);
        path.duties.extend(
            point.now.into_iter().zip(cut.registers).map(|(a, b)| same(a, b)).chain(cut.conditions),
        );
        if let Some((_, Cut { rank, .. })) =
            self.from.as_ref().filter(|it| it.1.rank.0 <= cut.rank.0)
        {
            path.duties.push(
                cut.rank.1.ult(rank.1) & point.is_written.constant((rank.0 == cut.rank.0).into()),
            );
        }
        self.claim(&mut path, false);
    }

    fn leave(&mut self, mut path: Path<'b>) {
        let Point { entry, now, is_written, .. } = path.point;
        let kept = (1..32).filter(|it| self.obligations.routine.clobbers >> it & 1 == 0);
        path.duties.extend(kept.map(|it| same(now[it], entry[it])));
        match self.contract {
            Contract::Operator(op, ty) => {
                let results = results(op, ty, [&entry, &now]);
                path.duties.extend(
                    results.into_iter().zip(A0..).map(|(it, register)| same(now[register], it)),
                );
            }
            _ => path.duties.push(is_written),
        }
        self.claim(&mut path, true);
    }

    fn claim(&mut self, path: &mut Path<'b>, is_last: bool) {
        let builder = path.point.byte.arithmetic;
        let mut duties = std::mem::take(&mut path.duties);
        duties.retain(|it| builder.0.borrow().as_constant(it.word) != Some(1));
        for duty in duties {
            let assumptions = path.known.iter().map(|it| it.word).collect();
            let claim =
                Claim { graph: builder.0.borrow().clone(), assumptions, conclusion: duty.word };
            self.obligations.claims.push((path.pc - 4, claim.trimmed()));
            // A remainder is easy once the quotient is known.
            path.known.extend(is_last.then_some(duty));
        }
    }
}

fn same<'a>(a: Symbol<'a>, b: Symbol<'a>) -> Symbol<'a> {
    if a.word == b.word { a.arithmetic.number(Type::Bool, 1) } else { a.equals(b) }
}

impl<'b> Path<'b> {
    /// Bytes of the block that this argument points to. Gives the place among them of the one that
    /// is followed.
    fn touch(&mut self, argument: usize, [address, bytes]: [Symbol<'b>; 2]) -> Symbol<'b> {
        let given = arguments(&self.point.entry);
        let offset = address - given[argument];
        self.duties.push(bytes.ule(given[2]) & offset.ule(given[2] - bytes));
        self.point.byte - offset
    }

    /// Also gives whether that byte is among them.
    fn write(&mut self, range: [Symbol<'b>; 2]) -> (Symbol<'b>, Symbol<'b>) {
        let nth = self.touch(0, range);
        let covers = nth.ult(range[1]);
        self.point.is_written = self.point.is_written | covers;
        (nth, covers)
    }
}
