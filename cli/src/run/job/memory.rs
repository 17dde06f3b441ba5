//! The peak of the memory that a job cannot do without.
//!
//! Four counts each miss something, so the peak is the largest of them:
//!
//! - What its cgroup has gained, less cache. That is what a limit is compared with, but it is the
//!   job's only while nothing else there takes or frees memory.
//! - The sum of its processes' own figures. That lacks files in tmpfs and most of the kernel's memory.
//! - Each process's high-water mark, less its mapped files. That sees between two samples.
//! - The cgroup's high-water mark. That also sees several processes together, but only if it rises.
//!
//! A process's figures do not show which inherited pages it has copied. Its page tables do, but are
//! read seldom. For a fork that ends before the next reading, the cgroup's gain stands in.

use super::charged::{Charged, is_leaf};
use super::pace::Pace;
use super::pages::{self, Pages};
use super::processes::{Process, Processes};
use crate::run::sys::page_size;
use oslimits::internal::Level;
use std::mem;

/// By how much the memory of other processes may differ from that at the start, and so falsify the job's.
const MOST_CHANGE_OF_OTHERS: u64 = 4 << 20;

pub struct Memory {
    /// The most that a sample has found.
    pub sampled: u64,
    between_samples: u64,
    /// What the cgroup and the other processes in it held at the start, while the job is alone there.
    start: Option<(u64, u64)>,
    counts: Pace,
    last_count: Count,
    last: Option<Sample>,
    /// What the cgroup and the job held when the job's part was last certain.
    certain: Option<(u64, u64)>,
    /// The most that the job may have held since the last count, to go by the cgroup.
    estimated: u64,
}

/// The cgroup and the job at one moment.
struct Sample {
    cgroup: Charged,
    jobs_part: u64,
    /// The same, with an estimate of what forks have copied since the last count.
    with_copies: u64,
    page_faults: u64,
    /// The most that the job can have taken and freed again since the sample before.
    freed: u64,
}

/// What the last count of pages found. It holds until a process ends.
#[derive(Default)]
struct Count {
    beyond_least: u64,
    gains: u64,
}

impl Memory {
    pub fn new(cgroup: Option<&Level>) -> Self {
        let charged = cgroup.and_then(|it| Charged::read(it, is_leaf(it)));
        Self {
            sampled: 0,
            between_samples: 0,
            start: charged.as_ref().and_then(|it| Some((it.held, it.of_others(|_| false)?))),
            counts: Pace::of_page_counts(),
            last_count: Count::default(),
            last: charged.map(|cgroup| Sample {
                cgroup,
                jobs_part: 0,
                with_copies: 0,
                page_faults: 0,
                freed: 0,
            }),
            certain: None,
            estimated: 0,
        }
    }

    pub fn peak(&self) -> u64 {
        self.sampled.max(self.between_samples)
    }

    /// Whether all that has happened in the cgroup was the job's doing.
    pub fn is_alone(&self) -> bool {
        self.start.is_some()
    }

    /// To be read before the processes, so that none of the job's is taken for another's.
    pub fn read_cgroup(&self, cgroup: &Level) -> Option<Charged> {
        Charged::read(cgroup, self.is_alone())
    }

    pub fn sample(&mut self, processes: &Processes, ended: &[Process], charged: Option<Charged>) {
        if !ended.is_empty() {
            self.last_count = Count::default();
        }
        let gained = self.start.zip(charged.as_ref()).and_then(|((held, of_others), now)| {
            let members = now.members.as_ref()?;
            let known = processes.running.values().filter(|it| it.earlier.is_some());
            known.map(|it| it.id).all(|id| members.contains(&id)).then_some(())?;
            let change =
                now.of_others(|id| processes.running.contains_key(&id))?.abs_diff(of_others);
            (change <= MOST_CHANGE_OF_OTHERS).then(|| now.held.saturating_sub(held))
        });
        self.start = gained.and(self.start);

        let sum = self.sum(processes);
        let (jobs_part, page_faults) = (sum.max(gained.unwrap_or(0)), processes.page_faults);
        self.sampled = self.sampled.max(jobs_part);
        let now = charged.map(|cgroup| {
            let with_copies = self.estimate_with_copies(processes, sum, cgroup.held);
            let freed = self.last.as_ref().map_or(0, |last| {
                let kept = jobs_part.saturating_sub(last.jobs_part);
                ((page_faults - last.page_faults) * page_size()).saturating_sub(kept)
            });
            Sample { cgroup, jobs_part, with_copies, page_faults, freed }
        });
        if let Some((last, now)) = self.last.as_ref().zip(now.as_ref()) {
            let spike = spike(last, now);
            let at_peak = |part: fn(&Sample) -> u64| part(last).max(part(now)) + spike;
            self.between_samples = self.between_samples.max(at_peak(|it| it.jobs_part));
            self.estimated = self.estimated.max(at_peak(|it| it.with_copies));
        }
        self.last = now;
        if !ended.is_empty() {
            self.between_samples = self.between_samples.max(mem::take(&mut self.estimated));
        }

        let less_files = |high_water: u64| high_water.saturating_sub(processes.most_files);
        let excess = |Process { pages, earlier, .. }: &Process| {
            let has_risen = earlier.is_none_or(|it| pages.high_water > it.high_water);
            if has_risen { less_files(pages.high_water).saturating_sub(pages.needed()) } else { 0 }
        };
        let of_running = sum + processes.running.values().map(excess).max().unwrap_or(0);
        let of_ended = less_files(processes.high_water_of_ended);
        self.between_samples = self.between_samples.max(of_running).max(of_ended);
    }

