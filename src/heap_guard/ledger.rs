//! The process's one ledger, on which all guards in container mode draw.
//!
//! The rule: the guard may turn a kill into an error, and may do nothing else. The model:
//!
//! ```text
//! room = certain headroom - pages that are promised and not yet written
//! ```
//!
//! A request is admitted if it leaves a reserve of that room. These invariants hold:
//!
//! 1. Only what is certain refuses: a new reading of the headroom, and pages that the kernel has just
//!    called unwritten. A charge without an address may have been written or freed, so it is only a
//!    [doubt](super::doubts). A doubt can delay a large request while usage is rising, and is then dropped.
//! 2. Between two measurements, the process is granted at most a share of the spare room. That
//!    allowance is taken without a lock. All else happens under the lock on the books.
//! 3. All budgets together stay within a pool that the reserve covers, as they cannot be recalled.
//! 4. Other processes see only what is written. So near the limit, blocks are written before they
//!    are handed out, one step at a time.
//! 5. No lock is held while the VM's code runs, and the books are locked before the promises.

use super::doubts::{Doubts, Wait};
use super::gauge::Gauge;
use super::kernel::Kernel;
use super::promises::Promises;
use super::reclaim::{Reclaim, TURN_MILLIS};
use crate::sys::{Lock, Recover};
use core::ops::Range;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// What is never granted. Half is for a handler, a quarter for budgets, and the rest for what nobody
/// charges, such as stacks, code and the kernel's own use.
pub const RESERVE: u64 = 8 << 20;
pub const POOL: u64 = RESERVE / 4;
/// Any guard may have this budget, even with the pool empty. That is another pool for 1,024 guards.
const PETTY: u64 = POOL / 1024;
/// Smaller requests are not written down. The reserve covers one for each of 64 threads.
pub const LARGE: u64 = RESERVE / 2 / 64;
/// The allowance is this part of the spare room, so that as many processes can draw on it at once.
pub const SHARE: u64 = 16;
/// The least allowance. The kernel charges in batches of this size, so it could show no smaller change.
pub const STEP: u64 = 256 << 10;
/// The limit is near when the promises take more than this part of the room. It is larger than a
/// share, because writing a block costs time and memory if the program would never have done so.
const NEAR: u64 = 4;
/// Other processes grow meanwhile, so a reading lasts only as long as a cached limit does.
const FRESH_MILLIS: u64 = 20;

/// What a guard asks for.
#[derive(Clone, Copy)]
pub struct Claim {
    pub bytes: u64,
    /// What it would like to charge afterwards without asking.
    pub budget: u64,
    /// What must be left.
    pub reserve: u64,
    pub must_measure: bool,
}

impl Claim {
    fn is_within(&self, headroom: u64, promised: u64) -> bool {
        self.need(promised) <= headroom
    }

    /// Page tables take a 512th of what they map.
    fn need(&self, promised: u64) -> u64 {
        let pages = self.bytes.saturating_add(promised);
        pages.saturating_add(pages / 512).saturating_add(self.reserve)
    }
}

pub struct Ledger {
    /// All that was ever granted, and how far that may go. Both wrap round.
    granted: AtomicU64,
    ceiling: AtomicU64,
    /// All budgets together, without their petty part.
    lent: AtomicU64,
    /// What the last measurement found.
    read_at_millis: AtomicU64,
    room: AtomicU64,
    is_near: AtomicBool,
    doubts: Doubts,
    books: Lock<Books>,
    promises: Lock<Promises>,
}

struct Books {
    gauge: Gauge,
    reclaim: Reclaim,
    granted_when_measured: u64,
    /// How much can be granted for the room to fall by a share, as far as experience shows.
    pace: u64,
}

impl Recover for Books {
    fn recover(&mut self) {
        *self = Self::EMPTY;
    }
}

impl Books {
    const EMPTY: Self =
        Self { gauge: Gauge::EMPTY, reclaim: Reclaim::EMPTY, granted_when_measured: 0, pace: 0 };
}

/// One reading of the model's terms.
#[derive(Clone, Copy)]
struct Measurement {
    /// `granted` before the others were read, so that no later grant is missed.
    granted: u64,
    headroom: u64,
    promised: u64,
}

