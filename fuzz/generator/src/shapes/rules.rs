//! Writes an instance of a rule's left side as Rx, in a loop that feeds it from the input.

use super::loop_header::Header;
use crate::build::Builder;
use crate::features::Feature::{self, *};
use crate::model::{BinOp, Expr, Node, Ty};
use crate::rule_shapes::{Instance, Operand};
use rxc::ir::{Op, Type};
use rxc::rules::{Head, Kind, TermId};
use rxc::target::Xlen;

/// What it takes to spell any left side.
pub(super) const NEEDS: &[Feature] = &[Loops, Unsigned, Overflow];

/// The sets of operand values that one instance runs on.
const ROWS: u32 = 7;

/// Adds an instance and charges it to the size, unless a few tries find none that can be written.
pub(super) fn counted_instance(b: &mut Builder, out: &mut Vec<Expr>) -> bool {
    let mut is_added = false;
    if b.module.features.has_all(NEEDS) {
        b.counted(out, |b, out| is_added = (0..3).any(|_| instance(b, out).is_some()));
    }
    is_added
}

pub(super) fn instance(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    (b.scope.io && b.scope.weight <= 2).then_some(())?;
    let shapes = b.rule_shapes.clone()?;
    let (xlen, wide) =
        (b.module.arithmetic.xlen.unwrap_or(Xlen::X32), b.has(PointerSized) && b.has(Shifts));
    let instance = shapes.draw(&mut b.choose, xlen, |it| it.is_spelled(wide))?;
    let rows = instance.rows(&mut b.choose, ROWS);
    (!rows.is_empty()).then_some(())?;
    let mut writer = Writer::new(b, &instance);
    writer.bind_operands(b, &rows)?;
    let value =
        b.repeated(ROWS, |b| writer.term(b, instance.rule.left, !instance.is_unsigned()))?;
    let Writer { setup, statements, tests, refills, .. } = writer;
    out.extend(setup);
    // A count that the optimizer cannot see keeps the loop, and so the operands, as they are.
    let trips = rows.len() as u32;
    let bound = b.opaque(out, Ty::I32, trips.into())?;
    Header::up_to(b, out, bound, trips).1.emit(b, out, |b, out| {
        let mut body = statements;
        if instance.rule.kind == Kind::Branch {
            let mut taken = Vec::new();
            b.emit(&mut taken, Expr::literal(Ty::I32, 1));
            body.push(value.then(taken));
            b.emit(&mut body, Expr::literal(Ty::I32, 2));
        } else {
            b.observe(&mut body, value);
        }
        out.extend(tests.into_iter().fold(body, |body, test| vec![test.then(body)]));
        out.extend(refills);
    });
    Some(())
}

struct Writer<'a> {
    instance: &'a Instance<'a>,
    /// Whether inner terms get variables, which hides the pattern from the tree's simplifier.
    by_variables: bool,
    /// Whether operands have effects, which a rewrite must neither drop nor repeat.
    with_effects: bool,
    /// What each run-time name is written as.
    operands: Vec<Option<Expr>>,
    /// What goes before the loop.
    setup: Vec<Expr>,
    /// The conditions around the statements.
    tests: Vec<Expr>,
    statements: Vec<Expr>,
    /// What reads the next row at the end of a trip.
    refills: Vec<Expr>,
}

fn source_type(ty: Type, signed: bool) -> Ty {
    match ty {
        Type::Bool => Ty::BOOL,
        Type::I32 => Ty::I32.with_sign(signed),
        _ => Ty::ISIZE.with_sign(signed),
    }
}

/// The Rx operator, and the signedness that it needs if any.
fn source_operator(op: Op) -> Option<(BinOp, Option<bool>)> {
    Some(match op {
        Op::Add => (BinOp::Add, None),
        Op::Sub => (BinOp::Sub, None),
        Op::Mul => (BinOp::Mul, None),
        Op::And => (BinOp::And, None),
        Op::Or => (BinOp::Or, None),
        Op::Xor => (BinOp::Xor, None),
        Op::Shl => (BinOp::Shl, None),
        Op::Eq => (BinOp::Eq, None),
        Op::Ne => (BinOp::Ne, None),
        Op::Sdiv | Op::Udiv => (BinOp::Div, Some(op == Op::Sdiv)),
        Op::Srem | Op::Urem => (BinOp::Rem, Some(op == Op::Srem)),
        Op::Ashr | Op::Lshr => (BinOp::Shr, Some(op == Op::Ashr)),
        Op::Slt | Op::Ult => (BinOp::Lt, Some(op == Op::Slt)),
        Op::Sle | Op::Ule => (BinOp::Le, Some(op == Op::Sle)),
        _ => return None,
    })
}

