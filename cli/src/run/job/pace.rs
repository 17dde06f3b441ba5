//! How often to sample. Each kind of sample may use a share of one CPU, and the shares add up to 0.75%.

use rustix::time::{ClockId, clock_gettime};
use std::time::{Duration, Instant};

pub struct Pace {
    share: f64,
    /// The CPU time that it may take ahead of its share, so that a short job is seen too.
    advance: Duration,
    least_interval: Duration,
    started: Instant,
    last: Instant,
    spent: Duration,
}

impl Pace {
    pub fn of_samples() -> Self {
        Self::new(0.004, 3, 10)
    }

    pub fn of_cgroup_samples() -> Self {
        Self::new(0.001, 0, 1000)
    }

    /// A count makes the kernel walk the page tables of every process.
    pub fn of_page_counts() -> Self {
        Self::new(0.0025, 20, 200)
    }

    fn new(share: f64, advance_millis: u64, interval_millis: u64) -> Self {
        let [advance, least_interval] =
            [advance_millis, interval_millis].map(Duration::from_millis);
        let started = Instant::now();
        Self { share, advance, least_interval, started, last: started, spent: Duration::ZERO }
    }

    pub fn due(&self) -> Instant {
        let earned = self.spent.saturating_sub(self.advance).div_f64(self.share);
        (self.started + earned).max(self.last + self.least_interval)
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.due()
    }

    /// Runs `look`, and counts its CPU time against the share.
    pub fn charge<T>(&mut self, look: impl FnOnce() -> T) -> T {
        let before = own_cpu_time();
        let seen = look();
        self.spent += own_cpu_time().saturating_sub(before);
        self.last = Instant::now();
        seen
    }
}

fn own_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
