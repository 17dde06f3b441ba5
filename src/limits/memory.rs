//! Physical and available memory.

use super::{Kind, Limit, Limits};
use crate::cgroup::{Cgroup, Level, memory};
use crate::options::Settings;
use crate::probe::{Place, Probe};
use crate::procfs::values;
use crate::sys::{self, Error, HostMemory, Result, optional};

/// Stands in for the host's memory when that is unknown. Every kernel's "unlimited" is above it,
/// the least being a 32-bit kernel's 2^31 - 1 pages.
pub const ANY_HOST: u64 = 1 << 42;

/// How much of the file cache counts as free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FreeCache {
    None,
    /// As Kubernetes counts it.
    Inactive,
    /// All that the kernel would reclaim before it kills.
    All,
}

pub fn host(probe: &Probe) -> Result<HostMemory> {
    optional(probe.read(Place(b"/proc", "meminfo"), values::host_memory))?
        .or_else(sys::host_memory)
        .ok_or(Error::Absent)
}

/// Whether the cgroup has to be found at all.
pub fn needs_cgroup(settings: &Settings) -> bool {
    settings.limit_memory_by_cgroup || settings.memory_limit.is_some()
}

/// Fills `limits` with every hard limit that is below the host's memory.
pub fn read_limits(
    limits: &mut Limits,
    probe: &Probe,
    cgroup: Result<&Cgroup>,
    host: Result<HostMemory>,
    settings: &Settings,
    last_good: &Limits,
) {
    let last_good_levels = if settings.limit_memory_by_cgroup { last_good } else { &Limits::NONE };
    limits.restart(cgroup, last_good_levels);
    let fallback = || sys::host_memory().map_or(0, |host| host.total);
    limits.set_host(host.map(|host| host.total), last_good, fallback);
    let total = if limits.host > 0 { limits.host } else { ANY_HOST };

    if let (Ok(cgroup), true) = (cgroup, settings.limit_memory_by_cgroup) {
        for level in cgroup.levels(probe) {
            limits.add(Kind::Level, level.index, memory::limit(&level, total), last_good);
        }
        if let Some(own) = cgroup.level(probe, 0) {
            let visible = limits.tightest().map_or(total, |limit| limit.value);
            let inherited = memory::inherited_limit(&own);
            let hidden = inherited.map(|limit| limit.filter(|&limit| limit < visible));
            limits.add(Kind::Hidden, 0, hidden, last_good);
        }
    }
    if let Some(limit) = settings.memory_limit.filter(|&limit| limit < total) {
        limits.push(Kind::Override, 0, limit);
    }
}

pub fn physical(limits: &Limits) -> u64 {
    limits.tightest().map_or(limits.host, |limit| limit.value)
}

/// What is left for the process.
#[derive(Clone, Copy, Debug)]
pub struct Headroom {
    pub bytes: u64,
    /// The limit that leaves least, unless the host has less still.
    pub binding: Option<Limit>,
    /// A read failed, so `bytes` is only an upper bound.
    pub had_failures: bool,
}

pub fn available(
    limits: &Limits,
    probe: &Probe,
    cgroup: Result<&Cgroup>,
    host: Result<HostMemory>,
    free_cache: FreeCache,
) -> Headroom {
    let host_available = host.ok().or_else(sys::host_memory).map(|host| host.available);
    let mut least = Headroom {
        bytes: host_available.unwrap_or(u64::MAX).min(physical(limits)),
        binding: limits
            .tightest()
            .filter(|limit| host_available.is_none_or(|left| limit.value < left)),
        had_failures: host.is_err(),
    };
    for limit in limits.iter() {
        let used = cgroup.and_then(|cgroup| usage(limit, probe, cgroup, free_cache));
        least.had_failures |= used.is_err();
        let left = limit.value.saturating_sub(used.unwrap_or(0));
        if left < least.bytes {
            (least.bytes, least.binding) = (left, Some(limit));
        }
    }
    least
}

/// The level whose usage counts against `limit`. Without one, the process's own size does.
pub fn charged_level<'a>(
    limit: Limit,
    probe: &'a Probe,
    cgroup: &'a Cgroup,
) -> Result<Option<Level<'a>>> {
    Ok(match limit.kind() {
        Kind::Level | Kind::Shares => cgroup.level(probe, limit.level),
        Kind::Hidden => cgroup.top(probe),
        Kind::Override => match cgroup.top(probe) {
            Some(top) if memory::has_own_usage(&top)? => Some(top),
            _ => None,
        },
    })
}

fn usage(limit: Limit, probe: &Probe, cgroup: &Cgroup, free_cache: FreeCache) -> Result<u64> {
    let Some(level) = charged_level(limit, probe, cgroup)? else { return resident_size(probe) };
    let used = memory::usage(&level)?.unwrap_or(0);
    Ok(used.saturating_sub(match free_cache {
        FreeCache::None => 0,
        FreeCache::Inactive => memory::file_cache(&level).map(|[inactive, _]| inactive)?,
        FreeCache::All => memory::file_cache(&level).map(|[a, b]| a.saturating_add(b))?,
    }))
}

fn resident_size(probe: &Probe) -> Result<u64> {
    let status = probe.read(probe.process_file("status"), |file| values::keyed(file, ["VmRSS"]));
    Ok(optional(status)?.and_then(|[size]| size).unwrap_or(0))
}

/// The level whose figures describe the process: the one that the binding limit is charged
/// to, or else the nearest that has the controller.
pub fn reported_level<'a>(
    binding: Option<Limit>,
    probe: &'a Probe,
    cgroup: &'a Cgroup,
) -> Option<Level<'a>> {
    let charged = binding.and_then(|limit| charged_level(limit, probe, cgroup).ok().flatten());
    charged.or_else(|| cgroup.nearest_with(probe, memory::USAGE)).or_else(|| cgroup.level(probe, 0))
}
