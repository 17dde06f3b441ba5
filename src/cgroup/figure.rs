//! Every number that one level has, in the same units on v1 and v2.

use super::{Controller, Level, PerVersion, Version, cpu, io, memory};
use crate::limits::Value;
use crate::limits::swap::Swap;

/// A number that a cgroup keeps. Sizes are in bytes and times in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Figure {
    /// The hard limit.
    MemoryLimit,
    /// What is in use, with page cache.
    MemoryUsage,
    /// The most that was ever in use.
    MemoryPeak,
    /// v1's soft limit, or v2's `memory.low`.
    MemorySoftLimit,
    /// v2's `memory.high`.
    MemoryThrottleLimit,
    /// How often usage ran into that. v2 only.
    MemoryThrottleHits,
    /// How often usage ran into the hard or the throttle limit.
    MemoryLimitHits,
    /// Memory that no file backs.
    MemoryAnonymous,
    /// Page cache, with tmpfs.
    MemoryCache,
    /// Kernel objects, such as directory entries, that can be reclaimed. v2 only.
    MemoryReclaimableSlab,
    /// Processes that the kernel has killed for lack of memory.
    OomKills,
    /// Swap allowed on top of the memory limit, whatever the swappiness.
    SwapLimit,
    /// Swap in use.
    SwapUsage,
    /// Memory and swap allowed together, whatever the swappiness.
    MemoryAndSwapLimit,
    /// Memory and swap in use together.
    MemoryAndSwapUsage,
    /// The cgroup's on v1, and the machine's on v2. At 0 a memory limit kills instead of swapping.
    Swappiness,
    /// The limit on kernel memory. v1 only.
    KernelMemoryLimit,
    /// Kernel memory in use. v1 only.
    KernelMemoryUsage,
    /// The most kernel memory that was ever in use. v1 only.
    KernelMemoryPeak,
    /// Memory in sockets' buffers.
    SocketMemoryUsage,
    /// CPU time allowed in each period.
    CpuQuota,
    /// The quota's period.
    CpuPeriod,
    /// Unused quota that may be saved up.
    CpuBurst,
    /// Shares, 1024 by default. On v2 they are estimated from the weight.
    CpuShares,
    /// The weight, 100 by default. v2 only.
    CpuWeight,
    /// CPU time used.
    CpuTime,
    /// The part of it in user mode.
    CpuUserTime,
    /// The part of it in the kernel.
    CpuSystemTime,
    /// Periods in which the cgroup ran.
    CpuPeriods,
    /// Periods in which it ran out of quota.
    CpuThrottledPeriods,
    /// Time spent waiting for quota.
    CpuThrottledTime,
    /// How many processes and threads are allowed.
    TaskLimit,
    /// How many there are.
    Tasks,
    /// How often one could not be started because of that limit.
    TaskLimitHits,
    /// Reads and writes of block devices.
    IoOperations,
    /// Bytes that those moved.
    IoBytes,
}

impl Figure {
    /// The controller that keeps it.
    pub fn controller(self) -> Controller {
        use Figure::*;
        match self {
            MemoryLimit
            | MemoryUsage
            | MemoryPeak
            | MemorySoftLimit
            | MemoryThrottleLimit
            | MemoryThrottleHits
            | MemoryLimitHits
            | MemoryAnonymous
            | MemoryCache
            | MemoryReclaimableSlab
            | OomKills
            | SwapLimit
            | SwapUsage
            | MemoryAndSwapLimit
            | MemoryAndSwapUsage
            | Swappiness
            | KernelMemoryLimit
            | KernelMemoryUsage
            | KernelMemoryPeak
            | SocketMemoryUsage => Controller::Memory,
            CpuQuota | CpuPeriod | CpuBurst | CpuShares | CpuWeight | CpuPeriods
            | CpuThrottledPeriods | CpuThrottledTime => Controller::Cpu,
            CpuTime | CpuUserTime | CpuSystemTime => Controller::Cpuacct,
            TaskLimit | Tasks | TaskLimitHits => Controller::Pids,
            IoOperations | IoBytes => Controller::Blkio,
        }
    }
}

