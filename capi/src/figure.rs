//! One figure of one level

use crate::boundary::{decode, write_value};
use crate::snapshot::figure as to_c;
use crate::status::*;
use core::ffi::c_int;
use oslimits::report::{Figure, Inspector};

/// A number that a cgroup keeps. Sizes are in bytes and times in microseconds, on v1 and v2 alike.
///
/// Since 0.1.1.
#[repr(C)]
pub enum oslimits_figure {
    /// The hard memory limit.
    OSLIMITS_FIGURE_MEMORY_LIMIT = 0,
    /// Memory in use, including page cache.
    OSLIMITS_FIGURE_MEMORY_USAGE = 1,
    /// The most memory that was ever in use.
    OSLIMITS_FIGURE_MEMORY_PEAK = 2,
    /// v1's soft limit, or v2's memory.low.
    OSLIMITS_FIGURE_MEMORY_SOFT_LIMIT = 3,
    /// v2's memory.high.
    OSLIMITS_FIGURE_MEMORY_THROTTLE_LIMIT = 4,
    /// How often usage ran into memory.high. v2 only.
    OSLIMITS_FIGURE_MEMORY_THROTTLE_HITS = 5,
    /// How often usage ran into the hard limit or memory.high.
    OSLIMITS_FIGURE_MEMORY_LIMIT_HITS = 6,
    /// Memory that no file backs.
    OSLIMITS_FIGURE_MEMORY_ANONYMOUS = 7,
    /// Page cache, including tmpfs.
    OSLIMITS_FIGURE_MEMORY_CACHE = 8,
    /// Kernel objects, such as directory entries, that can be reclaimed. v2 only.
    OSLIMITS_FIGURE_MEMORY_RECLAIMABLE_SLAB = 9,
    /// Processes that the kernel has killed for lack of memory.
    OSLIMITS_FIGURE_OOM_KILLS = 10,
    /// Swap allowed on top of the memory limit, whatever the swappiness.
    OSLIMITS_FIGURE_SWAP_LIMIT = 11,
    /// Swap in use.
    OSLIMITS_FIGURE_SWAP_USAGE = 12,
    /// Memory and swap allowed together, whatever the swappiness.
    OSLIMITS_FIGURE_MEMORY_AND_SWAP_LIMIT = 13,
    /// Memory and swap in use together.
    OSLIMITS_FIGURE_MEMORY_AND_SWAP_USAGE = 14,
    /// The cgroup's swappiness on v1, and the machine's on v2. If it is 0, the kernel kills a
    /// process at the memory limit instead of swapping.
    OSLIMITS_FIGURE_SWAPPINESS = 15,
    /// The limit on kernel memory. v1 only.
    OSLIMITS_FIGURE_KERNEL_MEMORY_LIMIT = 16,
    /// Kernel memory in use. v1 only.
    OSLIMITS_FIGURE_KERNEL_MEMORY_USAGE = 17,
    /// The most kernel memory that was ever in use. v1 only.
    OSLIMITS_FIGURE_KERNEL_MEMORY_PEAK = 18,
    /// Memory in sockets' buffers.
    OSLIMITS_FIGURE_SOCKET_MEMORY_USAGE = 19,
    /// CPU time allowed in each period.
    OSLIMITS_FIGURE_CPU_QUOTA = 20,
    /// The quota's period.
    OSLIMITS_FIGURE_CPU_PERIOD = 21,
    /// Unused quota that may be saved up.
    OSLIMITS_FIGURE_CPU_BURST = 22,
    /// Shares, 1024 by default. On v2 they are estimated from the weight.
    OSLIMITS_FIGURE_CPU_SHARES = 23,
    /// The weight, 100 by default. v2 only.
    OSLIMITS_FIGURE_CPU_WEIGHT = 24,
    /// CPU time used.
    OSLIMITS_FIGURE_CPU_TIME = 25,
    /// CPU time used in user mode.
    OSLIMITS_FIGURE_CPU_USER_TIME = 26,
    /// CPU time used in the kernel.
    OSLIMITS_FIGURE_CPU_SYSTEM_TIME = 27,
    /// Periods in which the cgroup ran.
    OSLIMITS_FIGURE_CPU_PERIODS = 28,
    /// Periods in which the cgroup ran out of quota.
    OSLIMITS_FIGURE_CPU_THROTTLED_PERIODS = 29,
    /// Time spent waiting for quota.
    OSLIMITS_FIGURE_CPU_THROTTLED_TIME = 30,
    /// How many processes and threads are allowed.
    OSLIMITS_FIGURE_TASK_LIMIT = 31,
    /// How many processes and threads exist.
    OSLIMITS_FIGURE_TASKS = 32,
    /// How often the task limit kept a process or thread from starting.
    OSLIMITS_FIGURE_TASK_LIMIT_HITS = 33,
    /// The number of reads and writes of block devices.
    OSLIMITS_FIGURE_IO_OPERATIONS = 34,
    /// Bytes read from and written to block devices.
    OSLIMITS_FIGURE_IO_BYTES = 35,
}

/// Pass this as the `level` of oslimits_figure_read() to choose the level as a snapshot does. A
/// limit is then the tightest of all levels, and usage comes from the level that sets that limit.
/// The soft limit, swappiness, shares and I/O are those of the process's own cgroup.
///
/// Since 0.1.1.
pub const OSLIMITS_LEVEL_LIMITING: u32 = 0xffff_ffff;

/// Reads one oslimits_figure of one level: 0 for the process's own cgroup, 1 for its parent, and so
/// on, or OSLIMITS_LEVEL_LIMITING. Only the figure's own file is read afresh. Which cgroup the
/// process is in, and which level limits it, come from the queries' cache.
///
/// `value` may get OSLIMITS_UNLIMITED, or OSLIMITS_UNSUPPORTED if there is no such level or the
/// kernel has no such figure. Returns OSLIMITS_ERROR_BAD_VALUE if `figure` is outside its enum.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oslimits_figure_read(
    figure: c_int,
    level: u32,
    value: *mut i64,
) -> oslimits_status {
    status_of(|| {
        // SAFETY: the pointer is null or writable.
        let value = unsafe { value.as_mut() }.ok_or(OSLIMITS_ERROR_NULL_POINTER)?;
        let level = Some(level).filter(|&level| level != OSLIMITS_LEVEL_LIMITING);
        write_value(value, to_c(Inspector::own().figure(decode(Figure::ALL, figure)?, level)));
        Ok(())
    })
}
