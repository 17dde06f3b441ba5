//! The memory queries.

use super::tracker::Tracker;
use super::{LIMIT_NANOS, Miss, USAGE_NANOS};
use crate::cache::{Fresh, Stamp};
use crate::cgroup::{Cgroup, Controller};
use crate::limits::memory::{self, FreeCache, Headroom};
use crate::limits::{Limits, Source};
use crate::log::log;
use crate::probe::Probe;
use crate::sys::{Clock, HostMemory, Result};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Set in the cached physical memory when a limit binds.
const LIMITED: u64 = 1 << 63;

pub(super) static TRACKER: Tracker = Tracker::new();
static PHYSICAL: Fresh<LIMIT_NANOS> = Fresh::empty();
/// The fingerprint of the limits last read, which vouches for the tracker's copy of them.
static CONFIRMED: Fresh<LIMIT_NANOS> = Fresh::empty();
static AVAILABLE: Available = Available::new();
static AVAILABLE_WITH_CACHE: Available = Available::new();

/// The memory that the process may use, in bytes: the least of the host's memory and the hard
/// limits of its cgroup and of every ancestor.
///
/// It is 0 only if a limit is, or the kernel refuses every way of asking.
#[inline]
pub fn physical_memory() -> u64 {
    physical() & !LIMITED
}

/// [`physical_memory`] if a limit sets it, and `None` if it is simply the host's.
#[inline]
pub fn memory_limit() -> Option<u64> {
    physical().checked_sub(LIMITED)
}

#[inline]
fn physical() -> u64 {
    PHYSICAL.get(Stamp::now(Clock::Coarse)).unwrap_or_else(read_physical)
}

fn flagged_physical(limits: &Limits) -> u64 {
    memory::physical(limits).min(!LIMITED) | limits.tightest().map_or(0, |_| LIMITED)
}

/// How much more memory the process can use, in bytes: limit minus usage at the level with
/// least left, and never more than the host has available. Page cache counts as used.
#[inline]
pub fn available_memory() -> u64 {
    AVAILABLE.get(FreeCache::None)
}

/// [`available_memory`] with inactive file cache counted as free, as Kubernetes counts it.
#[inline]
pub fn available_memory_with_cache() -> u64 {
    AVAILABLE_WITH_CACHE.get(FreeCache::Inactive)
}

pub(super) fn forget() {
    TRACKER.forget();
    AVAILABLE.last_good.store(0, Relaxed);
    AVAILABLE_WITH_CACHE.last_good.store(0, Relaxed);
}

#[cold]
#[inline(never)]
fn read_physical() -> u64 {
    let (miss, asked) = Miss::begin(Clock::Coarse);
    PHYSICAL.get(asked).unwrap_or_else(|| {
        with_limits(&miss, &miss.probe(), asked, |reading| flagged_physical(reading.limits))
    })
}

struct Available {
    fresh: Fresh<USAGE_NANOS>,
    /// Inverted, so that the initial 0 stands for "no bound".
    last_good: AtomicU64,
}

impl Available {
    const fn new() -> Self {
        Self { fresh: Fresh::empty(), last_good: AtomicU64::new(0) }
    }

    #[inline]
    fn get(&self, free_cache: FreeCache) -> u64 {
        self.fresh.get(Stamp::now(Clock::Fine)).unwrap_or_else(|| self.read(free_cache))
    }

    #[cold]
    #[inline(never)]
    fn read(&self, free_cache: FreeCache) -> u64 {
        let coarse = Stamp::now(Clock::Coarse);
        let (miss, asked) = Miss::begin(Clock::Fine);
        if let Some(bytes) = self.fresh.get(asked) {
            return bytes;
        }
        let probe = miss.probe();
        let (headroom, source) = with_limits(&miss, &probe, miss.qualify(coarse), |reading| {
            let headroom = reading.headroom(&probe, free_cache);
            (headroom, Source::of_memory(reading.limits, headroom.binding))
        });
        let mut bytes = headroom.bytes;
        if headroom.had_failures {
            bytes = bytes.min(!self.last_good.load(Relaxed));
        } else {
            self.last_good.store(!bytes, Relaxed);
        }
        log!(Debug, "Available memory is: {bytes}, from {source}");
        self.fresh.set(asked, bytes);
        bytes
    }
}

pub struct Reading<'a> {
    pub limits: &'a Limits,
    pub cgroup: Result<&'a Cgroup>,
    pub host: Result<HostMemory>,
}

impl Reading<'_> {
    pub fn headroom(&self, probe: &Probe, free_cache: FreeCache) -> Headroom {
        memory::available(self.limits, probe, self.cgroup, self.host, free_cache)
    }
}

/// Passes `take` the current limits, which are read again only if they have expired or
/// there is no stamp.
/// Not inlined, so that its large frame is not on the stack while the root is opened.
#[inline(never)]
pub(super) fn with_limits<T>(
    miss: &Miss,
    probe: &Probe,
    asked: Option<Stamp>,
    take: impl FnOnce(Reading) -> T,
) -> T {
    let (mut cgroup, mut limits) = (Cgroup::NONE, Limits::NONE);
    let host = memory::host(probe);
    let found = load_limits(miss, probe, asked, host, &mut cgroup, &mut limits);
    take(Reading { limits: &limits, cgroup: found.map(|()| &cgroup), host })
}

/// Fails if the cgroup cannot be found. `limits` is filled even then.
fn load_limits(
    miss: &Miss,
    probe: &Probe,
    asked: Option<Stamp>,
    host: Result<HostMemory>,
    cgroup: &mut Cgroup,
    limits: &mut Limits,
) -> Result<()> {
    let needs_cgroup = memory::needs_cgroup(&miss.settings);
    let are_current = CONFIRMED.get(asked).is_some_and(|confirmed| {
        TRACKER.load_limits(limits)
            && limits.fingerprint() == confirmed
            && (!needs_cgroup || TRACKER.load_cgroup(cgroup) && cgroup.site == limits.site)
    });
    if are_current {
        return Ok(());
    }

    let found = if needs_cgroup {
        TRACKER.follow(probe, Controller::Memory, asked, cgroup)
    } else {
        Ok(())
    };
    let changed = TRACKER.update(probe, limits, &|limits, last_good| {
        memory::read_limits(
            limits,
            probe,
            found.map(|()| &*cgroup),
            host,
            &miss.settings,
            last_good,
        );
    });
    if changed {
        // Or for a moment more memory could seem available than there is.
        AVAILABLE.fresh.clear();
        AVAILABLE_WITH_CACHE.fresh.clear();
    }
    CONFIRMED.set(asked, limits.fingerprint());
    PHYSICAL.set(asked, flagged_physical(limits));
    let source = Source::of_memory(limits, limits.tightest());
    log!(Debug, "Physical memory is: {}, from {source}", memory::physical(limits));
    found
}
