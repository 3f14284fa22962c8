//! Calls a function of another program, which comes along with all its items under new names.

use super::{Changes, Editor};
use rxc::syntax::ast::Item;
use rxc::syntax::{TokenKind, parse_as, tokenize};
use rxc::tree::{Ty, TyKind};

/// A longer program would make every later mutation dear.
const MOST_BYTES: usize = 6000;

pub(super) fn splice(editor: &mut Editor) -> Option<Changes> {
    let donor = editor.choose.among(editor.donors)?;
    let (host, end) = (editor.case, editor.case.source.len());
    (donor.edition == host.edition && donor.source.len().max(end) < MOST_BYTES).then_some(())?;
    let ast = parse_as(&donor.source, donor.edition).ok()?;
    let program = rxc::sema::check(&ast, host.target.xlen).ok()?;
    let names: Vec<&str> = ast.items.iter().filter_map(name).collect();
    let callable =
        program.functions.iter().filter(|it| it.name != "main" && names.contains(&&*it.name));
    let callee = *editor.choose.among(&callable.collect::<Vec<_>>())?;

    let at = editor.survey.gap(editor.choose)?.at;
    let (mut setup, mut arguments, mut shown) = (String::new(), Vec::new(), String::new());
    for (param, nth) in callee.locals.iter().take(callee.param_count).zip(0..) {
        let (ty, borrow) = match program.types[param.ty] {
            TyKind::Ref(is_mutable, target) => (target, if is_mutable { "&mut " } else { "&" }),
            _ => (param.ty, ""),
        };
        let variable = format!("lent{end}_{nth}");
        let value = value(editor, &program.types, ty, at)?;
        setup += &format!("let mut {variable}: {} = {value};\n", program.types.name(ty));
        arguments.push(format!("{borrow}{variable}"));
        shown +=
            &show(&program.types, ty, &variable).filter(|_| borrow == "&mut ").unwrap_or_default();
    }
    let call = format!("{}_{end}({})", callee.name, arguments.join(", "));
    let call = show(&program.types, callee.body.ty, &call).unwrap_or(format!("{call};\n"));

    // The items are printed anew without `main`, whose `exit` may stand nowhere else.
    let mut rest = ast.clone();
    rest.items.retain(|item| name(item) != Some("main"));
    let text = rxc::syntax::print(&rest);
    let (mut items, mut done) = (String::new(), 0);
    for token in tokenize(&text).ok()?.iter().filter(|it| it.kind == TokenKind::Ident) {
        if names.contains(&&text[token.span.range()]) {
            items += &format!("{}_{end}", &text[done..token.span.end as usize]);
            done = token.span.end as usize;
        }
    }
    Some(vec![(at..at, setup + &call + &shown), (end..end, format!("\n{items}{}", &text[done..]))])
}

fn name(item: &Item) -> Option<&str> {
    match item {
        Item::Function(it) => Some(&it.name.text),
        Item::Const(it) => Some(&it.name.text),
        Item::Struct(it) => Some(&it.name.text),
        Item::Enum(it) => Some(&it.name.text),
        Item::Trait(it) => Some(&it.name.text),
        Item::Impl(_) => None,
    }
}

/// A value of one of the donor's types, made of what the host has at `at`.
fn value(editor: &mut Editor, types: &rxc::tree::Types, ty: Ty, at: usize) -> Option<String> {
    Some(match types[ty] {
        TyKind::Bool => editor.condition_near(at)?,
        TyKind::Int(int) => {
            let mask = editor.choose.pick(&["", " & 3", " & 7"]);
            format!("({}) as {}{mask}", editor.integer_near(at)?.text, int.name())
        }
        TyKind::Array(element, length @ ..=8) => {
            let elements = (0..length).map(|_| value(editor, types, element, at));
            format!("[{}]", elements.collect::<Option<Vec<_>>>()?.join(", "))
        }
        TyKind::Array(element, length) => {
            format!("[{}; {length}]", value(editor, types, element, at)?)
        }
        _ => return None,
    })
}

/// Prints a scalar, or the first elements of an array.
fn show(types: &rxc::tree::Types, ty: Ty, text: &str) -> Option<String> {
    match types[ty] {
        TyKind::Bool | TyKind::Int(_) => Some(format!("printlnInt({text} as i32);\n")),
        TyKind::Array(element, length) => {
            (0..length.min(4)).map(|nth| show(types, element, &format!("{text}[{nth}]"))).collect()
        }
        _ => None,
    }
}
