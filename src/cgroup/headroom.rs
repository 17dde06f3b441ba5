//! What the kernel will reclaim or swap out under a level before it kills or stalls a process.

use super::memory::{self, ACTIVE_FILE, CACHE, INACTIVE_FILE, STAT};
use super::{Cgroup, Level, PerVersion, Version, protection};
use crate::base::{Result, if_readable, optional};
use crate::limits::headroom::{self as rules, Allowed, LEAST_SLAB, Left, Outlook, Slab};
use crate::limits::swap::SwapLimit;
use crate::limits::{Kind, Update, Value};
use crate::procfs::{Files, values};
use crate::sys::own_memory;

pub const THROTTLE_LIMIT: PerVersion = PerVersion("", "memory.high");
const SWAP_THROTTLE_LIMIT: PerVersion = PerVersion("", "memory.swap.high");
const ZSWAP_WRITEBACK: PerVersion = PerVersion("", "memory.zswap.writeback");
/// v1 has no figure for slab alone.
pub const KERNEL_USAGE: PerVersion = PerVersion("memory.kmem.usage_in_bytes", "");
static CACHE_KEYS: [PerVersion; 9] = [
    INACTIVE_FILE,
    ACTIVE_FILE,
    CACHE,
    memory::SHARED,
    PerVersion("", "swapcached"),
    memory::RECLAIMABLE_SLAB,
    memory::ANONYMOUS,
    memory::INACTIVE_ANONYMOUS,
    memory::ACTIVE_ANONYMOUS,
];

pub fn throttle_limit(level: &Level) -> Result<Option<u64>> {
    Ok(optional(level.read(THROTTLE_LIMIT, values::limit))?.flatten())
}

/// Adds each level's `memory.high`. `cgroup` is `None` if it could not be found.
#[inline(never)]
pub fn add_throttle_limits(cgroup: Option<&Cgroup>, update: &mut Update) {
    // The machine has no such limit of its own.
    update.set_host(Ok(u64::MAX), || None);
    for level in cgroup.into_iter().flat_map(Cgroup::limitable_levels) {
        update.add(Kind::Level, level.index, throttle_limit(&level));
    }
}

/// How many more bytes can be swapped out on v2 before the kernel refuses, or stalls the process.
#[inline(never)]
pub fn swap_left(cgroup: &Cgroup, outlook: Outlook) -> u64 {
    let by_limit = |level: Level| {
        let SwapLimit::Alone(limit) = memory::swap_limit(&level) else { return None };
        let limit = limit.known().into_iter().chain(level.value(SWAP_THROTTLE_LIMIT).known()).min();
        Some(limit?.saturating_sub(memory::charged_swap(&level)))
    };
    // Without writeback nothing reaches the swap device. Pages are only compressed and stay charged,
    // which at best frees all the anonymous memory that there is.
    let by_zswap = |level: Level| {
        (level.value(ZSWAP_WRITEBACK) == Value::Known(0)).then(|| match outlook {
            Outlook::Likely => 0,
            Outlook::AtBest => level.key(STAT, memory::ANONYMOUS).known().unwrap_or(0),
        })
    };
    let bounds = cgroup.limitable_levels().flat_map(|level| [by_limit(level), by_zswap(level)]);
    bounds.flatten().min().unwrap_or(u64::MAX)
}

/// v1's limit on memory and swap together, less the swap in use. `hidden` is that limit if it is
/// set above the mount, and then applies to every level. Otherwise the level's own limit is used.
#[inline(never)]
pub fn left_by_joint_limit(level: &Level, hidden: Option<u64>) -> u64 {
    let own = || match (level.version == Version::V1).then(|| memory::swap_limit(level))? {
        SwapLimit::WithMemory(both) => both.known(),
        SwapLimit::Alone(_) => None,
    };
    hidden.or_else(own).map_or(u64::MAX, |both| both.saturating_sub(memory::charged_swap(level)))
}

