//! Taking a snapshot.

use super::{Controller, Figures, Hierarchy, Pressure, Snapshot, Source, Value, Version};
use crate::Host;
use crate::cgroup::{Cgroup, Level, Name, cpu, memory, pids};
use crate::limits::memory::{FreeCache, physical, reported_level};
use crate::limits::{Kind, Limit, processors};
use crate::probe::Probe;
use crate::procfs::pressure;
use crate::queries::Subject;

pub fn snapshot(subject: &Subject) -> Snapshot {
    let probe = &subject.probe;
    let mut snapshot = Snapshot {
        physical_memory: 0,
        physical_memory_source: Source::Host,
        available_memory: 0,
        available_memory_source: Source::Host,
        available_memory_with_cache: 0,
        processor_count: 1,
        processor_count_source: Source::Affinity,
        is_containerized: false,
        host: Host::read(probe),
        figures: Figures::default(),
        cpu_pressure: Pressure::default(),
        memory_pressure: Pressure::default(),
        io_pressure: Pressure::default(),
        hierarchies: Default::default(),
    };
    let memory_limit = memory_answers(subject, &mut snapshot);
    let quota = processor_answer(subject, &mut snapshot);
    let quota_level = quota.filter(|limit| limit.kind() == Kind::Level).map(|limit| limit.level);
    let has_quota = matches!(snapshot.processor_count_source, Source::Cgroup { .. });

    let mut cpu_membership = None;
    for (&controller, hierarchy) in Controller::ALL.iter().zip(&mut snapshot.hierarchies) {
        let figures = &mut snapshot.figures;
        subject.with_cgroup(controller, |cgroup| {
            let site = cgroup.site;
            *hierarchy = site.version().map(|version| Hierarchy {
                version,
                visible_levels: site.visible_levels(),
                is_read_only: site.is_read_only(),
            });
            match controller {
                Controller::Memory => memory_figures(
                    figures,
                    probe,
                    cgroup,
                    memory_limit,
                    snapshot.host.physical_memory,
                ),
                Controller::Cpu => {
                    cpu_membership = Some(site.membership());
                    cpu_figures(figures, probe, cgroup, quota_level);
                }
                Controller::Cpuacct => {
                    // The quota's level means something here only if the two trees are alike.
                    let index = quota_level.filter(|_| cpu_membership == Some(site.membership()));
                    let level = cgroup.level(probe, index.unwrap_or(0));
                    figures.cpu_time = level.and_then(|level| cpu::time(&level)).into();
                }
                Controller::Cpuset => {}
                Controller::Pids => task_figures(figures, probe, cgroup),
                Controller::Pressure => {
                    let own = cgroup.level(probe, 0);
                    let read = |file| {
                        own.and_then(|own| own.read(file, pressure::parse).ok()).unwrap_or_default()
                    };
                    snapshot.cpu_pressure = read(Name("", "cpu.pressure"));
                    snapshot.memory_pressure = read(memory::PRESSURE);
                    snapshot.io_pressure = read(Name("", "io.pressure"));
                }
            }
        });
    }

    let is_read_only = snapshot.version().is_some() && snapshot.mounted().all(|it| it.is_read_only);
    snapshot.is_containerized = subject.settings().limit_memory_by_cgroup
        && (is_read_only || memory_limit.is_some() || has_quota);
    if let Some(count) = subject.settings().processor_count {
        (snapshot.processor_count, snapshot.processor_count_source) = (count, Source::Override);
    }
    snapshot
}

/// Returns the tightest limit.
fn memory_answers(subject: &Subject, snapshot: &mut Snapshot) -> Option<Limit> {
    let probe = &subject.probe;
    let (tightest, had_failures) = subject.with_memory(|reading| {
        let (limits, headroom) = (reading.limits, reading.headroom(probe, FreeCache::None));
        snapshot.physical_memory = physical(limits);
        snapshot.physical_memory_source = Source::of_memory(limits, limits.tightest());
        snapshot.available_memory = headroom.bytes;
        snapshot.available_memory_source = Source::of_memory(limits, headroom.binding);
        snapshot.available_memory_with_cache = reading.headroom(probe, FreeCache::Inactive).bytes;
        (limits.tightest(), headroom.had_failures)
    });
    if had_failures && probe.is_plain() {
        // Only the queries remember the last good usage.
        snapshot.available_memory = crate::available_memory();
        snapshot.available_memory_with_cache = crate::available_memory_with_cache();
    }
    tightest
}

/// Returns the tightest limit, even if the affinity mask is tighter still.
fn processor_answer(subject: &Subject, snapshot: &mut Snapshot) -> Option<Limit> {
    subject.with_processors(|limits| {
        let (count, binding) = processors::count(limits);
        snapshot.processor_count = count;
        snapshot.processor_count_source = Source::of_processors(limits, binding);
        limits.tightest()
    })
}

/// The least value of `file` on any level, with that level.
fn tightest<'a>(probe: &'a Probe, cgroup: &'a Cgroup, file: Name) -> (Value, Option<Level<'a>>) {
    let values = cgroup.levels(probe).map(|level| (Value::read(&level, file), Some(level)));
    values.min_by_key(|(value, _)| *value).unwrap_or_default()
}

