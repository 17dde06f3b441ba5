//! The processor count.

use super::{Kind, Limit, Limits};
use crate::cgroup::{Cgroup, cpu};
use crate::options::Settings;
use crate::probe::{Place, Probe};
use crate::procfs::{Scanner, cpu_list, values};
use crate::sys::{self, Error, Result, Thread};

/// Limits are kept in millionths of a CPU, so that the tightest of two fractions can be told.
pub const ONE_CPU: u64 = 1_000_000;

const ONLINE: Place = Place(b"/sys/devices/system/cpu", "online");

pub fn online(probe: &Probe) -> Result<u64> {
    probe.read(ONLINE, cpu_list::count)
}

/// How many online CPUs the process may run on.
pub fn affinity(probe: &Probe) -> Result<u64> {
    let from_kernel = |thread| sys::affinity_count(thread).map(u64::from);
    let count = if probe.is_live() {
        from_kernel(probe.thread()).or_else(|error| affinity_from_files(probe).or(Err(error)))
    } else {
        match affinity_from_files(probe) {
            Err(Error::Absent) => online(probe).or_else(|_| from_kernel(Thread::Main)),
            listed => listed,
        }
    };
    count.and_then(|count| if count > 0 { Ok(count) } else { Err(Error::Garbled) })
}

fn affinity_from_files(probe: &Probe) -> Result<u64> {
    let seek = |status: &mut Scanner| {
        values::find_key(status, &["Cpus_allowed_list"]).ok_or(Error::Absent)
    };
    probe.read(probe.process_file("status"), |status| {
        seek(status)?;
        probe.read(ONLINE, |online| cpu_list::count_common(status, online)).or_else(|_| {
            status.rewind();
            seek(status).and_then(|_| cpu_list::count(status))
        })
    })
}

/// Fills `limits` with every quota, or else the shares if those count.
pub fn read_limits(
    limits: &mut Limits,
    probe: &Probe,
    cgroup: Result<&Cgroup>,
    affinity: Result<u64>,
    settings: &Settings,
    last_good: &Limits,
) {
    limits.restart(cgroup, last_good);
    let fallback = || online(probe).or_else(|_| sys::affinity_count(Thread::Main).map(u64::from));
    limits.set_host(affinity, last_good, || fallback().unwrap_or(0));

    let (Ok(cgroup), true) = (cgroup, settings.limit_cpus_by_cgroup) else { return };
    for level in cgroup.levels(probe) {
        let quota = cpu::quota(&level).map(|quota| quota.map(|(time, period)| cpus(time, period)));
        limits.add(Kind::Level, level.index, quota, last_good);
    }
    if settings.count_cpu_shares
        && limits.tightest().is_none()
        && let Some(own) = cgroup.level(probe, 0)
    {
        let shares = cpu::shares(&own).map(|shares| shares.map(|n| cpus(n, cpu::SHARES_PER_CPU)));
        limits.add(Kind::Shares, 0, shares, last_good);
    }
}

/// A fraction in millionths, rounded up so that the whole count is too.
/// Not in 128 bits: Rust's division of those needs its unwinder on Arm, which we do not link.
fn cpus(part: u64, whole: u64) -> u64 {
    let whole = whole.max(1);
    let fraction = (part % whole).saturating_mul(ONE_CPU).div_ceil(whole);
    (part / whole).saturating_mul(ONE_CPU).saturating_add(fraction)
}

/// The count, and the limit that sets it unless the affinity mask does.
pub fn count(limits: &Limits) -> (u32, Option<Limit>) {
    let allowed = if limits.host > 0 { limits.host } else { 1 };
    let binding = limits.tightest().filter(|limit| limit.value < allowed.saturating_mul(ONE_CPU));
    (as_count(binding.map_or(allowed, |limit| limit.value.div_ceil(ONE_CPU))), binding)
}

/// At least 1, and small enough for a C `int`.
pub fn as_count(cpus: u64) -> u32 {
    cpus.clamp(1, i32::MAX as u64) as u32
}
