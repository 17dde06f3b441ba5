//! One look at everything that can change, and the difference between two.

use crate::base::combine;
use crate::cgroup::{Controller, Figure, cpu, memory};
use crate::limits::Limit;
use crate::procfs::pressure;
use crate::reader::Reader;
use crate::sys::{self, Clock, Waker};

/// What has changed since the last look. Often nothing has, and only the timer ticked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// Physical memory, or a hard memory limit or a CPU quota on any level.
    pub limits: bool,
    /// The processor count.
    pub processor_count: bool,
    /// The process is in another cgroup.
    pub cgroup: bool,
    /// Usage ran into a limit, so that the kernel had to reclaim, or tasks were stalled on
    /// memory: for a tenth of the time, or as `MEMORY_PRESSURE_WATCH` says where it is set.
    pub memory_pressure: bool,
    /// Usage passed `memory.high` on some level. That is pressure too.
    pub memory_throttled: bool,
    /// The kernel killed a process of the cgroup for lack of memory.
    pub oom_kill: bool,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub cgroups: u64,
    /// Physical memory, and fingerprints of the memory limits and of the quotas.
    limits: [u64; 3],
    processor_count: u32,
    counters: Option<Counters>,
}

#[derive(Clone, Copy)]
struct Counters {
    level: u32,
    limit_hits: Option<u64>,
    uncounted_hits: u64,
    throttle_hits: Option<u64>,
    oom_kills: Option<u64>,
    stalled_micros: Option<u64>,
    taken_micros: u64,
}

/// One number for the process's cgroups in the hierarchies that limit it. A cgroup that was made
/// again under its old name is another one.
pub fn cgroups(reader: &Reader) -> Option<u64> {
    let scopes = [Controller::Memory, Controller::Cpu, Controller::Cpuset]
        .map(|controller| Some(reader.cgroup(controller).ok()?.location.scope));
    scopes.iter().any(Option::is_some).then(|| combine(scopes.map(|scope| scope.unwrap_or(0))))
}

impl Sample {
    pub fn take(waker: &mut Waker, reader: &Reader, cgroups: u64) -> Self {
        let (physical, memory_limits, binding) = reader.memory().map_or((0, 0, None), |memory| {
            let limits = memory.reading.limits().fingerprint_of_values();
            (memory.physical(), limits, memory.tightest_setting())
        });
        let (processor_count, quotas) = reader.processors().map_or((1, 0), |processors| {
            let limits = processors.reading.limits();
            let looser = processors.reading.cgroup().map_or(0, |it| cpu::unread_quotas(it, limits));
            (processors.count().cpus, combine([limits.fingerprint_of_values(), looser]))
        });
        let limits = [physical, memory_limits, quotas];
        Self { cgroups, limits, processor_count, counters: Counters::take(waker, reader, binding) }
    }

    /// Counters that could not be read stay as they were, so that no kill is missed.
    pub fn or(self, last: &Self) -> Self {
        let earlier = last.counters.filter(|_| self.cgroups == last.cgroups);
        Self { counters: self.counters.or(earlier), ..self }
    }

    /// `judge_stall` takes our own verdict on whether tasks were stalled for too long, and may
    /// overrule it.
    pub fn changes_since(&self, last: &Self, judge_stall: impl FnOnce(bool) -> bool) -> Changes {
        let cgroup = self.cgroups != last.cgroups;
        let comparable = self
            .counters
            .zip(last.counters)
            .filter(|(now, then)| !cgroup && now.level == then.level);
        let growth = |counter: fn(&Counters) -> Option<u64>| {
            comparable
                .and_then(|(now, then)| counter(&now)?.checked_sub(counter(&then)?))
                .unwrap_or(0)
        };
        // Stalls are averaged over at least 100 ms, or one short stall between two quick samples
        // would count.
        let span = growth(|it| Some(it.taken_micros)).max(100_000);
        let was_stalled = judge_stall(growth(|it| it.stalled_micros) >= span / 10);
        Changes {
            limits: self.limits != last.limits,
            processor_count: self.processor_count != last.processor_count,
            cgroup,
            memory_pressure: was_stalled
                || growth(|it| it.limit_hits) > 0
                || growth(|it| Some(it.uncounted_hits)) > 0,
            memory_throttled: growth(|it| it.throttle_hits) > 0,
            oom_kill: growth(|it| it.oom_kills) > 0,
        }
    }
}

impl Counters {
    fn take(waker: &mut Waker, reader: &Reader, binding: Option<Limit>) -> Option<Self> {
        let limiting = reader.limiting(Controller::Memory, binding).ok()?;
        let (cgroup, level) = (&limiting.cgroup, limiting.level()?);
        if let Ok(events) = level.open(memory::EVENTS) {
            waker.watch(&events, reader.files.process().main_thread_has_exited());
        }
        // Siblings can fill a looser ancestor, so every level's hits count.
        let hits = cgroup.levels().filter_map(|level| memory::limit_hits(&level));
        let limit_hits = hits.reduce(u64::saturating_add);
        let uncounted = cgroup.levels().filter_map(|level| memory::uncounted_hits(&level));
        let throttles =
            cgroup.levels().filter_map(|it| it.figure(Figure::MemoryThrottleHits).known());
        let oom_kills = memory::oom_kills(&level);
        let stall = level.read(memory::PRESSURE, pressure::parse).ok().and_then(|it| it.some);
        limit_hits.or(oom_kills).or(stall.map(|it| it.total_micros)).map(|_| Self {
            level: level.index,
            limit_hits,
            uncounted_hits: uncounted.fold(0, u64::saturating_add),
            throttle_hits: throttles.reduce(u64::saturating_add),
            oom_kills,
            stalled_micros: stall.map(|stall| stall.total_micros),
            taken_micros: sys::now(Clock::Fine).unwrap_or(0) / 1000,
        })
    }
}
