//! When a VM that cannot collect inside its allocator should collect: each time the spare room,
//! which is the room above the floor, has fallen to a quarter.
//!
//! It goes by the room and not by the size of the VM's heap. A heap that shrinks and grows again in
//! memory that it already has takes no room, and another process takes room while the heap stands still.

use super::Vm;
use crate::ledger::rule::HANDLER_RESERVE;

/// A VM that collects when its heap has grown by half can have two thirds of the limit live. With a
/// mark at a quarter, we make such a VM collect earlier only once 60% is live. With a mark at half,
/// we would from 50%.
const PART: u64 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    /// With less spare room than this, a collection is due. 0 until there has been any room.
    pub bytes: u64,
    /// Whether the last check saw less spare room. That check may have counted written pages twice.
    pub is_passed: bool,
}

impl Mark {
    /// Garbage may have caused the refusal, so a collection is due however much room there is.
    pub const REFUSED: Self = Self { bytes: u64::MAX, is_passed: true };

    /// The mark rises with the room only after a refusal. Otherwise a program that keeps taking and
    /// freeing most of the room would collect each time.
    pub fn after_check(&mut self, spare: u64, was_refused: bool) {
        if self.bytes == 0 || was_refused {
            self.bytes = self.bytes.max(spare / PART);
        }
        // The VM needs some room in which to reach a place where it can collect.
        self.bytes = self.bytes.max(HANDLER_RESERVE.min(spare / 2));
        self.is_passed = spare < self.bytes;
    }

    /// `spare` measures the spare room exactly. Memory that the VM has already freed is returned to
    /// the kernel first. If that is enough, the collector is not run: it would find no garbage, and
    /// yet move the mark.
    #[inline]
    pub fn collect_if_due<V: Vm>(
        &mut self,
        spare: impl Fn() -> u64,
        vm: &mut V,
        collector: impl FnOnce(&mut V),
    ) {
        if !core::mem::take(&mut self.is_passed) || spare() >= self.bytes {
            return;
        }
        vm.collect();
        if spare() < self.bytes {
            collector(vm);
            vm.collect();
            self.bytes = spare() / PART;
        }
    }
}