impl Ledger {
    pub const fn new() -> Self {
        Self {
            granted: AtomicU64::new(0),
            ceiling: AtomicU64::new(0),
            lent: AtomicU64::new(0),
            read_at_millis: AtomicU64::new(0),
            room: AtomicU64::new(0),
            is_near: AtomicBool::new(false),
            doubts: Doubts::new(),
            books: Lock::new(Books::EMPTY),
            promises: Lock::new(Promises::new()),
        }
    }

    /// Takes a first reading, to go by if descriptors run out before the first charge.
    pub fn open(&self, kernel: &dyn Kernel) {
        if let Some(mut books) = self.books.lock().filter(|books| books.gauge.is_unset()) {
            books.gauge.read(kernel);
        }
    }

    /// Takes back a guard's `budget`, and takes it that the thread's last charge is written or freed.
    pub fn settle(&self, budget: u64, kernel: &dyn Kernel) {
        self.doubts.clear(kernel);
        self.repay(from_pool(budget));
    }

    /// For a charge without an address. If there is room, returns the guard's next budget.
    /// A guard's first may come from a new thread.
    pub fn charge(&self, claim: &Claim, is_first: bool, kernel: &dyn Kernel) -> Option<u64> {
        let claim = &Claim { budget: self.lend(claim.budget), ..*claim };
        let doubt = |asks_id| self.doubts.raise(claim.bytes, asks_id, kernel);
        let budget = self.take(claim, kernel).inspect(|_| doubt(is_first)).or_else(|| {
            // A signal handler cannot wait for the thread that it has interrupted.
            let Some(mut books) = self.books.lock() else { return Some(0) };
            self.admit(&mut books, claim, kernel).inspect(|_| doubt(true))
        });
        self.repay(from_pool(claim.budget) - from_pool(budget.unwrap_or(0)));
        budget
    }

    /// For whole `pages`. If there is room, they are promised until they are written or forgotten.
    /// With `write`, the ledger may see to that itself.
    pub fn promise(
        &self,
        pages: Range<usize>,
        claim: &Claim,
        write: Option<&dyn Fn(Range<usize>)>,
        kernel: &dyn Kernel,
    ) -> bool {
        let must_write = || write.filter(|_| self.is_near.load(Relaxed));
        if must_write().is_none() && self.take(claim, kernel).is_some() {
            self.record(pages);
            return true;
        }
        let Some(mut books) = self.books.lock() else { return true };
        self.forget(pages.clone());
        let is_known_near = must_write().is_some() && self.is_fresh(kernel);
        let quick = (!is_known_near).then(|| self.measure(&mut books, claim, kernel));
        let (bytes, mut unwritten) = (claim.bytes, None);
        match quick.filter(|&it| self.is_free(claim, it)) {
            Some(measured) if must_write().is_none() => {
                self.grant(&mut books, claim, measured);
            }
            // Pages that an allocator has kept and now reuses need no room.
            Some(_) | None => unwritten = Some(kernel.unwritten(pages.clone())),
        }
        let claim = &Claim { bytes: unwritten.unwrap_or(0), ..*claim };
        // But the allocator may just have written them, as `calloc` can. So they still use up the
        // allowance, and a block is refused if the reserve is gone.
        if unwritten.is_some_and(|it| it > 0 || write.is_some()) {
            self.granted.fetch_add(bytes.saturating_sub(claim.bytes), Relaxed);
            if self.admit(&mut books, claim, kernel).is_none() {
                return false;
            }
        }
        self.record(pages.clone());
        let Some(write) = must_write().filter(|_| claim.bytes > 0) else { return true };

        let (mut rest, nothing_more) = (pages, &Claim { bytes: 0, must_measure: true, ..*claim });
        loop {
            // No longer than the reserve, so that other threads do not wait long for the books.
            let step = (self.last_room() / SHARE).clamp(STEP, RESERVE) / STEP * STEP;
            let piece = rest.start..rest.end.min(rest.start.saturating_add(step as usize));
            rest.start = piece.end;
            write(piece.clone());
            self.forget(piece);
            if rest.is_empty() {
                return true;
            }
            drop(books);
            let Some(relocked) = self.books.lock() else { return true };
            books = relocked;
            if self.admit(&mut books, nothing_more, kernel).is_none() {
                self.forget(rest);
                return false;
            }
        }
    }

