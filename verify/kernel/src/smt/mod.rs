//! Claims as z3 formulas: in bit-vectors, which are exact, or in integers, where products and
//! quotients can be reasoned about.

pub(crate) mod bitvector;
mod bitwise;
pub(crate) mod integer;
mod polynomial;
mod products;
pub(crate) mod query;
mod system;

pub use products::Products;

#[cfg(test)]
mod tests;
