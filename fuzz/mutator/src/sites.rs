//! Finds the places in one Rust file that can be mutated, and puts a switch at each.
//!
//! Text is only inserted around expressions or put in place of an operator, so sites may nest and
//! every line keeps its number.

use rustc_hash::FxHashSet;
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Lit, Stmt};

type Operands = syn::punctuated::Punctuated<Expr, syn::Token![,]>;

const SIGNED_AND_UNSIGNED: [[&str; 2]; 8] = [
    ["Op::Slt", "Op::Ult"],
    ["Op::Sle", "Op::Ule"],
    ["Op::Sdiv", "Op::Udiv"],
    ["Op::Srem", "Op::Urem"],
    ["Op::Ashr", "Op::Lshr"],
    ["Op::Sext", "Op::Zext"],
    ["Opcode::Srai", "Opcode::Srli"],
    ["Condition::Lt", "Condition::Ltu"],
];

/// Methods that take a predicate, and the result with which that lets everything through.
const PREDICATES: [(&str, bool); 6] = [
    ("filter", true),
    ("all", true),
    ("take_while", true),
    ("is_some_and", true),
    ("is_none_or", true),
    ("any", false),
];

pub struct Site {
    pub line: usize,
    pub function: String,
    /// What the switch does, with the text that it does it to.
    pub change: String,
}

/// The file with its switches, which are numbered from `first`. `swappable` names the functions
/// whose last two parameters have one type.
pub fn instrument(
    text: &str,
    first: usize,
    swappable: &FxHashSet<String>,
) -> syn::Result<(String, Vec<Site>)> {
    let (function, sites, edits) = Default::default();
    let mut finder = Finder { text, first, swappable, function, sites, edits };
    finder.visit_file(&syn::parse_file(text)?);
    finder.edits.sort_by_key(|(range, _)| range.start);
    let (mut result, mut done) = (String::new(), 0);
    for (range, new) in finder.edits {
        result += &text[done..range.start];
        result += &new;
        done = range.end;
    }
    Ok((result + &text[done..], finder.sites))
}

/// Each function of a file, and whether its last two parameters have one type that is copied.
pub fn signatures(text: &str) -> syn::Result<Vec<(String, bool)>> {
    struct Signatures<'t>(&'t str, Vec<(String, bool)>);
    impl Visit<'_> for Signatures<'_> {
        fn visit_signature(&mut self, signature: &syn::Signature) {
            let types = signature.inputs.iter().filter_map(|input| match input {
                syn::FnArg::Typed(typed) => Some(&self.0[typed.ty.span().byte_range()]),
                syn::FnArg::Receiver(_) => None,
            });
            let is_plain = |ty: &str| ty.trim_start_matches('&').chars().all(char::is_alphanumeric);
            let alike =
                matches!(types.collect::<Vec<_>>()[..], [.., a, b] if a == b && is_plain(a));
            self.1.push((signature.ident.to_string(), alike));
        }
    }
    let mut found = Signatures(text, Vec::new());
    found.visit_file(&syn::parse_file(text)?);
    Ok(found.1)
}

struct Finder<'t> {
    text: &'t str,
    first: usize,
    swappable: &'t FxHashSet<String>,
    function: String,
    sites: Vec<Site>,
    /// At one position, they stand in the order in which they were made.
    edits: Vec<(Range<usize>, String)>,
}

