//! The memory that the preload shows.

use crate::cgroup::{Level, Name, Version, memory as files};
use crate::limits::memory::{self, FreeCache};
use crate::options;
use crate::probe::{Place, Probe};
use crate::procfs::values;
use crate::queries::{self, Miss};
use crate::sys::Clock;

/// [`physical_memory`](crate::physical_memory), unless it is simply this machine's.
pub fn memory_to_show() -> Option<u64> {
    let is_of_a_tree = || !Probe::own(options::open_root()).is_live();
    crate::memory_limit().or_else(|| is_of_a_tree().then(crate::physical_memory))
}

/// Memory under a limit, in bytes. The kernel's counters are not read at one instant, and may
/// be of different levels, so they need not add up.
#[derive(Clone, Copy, Default)]
#[allow(missing_docs, reason = "the rest are named after the kernel's counters")]
pub struct MemoryUse {
    /// [`physical_memory`](crate::physical_memory).
    pub limit: u64,
    /// [`available_memory`](crate::available_memory).
    pub unused: u64,
    /// That, with all reclaimable cache counted as free.
    pub unused_with_cache: u64,
    pub cache: u64,
    pub active_file: u64,
    pub inactive_file: u64,
    pub anonymous: u64,
    pub active_anonymous: u64,
    pub inactive_anonymous: u64,
    pub shared: u64,
    pub mapped: u64,
    pub dirty: u64,
    pub writeback: u64,
    pub swap_limit: u64,
    pub swap_unused: u64,
}

impl MemoryUse {
    /// Reads the counters of the level with the tightest limit. `None` as for [`memory_to_show`].
    #[inline(never)]
    pub fn read() -> Option<Self> {
        memory_to_show()?;
        let mut used = Self { unused: crate::available_memory(), ..Self::default() };
        let (miss, asked) = Miss::begin(Clock::Coarse);
        let probe = miss.probe();
        queries::memory::with_limits(&miss, &probe, asked, |reading| {
            used.limit = memory::physical(reading.limits);
            let left = reading.headroom(&probe, FreeCache::All);
            used.unused_with_cache = if left.had_failures { used.unused } else { left.bytes };
            used.read_host_swap(&probe);
            let Ok(cgroup) = reading.cgroup else { return };
            if let Some(tightest) = reading.limits.tightest()
                && let Ok(Some(level)) = memory::charged_level(tightest, &probe, cgroup)
            {
                used.read_counters(&level);
            }
            if miss.settings.limit_memory_by_cgroup {
                cgroup.levels(&probe).for_each(|level| used.limit_swap(&level));
            }
        });
        Some(used)
    }

    fn read_counters(&mut self, level: &Level) {
        let counters = [
            (files::CACHE, &mut self.cache),
            (files::ACTIVE_FILE, &mut self.active_file),
            (files::INACTIVE_FILE, &mut self.inactive_file),
            (files::ANONYMOUS, &mut self.anonymous),
            (Name("total_active_anon", "active_anon"), &mut self.active_anonymous),
            (Name("total_inactive_anon", "inactive_anon"), &mut self.inactive_anonymous),
            (Name("total_shmem", "shmem"), &mut self.shared),
            (Name("total_mapped_file", "file_mapped"), &mut self.mapped),
            (Name("total_dirty", "file_dirty"), &mut self.dirty),
            (Name("total_writeback", "file_writeback"), &mut self.writeback),
        ];
        let values = level.read_keys(files::STAT, counters.each_ref().map(|(key, _)| *key));
        for ((_, counter), value) in counters.into_iter().zip(values.unwrap_or_default()) {
            *counter = value.unwrap_or(0);
        }
    }

    fn read_host_swap(&mut self, probe: &Probe) {
        let swap = probe.read(Place(b"/proc", "meminfo"), |file| {
            values::keyed(file, ["SwapTotal", "SwapFree"])
        });
        [self.swap_limit, self.swap_unused] =
            swap.unwrap_or_default().map(|bytes| bytes.unwrap_or(0));
    }

    fn limit_swap(&mut self, level: &Level) {
        if self.swap_limit == 0 {
            return;
        }
        let read = |file| level.read(file, values::limit).ok().flatten();
        let (mut limit, mut usage) = (read(files::SWAP_LIMIT), read(files::SWAP_USAGE));
        if level.version == Version::V1 {
            let inherited = level.read_keys(files::STAT, [files::HIERARCHICAL_SWAP_LIMIT]);
            let with_memory = inherited.ok().and_then(|[limit]| limit).or(limit);
            limit = with_memory.map(|bytes| bytes.saturating_sub(self.limit));
            usage = usage.map(|bytes| bytes.saturating_sub(read(files::USAGE).unwrap_or(0)));
            // Such a cgroup is killed at its limit, not swapped.
            if level.index == 0 && read(files::SWAPPINESS) == Some(0) {
                limit = Some(0);
            }
        }
        if let Some(limit) = limit {
            self.swap_limit = self.swap_limit.min(limit);
            self.swap_unused = self.swap_unused.min(limit.saturating_sub(usage.unwrap_or(0)));
        }
    }
}
