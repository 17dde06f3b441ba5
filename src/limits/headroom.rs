//! Headroom: the bytes that the process can still touch before the kernel kills or stalls it.
//!
//! Under each limit that is the limit, less the usage, plus what the kernel will reclaim or swap out.

use crate::base::plain_data;

/// This much slab never counts as headroom. Reclaimed slab is freed only after an RCU grace period.
/// If there is little slab to scan, the kernel can give up and kill before that period has passed.
pub const LEAST_SLAB: u64 = 10 << 20;
/// Fewer bytes of disk blocks than this are ignored, as the caller's reserve covers them.
const FEW_BLOCKS: u64 = 2 << 20;

// What the kernel's objects take, rounded to the safe side.
const NAME: u64 = 200;
const MISSING_NAME: u64 = 512;
const NAME_AND_INODE: u64 = 1024;
const OPEN_FILE: u64 = 1536;
const INODE: u64 = 800;
/// A stack of 2,048 words, and the task's record.
const THREAD: u64 = 2048 * size_of::<usize>() as u64 + 4096;
/// About how many names the kernel's own file systems pin at boot. They are charged to no
/// container.
const NAMES_OF_THE_KERNEL: u64 = 8192;

/// How many pages of change each CPU may hold back from the statistics.
const LAG_PAGES: u64 = 64;
/// This much lag, that of 16 CPUs with pages of 4 KiB, is ignored, as the caller's reserve covers
/// it.
const SMALL_LAG: u64 = 4 << 20;

/// What to assume where no file says whether the kernel can free something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// It frees file cache and the slab that looks unused. This is the headroom to size a heap by.
    Likely,
    /// It also frees all other slab, pages that were given back with `MADV_FREE`, and [`stranded`]
    /// ones. The guards go by this, so that they refuse nothing that might fit.
    AtBest,
}

/// The headroom under one limit, or under the machine's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Left {
    /// What can still be touched.
    pub bytes: u64,
    /// The limit, or the machine's memory.
    pub limit: u64,
    /// The usage that the kernel will not reclaim. With swap, `bytes` is more than the rest of the limit.
    pub used: u64,
}

impl Left {
    pub(crate) fn under(allowed: Allowed, used: u64) -> Self {
        let bytes = allowed.memory.saturating_add(allowed.swap).saturating_sub(used);
        Self { bytes, limit: allowed.memory, used }
    }

    pub(crate) fn min(self, other: Self) -> Self {
        if other.bytes < self.bytes { other } else { self }
    }
}

/// What one limit lets a group use.
#[derive(Clone, Copy, Debug)]
pub struct Allowed {
    pub memory: u64,
    /// How much more may be swapped out to stay within that.
    pub swap: u64,
}

impl Allowed {
    /// Applies a further limit on memory and swap together. `left` is that limit less the swap in
    /// use.
    pub fn within(self, left: u64) -> Self {
        let memory = self.memory.min(left);
        Self { memory, swap: self.swap.min(left - memory) }
    }
}

/// Splits the pages on the kernel's lists of file pages into file cache, and pages that were given
/// back with `MADV_FREE`. Those stay on the lists when they are written again, and so may be in use.
pub fn file_cache_and_given_back(listed: u64, cached: Option<u64>, shared: u64) -> (u64, u64) {
    let file_cache = cached.map_or(listed, |cached| listed.min(cached.saturating_sub(shared)));
    (file_cache, listed - file_cache)
}

/// The parts of huge pages that were unmapped while the rest stays in use. They stay charged until
/// the kernel is short of memory. No file counts them, so they are the pages `listed` as anonymous,
/// less the `mapped` ones and the `others` that belong on those lists. Pages `given_back` are
/// mapped, but are on the file lists.
pub fn stranded(listed: u64, given_back: u64, mapped: Option<u64>, others: u64) -> u64 {
    let in_use = |mapped: u64| mapped.saturating_sub(given_back).saturating_add(others);
    mapped.map_or(0, |mapped| listed.saturating_sub(in_use(mapped)))
}

/// The kernel memory of one process that its status file shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct OwnKernelMemory {
    pub threads: u64,
    pub page_tables: u64,
}

/// The least kernel memory that a group holds for its `anonymous` bytes and for our `own` process.
/// Page tables take a word for each page.
pub fn held_kernel_memory(anonymous: u64, page_size: u64, own: OwnKernelMemory) -> u64 {
    let page_tables = own.page_tables.max(anonymous / (page_size / 8));
    page_tables.saturating_add(own.threads.saturating_mul(THREAD))
}

/// Kernel memory that is charged to a limit.
#[derive(Clone, Copy, Debug)]
pub enum Slab {
    /// Slab of the kinds that can be reclaimed, as v2 reports it. Objects that are in use still
    /// cannot be.
    Reclaimable(u64),
    /// All slab, together with kernel stacks and page tables, as v1 reports it.
    Mixed { bytes: u64, stacks_and_tables_of_host: u64 },
}

/// Counts for the whole machine, as the kernel keeps none for a container.
#[derive(Clone, Copy, Debug)]
pub struct Names {
    /// Cached names of files.
    pub all: u64,
    /// Those that nothing holds.
    pub unused: u64,
    /// Those of the unused that name no file, and so have no inode.
    pub missing: u64,
    /// Inodes whose names have been reclaimed, and which are next.
    pub nameless_inodes: u64,
    pub open_files: u64,
}

