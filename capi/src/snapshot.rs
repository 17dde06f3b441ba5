//! A snapshot of every figure

use crate::boundary::{Growable, shared_size, write_struct};
use crate::status::*;
use core::ffi::c_char;
use oslimits::report::{Inspector, Pressure, Snapshot, Source, Stall, Value};

/// The value of a limit that is not set.
pub const OSLIMITS_UNLIMITED: i64 = -1;
/// The value of a figure that this kernel or cgroup does not have, or that could not be read.
pub const OSLIMITS_UNSUPPORTED: i64 = -2;

/// What an answer can come from.
#[repr(C)]
pub enum oslimits_source_kind {
    /// The machine's own memory.
    OSLIMITS_SOURCE_HOST = 0,
    /// The affinity mask, which a cpuset narrows too.
    OSLIMITS_SOURCE_AFFINITY = 1,
    /// An option, a variable or a call.
    OSLIMITS_SOURCE_OVERRIDE = 2,
    /// A limit in a visible cgroup.
    OSLIMITS_SOURCE_CGROUP = 3,
    /// The limit of a v1 ancestor that the mount does not show. It is read from memory.stat of the
    /// process's cgroup.
    OSLIMITS_SOURCE_HIDDEN_ANCESTOR = 4,
    /// A limit of the Windows job object that the process is in. Since 0.1.1.
    OSLIMITS_SOURCE_JOB = 5,
    /// The memory of the NUMA nodes that a cpuset or a memory policy confines the process to.
    /// Since 0.1.1.
    OSLIMITS_SOURCE_NODES = 6,
}

/// Where an answer came from.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oslimits_source {
    /// An oslimits_source_kind.
    pub kind: i32,
    /// The level that has the file: 0 for the process's own cgroup, 1 for its parent, and so on.
    /// oslimits_cgroup_directory() gives its path.
    pub level: u32,
    /// The file's name, or empty if the source is not a file.
    pub file: [c_char; 32],
}

/// How much of the time tasks have been stalled. All members may be OSLIMITS_UNSUPPORTED.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oslimits_stall {
    /// The share of the last 10 seconds, in hundredths of a percent.
    pub average_10: i64,
    /// The same over 60 seconds.
    pub average_60: i64,
    /// The same over 300 seconds.
    pub average_300: i64,
    /// The total, in microseconds.
    pub total: i64,
}

/// Pressure stall information (PSI) for one resource.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oslimits_pressure {
    /// At least one task was waiting.
    pub some: oslimits_stall,
    /// Every task was waiting.
    pub full: oslimits_stall,
}

