//! The figures from which `explain` draws its tree and its findings.

use super::cpus::Cpus;
use super::levels::{self, Level};
use super::survey::Survey;
use crate::show::Status;
use crate::target::{Ceilings, View};
use oslimits::report::{Controller, Snapshot, Stall};
use std::path::Path;
use std::time::Duration;

const LEAST_SAMPLE: Duration = Duration::from_secs(1);
/// A wait for a smaller share of the time causes no finding.
pub const LEAST_WAIT_PERCENT: u32 = 10;
/// Less throttling than this causes no finding.
pub const LEAST_THROTTLED_PERCENT: f64 = 5.0;

pub struct Facts {
    pub status: Status,
    /// The levels of four controllers, each from the process's own cgroup up.
    pub memory: Vec<Level>,
    pub cpu: Vec<Level>,
    pub pids: Vec<Level>,
    pub io: Vec<Level>,
    pub ceilings: Ceilings,
    pub cpus: Cpus,
    pub survey: Survey,
    pub hides_ancestors: bool,
    /// Whether something is mounted on `/proc/meminfo`, as lxcfs does to show a container's figures.
    pub meminfo_is_covered: bool,
    pub waits: Waits,
    /// The span that the levels' `recent` counts cover. `None` if they cover each cgroup's lifetime.
    pub sample_time: Option<Duration>,
}

/// The percentage of the last 10 s that the cgroup's tasks waited, or of a sample if that is less.
pub struct Waits {
    /// At least one task waited for memory.
    pub memory: u32,
    /// At least one task waited for a CPU.
    pub some_cpu: u32,
    /// All tasks with work to do waited for a CPU, because of other cgroups or a quota.
    pub cpu: u32,
    /// All tasks with work to do waited for I/O.
    pub io: u32,
}

impl Waits {
    fn new(percent: impl Fn(fn(&Snapshot) -> Option<Stall>) -> Option<u32>) -> Self {
        Self {
            memory: percent(|it| it.memory_pressure.some).unwrap_or(0),
            some_cpu: percent(|it| it.cpu_pressure.some).unwrap_or(0),
            cpu: percent(|it| it.cpu_pressure.full).unwrap_or(0),
            io: percent(|it| it.io_pressure.full).unwrap_or(0),
        }
    }
}

fn average_percent(stall: Stall) -> u32 {
    stall.averages[0] / 100
}

fn count_as_used_what_was_written_again(levels: &mut [Level], survey: &Survey) {
    let Some((own, still)) = levels::own(levels).zip(survey.still_given_back) else { return };
    let written = own.memory.contents.given_back.saturating_sub(still);
    for contents in levels.iter_mut().map(|level| &mut level.memory.contents) {
        contents.given_back = contents.given_back.saturating_sub(written);
    }
}

impl Facts {
    pub fn read(view: &View) -> Self {
        // The CPU levels come first, because `cpu.stat.local` must be read before `cpu.stat`.
        let cpu = levels::read(view, Controller::Cpu);
        let (status, ceilings) = (Status::read(&view.inspector), Ceilings::read(view));
        let mut memory = levels::read(view, Controller::Memory);
        let survey = Survey::read(view, &memory, ceilings.processes);
        count_as_used_what_was_written_again(&mut memory, &survey);
        Self {
            waits: Waits::new(|stall| stall(&status.snapshot).map(average_percent)),
            status,
            memory,
            cpu,
            pids: levels::read(view, Controller::Pids),
            io: levels::read(view, Controller::Blkio),
            ceilings,
            cpus: Cpus::read(view),
            survey,
            meminfo_is_covered: view
                .mounts()
                .iter()
                .any(|it| it.point == Path::new("/proc/meminfo")),
            hides_ancestors: view.hides_ancestors(),
            sample_time: None,
        }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.status.snapshot
    }

    fn levels(&self) -> impl Iterator<Item = &Level> {
        self.memory.iter().chain(&self.cpu).chain(&self.pids)
    }

    /// How long to sample. `None` if no limit was ever hit and nothing suggests a wait.
    pub fn sample_needed(&self) -> Option<Duration> {
        let three_periods =
            |level: &Level| Duration::from_micros(level.cpu_period.unwrap_or(0).saturating_mul(3));
        let moved = self.levels().filter(|level| level.lifetime.hits > 0);
        let Waits { memory, some_cpu, cpu, io } = self.waits;
        let has_waited = memory.max(some_cpu).max(cpu).max(io) >= LEAST_WAIT_PERCENT;
        let for_counters = moved.map(|level| three_periods(level).max(LEAST_SAMPLE)).max();
        let from_above = self.cpu.last().and_then(|top| top.lifetime.throttled_from_above());
        // Stolen time has no recent average, and a year's total hides a bad hour. So any calls for a
        // sample.
        let has_lost_time = self.cpus.total().is_some_and(|it| it.stolen > 0.0);
        let may_lose_time = has_lost_time && self.cpus.are_in_use || self.cpus.are_withheld();
        let is_needed = has_waited || from_above > Some(0) || may_lose_time;
        for_counters.or(is_needed.then_some(LEAST_SAMPLE))
    }

    /// Reads `throttled_by_any` again, so that its span lies inside that of `throttled_by_own`.
    /// Otherwise a period that ended between the two readings would be blamed on an ancestor's quota.
    pub fn start_sample(&mut self, view: &View) {
        for level in &mut self.cpu {
            let directory = level.path.as_os_str().as_encoded_bytes();
            level.lifetime.throttled_by_any = levels::throttled_by_any(view, directory);
        }
    }

    /// These facts, with `recent` counts that start at `earlier`. Unchanged if the process has moved.
    pub fn since(mut self, earlier: &Self, span: Duration) -> Self {
        if self.levels().map(|it| &it.directory).ne(earlier.levels().map(|it| &it.directory)) {
            return self;
        }
        let levels = self.memory.iter_mut().chain(&mut self.cpu).chain(&mut self.pids);
        for (level, then) in levels.zip(earlier.levels()) {
            level.recent = level.lifetime.since(then.lifetime);
        }
        // The kernel's average stays high for many seconds after a trouble has ended.
        let waits = Waits::new(|stall| {
            let (now, then) = (stall(self.snapshot())?, stall(earlier.snapshot())?);
            let waited = Duration::from_micros(now.total_micros.saturating_sub(then.total_micros));
            Some(average_percent(now).min((100.0 * waited.div_duration_f64(span)) as u32))
        });
        Self { waits, cpus: self.cpus.since(&earlier.cpus), sample_time: Some(span), ..self }
    }

    /// When the `recent` counts were counted, as the end of a sentence.
    pub fn when(&self) -> String {
        match self.sample_time {
            Some(span) => format!("in a sample of {} s just now", span.as_secs_f64()),
            None => "over its lifetime".into(),
        }
    }
}
