//! The named switches for parts of the language.
//!
//! With every switch off, a program still has `main`, `i32` and `bool` variables, assignment,
//! `+ - * & | ^`, negation, comparisons, `if` statements, literals with and without suffixes,
//! `getInt`, `printInt`, `printlnInt` and `exit(0)`.

mod probes;
mod samples;

pub use probes::Probe;
use rxc::Edition;
pub use samples::{Prohibition, Sample};
use std::fmt;
use std::str::FromStr;

macro_rules! features {
    ($($variant:ident $name:literal [$($required:ident),*] $description:literal,)*) => {
        /// A part of the language, or a kind of program, that can be left out.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Feature { $(#[doc = $description] $variant,)* }

        impl Feature {
            /// Every feature, each after those that it requires.
            pub const ALL: &[Feature] = &[$(Feature::$variant,)*];

            /// The name in subject files and reports.
            pub fn name(self) -> &'static str {
                match self { $(Feature::$variant => $name,)* }
            }

            /// One line on what it adds to programs.
            pub fn description(self) -> &'static str {
                match self { $(Feature::$variant => $description,)* }
            }

            /// The features that it cannot be used without.
            pub fn requires(self) -> &'static [Feature] {
                match self { $(Feature::$variant => &[$(Feature::$required),*],)* }
            }
        }
    };
}

features! {
    Unsigned "unsigned" [] "`u32`",
    PointerSized "pointer-sized" [] "`usize` and `isize` outside indices and lengths",
    Overflow "overflow" [] "Arithmetic that wraps, and shift counts past the width",
    Division "division" [] "`/` and `%`",
    Shifts "shifts" [] "`<<` and `>>`",
    BitNot "bit-not" [] "`!` on integers",
    BoolOperators "bool-operators" [] "Bit operators and comparisons on `bool`",
    BoolCasts "bool-casts" [] "`bool as` an integer",
    ShortCircuit "short-circuit" [] "The lazy logical operators",
    CompoundAssignment "compound-assignment" [] "`+=` and its kin",
    LiteralInference "literal-inference" [] "Unsuffixed literals of types other than `i32`",
    LiteralForms "literal-forms" [] "Hexadecimal, octal, binary and `_` in literals",
    Comments "comments" [] "Line comments and nested block comments",
    IfValues "if-values" [] "`if` as a value",
    BlockValues "block-values" [] "Blocks as values",
    OperandEffects "operand-effects" [] "Operands that assign, read input or print",
    Shadowing "shadowing" [] "A `let` that hides another variable",
    DeferredInit "deferred-init" [] "`let` without an initialiser",
    Loops "loops" [] "`while`",
    Break "break" [Loops] "`loop` and `break`",
    BreakValues "break-values" [Break] "`break` with a value",
    Continue "continue" [Loops] "`continue`",
    Functions "functions" [] "Functions besides `main`",
    Return "return" [Functions] "`return`",
    Recursion "recursion" [Functions] "Direct and mutual recursion",
    ConstFn "const-fn" [Functions] "`const fn`",
    ReservedNames "reserved-names" [Functions] "Functions named like registers or C functions",
    NestedItems "nested-items" [Functions] "Items inside function bodies",
    UnreachableCode "unreachable-code" [Return] "Statements after a jump, and jumps as values",
    Arrays "arrays" [] "Arrays, indexing and `len`",
    NestedArrays "nested-arrays" [Arrays] "Arrays of arrays and of structs",
    Structs "structs" [] "Structs",
    FieldShorthand "field-shorthand" [Structs, BlockValues] "`S { field }`",
    UnitStructs "unit-structs" [Structs] "`struct S;`, and `()` as a value",
    AggregateCopies "aggregate-copies" [] "Copying and assigning whole arrays and structs",
    SelfAssignment "self-assignment" [AggregateCopies] "An aggregate's new value reads its old one",
    AggregateArguments "aggregate-arguments" [Functions] "Arrays and structs passed by value",
    AggregateResults "aggregate-results" [Functions] "Arrays and structs as results",
    References "references" [] "`&T` and `&mut T` in variables and parameters",
    ReferenceResults "reference-results" [References, Functions] "References as results",
    StoredReferences "stored-references" [References] "References in aggregates or behind others",
    ReferenceOperands "reference-operands" [References] "Operators applied to references",
    Temporaries "temporaries" [] "Borrowing, indexing or taking a field of a temporary",
    Aliasing "aliasing" [References] "Borrows that overlap, which Rust rejects",
    Patterns "patterns" [] "`ref`, `&` and `_` in patterns, and `_ = e`",
    Enums "enums" [] "Enums",
    Methods "methods" [Functions, Structs, References] "`impl` blocks with functions",
    TypedSelf "typed-self" [Methods] "`self: T`",
    Constants "constants" [] "Scalar `const` items, also as array lengths",
    AggregateConstants "aggregate-constants" [Constants] "Constant arrays and structs",
    AssociatedConstants "associated-constants" [Constants, Structs] "Constants in `impl` blocks",
    Traits "traits" [Methods] "Traits, with default methods",
    Chars "chars" [] "`char`",
    Strings "strings" [] "`String`, `&str`, `print` and `println`",
    StringInput "string-input" [Strings] "`getString`",
    ExitCode "exit-code" [] "An exit status other than 0",
    Stress "stress" [] "Hundreds of parameters, huge frames, long branches and deep nesting",
    Inference "inference" [] "`let` without a type",
    Moves "moves" [Structs] "Structs that are not `Copy`, and values moved out and put back",
    DerivedEquality "derived-equality" [] "`==` and `!=` on arrays, structs, boxes and vectors",
    Boxes "boxes" [] "`Box`",
    Vectors "vectors" [Arrays, Loops, BlockValues, Functions, References] "`Vec`",
    RecursiveStructs "recursive-structs" [Structs, Vectors] "Structs that hold themselves",
}

