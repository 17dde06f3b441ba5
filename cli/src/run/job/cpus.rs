//! How many CPUs a job keeps busy.

use super::processes::Processes;
use crate::run::sys::cpus_in_mask;
use std::collections::VecDeque;
use std::time::Duration;

/// The kernel counts CPU time in hundredths of a second, so a shorter span would be too coarse.
const SPAN: Duration = Duration::from_secs(1);

pub struct Cpus {
    pub average: f64,
    busiest: f64,
    in_mask: f64,
    /// The time and the job's CPU time at each recent sample. The first is at least a span old.
    recent: VecDeque<(Duration, Duration)>,
}

impl Cpus {
    pub fn new() -> Self {
        let in_mask = cpus_in_mask().len().max(1) as f64;
        Self { average: 0.0, busiest: 0.0, in_mask, recent: [Default::default()].into() }
    }

    pub fn sample(&mut self, processes: &Processes, now: Duration) {
        self.average = processes.cpu_time.div_duration_f64(now);
        self.recent.push_back((now, processes.cpu_time));
        while self.recent.get(1).is_some_and(|(then, _)| now - *then >= SPAN) {
            self.recent.pop_front();
        }
        if let Some(&(then, used)) = self.recent.front().filter(|(then, _)| now - *then >= SPAN) {
            self.busiest =
                self.busiest.max((processes.cpu_time - used).div_duration_f64(now - then));
        }
    }

    /// In the busiest second, or over the whole of a shorter job.
    pub fn peak(&self) -> f64 {
        self.busiest.min(self.in_mask).max(self.average)
    }
}
