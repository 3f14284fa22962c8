//! The time that one rule has.
//!
//! The deadline is by the wall clock, as users expect. A strategy's turn is in processor time, so
//! that a busy machine does not make the prover abandon the strategy that was about to succeed.

use rxkernel::cpu_time;
use rxkernel::formula::{Answer, Exam};
use std::time::{Duration, Instant};

pub(super) const MAX_SLOWDOWN: f64 = 16.0;

pub(super) struct Clock {
    deadline: Instant,
    /// Wall time over processor time, in the last query that ran out of time.
    slowdown: f64,
}

impl Clock {
    pub fn new(timeout: Duration) -> Clock {
        let deadline = Instant::now() + timeout.min(Duration::from_secs(u32::MAX.into()));
        Clock { deadline, slowdown: 1.0 }
    }

    pub fn is_up(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Does work that is no part of the proof, and moves the deadline by as long as it took.
    pub fn stopped<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.deadline += started.elapsed();
        result
    }

    /// Gives z3, which knows only the wall clock, about `limit` of processor time.
    pub fn solve(&mut self, exam: &mut Exam, limit: Duration) -> Option<Answer> {
        loop {
            let (started, cpu_before) = (Instant::now(), cpu_time());
            let left = self.deadline.saturating_duration_since(started);
            let allowed = limit.min(left).mul_f64(self.slowdown).min(left);
            let answer = exam.ask(allowed)?;
            let (wall, used) = (started.elapsed(), cpu_time() - cpu_before);
            if !matches!(answer, Answer::OutOfTime) || wall < allowed / 2 || self.is_up() {
                return Some(answer);
            }
            self.slowdown = wall.div_duration_f64(used).clamp(1.0, MAX_SLOWDOWN);
            if used > limit.mul_f64(0.6) || self.slowdown == MAX_SLOWDOWN {
                return Some(answer);
            }
        }
    }
}
