//! Writes values, and a `main` that makes a call, in Rx.

use rxc::interp::{Call, Selector, Value};
use rxc::tree::{ExprKind, FnId, Intrinsic, Program, StmtKind, Ty, TyKind};
use std::fmt::Write;

/// Of a longer array of scalars, only the elements that differ from the middle one are written.
const MOST_LISTED: usize = 8;

/// The way to the first part that a caller can read after the old call, and that the new one does
/// not leave the same.
pub(in crate::validate) fn first_difference(old: &Value, new: &Value) -> Option<Vec<Selector>> {
    let below = |selector, a, b| first_difference(a, b).map(|path| [vec![selector], path].concat());
    match (old, new) {
        (Value::Gone | Value::Empty, _) | (_, Value::Empty) => None,
        (Value::Address(a), Value::Address(b)) => below(Selector::Target, a, b),
        (Value::Fields(a), Value::Fields(b)) => a
            .iter()
            .zip(b.values())
            .find_map(|((name, a), b)| below(Selector::Field(name.clone()), a, b)),
        (Value::Elements(a), Value::Elements(b)) if a.len() == b.len() => {
            (0..).zip(a.iter().zip(b)).find_map(|(nth, (a, b))| below(Selector::Element(nth), a, b))
        }
        _ => (old != new).then(Vec::new),
    }
}

pub(in crate::validate) struct Writer<'a> {
    pub program: &'a Program,
}

