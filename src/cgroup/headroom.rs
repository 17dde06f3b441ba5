//! What the kernel will reclaim under a level before it kills or stalls a process.

use super::memory::{ACTIVE_FILE, INACTIVE_FILE, STAT, USAGE};
use super::{Level, PerVersion, Version, memory};
use crate::base::path::Path;
use crate::base::{Error, Result, optional};
use crate::limits::headroom::{self as rules, Group, LEAST_SLAB, Slab, Unreclaimable};
use crate::procfs::{FilePath, Files, values};
use crate::sys::Scratch;

pub const THROTTLE_LIMIT: PerVersion = PerVersion("", "memory.high");
const GUARANTEE: &str = "memory.min";
/// v1 has no figure for slab alone.
const KERNEL_USAGE: PerVersion = PerVersion("memory.kmem.usage_in_bytes", "");
static CACHE_KEYS: [PerVersion; 3] =
    [INACTIVE_FILE, ACTIVE_FILE, PerVersion("", "slab_reclaimable")];

pub fn throttle_limit(level: &Level) -> Result<Option<u64>> {
    Ok(optional(level.read(THROTTLE_LIMIT, values::limit))?.flatten())
}

/// The usage of `level` that will remain when it has reached `limit`, given its `usage` just now.
/// `recent_slab` is told the level's slab, and gives the most that there has lately been.
#[inline(never)]
pub fn unreclaimable(
    level: &Level,
    limit: u64,
    usage: u64,
    recent_slab: &dyn Fn(u64) -> u64,
) -> Result<Unreclaimable> {
    let files = level.cgroup.files;
    let (file_cache, slab) = caches(level)?;
    let file_cache = file_cache.saturating_sub(held_by_journal(files, recent_slab(slab))?);
    let cache = file_cache.saturating_add(if slab < LEAST_SLAB {
        0
    } else {
        reclaimable_slab(files, level.version, slab)?
    });
    if cache == 0 {
        return Ok(Unreclaimable { bytes: usage, with_slab: usage, slab });
    }
    // Cache that has grown since the usage was read is no part of it.
    let usage = usage.max(memory::usage(level)?);
    let protected = match level.version {
        Version::V1 => 0,
        Version::V2 => protected_cache(level, limit.saturating_sub(usage), cache)?,
    };
    let cpus = if_readable(files.online_cpus())?.unwrap_or(1);
    let [bytes, with_slab] = [cache, file_cache]
        .map(|it| usage.saturating_sub(rules::despite_lag(it.saturating_sub(protected), cpus)));
    Ok(Unreclaimable { bytes, with_slab, slab })
}

/// The file cache, and the slab that might be reclaimable.
#[inline(never)]
fn caches(level: &Level) -> Result<(u64, u64)> {
    let found = optional(level.read_keys(STAT, &CACHE_KEYS))?.unwrap_or_default();
    let [inactive, active, slab] = found.map(|bytes| bytes.unwrap_or(0));
    let mixed = if_readable(level.read(KERNEL_USAGE, values::number))?;
    Ok((inactive.saturating_add(active), mixed.unwrap_or(slab)))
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

/// How much of the `cache` under `top` is shielded by `memory.min`, while `top` has `free` bytes
/// left. Its own guarantee does not count against its own limit, and a cgroup's holds only as far
/// as each ancestor's below `top` does.
#[inline(never)]
fn protected_cache(top: &Level, free: u64, cache: u64) -> Result<u64> {
    let (cgroup, mut protected) = (top.cgroup, 0u64);
    let branches = cgroup.levels().take(top.index as usize);
    for (ours, parent) in branches.zip(cgroup.levels().skip(1)) {
        let of_siblings = protected_in_siblings(cgroup.files, parent.directory, ours.directory)?;
        let ours = group(cgroup.files, ours.directory)?;
        let of_others = cache.saturating_sub(ours.cache).saturating_sub(of_siblings);
        if parent.index == top.index && !ours.can_outgrow_guarantee(free.saturating_add(of_others))
        {
            protected = ours.cache;
        }
        protected = protected.min(ours.guarantee).saturating_add(of_siblings);
    }
    Ok(protected)
}

#[inline(never)]
fn protected_in_siblings(files: &Files, parent: &[u8], ours: &[u8]) -> Result<u64> {
    let mut sibling = Scratch::<Path>::claim()?;
    let (mut cursor, mut protected) = (0, 0u64);
    while let Some(true) = if_readable(next_child(files, parent, &mut cursor, &mut sibling))? {
        if sibling.as_bytes() != ours {
            let cache = group(files, sibling.as_bytes())?.protected_cache();
            protected = protected.saturating_add(cache);
        }
    }
    Ok(protected)
}

/// Tells whether there was one more. The listing is closed again, so that one descriptor is enough.
#[inline(never)]
fn next_child(files: &Files, parent: &[u8], cursor: &mut u64, child: &mut Path) -> Result<bool> {
    let listing = files.open(&FilePath::new(parent, ""))?;
    child.clear();
    let spell = |name: &[u8]| child.extend(parent.iter().chain(b"/").chain(name).copied());
    Ok(listing.next_subdirectory(cursor, spell)?.transpose()?.is_some())
}

/// All zeros for a cgroup without a guarantee.
#[inline(never)]
fn group(files: &Files, directory: &[u8]) -> Result<Group> {
    let guarantee = size(files, &FilePath::new(directory, GUARANTEE))?;
    if guarantee == 0 {
        return Ok(Group::default());
    }
    let usage = size(files, &FilePath::new(directory, USAGE.1))?;
    Ok(Group { usage, cache: cache_in(files, directory)?, guarantee })
}

/// 0 if there is no such file.
#[inline(never)]
fn size(files: &Files, file: &FilePath) -> Result<u64> {
    Ok(if_readable(files.read(file, values::limit))?.map_or(0, |size| size.unwrap_or(u64::MAX)))
}

#[inline(never)]
fn cache_in(files: &Files, directory: &[u8]) -> Result<u64> {
    let mut sizes = [None; 3];
    let key = |index: usize| CACHE_KEYS.get(index).map_or("", |key| key.1);
    let stat = FilePath::new(directory, STAT.1);
    if_readable(files.read(&stat, |stat| values::fill_keyed(stat, &key, &mut sizes)))?;
    Ok(sizes.iter().flatten().fold(0, |sum, &bytes| bytes.saturating_add(sum)))
}

/// For a file that only refines the answer. Being denied it for good must not count as a failure for
/// good, but a shortage passes.
fn if_readable<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Ok(value) => Ok(Some(value)),
        Err(error @ Error::Os(libc::EMFILE | libc::ENFILE | libc::ENOMEM)) => Err(error),
        Err(Error::Absent | Error::Garbled | Error::PathTooLong | Error::Os(_)) => Ok(None),
    }
}
