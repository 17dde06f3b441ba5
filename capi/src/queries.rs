//! The three queries
//!
//! They need no set-up, and cannot fail. The limits are at most 20 ms and a clock tick old. A move
//! to another cgroup or a change in the host's memory can take up to 1 s to show, unless you call
//! oslimits_refresh().

use core::ffi::c_int;

/// The memory that this process may use, in bytes: the least of the host's memory and the hard
/// limits of its cgroup and of every ancestor.
///
/// Without a limit it is the host's memory, never a marker such as -1. It is 0 only if a limit is 0
/// or every way of reading the host's memory fails.
#[unsafe(no_mangle)]
pub extern "C" fn os_physical_memory() -> u64 {
    oslimits::physical_memory()
}

/// How much more memory this process can use, in bytes: the limit minus the usage, at the cgroup
/// level where that difference is smallest. Page cache counts as used.
///
/// It is 0 when usage has reached a limit. It never exceeds os_physical_memory() or the host's
/// available memory, which is also the answer without a limit. Usage is at most 1 ms old.
#[unsafe(no_mangle)]
pub extern "C" fn os_available_memory() -> u64 {
    oslimits::available_memory()
}

/// How many CPUs this process can keep busy: the lesser of the online CPUs in the main thread's
/// affinity mask, and the tightest CPU quota rounded up.
///
/// It is at least 1. An override may put it above the number of CPUs, so do not index by CPU id
/// into an array of this size.
#[unsafe(no_mangle)]
pub extern "C" fn os_active_processor_count() -> c_int {
    oslimits::active_processor_count() as c_int
}
