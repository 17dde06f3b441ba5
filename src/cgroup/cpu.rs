//! The cpu controller's files.

use super::{Level, Name, Version};
use crate::procfs::values;
use crate::sys::{Result, optional};

pub const QUOTA: Name = Name("cpu.cfs_quota_us", "cpu.max");
pub const PERIOD: Name = Name("cpu.cfs_period_us", "");
pub const SHARES: Name = Name("cpu.shares", "cpu.weight");
pub const BURST: Name = Name("cpu.cfs_burst_us", "cpu.max.burst");
const STAT: Name = Name("cpu.stat", "cpu.stat");
/// The cpuacct controller's, on v1.
const TIME: Name = Name("cpuacct.usage", "");

pub const SHARES_PER_CPU: u64 = 1024;
pub const DEFAULT_WEIGHT: u64 = 100;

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
pub fn weight_as_shares(weight: u64) -> u64 {
    if weight == DEFAULT_WEIGHT {
        return SHARES_PER_CPU;
    }
    let shares = (262_142 * weight.clamp(1, 10_000) - 1) / 9999 + 2;
    if shares <= SHARES_PER_CPU {
        return shares;
    }
    (shares + SHARES_PER_CPU / 2 - 1) / SHARES_PER_CPU * SHARES_PER_CPU
}

/// The level's period in microseconds, whether or not it has a quota.
pub fn period(level: &Level) -> Result<u64> {
    match level.version {
        Version::V1 => level.read(PERIOD, values::number),
        Version::V2 => level.read(QUOTA, values::quota_and_period).map(|(_, period)| period),
    }
}

/// How many periods have passed, how many were throttled, and for how many microseconds.
pub fn throttling(level: &Level) -> [Option<u64>; 3] {
    let keys = [
        Name("nr_periods", "nr_periods"),
        Name("nr_throttled", "nr_throttled"),
        Name("throttled_time", "throttled_usec"),
    ];
    let [periods, throttled, time] = level.read_keys(STAT, keys).unwrap_or_default();
    [
        periods,
        throttled,
        time.map(|time| if level.version == Version::V1 { time / 1000 } else { time }),
    ]
}

/// The CPU time used, in microseconds.
pub fn time(level: &Level) -> Option<u64> {
    match level.version {
        Version::V1 => level.read(TIME, values::number).ok().map(|nanos| nanos / 1000),
        Version::V2 => level.read_keys(STAT, [Name("", "usage_usec")]).ok().and_then(|[time]| time),
    }
}
