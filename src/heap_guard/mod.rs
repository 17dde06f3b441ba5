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
//! guard under the lock that hands those out.

mod cap;
mod container;
mod words;

use cap::Cap;
use container::Container;
use core::fmt;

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

    /// What is left before the kernel kills. Only container mode asks.
    fn headroom(&mut self) -> Headroom {
        Headroom::current()
    }
}

/// How many more bytes the process can touch before the kernel kills it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Headroom {
    /// As measured.
    Exactly(u64),
    /// A read failed, which leaves only a bound.
    AtMost(u64),
}

impl Headroom {
    /// Limit minus usage plus all file cache at the level with least left, and never more than
    /// the host has available. It is not cached.
    pub fn current() -> Self {
        crate::queries::for_sizing::headroom()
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

/// One VM's guard. The default one admits everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HeapGuard {
    /// What may still be charged without measuring.
    budget: usize,
    awaits_retry: bool,
    mode: Mode,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

    /// Container mode: refuses shortly before the kernel would kill the process.
    pub fn for_container() -> Self {
        Self { mode: Mode::Container(Container::new()), ..Self::default() }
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

    /// The rest of [`charge`](Self::charge): measures now, whatever is left of the budget.
    ///
    /// # Errors
    ///
    /// If there is no room for `bytes`, even after collecting.
    #[cold]
    pub fn check(&mut self, bytes: usize, vm: &mut dyn Vm) -> Result<(), Refused> {
        let mut budget = self.measure(bytes, vm);
        let is_due = match &mut self.mode {
            Mode::Container(container) => container.take_need_to_collect(),
            _ => false,
        };
        if (budget.is_none() || is_due) && vm.can_collect() {
            vm.collect();
            budget = self.measure(bytes, vm);
        }
        let is_final = self.awaits_retry || !vm.retries();
        self.awaits_retry = budget.is_none() && !is_final;
        self.budget = budget.map_or(0, as_budget);
        match &mut self.mode {
            _ if budget.is_some() => return Ok(()),
            Mode::Cap(cap) if is_final => cap.make_room_for_handler(),
            Mode::Container(container) if is_final => container.make_room_for_handler(),
            _ => {}
        }
        Err(Refused { is_final })
    }

    /// The next budget, if there is room for `bytes`.
    fn measure(&mut self, bytes: usize, vm: &mut dyn Vm) -> Option<u64> {
        match &mut self.mode {
            Mode::Off => Some(u64::MAX),
            Mode::Cap(cap) => cap.admit(bytes as u64, vm),
            Mode::Container(container) => container.admit(bytes as u64, vm.headroom()),
        }
    }
}

fn as_budget(bytes: u64) -> usize {
    bytes.try_into().unwrap_or(usize::MAX)
}

#[cfg(test)]
mod tests;
