//! Source text to syntax tree and back. Nothing here knows what a name means.

pub mod ast;
mod lexer;
mod literal;
mod operators;
mod parser;
mod printer;
mod token;
pub mod walk;

pub use ast::Ast;
pub use lexer::tokenize;
pub use parser::{parse, parse_as};
pub use printer::print;
pub use token::{Token, TokenKind};