    /// Makes a promise whether there is room or not.
    pub fn promise_unasked(&self, pages: Range<usize>) {
        self.granted.fetch_add(pages.len() as u64, Relaxed);
        self.record(pages);
    }

    pub fn forget(&self, pages: Range<usize>) {
        self.promises.lock().into_iter().for_each(|mut promises| promises.remove(pages.clone()));
    }

    /// What is promised and not yet written.
    pub fn promised(&self, given_back: u64, kernel: &dyn Kernel) -> u64 {
        self.promises.lock().map_or(0, |mut promises| promises.count(given_back, kernel))
    }

    /// The room that the last measurement found.
    pub fn last_room(&self) -> u64 {
        self.room.load(Relaxed)
    }

    fn record(&self, pages: Range<usize>) {
        self.promises.lock().into_iter().for_each(|mut promises| promises.add(pages.clone()));
    }

    /// Sets aside a budget: at most half of what the pool has left, so that others get some too.
    fn lend(&self, wanted: u64) -> u64 {
        let loan = |lent| from_pool(wanted).min(POOL.saturating_sub(lent) / 2);
        let (Ok(lent) | Err(lent)) =
            self.lent.fetch_update(Relaxed, Relaxed, |lent| Some(lent + loan(lent)));
        debug_assert!(lent + loan(lent) <= POOL);
        wanted.min(PETTY + loan(lent))
    }

    fn repay(&self, loan: u64) {
        let repaid = |lent: u64| (loan > 0).then(|| lent.saturating_sub(loan));
        let _ = self.lent.fetch_update(Relaxed, Relaxed, repaid);
    }

    fn is_fresh(&self, kernel: &dyn Kernel) -> bool {
        kernel.millis().abs_diff(self.read_at_millis.load(Relaxed)) < FRESH_MILLIS
    }

    /// Grants the claim from the allowance, with as much of its budget as that has left.
    fn take(&self, claim: &Claim, kernel: &dyn Kernel) -> Option<u64> {
        if claim.must_measure || !self.is_fresh(kernel) {
            return None;
        }
        let ceiling = self.ceiling.load(Relaxed);
        let budget = |granted: u64| {
            let allowance = u64::try_from(ceiling.wrapping_sub(granted).cast_signed()).ok()?;
            Some(allowance.checked_sub(claim.bytes)?.min(claim.budget))
        };
        let after = |granted: u64| Some(granted.wrapping_add(budget(granted)? + claim.bytes));
        budget(self.granted.fetch_update(Relaxed, Relaxed, after).ok()?)
    }

    /// Grants the claim and returns its budget, unless it is certain that there is no room.
    fn admit(&self, books: &mut Books, claim: &Claim, kernel: &dyn Kernel) -> Option<u64> {
        // Another thread may have measured while this one waited for the books.
        if let Some(budget) = self.take(claim, kernel) {
            return Some(budget);
        }
        let mut wait = Wait::NEW;
        loop {
            let mut measured = self.measure(books, claim, kernel);
            if !claim.is_within(measured.headroom, measured.promised) {
                measured = self.make_certain(books, claim, kernel)?;
            }
            if self.is_free(claim, measured) {
                return Some(self.grant(books, claim, measured));
            }
            self.doubts.wait_or_drop(&mut wait, measured.headroom, kernel);
        }
    }

    /// Whether the claim fits, and for a large one also if every doubt comes true.
    fn is_free(&self, claim: &Claim, measured: Measurement) -> bool {
        let doubted = if claim.bytes >= LARGE { self.doubts.total() } else { 0 };
        claim.is_within(measured.headroom, measured.promised.saturating_add(doubted))
    }

