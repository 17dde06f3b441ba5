//! Physical and available memory.

use super::{Kind, Limit, Limits};
use crate::base::{HostMemory, Result};
use crate::settings::Settings;

/// Stands in for the host's memory when that is unknown. Every kernel's "unlimited" is above it,
/// the least being a 32-bit kernel's 2^31 - 1 pages.
pub const ANY_HOST: u64 = 1 << 42;

/// Whether a limit of `bytes` is one at all. A host's figure that is virtual may be this very limit.
pub fn binds(limits: &Limits, bytes: u64) -> bool {
    match limits.host {
        0 => bytes < ANY_HOST,
        host => bytes < host || bytes == host && limits.host_is_virtual(),
    }
}

/// The override is one more limit, whether or not the others count.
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

/// What the host can still give. Free memory leaves out the cache that would be reclaimed, so it is
/// no bound on a process that has a limit to go by.
pub fn left_on_host(host: HostMemory, is_limited: bool) -> Option<u64> {
    host.available.or((!is_limited).then_some(host.free))
}

/// Limit minus usage, for the limit that leaves least, and never more than the host can give.
/// `usage` is also told the least so far, and need not be exact if it leaves more than that.
pub fn available(
    limits: &Limits,
    host: Option<HostMemory>,
    usage: &dyn Fn(Limit, u64) -> Result<u64>,
) -> Available {
    let tightest = limits.tightest();
    let on_host = host.and_then(|host| left_on_host(host, tightest.is_some()));
    let mut least = Available {
        bytes: on_host.unwrap_or(u64::MAX).min(physical(limits)),
        binding: tightest.filter(|limit| on_host.is_none_or(|left| limit.value < left)),
        had_failures: false,
    };
    for limit in limits.iter() {
        let used = usage(limit, least.bytes);
        least.had_failures |= used.is_err();
        let left = limit.value.saturating_sub(used.unwrap_or(0));
        // A virtual host's figure is this same difference, so a tie goes to the limit.
        if left < least.bytes || left == least.bytes && least.binding.is_none() {
            (least.bytes, least.binding) = (left, Some(limit));
        }
    }
    least
}
