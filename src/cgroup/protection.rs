//! The cache that v2's `memory.min` keeps the kernel from reclaiming.

use super::memory::{self, ACTIVE_FILE, INACTIVE_FILE, RECLAIMABLE_SLAB, STAT, USAGE};
use super::{Level, Version, search};
use crate::base::path::Path;
use crate::base::{Result, if_readable};
use crate::limits::headroom::{Group, Outlook};
use crate::procfs::{FilePath, Files, Scanner, Stops, mountinfo, values};
use crate::sys::Scratch;

const GUARANTEE: &str = "memory.min";
/// How many levels below a sibling are examined, which bounds the stack. Deeper ones are taken to
/// be protected.
const DEEPEST: u8 = 4;

#[derive(Default)]
pub struct Protected {
    pub cache: u64,
    /// Whether the process's own pages stay protected all the way to the limit.
    pub covers_us: bool,
}

/// How much of the `cache` under `top` is protected when `top` reaches its `limit`. The kernel
/// ignores `top`'s own `memory.min` then, and caps each lower cgroup's by those of its ancestors.
#[inline(never)]
pub fn under(
    top: &Level,
    limit: u64,
    usage: u64,
    cache: u64,
    outlook: Outlook,
) -> Result<Protected> {
    let (cgroup, mut protected) = (top.cgroup, Protected::default());
    if top.version == Version::V1 {
        return Ok(protected);
    }
    if outlook == Outlook::Likely && is_guaranteed_pod(top, limit)? {
        return Ok(Protected { cache, covers_us: true });
    }
    let mut least_guarantee = u64::MAX;
    let branches = cgroup.levels().take(top.index as usize);
    for (ours, parent) in branches.zip(cgroup.levels().skip(1)) {
        let of_siblings = protected_in_siblings(cgroup.files, parent.directory, ours.directory)?;
        let ours = group(cgroup.files, ours.directory)?;
        least_guarantee = least_guarantee.min(ours.guarantee);
        if parent.index == top.index {
            let of_others = cache.saturating_sub(ours.cache).saturating_sub(of_siblings);
            let growth = limit.saturating_sub(usage).saturating_add(of_others);
            let leaf = Group { guarantee: least_guarantee, ..ours };
            protected.covers_us = !leaf.can_outgrow_guarantee(growth)
                || !ours.can_outgrow_guarantee(growth) && is_recursive(cgroup.files)?;
            if protected.covers_us {
                protected.cache = ours.cache;
            }
        }
        protected.cache = protected.cache.min(ours.guarantee).saturating_add(of_siblings);
    }
    Ok(protected)
}

/// Kubernetes can set a container's `memory.min` to its limit, under a hidden pod with the same
/// limit. The pod uses a little more and so reaches its limit first, and then the container's cache
/// is protected. If the container has ever hit its own limit, the pod's must be larger.
#[inline(never)]
fn is_guaranteed_pod(level: &Level, limit: u64) -> Result<bool> {
    let is_top = level.index + 1 == u32::from(level.cgroup.location.levels);
    Ok(is_top
        && size(level.cgroup.files, level.directory, GUARANTEE)? >= limit
        && memory::limit_hits(level).is_none_or(|hits| hits == 0))
}

#[inline(never)]
fn protected_in_siblings(files: &Files, parent: &[u8], ours: &[u8]) -> Result<u64> {
    let mut sibling = Scratch::<Path>::claim()?;
    sibling.clear();
    sibling.extend(parent.iter().copied())?;
    let (mut cursor, mut protected) = (0, 0u64);
    while enter_next_child(files, &mut sibling, parent.len(), &mut cursor)? {
        if sibling.as_bytes() == ours {
            continue;
        }
        let mut group = group(files, sibling.as_bytes())?;
        if group.protected_cache() > 0 {
            let claimed = claimed(files, &mut sibling, DEEPEST)?;
            if claimed < group.guarantee.min(group.usage) && !is_recursive(files)? {
                group.guarantee = claimed;
            }
        }
        protected = protected.saturating_add(group.protected_cache());
    }
    Ok(protected)
}

/// How much of a cgroup's usage is protected without `memory_recursiveprot`, when each child's
/// usage needs the child's own `memory.min` too.
#[inline(never)]
fn claimed(files: &Files, directory: &mut Path, depth: u8) -> Result<u64> {
    let guarantee = size(files, directory.as_bytes(), GUARANTEE)?;
    let mut bytes = size(files, directory.as_bytes(), USAGE.1)?;
    let (len, mut cursor) = (directory.len(), 0);
    while guarantee > 0 && depth > 0 && enter_next_child(files, directory, len, &mut cursor)? {
        let usage = size(files, directory.as_bytes(), USAGE.1)?;
        bytes = bytes.saturating_sub(usage.saturating_sub(claimed(files, directory, depth - 1)?));
    }
    Ok(bytes.min(guarantee))
}

/// Whether a guarantee also covers the cgroups below that have none of their own.
#[inline(never)]
fn is_recursive(files: &Files) -> Result<bool> {
    let has_option = |line: &mut Scanner| {
        mountinfo::ids(line)?;
        mountinfo::path(line, |_| ())?;
        mountinfo::path(line, |_| ())?;
        mountinfo::hierarchy(line, Version::V2, "")?;
        mountinfo::skip_source(line).then_some(())?;
        Some(line.list_has("memory_recursiveprot", const { Stops::of(b", \r") }))
    };
    let found = files.read_mounts(|mounts| Ok(mounts.find_line(has_option)));
    Ok(if_readable(found)?.flatten().unwrap_or(false))
}

/// Makes `path`, whose first `parent_len` bytes name a directory, that of its next child if there is
/// one. The listing is closed again, so that one descriptor is enough.
fn enter_next_child(
    files: &Files,
    path: &mut Path,
    parent_len: usize,
    cursor: &mut u64,
) -> Result<bool> {
    path.truncate(parent_len);
    Ok(if_readable(search::enter_next(files, path, parent_len, cursor))?.flatten().is_some())
}

/// All zeros for a cgroup without a guarantee.
#[inline(never)]
fn group(files: &Files, directory: &[u8]) -> Result<Group> {
    let guarantee = size(files, directory, GUARANTEE)?;
    if guarantee == 0 {
        return Ok(Group::default());
    }
    let usage = size(files, directory, USAGE.1)?;
    Ok(Group { usage, cache: cache_in(files, directory)?, guarantee })
}

/// 0 if there is no such file.
#[inline(never)]
fn size(files: &Files, directory: &[u8], name: &str) -> Result<u64> {
    let read = files.read(&FilePath::new(directory, name), values::limit);
    Ok(if_readable(read)?.map_or(0, |size| size.unwrap_or(u64::MAX)))
}

#[inline(never)]
fn cache_in(files: &Files, directory: &[u8]) -> Result<u64> {
    let keys = [INACTIVE_FILE.1, ACTIVE_FILE.1, RECLAIMABLE_SLAB.1];
    let sizes = files.read(&FilePath::new(directory, STAT.1), |stat| values::keyed(stat, keys));
    Ok(if_readable(sizes)?.into_iter().flatten().flatten().fold(0, u64::saturating_add))
}