/// The answers, their sources, and the cgroup's figures at one moment.
///
/// Sizes are in bytes and times in microseconds, on v1 and v2 alike. An int64_t member may be
/// OSLIMITS_UNLIMITED or OSLIMITS_UNSUPPORTED. A limit is the tightest of all visible levels, and
/// usage comes from the level that sets that limit. Without a limit, usage is that of the process's
/// own cgroup.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oslimits_snapshot {
    /// sizeof(oslimits_snapshot).
    pub size: usize,
    /// As os_physical_memory() gives it.
    pub physical_memory: u64,
    /// As os_available_memory() gives it.
    pub available_memory: u64,
    /// As oslimits_available_memory_with_cache() gives it.
    pub available_memory_with_cache: u64,
    /// As os_active_processor_count() gives it.
    pub processor_count: i32,
    /// The cgroup version, 1 or 2, of the memory controller, or else of the cpu controller. It is 0
    /// if neither is mounted.
    pub cgroup_version: i32,
    /// What set `physical_memory`.
    pub physical_memory_source: oslimits_source,
    /// What set `available_memory`.
    pub available_memory_source: oslimits_source,
    /// What set `processor_count`.
    pub processor_count_source: oslimits_source,
    /// 1 if container support is on and any of these holds: the cgroup mounts are read-only, a
    /// memory limit or CPU quota restricts the process, or a soft limit or memory.high is set.
    pub is_containerized: i32,
    /// 1 if a limit holds physical memory below the host's.
    pub is_memory_limited: i32,
    /// The machine's memory, whatever the limits.
    pub host_physical_memory: u64,
    /// The machine's available memory, whatever the limits.
    pub host_available_memory: u64,
    /// The CPUs that are online.
    pub host_processor_count: u64,
    /// The quota in CPUs, such as 1.5; or OSLIMITS_UNLIMITED or OSLIMITS_UNSUPPORTED.
    pub quota_cpus: f64,
    /// CPU time allowed in each period.
    pub cpu_quota: i64,
    /// The length of the period that `cpu_quota` is for.
    pub cpu_period: i64,
    /// Unused quota that may be saved up.
    pub cpu_burst: i64,
    /// The CPU shares of the process's own cgroup, 1024 by default. On v2 they are estimated from
    /// the weight.
    pub cpu_shares: i64,
    /// The CPU weight of the process's own cgroup, 100 by default. v2 only.
    pub cpu_weight: i64,
    /// CPU time used.
    pub cpu_time: i64,
    /// Periods in which the cgroup ran.
    pub cpu_periods: i64,
    /// Periods in which the cgroup ran out of quota.
    pub cpu_throttled_periods: i64,
    /// Time spent waiting for quota.
    pub cpu_throttled_time: i64,
    /// The tightest hard memory limit, from a cgroup or an override. `physical_memory` is lower if
    /// the process is confined to NUMA nodes that have less.
    pub memory_limit: i64,
    /// Memory in use, including page cache.
    pub memory_usage: i64,
    /// The most that `memory_usage` has been.
    pub memory_peak: i64,
    /// v1's soft limit or v2's memory.low, of the process's own cgroup.
    pub memory_soft_limit: i64,
    /// v2's memory.high.
    pub memory_throttle_limit: i64,
    /// Memory that no file backs, such as heaps and stacks.
    pub memory_anonymous: i64,
    /// Page cache, including tmpfs.
    pub memory_cache: i64,
    /// The page cache that the kernel would reclaim first.
    pub memory_inactive_cache: i64,
    /// How often usage ran into the hard limit or memory.high.
    pub memory_limit_hits: i64,
    /// Processes that the kernel has killed for lack of memory.
    pub oom_kills: i64,
    /// Swap allowed on top of the memory limit.
    pub swap_limit: i64,
    /// Swap in use.
    pub swap_usage: i64,
    /// The limit on memory and swap together.
    pub memory_and_swap_limit: i64,
    /// The limit on kernel memory, at the level that `memory_usage` comes from. v1 only.
    pub kernel_memory_limit: i64,
    /// Kernel memory in use. v1 only.
    pub kernel_memory_usage: i64,
    /// The most that `kernel_memory_usage` has been. v1 only.
    pub kernel_memory_peak: i64,
    /// Processes and threads allowed.
    pub task_limit: i64,
    /// Processes and threads that exist.
    pub tasks: i64,
    /// Stalls while waiting for a CPU.
    pub cpu_pressure: oslimits_pressure,
    /// Stalls while waiting for memory, such as in reclaim.
    pub memory_pressure: oslimits_pressure,
    /// Stalls on block devices.
    pub io_pressure: oslimits_pressure,
    /// As oslimits_memory_headroom() gives it. Since 0.1.1.
    pub memory_headroom: u64,
    /// As oslimits_detected_processor_count() gives it. Since 0.1.1.
    pub detected_processor_count: u64,
}

// SAFETY: it is `repr(C)`, starts with its size and holds only numbers, and is only written by us.
unsafe impl Growable for oslimits_snapshot {
    const FIRST_SIZE: usize =
        core::mem::offset_of!(Self, io_pressure) + size_of::<oslimits_pressure>();
}

/// Reads the kernel, and fills `snapshot`, whose `size` must be set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_snapshot_take(
    snapshot: *mut oslimits_snapshot,
) -> oslimits_status {
    // SAFETY: the pointer is null or as the header describes it.
    status_of(|| unsafe {
        shared_size(snapshot)?;
        Inspector::own().with_snapshot(|taken| write(snapshot, taken))
    })
}

