//! The operators, their spelling and their precedence.

/// The arithmetic prefix operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// `-`
    Neg,
    /// `!`
    Not,
}

impl UnaryOp {
    /// The spelling.
    pub(crate) fn symbol(self) -> &'static str {
        if self == UnaryOp::Neg { "-" } else { "!" }
    }
}

/// How tightly a form binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Jump,
    Assign,
    Or,
    And,
    Compare,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
    Prefix,
    Postfix,
}

macro_rules! binary_operators {
    ($($variant:ident $symbol:literal $precedence:ident,)*) => {
        /// The infix operators.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum BinaryOp { $(#[doc = concat!("`", $symbol, "`")] $variant,)* }

        impl BinaryOp {
            /// The spelling.
            pub fn symbol(self) -> &'static str {
                match self { $(Self::$variant => $symbol,)* }
            }

            pub(super) fn precedence(self) -> Precedence {
                match self { $(Self::$variant => Precedence::$precedence,)* }
            }
        }
    };
}

binary_operators! {
    Add "+" Sum, Sub "-" Sum, Mul "*" Product, Div "/" Product, Rem "%" Product,
    BitAnd "&" BitAnd, BitOr "|" BitOr, BitXor "^" BitXor, Shl "<<" Shift, Shr ">>" Shift,
    Eq "==" Compare, Ne "!=" Compare, Lt "<" Compare, Le "<=" Compare, Gt ">" Compare,
    Ge ">=" Compare, And "&&" And, Or "||" Or,
}

impl BinaryOp {
    /// Whether this is one of the six comparisons.
    pub fn is_comparison(self) -> bool {
        self.precedence() == Precedence::Compare
    }

    /// Whether this is `<<` or `>>`.
    pub(crate) fn is_shift(self) -> bool {
        self.precedence() == Precedence::Shift
    }

    /// Whether this is `&&` or `||`, which may skip the right operand.
    pub fn is_lazy(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }

    /// Whether this is `&`, `|` or `^`, which also take booleans.
    pub(crate) fn is_bitwise(self) -> bool {
        matches!(self, Self::BitAnd | Self::BitOr | Self::BitXor)
    }
}
