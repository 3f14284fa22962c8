//! Small programs in Rx or IR, and mutants of any program.
//!
//! Nothing here is right by construction, as the programs of `build` are. A text is drawn or edited
//! freely, and kept if the front end accepts it and an interpreter runs it to its end on some input.
//! So programs come as near to a fault as they like, and no shape is ruled out for being unsafe.

mod batch;
mod code;
mod drill;
mod header;
mod inputs;
mod ir;
mod kernel;
mod source;
mod swarm;

pub use batch::Member;
pub use code::Code;
pub use header::{HEADER, StrayHeader, header};
pub use inputs::varied_inputs;

use crate::choices::Choices;
use crate::rule_shapes::Instance;
use crate::settings::Settings;
use rxc::Edition;
use rxc::interp::Limits;
use rxc::rules::{Rule, Typing};
use rxc::target::Target;

/// The inputs of a case, of which only the first is known to end without a fault.
const INPUTS: usize = 10;
/// The steps that a new program may take. A mutant may also take a few times its parent's.
const STEPS: u64 = 6000;
/// A program that takes more is too slow to mutate.
const MOST_STEPS: u64 = 2_000_000;
/// How many edits are tried for one that leaves a program that runs.
const ATTEMPTS: u32 = 12;

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

/// A program in Rx or IR that ends without a fault on its first input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// Its text.
    pub source: String,
    /// That of the text, if it is Rx.
    pub edition: Edition,
    /// What it is to be compiled for.
    pub target: Target,
    /// At least one. The program may fault or run for ever on all but the first.
    pub inputs: Vec<Vec<u8>>,
}

/// Where new cases and mutants come from.
#[derive(Clone, Copy)]
pub struct Cases<'a> {
    /// The edition and the rule shapes count, and for programs of the builder the features.
    pub settings: &'a Settings,
    /// Programs to mutate, and to take functions from.
    pub seeds: &'a [Case],
    /// Whether a case may be IR, though no seed or parent is.
    pub with_ir: bool,
}

/// Whether a text is meant as IR, and not as Rx.
pub fn is_ir(text: &str) -> bool {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_start);
    let first = lines.find(|it| !(it.is_empty() || it.starts_with("//") || it.starts_with(';')));
    first.is_some_and(|line| line.starts_with("rxir"))
}

