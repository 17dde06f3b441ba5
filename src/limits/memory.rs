//! Physical and available memory.

use super::{Kind, Limit, Limits};
use crate::base::{HostMemory, Result};
use crate::settings::Settings;

/// Stands in for the host's memory when that is unknown. Every kernel's "unlimited" is above it,
/// the least being a 32-bit kernel's 2^31 - 1 pages.
pub const ANY_HOST: u64 = 1 << 42;

/// Whether a limit of `bytes` is below the host's memory. Under lxcfs the host's figure may be this
/// very limit, so there an equal one counts too.
pub fn binds(limits: &Limits, bytes: u64) -> bool {
    match limits.host {
        0 => bytes < ANY_HOST,
        host => bytes < host || bytes == host && limits.host_is_virtual(),
    }
}

/// The override is one more limit. It applies even with container support off.
pub fn add_override(limits: &mut Limits, settings: &Settings) {
    if let Some(bytes) = settings.memory_limit.filter(|&bytes| binds(limits, bytes)) {
        limits.push(Kind::Override, 0, bytes);
    }
}

pub fn physical(limits: &Limits) -> u64 {
    limits.tightest().map_or(limits.host, |limit| limit.value)
}

/// How much more memory the process can use.
#[derive(Clone, Copy, Debug)]
pub struct Available {
    /// In bytes.
    pub bytes: u64,
    /// The limit that leaves least, unless the host has less still.
    pub binding: Option<Limit>,
    /// A read failed, so `bytes` is only an upper bound.
    pub had_failures: bool,
}

/// What the host can still give. Without `MemAvailable`, free memory stands in for it, but not
/// under a limit: it leaves out reclaimable cache, and so would be too low a bound.
pub fn left_on_host(host: HostMemory, is_limited: bool) -> Option<u64> {
    host.available.or((!is_limited).then_some(host.free))
}

/// Limit minus usage, for the limit that leaves least, and never more than the host can give.
/// `usage` also gets the smallest result so far, and need not be exact for a limit that leaves
/// more.
pub fn available(
    limits: &Limits,
    host: Option<HostMemory>,
    usage: &dyn Fn(Limit, u64) -> Result<u64>,
) -> Available {
    let on_host = host.and_then(|host| left_on_host(host, limits.tightest().is_some()));
    let mut least = Available {
        bytes: on_host.unwrap_or(u64::MAX).min(physical(limits)),
        binding: None,
        had_failures: false,
    };
    for limit in limits.iter() {
        let used = usage(limit, least.bytes);
        least.had_failures |= used.is_err();
        let left = limit.value.saturating_sub(used.unwrap_or(0));
        // Under lxcfs the host's available memory is this same difference, so a tie goes to the
        // limit.
        if left < least.bytes || left == least.bytes && least.binding.is_none() {
            (least.bytes, least.binding) = (left, Some(limit));
        }
    }
    least
}
