//! The public queries: a reader's answers, behind the cache.

mod cached;
mod controls;
pub mod parts;

pub use cached::{CachedLimit, CachedUsage};
pub use controls::{ignore_variables, keep_descriptors, refresh, release_descriptors, set_root};

use crate::base::Result;
use crate::limits::memory::Available;
use crate::limits::processors::Count;
use crate::log::log;
use crate::reader::{Memory, Reader, Source};
use cached::Cached;

/// Set in the cached physical memory when a limit binds.
const LIMITED: u64 = 1 << 63;
/// Set there when the host's memory is not this machine's, but a stand-in's or lxcfs's.
const VIRTUAL: u64 = 1 << 62;

static PHYSICAL: CachedLimit = Cached::empty();
static AVAILABLE: CachedUsage = Cached::empty();
static AVAILABLE_WITH_CACHE: CachedUsage = Cached::empty();
static HEADROOM: CachedUsage = Cached::empty();
static COUNT: CachedLimit = Cached::empty();
static DETECTED_COUNT: CachedLimit = Cached::empty();

/// The memory that the process may use, in bytes: the least of the host's memory and the hard
/// limits of its cgroup and of every ancestor. A process that is confined to some NUMA nodes has at
/// most their memory.
///
/// It is 0 only if a limit is, or the kernel refuses every way of asking.
#[inline]
pub fn physical_memory() -> u64 {
    PHYSICAL.get(read_physical) & (VIRTUAL - 1)
}

/// [`physical_memory`] if a limit sets it, and `None` if it is simply the host's.
#[inline]
pub fn memory_limit() -> Option<u64> {
    physical_memory_if(LIMITED)
}

/// [`physical_memory`], unless it is what this machine's system calls report anyway.
#[inline]
pub fn physical_memory_if_different() -> Option<u64> {
    physical_memory_if(LIMITED | VIRTUAL)
}

#[inline]
fn physical_memory_if(flags: u64) -> Option<u64> {
    let flagged = PHYSICAL.get(read_physical);
    (flagged & flags != 0).then_some(flagged & (VIRTUAL - 1))
}

/// How much more memory the process can use, in bytes: limit minus usage at the level with
/// least left, and never more than the host has available. Page cache counts as used.
#[inline]
pub fn available_memory() -> u64 {
    AVAILABLE.get(|reader| read_available(reader, "Available memory", |it| it.available(false)))
}

/// [`available_memory`] with inactive file cache counted as free, as Kubernetes counts it.
#[inline]
pub fn available_memory_with_cache() -> u64 {
    AVAILABLE_WITH_CACHE
        .get(|reader| read_available(reader, "Available memory", |it| it.available(true)))
}

/// How many more bytes the process can touch before the kernel kills or stalls it. Cache that
/// the kernel would reclaim counts as free, so this is the figure to size a heap by.
#[inline]
pub fn memory_headroom() -> u64 {
    HEADROOM.get(|reader| read_available(reader, "Memory headroom", |memory| memory.headroom()))
}

/// How many CPUs the process can keep busy, at least 1: the lesser of the online CPUs in the
/// main thread's affinity mask, and the tightest CPU quota rounded up.
#[inline]
pub fn active_processor_count() -> u32 {
    COUNT.get(read_count).max(1) as u32
}

/// What [`active_processor_count`] would be if nothing overrode it.
#[inline]
pub fn detected_processor_count() -> u32 {
    DETECTED_COUNT.get(|reader| Ok(reader.processors()?.detected().cpus.into())).max(1) as u32
}

fn read_physical(reader: &Reader) -> Result<u64> {
    Ok(publish_physical(reader, &reader.memory()?))
}

/// Updates the cached physical memory from `memory`. Otherwise available memory could rest on a
/// newer limit than physical memory does, and for a moment exceed it.
#[inline(never)]
fn publish_physical(reader: &Reader, memory: &Memory) -> u64 {
    let (bytes, tightest) = (memory.physical(), memory.tightest());
    let is_virtual = !reader.is_live() || memory.reading.limits().host_is_virtual();
    let flagged = bytes.min(VIRTUAL - 1)
        | tightest.map_or(0, |_| LIMITED)
        | if is_virtual { VIRTUAL } else { 0 };
    let asked = reader.limits_were_read.get();
    if PHYSICAL.0.get(asked) != Some(flagged) {
        if PHYSICAL.0.last() != Some(flagged) {
            [&AVAILABLE, &AVAILABLE_WITH_CACHE, &HEADROOM]
                .iter()
                .for_each(|answer| answer.0.clear());
        }
        PHYSICAL.0.set(asked, flagged);
        log!(Debug, "Physical memory is: {bytes}, from {}", memory.source(tightest));
    }
    flagged
}

fn read_available(reader: &Reader, name: &str, measure: fn(&Memory) -> Available) -> Result<u64> {
    let memory = reader.memory();
    let memory = memory.as_ref().map_err(|&error| error)?;
    publish_physical(reader, memory);
    Ok(log_available(name, memory, &measure(memory)))
}

#[inline(never)]
fn log_available(name: &str, memory: &Memory, found: &Available) -> u64 {
    log!(Debug, "{name} is: {}, from {}", found.bytes, memory.source(found.binding));
    found.bytes
}

fn read_count(reader: &Reader) -> Result<u64> {
    let mut source = Source::Override;
    let Count { cpus, .. } = reader.count_unless_overridden(|| {
        let processors = reader.processors()?;
        source = processors.source(processors.detected());
        Ok(processors.detected())
    })?;
    log!(Debug, "Active processor count is: {cpus}, from {source}");
    Ok(cpus.into())
}
