//! More queries

use core::ffi::c_int;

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