/// The headroom under what `level` is `allowed`, given its `usage` just now. `recent_slab` takes
/// the level's slab, and returns its recent peak.
#[inline(never)]
pub fn left(
    level: &Level,
    allowed: Allowed,
    usage: u64,
    outlook: Outlook,
    recent_slab: &dyn Fn(u64) -> u64,
) -> Result<Left> {
    let [clean, mut cache] = reclaimable(level, outlook, recent_slab)?;
    if cache == 0 && allowed.swap == 0 {
        return Ok(Left::under(allowed, usage));
    }
    // The cache may have grown or shrunk since the usage was read.
    let usage = match outlook {
        Outlook::Likely => usage.max(memory::usage(level)?),
        Outlook::AtBest => usage.min(memory::usage(level)?),
    };
    let protected = protection::under(level, allowed.memory, usage, cache, outlook)?;
    let mut swap = allowed.swap;
    if protected.covers_us {
        // The kernel will neither swap out nor discard our protected pages, so neither adds
        // headroom.
        (cache, swap) = (clean, 0);
    }
    let cpus = match outlook {
        Outlook::Likely => if_readable(level.cgroup.files.online_cpus())?.unwrap_or(1),
        Outlook::AtBest => 0,
    };
    let staying = protected.cache.saturating_add(rules::lag(cpus, own_memory::page_size() as u64));
    Ok(Left::under(
        Allowed { swap, ..allowed },
        usage.saturating_sub(cache.saturating_sub(staying)),
    ))
}

/// What the kernel could reclaim from a level if nothing were protected: its file cache, and the
/// total.
#[inline(never)]
fn reclaimable(
    level: &Level,
    outlook: Outlook,
    recent_slab: &dyn Fn(u64) -> u64,
) -> Result<[u64; 2]> {
    let files = level.cgroup.files;
    let Caches { clean, doubtful, slab, anonymous } = caches(level)?;
    if outlook == Outlook::AtBest {
        let unheld = slab.saturating_sub(held_kernel_memory(level, anonymous)?);
        return Ok([clean, clean.saturating_add(doubtful).saturating_add(unheld)]);
    }
    let clean = clean.saturating_sub(held_by_journal(files, recent_slab(slab))?);
    let unused = if slab < LEAST_SLAB { 0 } else { reclaimable_slab(files, level.version, slab)? };
    Ok([clean, clean.saturating_add(unused)])
}

struct Caches {
    /// Pages that can be read back from a disk.
    clean: u64,
    /// Other pages that the kernel may be able to free.
    doubtful: u64,
    slab: u64,
    anonymous: u64,
}

#[inline(never)]
fn caches(level: &Level) -> Result<Caches> {
    let found = optional(level.read_keys(STAT, &CACHE_KEYS))?.unwrap_or_default();
    let [inactive, active, cached, shared, also_in_swap, slab, mapped, listed @ ..] = &found;
    let (shared, also_in_swap) = (shared.unwrap_or(0), also_in_swap.unwrap_or(0));
    let sum = |first: &Option<u64>, second: &Option<u64>| {
        first.unwrap_or(0).saturating_add(second.unwrap_or(0))
    };
    let (file_cache, given_back) =
        rules::file_cache_and_given_back(sum(inactive, active), *cached, shared);
    let others = shared.saturating_add(also_in_swap);
    let stranded = rules::stranded(sum(&listed[0], &listed[1]), given_back, *mapped, others);
    let mixed = if_readable(level.read(KERNEL_USAGE, values::number))?;
    let (clean, slab) = (file_cache.saturating_add(also_in_swap), mixed.or(*slab).unwrap_or(0));
    let (doubtful, anonymous) = (given_back.saturating_add(stranded), mapped.unwrap_or(0));
    Ok(Caches { clean, doubtful, slab, anonymous })
}

/// The part of v1's figure for slab that is known to be something else.
#[inline(never)]
fn held_kernel_memory(level: &Level, anonymous: u64) -> Result<u64> {
    if level.version == Version::V2 {
        return Ok(0);
    }
    let own = if_readable(level.cgroup.files.own_kernel_memory())?.unwrap_or_default();
    Ok(rules::held_kernel_memory(anonymous, own_memory::page_size() as u64, own))
}

#[inline(never)]
fn held_by_journal(files: &Files, recent_slab: u64) -> Result<u64> {
    rules::held_by_journal(recent_slab, || Ok(if_readable(files.buffers())?.unwrap_or(u64::MAX)))
}

#[inline(never)]
fn reclaimable_slab(files: &Files, version: Version, bytes: u64) -> Result<u64> {
    let slab = match version {
        Version::V1 => {
            let stacks_and_tables_of_host = if_readable(files.stacks_and_tables())?.unwrap_or(0);
            Slab::Mixed { bytes, stacks_and_tables_of_host }
        }
        Version::V2 => Slab::Reclaimable(bytes),
    };
    Ok(rules::reclaimable_slab(slab, if_readable(files.cached_names())?))
}