/// Not inlined, so that the C struct is not on the stack while the kernel is read.
///
/// # Safety
///
/// As for [`write_struct`].
#[inline(never)]
unsafe fn write(theirs: *mut oslimits_snapshot, ours: &Snapshot) -> Outcome {
    macro_rules! with_figures {
        ({ $($member:ident: $value:expr,)+ } $($name:ident)+) => {
            oslimits_snapshot { $($member: $value,)+ $($name: figure(ours.figures.$name),)+ }
        };
    }
    let converted = with_figures!({
            size: size_of::<oslimits_snapshot>(),
            physical_memory: ours.physical_memory,
            available_memory: ours.available_memory,
            available_memory_with_cache: ours.available_memory_with_cache,
            processor_count: ours.processor_count as i32,
            cgroup_version: ours.version().map_or(0, |version| version as i32),
            physical_memory_source: source(ours.physical_memory_source),
            available_memory_source: source(ours.available_memory_source),
            processor_count_source: source(ours.processor_count_source),
            is_containerized: ours.is_containerized.into(),
            is_memory_limited: ours.is_memory_limited().into(),
            host_physical_memory: ours.host.physical_memory,
            host_available_memory: ours.host.available_memory,
            host_processor_count: ours.host.processor_count.into(),
            quota_cpus: ours.quota_cpus().unwrap_or(figure(ours.figures.cpu_quota) as f64),
            cpu_pressure: pressure(&ours.cpu_pressure),
            memory_pressure: pressure(&ours.memory_pressure),
            io_pressure: pressure(&ours.io_pressure),
            memory_headroom: ours.memory_headroom,
            detected_processor_count: ours.detected_processor_count.into(),
        }
        cpu_quota cpu_period cpu_burst cpu_shares cpu_weight cpu_time cpu_periods
        cpu_throttled_periods cpu_throttled_time memory_limit memory_usage memory_peak
        memory_soft_limit memory_throttle_limit memory_anonymous memory_cache memory_inactive_cache
        memory_limit_hits oom_kills swap_limit swap_usage memory_and_swap_limit kernel_memory_limit
        kernel_memory_usage kernel_memory_peak task_limit tasks
    );
    // SAFETY: by this function's contract.
    unsafe { write_struct(theirs, &converted) }
}

#[inline(never)]
pub(crate) fn figure(value: Value) -> i64 {
    match value {
        Value::Known(number) => number.try_into().unwrap_or(i64::MAX),
        Value::Unlimited => OSLIMITS_UNLIMITED,
        Value::Unsupported => OSLIMITS_UNSUPPORTED,
    }
}

#[deny(clippy::wildcard_enum_match_arm)]
fn source(source: Source) -> oslimits_source {
    use oslimits_source_kind::*;
    let (kind, level, name) = match source {
        Source::Affinity => (OSLIMITS_SOURCE_AFFINITY, 0, ""),
        Source::Override => (OSLIMITS_SOURCE_OVERRIDE, 0, ""),
        Source::Cgroup { level, file } => (OSLIMITS_SOURCE_CGROUP, level, file),
        Source::HiddenAncestor => (OSLIMITS_SOURCE_HIDDEN_ANCESTOR, 0, "memory.stat"),
        Source::Job => (OSLIMITS_SOURCE_JOB, 0, ""),
        Source::Nodes => (OSLIMITS_SOURCE_NODES, 0, ""),
        Source::Host => (OSLIMITS_SOURCE_HOST, 0, ""),
        // Rust requires this arm, as `Source` is non-exhaustive. Clippy fails if a new variant
        // reaches it.
        _ => (OSLIMITS_SOURCE_HOST, 0, ""),
    };
    let mut file = [0; 32];
    file.iter_mut().zip(name.bytes().take(31)).for_each(|(to, from)| *to = from as c_char);
    oslimits_source { kind: kind as i32, level, file }
}

fn pressure(pressure: &Pressure) -> oslimits_pressure {
    let stall = |stall: Option<Stall>| {
        let averages =
            stall.map_or([OSLIMITS_UNSUPPORTED; 3], |stall| stall.averages.map(i64::from));
        let [average_10, average_60, average_300] = averages;
        let total = figure(stall.map(|stall| stall.total_micros).into());
        oslimits_stall { average_10, average_60, average_300, total }
    };
    oslimits_pressure { some: stall(pressure.some), full: stall(pressure.full) }
}