impl Cases<'_> {
    /// The case that `seed` stands for.
    pub fn draw(&self, seed: u64, target: Target) -> Case {
        self.draw_analyzed(seed, target).0
    }

    /// The same case, and what the front end has made of its text.
    pub fn draw_analyzed(&self, seed: u64, target: Target) -> (Case, Code) {
        let choose = &mut Choices::seeded(seed);
        loop {
            if let Some(case) = self.attempt(choose, target) {
                return case;
            }
        }
    }

    /// A case in Rx for an optimizer that has long got the plain things right: mostly a drill, or a
    /// near miss of one.
    pub fn draw_for_optimizer(&self, seed: u64, target: Target) -> Case {
        let choose = &mut Choices::seeded(seed);
        loop {
            let case = match choose.below(32) {
                0 => self.built(choose, target, 900),
                1 | 2 => self.built(choose, target, 250),
                3..=10 => Some(self.kernel(choose, target)),
                _ => drill::draw(choose, self.settings.edition, target).settled(STEPS),
            };
            let mutates = choose.chance(12);
            let mutant =
                |case| if mutates { self.mutant(choose, case, Change::Edit) } else { Some(case) };
            if let Some((case, _)) = case.and_then(mutant) {
                return case;
            }
        }
    }

    /// `parent` with a few things changed that a transformation could rely on, or at times only
    /// with less code. `None` if no change
    /// that was tried leaves a program that runs.
    pub fn near_miss(&self, parent: &Case, seed: u64) -> Option<Case> {
        let choose = &mut Choices::seeded(seed);
        // In a small program, an edit is likelier to hit what was transformed.
        let trims =
            !is_ir(&parent.source) && choose.chance((parent.source.len() / 40).min(40) as u32);
        let change = match trims {
            true => Change::Trim,
            false => Change::lowering_if(self.with_ir && choose.chance(10)),
        };
        self.mutant(choose, parent.clone().analyzed()?, change).map(|(case, _)| case)
    }

    fn attempt(&self, choose: &mut Choices, target: Target) -> Option<(Case, Code)> {
        let shapes = self.settings.rule_shapes.as_deref();
        let in_ir = |weight| if self.with_ir { weight } else { 0 };
        let rules = shapes.map_or(0, |it| if it.has_favourites() { 50 } else { 5 });
        let seeds = if self.seeds.is_empty() { 0 } else { 60 };
        let weights = [45, 10, 7, in_ir(12), in_ir(22), in_ir(rules), seeds, 10];
        let edition = self.settings.edition;
        let settled = |(source, inputs)| Case { source, edition, target, inputs }.settled(STEPS);
        match choose.weighted(weights.into_iter())? {
            0 => Some(self.kernel(choose, target)),
            kind @ (1 | 3) => {
                let parent = self.kernel(choose, target);
                self.mutant(choose, parent, Change::lowering_if(kind == 3))
            }
            2 => {
                let (parent, lowers) =
                    (self.built(choose, target, 250), self.with_ir && choose.chance(25));
                self.mutant(choose, parent?, Change::lowering_if(lowers))
            }
            4 => settled(ir::grow(choose, target, shapes)),
            5 => settled(ir::rule_instances(choose, target, shapes?)?),
            7 => {
                let mut drill = drill::draw(choose, edition, target);
                drill.inputs.truncate(INPUTS);
                drill.settled(STEPS)
            }
            _ => {
                let seed = choose.among(self.seeds)?;
                let moves = !is_ir(&seed.source) || seed.target.xlen == target.xlen;
                let target = if moves { target } else { seed.target };
                let lowers = self.with_ir && choose.chance(15);
                let parent = Case { target, ..seed.clone() }.analyzed()?;
                self.mutant(choose, parent, Change::lowering_if(lowers))
            }
        }
    }

    fn kernel(&self, choose: &mut Choices, target: Target) -> (Case, Code) {
        let edition = self.settings.edition;
        loop {
            let (source, numbers) = kernel::draw(choose, edition, target.xlen);
            let inputs = (0..INPUTS).map(|_| inputs::fresh(choose, &numbers)).collect();
            if let Some(case) = (Case { source, edition, target, inputs }).settled(STEPS) {
                return case;
            }
        }
    }

    /// A short program of the builder's, which knows more of the language than kernels do.
    /// Some have the code that never runs changed.
    fn built(&self, choose: &mut Choices, target: Target, size: u32) -> Option<(Case, Code)> {
        let features = self.settings.features.without(crate::Feature::Stress);
        let settings =
            Settings { size, features, xlen: Some(target.xlen), ..self.settings.clone() };
        let program = crate::generate_seeded(choose.bits() as u64, 0, &settings);
        let bytes = crate::choices::seeded_bytes(choose.bits() as u64, 0, 1024);
        let variant = choose
            .chance(30)
            .then(|| program.dead_code_variant(&mut crate::Unstructured::new(&bytes)));
        let crate::Program { source, edition, input, .. } = program;
        let source = variant.flatten().unwrap_or(source);
        Case { source, edition, target, inputs: vec![input] }.analyzed()
    }

    fn mutant(
        &self,
        choose: &mut Choices,
        (parent, mut code): (Case, Code),
        change: Change,
    ) -> Option<(Case, Code)> {
        let mut inputs = vec![parent.inputs[0].clone()];
        while inputs.len() < INPUTS.max(parent.inputs.len()) {
            let model = choose.among(&parent.inputs)?;
            inputs.push(inputs::varied(choose, model));
        }
        let limits = Limits::with_steps(MOST_STEPS);
        let steps = STEPS.max(3 * code.run(&inputs[0], limits).steps).min(MOST_STEPS);
        let mut case = Case { inputs, ..parent };
        if let (Code::Source(tree), Change::LowerAndEdit) = (&code, change) {
            code = Code::Ir(rxc::lower::lower(tree.program()));
        }
        let (wanted, mut made) = (choose.pick(&[1, 1, 1, 2, 2, 3]), 0);
        for _ in 0..ATTEMPTS {
            let source = match &code {
                Code::Source(tree) if change == Change::Trim => {
                    source::trim(choose, &case, tree.program())
                }
                Code::Source(tree) => source::edit(choose, &case, tree.program(), self.seeds),
                Code::Ir(module) => ir::edit(choose, module, self.settings.rule_shapes.as_deref()),
            };
            let Some(source) = source.filter(|it| *it != case.source) else { continue };
            let edited = Case { source, inputs: case.inputs.clone(), ..case };
            if let Some((edited, new)) = edited.settled(steps) {
                (case, code, made) = (edited, new, made + 1);
                if made == wanted {
                    break;
                }
            }
        }
        (made > 0).then_some((case, code))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Edit,
    LowerAndEdit,
    Trim,
}

impl Change {
    fn lowering_if(lowers: bool) -> Change {
        if lowers { Change::LowerAndEdit } else { Change::Edit }
    }
}

impl Case {
    /// IR that computes and prints the left side of `rule`, where its names have `values`. `None` if
    /// no way is found to show the compiler that the guard holds, or if the left side faults.
    pub fn of_rule(rule: &Rule, typing: Typing, values: &[i64], target: Target) -> Option<Case> {
        let instance = Instance::of_values(rule, typing, values)?;
        let (source, inputs) = ir::planted(target, &[(instance, vec![values.to_vec()])], false);
        Case { source, edition: Edition::default(), target, inputs }
            .settled(STEPS)
            .map(|(case, _)| case)
    }

    /// Whether the program is valid, and ends soon enough on its first input to be worth mutating.
    pub fn can_seed(&self) -> bool {
        self.clone().settled(MOST_STEPS).is_some()
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}
