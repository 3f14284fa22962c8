//! The shapes that statements and expressions take, and how common each one usually is.
//!
//! A shape that cannot be built where it is tried returns `None`. What it has added by then must be
//! valid by itself; its caller releases its locks.

mod arrays;
mod booleans;
mod branches;
mod calls;
mod hazards;
mod integers;
mod loop_header;
mod loops;
mod main_function;
mod memory;
mod owned;
mod references;
mod rules;
mod statements;
mod stress;
mod strings;
mod traits;
mod values;
mod vectors;

pub(crate) use main_function::{main, main_of_blocks};

use crate::build::{Catalog, Entry, StatementShape, ValueShape};
use crate::features::Feature::*;
use rxc::Edition;

pub(crate) fn catalog(edition: Edition) -> &'static Catalog {
    match edition {
        Edition::E2025 => &CATALOG_2025,
        Edition::E2026 => &CATALOG_2026,
    }
}

const CATALOG_2025: Catalog = Catalog {
    statements: &[FLAT_STATEMENTS, NESTING_STATEMENTS],
    flat_statements: &[FLAT_STATEMENTS],
    last_resort: statements::variable,
    integers: &[INTEGERS, ANY_VALUES],
    booleans: &[BOOLEANS, ANY_VALUES],
    other_values: &[OTHER_VALUES, ANY_VALUES],
};

const CATALOG_2026: Catalog = Catalog {
    statements: &[FLAT_STATEMENTS, NESTING_STATEMENTS, OWNED_STATEMENTS],
    booleans: &[BOOLEANS, ANY_VALUES, EQUALITY],
    ..CATALOG_2025
};

const FLAT_STATEMENTS: &[Entry<StatementShape>] = &[
    Entry(14, &[], statements::assignment),
    Entry(14, &[], statements::variable),
    Entry(14, &[], statements::update),
    Entry(5, &[], statements::observation),
    Entry(3, &[], statements::input),
    Entry(8, &[Functions], statements::call),
    Entry(1, &[Patterns], statements::discard),
    Entry(5, &[], branches::diamond),
    Entry(3, &[], memory::swap),
    Entry(4, &[], memory::store_then_load),
    Entry(2, &[], memory::stale_load),
    Entry(2, &[AggregateCopies], memory::copy_then_change),
    Entry(3, &[SelfAssignment], memory::literal_reads_target),
    Entry(2, &[Strings], strings::append),
    Entry(1, &[Strings], strings::print),
];

const NESTING_STATEMENTS: &[Entry<StatementShape>] = &[
    Entry(8, &[], branches::conditional),
    Entry(2, &[], branches::chain),
    Entry(3, &[], branches::flag),
    Entry(3, &[], branches::repeated_test),
    Entry(8, &[Loops], branches::leave_loop),
    Entry(3, &[Return], branches::early_return),
    Entry(1, &[DeferredInit], branches::deferred_initialization),
    Entry(1, &[Shadowing], statements::shadow),
    Entry(10, &[Loops], loops::counted),
    Entry(2, &[Loops], loops::bounded_by_value),
    Entry(2, &[Loops], loops::with_fuel),
    Entry(2, &[Loops, Unsigned, Shifts], loops::over_bits),
    Entry(2, &[Loops], loops::rotation),
    Entry(9, &[Loops, Arrays], arrays::walk),
    Entry(3, &[Loops, Arrays], arrays::sweep),
    Entry(2, &[Loops, Division], hazards::guarded_division),
    Entry(1, &[Loops, Arrays], hazards::guarded_index),
    Entry(3, &[Loops], hazards::range_test),
    Entry(3, &[References], references::borrowed),
    Entry(1, &[References], references::rebound),
    Entry(1, &[StoredReferences], references::stored),
    Entry(1, &[ReferenceResults], references::returned),
    Entry(3, &[Functions], calls::repeated),
    Entry(2, &[AggregateResults, SelfAssignment], calls::result_replaces_argument),
    Entry(3, &[Recursion], calls::recursion),
    Entry(1, &[Functions], calls::many_live_values),
    Entry(1, &[Traits], traits::implemented),
    Entry(14, rules::NEEDS, rules::instance),
];

const OWNED_STATEMENTS: &[Entry<StatementShape>] = &[
    Entry(12, &[Vectors], vectors::push),
    Entry(6, &[Vectors], vectors::fill),
    Entry(10, &[Vectors], vectors::remove),
    Entry(7, &[Vectors], vectors::walk),
    Entry(5, &[Moves], owned::take_and_restore),
    Entry(3, &[Moves], owned::exchange),
    Entry(3, &[Moves, AggregateArguments, AggregateResults], owned::pass_through),
    Entry(6, &[DerivedEquality, AggregateCopies], owned::compare_with_copy),
    Entry(3, &[Boxes, Functions, AggregateResults], owned::twins),
];

const EQUALITY: &[Entry<ValueShape>] = &[Entry(6, &[DerivedEquality], owned::equality)];

const INTEGERS: &[Entry<ValueShape>] = &[
    Entry(40, &[], integers::binary),
    Entry(4, &[], integers::constant_on_the_left),
    Entry(4, &[], integers::unary),
    Entry(6, &[], integers::conversion),
    Entry(3, &[], integers::from_boolean),
    Entry(4, &[], integers::affine),
    Entry(2, &[Shifts], integers::bit_field),
    Entry(3, &[IfValues], integers::extreme),
    Entry(1, &[], integers::length),
    Entry(1, &[Chars], integers::from_char),
    Entry(2, &[OperandEffects], integers::input),
    Entry(2, &[OperandEffects], integers::irrelevant_effect),
    Entry(2, &[OperandEffects], integers::read_beside_write),
    Entry(1, &[ReferenceOperands], integers::through_reference),
];

const BOOLEANS: &[Entry<ValueShape>] = &[
    Entry(40, &[], booleans::comparison),
    Entry(8, &[], booleans::boundary),
    Entry(5, &[], booleans::bit_test),
    Entry(4, &[], booleans::negation),
    Entry(12, &[ShortCircuit], booleans::lazy),
    Entry(3, &[ShortCircuit], booleans::between),
    Entry(5, &[BoolOperators], booleans::strict),
    Entry(4, &[], booleans::other_comparison),
    Entry(1, &[ReferenceOperands], booleans::through_references),
];

/// For types that have no operators.
const OTHER_VALUES: &[Entry<ValueShape>] = &[
    Entry(20, &[], values::constructed),
    Entry(6, &[Functions], values::call),
    Entry(2, &[FieldShorthand], values::shorthand),
    Entry(4, &[Strings, Unsigned], strings::from_number),
];

const ANY_VALUES: &[Entry<ValueShape>] = &[
    Entry(14, &[], values::read),
    Entry(6, &[], values::repetition),
    Entry(7, &[Functions], values::call),
    Entry(3, &[IfValues], values::conditional),
    Entry(1, &[BlockValues], values::block),
    Entry(1, &[BreakValues, BlockValues, OperandEffects], loops::search),
    Entry(1, &[Temporaries], values::part_of_temporary),
    Entry(2, &[AggregateConstants], values::table),
];
