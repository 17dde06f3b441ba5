//! Turns running out of memory into an error that a VM can throw.
//!
//! The VM owns a [`HeapGuard`] and charges each allocation to it. Most charges only lower a budget.
//! When that is spent, the guard measures. If the allocation does not fit, it has the VM collect,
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
mod mark;
mod vm;
mod words;

pub use vm::{Refused, Vm};

use crate::ledger::{Kernel, Request, System, Tracked, rule};
use crate::sys::own_memory;
use cap::Cap;
use container::{Container, Process};
use core::ops::Range;
use core::sync::atomic::AtomicU8;
use mark::Mark;

/// From this size up, a guard in container mode keeps track of a block's pages.
pub const LARGE_BLOCK: usize = rule::STEP as usize;
/// What a guard in container mode keeps free.
pub const RESERVE: usize = rule::RESERVE as usize;

static PROCESS: Process<System> = Process::new(System::new());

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
        if !PROCESS.ledger.kernel.has_read() {
            PROCESS.ledger.kernel.read();
        }
        Self { budget: 0, awaits_retry: false, mode: Mode::Container(Container::default()) }
    }

    /// Charges an allocation of about `bytes`, before it is made. Container mode takes it to need
    /// new pages, and sees those only once they are written.
    ///
    /// # Errors
    ///
    /// If it does not fit, even after collecting.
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

    /// The slow path of [`charge`](Self::charge). It measures and decides, however much of the
    /// budget is left. It skips the measurement only if the budget is spent and a recent one showed
    /// ample room.
    ///
    /// # Errors
    ///
    /// If `bytes` do not fit, even after collecting.
    #[cold]
    pub fn check(&mut self, bytes: usize, vm: &mut dyn Vm) -> Result<(), Refused> {
        self.decide(Request { bytes: bytes as u64, ..Request::default() }, vm, &PROCESS)
    }

    /// Like [`charge`](Self::charge), for a block that the allocator has found and not yet handed
    /// out. In container mode, a [large](LARGE_BLOCK) block needs room only for its unwritten pages.
    /// Those count as taken until they are written, or the block is passed to [`remove_block`]. They
    /// are never read or written.
    ///
    /// # Errors
    ///
    /// If it does not fit, even after collecting. The allocator then frees it.
    #[inline]
    pub fn add_block(&mut self, block: &[AtomicU8], vm: &mut dyn Vm) -> Result<(), Refused> {
        self.add_block_at(block.as_ptr().addr(), block.len(), vm)
    }

    /// The same for an address that is not a Rust reference.
    #[doc(hidden)]
    #[inline]
    pub fn add_block_at(
        &mut self,
        address: usize,
        bytes: usize,
        vm: &mut dyn Vm,
    ) -> Result<(), Refused> {
        if !self.tracks(bytes) {
            return self.charge(bytes, vm);
        }
        let request = Request { bytes: bytes as u64, address: Some(address), ..Request::default() };
        self.decide(request, vm, &PROCESS)?;
        PROCESS.ledger.blocks.add(address, bytes, 0);
        Ok(())
    }

    /// Guards `realloc` of the block at `old`, which is empty for a new block. Only the added bytes
    /// are charged. If they fit, it calls `resize`, which returns the block's new address, or
    /// `None` if the block stays as it was. A large block is then counted at its new place, as
    /// after [`add_block`](Self::add_block). Shrinking is never refused.
    ///
    /// # Errors
    ///
    /// If the added bytes do not fit even after collecting, or `resize` fails.
    pub fn resize_block(
        &mut self,
        old: Range<usize>,
        bytes: usize,
        vm: &mut dyn Vm,
        resize: impl FnOnce() -> Option<usize>,
    ) -> Result<usize, Refused> {
        if bytes > old.len() {
            self.charge(bytes - old.len(), vm)?;
        }
        let written = take_block(&old);
        let moved = resize();
        let (address, bytes) = moved.map_or((old.start, old.len()), |address| (address, bytes));
        if self.tracks(bytes) {
            PROCESS.ledger.blocks.add(address, bytes, written);
        }
        moved.ok_or(Refused { is_final: true })
    }

    fn tracks(&self, bytes: usize) -> bool {
        bytes >= LARGE_BLOCK && matches!(self.mode, Mode::Container(_))
    }

    /// Like [`check`](Self::check), for pages that are committed now and written later, if ever. In
    /// container mode they count as taken, for every guard, until they are written or passed to
    /// [`uncommit`]. They must be mapped, if only as a reservation, and are never read or written.
    ///
    /// # Errors
    ///
    /// If they do not fit, even after collecting.
    pub fn commit(&mut self, addresses: Range<usize>, vm: &mut dyn Vm) -> Result<(), Refused> {
        if !matches!(self.mode, Mode::Container(_)) {
            return self.check(addresses.len(), vm);
        }
        let addresses = pages_around(addresses);
        let (bytes, address) = (addresses.len() as u64, Some(addresses.start));
        let request = Request { bytes, address, is_commit: true, ..Request::default() };
        // Pages that were committed before must not count twice.
        uncommit(addresses.clone());
        self.decide(request, vm, &PROCESS)?;
        PROCESS.ledger.commits.add(addresses);
        Ok(())
    }

    /// For a VM that cannot collect inside its allocator: call it wherever the VM can. In container
    /// mode, a collection is due after a refusal, and when the guard would admit only a quarter of
    /// what it would after the last collection. The guard then calls [`Vm::collect`], which should
    /// return freed memory to the kernel. If that is not enough, it calls `collector`, and
    /// `Vm::collect` again.
    #[inline]
    pub fn collect_if_due<V: Vm>(&mut self, vm: &mut V, collector: impl FnOnce(&mut V)) {
        self.collect_if_due_in(vm, collector, &PROCESS);
    }

    /// While this is false, [`collect_if_due`](Self::collect_if_due) does nothing.
    #[doc(hidden)]
    #[inline]
    pub fn may_be_due(&self) -> bool {
        matches!(&self.mode, Mode::Container(container) if container.mark.is_passed)
    }

    #[inline]
    fn collect_if_due_in<V: Vm>(
        &mut self,
        vm: &mut V,
        collector: impl FnOnce(&mut V),
        process: &Process<impl Kernel>,
    ) {
        if let Mode::Container(Container { mark, floor, .. }) = &mut self.mode {
            mark.collect_if_due(|| floor.spare(process.ledger.room()), vm, collector);
        }
    }

    /// Half of what the guard would still admit: a step by which a VM can raise the threshold of its next
    /// collection, or grow a buffer. It measures only if the last measurement is too old, or in cap mode always.
    pub fn collect_after(&self, vm: &mut dyn Vm) -> usize {
        as_budget(match &self.mode {
            Mode::Off => u64::MAX,
            Mode::Cap(cap) => cap.left(vm) / 2,
            Mode::Container(container) => container.floor.spare(PROCESS.ledger.recent_room()) / 2,
        })
    }

    /// Gives the unspent budget back to the process, and returns it. It is for a thread that
    /// ends or idles; the guard stays usable.
    pub fn release(&mut self) -> usize {
        self.release_in(&PROCESS)
    }

    fn release_in(&mut self, process: &Process<impl Kernel>) -> usize {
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
        request: Request,
        vm: &mut dyn Vm,
        process: &Process<impl Kernel>,
    ) -> Result<(), Refused> {
        let is_within_budget = request.address.is_none() && request.bytes <= self.budget as u64;
        let afresh = is_within_budget || self.awaits_retry;
        let mut budget = self.measure(Request { afresh, ..request }, vm, process);
        let is_due = match &mut self.mode {
            Mode::Container(container) => container.floor.take_need_to_collect(),
            Mode::Off | Mode::Cap(_) => false,
        };
        if (budget.is_none() || is_due) && vm.can_collect() {
            vm.collect();
            budget = self.measure(Request { afresh: true, ..request }, vm, process);
        }
        let is_final = self.awaits_retry || !vm.retries();
        self.awaits_retry = budget.is_none() && !is_final;
        self.budget = budget.map_or(0, as_budget);
        match &mut self.mode {
            _ if budget.is_some() => return Ok(()),
            Mode::Cap(cap) if is_final => cap.allow_for_handler(),
            Mode::Container(container) if is_final => container.allow_for_handler(),
            Mode::Off | Mode::Cap(_) | Mode::Container(_) => {}
        }
        Err(Refused { is_final })
    }

    /// The next budget, if the request fits.
    fn measure(
        &mut self,
        request: Request,
        vm: &mut dyn Vm,
        process: &Process<impl Kernel>,
    ) -> Option<u64> {
        match &mut self.mode {
            Mode::Off => Some(u64::MAX),
            Mode::Cap(cap) => cap.admit(request.bytes, vm),
            Mode::Container(container) => container.admit(request, self.budget as u64, process),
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

/// Stops counting a block that was passed to [`HeapGuard::add_block`]. Call it before the allocator
/// can reuse the block.
#[inline]
pub fn remove_block(addresses: Range<usize>) {
    take_block(&addresses);
}

/// Returns how many of the block's bytes are known to be written.
#[inline]
fn take_block(addresses: &Range<usize>) -> usize {
    let block =
        (addresses.len() >= LARGE_BLOCK).then(|| PROCESS.ledger.blocks.find(addresses.start));
    block.flatten().map_or(0, Tracked::remove)
}

/// Records a commit that cannot be refused, as [`HeapGuard::commit`] records one that it admits.
/// It does not measure.
pub fn commit(addresses: Range<usize>) {
    PROCESS.ledger.note_unasked(addresses.len() as u64);
    PROCESS.ledger.commits.add(pages_around(addresses));
}

/// Stops counting pages that were passed to [`HeapGuard::commit`]. They may be part of one commit,
/// of several, or of none.
pub fn uncommit(addresses: Range<usize>) {
    PROCESS.ledger.commits.remove(addresses);
}

/// What a guard in container mode would admit now: the room, less the reserve. The room is the
/// headroom at its best, less the unwritten pages of commits and large blocks. The result may be
/// negative. It is not cached.
pub fn room() -> i64 {
    PROCESS.ledger.room().saturating_sub_unsigned(rule::RESERVE)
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
