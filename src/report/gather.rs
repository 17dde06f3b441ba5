//! Taking a snapshot.

use super::{Controller, Figure, Figures, Hierarchy, Pressure, Snapshot, Source, Value};
use crate::cgroup::{Flag, Level, PerVersion, cpu, memory};
use crate::limits::Limit;
use crate::procfs::pressure;
use crate::reader::{Host, Limiting, Memory, Reader, is_in_job, job_figure};

/// Passes a snapshot to `take`, as returning it would put a second copy on the stack.
pub fn with_snapshot<T>(reader: &Reader, take: impl FnOnce(&Snapshot) -> T) -> T {
    let mut snapshot = blank();
    fill(reader, &mut snapshot);
    take(&snapshot)
}

#[inline(never)]
fn blank() -> Snapshot {
    Snapshot {
        physical_memory: 0,
        physical_memory_source: Source::Host,
        available_memory: 0,
        available_memory_source: Source::Host,
        available_memory_with_cache: 0,
        memory_headroom: 0,
        processor_count: 1,
        processor_count_source: Source::Affinity,
        detected_processor_count: 1,
        is_containerized: false,
        host: Host { physical_memory: 0, available_memory: 0, processor_count: 1 },
        figures: Figures::default(),
        cpu_pressure: Pressure::default(),
        memory_pressure: Pressure::default(),
        io_pressure: Pressure::default(),
        hierarchies: Default::default(),
        is_in_job: is_in_job(),
    }
}

#[inline(never)]
fn fill(reader: &Reader, snapshot: &mut Snapshot) {
    let memory_limit = memory_answers(reader, snapshot);
    snapshot.host = reader.host();
    let (quota, cpus_are_limited) = processor_answers(reader, snapshot);
    for &controller in Controller::ALL {
        let limit = if controller == Controller::Memory { &memory_limit } else { &quota };
        add_controller(reader, snapshot, controller, limit);
    }
    if snapshot.is_in_job {
        add_job(&mut snapshot.figures, memory_limit, quota);
    }
    let is_read_only = snapshot.version().is_some() && snapshot.mounted().all(|it| it.is_read_only);
    let Figures { memory_soft_limit, memory_throttle_limit, .. } = snapshot.figures;
    // v2's soft limit is 0 unless someone has set it.
    let has_soft_limit =
        matches!(memory_soft_limit, Value::Known(1..)) || memory_throttle_limit.known().is_some();
    snapshot.is_containerized = reader.settings().limit_memory_by_cgroup
        && (is_read_only || memory_limit.is_some() || cpus_are_limited || has_soft_limit);
}

/// Returns the tightest limit that someone has set.
#[inline(never)]
fn memory_answers(reader: &Reader, snapshot: &mut Snapshot) -> Option<Limit> {
    let memory = reader.memory();
    let memory = memory.as_ref().ok()?;
    // First, as it reads the most of `/proc/meminfo`.
    snapshot.memory_headroom = memory.headroom().bytes;
    add_memory_answers(memory, snapshot);
    memory.tightest_setting()
}

#[inline(never)]
fn add_memory_answers(memory: &Memory, snapshot: &mut Snapshot) {
    let available = memory.available(false);
    snapshot.physical_memory = memory.physical();
    snapshot.physical_memory_source = memory.source(memory.tightest());
    snapshot.available_memory = available.bytes;
    snapshot.available_memory_source = memory.source(available.binding);
    // Usage may have grown since the first reading.
    snapshot.available_memory_with_cache = memory.available(true).bytes.max(available.bytes);
}

/// Returns the tightest quota, and whether it or the shares set the detected count.
#[inline(never)]
fn processor_answers(reader: &Reader, snapshot: &mut Snapshot) -> (Option<Limit>, bool) {
    let Ok(processors) = reader.processors() else { return (None, false) };
    let (count, detected) = (processors.count(), processors.detected());
    snapshot.processor_count = count.cpus;
    snapshot.processor_count_source = processors.source(count);
    snapshot.detected_processor_count = detected.cpus;
    (processors.quota(), processors.source(detected) != Source::Affinity)
}

#[inline(never)]
fn add_controller(
    reader: &Reader,
    snapshot: &mut Snapshot,
    controller: Controller,
    limit: &Option<Limit>,
) {
    if let Ok(limiting) = reader.limiting(controller, *limit) {
        add_figures(snapshot, controller, &limiting);
    }
}

