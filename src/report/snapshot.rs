//! What a snapshot holds.

use super::{Controller, Pressure, Source, Unit, Value, Version};
use crate::cgroup::cpu;
use crate::reader::Host;

/// The answers, their sources, and the cgroup's figures at one moment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snapshot {
    /// As [`physical_memory`](crate::physical_memory) gives it.
    pub physical_memory: u64,
    /// Where that came from.
    pub physical_memory_source: Source,
    /// As [`available_memory`](crate::available_memory) gives it.
    pub available_memory: u64,
    /// The limit that leaves least, or the host.
    pub available_memory_source: Source,
    /// As [`available_memory_with_cache`](crate::available_memory_with_cache) gives it.
    pub available_memory_with_cache: u64,
    /// As [`memory_headroom`](crate::memory_headroom) gives it.
    pub memory_headroom: u64,
    /// As [`active_processor_count`](crate::active_processor_count) gives it.
    pub processor_count: u32,
    /// Where that came from.
    pub processor_count_source: Source,
    /// What the count would be if nothing overrode it.
    pub detected_processor_count: u32,
    /// HotSpot's notion: container support is on, and the memory and cpu mounts are read-only,
    /// or a memory limit or a quota binds, or a soft or a throttle limit is set.
    pub is_containerized: bool,
    /// The whole machine.
    pub host: Host,
    /// The cgroup's figures.
    pub figures: Figures,
    /// Time that the cgroup's tasks waited for a CPU.
    pub cpu_pressure: Pressure,
    /// Time that they waited for memory.
    pub memory_pressure: Pressure,
    /// Time that they waited for I/O.
    pub io_pressure: Pressure,
    pub(super) hierarchies: [Option<Hierarchy>; Controller::ALL.len()],
    pub(super) is_in_job: bool,
}

impl Snapshot {
    /// The hierarchy that the process is in for this controller, if any.
    pub fn hierarchy(&self, controller: Controller) -> Option<Hierarchy> {
        self.hierarchies.get(controller as usize).copied().flatten()
    }

    /// The version of the memory controller's hierarchy, or else the cpu controller's, if
    /// one is mounted.
    pub fn version(&self) -> Option<Version> {
        self.mounted().next().map(|hierarchy| hierarchy.version)
    }

    /// What the reports call the source of the limits, if there is one.
    pub(super) fn provider(&self) -> Option<&'static str> {
        match self.version() {
            Some(Version::V1) => Some("cgroupv1"),
            Some(Version::V2) => Some("cgroupv2"),
            None => self.is_in_job.then_some("job object"),
        }
    }

    pub(super) fn mounted(&self) -> impl Iterator<Item = Hierarchy> {
        let limiting = [Controller::Memory, Controller::Cpu].into_iter();
        limiting
            .filter_map(|controller| self.hierarchy(controller))
            .filter(|it| it.visible_levels > 0)
    }

    /// Whether a limit holds physical memory below the host's.
    pub fn is_memory_limited(&self) -> bool {
        self.physical_memory_source != Source::Host
    }

    /// The quota as a number of CPUs, such as 1.5.
    pub fn quota_cpus(&self) -> Option<f64> {
        cpu::as_cpus([self.figures.cpu_quota, self.figures.cpu_period])
    }
}

/// One controller's hierarchy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hierarchy {
    /// v1 or v2.
    pub version: Version,
    /// How many levels the mount shows, counting the process's own. 0 if no mount shows it.
    pub visible_levels: u32,
    /// Whether that mount is read-only.
    pub is_read_only: bool,
}

macro_rules! figures {
    ($($(#[$doc:meta])+ $name:ident: $unit:ident,)+) => {
        /// A cgroup's figures, in the same units on v1 and v2.
        ///
        /// A limit is the tightest of all visible levels. Usage is that of the level which sets
        /// the limit, so that the two can be compared; without a limit, the process's own.
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Figures {
            $($(#[$doc])+ pub $name: Value,)+
        }

        impl Figures {
            /// Each figure, with its field's name and its unit.
            pub fn iter(&self) -> impl Iterator<Item = (&'static str, Unit, Value)> {
                [$((stringify!($name), Unit::$unit, self.$name),)+].into_iter()
            }
        }
    };
}

figures! {
    /// CPU time allowed in each period, in microseconds.
    cpu_quota: Micros,
    /// The period, in microseconds.
    cpu_period: Micros,
    /// Unused quota that may be saved up, in microseconds.
    cpu_burst: Micros,
    /// The process's own cgroup's shares, 1024 by default. On v2 they are estimated from the weight.
    cpu_shares: Count,
    /// Its weight, 100 by default. v2 only.
    cpu_weight: Count,
    /// CPU time used, in microseconds.
    cpu_time: Micros,
    /// Periods in which the cgroup ran.
    cpu_periods: Count,
    /// Periods in which it ran out of quota.
    cpu_throttled_periods: Count,
    /// Time spent waiting for quota, in microseconds.
    cpu_throttled_time: Micros,
    /// The hard limit that sets physical memory, in bytes.
    memory_limit: Bytes,
    /// Bytes in use, with page cache.
    memory_usage: Bytes,
    /// The most bytes ever in use.
    memory_peak: Bytes,
    /// v1's soft limit or v2's `memory.low` of the process's own cgroup, in bytes.
    memory_soft_limit: Bytes,
    /// v2's `memory.high`, in bytes.
    memory_throttle_limit: Bytes,
    /// Bytes that no file backs.
    memory_anonymous: Bytes,
    /// Bytes of page cache, with tmpfs.
    memory_cache: Bytes,
    /// Bytes of page cache that the kernel would reclaim first.
    memory_inactive_cache: Bytes,
    /// How often usage ran into the hard or the throttle limit.
    memory_limit_hits: Count,
    /// Processes that the kernel has killed for lack of memory.
    oom_kills: Count,
    /// Bytes of swap allowed on top of the memory limit.
    swap_limit: Bytes,
    /// Bytes of swap in use.
    swap_usage: Bytes,
    /// Bytes of memory and swap allowed together.
    memory_and_swap_limit: Bytes,
    /// v1's limit on kernel memory, in bytes.
    kernel_memory_limit: Bytes,
    /// Bytes of kernel memory in use. v1 only.
    kernel_memory_usage: Bytes,
    /// The most bytes of kernel memory ever in use. v1 only.
    kernel_memory_peak: Bytes,
    /// How many processes and threads are allowed.
    task_limit: Count,
    /// How many there are.
    tasks: Count,
}
