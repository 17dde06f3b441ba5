//! A kernel for tests: one limit, and the pages that a process has written under it.

use super::{Kernel, Pages, Reading};
use crate::limits::headroom::Left;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;

pub const MIB: u64 = 1 << 20;
const PAGE: usize = 4096;

#[derive(Default)]
pub struct Model {
    limit: u64,
    /// What the process has written without an address.
    own: Cell<u64>,
    written: RefCell<BTreeSet<usize>>,
    faults: Cell<u64>,
    /// What other processes use.
    pub others: Cell<u64>,
    /// Another thread writes these pages while the next count begins.
    pub being_written: Cell<Option<Range<usize>>>,
    pub millis: Cell<u64>,
    pub readings: Cell<u64>,
    pub pages_looked_at: Cell<usize>,
}

impl Model {
    pub fn new(mebibytes: u64) -> Self {
        Self { limit: mebibytes * MIB, ..Self::default() }
    }

    pub fn grow(&self, bytes: u64) {
        self.own.update(|own| own + bytes);
        self.faults.update(|faults| faults + 1);
    }

    pub fn shrink(&self, bytes: u64) {
        self.own.update(|own| own - bytes);
    }

    pub fn write(&self, addresses: Range<usize>) {
        self.written.borrow_mut().extend(addresses.step_by(PAGE));
        self.grow(0);
    }

    pub fn size(&self) -> u64 {
        self.own.get() + (self.written.borrow().len() * PAGE) as u64
    }
}

impl Kernel for Model {
    fn read(&self) -> Option<Reading> {
        self.readings.update(|count| count + 1);
        let (limit, used) = (self.limit, self.size() + self.others.get());
        assert!(used <= limit, "killed");
        Some(Reading { left: Left { bytes: limit - used, limit, used }, faults: self.faults() })
    }

    fn faults(&self) -> Option<u64> {
        Some(self.faults.get() + 1)
    }

    fn with_pages(&self, count: &mut dyn FnMut(&mut dyn Pages)) {
        self.being_written.take().into_iter().for_each(|addresses| self.write(addresses));
        count(&mut &*self);
    }

    fn millis(&self) -> u64 {
        self.millis.get()
    }
}

impl Pages for &Model {
    fn most_written(&self) -> Option<u64> {
        Some(self.size())
    }

    fn count_unwritten(&mut self, addresses: Range<usize>) -> [u64; 2] {
        self.pages_looked_at.update(|count| count + addresses.len() / PAGE);
        [(addresses.len() - self.written.borrow().range(addresses).count() * PAGE) as u64; 2]
    }
}
