//! Turns running out of memory into an error that a VM can throw.
//!
//! The VM owns a [`HeapGuard`] and charges each allocation to it. Most charges only lower a
//! budget. When that is spent the guard measures, and if there is no room it has the VM collect,
//! measures again, and only then refuses.
//!
//! ```
//! use oslimits::heap_guard::{HeapGuard, Vm};
//!
//! struct Heap {
//!     reachable: u64,
//!     garbage: u64,
//! }
//!
//! impl Vm for Heap {
//!     fn live_heap(&mut self) -> Option<u64> {
//!         Some(self.reachable + self.garbage)
//!     }
//!
//!     fn collect(&mut self) {
//!         self.garbage = 0;
//!     }
//! }
//!
//! let mut heap = Heap { reachable: 0, garbage: 0 };
//! let mut guard = HeapGuard::with_cap(32 << 20, &mut heap);
//! heap = Heap { reachable: 10 << 20, garbage: 20 << 20 };
//! assert!(guard.charge(16 << 20, &mut heap).is_ok());
//! assert!(guard.charge(24 << 20, &mut heap).is_err());
//! ```
//!
//! A guard is not shared. Threads either have one each, or charge whole allocation buffers to one
//! guard under the lock that hands those out. In container mode all guards draw on one account,
//! so that no room is promised twice.

mod account;
mod cap;
mod container;
mod process;
mod slab;
mod words;

use account::Occasion;
use cap::Cap;
use container::Container;
use core::fmt;
use core::ops::Range;
// Named here, so that `tests/loom` can build the account on a model of the atomics.
use core::sync::atomic;

/// What a guard asks of its VM.
pub trait Vm {
    /// The bytes that the heap holds now, uncollected garbage included. Only cap mode asks.
    /// After `None` the guard asks again at each charge, and refuses once those alone exceed the cap.
    fn live_heap(&mut self) -> Option<u64>;

    /// Collects garbage and, in container mode, returns freed memory to the kernel.
    fn collect(&mut self);

    /// Whether to call [`collect`](Self::collect). If not, cap mode measures only once the
    /// charges have passed the cap.
    fn can_collect(&self) -> bool {
        true
    }

    /// Whether the VM answers a refusal by collecting and asking once more, as Lua does.
    /// Only the second refusal in a row is then final.
    fn retries(&self) -> bool {
        false
    }

    /// What is left before the kernel kills or stalls the process. Only container mode asks.
    fn headroom(&mut self) -> Headroom {
        Headroom::current()
    }
}

/// How many more bytes the process can touch before the kernel kills or stalls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Headroom {
    /// As measured.
    Exactly(u64),
    /// A read failed, which leaves only a bound.
    AtMost(u64),
}

impl Headroom {
    /// As [`memory_headroom`](crate::memory_headroom) gives it, but not cached, and without slab:
    /// a guard counts that only once it has had the kernel reclaim it.
    pub fn current() -> Self {
        process::measure().0
    }
}

/// There is no room for an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refused {
    /// False for the first refusal of a VM that [retries](Vm::retries).
    pub is_final: bool,
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("not enough memory")
    }
}

impl core::error::Error for Refused {}

/// One VM's guard. The default one admits everything. Dropping it [releases](Self::release) it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct HeapGuard {
    /// What may still be charged without measuring.
    budget: usize,
    awaits_retry: bool,
    mode: Mode,
}

#[derive(Debug, Default, PartialEq, Eq)]
enum Mode {
    #[default]
    Off,
    Cap(Cap),
    Container(Container),
}

impl HeapGuard {
    /// Cap mode: the heap may grow by `cap` bytes from what it holds now, so make this after boot.
    /// A cap of 0 is none, and nothing is checked.
    pub fn with_cap(cap: u64, vm: &mut dyn Vm) -> Self {
        if cap == 0 {
            return Self::default();
        }
        let mode = Cap::new(cap, vm);
        Self { budget: as_budget(mode.budget(cap, vm)), awaits_retry: false, mode: Mode::Cap(mode) }
    }

    /// Container mode: refuses shortly before the kernel would kill or stall the process.
    pub fn for_container() -> Self {
        // Descriptors may run out before the first charge, which then needs a figure to go by.
        crate::queries::memory_headroom();
        Self { budget: 0, awaits_retry: false, mode: Mode::Container(Container::new()) }
    }

    /// Charges an allocation of about `bytes`, before it is made.
    ///
    /// # Errors
    ///
    /// If there is no room for it, even after collecting.
    #[inline]
    pub fn charge(&mut self, bytes: usize, vm: &mut dyn Vm) -> Result<(), Refused> {
        if self.try_charge(bytes) { Ok(()) } else { self.check(bytes, vm) }
    }

    /// The usual path of [`charge`](Self::charge). After `false` nothing was charged, and
    /// [`check`](Self::check) must decide.
    #[inline]
    #[must_use]
    pub fn try_charge(&mut self, bytes: usize) -> bool {
        self.budget.checked_sub(bytes).map(|left| self.budget = left).is_some()
    }

