//! What a caller can ask of the generator.

use crate::features::Features;
use crate::rule_shapes::RuleShapes;
use rxc::Edition;
use rxc::rules::{Rule, RuleSet};
use rxc::target::{Target, Xlen};
use std::sync::Arc;

/// The limits within which each program draws its own features and distributions.
///
/// Cloning is cheap, so a campaign can change `xlen` for each program.
#[derive(Clone)]
pub struct Settings {
    /// The edition that programs are written in. They use only the features that it has.
    pub edition: Edition,
    /// The features that programs may use. The default is all of them, since each one that is left
    /// out hides bugs. Outside compilers get [`Features::portable`].
    pub features: Features,
    /// The width of `usize` that the program will run with. The default, `None`, makes the result
    /// the same at both widths, which is safe everywhere but never exercises the upper 32 bits.
    pub xlen: Option<Xlen>,
    /// The average size in tokens. The default, 2,400, is large enough to spread the fixed cost of
    /// a run and to fill the registers, and small enough for quick reduction.
    pub size: u32,
    /// The rules whose left sides are planted in programs. The default is none, because preparing
    /// them takes some milliseconds: do it once, with [`Settings::with_rules`].
    pub rule_shapes: Option<Arc<RuleShapes>>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            edition: Edition::default(),
            features: Features::all(),
            xlen: None,
            size: 2400,
            rule_shapes: None,
        }
    }
}

impl Settings {
    /// What a command's `--edition`, `--target` and `--rules` ask for. Every command starts from
    /// these, so that a seed means the same programs to all.
    pub fn of_command(edition: Edition, target: Option<Target>, rules: &RuleSet) -> Settings {
        let xlen = target.map(|target| target.xlen);
        Settings { edition, xlen, ..Settings::default() }.with_rules(rules)
    }

    /// These settings, with shapes from every rule of `rules`.
    pub fn with_rules(self, rules: &RuleSet) -> Settings {
        Settings { rule_shapes: Some(Arc::new(RuleShapes::new(rules, Rule::is_users))), ..self }
    }

    /// The same, where half of the instances are of the rule `name`.
    pub fn with_rule_in_focus(self, rules: &RuleSet, name: &str) -> Settings {
        let shapes = RuleShapes::new(rules, |rule| rule.name == name);
        Settings { rule_shapes: Some(Arc::new(shapes)), ..self }
    }
}