impl<'a> Writer<'a> {
    fn new(b: &mut Builder, instance: &'a Instance<'a>) -> Writer<'a> {
        Writer {
            instance,
            by_variables: b.choose.chance(35),
            with_effects: b.has(OperandEffects) && b.choose.chance(8),
            operands: Vec::new(),
            setup: Vec::new(),
            tests: Vec::new(),
            statements: Vec::new(),
            refills: Vec::new(),
        }
    }

    /// Gives each run-time name a variable that is carried around the loop, so that the optimizer
    /// cannot look into how it was read.
    fn bind_operands(&mut self, b: &mut Builder, rows: &[Vec<i64>]) -> Option<()> {
        for (name, &operand) in self.instance.operands.iter().enumerate() {
            if let Operand::Constant(_) = operand {
                self.operands.push(None);
                continue;
            }
            let ty = source_type(
                self.instance.type_of(self.instance.term_of(name)),
                !self.instance.is_unsigned(),
            );
            let column: Vec<i64> = rows.iter().map(|row| row[name]).collect();
            let first = read(b, ty, &column[..1]);
            let var = b.let_private(&mut self.setup, first, true).get();
            let next: Vec<i64> = column[1..].iter().copied().chain([0]).collect();
            self.refills.push(var.clone().assign(read(b, ty, &next)));
            let shaped = self.shape(b, var, operand)?;
            self.operands.push(Some(shaped));
        }
        Some(())
    }

    fn shape(&mut self, b: &mut Builder, value: Expr, operand: Operand) -> Option<Expr> {
        let (Operand::Computed(op, number) | Operand::Tested(op, number, _)) = operand else {
            return Some(value);
        };
        let (op, signed) = source_operator(op)?;
        let ty = value.ty.with_sign(signed.unwrap_or(value.ty.is_signed()));
        let (left, right) = (value.clone().cast(ty), literal(b, ty, number));
        let Operand::Tested(_, _, mirrored) = operand else {
            let shaped = self.binary(b, op, left, right)?;
            return Some(b.let_private(&mut self.statements, shaped, false).get());
        };
        self.tests.push(if mirrored { right.op(op, left) } else { left.op(op, right) });
        Some(value)
    }

    fn term(&mut self, b: &mut Builder, id: TermId, signed: bool) -> Option<Expr> {
        let term = &self.instance.rule[id];
        let ty = source_type(self.instance.type_of(id), signed);
        match term.head {
            _ if term.is_constant => Some(literal(b, ty, self.instance.constant(id)?)),
            Head::Variable(name) => {
                let value = self.operands[usize::from(name)].clone()?.cast(ty);
                if self.with_effects { super::integers::noisy(b, value) } else { Some(value) }
            }
            Head::Op(op) => self.operation(b, op, term.args(), ty, signed),
            _ => None,
        }
    }

    /// An operand of an operator.
    fn inner(
        &mut self,
        b: &mut Builder,
        id: TermId,
        signed: bool,
        by_variable: bool,
    ) -> Option<Expr> {
        let value = self.term(b, id, signed)?;
        if !by_variable || matches!(value.node, Node::Var(_)) {
            return Some(value);
        }
        let var = b.let_private(&mut self.statements, value, false).get();
        if b.choose.chance(10) {
            // A second use, which turns `once` false.
            b.observe(&mut self.statements, var.clone());
        }
        Some(var)
    }

    fn operation(
        &mut self,
        b: &mut Builder,
        op: Op,
        args: &[TermId],
        ty: Ty,
        signed: bool,
    ) -> Option<Expr> {
        let by_variables = self.by_variables;
        if op == Op::Select {
            b.has(IfValues).then_some(())?;
            // Only a branch with next to nothing in its arms becomes a `select`.
            let condition = self.inner(b, args[0], signed, by_variables)?;
            let mut arm =
                |id: TermId| self.inner(b, id, signed, !self.instance.rule[id].is_constant);
            return Some(condition.select(arm(args[1])?, arm(args[2])?));
        }
        let Some((source_op, needed)) = source_operator(op) else {
            let value =
                self.inner(b, args[0], op == Op::Sext || op != Op::Zext && signed, by_variables)?;
            return if op == Op::FromBool { b.as_integer(value, ty) } else { Some(value.cast(ty)) };
        };
        let signed = needed.unwrap_or(signed);
        let left = self.inner(b, args[0], signed, by_variables)?;
        let right = self.inner(b, args[1], signed, by_variables)?;
        let swapped = op.is_commutative() && b.choose.chance(25);
        let (left, right) = if swapped { (right, left) } else { (left, right) };
        Some(self.binary(b, source_op, left, right)?.cast(ty))
    }

    /// `left op right` in one of its spellings, if the program has the features for it.
    fn binary(&mut self, b: &mut Builder, op: BinOp, left: Expr, mut right: Expr) -> Option<Expr> {
        let (ty, arithmetic) = (left.ty, b.module.arithmetic);
        let ones = if ty == Ty::BOOL { 1 } else { arithmetic.wrap(ty, -1) };
        if op == BinOp::Xor && right.as_literal() == Some(ones) && (ty == Ty::BOOL || b.has(BitNot))
        {
            return Some(left.unary(Node::Not));
        }
        if op == BinOp::Sub && left.as_literal() == Some(0) && ty.is_signed() && b.choose.chance(70)
        {
            return Some(right.negated());
        }
        let lacking = |wanted: bool, feature| wanted && !b.has(feature);
        if lacking(op.is_shift(), Shifts)
            || lacking(op.is_division(), Division)
            || lacking(ty == Ty::BOOL, BoolOperators)
        {
            return None;
        }
        let counts = 0..i64::from(arithmetic.bits(ty));
        if op.is_shift() && right.as_literal().is_some_and(|count| !counts.contains(&count)) {
            // A compiler may reject such a count as a literal, as rustc's lint does.
            right = b.let_private(&mut self.statements, right, true).get();
        }
        Some(match op {
            BinOp::Lt if b.choose.chance(40) => right.op(BinOp::Gt, left),
            BinOp::Le if b.choose.chance(40) => right.op(BinOp::Ge, left),
            _ => left.op(op, right),
        })
    }
}

fn literal(b: &Builder, ty: Ty, value: i64) -> Expr {
    Expr::literal(ty, b.module.arithmetic.wrap(ty, value))
}

fn read(b: &mut Builder, ty: Ty, values: &[i64]) -> Expr {
    if ty == Ty::BOOL { b.input(Ty::I32, values).op_int(BinOp::Gt, 0) } else { b.input(ty, values) }
}