impl Writer<'_> {
    fn content(&self, ty: Ty) -> Ty {
        self.program.types.content(ty).unwrap_or(ty)
    }

    /// A part of a value: its place, its type and its value, as far as the path leads.
    pub fn select<'v>(
        &self,
        root: (String, Ty, &'v Value),
        path: &[Selector],
    ) -> (String, Ty, &'v Value) {
        path.iter().fold(root, |(place, ty, value), selector| match (selector, value) {
            (Selector::Field(name), Value::Fields(fields)) => {
                let field = self.program.types.fields(ty).iter().find(|it| it.name == *name);
                (format!("{place}.{name}"), field.map_or(ty, |it| it.ty), &fields[name])
            }
            (&Selector::Element(nth), Value::Elements(all)) => {
                (format!("{place}[{nth}]"), self.content(ty), &all[nth as usize])
            }
            (Selector::Target, Value::Address(target)) => {
                (format!("(*{place})"), self.content(ty), target)
            }
            _ => (place, ty, value),
        })
    }

    /// An expression with this value. `call` has the variables that it may borrow.
    pub fn value(&self, ty: Ty, value: &Value, call: &Call) -> String {
        let (types, content) = (&self.program.types, self.content(ty));
        let inner = |value| self.value(content, value, call);
        match (value, types[ty]) {
            (&Value::Scalar(number), TyKind::Bool) => (number == 1).to_string(),
            (&Value::Scalar(number), TyKind::Char) => {
                format!("{:?}", char::from_u32(number as u32).unwrap_or_default())
            }
            (&Value::Scalar(number), _) if ty == Ty::I32 => number.to_string(),
            (&Value::Scalar(number), _) if ty == Ty::ISIZE => format!("{number}isize"),
            (&Value::Scalar(number), _) => format!("{}{}", number as u64, types.name(ty)),
            (Value::Variant(name), _) => format!("{}::{name}", types.name(ty)),
            (Value::Text(text), kind) => {
                let literal = format!("{:?}", String::from_utf8_lossy(text));
                match kind {
                    TyKind::Ref(false, _) => literal,
                    TyKind::Ref(true, _) => format!("String::from({literal}).as_mut_str()"),
                    _ => format!("String::from({literal})"),
                }
            }
            (Value::Elements(all), TyKind::Vec(_)) => {
                let new = format!("Vec::<{}>::new()", types.name(content));
                let pushes =
                    String::from_iter(all.iter().map(|it| format!(" all.push({});", inner(it))));
                if all.is_empty() { new } else { format!("{{ let mut all = {new};{pushes} all }}") }
            }
            (Value::Elements(all), _) if all.len() > MOST_LISTED && self.is_plain(content) => {
                let usual = &all[all.len() / 2];
                let repeated = format!("[{}; {}]", inner(usual), all.len());
                let others = all.iter().enumerate().filter(|it| it.1 != usual);
                let others = String::from_iter(
                    others.map(|(nth, it)| format!(" all[{nth}] = {};", inner(it))),
                );
                if others.is_empty() {
                    repeated
                } else {
                    format!("{{ let mut all: {} = {repeated};{others} all }}", types.name(ty))
                }
            }
            (Value::Elements(all), _) => {
                format!("[{}]", Vec::from_iter(all.iter().map(inner)).join(", "))
            }
            (Value::Fields(fields), _) => {
                let fields = types.fields(ty).iter().map(|it| {
                    format!("{}: {}", it.name, self.value(it.ty, &fields[&it.name], call))
                });
                format!("{} {{ {} }}", types.name(ty), Vec::from_iter(fields).join(", "))
            }
            (Value::Address(target), TyKind::Box(_)) => {
                format!("Box::<{}>::new({})", types.name(content), inner(target))
            }
            (Value::Address(target), _) => format!("&{}", inner(target)),
            (Value::Borrow(nth, path), kind) => {
                let (own, whole) = &call.variables[*nth];
                let (place, ..) = self.select((format!("lent{nth}"), *own, whole), path);
                format!(
                    "&{}{place}",
                    if matches!(kind, TyKind::Ref(true, _)) { "mut " } else { "" }
                )
            }
            (Value::Gone, _) => "a reference whose target is gone".to_owned(),
            (Value::Empty, _) => "()".to_owned(),
        }
    }

    /// Whether `[value; N]` can repeat it in any edition.
    fn is_plain(&self, ty: Ty) -> bool {
        match self.program.types[ty] {
            TyKind::Array(element, _) => self.is_plain(element),
            kind => matches!(kind, TyKind::Int(_) | TyKind::Bool | TyKind::Char | TyKind::Enum(_)),
        }
    }

    /// Whether another `main` can call the function: it lies in no function, and is not `main`.
    pub fn can_call(&self, id: FnId) -> bool {
        let own = self.program.functions[id].body.span;
        let mut bodies = self.program.functions.iter().map(|it| it.body.span);
        let is_hidden = self.program.functions[id].name.matches('.').count() > 1;
        id != self.program.main
            && !is_hidden
            && !bodies.any(|it| it.start < own.start && own.end < it.end)
    }

    /// The lines of a `main` that makes the call, and then prints a place that has this value after
    /// the old function. The result is `result`, and the variables are `lent0` and so on.
    pub fn main(&self, id: FnId, call: &Call, shown: Option<(String, Ty, &Value)>) -> String {
        let (types, function) = (&self.program.types, &self.program.functions[id]);
        let mut lines = Vec::new();
        for (nth, (ty, value)) in call.variables.iter().enumerate() {
            lines.push(format!(
                "let mut lent{nth}: {} = {};",
                types.name(*ty),
                self.value(*ty, value, call)
            ));
        }
        let args = function
            .locals
            .iter()
            .zip(&call.args)
            .map(|(local, it)| self.value(local.ty, it, call));
        let invocation =
            format!("{}({});", function.name.replace('.', "::"), Vec::from_iter(args).join(", "));
        lines.push(match function.body.ty {
            Ty::UNIT | Ty::NEVER => invocation,
            ty => format!("let result: {} = {invocation}", types.name(ty)),
        });
        lines.extend(shown.map(|(place, ty, value)| self.print(place, ty, value)));
        lines.extend(self.exits().then(|| "exit(0);".to_owned()));
        lines.iter().fold("fn main() {\n".to_owned(), |mut text, line| {
            let _ = writeln!(text, "    {line}");
            text
        }) + "}\n"
    }

    fn print(&self, place: String, ty: Ty, value: &Value) -> String {
        match (value, self.program.types[ty]) {
            (Value::Scalar(_), _) if ty == Ty::I32 => format!("printlnInt({place});"),
            (Value::Scalar(_) | Value::Variant(_), _) => {
                format!(
                    "printlnInt(({place} == {}) as i32);",
                    self.value(ty, value, &Call::default())
                )
            }
            (Value::Text(_), TyKind::String) => format!("println({place}.as_str());"),
            (Value::Text(_), _) => format!("println({place});"),
            (Value::Elements(all), _) if !all.is_empty() => {
                format!("printlnInt({place}.len() as i32); {place}[0];")
            }
            (Value::Elements(_), _) => format!("printlnInt({place}.len() as i32);"),
            _ => format!("*{place};"),
        }
    }

    /// Whether the program is of the edition in which `main` ends with `exit`.
    fn exits(&self) -> bool {
        let ExprKind::Block(body) = &self.program.functions[self.program.main].body.kind else {
            return false;
        };
        let last = body
            .stmts
            .last()
            .and_then(|it| if let StmtKind::Expr(expr) = &it.kind { Some(expr) } else { None });
        body.tail
            .as_deref()
            .or(last)
            .is_some_and(|it| matches!(it.kind, ExprKind::Intrinsic(Intrinsic::Exit, _)))
    }
}
