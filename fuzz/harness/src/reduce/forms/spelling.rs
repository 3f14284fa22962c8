//! Forms that leave no trace in the tree. Printing the tree removes them, so most have no place.

use super::{Detail, Survey};
use rxc::syntax::ast::{ExprKind, Span, StmtKind};
use rxc::syntax::{TokenKind, tokenize};

pub(in crate::reduce) const SUFFIX: &str = "literal with a suffix";

impl Survey<'_> {
    pub(super) fn spelling(&mut self) {
        use TokenKind::*;
        let (source, nowhere) = (self.source, Span::default());
        let tokens = tokenize(source).unwrap_or_default();
        let mut end = 0;
        for (position, token) in tokens.iter().enumerate() {
            let (gap, text) = (
                &source[end..token.span.start as usize],
                &source[token.span.start as usize..token.span.end as usize],
            );
            end = token.span.end as usize;
            let next = tokens.get(position + 1).map(|it| it.kind);
            let is_int = token.kind == Int;
            let forms = [
                (gap.contains("//"), "line comment"),
                (gap.contains("/*"), "block comment"),
                (gap.matches("/*").count() + gap.matches("//").count() > 1, "comment in a comment"),
                (gap.contains(['\'', '"']), "quote in a comment"),
                (!gap.is_ascii() || !text.is_ascii(), "text beyond ASCII"),
                (is_int && text.starts_with("0x"), "hexadecimal literal"),
                (is_int && text.starts_with("0o"), "octal literal"),
                (is_int && text.starts_with("0b"), "binary literal"),
                (is_int && text.starts_with("00"), "leading zero"),
                (is_int && text.contains('_'), "`_` in a literal"),
                (matches!(token.kind, Str | Char) && text.contains('\\'), "escape"),
                (token.kind == Str && text.starts_with('r'), "raw string"),
                (token.kind == Comma && next == Some(CloseParen), "trailing comma in parentheses"),
                (token.kind == Comma && next == Some(CloseBracket), "trailing comma in brackets"),
                (token.kind == Semicolon && next == Some(Semicolon), "empty statement"),
            ];
            forms.into_iter().for_each(|(is_there, form)| self.construct(is_there, form, nowhere));
        }
        let nodes = self.nodes;
        for expr in &nodes.exprs {
            match &expr.kind {
                ExprKind::Literal(rxc::syntax::ast::Literal::Int(_, Some(int))) => {
                    self.construct(true, SUFFIX, expr.span);
                    self.add(Detail::Type, format!("{SUFFIX} of {}", int.name()), expr.span);
                }
                ExprKind::Borrow(..) => self.construct(
                    self.text(expr.span).starts_with("&&"),
                    "`&&` as two borrows",
                    expr.span,
                ),
                ExprKind::Struct(_, fields) => self.construct(
                    fields.iter().any(|it| it.0.span == it.1.span),
                    "field shorthand",
                    expr.span,
                ),
                _ => {}
            }
        }
        for ty in &nodes.types {
            self.construct(self.text(ty.span).starts_with("&&"), "`&&` as two borrows", ty.span);
        }
        for stmt in &nodes.stmts {
            let is_closed =
                matches!(&stmt.kind, StmtKind::Expr(expr, true) if expr.is_block_like());
            self.construct(is_closed, "`;` after a block", stmt.span);
        }
    }
}
