//! The parts of the answers, for a runtime that combines them by a rule of its own.

use super::cached::{Cached, CachedLimit, CachedUsage};
use crate::limits::processors::ONE_CPU;
use crate::reader::{Host, Question, Reader};
use crate::sys::{self, Rlimit};

/// The tightest CPU quota of the cgroup and its ancestors, in CPUs, such as 1.5. Neither the affinity
/// mask nor an override of the count changes it. It is rounded up to a millionth.
///
/// ```
/// // A runtime that rounds down, and still honours `ActiveProcessorCount`.
/// let quota = oslimits::cpu_quota().map_or(u32::MAX, |cpus| cpus as u32);
/// let own_rule = || oslimits::host_processor_count().min(quota).max(1);
/// assert!(oslimits::processor_count_override().unwrap_or_else(own_rule) >= 1);
/// ```
#[inline]
pub fn cpu_quota() -> Option<f64> {
    static MILLIONTHS: CachedLimit = Cached::empty();
    let millionths = limit(MILLIONTHS.get(|reader| reader.quota().map(cached)))?;
    Some(millionths as f64 / ONE_CPU as f64)
}

/// The count that `ActiveProcessorCount` sets, by option, variable or call. A runtime that works
/// out its own count should take this one in its place.
#[inline]
pub fn processor_count_override() -> Option<u32> {
    static COUNT: CachedLimit = Cached::empty();
    let count = COUNT.get(|reader| Ok(reader.settings().processor_count.map_or(0, u64::from)));
    (count > 0).then_some(count as u32)
}

/// The tightest `memory.high` of the cgroup and its ancestors, in bytes. Above it the kernel stalls
/// the process, and does not kill it.
#[inline]
pub fn memory_throttle_limit() -> Option<u64> {
    static BYTES: CachedLimit = Cached::empty();
    limit(BYTES.get(|reader| reader.throttle_limit().map(cached)))
}

/// `memory.high` minus usage, in bytes, at the level with least left. Page cache counts as used.
#[inline]
pub fn memory_throttle_left() -> Option<u64> {
    static BYTES: CachedUsage = Cached::empty();
    limit(BYTES.get(|reader| reader.left_under_throttle_limits().map(cached)))
}

/// The soft `RLIMIT_AS`, in bytes. It is not cached: the process may have just set it, and reading it
/// is one cheap system call.
#[inline]
pub fn address_space_limit() -> Option<u64> {
    sys::soft_limit(Rlimit::AddressSpace)
}

/// The same for `RLIMIT_DATA`.
#[inline]
pub fn data_limit() -> Option<u64> {
    sys::soft_limit(Rlimit::Data)
}

/// How many more bytes of the process can be swapped out: the least that the host and each level
/// of the cgroup have left. It is 0 on systems other than Linux.
#[inline]
pub fn swap_left() -> u64 {
    static BYTES: CachedUsage = Cached::empty();
    BYTES.get(|reader| match reader.host_swap()? {
        [_, 0] => Ok(0),
        [_, free] => Ok(reader.memory()?.swap_left(free)),
    })
}

/// The machine's memory in bytes, whatever the limits and overrides.
#[inline]
pub fn host_memory() -> u64 {
    static BYTES: CachedLimit = Cached::empty();
    BYTES.get(|reader| Ok(reader.recent_host_memory()))
}

/// How many of those bytes can be had without swapping.
#[inline]
pub fn host_available_memory() -> u64 {
    static BYTES: CachedUsage = Cached::empty();
    BYTES.get(|reader| Ok(reader.host_available_memory()))
}

/// How many CPUs the machine has online, at least 1.
#[inline]
pub fn host_processor_count() -> u32 {
    static COUNT: CachedLimit = Cached::empty();
    COUNT.get(|reader| Ok(reader.host_processor_count().into())) as u32
}

/// The machine's three figures together, read afresh.
pub fn host() -> Host {
    Reader::new(Question::Own).host()
}

/// Encodes a limit for the cache. It is inverted, so that the 0 which the cache gives after a
/// failure means "no limit".
fn cached(limit: Option<u64>) -> u64 {
    !limit.unwrap_or(u64::MAX)
}

#[inline]
fn limit(cached: u64) -> Option<u64> {
    (cached != 0).then_some(!cached)
}
