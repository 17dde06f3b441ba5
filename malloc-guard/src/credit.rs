//! What a thread may allocate without a check.
//!
//! Far from the limit, a small block is only subtracted from the credit, as asking the allocator for its
//! size would double the cost of `malloc` and `free`. Near the limit the thread is *watched*: each call
//! takes the slow path, and what is freed is credited back. So a thread that only reuses memory is
//! never refused for what others took.

use crate::policy::{Kind, Standing};
use core::cell::Cell;
use oslimits::ledger::rule::{RESERVE, STEP};
use oslimits::ledger::{Ledger, Sealed, Tracked};

pub static LEDGER: Ledger<Sealed> = Ledger::new(Sealed::new());

/// From this size up, a block is in the ledger's table, which also tells `free` its size.
pub const LARGE: usize = STEP as usize;
/// The most that a watched thread keeps of what it frees in small blocks.
pub const MOST_CREDIT: i64 = 2 * STEP as i64;
/// The same for large blocks, for any thread. The reserve covers eight threads that wake up and take it.
const MOST_LASTING: usize = RESERVE as usize / 8;

/// Each thread's state. It starts as zeros.
pub struct Thread {
    /// The credit for small blocks while it is not watched. It is less than [`LARGE`].
    quick: Cell<usize>,
    /// The address of the last small block that it resized, and the size that it asked for.
    resized: Cell<[usize; 2]>,
    is_watched: Cell<bool>,
    is_in_allocator: Cell<bool>,
    /// The credit for small blocks and mappings while it is watched. A request that may not be refused
    /// can make it negative.
    exact: Cell<i64>,
    /// What it has freed in large blocks, and may allocate in such blocks again at any time.
    freed: Cell<usize>,
    /// Its part of the process's allowance, plus what it has freed and `freed` could not hold. It is valid
    /// while the ledger's reading has the `stamp`.
    drawn: Cell<usize>,
    stamp: Cell<u64>,
    pub standing: Cell<Standing>,
}

impl Thread {
    #[inline(always)]
    pub fn is_watched(&self) -> bool {
        self.is_watched.get()
    }

    /// Runs a call of the allocator, and lets all its mappings pass, as the block itself is judged. Otherwise
    /// an error handler's small request would fail because the heap grows by a megabyte.
    #[inline(always)]
    pub fn in_allocator<T>(&self, call: impl FnOnce() -> T) -> T {
        self.is_in_allocator.set(true);
        let result = call();
        self.is_in_allocator.set(false);
        result
    }

    pub fn is_in_allocator(&self) -> bool {
        self.is_in_allocator.get()
    }

    /// The usual path. It fails for a large block, and for a thread that is watched.
    #[inline(always)]
    pub fn pays_quickly(&self, bytes: usize) -> bool {
        // Setting the low bits allows for the allocator's overhead, and unlike adding it cannot overflow.
        self.quick.get().checked_sub(bytes | 31).map(|left| self.quick.set(left)).is_some()
    }

    /// The same for `realloc` of a small block. Unless it is the block that was resized last, its old size is
    /// unknown and all of it is paid for, which only brings the next check forward.
    #[inline(always)]
    pub fn pays_to_resize(&self, address: usize, bytes: usize) -> bool {
        let [last, old] = self.resized.replace([address, bytes]);
        self.pays_quickly(if last == address && address != 0 && old < bytes {
            bytes - old
        } else {
            bytes
        })
    }

    /// Pays for a request of any size, unless the thread is watched or has to be checked.
    #[inline(always)]
    pub fn pays_unwatched(&self, kind: Kind, bytes: usize) -> bool {
        if kind == Kind::Block && bytes >= LARGE {
            return !self.is_watched() && self.pays_for_large(bytes);
        }
        self.pays_quickly(bytes) || !self.is_watched() && self.pays_for_step(bytes)
    }

    /// Pays for a request and for a new quick credit.
    #[inline(never)]
    fn pays_for_step(&self, bytes: usize) -> bool {
        let is_paid = self.pays_from_drawn(bytes.saturating_add(LARGE));
        if is_paid {
            self.renew_quick();
        }
        is_paid
    }

    #[inline(always)]
    pub fn renew_quick(&self) {
        self.quick.set(LARGE - 1);
    }

    /// Pays for a large block from what the thread has freed or drawn.
    #[inline(always)]
    pub fn pays_for_large(&self, bytes: usize) -> bool {
        let (bytes, freed) = (Tracked::rounded(bytes), self.freed.get());
        let is_paid = bytes <= freed || self.pays_from_drawn(bytes - freed);
        if is_paid {
            self.freed.set(freed.saturating_sub(bytes));
        }
        is_paid
    }

    #[inline(always)]
    fn pays_from_drawn(&self, bytes: usize) -> bool {
        let drawn = self.drawn.get();
        let is_paid = (bytes..=LEDGER.last_allowance() as usize).contains(&drawn)
            && LEDGER.fresh_stamp() == Some(self.stamp.get());
        if is_paid {
            self.drawn.set(drawn - bytes);
        }
        is_paid
    }

    /// Pays from the credit of a watched thread, unless that is spent and the request `may_fail`.
    pub fn pays_exactly(&self, bytes: usize, may_fail: bool) -> bool {
        let left = self.exact.get().saturating_sub_unsigned(bytes as u64);
        let is_paid = left >= 0 || !may_fail;
        if is_paid {
            self.exact.set(left);
        }
        is_paid
    }

    pub fn is_in_debt(&self) -> bool {
        self.exact.get() < 0
    }

    /// Credits a small block that a watched thread has freed.
    pub fn credit_small(&self, bytes: usize) {
        let before = self.exact.get();
        self.exact.set(before.saturating_add_unsigned(bytes as u64).min(MOST_CREDIT.max(before)));
    }

    /// Other threads may get memory that was freed, so beyond [`MOST_LASTING`] the credit ends at the next reading.
    #[inline(always)]
    pub fn credit_large(&self, bytes: usize) {
        let freed = self.freed.get().wrapping_add(bytes);
        let lasting = freed.min(MOST_LASTING);
        self.freed.set(lasting);
        self.drawn.set(self.drawn.get().wrapping_add(freed - lasting));
    }

    /// About what it has freed in large blocks since its last check, and not allocated again.
    pub fn released(&self) -> u64 {
        self.drawn.get() as u64
    }

    /// After a check far from the limit.
    pub fn relax(&self, drawn: u64) {
        self.is_watched.set(false);
        self.renew_quick();
        self.drawn.set(drawn as usize);
        self.stamp.set(LEDGER.fresh_stamp().unwrap_or(0));
    }

    /// After a check near the limit.
    pub fn watch(&self, credit: i64) {
        self.is_watched.set(true);
        self.quick.set(0);
        self.exact.set(credit);
        self.drawn.set(0);
        self.stamp.set(0);
    }

    /// Makes the next refusal of a mapping rest on a new reading.
    pub fn note_release(&self) {
        let mut standing = self.standing.get();
        standing.note_release();
        self.standing.set(standing);
    }
}
