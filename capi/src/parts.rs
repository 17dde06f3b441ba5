//! The parts of an answer
//!
//! For a runtime that combines them by a rule of its own. Like the three queries, they cannot fail.
//! Limits and usage are as fresh as in those.

use core::ffi::c_int;

/// The tightest CPU quota of the cgroup and its ancestors, in CPUs, such as 1.5. It is infinity if
/// there is none, so compare it before converting it to an integer. It is rounded up to a
/// millionth. Neither the affinity mask nor an override of the count changes it.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_cpu_quota() -> f64 {
    oslimits::cpu_quota().unwrap_or(f64::INFINITY)
}

/// The count that ActiveProcessorCount sets, by option, variable or call, or 0 if none does. A
/// runtime that works out its own count should take this one in its place.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_processor_count_override() -> c_int {
    oslimits::processor_count_override().unwrap_or(0) as c_int
}

/// The tightest memory.high of the cgroup and its ancestors, in bytes, or UINT64_MAX if there is
/// none. Above it the kernel stalls the process, and does not kill it. Only cgroup v2 has it.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_memory_throttle_limit() -> u64 {
    oslimits::memory_throttle_limit().unwrap_or(u64::MAX)
}

/// memory.high minus the usage, in bytes, at the level where that is least, or UINT64_MAX if no
/// level sets memory.high. Page cache counts as used.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_memory_throttle_left() -> u64 {
    oslimits::memory_throttle_left().unwrap_or(u64::MAX)
}

/// The soft RLIMIT_AS in bytes, or UINT64_MAX if there is none. It is not cached, so it follows
/// setrlimit at once.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_address_space_limit() -> u64 {
    oslimits::address_space_limit().unwrap_or(u64::MAX)
}

/// Like oslimits_address_space_limit(), for RLIMIT_DATA. Linux takes a soft limit of 0 to mean the
/// hard limit, and so does this call.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_data_limit() -> u64 {
    oslimits::data_limit().unwrap_or(u64::MAX)
}

/// How many more bytes of this process can be swapped out: the least that the host and each level
/// of the cgroup have left. It is 0 on systems other than Linux.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_swap_left() -> u64 {
    oslimits::swap_left()
}

/// The machine's memory in bytes, whatever the limits and overrides.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_host_memory() -> u64 {
    oslimits::host_memory()
}

/// How many bytes of the machine's memory can be had without swapping, whatever the limits and
/// overrides.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_host_available_memory() -> u64 {
    oslimits::host_available_memory()
}

/// How many CPUs the machine has online, whatever the limits, masks and overrides. It is at least 1.
///
/// Since 0.3.0.
#[unsafe(no_mangle)]
pub extern "C" fn oslimits_host_processor_count() -> c_int {
    oslimits::host_processor_count() as c_int
}
