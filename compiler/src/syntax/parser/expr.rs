//! Blocks, statements and expressions, the latter by precedence climbing.

use super::{Parsed, Parser, Reported};
use crate::Edition;
use crate::syntax::ast::*;
use crate::syntax::{TokenKind as T, literal};

impl Parser<'_> {
    /// Parses what stands in a bare condition, or in brackets of any kind, which end one.
    fn within<N>(&mut self, condition: bool, parse: impl FnOnce(&mut Self) -> N) -> N {
        let outer = std::mem::replace(&mut self.in_condition, condition);
        let node = parse(self);
        self.in_condition = outer;
        node
    }

    pub(super) fn block(&mut self) -> Parsed<Block> {
        self.within(false, Self::statements)
    }

    fn statements(&mut self) -> Parsed<Block> {
        let start = self.span();
        self.expect(T::OpenBrace)?;
        let mut stmts: Vec<Stmt> = Vec::new();
        let mut ends_in_semicolon = false;
        while !self.eat(T::CloseBrace) {
            if self.peek() == T::End {
                let error = self.errors.report(self.span(), "this file has an unclosed delimiter");
                error.related(start, "this brace is never closed");
                return Err(Reported);
            }
            ends_in_semicolon = self.eat(T::Semicolon);
            if !ends_in_semicolon {
                stmts.extend(self.recovering(Self::stmt)?);
            }
        }
        let is_tail = |last: &mut Stmt| matches!(last.kind, StmtKind::Expr(_, false));
        let tail = match stmts.pop_if(|last| !ends_in_semicolon && is_tail(last)) {
            Some(Stmt { kind: StmtKind::Expr(tail, _), .. }) => Some(Box::new(tail)),
            _ => None,
        };
        Ok(Block { stmts, tail, span: self.since(start) })
    }

    fn stmt(&mut self) -> Parsed<Stmt> {
        let start = self.span();
        let kind = match self.peek() {
            T::Let => self.binding()?,
            _ if self.at_item() => self.nested_item()?,
            T::OpenBrace | T::If | T::While | T::Loop => {
                // Such a statement ends at its brace, unless a dot continues it.
                let expr = self.nested(|parser| {
                    let first = parser.primary()?;
                    if parser.peek() != T::Dot {
                        return Ok(first);
                    }
                    let first = parser.postfix(first)?;
                    parser.infix(first, Precedence::Jump)
                })?;
                let complete = expr.is_block_like();
                self.end_stmt(expr, complete)?
            }
            _ => {
                let expr = self.expr()?;
                self.end_stmt(expr, false)?
            }
        };
        Ok(Stmt { kind, span: self.since(start) })
    }

    fn end_stmt(&mut self, expr: Expr, complete: bool) -> Parsed<StmtKind> {
        let semicolon = self.eat(T::Semicolon);
        if semicolon || complete || self.peek() == T::CloseBrace {
            return Ok(StmtKind::Expr(expr, semicolon));
        }
        self.unexpected("`;` or `}`")
    }

    #[inline(never)]
    fn nested_item(&mut self) -> Parsed<StmtKind> {
        self.only_in(Edition::E2025, "items inside a block are")?;
        Ok(StmtKind::Item(Box::new(self.item()?)))
    }

    #[inline(never)]
    fn binding(&mut self) -> Parsed<StmtKind> {
        self.bump();
        let pattern = self.pattern()?;
        let ty = self.after(T::Colon, Self::ty)?;
        if self.peek() == T::Semicolon {
            self.only_in(Edition::E2025, "`let` without an initialiser is")?;
        }
        let value = self.after(T::Equals, Self::expr)?;
        self.expect(T::Semicolon)?;
        Ok(StmtKind::Let(Box::new(Let { pattern, ty, value })))
    }

    /// An expression that something other than a brace ends.
    pub(super) fn expr(&mut self) -> Parsed<Expr> {
        self.within(false, |parser| parser.expr_above(Precedence::Jump))
    }

    /// An expression whose operators all bind tighter than `floor`.
    fn expr_above(&mut self, floor: Precedence) -> Parsed<Expr> {
        self.nested(|parser| {
            let first = parser.prefix()?;
            parser.infix(first, floor)
        })
    }

    fn operand(&mut self, floor: Precedence) -> Parsed<Box<Expr>> {
        self.expr_above(floor).map(Box::new)
    }

    fn infix(&mut self, mut left: Expr, floor: Precedence) -> Parsed<Expr> {
        let mut previous = Precedence::Postfix;
        loop {
            let token = self.peek();
            let precedence = match token {
                T::Operator(op) => op.precedence(),
                T::Equals | T::Compound(_) => Precedence::Assign,
                T::As => Precedence::Cast,
                _ => return Ok(left),
            };
            if precedence <= floor {
                return Ok(left);
            }
            if precedence == Precedence::Compare && previous == precedence {
                return self.fail("comparison operators cannot be chained");
            }
            previous = precedence;
            self.deepen()?;
            self.bump();
            let (start, first) = (left.span, Box::new(left));
            let kind = match token {
                T::Operator(op) => ExprKind::Binary(op, first, self.operand(precedence)?),
                T::As => ExprKind::Cast(first, self.cast_type()?),
                T::Compound(op) => {
                    ExprKind::Assign(Some(op), first, self.operand(Precedence::Jump)?)
                }
                _ => ExprKind::Assign(None, first, self.operand(Precedence::Jump)?),
            };
            left = Expr { kind, span: self.since(start) };
        }
    }

    fn prefix(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = if self.eat(T::Operator(BinaryOp::Sub)) {
            ExprKind::Unary(UnaryOp::Neg, self.operand(Precedence::Prefix)?)
        } else if self.eat(T::Bang) {
            ExprKind::Unary(UnaryOp::Not, self.operand(Precedence::Prefix)?)
        } else if self.eat(T::Operator(BinaryOp::Mul)) {
            ExprKind::Deref(self.operand(Precedence::Prefix)?)
        } else if self.eat_ampersand() {
            ExprKind::Borrow(self.eat(T::Mut), self.operand(Precedence::Prefix)?)
        } else {
            let first = self.primary()?;
            return self.postfix(first);
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    fn postfix(&mut self, mut left: Expr) -> Parsed<Expr> {
        while let token @ (T::OpenParen | T::OpenBracket | T::Dot) = self.peek() {
            self.deepen()?;
            self.bump();
            let (start, first) = (left.span, Box::new(left));
            let kind = match token {
                T::OpenParen => ExprKind::Call(first, self.list(T::CloseParen, Self::expr)?),
                T::OpenBracket => ExprKind::Index(first, self.enclosed(T::CloseBracket)?),
                _ => self.member(first)?,
            };
            left = Expr { kind, span: self.since(start) };
        }
        Ok(left)
    }

    /// An expression, then `close`.
    pub(super) fn enclosed(&mut self, close: T) -> Parsed<Box<Expr>> {
        let inner = Box::new(self.expr()?);
        if close == T::CloseParen { self.close_parenthesis() } else { self.expect(close) }?;
        Ok(inner)
    }

    pub(super) fn close_parenthesis(&mut self) -> Parsed<()> {
        if self.peek() == T::Comma {
            return self.fail("tuples are not part of Rx");
        }
        self.expect(T::CloseParen)
    }

    /// Skips `::<'a>` after a name that takes no type.
    fn lifetime_arguments(&mut self) -> Parsed<()> {
        let argument = self.turbofish()?.ty;
        self.refuse_argument(argument)
    }

    fn refuse_argument(&mut self, argument: Option<Box<Type>>) -> Parsed<()> {
        let Some(argument) = argument else { return Ok(()) };
        self.errors.report(argument.span, "only the types `Box` and `Vec` take a type argument");
        Err(Reported)
    }

    fn member(&mut self, base: Box<Expr>) -> Parsed<ExprKind> {
        if self.peek() == T::Int {
            return self.fail("tuples are not part of Rx");
        }
        let name = self.ident()?;
        if !matches!(self.peek(), T::OpenParen | T::PathSeparator) {
            return Ok(ExprKind::Field(base, name));
        }
        self.lifetime_arguments()?;
        self.expect(T::OpenParen)?;
        Ok(ExprKind::MethodCall(base, Box::new(name), self.list(T::CloseParen, Self::expr)?))
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = match self.peek() {
            T::Int | T::Char | T::Str | T::CStr | T::Bytes | T::True | T::False => self.literal(),
            T::Ident | T::SelfValue | T::SelfType => self.path_or_struct(),
            T::OpenBrace => self.block().map(ExprKind::Block),
            _ => self.introduced(),
        }?;
        Ok(Expr { kind, span: self.since(start) })
    }

    /// An expression whose first token serves only to announce it.
    fn introduced(&mut self) -> Parsed<ExprKind> {
        let token = self.peek();
        self.bump();
        match token {
            T::OpenParen if self.eat(T::CloseParen) => Ok(ExprKind::Unit),
            T::OpenParen => Ok(self.enclosed(T::CloseParen)?.kind),
            T::OpenBracket => self.array(),
            T::If => self.conditional(),
            T::While => Ok(ExprKind::While(self.condition()?, Box::new(self.block()?))),
            T::Loop => self.block().map(ExprKind::Loop),
            T::Break if self.in_condition && self.peek() == T::OpenBrace => {
                Ok(ExprKind::Break(None))
            }
            T::Break => self.jump_value().map(ExprKind::Break),
            T::Return => self.jump_value().map(ExprKind::Return),
            T::Continue => Ok(ExprKind::Continue),
            T::Underscore if self.edition == Edition::E2025 => Ok(ExprKind::Underscore),
            _ => {
                self.at -= 1;
                self.unexpected("an expression")
            }
        }
    }

    #[inline(never)]
    fn literal(&mut self) -> Parsed<ExprKind> {
        if matches!(self.peek(), T::Char | T::Str | T::CStr) {
            self.only_in(Edition::E2025, "characters and strings are")?;
        }
        let value = literal::decode(self.peek(), self.text()).or_else(|error| self.fail(error))?;
        self.bump();
        Ok(ExprKind::Literal(value))
    }

    #[inline(never)]
    fn path_or_struct(&mut self) -> Parsed<ExprKind> {
        let (first, argument) = (self.take_name(), self.turbofish()?.ty);
        let path = if self.eat(T::PathSeparator) {
            let path = Path { qualifier: Some(Box::new(first)), argument, name: self.ident()? };
            self.lifetime_arguments()?;
            path
        } else {
            self.refuse_argument(argument)?;
            if !self.in_condition && self.eat(T::OpenBrace) {
                let fields = self.list(T::CloseBrace, Self::field_value)?;
                return Ok(ExprKind::Struct(Box::new(first), fields));
            }
            first.into()
        };
        match self.peek() {
            T::PathSeparator => self.fail("paths longer than two segments are not part of Rx"),
            T::Bang => self.fail("macros are not part of Rx"),
            _ => Ok(ExprKind::Path(path)),
        }
    }

    fn field_value(&mut self) -> Parsed<(Ident, Expr)> {
        if self.peek() == T::Ident && matches!(self.peek_ahead(1), T::Comma | T::CloseBrace) {
            self.only_in(Edition::E2025, "field shorthand is")?;
        }
        let name = self.ident()?;

        let value = self
            .after(T::Colon, Self::expr)?
            .unwrap_or_else(|| Expr { kind: ExprKind::Path(name.clone().into()), span: name.span });
        Ok((name, value))
    }

    #[inline(never)]
    fn array(&mut self) -> Parsed<ExprKind> {
        if self.eat(T::CloseBracket) {
            return Ok(ExprKind::Array(Vec::new()));
        }
        let first = self.expr()?;
        if self.eat(T::Semicolon) {
            return Ok(ExprKind::Repeat(Box::new(first), self.enclosed(T::CloseBracket)?));
        }
        if !self.eat(T::Comma) && self.peek() != T::CloseBracket {
            return self.unexpected("`,`, `;` or `]`");
        }
        let mut elements = self.list(T::CloseBracket, Self::expr)?;
        elements.insert(0, first);
        Ok(ExprKind::Array(elements))
    }

    #[inline(never)]
    fn conditional(&mut self) -> Parsed<ExprKind> {
        let mut arms = Vec::new();
        loop {
            arms.push((*self.condition()?, self.block()?));
            if !self.eat(T::Else) {
                return Ok(ExprKind::If(arms, None));
            }
            if !self.eat(T::If) {
                return Ok(ExprKind::If(arms, Some(Box::new(self.block()?))));
            }
        }
    }

    fn condition(&mut self) -> Parsed<Box<Expr>> {
        if self.peek() == T::Let {
            return self.fail("`if let` and `while let` are not part of Rx");
        }
        if self.edition == Edition::E2026 {
            return self.within(true, |parser| parser.operand(Precedence::Jump));
        }
        if self.eat(T::OpenParen) {
            let condition = self.enclosed(T::CloseParen)?;
            if !matches!(self.peek(), T::Operator(_) | T::As | T::Dot) {
                return Ok(condition);
            }
        }
        self.fail("one pair of parentheses must enclose the whole condition")
    }

    /// The operand of `break` or `return`, if one starts here.
    fn jump_value(&mut self) -> Parsed<Option<Box<Expr>>> {
        use BinaryOp::*;
        match self.peek() {
            T::Operator(Sub | Mul | BitAnd | And) => {}
            T::Operator(_) | T::Compound(_) | T::Equals | T::As | T::Dot | T::End => {
                return Ok(None);
            }
            T::Semicolon | T::Comma | T::CloseParen | T::CloseBracket | T::CloseBrace => {
                return Ok(None);
            }
            _ => {}
        }
        self.expr().map(Box::new).map(Some)
    }
}