#[inline(never)]
fn add_figures(snapshot: &mut Snapshot, controller: Controller, limiting: &Limiting) {
    let location = &limiting.cgroup.location;
    if let Some(hierarchy) = snapshot.hierarchies.get_mut(controller as usize) {
        *hierarchy = limiting.cgroup.version().map(|version| Hierarchy {
            version,
            visible_levels: location.levels.into(),
            is_read_only: location.has(Flag::ReadOnly),
        });
    }
    let figures = &mut snapshot.figures;
    if controller == Controller::Memory {
        // An override is a limit even where no cgroup can be seen.
        figures.memory_limit = limiting.figure(Figure::MemoryLimit);
    }
    let Some(level) = limiting.level() else { return };
    match controller {
        Controller::Memory => {
            add_memory(figures, limiting);
            add_memory_statistics(figures, &level);
        }
        Controller::Cpu => add_cpu(figures, limiting, &level),
        Controller::Cpuacct => figures.cpu_time = limiting.figure(Figure::CpuTime),
        Controller::Pids => {
            figures.task_limit = limiting.figure(Figure::TaskLimit);
            figures.tasks = limiting.figure(Figure::Tasks);
        }
        Controller::Pressure => {
            let read = |file| level.read(file, pressure::parse).unwrap_or_default();
            snapshot.cpu_pressure = read(PerVersion("", "cpu.pressure"));
            snapshot.memory_pressure = read(memory::PRESSURE);
            snapshot.io_pressure = read(PerVersion("", "io.pressure"));
        }
        Controller::Cpuset | Controller::Blkio => {}
    }
}

#[inline(never)]
fn add_cpu(figures: &mut Figures, limiting: &Limiting, level: &Level) {
    figures.cpu_burst = limiting.figure(Figure::CpuBurst);
    // Those that are in one file are read together.
    let [quota, period] = cpu::quota_and_period(level);
    (figures.cpu_quota, figures.cpu_period) = (limiting.if_binding(quota), period);
    if let Some(own) = limiting.cgroup.level(0) {
        [figures.cpu_shares, figures.cpu_weight] = cpu::shares_and_weight(&own);
    }
    [figures.cpu_periods, figures.cpu_throttled_periods, figures.cpu_throttled_time] =
        cpu::throttling(level);
}

#[inline(never)]
fn add_memory(figures: &mut Figures, limiting: &Limiting) {
    figures.memory_usage = limiting.figure(Figure::MemoryUsage);
    figures.memory_peak = limiting.figure(Figure::MemoryPeak);
    figures.memory_soft_limit = limiting.figure(Figure::MemorySoftLimit);
    figures.memory_throttle_limit = limiting.figure(Figure::MemoryThrottleLimit);
    figures.memory_limit_hits = limiting.figure(Figure::MemoryLimitHits);
    figures.oom_kills = limiting.figure(Figure::OomKills);
    figures.kernel_memory_limit = limiting.figure(Figure::KernelMemoryLimit);
    figures.kernel_memory_usage = limiting.figure(Figure::KernelMemoryUsage);
    figures.kernel_memory_peak = limiting.figure(Figure::KernelMemoryPeak);
    let swap = limiting.swap(figures.memory_limit);
    (figures.swap_limit, figures.memory_and_swap_limit) = (swap.alone, swap.with_memory);
}

/// Together, as they are in one file.
#[inline(never)]
fn add_memory_statistics(figures: &mut Figures, level: &Level) {
    let keys = &[memory::ANONYMOUS, memory::CACHE, memory::INACTIVE_FILE, memory::SWAPPED];
    let [anonymous, cache, inactive, swapped] =
        level.read_keys(memory::STAT, keys).unwrap_or_default();
    [figures.memory_anonymous, figures.memory_cache, figures.memory_inactive_cache] =
        [anonymous, cache, inactive].map(Value::from);
    figures.swap_usage = swapped.map_or_else(|| level.figure(Figure::SwapUsage), Value::Known);
}

fn add_job(figures: &mut Figures, memory_limit: Option<Limit>, quota: Option<Limit>) {
    figures.memory_limit = job_figure(Figure::MemoryLimit, memory_limit);
    figures.memory_usage = job_figure(Figure::MemoryUsage, memory_limit);
    figures.memory_peak = job_figure(Figure::MemoryPeak, memory_limit);
    figures.cpu_quota = job_figure(Figure::CpuQuota, quota);
    figures.cpu_period = job_figure(Figure::CpuPeriod, quota);
}
