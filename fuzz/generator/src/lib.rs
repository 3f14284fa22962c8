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
mod cases;
mod choices;
mod features;
mod genome;
mod guide;
mod model;
mod numbers;
mod ownership;
mod print;
mod program;
mod render;
mod rule_shapes;
mod run;
mod rust;
mod settings;
mod shapes;
mod variants;

pub use arbitrary::Unstructured;
pub use cases::{Case, Cases, Code, HEADER, Member, StrayHeader, header, is_ir, varied_inputs};
use choices::Choices;
pub use features::{Feature, Features, Probe, Prohibition, Sample, UnknownFeature};
use genome::Gene;
pub use guide::{Focus, Guide, Kept, Signal, Tracer};
pub use program::{Invalid, Program};
pub use render::{Language, Rendering, Style, render};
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
    let (module, rest) = build::build(Choices::take(bytes), settings, catalog, shapes::main);
    rest.give_back(bytes);
    finish(module, settings)
}

/// The number of bytes that a gene has use for. Any other number will do too.
pub const GENE_BYTES: usize = 18;

/// Builds a program such that a small change of the bytes is a small change of the program.
///
/// The gene `frame` decides the features, the types and the first variables of `main`. Each of
/// `blocks` adds a block of about `settings.size` tokens that works on those, with its functions.
/// A gene's first two bytes draw its part, and each other byte redraws a few pieces of that.
pub fn generate_from_genes(frame: &[u8], blocks: &[&[u8]], settings: &Settings) -> Program {
    let blocks: Vec<Gene> = blocks.iter().map(|bytes| Gene::from_bytes(bytes)).collect();
    let main = |b: &mut build::Builder, _: &[model::Var]| shapes::main_of_blocks(b, &blocks);
    let choose = Choices::of_gene(Gene::from_bytes(frame));
    finish(build::build(choose, settings, shapes::catalog(settings.edition), main).0, settings)
}

fn finish(mut module: model::Module, settings: &Settings) -> Program {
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
