//! What one program draws for itself: a subset of the features, and its own distributions.
//!
//! Features compete for room, and some hide others (a call stops a store from moving). Programs
//! that each lean on a few shapes find more than programs that all have a little of everything.

use super::catalog::{Catalog, Entry, StatementShape, Tables, ValueShape};
use crate::choices::Choices;
use crate::features::{Feature, Features};
use crate::model::BinOp;

/// Options with the weights of one program, as running totals.
pub(crate) struct Distribution<T>(Vec<(u32, T)>);

impl<T: Copy> Distribution<T> {
    fn draw(choose: &mut Choices, features: Features, tables: Tables<T>) -> Distribution<T> {
        let mut totals = Vec::new();
        let mut total = 0;
        for Entry(weight, needs, option) in tables.iter().copied().flatten() {
            let factor = choose.pick(&[1, 1, 1, 0, 0, 2, 2, 5]).max(u32::from(totals.is_empty()));
            if factor > 0 && features.has_all(needs) {
                total += weight * factor;
                totals.push((total, *option));
            }
        }
        Distribution(totals)
    }

    pub fn pick(&self, choose: &mut Choices) -> T {
        let point = choose.below(self.0[self.0.len() - 1].0);
        self.0[self.0.partition_point(|&(total, _)| total <= point)].1
    }
}

pub(crate) struct Swarm {
    pub statements: Distribution<StatementShape>,
    pub flat_statements: Distribution<StatementShape>,
    pub integers: Distribution<ValueShape>,
    pub booleans: Distribution<ValueShape>,
    pub other_values: Distribution<ValueShape>,
    pub operators: Distribution<BinOp>,
    /// The height of expressions.
    pub depth: u32,
    /// The most times that random code may run.
    pub max_weight: u32,
    /// How often a value is printed instead of being mixed into a checksum.
    pub print_percent: u32,
    /// How often a leaf is a literal.
    pub literal_percent: u32,
    /// How often a new variable is not an integer.
    pub other_type_percent: u32,
    /// How often a call goes to a function that exists.
    pub reuse_percent: u32,
}

const OPERATORS: &[Entry<BinOp>] = &[
    Entry(8, &[], BinOp::Add),
    Entry(6, &[], BinOp::Sub),
    Entry(4, &[], BinOp::Xor),
    Entry(4, &[], BinOp::Mul),
    Entry(3, &[], BinOp::And),
    Entry(2, &[], BinOp::Or),
    Entry(2, &[Feature::Shifts], BinOp::Shl),
    Entry(2, &[Feature::Shifts], BinOp::Shr),
    Entry(2, &[Feature::Division], BinOp::Div),
    Entry(2, &[Feature::Division], BinOp::Rem),
];

impl Swarm {
    pub fn draw(choose: &mut Choices, catalog: &Catalog, features: Features) -> Swarm {
        Swarm {
            statements: Distribution::draw(choose, features, catalog.statements),
            flat_statements: Distribution::draw(choose, features, catalog.flat_statements),
            integers: Distribution::draw(choose, features, catalog.integers),
            booleans: Distribution::draw(choose, features, catalog.booleans),
            other_values: Distribution::draw(choose, features, catalog.other_values),
            operators: Distribution::draw(choose, features, &[OPERATORS]),
            depth: choose.pick(&[2, 1, 2, 2, 3, 3]),
            max_weight: choose.pick(&[16, 8, 24, 32, 64]),
            print_percent: choose.pick(&[30, 5, 15, 60]),
            literal_percent: choose.pick(&[15, 5, 10, 40]),
            other_type_percent: choose.pick(&[35, 10, 35, 60]),
            reuse_percent: choose.pick(&[50, 25, 80]),
        }
    }
}

/// A subset of `allowed` in which every feature has what it requires.
pub(super) fn draw_features(choose: &mut Choices, allowed: Features) -> Features {
    let drop_percent = choose.pick(&[0, 10, 20, 40]);
    let kept = allowed.iter().filter(|&feature| {
        use Feature::*;
        let percent = match feature {
            // One stress shape costs as much as several ordinary programs.
            Stress => 96,
            // Too much depends on these.
            Unsigned | Overflow | Loops | Functions | Arrays | References => drop_percent / 4,
            Boxes | Vectors => drop_percent / 4,
            // Nothing past the front end sees these, or they crowd out the rest.
            Strings | Chars | Enums | Traits | UnitStructs | Aliasing => 40 + drop_percent,
            _ => drop_percent,
        };
        !choose.chance(percent)
    });
    kept.collect::<Features>().usable()
}
