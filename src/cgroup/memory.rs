//! The memory controller's files.

use super::{Cgroup, Level, Name, Version};
use crate::probe::Probe;
use crate::procfs::values;
use crate::sys::{Result, optional};

pub const LIMIT: Name = Name("memory.limit_in_bytes", "memory.max");
pub const USAGE: Name = Name("memory.usage_in_bytes", "memory.current");
pub const STAT: Name = Name("memory.stat", "memory.stat");
/// On v1 this limits memory and swap together, and on v2 swap alone. So with the usage.
pub const SWAP_LIMIT: Name = Name("memory.memsw.limit_in_bytes", "memory.swap.max");
pub const SWAP_USAGE: Name = Name("memory.memsw.usage_in_bytes", "memory.swap.current");
pub const SWAPPINESS: Name = Name("memory.swappiness", "");
pub const SOFT_LIMIT: Name = Name("memory.soft_limit_in_bytes", "memory.low");
pub const THROTTLE_LIMIT: Name = Name("", "memory.high");
pub const PEAK: Name = Name("memory.max_usage_in_bytes", "memory.peak");
pub const KERNEL_LIMIT: Name = Name("memory.kmem.limit_in_bytes", "");
pub const KERNEL_USAGE: Name = Name("memory.kmem.usage_in_bytes", "");
pub const KERNEL_PEAK: Name = Name("memory.kmem.max_usage_in_bytes", "");
pub const EVENTS: Name = Name("memory.oom_control", "memory.events");
pub const PRESSURE: Name = Name("", "memory.pressure");
/// Without the events of the levels below. Before Linux 5.2, [`EVENTS`] is that.
pub const LOCAL_EVENTS: Name = Name("", "memory.events.local");
const FAILED_CHARGES: Name = Name("memory.failcnt", "");
/// Tried first, so it takes all the hits where no swap is allowed.
const FAILED_SWAP_CHARGES: Name = Name("memory.memsw.failcnt", "");
const USE_HIERARCHY: Name = Name("memory.use_hierarchy", "");
/// Exists only in the true root of a v1 hierarchy.
const RELEASE_AGENT: Name = Name("release_agent", "");

pub const ANONYMOUS: Name = Name("total_rss", "anon");
pub const CACHE: Name = Name("total_cache", "file");
pub const INACTIVE_FILE: Name = Name("total_inactive_file", "inactive_file");
pub const ACTIVE_FILE: Name = Name("total_active_file", "active_file");
pub const SWAPPED: Name = Name("total_swap", "");
pub const HIERARCHICAL_SWAP_LIMIT: Name = Name("hierarchical_memsw_limit", "");
const HIERARCHICAL_LIMIT: Name = Name("hierarchical_memory_limit", "");

/// The level's hard limit, if it is below `host_total` and binds the process.
pub fn limit(level: &Level, host_total: u64) -> Result<Option<u64>> {
    let limit = optional(level.read(LIMIT, values::limit))?.flatten();
    let Some(limit) = limit.filter(|&limit| limit < host_total) else { return Ok(None) };
    // Only an explicit 0 lifts the limit: kernels since 5.11 do not even allow it.
    let ignores_children = level.index > 0 && level.read(USE_HIERARCHY, values::number) == Ok(0);
    Ok((!ignores_children).then_some(limit))
}

/// v1's least limit of this level and all above it, including those that no mount shows.
pub fn inherited_limit(level: &Level) -> Result<Option<u64>> {
    if HIERARCHICAL_LIMIT.on(level.version).is_empty() {
        return Ok(None);
    }
    Ok(optional(level.read_keys(STAT, [HIERARCHICAL_LIMIT]))?.and_then(|[limit]| limit))
}

pub fn usage(level: &Level) -> Result<Option<u64>> {
    optional(level.read(USAGE, values::number))
}

/// Inactive and active file cache, which the kernel reclaims before it kills.
pub fn file_cache(level: &Level) -> Result<[u64; 2]> {
    let cache = optional(level.read_keys(STAT, [INACTIVE_FILE, ACTIVE_FILE]))?;
    Ok(cache.unwrap_or_default().map(|bytes| bytes.unwrap_or(0)))
}

/// Whether the level's usage is a container's. The true root's is the whole host's on v1,
/// and does not exist on v2.
pub fn has_own_usage(level: &Level) -> Result<bool> {
    Ok(!level.has(RELEASE_AGENT)? && level.has(USAGE)?)
}

/// How often usage has run into the level's own hard or throttle limit.
pub fn limit_hits(level: &Level) -> Option<u64> {
    let [first, second] = match level.version {
        Version::V1 => {
            [FAILED_CHARGES, FAILED_SWAP_CHARGES].map(|file| level.read(file, values::number).ok())
        }
        Version::V2 => {
            let read = |file| optional(level.read_keys(file, [Name("", "high"), Name("", "max")]));
            read(LOCAL_EVENTS).ok()?.or_else(|| read(EVENTS).ok()?)?
        }
    };
    Some(first?.saturating_add(second.unwrap_or(0)))
}

/// How many processes the kernel has killed under `level`. v1 counts a kill only in the
/// victim's own cgroup, so there it is the figure of ours.
pub fn oom_kills(level: &Level, probe: &Probe, cgroup: &Cgroup) -> Option<u64> {
    let level = if level.version == Version::V1 { cgroup.level(probe, 0)? } else { *level };
    level.read_keys(EVENTS, [Name("oom_kill", "oom_kill")]).ok().and_then(|[kills]| kills)
}
