//! Strings. Only short texts are ever appended, so none grows faster than the program runs.

use crate::build::{Access, Builder, Want};
use crate::features::Feature;
use crate::model::{Builtin, Expr, Ty};

pub(super) fn from_number(b: &mut Builder, ty: Ty, depth: u32) -> Option<Expr> {
    (ty == Ty::STRING).then(|| {
        let unsigned = b.int_type().with_sign(false);
        Expr::builtin(Builtin::ToString, ty, vec![b.value(unsigned, depth)])
    })
}

fn as_str(string: Expr) -> Expr {
    Expr::builtin(Builtin::AsStr, Ty::STR, vec![string])
}

pub(super) fn append(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    b.may_do_io().then_some(())?;
    let string = b.place(Want::Exactly(Ty::STRING), Access::Write, 0)?;
    let number = b.has(Feature::Unsigned).then(|| from_number(b, Ty::STRING, 0)).flatten();
    let suffix = number.filter(|_| b.choose.chance(50)).map_or_else(|| b.literal(Ty::STR), as_str);
    out.push(Expr::builtin(Builtin::Append, Ty::UNIT, vec![string, suffix]));
    Some(())
}

pub(super) fn print(b: &mut Builder, out: &mut Vec<Expr>) -> Option<()> {
    b.may_do_io().then_some(())?;
    let string = Want::Exactly(Ty::STRING);
    let text = match b.choose.below(5) {
        0 => b.place(string, Access::Share, 0).map(as_str),
        1 if b.has(Feature::References) => b.borrow_some(string, false, 0),
        2 => b
            .place(string, Access::Write, 0)
            .map(|it| Expr::builtin(Builtin::AsMutStr, Ty::STR, vec![it])),
        3 if b.has(Feature::IfValues) => {
            let chosen = b.value(Ty::BOOL, 1).select(b.literal(Ty::STR), b.literal(Ty::STR));
            let text = b.let_private(out, chosen, false).get();
            b.observe(out, text.clone().length());
            Some(text)
        }
        _ => None,
    };
    let text = text.unwrap_or_else(|| b.literal(Ty::STR));
    out.push(Expr::builtin(
        b.choose.pick(&[Builtin::Println, Builtin::Print]),
        Ty::UNIT,
        vec![text],
    ));
    Some(())
}
