//! What the ledger asks of the kernel. Tests put a model in its place.

use crate::limits::headroom::Left;
use core::ops::Range;

/// One reading of the headroom at its best.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// The headroom, and the limit that sets it.
    pub left: Left,
    /// The process's page faults just before, if the system counts them.
    pub faults: Option<u64>,
}

/// The figures that the ledger goes by.
pub trait Kernel {
    /// `None` if the caller must not read now. Its request then passes.
    fn read(&self) -> Option<Reading>;
    /// The process's page faults so far. It costs a hundredth of a reading.
    fn faults(&self) -> Option<u64>;
    /// Calls `count`, unless the system does not say which pages are written.
    fn with_pages(&self, count: &mut dyn FnMut(&mut dyn Pages));
    /// Monotonic time.
    fn millis(&self) -> u64;
}

/// The process's own pages.
pub trait Pages {
    /// An upper bound on the written bytes of any range, found without examining its pages.
    fn most_written(&self) -> Option<u64>;
    /// How many bytes of the whole pages at these addresses are unwritten, at least and at most.
    fn count_unwritten(&mut self, addresses: Range<usize>) -> [u64; 2];
}
