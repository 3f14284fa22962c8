//! The feedback of a campaign with a focus.
//!
//! Programs are drawn in generations, each from what those before it have kept. So the campaign is
//! a function of its seed, however many workers it has and wherever it is interrupted.

use super::{Folder, Summary};
use crate::host::{read_json, write_atomically};
use crate::trial::Trial;
use anyhow::Result;
use rxgen::{Focus, Guide, Kept, Signal};
use serde::{Deserialize, Serialize};
use std::fmt;

const FILE: &str = ".guide.json";
const GENERATION: u64 = 512;
/// The first generations are shorter, since the first programs that fire are the most use.
const FIRST_GENERATION: u64 = 32;

#[derive(Serialize, Deserialize)]
pub(super) struct Guidance {
    name: String,
    seed: u64,
    position: u64,
    /// What this generation draws from.
    current: Guide<Trial>,
    next: Guide<Trial>,
}

/// What a summary says of the focus.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Focused {
    /// As a culprit.
    pub name: String,
    /// The programs on which it fired.
    pub fired: u64,
    /// The near misses on which it fired less often than on their parents.
    pub declined: u64,
}

impl Guidance {
    pub fn resume(
        focus: Option<&Focus>,
        folder: &Folder,
        summary: &Summary,
    ) -> Result<Option<Guidance>> {
        let name = match focus {
            None => return Ok(None),
            Some(Focus::Pass(name)) => format!("pass {name}"),
            Some(Focus::Rule(name)) => format!("rule {name}"),
        };
        let (seed, position, path) = (summary.seed, summary.position, folder.path.join(FILE));
        if position > 0 && path.exists() {
            return Ok(Some(Guidance { position, ..read_json(&path)? }));
        }
        Ok(Some(Guidance {
            name,
            seed,
            position,
            current: Guide::default(),
            next: Guide::default(),
        }))
    }

    pub fn save(&self, folder: &Folder) -> Result<()> {
        write_atomically(&folder.path.join(FILE), serde_json::to_string(self)?)
    }

    /// How many more programs this generation has.
    pub fn steady_for(&self) -> u64 {
        let length = (self.position + 1).next_power_of_two().clamp(FIRST_GENERATION, GENERATION);
        length - self.position % length
    }

    /// What the program at a position in this generation is a near miss of.
    pub fn parent(&self, position: u64) -> Option<Box<Trial>> {
        self.kept(position).map(|it| Box::new(it.program.clone()))
    }

    fn kept(&self, position: u64) -> Option<&Kept<Trial>> {
        self.current.parent(self.seed.rotate_left(32) ^ position)
    }

    /// Takes in the next program. One that killed its worker has no feedback.
    pub fn enter(&mut self, feedback: Option<Box<(Trial, Signal)>>) -> Focused {
        if let Some((trial, signal)) = feedback.map(|it| *it) {
            let (size, parent) = (trial.source.len(), self.kept(self.position).cloned());
            self.next.offer(trial, size, parent.as_ref(), signal);
        }
        if self.steady_for() == 1 {
            self.current = self.next.clone();
        }
        self.position += 1;
        Focused { name: self.name.clone(), fired: self.next.fired, declined: self.next.declined }
    }
}

impl fmt::Display for Focused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Focused { name, fired: 0, .. } => write!(f, "{name} NEVER FIRED"),
            Focused { name, fired, declined } => {
                write!(f, "{name} fired on {fired} programs, and declined {declined} near misses")
            }
        }
    }
}
