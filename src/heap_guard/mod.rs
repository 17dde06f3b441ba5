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
//! guard under the lock that hands those out. In container mode all guards draw on one ledger. There a
//! guard refuses only what would bring the process within a reserve of being killed or stalled. An
//! allocator that knows its blocks' addresses should use [`HeapGuard::add_block`].

mod cap;
mod container;
mod doubts;
mod gauge;
mod kernel;
mod ledger;
mod promises;
mod reclaim;
mod words;

use crate::sys::own_memory;
use cap::Cap;
use container::{Container, Request};
use core::fmt;
use core::ops::Range;
use core::sync::atomic::AtomicU8;
use kernel::{Kernel, Real};
use ledger::Ledger;

/// From this size up, a guard in container mode keeps track of a block's pages.
pub const LARGE_BLOCK: usize = ledger::LARGE as usize;
/// What a guard in container mode keeps free.
pub const RESERVE: usize = ledger::RESERVE as usize;

static LEDGER: Ledger = Ledger::new();

/// A ledger, and the kernel that it measures.
#[derive(Clone, Copy)]
struct Process<'a>(&'a Ledger, &'a dyn Kernel);

fn this_process() -> Process<'static> {
    Process(&LEDGER, &Real)
}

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
        LEDGER.open(&Real);
        Self { budget: 0, awaits_retry: false, mode: Mode::Container(Container::new()) }
    }

    /// Charges an allocation of about `bytes`, before it is made. Container mode takes it to need
    /// new pages, which are written before the thread's next check.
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
        self.decide(&Request::Charge(bytes as u64), vm, this_process())
    }

    /// Like [`charge`](Self::charge), for a block that the allocator has found and not yet handed
    /// out. In container mode, a [large](LARGE_BLOCK) block needs room only for its unwritten pages.
    /// Those count as taken until they are written, or the block is passed to [`remove_block`]. Near
    /// the limit this call writes them, without changing a byte.
    ///
    /// # Errors
    ///
    /// If there is no room for it, even after collecting. The allocator then frees it.
    #[inline]
    pub fn add_block(&mut self, block: &[AtomicU8], vm: &mut dyn Vm) -> Result<(), Refused> {
        if block.len() < LARGE_BLOCK || !matches!(self.mode, Mode::Container(_)) {
            return self.charge(block.len(), vm);
        }
        self.decide(&Request::Block(block), vm, this_process())
    }

    /// Like [`check`](Self::check), for pages that are committed now and written later, if ever. In
    /// container mode they count as taken, for every guard, until they are written or passed to
    /// [`uncommit`]. They must be mapped, if only as a reservation, and are never read or written.
    ///
    /// # Errors
    ///
    /// If there is no room for them, even after collecting.
    pub fn commit(&mut self, addresses: Range<usize>, vm: &mut dyn Vm) -> Result<(), Refused> {
        self.decide(&Request::Commit(addresses), vm, this_process())
    }

    /// Gives the unspent budget back to the process, and returns it. What was charged must have
    /// been written or freed by now. It is for a thread that ends or idles; the guard stays usable.
    pub fn release(&mut self) -> usize {
        self.release_in(this_process())
    }

    /// Whether a refusal has given it the handler's room, and memory has been short ever since.
    #[doc(hidden)]
    pub fn has_handlers_room(&self) -> bool {
        matches!(&self.mode, Mode::Container(container) if container.reserve < ledger::RESERVE)
    }

    fn release_in(&mut self, process: Process) -> usize {
        match &mut self.mode {
            Mode::Off | Mode::Cap(_) => 0,
            Mode::Container(container) => {
                container.settle(process);
                core::mem::take(&mut self.budget)
            }
        }
    }

    fn decide(
        &mut self,
        request: &Request,
        vm: &mut dyn Vm,
        process: Process,
    ) -> Result<(), Refused> {
        let is_within_budget = matches!(*request, Request::Charge(it) if it <= self.budget as u64);
        let mut budget = self.measure(request, is_within_budget || self.awaits_retry, vm, process);
        let is_due = match &mut self.mode {
            Mode::Container(container) => container.take_need_to_collect(),
            Mode::Off | Mode::Cap(_) => false,
        };
        if (budget.is_none() || is_due) && vm.can_collect() {
            vm.collect();
            budget = self.measure(request, true, vm, process);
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

    /// The next budget, if there is room for the request.
    fn measure(
        &mut self,
        request: &Request,
        afresh: bool,
        vm: &mut dyn Vm,
        process: Process,
    ) -> Option<u64> {
        match &mut self.mode {
            Mode::Off => Some(u64::MAX),
            Mode::Cap(cap) => cap.admit(request.bytes(), vm),
            Mode::Container(container) => {
                container.admit(request, self.budget as u64, afresh, process)
            }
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

/// Ends what [`HeapGuard::add_block`] began. Call it before the allocator can reuse the block.
#[inline]
pub fn remove_block(addresses: Range<usize>) {
    if addresses.len() >= LARGE_BLOCK {
        uncommit(addresses);
    }
}

/// Records a commit that cannot be refused, as [`HeapGuard::commit`] records one that it admits.
/// It does not measure.
pub fn commit(addresses: Range<usize>) {
    LEDGER.promise_unasked(pages_around(addresses));
}

/// Ends the promise of [`HeapGuard::commit`] for these pages. They may be part of one commit or of
/// several, or of none.
pub fn uncommit(addresses: Range<usize>) {
    LEDGER.forget(pages_within(addresses));
}

/// What a guard in container mode would admit now: the headroom, less the reserve and the pages that
/// are promised and unwritten. It is negative if more is promised than is left. It is not cached.
/// It counts slab that looks unused, which is safe for several threads to take only after a
/// [check](HeapGuard::check) has had the kernel free it.
pub fn room() -> i64 {
    let left = Real.read().left;
    let taken = LEDGER.promised(left.given_back, &Real).saturating_add(ledger::RESERVE);
    i64::try_from(left.likely).unwrap_or(i64::MAX).saturating_sub_unsigned(taken)
}

/// The headroom, and the bytes that are promised and unwritten: what a refusal went by.
#[doc(hidden)]
pub fn headroom_and_promised() -> [u64; 2] {
    let left = Real.read().left;
    [left.certain, LEDGER.promised(left.given_back, &Real)]
}

fn pages_within(addresses: Range<usize>) -> Range<usize> {
    let offset = own_memory::page_size() - 1;
    addresses.start.saturating_add(offset) & !offset..addresses.end & !offset
}

fn pages_around(addresses: Range<usize>) -> Range<usize> {
    let offset = if addresses.is_empty() { 0 } else { own_memory::page_size() - 1 };
    addresses.start & !offset..addresses.end.saturating_add(offset) & !offset
}

fn as_budget(bytes: u64) -> usize {
    bytes.try_into().unwrap_or(usize::MAX)
}

#[cfg(test)]
mod container_tests;
#[cfg(test)]
mod tests;
