//! The peak of the memory that a job cannot do without.
//!
//! Each way to measure it misses something, so the peak is the largest of five:
//!
//! - What the cgroup has gained, less cache. A limit is compared with that, but it is the job's only
//!   while nothing else there takes or frees memory.
//! - The sum of the processes. That lacks files in tmpfs and most of the kernel's memory.
//! - Each process's high-water mark, less its mapped files. That sees a peak between two samples.
//! - The cgroup's high-water mark. That also sees several processes together, but only if it rises.
//! - For forks that end before their pages are counted, the sum plus what the cgroup gained meanwhile.

use super::charged::{Charged, Start, is_leaf};
use super::pace::Pace;
use super::processes::{Process, Processes};
use super::sum::{self, Count};
use oslimits::internal::{Level, page_size};
use std::mem;

pub struct Memory {
    /// The most that a sample has found.
    pub sampled: u64,
    between_samples: u64,
    /// `None` once the job is not alone in its cgroup.
    start: Option<Start>,
    counts: Pace,
    last_count: Count,
    last: Option<Sample>,
    /// What the cgroup and the job held when the job's sum was last certain.
    certain: Option<(u64, u64)>,
    /// The highest `with_copies` since the last count. It is used only if a process ends uncounted.
    estimated: u64,
}

/// The cgroup and the job at one moment.
#[derive(Default)]
struct Sample {
    cgroup: Charged,
    jobs_part: u64,
    /// The job's sum, with an estimate of what forks have copied since the last count.
    with_copies: u64,
    page_faults: u64,
    /// The most that the job can have taken and freed again since the sample before.
    freed: u64,
}

impl Memory {
    pub fn new(cgroup: Option<&Level>) -> Self {
        let charged = cgroup.and_then(|it| Charged::read(it, is_leaf(it)));
        Self {
            sampled: 0,
            between_samples: 0,
            start: charged.as_ref().and_then(Charged::as_start),
            counts: Pace::of_page_counts(),
            last_count: Count::default(),
            last: charged.map(|cgroup| Sample { cgroup, ..Sample::default() }),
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

    /// `charged` must be read before the processes, so that none of the job's is taken for another's.
    pub fn sample(&mut self, processes: &Processes, has_one_ended: bool, charged: Option<Charged>) {
        if has_one_ended {
            self.last_count = Count::default();
        }
        let gained = self.start.and_then(|start| charged.as_ref()?.gain_since(start, processes));
        self.start = gained.and(self.start);
        let sum = self.last_count.sum(processes);
        let jobs_part = sum.max(gained.unwrap_or(0));
        self.sampled = self.sampled.max(jobs_part);

        self.last = charged.map(|cgroup| self.follow_cgroup(cgroup, processes, jobs_part));
        let of_forks = if has_one_ended { mem::take(&mut self.estimated) } else { 0 };
        self.between_samples = self.between_samples.max(of_forks).max(high_water(processes, sum));
    }

    /// Notes any peak of the cgroup since the last sample, and returns the new sample.
    fn follow_cgroup(&mut self, cgroup: Charged, processes: &Processes, jobs_part: u64) -> Sample {
        let (with_copies, page_faults) =
            (self.with_copies(processes, cgroup.held), processes.page_faults);
        let mut now = Sample { cgroup, jobs_part, with_copies, page_faults, freed: 0 };
        if let Some(last) = &self.last {
            let taken = (page_faults - last.page_faults) * page_size() as u64;
            now.freed = taken.saturating_sub(jobs_part.saturating_sub(last.jobs_part));
            let spike = spike(last, &now);
            self.between_samples = self.between_samples.max(last.jobs_part.max(jobs_part) + spike);
            self.estimated = self.estimated.max(last.with_copies.max(with_copies) + spike);
        }
        now
    }

    /// The last certain sum, plus what the cgroup has gained since. Other work changes the cgroup
    /// too, so its gain counts only up to what forks can have copied.
    fn with_copies(&mut self, processes: &Processes, held: u64) -> u64 {
        let (sum, most) =
            (self.last_count.sum(processes), self.last_count.could_be_with_copies(processes));
        if !is_clearly_above(most, sum) {
            self.certain = Some((held, sum));
        }
        self.certain.map_or(sum, |(held_then, sum_then)| {
            sum_then.saturating_add(held).saturating_sub(held_then).min(most)
        })
    }

    /// Reads the page tables, but only if that could raise the peak, as it takes long.
    pub fn count_shared_pages(&mut self, processes: &Processes) {
        let could_raise = is_clearly_above(self.last_count.could_be(processes), self.sampled);
        if self.is_alone() || !could_raise || !self.counts.is_due() {
            return;
        }
        let parts = self.counts.charge(|| sum::parts(processes));
        let counted = parts.iter().flatten().sum::<u64>();
        self.sampled = self.sampled.max(counted);
        self.last_count = Count::new(processes, counted);
        // A count that missed no process replaces the estimate.
        if parts.iter().all(Option::is_some) {
            self.estimated = 0;
            if let Some(last) = &mut self.last {
                (self.certain, last.with_copies) = (Some((last.cgroup.held, counted)), counted);
            }
        }
    }
}

/// The job's peak according to the high-water marks of its processes. `sum` is what they hold now.
fn high_water(processes: &Processes, sum: u64) -> u64 {
    let less_files = |high_water: u64| high_water.saturating_sub(processes.most_files);
    let excess = |Process { pages, earlier, .. }: &Process| {
        let has_risen = earlier.is_none_or(|it| pages.high_water > it.high_water);
        if has_risen { less_files(pages.high_water).saturating_sub(pages.needed()) } else { 0 }
    };
    let of_running = sum + processes.running.values().map(excess).max().unwrap_or(0);
    of_running.max(less_files(processes.high_water_of_ended))
}

/// How far above both samples the cgroup went, if it reached a new peak between them. That may also
/// be cache or other work, so it counts only up to what the job's page faults can account for.
fn spike(last: &Sample, now: &Sample) -> u64 {
    let has_risen = now.cgroup.high_water > last.cgroup.high_water;
    let usage = last.cgroup.usage.max(now.cgroup.usage);
    let spike = if has_risen { now.cgroup.high_water.saturating_sub(usage) } else { 0 };
    // A sample reads the cgroup before the faults. If the peak came in between, the last has its faults.
    spike.min(last.freed + now.freed)
}

/// A difference of a 16th does not matter, as the advice adds a quarter.
fn is_clearly_above(bytes: u64, other: u64) -> bool {
    bytes > other + other / 16
}
