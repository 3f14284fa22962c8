//! Preconditions and invariants, as users state them: boolean Rx expressions over variables.

use rxc::Edition;
use rxc::interp::Datum;
use rxc::ir::{Function, Legend, Module, Op, Type, Value, Variable};
use rxc::syntax::ast::{Expr, ExprKind, IntType, Item, Literal, TypeKind};
use rxc::tree::{BinaryOp, UnaryOp};
use rxkernel::Side;
use std::borrow::Cow;

const MOST_BYTES: usize = 2000;

#[derive(Clone)]
pub(crate) struct Condition {
    pub text: String,
    /// What a pass means by its names. Any other name is looked up in the legend.
    names: Vec<(String, Value)>,
}

/// One version of the function that a condition is about.
pub(super) struct Subject<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub legend: Cow<'a, Legend>,
}

/// Where a condition is evaluated. The number of an address is that of its object.
pub(super) trait Scope {
    type Number: Copy;
    fn argument(&mut self, nth: usize) -> Option<Self::Number>;
    fn variable(&mut self, side: Side, variable: &Variable) -> Option<Self::Number>;
    /// How often the loop has gone round.
    fn laps(&mut self) -> Option<Self::Number>;
    fn constant(&mut self, ty: Type, number: i64) -> Self::Number;
    /// The operands have the first type, and the result the second.
    fn operate(&mut self, op: Op, types: [Type; 2], args: &[Self::Number]) -> Self::Number;
}

/// A call, on which a precondition is true or false.
struct Arguments<'a> {
    args: &'a [Datum],
    /// Whether there is a loop too, in which all is 0.
    has_loop: bool,
}

impl Scope for Arguments<'_> {
    type Number = i64;

    fn argument(&mut self, nth: usize) -> Option<i64> {
        match *self.args.get(nth)? {
            Datum::Number(_, number) => Some(number),
            Datum::Address(object, _) => Some(object as i64),
            _ => None,
        }
    }

    fn variable(&mut self, _: Side, _: &Variable) -> Option<i64> {
        self.laps()
    }

    fn laps(&mut self) -> Option<i64> {
        self.has_loop.then_some(0)
    }

    fn constant(&mut self, ty: Type, number: i64) -> i64 {
        ty.wrap(number)
    }

    fn operate(&mut self, op: Op, [of, ty]: [Type; 2], args: &[i64]) -> i64 {
        let ty = if op.is_comparison() { of } else { ty };
        op.eval(ty, [args[0], args[args.len() - 1], 0]).unwrap_or(0)
    }
}

impl Condition {
    pub fn new(text: &str, names: &[(&str, Value)]) -> Condition {
        let names = names.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
        Condition { text: text.trim().to_owned(), names }
    }

    /// What is wrong with it, as a precondition or else as an invariant.
    pub(super) fn mistake(&self, subjects: &[Subject; 2], is_invariant: bool) -> Option<String> {
        let args = vec![Datum::Number(Type::I32, 0); subjects[0].function.params().len()];
        let checked =
            self.conjuncts(subjects, &mut Arguments { args: &args, has_loop: is_invariant });
        let kind = if is_invariant { "invariant" } else { "precondition" };
        checked.err().map(|why| format!("in the {kind} `{:.200}`, {why}", self.text))
    }

    pub(super) fn allows(&self, subjects: &[Subject; 2], args: &[Datum]) -> bool {
        let parts = self.conjuncts(subjects, &mut Arguments { args, has_loop: false });
        parts.is_ok_and(|parts| parts.iter().all(|&it| it == 1))
    }

    /// The value of each operand of its outermost `&&`.
    pub(super) fn conjuncts<S: Scope>(
        &self,
        subjects: &[Subject; 2],
        scope: &mut S,
    ) -> Result<Vec<S::Number>, String> {
        let (whole, mut found) = (self.parse()?, Vec::new());
        let (mut reader, mut pending) =
            (Reader { names: &self.names, subjects, scope, is_outermost: false }, vec![&whole]);
        while let Some(part) = pending.pop() {
            match &part.kind {
                ExprKind::Binary(BinaryOp::And, left, right) => pending.extend([&**right, left]),
                kind => {
                    reader.is_outermost = matches!(kind, ExprKind::Call(..));
                    found.push(reader.of_sort(part, BOOL)?);
                }
            }
        }
        Ok(found)
    }

    fn parse(&self) -> Result<Expr, String> {
        if self.text.len() > MOST_BYTES {
            return Err(format!("there are more than {MOST_BYTES} bytes"));
        }
        let ast = rxc::syntax::parse_as(&format!("fn f() {{ ({}\n) }}", self.text), Edition::E2026);
        let body = match &ast.map_err(|errors| errors.errors()[0].message.clone())?.items[..] {
            [Item::Function(only)] => only.body.clone().filter(|it| it.stmts.is_empty()),
            _ => None,
        };
        body.and_then(|it| Some(*it.tail?)).ok_or("there is more than one expression".to_owned())
    }
}