impl<'t> Finder<'t> {
    fn text_of(&self, node: &impl Spanned) -> &'t str {
        &self.text[node.span().byte_range()]
    }

    /// Adds a site, and returns the expression that tells whether it is on.
    fn switch(&mut self, change: &str, node: &impl Spanned) -> String {
        let quoted = self.text_of(node).split_whitespace().collect::<Vec<_>>().join(" ");
        let (line, function) = (node.span().start().line, self.function.clone());
        self.sites.push(Site { line, function, change: format!("{change} `{quoted}`") });
        format!("crate::mutant::on({})", self.first + self.sites.len() - 1)
    }

    fn around(&mut self, expr: &Expr, before: String, after: &str, inside: impl FnOnce(&mut Self)) {
        let Range { start, end } = expr.span().byte_range();
        self.edits.push((start..start, before));
        inside(self);
        self.edits.push((end..end, after.to_owned()));
    }

    fn replace(&mut self, node: &impl Spanned, on: &str, new: &str) {
        let old = self.text_of(node);
        self.edits
            .push((node.span().byte_range(), format!("(if {on} {{ {new} }} else {{ {old} }})")));
    }

    /// Makes a condition `result`. One that asks for fuel decides nothing about correctness.
    fn force(&mut self, condition: &Expr, result: bool) {
        let is_split = match condition {
            Expr::Binary(it) if result => matches!(it.op, BinOp::And(_)),
            Expr::Binary(it) => matches!(it.op, BinOp::Or(_)),
            _ => false,
        };
        if is_split || binds(condition) || self.text_of(condition).contains(".spend") {
            return self.visit_expr(condition);
        }
        let on = self.switch(&format!("{result} for"), condition);
        let before = if result { format!("({on} || (") } else { format!("(!{on} && (") };
        self.around(condition, before, "))", |this| this.visit_expr(condition));
    }

    fn bound(&mut self, expr: &Expr, within: &Expr) {
        match integer(expr) {
            Some(number) => {
                let on = self.switch(&format!("{} for {number} in", number + 1), within);
                self.replace(expr, &on, &format!("{} + 1", self.text_of(expr)));
            }
            None => self.visit_expr(expr),
        }
    }

    fn binary(&mut self, whole: &Expr, binary: &syn::ExprBinary) {
        let (left, right, old) = (&*binary.left, &*binary.right, self.text_of(&binary.op));
        let has_number = integer(left).or(integer(right)).is_some();
        let new = match old {
            "&&" | "||" => {
                return [left, right].into_iter().for_each(|it| self.force(it, old == "&&"));
            }
            "&=" | "|=" => {
                let on = self.switch("nothing for", whole);
                let inside = |this: &mut Self| visit::visit_expr(this, whole);
                return self.around(whole, format!("(if !{on} {{ "), " })", inside);
            }
            "<" => "*l <= *r",
            "<=" => "*l < *r",
            ">" => "*l >= *r",
            ">=" => "*l > *r",
            "==" if has_number => "*l >= *r",
            "!=" if has_number => "*l > *r",
            "-" if !has_number => "*r - *l",
            "+" | "-" => return [left, right].into_iter().for_each(|it| self.bound(it, whole)),
            _ => return visit::visit_expr(self, whole),
        };
        let on = self.switch(&format!("{} for", new.replace('*', "")), whole);
        let after = format!(")) {{ (l, r) => if {on} {{ {new} }} else {{ *l {old} *r }} }})");
        self.around(whole, "(match (&(".to_owned(), &after, |this| {
            this.bound(left, whole);
            this.edits.push((binary.op.span().byte_range(), "), &(".to_owned()));
            this.bound(right, whole);
        });
    }

    fn early_exit(&mut self, branch: &syn::ExprIf) {
        if binds(&branch.cond) && !self.text_of(&branch.cond).contains(".spend") {
            let on = self.switch("false for", &branch.cond);
            self.around(&branch.cond, format!("!{on} && "), "", |it| it.visit_expr(&branch.cond));
        } else {
            self.force(&branch.cond, false);
        }
        self.visit_block(&branch.then_branch);
    }

    /// The last two operands, if they differ and are too plain to hold a site.
    fn plain_pair<'e>(&self, operands: &'e Operands) -> Option<(&'e Expr, &'e Expr)> {
        let mut last = operands.iter().rev();
        let (b, a) = (last.next()?, last.next()?);
        let is_plain =
            |it| self.text_of(it).chars().all(|c| c.is_alphanumeric() || "_.&*".contains(c));
        (is_plain(a) && is_plain(b) && self.text_of(a) != self.text_of(b)).then_some((a, b))
    }

    fn arguments(&mut self, whole: &Expr, callee: &str, arguments: &Operands) {
        let pair = self.plain_pair(arguments).filter(|_| self.swappable.contains(callee));
        let rest = arguments.len() - 2 * usize::from(pair.is_some());
        arguments.iter().take(rest).for_each(|it| self.visit_expr(it));
        if let Some((a, b)) = pair {
            let on = self.switch("last two swapped in", whole);
            self.replace(a, &on, self.text_of(b));
            self.replace(b, &on, self.text_of(a));
        }
    }

    fn method(&mut self, whole: &Expr, call: &syn::ExprMethodCall) {
        let name = call.method.to_string();
        if name == "then" || name == "then_some" {
            self.force(&call.receiver, true);
        } else {
            self.visit_expr(&call.receiver);
        }
        match (PREDICATES.iter().find(|it| it.0 == name), call.args.first()) {
            (Some(&(_, result)), Some(Expr::Closure(it))) => self.force(&it.body, result),
            _ => self.arguments(whole, &name, &call.args),
        }
    }

    fn in_function(&mut self, signature: &syn::Signature, body: &syn::Block) {
        if signature.constness.is_none() {
            let outer = std::mem::replace(&mut self.function, signature.ident.to_string());
            self.visit_block(body);
            self.function = outer;
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Fn(it) => self.in_function(&it.sig, &it.block),
            syn::Item::Impl(it) => visit::visit_item_impl(self, it),
            _ => {}
        }
    }

    fn visit_impl_item(&mut self, item: &syn::ImplItem) {
        if let syn::ImplItem::Fn(it) = item {
            self.in_function(&it.sig, &it.block);
        }
    }

    fn visit_type(&mut self, _: &syn::Type) {}

    fn visit_pat(&mut self, pattern: &syn::Pat) {
        if let syn::Pat::Guard(it) = pattern {
            self.force(&it.guard, true);
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Binary(it) => self.binary(expr, it),
            Expr::If(it) if it.else_branch.is_none() && leaves(&it.then_branch) => {
                self.early_exit(it);
            }
            Expr::If(it) if it.else_branch.is_none() => {
                self.force(&it.cond, true);
                self.visit_block(&it.then_branch);
            }
            Expr::MethodCall(it) => self.method(expr, it),
            Expr::Call(it) => {
                let name = self.text_of(&it.func).rsplit("::").next().unwrap_or_default();
                self.arguments(expr, name, &it.args);
            }
            Expr::Array(it) if self.plain_pair(&it.elems).is_some() => {
                let before = format!(
                    "crate::mutant::swapped({}, ",
                    self.switch("last two swapped in", expr)
                );
                self.around(expr, before, ")", |this| visit::visit_expr(this, expr));
            }
            Expr::Range(it) => it.start.iter().chain(&it.end).for_each(|it| self.bound(it, expr)),
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            Expr::Path(_) => {
                let old = self.text_of(expr);
                if let Some(&[a, b]) = SIGNED_AND_UNSIGNED.iter().find(|it| it.contains(&old)) {
                    let new = if old == a { b } else { a };
                    let on = self.switch(&format!("{new} for"), expr);
                    self.replace(expr, &on, new);
                }
            }
            Expr::Const(_) => {}
            _ => visit::visit_expr(self, expr),
        }
    }
}

