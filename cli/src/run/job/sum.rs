//! Adding up the memory of a job's processes, so that a page that they share counts once.
//!
//! Their `status` files give only a lower and an upper bound. The page tables give the exact sum,
//! but take long to read. So the sum is the lower bound plus what the last exact count added to it.

use super::pages::{self, Pages};
use super::processes::{Process, Processes};
use oslimits::internal::page_size;

/// What the last exact count found. It holds until a process ends.
#[derive(Default)]
pub struct Count {
    above_least: u64,
    gains: u64,
}

impl Count {
    /// `exact` is the sum of the [`parts`].
    pub fn new(processes: &Processes, exact: u64) -> Self {
        Self { above_least: exact.saturating_sub(least(processes)), gains: gains(processes) }
    }

    pub fn sum(&self, processes: &Processes) -> u64 {
        (least(processes) + self.above_least).min(most(processes))
    }

    /// The most that a new count could find.
    pub fn could_be(&self, processes: &Processes) -> u64 {
        let uncounted = gains(processes).saturating_sub(self.gains);
        (self.sum(processes) + uncounted).min(most(processes))
    }

    /// The most that it could find by what forks have copied of their parents' memory.
    pub fn could_be_with_copies(&self, processes: &Processes) -> u64 {
        let inherited = processes.running.values().map(|it| it.inherited).sum::<u64>();
        self.could_be(processes).min(least(processes) + inherited)
    }
}

/// Grows by at least what the exact sum gains over the lower bound. It gains only when a process
/// copies an inherited page, which is a page fault, or maps a shared one.
fn gains(processes: &Processes) -> u64 {
    let page = page_size() as u64;
    processes.running.values().map(|it| it.stat.page_faults * page + it.pages.shared).sum()
}

/// The sum if the processes share all that they can.
fn least(processes: &Processes) -> u64 {
    let all = || processes.running.values();
    let own = all().map(|it| it.pages.anonymous - it.inherited).sum::<u64>();
    let largest = |part: fn(&Pages) -> u64| all().map(|it| part(&it.pages)).max().unwrap_or(0);
    let pinned = all().map(|it| it.pages.pinned).sum::<u64>();
    own.max(largest(|it| it.anonymous)) + largest(|it| it.shared) + pinned
}

/// The sum if they share nothing.
fn most(processes: &Processes) -> u64 {
    processes.running.values().map(|it| it.pages.needed()).sum()
}

/// Reads the page tables. Gives each process's part, or `None` for one that has ended meanwhile.
pub fn parts(processes: &Processes) -> Vec<Option<u64>> {
    // A child of `vfork` shows its parent's figures. A real fork has mapped fewer files.
    let borrows_memory = |it: &Process| {
        let parent = processes.running.get(&it.stat.parent);
        it.stat.is_fork && parent.is_some_and(|parent| parent.pages.files == it.pages.files)
    };
    let owners = processes.running.values().filter(|it| !borrows_memory(it));
    let parts: Vec<_> = owners.map(|it| (it, pages::proportional(&it.directory))).collect();
    // When a process ends, its share passes to those that are read after it. So it must not count too.
    let still_held = |(process, part): (&Process, Option<u64>)| {
        let now = Pages::read(&process.directory)?;
        let mapped = now.anonymous + now.shared;
        Some(part.unwrap_or(mapped.saturating_sub(process.inherited)).min(mapped) + now.pinned)
    };
    parts.into_iter().map(still_held).collect()
}
