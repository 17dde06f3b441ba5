use crate::status::*;
use core::ffi::c_int;

/// The memory that this process may use, in bytes: the least of the host's memory and the hard
/// limits of its cgroup and of every ancestor.
///
/// Without a limit it is the host's memory, never a marker such as -1. It is 0 only if a limit is 0
/// or every way of reading the host's memory fails. The answer is at most 20 ms and a clock tick
/// old.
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
/// into an array of this size. The answer is at most 20 ms and a clock tick old.
#[unsafe(no_mangle)]
pub extern "C" fn os_active_processor_count() -> c_int {
    oslimits::active_processor_count() as c_int
}

/// Like os_available_memory(), but counts inactive file cache as free, as Kubernetes does. It has
/// the same bounds, and the same answer when there is no limit.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_available_memory_with_cache() -> u64 {
    oslimits::available_memory_with_cache()
}

/// The headroom: how many more bytes this process can touch before the kernel kills or stalls it.
/// Cache that the kernel would reclaim counts as free, so this is the figure to size a heap by. It
/// is cached like os_available_memory().
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_memory_headroom() -> u64 {
    oslimits::memory_headroom()
}

/// The memory limit in bytes, which equals os_physical_memory(). It is UINT64_MAX if no limit
/// applies, so that the process may use all of the host's memory.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_memory_limit() -> u64 {
    oslimits::memory_limit().unwrap_or(u64::MAX)
}

/// What os_active_processor_count() would be if nothing overrode it.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_detected_processor_count() -> c_int {
    oslimits::detected_processor_count() as c_int
}

/// Makes the next query, on any thread, read the kernel again.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_refresh() {
    oslimits::refresh();
}

/// From now on, keeps open the files that the queries and oslimits_figure_read() read, at most 64
/// of them. An uncached query then costs a third less, and still gives current answers when no
/// descriptor is left, or after a chroot. The descriptors are closed on exec. The program may
/// safely close them, or fork.
///
/// If they cannot be opened the result is OSLIMITS_ERROR_SYSTEM, and nothing changes.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_descriptors_keep() -> oslimits_status {
    status_of(|| Ok(oslimits::keep_descriptors()?))
}

/// Closes what oslimits_descriptors_keep() opened, and keeps none from now on. If a query on
/// another thread is using a descriptor, that query closes it before it returns. Call this function
/// before dlclose.
///
/// Since 0.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_descriptors_release() {
    oslimits::release_descriptors();
}