fn integer(expr: &Expr) -> Option<i128> {
    match expr {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().ok(),
        _ => None,
    }
}

/// Whether the condition has a `let`, which cannot stand in parentheses.
fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(it) => binds(&it.left) || binds(&it.right),
        _ => false,
    }
}

fn leaves(block: &syn::Block) -> bool {
    matches!(
        block.stmts.last(),
        Some(Stmt::Expr(Expr::Return(_) | Expr::Break(_) | Expr::Continue(_), _))
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_site_is_found_and_the_result_is_rust_on_the_same_lines() {
        let text = "fn f(a: u32, b: u32) -> Op {
            if a < b + 1 && g(a, b) { return Op::Slt; }
            if let Some(c) = h(b - a) && context.spend(\"it\") { c.iter().all(|it| *it) }
        }
        const N: bool = 1 < 2;";
        let (new, sites) = instrument(text, 0, &["g".to_owned()].into_iter().collect()).unwrap();
        let changes: Vec<&str> = sites.iter().map(|site| site.change.as_str()).collect();
        let expected = [
            "false for `a < b + 1 && g(a, b)`",
            "true for `a < b + 1`",
            "l <= r for `a < b + 1`",
            "2 for 1 in `b + 1`",
            "true for `g(a, b)`",
            "last two swapped in `g(a, b)`",
            "Op::Ult for `Op::Slt`",
            "r - l for `b - a`",
            "true for `*it`",
        ];
        assert_eq!(changes, expected);
        assert!(syn::parse_file(&new).is_ok(), "{new}");
        assert_eq!(new.lines().count(), text.lines().count());
    }
}
