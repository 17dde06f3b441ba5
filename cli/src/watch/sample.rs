//! A status, and the rates since the one before.

use super::follower::News;
use crate::show::Status;
use oslimits::internal::text::Size;
use oslimits::report::{Figures, Snapshot, Value};
use std::fmt;
use std::time::{Duration, SystemTime};

pub struct Sample {
    pub status: Status,
    news: News,
    /// Since the first sample.
    pub elapsed: Duration,
    /// How many CPUs were kept busy. Both rates are unknown in the first sample.
    pub cpus_used: Option<f64>,
    pub throttled_percent: Option<f64>,
}

impl Sample {
    pub fn new(status: Status, news: News, elapsed: Duration, last: Option<&Self>) -> Self {
        // Counters of different cgroups or levels cannot be compared.
        let last = last.filter(|last| last.status.has_same_cpu_counters(&status));
        let growth = |counter: fn(&Figures) -> Value| {
            let (now, then) =
                (counter(&status.snapshot.figures), counter(&last?.snapshot().figures));
            now.known()?.checked_sub(then.known()?).map(|growth| growth as f64)
        };
        let micros = last.map(|last| (elapsed - last.elapsed).as_micros() as f64);
        let throttled = growth(|it| it.cpu_throttled_periods).zip(growth(|it| it.cpu_periods));
        Self {
            cpus_used: growth(|it| it.cpu_time).zip(micros).map(|(used, span)| used / span),
            throttled_percent: throttled
                .map(|(throttled, periods)| 100.0 * throttled / periods.max(1.0)),
            status,
            news,
            elapsed,
        }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.status.snapshot
    }

    /// The cgroup's usage under a limit. Otherwise all the memory that is not available.
    pub fn memory_used(&self) -> u64 {
        let snapshot = self.snapshot();
        let charged =
            snapshot.figures.memory_usage.known().filter(|_| snapshot.is_memory_limited());
        charged.unwrap_or(snapshot.physical_memory.saturating_sub(snapshot.available_memory))
    }

    /// The quota, or the processor count where that is less.
    pub fn cpus_allowed(&self) -> f64 {
        let count = f64::from(self.snapshot().processor_count);
        self.snapshot().quota_cpus().map_or(count, |quota| quota.min(count))
    }

    pub fn memory_text(&self) -> String {
        let snapshot = self.snapshot();
        format!(
            "{} of {}, {} available",
            Size(self.memory_used()),
            Size(snapshot.physical_memory),
            Size(snapshot.available_memory)
        )
    }

    pub fn cpu_text(&self) -> String {
        let used = self.cpus_used.map_or("?".into(), |cpus| format!("{cpus:.2}"));
        format!("{used} of {:.2} CPUs", self.cpus_allowed())
    }

    pub fn throttling_text(&self) -> String {
        let percent = self.throttled_percent.map_or("?".into(), |percent| format!("{percent:.0}"));
        format!("{percent}% of periods")
    }

    /// A line for new kills, and one if the target has ended. `name` names the target.
    pub fn news_lines(&self, name: &str) -> String {
        let (time, kills) = (self.elapsed.as_secs_f64(), self.news.kills);
        let plural = if kills == 1 { "" } else { "es" };
        let killed = format!("the kernel killed {kills} process{plural} for lack of memory");
        let lines = [(kills > 0, killed), (self.news.has_ended, format!("{name} is gone"))];
        lines.iter().filter(|it| it.0).map(|(_, line)| format!("{time:.1}s  {line}\n")).collect()
    }

    pub fn to_json(&self) -> serde_json::Value {
        let mut json = self.status.to_json();
        let time = SystemTime::UNIX_EPOCH.elapsed().ok();
        json["time"] = time.map(|time| time.as_millis() as f64 / 1000.0).into();
        json["cpus_used"] = self.cpus_used.into();
        json["throttled_percent"] = self.throttled_percent.into();
        json["new_oom_kills"] = self.news.kills.into();
        json["ended"] = self.news.has_ended.into();
        json
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (memory, cpu, throttling) =
            (self.memory_text(), self.cpu_text(), self.throttling_text());
        write!(
            f,
            "{:.1}s  memory {memory}  cpu {cpu}  throttled {throttling}  headroom {}",
            self.elapsed.as_secs_f64(),
            Size(self.snapshot().memory_headroom)
        )
    }
}
