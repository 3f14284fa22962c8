//! The order of passes that a program gets.

use super::Supply;
use fastrand::Rng;
use rxc::opt::{PASSES, Pipeline};
use std::sync::LazyLock;

static STANDARD: LazyLock<Pipeline> = LazyLock::new(Pipeline::standard);

impl Supply<'_> {
    /// `None` is the standard pipeline.
    pub(super) fn draw_pipeline(&self, random: &mut Rng) -> Option<Vec<String>> {
        let is_standard = random.u32(..5) < 2;
        let mut names = match self.focused_pass() {
            None if is_standard => return None,
            Some(_) if is_standard => names_of(&STANDARD),
            _ => any_order(random),
        };
        match self.focused_pass() {
            Some(name) => {
                // What comes after the pass could only hide its mistakes.
                let length = random.usize(..=names.len()).max(random.usize(..=names.len()));
                let own =
                    names[length..].iter().position(|&it| it == name).filter(|_| random.bool());
                names.truncate(length + own.unwrap_or(0));
                if random.bool() {
                    names.insert(random.usize(..=names.len()), name);
                }
                names.push(name);
            }
            None => {
                for pass in self.extra_passes {
                    names.insert(random.usize(..=names.len()), pass.name);
                }
            }
        }
        Some(names.into_iter().map(String::from).collect())
    }
}

fn names_of<'a>(pipeline: &Pipeline) -> Vec<&'a str> {
    pipeline.passes().iter().map(|pass| pass.name).collect()
}

/// Either a part of a standard pipeline with passes left out or added, or any order.
///
/// The standard order hides bugs, since each pass there sees only what earlier ones leave.
fn any_order<'a>(random: &mut Rng) -> Vec<&'a str> {
    if random.u32(..5) < 3 {
        let whole = if random.bool() { Pipeline::standard() } else { Pipeline::for_reimu() };
        let mut names = names_of(&whole);
        names.truncate(random.usize(1..=names.len()).max(random.usize(1..=names.len())));
        if random.bool() {
            names.retain(|_| random.u32(..4) > 0);
        }
        for pass in PASSES {
            // One that -O2 lacks has no other programs.
            let is_usual = STANDARD.passes().iter().any(|it| it.name == pass.name);
            if random.u32(..if is_usual { 12 } else { 2 }) == 0 {
                names.insert(random.usize(names.len() / 2..=names.len()), pass.name);
            }
        }
        return names;
    }
    // Most passes find little to do while every variable is in memory.
    let mut names = Vec::from_iter((random.u32(..4) > 0).then_some("mem2reg"));
    names.extend((0..=random.usize(..20)).map(|_| PASSES[random.usize(..PASSES.len())].name));
    names
}
