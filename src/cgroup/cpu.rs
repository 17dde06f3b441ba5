//! The cpu controller's files.

use super::{Level, Name, Version};
use crate::procfs::values;
use crate::sys::{Result, optional};

pub const QUOTA: Name = Name("cpu.cfs_quota_us", "cpu.max");
pub const PERIOD: Name = Name("cpu.cfs_period_us", "");
pub const SHARES: Name = Name("cpu.shares", "cpu.weight");

pub const SHARES_PER_CPU: u64 = 1024;
const DEFAULT_WEIGHT: u64 = 100;

/// The level's quota and period in microseconds, if it has a quota.
pub fn quota(level: &Level) -> Result<Option<(u64, u64)>> {
    let pair = match level.version {
        Version::V2 => level.read(QUOTA, values::quota_and_period),
        Version::V1 => level.read(QUOTA, values::limit).and_then(|quota| match quota {
            Some(_) => Ok((quota, level.read(PERIOD, values::number)?)),
            None => Ok((None, 0)),
        }),
    };
    Ok(optional(pair)?.and_then(|(quota, period)| Some((quota?, period)).filter(|_| period > 0)))
}

/// The level's shares, or its weight as shares, unless they are the default.
pub fn shares(level: &Level) -> Result<Option<u64>> {
    let value = optional(level.read(SHARES, values::number))?;
    Ok(value.and_then(|value| match (level.version, value) {
        (Version::V1, SHARES_PER_CPU) | (Version::V2, DEFAULT_WEIGHT) => None,
        (Version::V1, shares) => Some(shares),
        (Version::V2, weight) => Some(weight_as_shares(weight)),
    }))
}

/// Undoes the mapping of shares 2..=262144 to weights 1..=10000 that container runtimes apply.
/// That loses precision, so above one CPU the result is rounded to whole CPUs.
fn weight_as_shares(weight: u64) -> u64 {
    let shares = (262_142 * weight.clamp(1, 10_000) - 1) / 9999 + 2;
    if shares <= SHARES_PER_CPU {
        return shares;
    }
    (shares + SHARES_PER_CPU / 2 - 1) / SHARES_PER_CPU * SHARES_PER_CPU
}