impl Level<'_> {
    /// This level's own figure. The level must be of the figure's controller.
    pub fn figure(&self, figure: Figure) -> Value {
        use Figure::*;
        let is_v1 = self.version == Version::V1;
        let number = |v1, v2| self.value(PerVersion(v1, v2));
        let size_limit = |v1, v2| self.size_limit(PerVersion(v1, v2));
        let statistic = |v1, v2| self.key(memory::STAT, PerVersion(v1, v2));
        let swap = || Swap::new(self.figure(MemoryLimit), memory::swap_limit(self));
        match figure {
            MemoryLimit => self.size_limit(memory::LIMIT),
            MemoryUsage => self.value(memory::USAGE),
            MemoryPeak => number("memory.max_usage_in_bytes", "memory.peak"),
            MemorySoftLimit => size_limit("memory.soft_limit_in_bytes", "memory.low"),
            MemoryThrottleLimit => size_limit("", "memory.high"),
            MemoryThrottleHits => {
                memory::local_events(self, &[PerVersion("", "high")]).and_then(|[hits]| hits).into()
            }
            MemoryLimitHits => memory::limit_hits(self).into(),
            MemoryAnonymous => self.key(memory::STAT, memory::ANONYMOUS),
            MemoryCache => self.key(memory::STAT, memory::CACHE),
            MemoryReclaimableSlab => self.key(memory::STAT, memory::RECLAIMABLE_SLAB),
            OomKills => memory::oom_kills(self).into(),
            SwapLimit => swap().alone,
            SwapUsage if is_v1 => self.key(memory::STAT, memory::SWAPPED),
            SwapUsage => self.value(memory::SWAP_USAGE),
            MemoryAndSwapLimit => swap().with_memory,
            MemoryAndSwapUsage => match self.value(memory::SWAP_USAGE) {
                both @ Value::Known(_) if is_v1 => both,
                swap @ (Value::Known(_) | Value::Unlimited | Value::Unsupported) => {
                    let add = |memory: u64| memory.saturating_add(swap.known().unwrap_or(0));
                    self.figure(MemoryUsage).known().map(add).into()
                }
            },
            Swappiness if is_v1 => number("memory.swappiness", ""),
            Swappiness => self.cgroup.files.host_swappiness().ok().into(),
            KernelMemoryLimit => size_limit("memory.kmem.limit_in_bytes", ""),
            KernelMemoryUsage => number("memory.kmem.usage_in_bytes", ""),
            KernelMemoryPeak => number("memory.kmem.max_usage_in_bytes", ""),
            SocketMemoryUsage if is_v1 => number("memory.kmem.tcp.usage_in_bytes", ""),
            SocketMemoryUsage => statistic("", "sock"),
            CpuQuota => cpu::quota_and_period(self)[0],
            CpuPeriod => cpu::quota_and_period(self)[1],
            CpuBurst => number("cpu.cfs_burst_us", "cpu.max.burst"),
            CpuShares => cpu::shares_and_weight(self)[0],
            CpuWeight => cpu::shares_and_weight(self)[1],
            CpuTime => cpu::time(self),
            CpuUserTime => cpu::user_and_system_time(self)[0],
            CpuSystemTime => cpu::user_and_system_time(self)[1],
            CpuPeriods => cpu::throttling(self)[0],
            CpuThrottledPeriods => cpu::throttling(self)[1],
            CpuThrottledTime => cpu::throttling(self)[2],
            TaskLimit => number("pids.max", "pids.max"),
            Tasks => number("pids.current", "pids.current"),
            TaskLimitHits => {
                self.key(PerVersion("pids.events", "pids.events"), PerVersion("max", "max"))
            }
            IoOperations => io::operations(self),
            IoBytes => io::bytes(self),
        }
    }
}