/// The slab that the kernel will give up. No fixed share is safe: it frees nearly all that is
/// unused, and none that a socket, an open file or a file in tmpfs holds. A cgroup does not say how
/// much of its slab is held, so whatever is held anywhere on the machine is taken to be ours.
/// Without the machine's counts, none is taken to be held on v2, and all on v1.
pub fn reclaimable_slab(slab: Slab, names: Option<Names>) -> u64 {
    let (bytes, other_kinds) = match (slab, names) {
        (Slab::Reclaimable(bytes), _) => (bytes, 0),
        (Slab::Mixed { .. }, None) => return 0,
        (Slab::Mixed { bytes, stacks_and_tables_of_host }, Some(names)) => {
            let in_memory = names.held().saturating_sub(NAMES_OF_THE_KERNEL);
            (bytes, in_memory.saturating_mul(INODE).saturating_add(stacks_and_tables_of_host))
        }
    };
    let unheld = names.map_or(bytes, |names| names.unheld(bytes.saturating_sub(other_kinds)));
    // The margin is an eighth, and at least `LEAST_SLAB`. `other_kinds` counts toward it: that
    // figure is the whole machine's, so most of what it took off was really our unused slab.
    unheld.saturating_sub(LEAST_SLAB.saturating_sub(other_kinds).max(unheld / 8))
}

impl Names {
    fn held(self) -> u64 {
        self.all.saturating_sub(self.unused)
    }

    /// How much of `bytes` nothing holds, at least.
    fn unheld(self, bytes: u64) -> u64 {
        let size = |counts: [(u64, u64); 2]| {
            let [first, second] = counts.map(|(count, size)| count.saturating_mul(size));
            first.saturating_add(second)
        };
        let held = size([(self.held(), NAME), (self.open_files, OPEN_FILE)]);
        let with_inodes = self.unused.saturating_sub(self.missing);
        let unused = size([(self.missing, MISSING_NAME), (with_inodes, NAME_AND_INODE)]);
        let nameless = self.nameless_inodes.saturating_mul(INODE);
        bytes.saturating_sub(held).min(unused.saturating_add(nameless))
    }
}

/// The most file cache that a journal may hold, which the kernel cannot reclaim until it commits:
/// the disk blocks of files that were just made. They take about a fifth of those files' slab, and
/// outlast it. `buffers_of_host` gives the size of all cached disk blocks.
pub fn held_by_journal<E>(
    recent_slab: u64,
    buffers_of_host: impl FnOnce() -> Result<u64, E>,
) -> Result<u64, E> {
    let most = recent_slab / 3;
    Ok(if most < FEW_BLOCKS { 0 } else { most.min(buffers_of_host()?) })
}

plain_data! {
    /// The recent peak of slab. It is kept for as long as a journal may hold the blocks of those
    /// files.
    pub struct RecentSlab {
        kibibytes: u32,
        second: u32,
    }
}

impl RecentSlab {
    /// Journals commit within 5 s, and the blocks are written back 30 s later.
    const SECONDS: u32 = 60;

    /// Updates the peak with `bytes` seen at `second`. A peak lasts while slab stays near it, as
    /// files may still be made as fast as they are reclaimed.
    pub fn with(self, bytes: u64, second: u32) -> Self {
        let kibibytes = (bytes >> 10).try_into().unwrap_or(u32::MAX);
        if second.abs_diff(self.second) > Self::SECONDS {
            Self { kibibytes, second }
        } else if kibibytes >= self.kibibytes / 2 {
            Self { kibibytes: kibibytes.max(self.kibibytes), second }
        } else {
            self
        }
    }

    pub fn bytes(self) -> u64 {
        u64::from(self.kibibytes) << 10
    }
}

/// A group of processes under a limit that it shares with others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Group {
    pub usage: u64,
    /// The part of the usage that could be reclaimed.
    pub cache: u64,
    /// The usage below which nothing is taken from it.
    pub guarantee: u64,
}

impl Group {
    /// The cache that a neighbour's growth cannot take from it.
    pub fn protected_cache(self) -> u64 {
        self.guarantee.saturating_sub(self.usage.saturating_sub(self.cache)).min(self.cache)
    }

    /// Whether so much `growth` takes it past its guarantee, and so lets its cache be reclaimed.
    pub fn can_outgrow_guarantee(self, growth: u64) -> bool {
        self.guarantee == 0 || self.usage.saturating_add(growth) > self.guarantee
    }
}

/// How much of the cache that the statistics show may be gone already.
pub fn lag(online_cpus: u64, page_size: u64) -> u64 {
    online_cpus.saturating_mul(LAG_PAGES * page_size).saturating_sub(SMALL_LAG)
}

#[cfg(test)]
mod tests {
    use super::*;
    use bytemuck::Zeroable;

    #[test]
    fn the_lag_grows_with_the_size_of_a_page() {
        assert_eq!([lag(16, 4096), lag(20, 4096), lag(16, 65536)], [0, 1 << 20, 60 << 20]);
    }

    #[test]
    fn a_peak_of_slab_lasts_a_minute_after_slab_was_last_near_it() {
        let mut recent = RecentSlab::zeroed();
        for (second, mebibytes, expected) in
            [(5, 80, 80), (50, 45, 80), (100, 1, 80), (110, 1, 80), (111, 1, 1), (112, 9, 9)]
        {
            recent = recent.with(mebibytes << 20, second);
            assert_eq!(recent.bytes() >> 20, expected, "at {second} s");
        }
    }
}
