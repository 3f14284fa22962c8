//! Progress on standard error: a live line on a terminal, and otherwise an occasional plain one.

use super::Summary;
use crate::host::note;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::{Duration, Instant};

const PLAIN_INTERVAL: Duration = Duration::from_secs(15);

pub(super) struct Progress {
    bar: ProgressBar,
    last_line: Instant,
}

impl Progress {
    pub fn new() -> Progress {
        let style = ProgressStyle::with_template("{bar:24} {wide_msg}").expect("a valid template");
        let bar = ProgressBar::new(100).with_style(style).with_finish(ProgressFinish::AndClear);
        Progress { bar, last_line: Instant::now() }
    }

    pub fn show(&mut self, summary: &Summary) {
        let (seconds, programs) = (summary.seconds, summary.tally.programs);
        let line =
            format!("{seconds:.0} s: {programs} programs, {} findings", summary.findings.len());
        let share = match summary.campaign.count {
            Some(count) => summary.position as f64 / summary.shards[0].share_of(count) as f64,
            None => seconds / summary.campaign.time_seconds.unwrap_or(f64::INFINITY),
        };
        if self.bar.is_hidden() && self.last_line.elapsed() >= PLAIN_INTERVAL {
            self.last_line = Instant::now();
            note(&line);
        }
        self.bar.set_position((100.0 * share) as u64);
        self.bar.set_message(line);
    }

    pub fn announce(&self, news: impl std::fmt::Display) {
        self.bar.suspend(|| note(news));
    }
}