    /// The cheap way, which may count as promised what has been written.
    fn measure(&self, books: &mut Books, claim: &Claim, kernel: &dyn Kernel) -> Measurement {
        let granted = self.granted.load(Relaxed);
        let promised = self.promises.lock().map_or(0, |mut promises| {
            promises.at_most(self.last_room() / SHARE, books.gauge.given_back(), kernel)
        });
        let may_reuse = !claim.must_measure && self.is_fresh(kernel);
        let reused = may_reuse.then(|| books.gauge.unless_grown(kernel)).flatten();
        let headroom = reused.unwrap_or_else(|| self.read(books, kernel));
        let measured = Measurement { granted, headroom, promised };
        // A new reading makes the old allowance fresh again, even if nothing is granted now.
        let share = headroom.saturating_sub(promised).saturating_sub(RESERVE) / SHARE;
        let left = self.ceiling.load(Relaxed).wrapping_sub(granted).cast_signed();
        if left > share.cast_signed() {
            self.ceiling.store(granted.wrapping_add(share), Relaxed);
        }
        self.is_near.store(is_near(claim, measured), Relaxed);
        measured
    }

    fn read(&self, books: &mut Books, kernel: &dyn Kernel) -> u64 {
        let headroom = books.gauge.read(kernel).certain;
        self.read_at_millis.store(kernel.millis(), Relaxed);
        headroom
    }

    /// A measurement in which the claim fits, if asking the kernel harder finds one.
    fn make_certain(
        &self,
        books: &mut Books,
        claim: &Claim,
        kernel: &dyn Kernel,
    ) -> Option<Measurement> {
        let _turn = kernel.await_turn(TURN_MILLIS);
        for may_reclaim in [true, false] {
            let granted = self.granted.load(Relaxed);
            let mut promised = self.promised(books.gauge.given_back(), kernel);
            let headroom = self.read(books, kernel);
            if !claim.is_within(headroom, promised) {
                // A page that was written between those two readings is in both.
                promised = self.promised(books.gauge.given_back(), kernel);
            }
            if claim.is_within(headroom, promised) {
                return Some(Measurement { granted, headroom, promised });
            }
            self.room.store(headroom.saturating_sub(promised), Relaxed);
            if !(may_reclaim && books.reclaim.until(claim.need(promised), &mut books.gauge, kernel))
            {
                break;
            }
        }
        None
    }

    /// Grants the claim, sets the next allowance, and returns the claim's budget.
    fn grant(&self, books: &mut Books, claim: &Claim, measured: Measurement) -> u64 {
        let Measurement { granted, headroom, promised } = measured;
        debug_assert!(claim.is_within(headroom, promised));
        let room = headroom.saturating_sub(promised);
        let spare = headroom.saturating_sub(claim.need(promised));
        let share = (spare.saturating_sub(self.doubts.total()) / SHARE).max(STEP);

        // The room can fall by more than was granted: other processes grow, and the first write to a
        // huge page takes all of it. So the pace starts low, doubles, and is cut to fit what happened.
        let since = granted.wrapping_sub(books.granted_when_measured);
        let fall = self.room.swap(room, Relaxed).saturating_sub(room);
        books.granted_when_measured = granted;
        books.pace = books.pace.max(since.saturating_mul(2)).max(claim.bytes);
        if fall > since {
            books.pace = books.pace.min(share / (fall / since.max(claim.bytes).max(1)).max(1));
        }
        let allowance = share.min(books.pace);
        let budget = claim.budget.min(allowance);
        debug_assert!(allowance <= (spare / SHARE).max(STEP));

        // What a handler's smaller reserve leaves is not for other guards.
        let is_for_all = Claim { reserve: RESERVE, ..*claim }.is_within(headroom, promised);
        let ceiling = granted.wrapping_add(claim.bytes);
        self.granted.fetch_add(claim.bytes + budget, Relaxed);
        self.ceiling.store(ceiling.wrapping_add(if is_for_all { allowance } else { 0 }), Relaxed);
        self.is_near.store(is_near(claim, measured), Relaxed);
        budget
    }
}

fn from_pool(budget: u64) -> u64 {
    budget.saturating_sub(PETTY)
}

fn is_near(claim: &Claim, Measurement { headroom, promised, .. }: Measurement) -> bool {
    promised.saturating_add(claim.bytes) > headroom.saturating_sub(RESERVE) / NEAR
}
