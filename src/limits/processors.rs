//! The processor count.

use super::{Kind, Limit, Limits};
use crate::settings::Settings;

/// Limits are kept in millionths of a CPU, so that fractions can be compared.
pub const ONE_CPU: u64 = 1_000_000;

/// A number of CPUs, and what sets it.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    /// At least 1, and small enough for a C `int`.
    pub cpus: u32,
    /// What sets the count.
    pub bound: Bound,
}

/// What sets the processor count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// The process may run on no more CPUs than these.
    Allowed,
    /// A quota, or the shares.
    Limit(Limit),
    /// An option, a variable or a call.
    Override,
}

/// The lesser of the `allowed` CPUs and the tightest limit, rounded up.
pub fn detected(allowed: u64, limits: &Limits) -> Count {
    let allowed = allowed.max(1);
    match limits.tightest().filter(|limit| limit.value < allowed.saturating_mul(ONE_CPU)) {
        Some(limit) => {
            Count { cpus: whole(limit.value.div_ceil(ONE_CPU)), bound: Bound::Limit(limit) }
        }
        None => Count { cpus: whole(allowed), bound: Bound::Allowed },
    }
}

/// The tightest limit that is a quota, and not the shares.
pub fn quota(limits: &Limits) -> Option<Limit> {
    limits.least(|limit| matches!(limit.kind(), Kind::Level | Kind::Job))
}

/// Whether shares are a limit too, given the quotas.
pub fn counts_shares(quotas: &Limits, settings: &Settings) -> bool {
    settings.count_cpu_shares && !(settings.prefer_quota && quotas.tightest().is_some())
}

/// `part / of_one_cpu` in millionths, rounded up. It avoids 128-bit division, which on Arm needs
/// Rust's unwinder, and we do not link that.
pub fn fraction(part: u64, of_one_cpu: u64) -> u64 {
    let of_one_cpu = of_one_cpu.max(1);
    let rest = (part % of_one_cpu).saturating_mul(ONE_CPU).div_ceil(of_one_cpu);
    (part / of_one_cpu).saturating_mul(ONE_CPU).saturating_add(rest)
}

/// At least 1, and small enough for a C `int`.
pub fn whole(cpus: u64) -> u32 {
    cpus.clamp(1, i32::MAX as u64) as u32
}
