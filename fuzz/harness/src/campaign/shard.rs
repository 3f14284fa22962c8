//! Which programs a run has checked.

use super::Campaign;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// Shard `index` of `count` takes every `count`th program. Shards count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub(super) fn checked(self) -> Result<Shard> {
        ensure!((1..=self.count).contains(&self.index), "shards count from 1 to N");
        ensure!(self.count <= 1_000_000, "a campaign has at most a million shards");
        Ok(self)
    }

    pub fn program_at(self, position: u64) -> u64 {
        position * self.count + self.index - 1
    }

    pub fn share_of(self, programs: u64) -> u64 {
        programs.saturating_sub(self.index - 1).div_ceil(self.count)
    }
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Shard> {
        let (index, count) = text.split_once('/').context("expected I/N, such as 1/4")?;
        Shard { index: index.parse()?, count: count.parse()? }.checked()
    }
}

/// The first `position` programs of one shard of one campaign.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    pub campaign: Campaign,
    pub shard: Shard,
    pub position: u64,
}

impl Part {
    /// Whether `other` is a shard of the same split of the same campaign.
    pub fn is_sibling(&self, other: &Part) -> bool {
        self.shard.count == other.shard.count && self.campaign == other.campaign
    }

    /// The number of programs that both have checked.
    pub fn overlap(&self, other: &Part) -> u64 {
        if !self.campaign.draws_like(&other.campaign) {
            return 0;
        }
        let (own, step) = (self.shard, other.shard.count);
        // The programs that both shards take come at even distances.
        let period = (1..step).find(|it| it * own.count % step == 0).unwrap_or(step);
        let first = (0..period).find(|&it| own.program_at(it) % step == other.shard.index - 1);
        let end = self.position.min(own.share_of(other.shard.program_at(other.position)));
        first.map_or(0, |first| end.saturating_sub(first).div_ceil(period))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_split_any_count_exactly() {
        for (programs, count) in [(0, 3), (2, 5), (10, 3), (12, 4)] {
            let indices =
                |shard: Shard| (0..shard.share_of(programs)).map(move |p| shard.program_at(p));
            let mut all: Vec<u64> =
                (1..=count).flat_map(|index| indices(Shard { index, count })).collect();
            all.sort();
            assert_eq!(all, (0..programs).collect::<Vec<_>>());
        }
    }
}
