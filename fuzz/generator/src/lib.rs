//! Turns bytes into well-typed Rx programs that end and never fault.
//!
//! ```
//! use rxgen::{Settings, Unstructured};
//!
//! let settings = Settings::default().with_rules(&rxc::rules::RuleSet::builtin());
//! let bytes = rxgen::bytes(7, 0, &settings);
//! let program = rxgen::generate(&mut Unstructured::new(&bytes), &settings);
//! assert!(rxc::syntax::parse(&program.source).is_ok());
//! ```

#![warn(missing_docs)]

mod build;
mod choices;
mod features;
mod model;
mod numbers;
mod ownership;
mod print;
mod program;
mod rule_shapes;
mod run;
mod rust;
mod settings;
mod shapes;
mod variants;

pub use arbitrary::Unstructured;
use choices::Choices;
pub use features::{Feature, Features, Probe, UnknownFeature};
pub use program::{Invalid, Program};
pub use rule_shapes::{RuleShapes, rule_samples};
pub use rust::to_rust;
pub use settings::Settings;
pub use variants::Mistake;

/// The bytes of program `index` of the campaign `seed`. They are enough for a program of
/// `settings.size`, with some left over for its variants.
pub fn bytes(seed: u64, index: u64, settings: &Settings) -> Vec<u8> {
    choices::seeded_bytes(seed, index, 6 * settings.size as usize + 4096)
}

/// Builds a program from any bytes. When they run out, it finishes the program.
pub fn generate(bytes: &mut Unstructured, settings: &Settings) -> Program {
    let catalog = shapes::catalog(settings.edition);
    let (mut module, rest) = build::build(Choices::take(bytes), settings, catalog);
    rest.give_back(bytes);
    if settings.edition == rxc::Edition::E2026 {
        ownership::spell_out(&mut module);
    }
    let transcript = run::settle(&mut module);
    Program::new(module, transcript)
}

/// Program `index` of the campaign `seed`: [`generate`] on [`bytes`].
pub fn generate_seeded(seed: u64, index: u64, settings: &Settings) -> Program {
    generate(&mut Unstructured::new(&bytes(seed, index, settings)), settings)
}