    /// The rest of [`charge`](Self::charge): decides whatever is left of the budget. It measures,
    /// unless the budget is spent and the process has a recent measurement with ample room.
    ///
    /// # Errors
    ///
    /// If there is no room for `bytes`, even after collecting.
    #[cold]
    pub fn check(&mut self, bytes: usize, vm: &mut dyn Vm) -> Result<(), Refused> {
        let is_spent = bytes > self.budget;
        self.decide(bytes, if is_spent { Occasion::BudgetSpent } else { Occasion::MustMeasure }, vm)
    }

    /// Like [`check`](Self::check), for pages that are committed now and touched later. In
    /// container mode those that are not resident then count as taken, for every guard, until they
    /// are touched or passed to [`uncommit`]. They must be mapped, if only as a reservation.
    ///
    /// # Errors
    ///
    /// If there is no room for them, even after collecting.
    pub fn commit(&mut self, addresses: Range<usize>, vm: &mut dyn Vm) -> Result<(), Refused> {
        self.decide(addresses.len(), Occasion::MustMeasure, vm)?;
        if let Mode::Container(container) = &self.mode {
            container.commit(widened(addresses));
        }
        Ok(())
    }

    /// Gives the unspent budget back to the process, and returns it. What was charged must have
    /// been touched or freed by now. It is for a thread that ends or idles; the guard stays usable.
    pub fn release(&mut self) -> usize {
        match &mut self.mode {
            Mode::Off | Mode::Cap(_) => 0,
            Mode::Container(container) => {
                container.release();
                core::mem::take(&mut self.budget)
            }
        }
    }

    fn decide(&mut self, bytes: usize, occasion: Occasion, vm: &mut dyn Vm) -> Result<(), Refused> {
        let occasion = if self.awaits_retry { Occasion::Collected } else { occasion };
        let mut budget = self.measure(bytes, occasion, vm);
        let is_due = match &mut self.mode {
            Mode::Container(container) => container.take_need_to_collect(),
            Mode::Off | Mode::Cap(_) => false,
        };
        if (budget.is_none() || is_due) && vm.can_collect() {
            vm.collect();
            budget = self.measure(bytes, Occasion::Collected, vm);
        }
        let is_final = self.awaits_retry || !vm.retries();
        self.awaits_retry = budget.is_none() && !is_final;
        self.budget = budget.map_or(0, as_budget);
        match &mut self.mode {
            _ if budget.is_some() => return Ok(()),
            Mode::Cap(cap) if is_final => cap.make_room_for_handler(),
            Mode::Container(container) if is_final => container.make_room_for_handler(),
            Mode::Off | Mode::Cap(_) | Mode::Container(_) => {}
        }
        Err(Refused { is_final })
    }

    /// The next budget, if there is room for `bytes`.
    fn measure(&mut self, bytes: usize, occasion: Occasion, vm: &mut dyn Vm) -> Option<u64> {
        match &mut self.mode {
            Mode::Off => Some(u64::MAX),
            Mode::Cap(cap) => cap.admit(bytes as u64, vm),
            Mode::Container(container) => container.admit(bytes as u64, occasion, vm),
        }
    }
}

/// In container mode the copy starts without a budget, which would otherwise be spent twice.
impl Clone for HeapGuard {
    fn clone(&self) -> Self {
        let (budget, mode) = match &self.mode {
            Mode::Off => (self.budget, Mode::Off),
            Mode::Cap(cap) => (self.budget, Mode::Cap(cap.clone())),
            Mode::Container(container) => (0, Mode::Container(container.copy())),
        };
        Self { budget, awaits_retry: self.awaits_retry, mode }
    }
}

impl Drop for HeapGuard {
    fn drop(&mut self) {
        self.release();
    }
}

/// Records a commit that cannot be refused, as [`HeapGuard::commit`] records one that it admits.
/// It makes no system call.
pub fn commit(addresses: Range<usize>) {
    container::commit_unasked(widened(addresses));
}

/// Ends the promise of [`HeapGuard::commit`] for these pages. They may be part of one commit or of
/// several, or of none.
pub fn uncommit(addresses: Range<usize>) {
    container::uncommit(widened(addresses));
}

/// What a guard in container mode would admit now: the headroom, less the reserve and all that is
/// promised and untouched. It is negative if more is promised than is left. It is not cached.
/// It counts slab that looks reclaimable, which is safe for several threads to take only after a
/// [check](HeapGuard::check) has had it reclaimed.
pub fn room() -> i64 {
    container::room()
}

fn widened(addresses: Range<usize>) -> Range<u64> {
    addresses.start as u64..addresses.end as u64
}

fn as_budget(bytes: u64) -> usize {
    bytes.try_into().unwrap_or(usize::MAX)
}

#[cfg(test)]
mod account_tests;
#[cfg(test)]
mod slab_tests;
#[cfg(test)]
mod tests;
