//! Holds generated programs against the compiler's front end, its interpreters and rustc.
//!
//! `RXGEN_SCALE=10` checks ten times as many programs, and `RXGEN_SEED` picks other ones.

mod bytes;

mod cases;
mod edition_2026;
mod features;
mod health;
mod reference;
mod renderings;
mod rules;
mod rustc;
mod samples;
mod variants;
