//! CPU ids from 0, each of which stands for a group of real CPUs.
//!
//! The CPUs of the cpuset, or else the online ones, are the *pool*. They are put in a row, and dealt
//! out to the ids by their *place* in it. So the groups are the same for every process of a cgroup,
//! and together they are the whole pool.
//!
//! On 8 CPUs under a quota of 2, id 0 stands for CPUs 0, 3, 4 and 7, and id 1 for the others. A pin to an
//! id lets the thread run on its whole group. A mask reads as each id whose group has a CPU in it.
//!
//! If a program starts with a mask of whole groups, a parent under the preload has pinned it, and it is
//! shown those groups' ids. Any other narrow mask was set in real CPUs, as was the one that `oslimits run`
//! was started with. Those CPUs come first in the row, so they show as ids from 0, and pins keep to them.

use crate::bits::Bits;
use crate::cpu_set::{CpuSet, MAX_CPUS};
use crate::{cpus, sandbox, sys, text};
use bytemuck::Zeroable;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU16, AtomicU64, AtomicUsize, fence};
use oslimits::internal::{CachedLimit, ReadError, Reader};
use oslimits::plain_data;

/// Each real CPU's place plus 1, or 0 outside the pool. Threads that read the pool at the same time
/// store the same values, unless it has just changed; then the next reading puts them right.
static PLACES: [AtomicU16; MAX_CPUS] = [const { AtomicU16::new(0) }; MAX_CPUS];
/// No CPU from this one on has ever had a place.
static PLACES_END: AtomicUsize = AtomicUsize::new(0);

/// What [`id_of_running`] gives for each real CPU, plus 1, or 0 if it must work that out.
static RUNNING_IDS: [AtomicU16; MAX_CPUS] = [const { AtomicU16::new(0) }; MAX_CPUS];

/// The mask that the program started with, if that was set in real ids.
static START_MASK: Bits<{ MAX_CPUS / 32 }> = Bits::empty();
/// Once this is set, the program may have changed the main thread's mask, so it is no longer the start mask.
static HAS_STARTED: AtomicBool = AtomicBool::new(false);

/// The most ids that the program can know of.
static MOST_SHOWN: AtomicUsize = AtomicUsize::new(0);

/// The latest [`Fold`], or 0.
static LATEST: AtomicU64 = AtomicU64::new(0);

plain_data! {
    pub struct Fold {
        /// How many groups there are. With none, ids are real.
        groups: u16,
        /// The size of the pool.
        pool: u16,
        /// How many places, from the first, a pin may use.
        pinnable: u16,
        /// 1 once the variables have been read, and the online count will not change.
        is_final: u16,
    }
}

impl Fold {
    /// The fold under the current limits, or `None` if ids are real.
    #[inline(never)]
    pub fn get() -> Option<Self> {
        if sandbox::is_closed() {
            return Self::latest().if_any();
        }
        let online = cpus::online();
        // When a limit is lifted, the ids that the program has been shown stay in use.
        let count = cpus::current().or(online.map(|_| MAX_CPUS));
        let mut fold = count.and_then(Self::under).unwrap_or(Self::zeroed());
        MOST_SHOWN.fetch_max(online.unwrap_or(0).max(fold.groups.into()), Relaxed);
        if cpus::online_is_final() {
            fold.is_final = 1;
            HAS_STARTED.store(true, Relaxed);
            for (cpu, slot) in RUNNING_IDS.iter().enumerate().take(PLACES_END.load(Relaxed)) {
                let entry = fold.if_any().map_or(0, |fold| fold.id_below(online, cpu) as u16 + 1);
                if slot.load(Relaxed) != entry {
                    slot.store(entry, Relaxed);
                }
            }
        }
        LATEST.store(bytemuck::must_cast(fold), Release);
        fold.if_any()
    }

    fn latest() -> Self {
        bytemuck::must_cast(LATEST.load(Acquire))
    }

    fn if_any(self) -> Option<Self> {
        (self.groups > 0).then_some(self)
    }

    fn under(count: usize) -> Option<Self> {
        static POOL: CachedLimit = CachedLimit::empty();
        let row: Self = bytemuck::must_cast(POOL.get(read_pool));
        // Another thread may have filled `PLACES`.
        fence(Acquire);
        Self { groups: count.min(row.pool.into()) as u16, ..row }.if_any()
    }

    /// How many ids a mask can have.
    pub fn groups(self) -> usize {
        self.groups.into()
    }

    fn id_of(self, cpu: usize) -> usize {
        group(place(cpu).unwrap_or(cpu), self.groups())
    }

    fn id_below(self, online: Option<usize>, cpu: usize) -> usize {
        let id = self.id_of(cpu);
        online.and_then(|online| id.checked_rem(online)).unwrap_or(id)
    }

    /// The ids whose groups have any of the `real` CPUs.
    #[inline(never)]
    pub fn ids_of(self, real: &CpuSet) -> Option<CpuSet> {
        CpuSet::of(&mut real.members().map(|cpu| self.id_of(cpu)))
    }

