//! Every number that one level has, in the same units on v1 and v2.

use super::Controller::{self, Blkio, Cpu, Cpuacct, Memory, Pids};
use super::{Level, PerVersion, Version, cpu, headroom, io, memory};
use crate::base::listed_enum;
use crate::limits::Value;
use crate::limits::swap::Swap;

listed_enum! {
    /// A number that a cgroup keeps. Sizes are in bytes and times in microseconds.
    #[non_exhaustive]
    pub enum Figure {
        /// The hard limit.
        MemoryLimit => Memory,
        /// What is in use, with page cache.
        MemoryUsage => Memory,
        /// The most that was ever in use.
        MemoryPeak => Memory,
        /// v1's soft limit, or v2's `memory.low`.
        MemorySoftLimit => Memory,
        /// v2's `memory.high`.
        MemoryThrottleLimit => Memory,
        /// How often usage ran into `memory.high`. v2 only.
        MemoryThrottleHits => Memory,
        /// How often usage ran into the hard or the throttle limit.
        MemoryLimitHits => Memory,
        /// Memory that no file backs.
        MemoryAnonymous => Memory,
        /// Page cache, with tmpfs.
        MemoryCache => Memory,
        /// Kernel objects, such as directory entries, that can be reclaimed. v2 only.
        MemoryReclaimableSlab => Memory,
        /// Processes that the kernel has killed for lack of memory.
        OomKills => Memory,
        /// Swap allowed on top of the memory limit, whatever the swappiness.
        SwapLimit => Memory,
        /// Swap in use.
        SwapUsage => Memory,
        /// Memory and swap allowed together, whatever the swappiness.
        MemoryAndSwapLimit => Memory,
        /// Memory and swap in use together.
        MemoryAndSwapUsage => Memory,
        /// The cgroup's swappiness on v1, and the machine's on v2. At 0, the kernel kills a process
        /// at its memory limit instead of swapping.
        Swappiness => Memory,
        /// The limit on kernel memory. v1 only.
        KernelMemoryLimit => Memory,
        /// Kernel memory in use. v1 only.
        KernelMemoryUsage => Memory,
        /// The most kernel memory that was ever in use. v1 only.
        KernelMemoryPeak => Memory,
        /// Memory in sockets' buffers.
        SocketMemoryUsage => Memory,
        /// CPU time allowed in each period.
        CpuQuota => Cpu,
        /// The quota's period.
        CpuPeriod => Cpu,
        /// Unused quota that may be saved up.
        CpuBurst => Cpu,
        /// Shares, 1024 by default. On v2 they are estimated from the weight.
        CpuShares => Cpu,
        /// The weight, 100 by default. v2 only.
        CpuWeight => Cpu,
        /// CPU time used.
        CpuTime => Cpuacct,
        /// The part of it in user mode.
        CpuUserTime => Cpuacct,
        /// The part of it in the kernel.
        CpuSystemTime => Cpuacct,
        /// Periods in which the cgroup ran.
        CpuPeriods => Cpu,
        /// Periods in which it ran out of quota.
        CpuThrottledPeriods => Cpu,
        /// Time spent waiting for quota.
        CpuThrottledTime => Cpu,
        /// How many processes and threads are allowed.
        TaskLimit => Pids,
        /// How many there are.
        Tasks => Pids,
        /// How often one could not be started because of that limit.
        TaskLimitHits => Pids,
        /// Reads and writes of block devices.
        IoOperations => Blkio,
        /// Bytes that those moved.
        IoBytes => Blkio,
    }
    /// The controller that keeps it.
    pub fn controller(self) -> Controller;
}

impl Level<'_> {
    /// This level's own figure. The level must be of the figure's controller.
    pub fn figure(&self, figure: Figure) -> Value {
        use Figure::*;
        let is_v1 = self.version == Version::V1;
        let number = |v1, v2| self.value(PerVersion(v1, v2));
        let size_limit = |v1, v2| self.size_limit(PerVersion(v1, v2));
        let statistic = |key| self.key(memory::STAT, key);
        let swap = || Swap::new(self.figure(MemoryLimit), memory::swap_limit(self));
        match figure {
            MemoryLimit => self.size_limit(memory::LIMIT),
            MemoryUsage => self.value(memory::USAGE),
            MemoryPeak => number("memory.max_usage_in_bytes", "memory.peak"),
            MemorySoftLimit => size_limit("memory.soft_limit_in_bytes", "memory.low"),
            MemoryThrottleLimit => self.size_limit(headroom::THROTTLE_LIMIT),
            MemoryThrottleHits => {
                memory::local_events(self, &[PerVersion("", "high")]).and_then(|[hits]| hits).into()
            }
            MemoryLimitHits => memory::limit_hits(self).into(),
            MemoryAnonymous => statistic(memory::ANONYMOUS),
            MemoryCache => statistic(memory::CACHE),
            MemoryReclaimableSlab => statistic(memory::RECLAIMABLE_SLAB),
            OomKills => memory::oom_kills(self).into(),
            SwapLimit => swap().alone,
            SwapUsage if is_v1 => statistic(memory::SWAPPED),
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
            KernelMemoryUsage => self.value(headroom::KERNEL_USAGE),
            KernelMemoryPeak => number("memory.kmem.max_usage_in_bytes", ""),
            SocketMemoryUsage if is_v1 => number("memory.kmem.tcp.usage_in_bytes", ""),
            SocketMemoryUsage => statistic(PerVersion("", "sock")),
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
