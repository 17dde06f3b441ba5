//! The cpu controller's files.

use super::{Cgroup, Level, PerVersion, Version, shares};
use crate::base::{Result, combine, optional};
use crate::limits::processors::{counts_shares, fraction};
use crate::limits::{Kind, Limits, Update, Value};
use crate::procfs::values;
use crate::settings::Settings;

pub use shares::{DEFAULT_WEIGHT, PER_CPU as SHARES_PER_CPU};

pub const QUOTA: PerVersion = PerVersion("cpu.cfs_quota_us", "cpu.max");
pub const PERIOD: PerVersion = PerVersion("cpu.cfs_period_us", "");
pub const SHARES: PerVersion = PerVersion("cpu.shares", "cpu.weight");
const STAT: PerVersion = PerVersion("cpu.stat", "cpu.stat");

/// Adds each level's quota that can be the tightest, and the shares if those count.
pub fn add_limits(cgroup: &Cgroup, settings: &Settings, update: &mut Update) {
    for level in cgroup.limitable_levels() {
        let cpus = quota(&level).map(|quota| quota.map(|(time, period)| fraction(time, period)));
        update.add(Kind::Level, level.index, cpus);
        if matches!(cpus, Ok(Some(_))) && nearest_quota_is_tightest(cgroup) {
            break;
        }
    }
    if let Some(own) = cgroup.level(0).filter(|_| counts_shares(update.limits(), settings)) {
        let cpus = shares_as_cap(&own).map(|shares| shares.map(|n| fraction(n, SHARES_PER_CPU)));
        update.add(Kind::Shares, 0, cpus);
    }
}

/// On v1 the kernel refuses a quota above an ancestor's. Files under `OSLIMITS_ROOT` need not obey
/// that.
fn nearest_quota_is_tightest(cgroup: &Cgroup) -> bool {
    cgroup.version() == Some(Version::V1) && cgroup.files.is_live()
}

/// A fingerprint of the looser quotas that [`add_limits`] has left out of `limits`.
pub fn unread_quotas(cgroup: &Cgroup, limits: &Limits) -> u64 {
    let nearest = limits.iter().find(|limit| limit.kind() == Kind::Level);
    let Some(nearest) = nearest.filter(|_| nearest_quota_is_tightest(cgroup)) else { return 0 };
    let above = cgroup.limitable_levels().skip(nearest.level as usize + 1);
    let quotas = above.filter_map(|level| quota(&level).ok()?);
    quotas.fold(0, |hash, (time, period)| combine([hash, fraction(time, period)]))
}

/// The level's quota and period in microseconds, if it has a quota.
fn quota(level: &Level) -> Result<Option<(u64, u64)>> {
    let pair = match level.version {
        Version::V2 => level.read(QUOTA, values::quota_and_period),
        Version::V1 => level.read(QUOTA, values::limit).and_then(|quota| match quota {
            Some(_) => Ok((quota, level.read(PERIOD, values::number)?)),
            None => Ok((None, 0)),
        }),
    };
    Ok(optional(pair)?.and_then(|(quota, period)| Some((quota?, period)).filter(|_| period > 0)))
}

/// The level's shares as the JDKs before 19 took them, unless they are the default.
fn shares_as_cap(level: &Level) -> Result<Option<u64>> {
    let value = optional(level.read(SHARES, values::number))?;
    Ok(value.and_then(|value| match (level.version, value) {
        (Version::V1, SHARES_PER_CPU) | (Version::V2, DEFAULT_WEIGHT) => None,
        (Version::V1, shares) => Some(shares),
        (Version::V2, weight) => Some(shares::by_linear_formula(weight)),
    }))
}

/// The level's quota and period in microseconds, whether or not it has a quota.
pub fn quota_and_period(level: &Level) -> [Value; 2] {
    let pair = match level.version {
        Version::V2 => level.read(QUOTA, values::quota_and_period).ok(),
        Version::V1 => level.read(QUOTA, values::limit).ok().zip(level.value(PERIOD).known()),
    };
    pair.map_or([Value::Unsupported; 2], |(quota, period)| {
        [quota.filter(|_| period > 0).map_or(Value::Unlimited, Value::Known), Value::Known(period)]
    })
}

/// A quota as a number of CPUs, such as 1.5.
pub fn as_cpus([quota, period]: [Value; 2]) -> Option<f64> {
    Some(quota.known()? as f64 / period.known()? as f64)
}

impl Level<'_> {
    /// This level's own quota as a number of CPUs. The level must be of the cpu controller.
    pub fn quota_cpus(&self) -> Option<f64> {
        as_cpus(quota_and_period(self))
    }
}

/// The level's shares and its weight. On v2 the shares are estimated.
pub fn shares_and_weight(level: &Level) -> [Value; 2] {
    let value = level.value(SHARES);
    let from_weight = |weight| {
        if level.cgroup.counts_shares && weight != DEFAULT_WEIGHT {
            shares::by_linear_formula(weight)
        } else {
            shares::by_current_formula(weight)
        }
    };
    match level.version {
        Version::V1 => [value, Value::Unsupported],
        Version::V2 => [value.known().map(from_weight).into(), value],
    }
}

/// How many periods have passed, how many were throttled, and for how many microseconds.
pub fn throttling(level: &Level) -> [Value; 3] {
    let keys = &[
        PerVersion("nr_periods", "nr_periods"),
        PerVersion("nr_throttled", "nr_throttled"),
        PerVersion("throttled_time", "throttled_usec"),
    ];
    let [periods, throttled, time] = level.read_keys(STAT, keys).unwrap_or_default();
    let per_microsecond = if level.version == Version::V1 { 1000 } else { 1 };
    [periods, throttled, time.map(|time| time / per_microsecond)].map(Value::from)
}

/// The CPU time used, in microseconds. On v1 it is the cpuacct controller's.
pub fn time(level: &Level) -> Value {
    match level.version {
        Version::V1 => {
            level.value(PerVersion("cpuacct.usage", "")).known().map(|nanos| nanos / 1000).into()
        }
        Version::V2 => level.key(STAT, PerVersion("", "usage_usec")),
    }
}

/// The CPU time used in user mode and in the kernel, in microseconds.
pub fn user_and_system_time(level: &Level) -> [Value; 2] {
    // v1 counts in ticks of `USER_HZ`, which is 100 on every processor that we run on.
    let micros = if level.version == Version::V1 { 10_000 } else { 1 };
    let keys = &[PerVersion("user", "user_usec"), PerVersion("system", "system_usec")];
    let times = level.read_keys(PerVersion("cpuacct.stat", "cpu.stat"), keys).unwrap_or_default();
    times.map(|time| time.map(|time| time.saturating_mul(micros)).into())
}