    /// What the processes hold, with shared pages counted once.
    fn sum(&self, processes: &Processes) -> u64 {
        (least(processes) + self.last_count.beyond_least).min(most(processes))
    }

    /// The most that [`Self::sum`] could be after a new count.
    fn could_be(&self, processes: &Processes) -> u64 {
        let uncounted = gains(processes).saturating_sub(self.last_count.gains);
        (self.sum(processes) + uncounted).min(most(processes))
    }

    /// Others change the cgroup's figure too, so it is believed only as far as forks can have copied.
    fn estimate_with_copies(&mut self, processes: &Processes, sum: u64, held: u64) -> u64 {
        let inherited = processes.running.values().map(|it| it.inherited).sum::<u64>();
        let ceiling = self.could_be(processes).min(least(processes) + inherited);
        if !is_clearly_above(ceiling, sum) {
            self.certain = Some((held, sum));
        }
        self.certain.map_or(sum, |(held_then, jobs_then)| {
            jobs_then.saturating_add(held).saturating_sub(held_then).min(ceiling)
        })
    }

    /// Only the page tables show which inherited pages a fork has copied, and whether two processes map
    /// the same shared pages. They are dear to read, so this waits until that could raise the peak.
    pub fn count_shared_pages(&mut self, processes: &Processes) {
        let could_raise = is_clearly_above(self.could_be(processes), self.sampled);
        if self.is_alone() || !could_raise || !self.counts.is_due() {
            return;
        }
        let parts = self.counts.charge(|| count(processes));
        let counted = parts.iter().flatten().sum::<u64>();
        self.sampled = self.sampled.max(counted);
        if parts.iter().all(Option::is_some) {
            self.estimated = 0;
            if let Some(last) = &mut self.last {
                (self.certain, last.with_copies) = (Some((last.cgroup.held, counted)), counted);
            }
        }
        let beyond_least = counted.saturating_sub(least(processes));
        self.last_count = Count { beyond_least, gains: gains(processes) };
    }
}

/// By how much the cgroup has passed both samples, at a new peak between them. That may also be cache or
/// the memory of others, so it is believed only as far as the job has had page faults.
fn spike(last: &Sample, now: &Sample) -> u64 {
    let has_risen = now.cgroup.high_water > last.cgroup.high_water;
    let usage = last.cgroup.usage.max(now.cgroup.usage);
    let spike = if has_risen { now.cgroup.high_water.saturating_sub(usage) } else { 0 };
    // The last sample read the cgroup first. If we were held up after that, it has the faults already.
    spike.min(last.freed + now.freed)
}

/// By enough to matter beside the margin that the advice adds.
fn is_clearly_above(bytes: u64, other: u64) -> bool {
    bytes > other + other / 16
}

/// A process gains a page that its figures do not show only by copying it or by mapping it.
fn gains(processes: &Processes) -> u64 {
    processes.running.values().map(|it| it.stat.page_faults * page_size() + it.pages.shared).sum()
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

/// Each process's part, or `None` for one that has ended meanwhile.
fn count(processes: &Processes) -> Vec<Option<u64>> {
    // A child of `vfork` shows its parent's figures. A real fork has mapped fewer files.
    let borrows_memory = |it: &Process| {
        let parent = processes.running.get(&it.stat.parent);
        it.stat.is_fork && parent.is_some_and(|parent| parent.pages.files == it.pages.files)
    };
    let owners = processes.running.values().filter(|it| !borrows_memory(it));
    let parts: Vec<_> = owners.map(|it| (it, pages::proportional(&it.directory))).collect();
    // The part of one that has ended meanwhile has passed to those that were read after it.
    let still_held = |(process, part): (&Process, Option<u64>)| {
        let now = Pages::read(&process.directory)?;
        let mapped = now.anonymous + now.shared;
        Some(part.unwrap_or(mapped.saturating_sub(process.inherited)).min(mapped) + now.pinned)
    };
    parts.into_iter().map(still_held).collect()
}