impl Feature {
    /// Whether programs of this edition can have it.
    pub fn is_in(self, edition: Edition) -> bool {
        use Feature::*;
        match self {
            DeferredInit | ConstFn | NestedItems | FieldShorthand | UnitStructs | Aliasing
            | Patterns | Enums | TypedSelf | AggregateConstants | Traits | Chars | Strings
            | StringInput | ExitCode => edition == Edition::E2025,
            Inference | Moves | DerivedEquality | Boxes | Vectors | RecursiveStructs => {
                edition == Edition::E2026
            }
            _ => true,
        }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that no feature has.
#[derive(Debug, thiserror::Error)]
#[error("unknown feature `{0}`; the features are {all}", all = Features::all())]
pub struct UnknownFeature(String);

impl FromStr for Feature {
    type Err = UnknownFeature;

    fn from_str(name: &str) -> Result<Feature, UnknownFeature> {
        let found = Feature::ALL.iter().copied().find(|feature| feature.name() == name);
        found.ok_or_else(|| UnknownFeature(name.to_owned()))
    }
}

/// A set of features. Its text form is their names, separated by commas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features(u64);

impl Features {
    /// The empty set.
    pub const NONE: Features = Features(0);

    /// Every feature.
    pub fn all() -> Features {
        Feature::ALL.iter().copied().collect()
    }

    /// Every feature that is valid Rust, which is all but [`Feature::Aliasing`].
    pub fn portable() -> Features {
        Features::all().without(Feature::Aliasing)
    }

    /// The features of this set that the edition has.
    pub fn within(self, edition: Edition) -> Features {
        self.iter().filter(|feature| feature.is_in(edition)).collect()
    }

    /// Whether the set holds `feature`.
    pub fn has(self, feature: Feature) -> bool {
        self.with(feature) == self
    }

    /// This set with one more feature.
    pub fn with(self, feature: Feature) -> Features {
        Features(self.0 | 1 << feature as u32)
    }

    /// This set without `feature`. Programs will also lack whatever requires it.
    pub fn without(self, feature: Feature) -> Features {
        Features(self.0 & !(1 << feature as u32))
    }

    /// The features in the order of [`Feature::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.has(feature))
    }

    /// The features of this set that have all they require.
    pub fn usable(self) -> Features {
        self.iter().fold(Features::NONE, |kept, feature| {
            if kept.has_all(feature.requires()) { kept.with(feature) } else { kept }
        })
    }

    /// Whether the set holds each feature of `other`.
    pub fn includes(self, other: Features) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn has_all(self, features: &[Feature]) -> bool {
        features.iter().all(|&feature| self.has(feature))
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Features {
        features.into_iter().fold(Features::NONE, Features::with)
    }
}

impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.iter().map(Feature::name).collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Features {
    type Err = UnknownFeature;

    fn from_str(names: &str) -> Result<Features, UnknownFeature> {
        names.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::parse).collect()
    }
}
