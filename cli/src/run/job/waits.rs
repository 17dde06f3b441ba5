//! How long a job's cgroup has been held back while the job ran.

use crate::show::Status;
use oslimits::report::Snapshot;
use std::time::Duration;

/// Times are in microseconds. A figure is `None` if the kernel does not count it.
#[derive(Default)]
pub struct Waits {
    last: Option<Status>,
    cpu_time: Option<u64>,
    throttled: Option<u64>,
    for_memory: Option<u64>,
    limit_hits: Option<u64>,
}

impl Waits {
    pub fn new(status: Option<Status>) -> Self {
        Self { last: status, ..Self::default() }
    }

    pub fn sample(&mut self, status: Option<Status>) {
        let Some(now) = status else { return };
        if let Some(then) = self.last.as_ref().filter(|then| then.has_same_cpu_counters(&now)) {
            let add = |total: &mut Option<u64>, counter: fn(&Snapshot) -> Option<u64>| {
                if let Some((now, then)) = counter(&now.snapshot).zip(counter(&then.snapshot)) {
                    *total.get_or_insert(0) += now.saturating_sub(then);
                }
            };
            add(&mut self.cpu_time, |it| it.figures.cpu_time.known());
            add(&mut self.throttled, |it| it.figures.cpu_throttled_time.known());
            add(&mut self.for_memory, |it| Some(it.memory_pressure.some?.total_micros));
            add(&mut self.limit_hits, |it| it.figures.memory_limit_hits.known());
        }
        self.last = Some(now);
    }

    pub fn snapshot(&self) -> Option<&Snapshot> {
        Some(&self.last.as_ref()?.snapshot)
    }

    /// The percentage of its time with work to do that it waited for its quota. The kernel adds up both
    /// times over all CPUs. If v1 lacks the cgroup's CPU time, the job's is used.
    pub fn throttled_percent(&self, of_job: Duration) -> f64 {
        let throttled = self.throttled.unwrap_or(0) as f64;
        let running = self.cpu_time.map_or(of_job.as_micros() as f64, |time| time as f64);
        100.0 * throttled / (throttled + running).max(1.0)
    }

    /// The part of the time in which at least one task waited for memory.
    pub fn memory_percent(&self, elapsed: Duration) -> Option<f64> {
        Some((100.0 * Duration::from_micros(self.for_memory?).div_duration_f64(elapsed)).min(100.0))
    }

    /// The lower of the hard limit and `memory.high`, if usage has run into one.
    pub fn memory_limit_reached(&self) -> Option<u64> {
        let figures = &self.snapshot().filter(|_| self.limit_hits > Some(0))?.figures;
        [figures.memory_limit, figures.memory_throttle_limit]
            .iter()
            .filter_map(|it| it.known())
            .min()
    }
}
