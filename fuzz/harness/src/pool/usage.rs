//! What a process has used, from `/proc`.

use std::time::Duration;

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub cpu: Duration,
    /// Of the children that it has waited for.
    pub children_cpu: Duration,
    pub resident_bytes: u64,
}

impl Usage {
    /// All zero once the process is gone.
    pub fn of(pid: u32) -> Usage {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        // The name in field 2 may hold spaces, so count from its closing parenthesis.
        let fields: Vec<&str> = stat.rsplit(')').next().unwrap_or_default().split(' ').collect();
        let field = |number: usize| {
            fields.get(number - 2).and_then(|text| text.parse::<u64>().ok()).unwrap_or(0)
        };
        let time = |ticks: u64| {
            Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
        };
        Usage {
            cpu: time(field(14) + field(15)),
            children_cpu: time(field(16) + field(17)),
            resident_bytes: field(24) * rustix::param::page_size() as u64,
        }
    }
}