/// A type, and whether it is signed.
type Sort = (Type, bool);
const BOOL: Sort = (Type::Bool, false);

struct Reader<'a, S> {
    names: &'a [(String, Value)],
    subjects: &'a [Subject<'a>; 2],
    scope: &'a mut S,
    /// Whether a call is an operand of the outermost `&&`.
    is_outermost: bool,
}

impl<S: Scope> Reader<'_, S> {
    fn of_sort(&mut self, expr: &Expr, wanted: Sort) -> Result<S::Number, String> {
        let (number, sort) = self.read(expr, Some(wanted))?;
        let [wanted, sort] = [wanted, sort].map(sort_name);
        (sort == wanted)
            .then_some(number)
            .ok_or(format!("`{sort}` stands where `{wanted}` is needed"))
    }

    fn read(&mut self, expr: &Expr, hint: Option<Sort>) -> Result<(S::Number, Sort), String> {
        let (number, sort) = self.read_any(expr, hint)?;
        let is_address = sort.0 == Type::Ptr;
        (!is_address).then_some((number, sort)).ok_or("only `apart` takes an address".to_owned())
    }

    fn read_any(&mut self, expr: &Expr, hint: Option<Sort>) -> Result<(S::Number, Sort), String> {
        match &expr.kind {
            &ExprKind::Literal(Literal::Bool(truth)) => {
                Ok((self.scope.constant(Type::Bool, truth.into()), BOOL))
            }
            &ExprKind::Literal(Literal::Int(number, suffix)) => {
                self.literal(number.into(), suffix, hint)
            }
            ExprKind::Path(path) if path.qualifier.is_none() => self.name(None, &path.name.text),
            ExprKind::Field(base, name) => match plain_name(base) {
                Some("old") => self.name(Some(Side::Before), &name.text),
                Some("new") => self.name(Some(Side::After), &name.text),
                _ => Err("only `old` and `new` may stand before a dot".to_owned()),
            },
            ExprKind::Unary(op, operand) => self.unary(*op, operand, hint),
            ExprKind::Binary(op, left, right) => self.binary(*op, [left, right], hint),
            ExprKind::Cast(operand, ty) => {
                let to = IntType::ALL
                    .into_iter()
                    .find(|it| matches!(&ty.kind, TypeKind::Named(name) if name.text == it.name()));
                let (operand, to) = (
                    self.read(operand, None)?,
                    self.sort_of(to.ok_or("a cast is not to an integer")?),
                );
                Ok((self.convert(operand, to.0), to))
            }
            ExprKind::Call(callee, args) => self.call(plain_name(callee).unwrap_or_default(), args),
            _ => Err("there is more than variables, numbers and operators".to_owned()),
        }
    }

    fn sort_of(&self, ty: IntType) -> Sort {
        let is_word = matches!(ty, IntType::Isize | IntType::Usize);
        let width = if is_word { self.subjects[0].module.xlen.word() } else { Type::I32 };
        (width, matches!(ty, IntType::I32 | IntType::Isize))
    }

    fn literal(
        &mut self,
        number: i128,
        suffix: Option<IntType>,
        hint: Option<Sort>,
    ) -> Result<(S::Number, Sort), String> {
        let sort = suffix.map(|it| self.sort_of(it)).or(hint.filter(|it| it.0.is_int()));
        let sort @ (ty, is_signed) = sort.unwrap_or((Type::I32, true));
        let kept = if is_signed {
            ty.wrap(number as i64).into()
        } else {
            ty.unsigned(number as i64).into()
        };
        if number != kept {
            return Err(format!("{number} does not fit in `{}`", sort_name(sort)));
        }
        Ok((self.scope.constant(ty, number as i64), sort))
    }

    /// What the name may mean on one side, the latest declaration first.
    fn variables(&self, side: Side, name: &str) -> Vec<Variable> {
        let Subject { function, legend, .. } = &self.subjects[side as usize];
        let mut found = match self.names.iter().find(|it| it.0 == name) {
            Some(&(_, value)) => Vec::from_iter(
                (value.index() < function.value_count())
                    .then(|| Variable::of_value(name, function, value)),
            ),
            None => legend.variables.iter().rev().filter(|it| it.name == name).cloned().collect(),
        };
        found.retain(|it| it.ty.is_some_and(|ty| ty != Type::Void));
        found
    }

    /// Without a side, a parameter comes first, with the value that the call gave it.
    fn name(&mut self, side: Option<Side>, name: &str) -> Result<(S::Number, Sort), String> {
        let sides = Side::BOTH.into_iter().filter(|&it| side.is_none_or(|own| own == it));
        let mut found: Vec<_> = sides
            .flat_map(|side| self.variables(side, name).into_iter().map(move |it| (side, it)))
            .collect();
        let position = |(side, variable): &(Side, Variable)| {
            let mut params = self.subjects[*side as usize].function.params().iter();
            params.position(|&it| it == variable.value && !variable.is_in_memory)
        };
        found.sort_by_key(|it| side.is_none() && position(it).is_none());
        let value = found.iter().find_map(|it @ (side, variable)| {
            let number = match position(it) {
                Some(nth) => self.scope.argument(nth),
                None => self.scope.variable(*side, variable),
            };
            Some((number?, (variable.ty?, variable.is_signed)))
        });
        let laps =
            || self.scope.laps().filter(|_| name == "laps").map(|it| (it, (Type::I32, true)));
        value.or_else(laps).ok_or(match found[..] {
            [] => format!("no number, boolean or address is named `{name}`"),
            _ => format!("`{name}` is not a parameter"),
        })
    }

    fn unary(
        &mut self,
        op: UnaryOp,
        operand: &Expr,
        hint: Option<Sort>,
    ) -> Result<(S::Number, Sort), String> {
        if let (UnaryOp::Neg, &ExprKind::Literal(Literal::Int(number, suffix))) =
            (op, &operand.kind)
        {
            return self.literal(-i128::from(number), suffix, hint);
        }
        let (number, sort @ (ty, _)) = self.read(operand, hint)?;
        let op = match op {
            UnaryOp::Neg if ty == Type::Bool => return Err("a boolean is negated".to_owned()),
            UnaryOp::Neg => Op::Mul,
            UnaryOp::Not => Op::Xor,
        };
        let ones = self.scope.constant(ty, -1);
        Ok((self.scope.operate(op, [ty; 2], &[number, ones]), sort))
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        [left, right]: [&Expr; 2],
        hint: Option<Sort>,
    ) -> Result<(S::Number, Sort), String> {
        let is_comparison = op.in_ir(true).0.is_comparison();
        let (hint, is_shift) =
            (hint.filter(|_| !is_comparison), matches!(op, BinaryOp::Shl | BinaryOp::Shr));
        let is_right_first = has_no_type(left) && !is_shift;
        let (first, sort @ (ty, is_signed)) =
            self.read(if is_right_first { right } else { left }, hint)?;
        let second = match is_shift {
            true => self.read(right, None).map(|count| self.convert(count, ty))?,
            false => self.of_sort(if is_right_first { left } else { right }, sort)?,
        };
        let (operator, is_swapped) = op.in_ir(is_signed);
        let fits = match ty {
            Type::Bool => matches!(operator, Op::And | Op::Or | Op::Xor | Op::Eq | Op::Ne),
            _ => !matches!(op, BinaryOp::And | BinaryOp::Or),
        };
        if !fits {
            return Err(format!("`{}` does not take `{}`", op.symbol(), sort_name(sort)));
        }
        let args = if is_swapped == is_right_first { [first, second] } else { [second, first] };
        let result = if is_comparison { BOOL } else { sort };
        Ok((self.scope.operate(operator, [ty, result.0], &args), result))
    }

    fn convert(&mut self, (number, (from, is_signed)): (S::Number, Sort), to: Type) -> S::Number {
        let op = match from {
            _ if from == to || to == Type::Bool => return number,
            Type::Bool => Op::FromBool,
            Type::I64 => Op::Trunc,
            _ if is_signed => Op::Sext,
            _ => Op::Zext,
        };
        self.scope.operate(op, [from, to], &[number])
    }

    fn call(&mut self, name: &str, args: &[Expr]) -> Result<(S::Number, Sort), String> {
        let args = args.iter().map(|it| self.read_any(it, None)).collect::<Result<Vec<_>, _>>()?;
        let count = [Op::Popcnt, Op::Clz, Op::Ctz].into_iter().find(|it| it.name() == name);
        match (count, &args[..]) {
            (Some(op), &[(number, sort)]) if sort.0.is_int() => {
                Ok((self.scope.operate(op, [sort.0; 2], &[number]), sort))
            }
            // A proof takes two parts of one object for two objects, so it cannot ask for the opposite.
            _ if name == "apart" && !self.is_outermost => {
                Err("`apart` may only stand alone, or be joined by `&&`".to_owned())
            }
            (_, &[(a, (Type::Ptr, _)), (b, (Type::Ptr, _))]) if name == "apart" => {
                Ok((self.scope.operate(Op::Ne, [Type::I32, Type::Bool], &[a, b]), BOOL))
            }
            _ => Err(
                "a call is not `popcnt`, `clz` or `ctz` of a number, or `apart` of two addresses"
                    .to_owned(),
            ),
        }
    }
}

fn plain_name(expr: &Expr) -> Option<&str> {
    let ExprKind::Path(path) = &expr.kind else { return None };
    path.qualifier.is_none().then_some(&path.name.text)
}

/// Whether it is made of numbers without a suffix, and so takes the type of what it meets.
fn has_no_type(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Literal(Literal::Int(_, suffix)) => suffix.is_none(),
        ExprKind::Unary(_, operand) => has_no_type(operand),
        ExprKind::Binary(_, left, right) => has_no_type(left) && has_no_type(right),
        _ => false,
    }
}

fn sort_name(sort: Sort) -> &'static str {
    match sort {
        (Type::I32, false) => "u32",
        (Type::I64, false) => "usize",
        (Type::I64, true) => "isize",
        (ty, _) => ty.name(),
    }
}
