//! The shapes that a builder chooses from. It knows none of them by name.

use super::Builder;
use crate::features::Feature;
use crate::model::{Expr, Ty};

/// Adds statements to a block.
pub(crate) type StatementShape = fn(&mut Builder, &mut Vec<Expr>) -> Option<()>;

/// Builds an expression of a type from operands of a height.
pub(crate) type ValueShape = fn(&mut Builder, Ty, u32) -> Option<Expr>;

/// A row of a table of options: its usual weight, the features that it needs, and the option.
pub(crate) struct Entry<T>(pub u32, pub &'static [Feature], pub T);

/// Tables that are drawn from as one. The first row must need no feature; it always stays.
pub(crate) type Tables<T> = &'static [&'static [Entry<T>]];

/// The shapes of one edition.
pub(crate) struct Catalog {
    pub statements: Tables<StatementShape>,
    /// The statements that open no block.
    pub flat_statements: Tables<StatementShape>,
    /// A statement that can be built anywhere.
    pub last_resort: StatementShape,
    pub integers: Tables<ValueShape>,
    pub booleans: Tables<ValueShape>,
    pub other_values: Tables<ValueShape>,
}
