//! The pages of commits and large blocks, until they are found written or are given up.

use super::kernel::Kernel;
use super::ledger::POOL;
use crate::sys::Recover;
use arrayvec::ArrayVec;
use core::ops::Range;

/// A range that finds no place is not counted, which can cost a refusal but never causes one.
const MOST_RANGES: usize = 1024;

pub struct Promises {
    /// In order, and neither empty nor touching.
    ranges: ArrayVec<Range<usize>, MOST_RANGES>,
    total: u64,
    /// The most that was unwritten at the last count, and what has been added since.
    counted: u64,
    added: u64,
    ranges_added: usize,
}

impl Recover for Promises {
    fn recover(&mut self) {
        self.ranges.clear();
        self.total = 0;
    }
}

impl Promises {
    pub const fn new() -> Self {
        Self { ranges: ArrayVec::new_const(), total: 0, counted: 0, added: 0, ranges_added: 0 }
    }

    pub fn add(&mut self, mut pages: Range<usize>) {
        if pages.is_empty() {
            return;
        }
        self.added = self.added.saturating_add(pages.len() as u64);
        self.ranges_added = self.ranges_added.saturating_add(1);
        let index = self.ranges.partition_point(|range| range.end < pages.start);
        while let Some(other) = self.take_at(index, pages.end.saturating_add(1)) {
            pages = pages.start.min(other.start)..pages.end.max(other.end);
        }
        self.put_at(index, pages);
    }

    pub fn remove(&mut self, pages: Range<usize>) {
        let mut index = self.ranges.partition_point(|range| range.end <= pages.start);
        while let Some(other) = self.take_at(index, if pages.is_empty() { 0 } else { pages.end }) {
            for part in [other.start..pages.start, pages.end..other.end] {
                index += usize::from(self.put_at(index, part));
            }
        }
    }

    /// Takes out the range at `index`, if it starts before `end`.
    fn take_at(&mut self, index: usize, end: usize) -> Option<Range<usize>> {
        self.ranges.get(index).filter(|range| range.start < end)?;
        self.ranges.pop_at(index).inspect(|range| self.total -= range.len() as u64)
    }

    fn put_at(&mut self, index: usize, range: Range<usize>) -> bool {
        let bytes = range.len() as u64;
        let is_put = bytes > 0 && self.ranges.try_insert(index, range).is_ok();
        self.total += if is_put { bytes } else { 0 };
        debug_assert!(self.ranges.is_sorted_by(|lower, upper| lower.end < upper.start));
        is_put
    }

    /// A bound on what is unwritten. It asks the kernel only if more than `slack` has been added since
    /// the last count, or the table is filling with ranges that may be written by now.
    pub fn at_most(&mut self, slack: u64, given_back: u64, kernel: &dyn Kernel) -> u64 {
        let bound = self.total.min(self.counted.saturating_add(self.added));
        let is_crowded = self.ranges.len().min(self.ranges_added) > MOST_RANGES / 2;
        if is_crowded || bound.saturating_sub(self.counted) > slack {
            return self.count(if is_crowded { 0 } else { given_back }, kernel);
        }
        bound
    }

    /// What is certainly unwritten. It forgets the written ends of each range, unless the cgroup has
    /// pages `given_back` with `MADV_FREE`: those look written until the kernel discards them.
    pub fn count(&mut self, given_back: u64, kernel: &dyn Kernel) -> u64 {
        // Less may be no more than the lag of the statistics.
        let given_back = if given_back < POOL { 0 } else { given_back };
        let unwritten =
            kernel.count_unwritten(&mut self.ranges, given_back == 0).map(|it| it.at_least);
        self.ranges.retain(|range| unwritten.is_some() && range.start < range.end);
        self.total = self.ranges.iter().map(|range| range.len() as u64).sum();
        self.counted = unwritten.unwrap_or(0).saturating_add(given_back);
        (self.added, self.ranges_added) = (0, 0);
        unwritten.unwrap_or(0)
    }
}
