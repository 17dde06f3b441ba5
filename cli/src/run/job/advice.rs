//! What is known of a job, and the limits that would do for it.

use super::{cpus::Cpus, kills::Kills, memory::Memory, processes::Processes, waits::Waits};
use crate::explain::{LEAST_THROTTLED_PERCENT, LEAST_WAIT_PERCENT};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

const MIB: u64 = 1 << 20;
/// A small job needs this much for its code, the cache of what it writes, and the malloc guard's
/// reserve.
const LEAST_MARGIN: u64 = 24 * MIB;
/// By how much a count of CPU time in clock ticks can be too high over a second.
const CPU_TOLERANCE: f64 = 0.05;

pub struct Job {
    /// How the command ended, if it has.
    pub status: Option<ExitStatus>,
    pub elapsed: Duration,
    pub processes: Processes,
    pub memory: Memory,
    pub cpus: Cpus,
    pub waits: Waits,
    pub kills: Kills,
}

pub struct Advice<T> {
    pub limit: T,
    /// The job was held back, so all that is known is that it needs more than `limit`.
    pub is_too_little: bool,
    /// Why, in words.
    pub rule: &'static str,
}

fn enough<T>(limit: T, rule: &'static str) -> Advice<T> {
    Advice { limit, is_too_little: false, rule }
}

fn more_than<T>(limit: T, rule: &'static str) -> Advice<T> {
    Advice { limit, is_too_little: true, rule }
}

impl Job {
    /// In bytes.
    pub fn memory_advice(&self) -> Advice<u64> {
        let peak = self.memory.peak();
        let waited = self.waits.memory_percent(self.elapsed).unwrap_or(0.0);
        let slowed_by =
            self.waits.memory_limit_reached().filter(|_| waited >= LEAST_WAIT_PERCENT.into());
        let was_killed = self.status.and_then(|it| it.signal()) == Some(libc::SIGKILL);
        if let Some((limit, true)) = self.kills.limit {
            more_than(limit, "that limit ran out")
        } else if let Some((limit, false)) = self.kills.limit {
            more_than(limit, "that limit ran out, unless the host did")
        } else if self.kills.count > 0 || was_killed {
            more_than(peak, "it was killed before its need was seen")
        } else if self.status.is_none() {
            more_than(peak, "it had not ended")
        } else if let Some(limit) = slowed_by {
            more_than(limit, "it waited for memory at that limit")
        } else {
            let limit = (peak + (peak / 4).max(LEAST_MARGIN)).next_multiple_of(MIB);
            enough(limit, "the peak plus a quarter, or plus 24 MiB if that is more")
        }
    }

    /// In whole CPUs, because a busy thread is throttled with less, and runtimes round a quota up.
    pub fn cpu_advice(&self) -> Advice<f64> {
        let quota = self.waits.snapshot().and_then(|it| it.quota_cpus());
        match quota.filter(|_| self.throttled_percent() >= LEAST_THROTTLED_PERCENT) {
            Some(quota) => more_than(quota, "it was throttled at that limit"),
            None => enough(
                (self.cpus.peak() - CPU_TOLERANCE).ceil().max(1.0),
                "the busiest second, rounded up",
            ),
        }
    }

    pub fn throttled_percent(&self) -> f64 {
        self.waits.throttled_percent(self.processes.cpu_time)
    }

    /// Why the advice may not hold.
    pub fn cautions(&self) -> impl Iterator<Item = &'static str> {
        let is_advised = !self.memory_advice().is_too_little;
        [
            (
                self.status.is_some_and(|status| !status.success()),
                "The command did not succeed, so a whole run may need more.",
            ),
            (
                self.memory.peak() > self.memory.sampled + self.memory.sampled / 4 + LEAST_MARGIN,
                "The peak fell between two samples, and may include file cache.",
            ),
            (
                self.processes.has_run_java,
                "Without -Xmx a JVM takes only a part of a limit for its heap. Give it one, and measure again.",
            ),
        ]
        .into_iter()
        .filter_map(move |(applies, text)| (applies && is_advised).then_some(text))
    }
}
