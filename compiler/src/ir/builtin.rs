//! The functions that the runtime supplies.

use super::Type;
use crate::target::Xlen;

/// A function of the runtime. None that code can be made for touches memory that a load can see,
/// but `Allocate`.
///
/// A *text* is a `ptr` to an immutable string that lives for ever and that only builtins can read.
/// `String` and `&str` are both texts, so copying one copies a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// `(i32)`: writes it in decimal.
    PrintInt,
    /// `(i32)`: writes it in decimal, then a newline.
    PrintlnInt,
    /// `(text)`: writes it.
    Print,
    /// `(text)`: writes it, then a newline.
    Println,
    /// `() -> i32`: skips white space, then reads a decimal and nothing after it.
    GetInt,
    /// `() -> text`: reads up to and including the next newline, which it leaves out.
    GetString,
    /// `(i32)`: ends the program with the low byte as its status.
    Exit,
    /// `(word) -> text`: the unsigned decimal.
    UnsignedText,
    /// `(word) -> text`: the signed decimal.
    SignedText,
    /// `(text, text) -> text`: one after the other.
    Concat,
    /// `(text) -> word`: the length in bytes.
    TextLength,
    /// `(text, text) -> i32`: -1, 0 or 1, by the order of their bytes.
    CompareTexts,
    /// `(size: word, from: ptr, kept: word) -> ptr`: a new object of `size` bytes, aligned to a word,
    /// that lives for ever. Its first `kept` bytes are a copy of those at `from`, and the rest is
    /// unwritten. Unless `kept` is 0, `from` must be aligned to a word.
    Allocate,
    /// `(ptr)`: every cell of the object becomes unwritten, and one on the heap is then *gone*.
    /// Only [`lower_exactly`](crate::lower::lower_exactly) makes this and the next, for proofs and
    /// the interpreter. IR text cannot name them, and there is no code for them.
    Forget,
    /// `(ptr)`: faults if the object is gone.
    RequireAlive,
}

impl Builtin {
    /// Every builtin that IR text can name, in order of discriminant.
    pub const ALL: [Builtin; 13] = {
        use Builtin::*;
        [
            PrintInt,
            PrintlnInt,
            Print,
            Println,
            GetInt,
            GetString,
            Exit,
            UnsignedText,
            SignedText,
            Concat,
            TextLength,
            CompareTexts,
            Allocate,
        ]
    };

    /// The name in IR text and symbol tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::PrintInt => "printInt",
            Self::PrintlnInt => "printlnInt",
            Self::Print => "print",
            Self::Println => "println",
            Self::GetInt => "getInt",
            Self::GetString => "getString",
            Self::Exit => "exit",
            Self::UnsignedText => "unsignedText",
            Self::SignedText => "signedText",
            Self::Concat => "concat",
            Self::TextLength => "textLength",
            Self::CompareTexts => "compareTexts",
            Self::Allocate => "allocate",
            Self::Forget => "forget",
            Self::RequireAlive => "requireAlive",
        }
    }

    /// The types of the arguments.
    pub fn params(self, xlen: Xlen) -> &'static [Type] {
        match self {
            Self::PrintInt | Self::PrintlnInt | Self::Exit => &[Type::I32],
            Self::Print | Self::Println | Self::TextLength => &[Type::Ptr],
            Self::Forget | Self::RequireAlive => &[Type::Ptr],
            Self::GetInt | Self::GetString => &[],
            Self::UnsignedText | Self::SignedText if xlen == Xlen::X32 => &[Type::I32],
            Self::UnsignedText | Self::SignedText => &[Type::I64],
            Self::Concat | Self::CompareTexts => &[Type::Ptr, Type::Ptr],
            Self::Allocate if xlen == Xlen::X32 => &[Type::I32, Type::Ptr, Type::I32],
            Self::Allocate => &[Type::I64, Type::Ptr, Type::I64],
        }
    }

    /// The type of the result.
    pub(crate) fn result(self, xlen: Xlen) -> Type {
        match self {
            Self::PrintInt | Self::PrintlnInt | Self::Print | Self::Println | Self::Exit => {
                Type::Void
            }
            Self::Forget | Self::RequireAlive => Type::Void,
            Self::GetInt | Self::CompareTexts => Type::I32,
            Self::GetString | Self::UnsignedText | Self::SignedText | Self::Concat => Type::Ptr,
            Self::Allocate => Type::Ptr,
            Self::TextLength => xlen.word(),
        }
    }

    /// Whether a call reads input, writes output or ends the program.
    pub fn is_observable(self) -> bool {
        self as u8 <= Self::Exit as u8
    }

    /// Whether two calls on the same arguments can stand for each other.
    pub(crate) fn is_repeatable(self) -> bool {
        !self.is_observable() && (self as u8) < Self::Allocate as u8
    }
}
