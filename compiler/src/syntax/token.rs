//! Tokens. The text of one is found through its span.

use super::ast::BinaryOp;
use crate::source::Span;

/// A token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// Its class.
    pub kind: TokenKind,
    /// Where it stands.
    pub span: Span,
}

macro_rules! tokens {
    (keywords { $($keyword:ident $word:literal)* } marks { $($mark:ident $symbol:literal)* }) => {
        /// The classes of token.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            /// A name.
            Ident,
            /// A lifetime or a label.
            Lifetime,
            /// An integer literal.
            Int,
            /// A character literal.
            Char,
            /// A string literal, raw or not.
            Str,
            /// A C string literal.
            CStr,
            /// A byte or byte string literal.
            Bytes,
            /// An infix operator. `-`, `*`, `&` and `&&` are prefixes too.
            Operator(BinaryOp),
            /// An operator followed by `=`.
            Compound(BinaryOp),
            /// A keyword or a mark of Rust that Rx does not have.
            Foreign,
            /// What the parser sees after the last token.
            End,
            $(#[doc = concat!("`", $word, "`")] $keyword,)*
            $(#[doc = concat!("`` ", $symbol, " ``")] $mark,)*
        }

        impl TokenKind {
            /// The class of a keyword or a name.
            pub(super) fn of_word(word: &str) -> TokenKind {
                match word {
                    $($word => Self::$keyword,)*
                    "abstract" | "async" | "await" | "become" | "box" | "crate" | "do" | "dyn"
                    | "extern" | "final" | "in" | "macro" | "match" | "mod" | "move" | "override"
                    | "priv" | "pub" | "static" | "super" | "try" | "type" | "typeof" | "unsafe"
                    | "unsized" | "virtual" | "yield" => Self::Foreign,
                    _ => Self::Ident,
                }
            }

            /// How a message names the class.
            pub(super) fn describe(self) -> &'static str {
                match self {
                    $(Self::$keyword => concat!("`", $word, "`"),)*
                    $(Self::$mark => concat!("`", $symbol, "`"),)*
                    Self::Ident => "an identifier",
                    Self::Lifetime => "a lifetime",
                    _ => "another token",
                }
            }
        }
    };
}

tokens! {
    keywords {
        As "as" Break "break" Const "const" Continue "continue" Else "else" Enum "enum"
        False "false" Fn "fn" For "for" If "if" Impl "impl" Let "let" Loop "loop" Mut "mut"
        Ref "ref" Return "return" SelfValue "self" SelfType "Self" Struct "struct" Trait "trait"
        True "true" Use "use" Where "where" While "while" Underscore "_"
    }
    marks {
        OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
        Comma "," Semicolon ";" Colon ":" PathSeparator "::" Dot "." Arrow "->" Equals "=" Bang "!"
        Pound "#"
    }
}
