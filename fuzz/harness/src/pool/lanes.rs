//! Parallel work whose result does not depend on the number of threads.

use super::Pool;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

impl Pool {
    /// Runs `work` on every thread at once. Called from one of them, it runs on that one alone.
    pub fn on_each_lane<T: Send>(&self, work: impl Fn() -> T + Sync) -> Vec<T> {
        match self.threads.current_thread_index() {
            Some(_) => vec![work()],
            None => self.threads.broadcast(|_| work()),
        }
    }

    pub fn lanes(&self) -> usize {
        self.threads.current_num_threads()
    }

    /// `work(0)`, `work(1)` and so on below `count`, until a result is `enough`.
    ///
    /// The threads take numbers in order and finish what they have begun, so the results have no
    /// gap, though they may run a little past the first that was enough.
    pub fn in_order<T: Send>(
        &self,
        count: u64,
        work: impl Fn(u64) -> T + Sync,
        enough: impl Fn(&T) -> bool + Sync,
    ) -> Vec<T> {
        let (next, done) = (AtomicU64::new(0), AtomicBool::new(false));
        let lanes = self.on_each_lane(|| {
            let mut results = Vec::new();
            while !done.load(Relaxed) {
                let number = next.fetch_add(1, Relaxed);
                if number >= count {
                    break;
                }
                let result = work(number);
                done.fetch_or(enough(&result), Relaxed);
                results.push((number, result));
            }
            results
        });
        let mut results: Vec<(u64, T)> = lanes.into_iter().flatten().collect();
        results.sort_by_key(|&(number, _)| number);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