    /// The real CPUs that `ids` stand for. `None` if one of the ids has no group. Such a mask
    /// was most likely written for the host, as in a configuration file, and means the real CPUs.
    #[inline(never)]
    pub fn cpus_of(self, ids: &CpuSet) -> Option<CpuSet> {
        // A mask that was saved before the limit changed still means every CPU.
        let is_all = ids.end() <= MOST_SHOWN.load(Relaxed)
            && cpus::online().is_some_and(|online| (0..online).all(|id| ids.contains(id)));
        (is_all || ids.end() <= self.groups.min(self.pinnable).into()).then_some(())?;
        CpuSet::of(&mut (0..PLACES_END.load(Relaxed)).filter(|&cpu| {
            place(cpu).is_some_and(|place| place < self.pinnable.into())
                && (is_all || ids.contains(self.id_of(cpu)))
        }))
    }

    /// Whether a real CPU is in the pool.
    pub fn has(self, cpu: usize) -> bool {
        place(cpu).is_some()
    }

    /// Whether `real` is exactly the pool.
    pub fn is_pool(self, real: &CpuSet) -> bool {
        real.len() == self.pool.into() && real.members().all(|cpu| self.has(cpu))
    }

    /// The ids below `online` whose groups start with one of the `real` CPUs. Of several sets that
    /// share no CPU, such as NUMA nodes, only one has each id.
    pub fn ids_led_by(self, real: &CpuSet, online: usize) -> Option<CpuSet> {
        CpuSet::of(&mut real.members().filter_map(place).filter(|&place| place < online))
    }

    /// The ids below `online` that have a group.
    pub fn online_ids(self, online: usize) -> Option<CpuSet> {
        CpuSet::of(&mut (0..online.min(self.pool.into())))
    }
}

/// The id of the CPU that a thread runs on. Allocators ask all the time, so this reads no file.
/// It stays below the online count, by which programs size the arrays that they index with it.
#[inline]
pub fn id_of_running(cpu: usize) -> Option<usize> {
    usize::from(RUNNING_IDS.get(cpu)?.load(Relaxed)).checked_sub(1).or_else(|| {
        let latest = Fold::latest();
        let fold = if latest.is_final == 1 { latest.if_any() } else { Fold::get() }?;
        Some(fold.id_below(cpus::online(), cpu))
    })
}

/// Deals the places out in rounds, each of which starts one group later than the last. So the masks that
/// people give to `taskset`, such as a range or every second CPU, are unlikely to be whole groups and
/// be mistaken for ids. The first CPU of each group has the group's id as its place.
fn group(place: usize, groups: usize) -> usize {
    let groups = groups.max(1) as u32;
    ((place as u32 + place as u32 / groups) % groups) as usize
}

fn place(cpu: usize) -> Option<usize> {
    usize::from(PLACES.get(cpu)?.load(Relaxed)).checked_sub(1)
}

fn read_pool(reader: &Reader) -> Result<u64, ReadError> {
    let row = cpus::cpuset(reader).or_else(online_cpus).map(|pool| line_up(&pool));
    row.map(bytemuck::must_cast).ok_or(ReadError::Absent)
}

#[inline(never)]
fn online_cpus() -> Option<CpuSet> {
    // Without `/sys`, the first mask is all that is known.
    let first_mask = || (PLACES_END.load(Relaxed) == 0).then(sys::real_affinity)?;
    text::read_list(c"/sys/devices/system/cpu/online").or_else(first_mask)
}

/// Fills [`PLACES`], and returns a fold whose `groups` are still to be set.
#[inline(never)]
fn line_up(pool: &CpuSet) -> Fold {
    if !HAS_STARTED.load(Relaxed) {
        note_start_mask(pool);
    }
    let first = pool.members().filter(|&cpu| START_MASK.contains(cpu)).count() as u16;
    let (mut among_first, mut among_rest) = (0, first);
    let end = PLACES_END.fetch_max(pool.end(), Relaxed).max(pool.end());
    for (cpu, slot) in PLACES.iter().enumerate().take(end) {
        let placed = if START_MASK.contains(cpu) { &mut among_first } else { &mut among_rest };
        *placed += u16::from(pool.contains(cpu));
        slot.store(if pool.contains(cpu) { *placed } else { 0 }, Relaxed);
    }
    fence(Release);
    let pinnable = if first > 0 { first } else { among_rest };
    Fold { pool: among_rest, pinnable, ..Fold::zeroed() }
}

/// Fills [`START_MASK`] from the main thread's mask if that splits a group, or else from the operator's.
#[inline(never)]
fn note_start_mask(pool: &CpuSet) -> Option<()> {
    let (mask, groups) = (sys::real_affinity()?, cpus::first_count()?.min(pool.len()));
    let operators = cpus::operators_mask();
    let row = || operators.as_ref().unwrap_or(pool).members().filter(|&cpu| pool.contains(cpu));
    let dealt = || row().enumerate().map(|(place, cpu)| (cpu, group(place, groups)));
    let ids = CpuSet::of(&mut dealt().filter(|it| mask.contains(it.0)).map(|it| it.1))?;
    let is_real = dealt().any(|(cpu, id)| ids.contains(id) && !mask.contains(cpu));
    let first = if is_real { &mask } else { operators.as_ref()? };
    first.members().for_each(|cpu| START_MASK.insert(cpu));
    Some(())
}