#[inline(never)]
fn memory_figures(
    figures: &mut Figures,
    probe: &Probe,
    cgroup: &Cgroup,
    limit: Option<Limit>,
    host_memory: u64,
) {
    figures.memory_limit = limit.map(|limit| limit.value).into();
    let Some(level) = reported_level(limit, probe, cgroup) else { return };
    let read = |file| Value::read(&level, file);
    let least = |file| tightest(probe, cgroup, file).0.unless_huge(host_memory);
    if limit.is_none() && least(memory::LIMIT) != Value::Unsupported {
        figures.memory_limit = Value::Unlimited;
    }
    figures.memory_usage = read(memory::USAGE);
    figures.memory_peak = read(memory::PEAK);
    figures.memory_soft_limit = read(memory::SOFT_LIMIT).unless_huge(host_memory);
    figures.memory_throttle_limit = least(memory::THROTTLE_LIMIT);
    figures.memory_limit_hits = memory::limit_hits(&level).into();
    figures.oom_kills = memory::oom_kills(&level, probe, cgroup).into();
    figures.kernel_memory_limit = read(memory::KERNEL_LIMIT).unless_huge(host_memory);
    figures.kernel_memory_usage = read(memory::KERNEL_USAGE);
    figures.kernel_memory_peak = read(memory::KERNEL_PEAK);

    let keys = [
        memory::ANONYMOUS,
        memory::CACHE,
        memory::INACTIVE_FILE,
        memory::SWAPPED,
        memory::HIERARCHICAL_SWAP_LIMIT,
    ];
    let [anonymous, cache, inactive, swapped, inherited] =
        level.read_keys(memory::STAT, keys).unwrap_or_default().map(Value::from);
    (figures.memory_anonymous, figures.memory_cache) = (anonymous, cache);
    figures.memory_inactive_cache = inactive;

    let (memory_limit, swap_file) = (figures.memory_limit, least(memory::SWAP_LIMIT));
    (figures.swap_usage, (figures.swap_limit, figures.memory_and_swap_limit)) = match level.version
    {
        Version::V2 => (read(memory::SWAP_USAGE), swap_limits_v2(memory_limit, swap_file)),
        Version::V1 if read(memory::SWAPPINESS) == Value::Known(0) => {
            (swapped, (Value::Known(0), memory_limit))
        }
        Version::V1 => (
            swapped,
            swap_limits_v1(memory_limit, swap_file.min(inherited.unless_huge(host_memory))),
        ),
    };
}

/// The limits on swap alone and on both together, given the one on both.
fn swap_limits_v1(memory: Value, both: Value) -> (Value, Value) {
    match (memory, both) {
        (_, Value::Unsupported) => (both, memory),
        (Value::Known(memory), Value::Known(total)) => {
            (Value::Known(total.saturating_sub(memory)), both)
        }
        _ => (Value::Unlimited, both),
    }
}

/// The limits on swap alone and on both together, given the one on swap alone.
fn swap_limits_v2(memory: Value, swap: Value) -> (Value, Value) {
    match (memory, swap) {
        (Value::Known(memory), Value::Known(extra)) => {
            (swap, Value::Known(memory.saturating_add(extra)))
        }
        (Value::Known(_), Value::Unlimited) => (swap, swap),
        _ => (swap, memory),
    }
}

#[inline(never)]
fn cpu_figures(figures: &mut Figures, probe: &Probe, cgroup: &Cgroup, quota_level: Option<u32>) {
    if let Some(own) = cgroup.level(probe, 0) {
        let value = Value::read(&own, cpu::SHARES);
        (figures.cpu_shares, figures.cpu_weight) = match own.version {
            Version::V1 => (value, Value::Unsupported),
            Version::V2 => (value.known().map(cpu::weight_as_shares).into(), value),
        };
    }
    let level = match quota_level {
        Some(index) => cgroup.level(probe, index),
        None => cgroup.nearest_with(probe, cpu::QUOTA),
    };
    let Some(level) = level else { return };
    (figures.cpu_quota, figures.cpu_period) =
        match (quota_level.and_then(|_| cpu::quota(&level).ok()?), cpu::period(&level)) {
            (Some((quota, period)), _) => (Value::Known(quota), Value::Known(period)),
            (None, Ok(period)) => (Value::Unlimited, Value::Known(period)),
            (None, Err(_)) => (Value::Unsupported, Value::Unsupported),
        };
    figures.cpu_burst = Value::read(&level, cpu::BURST);
    [figures.cpu_periods, figures.cpu_throttled_periods, figures.cpu_throttled_time] =
        cpu::throttling(&level).map(Value::from);
}

fn task_figures(figures: &mut Figures, probe: &Probe, cgroup: &Cgroup) {
    let (limit, level) = tightest(probe, cgroup, pids::LIMIT);
    figures.task_limit = limit;
    figures.tasks = level.map_or(Value::Unsupported, |level| Value::read(&level, pids::USAGE));
}
