//! A trait, its implementations, and calls of its methods.

use crate::build::{Access, Builder, Signature, Want};
use crate::features::Feature;
use crate::model::{BinOp, ConstId, Expr, FnId, Home, Name, Node, Ty, Var};

/// What all the implementors of one trait share.
struct Plan {
    number: usize,
    /// Whether `self` is a reference, and then whether it is mutable.
    borrowed: Option<bool>,
    has_constant: bool,
    /// The trait's value for the constant.
    default: Option<i64>,
}

impl Plan {
    fn name(&self, stem: &'static str) -> Name {
        Name(stem, Some(self.number as u32))
    }
}

pub(super) fn implemented(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    let mut implementors = vec![b.type_where(|b, ty| b.module.types.is_nominal(ty))?];
    implementors
        .extend(b.type_where(|b, ty| b.module.types.is_nominal(ty) && ty != implementors[0]));
    let by_value = b.has(Feature::AggregateArguments) && b.choose.chance(25);
    let plan = Plan {
        number: b.module.traits.len(),
        borrowed: (!by_value).then(|| b.choose.chance(40)),
        has_constant: b.has(Feature::AssociatedConstants) && b.choose.chance(60),
        default: b.choose.chance(50).then(|| b.number(Ty::I32)),
    };
    b.module.traits.push(implementors.clone());
    // All inherited copies of the default method must run, or none: only one of them is printed.
    let calls: Vec<Expr> = implementors.iter().map(|&ty| call_on(b, out, &plan, ty)).collect();
    calls.into_iter().for_each(|call| b.observe(out, call));
    Some(())
}

/// Implements the trait for `ty`, and calls the default method on a new variable of that type.
fn call_on(b: &mut Builder, out: &mut Vec<Expr>, plan: &Plan, ty: Ty) -> Expr {
    let may_override = ty != b.module.traits[plan.number][0];
    let constant = plan.has_constant.then(|| constant(b, plan, ty, may_override));
    let required = method(b, plan, Home::Implemented(plan.number, ty), "required", |b, params| {
        b.random_body(params)
    });
    b.callable.push(required);
    let provided = if may_override && b.choose.chance(40) {
        method(b, plan, Home::Implemented(plan.number, ty), "provided", |b, params| {
            b.random_body(params)
        })
    } else {
        method(b, plan, Home::Inherited(plan.number, ty), "provided", |b, params| {
            default_body(b, params, required, constant)
        })
    };
    let initial = b.leaf(ty);
    let var = b.let_bound(out, initial, true);
    let argument =
        b.place(Want::Exactly(Ty::I32), Access::Read, 0).filter(|it| it.root() != Some(var));
    let argument = argument.unwrap_or_else(|| b.literal(Ty::I32));
    let receiver = match plan.borrowed {
        Some(mutable) => {
            Expr::new(Node::Borrow, b.module.types.reference(ty, mutable), vec![var.get()])
        }
        None => var.get(),
    };
    let dot = !b.choose.chance(25);
    b.method_call(provided, dot, vec![receiver, argument])
}

fn constant(b: &mut Builder, plan: &Plan, ty: Ty, may_override: bool) -> ConstId {
    let (home, value) = match plan.default.filter(|_| !(may_override && b.choose.chance(50))) {
        Some(value) => (Home::Inherited(plan.number, ty), value),
        None => (Home::Implemented(plan.number, ty), b.number(Ty::I32)),
    };
    let constant = b.define_constant(home, Expr::literal(Ty::I32, value));
    b.module.constants[constant].name = plan.name("K");
    constant
}

fn method(
    b: &mut Builder,
    plan: &Plan,
    home: Home,
    stem: &'static str,
    body: impl FnOnce(&mut Builder, &[Var]) -> Expr,
) -> FnId {
    let owner = home.owner().expect("a method has an owner");
    let receiver = plan.borrowed.map_or(owner, |mutable| b.module.types.reference(owner, mutable));
    let signature = Signature {
        home,
        receiver: true,
        ..Signature::new(vec![receiver, Ty::I32], Ty::I32, false)
    };
    let function = b.define(signature, |b, params| body(b, params));
    b.module.functions[function].name = plan.name(stem);
    function
}

/// The same text for every implementor, with nothing in it that a repair could change.
fn default_body(
    b: &mut Builder,
    params: &[Var],
    required: FnId,
    constant: Option<ConstId>,
) -> Expr {
    let this = params[0];
    let receiver = match b.module.types.target(this.ty) {
        Some(_) => Expr::new(Node::Borrow, this.ty, vec![b.deref(this.get())]),
        None => this.get(),
    };
    let key = constant.map_or(Node::Literal(5), Node::Const);
    let argument = params[1].get().op(BinOp::Xor, Expr::new(key, Ty::I32, Vec::new()));
    let call = b.method_call(required, true, vec![receiver, argument]);
    call.op(BinOp::Xor, params[1].get()).after(Vec::new())
}
