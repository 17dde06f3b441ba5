//! Granting from the allowance, and measuring when that is spent.

use super::blocks::Blocks;
use super::commits::Commits;
use super::kernel::{Kernel, Pages, Reading};
use super::rule::{self, FRESH_MILLIS, RESERVE};
use super::slot::Slot;
use crate::base::atomic::{AtomicU64, Ordering::Relaxed};
use crate::limits::headroom::Left;

/// A stamp holds a count of measurements in its low bits, and above them the time of the last
/// reading.
const COUNT_BITS: u32 = 20;

/// While other threads take room or write their blocks, a measurement may not show whether a
/// request fits. After this many such measurements the request is granted, as the guard must
/// neither wait nor refuse in doubt.
const TRIES: u64 = 16;

/// What a guard asks for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// How much is about to be allocated.
    pub bytes: u64,
    /// Where, if that is known. Pages that are written already then need no room.
    pub address: Option<usize>,
    /// Whether to admit it even below the floor if all its pages are written.
    pub is_commit: bool,
    /// What the caller would like to take afterwards without asking.
    pub budget: u64,
    /// The room that must be left afterwards.
    pub floor: u64,
    /// Whether to read the kernel even if the last reading shows ample room.
    pub afresh: bool,
}

/// The figures behind a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    /// The headroom, and the limit that sets it.
    pub left: Left,
    /// The bytes that are promised and not yet written.
    pub promised: u64,
    /// The request would not fit even if the process freed all that it has written.
    pub is_hopeless: bool,
}

impl Shortage {
    /// The room, without the request.
    pub fn room(&self) -> i64 {
        rule::room(self.left.bytes, self.promised)
    }
}

/// One process's account. The tables hold 4,096 blocks and 1,024 commits.
pub struct Ledger<K, const ROWS: usize = 512, const COMMITS: usize = 1024> {
    /// All bytes that were ever granted, and the sum at which the next measurement is due. Both
    /// wrap round.
    granted: AtomicU64,
    ceiling: AtomicU64,
    last: Last,
    /// The promises of an allocator.
    pub blocks: Blocks<ROWS>,
    /// The promises of a VM that reserves its heap.
    pub commits: Commits<COMMITS>,
    /// The source of its figures.
    pub kernel: K,
}

/// What the last measurement found. Threads that measure at once may leave a mix of their figures.
/// Those only decide how soon the next measurement comes.
#[repr(align(64))]
struct Last {
    /// 0 before the first.
    stamp: AtomicU64,
    allowance: AtomicU64,
    room: AtomicU64,
    /// The promised bytes whose pages were not examined, and so may be written by now.
    uncounted: AtomicU64,
    headroom: AtomicU64,
    /// 0 if the system does not count them.
    faults: AtomicU64,
    granted: AtomicU64,
    pace: AtomicU64,
}

/// The terms of the model at one moment.
#[derive(Clone, Copy)]
struct Measurement {
    /// The ledger's `granted`, loaded before the other figures so that no later grant is missed.
    granted: u64,
    headroom: u64,
    promised: u64,
    is_counted: bool,
    /// What the request needs.
    bytes: u64,
}

impl Measurement {
    /// Whether the request fits, given that `others` bytes were granted to other threads meanwhile.
    fn fits(&self, request: &Request, others: u64) -> bool {
        rule::fits(self.bytes, self.promised.saturating_add(others), self.headroom, request.floor)
            || request.is_commit && self.bytes == 0
    }
}

impl<K: Kernel, const ROWS: usize, const COMMITS: usize> Ledger<K, ROWS, COMMITS> {
    /// An account in which nothing has been measured or promised.
    pub const fn new(kernel: K) -> Self {
        const fn zero() -> AtomicU64 {
            AtomicU64::new(0)
        }
        let last = Last {
            stamp: zero(),
            allowance: zero(),
            room: zero(),
            uncounted: zero(),
            headroom: zero(),
            faults: zero(),
            granted: zero(),
            pace: zero(),
        };
        let (blocks, commits) = (Blocks::new(), Commits::new());
        Self { granted: zero(), ceiling: zero(), last, blocks, commits, kernel }
    }

    /// Grants a request, and returns as much of its budget as there is room for. The caller then
    /// promises the request's pages, if it has any.
    ///
    /// # Errors
    ///
    /// If it would leave less than its floor even at best.
    pub fn check(&self, request: &Request) -> Result<u64, Shortage> {
        let recently = (!request.afresh).then(|| self.fresh_stamp()).flatten();
        if let Some(budget) = recently.and_then(|_| self.take(request)) {
            return Ok(budget);
        }
        request.address.into_iter().for_each(|address| self.blocks.prepare(address));
        if let Some(measured) = recently.and_then(|_| self.reuse_reading(request))
            && let Some(budget) = self.grant(request, measured, false)
        {
            return Ok(budget);
        }
        for tries_left in (0..TRIES).rev() {
            let Some(measured) = self.measure(request)? else { break };
            if let Some(budget) = self.grant(request, measured, tries_left == 0) {
                return Ok(budget);
            }
        }
        Ok(0)
    }

    /// Notes that `bytes` were promised without a check, so that the next one comes sooner.
    pub fn note_unasked(&self, bytes: u64) {
        self.granted.fetch_add(bytes, Relaxed);
    }

    /// The room now. It counts the promised pages first and reads the headroom second, so that a
    /// page which is written meanwhile cannot be missed.
    pub fn room(&self) -> i64 {
        let (granted, mut promised) = (self.granted.load(Relaxed), 0);
        if self.bound() > 0 {
            self.kernel.with_pages(&mut |pages| promised = self.count(pages));
        }
        let Some(Reading { left: Left { bytes: headroom, .. }, .. }) = self.read() else {
            return i64::MAX;
        };
        let measured = Measurement { granted, headroom, promised, is_counted: true, bytes: 0 };
        self.publish(measured, 0);
        rule::room(headroom, promised)
    }

    /// Reads the kernel if the last reading is old. The new allowance is a whole share at once,
    /// instead of growing with use.
    pub fn measure_ahead(&self) {
        if self.fresh_stamp().is_none() {
            self.last.pace.store(u64::MAX, Relaxed);
            let _ = self.check(&Request::default());
        }
    }

    /// The [`room`](Self::room) to within a factor of 2. It uses the last measurement if that is
    /// recent and exact enough.
    pub fn recent_room(&self) -> i64 {
        let (room, uncounted) = (self.last_room(), self.last.uncounted.load(Relaxed));
        let is_close = uncounted == 0 || room.saturating_sub_unsigned(uncounted) >= RESERVE as i64;
        if is_close && self.fresh_stamp().is_some() { room } else { self.room() }
    }

    /// The room that the last measurement left. It may count written pages as promised too.
    pub fn last_room(&self) -> i64 {
        self.last.room.load(Relaxed).cast_signed()
    }

    /// How much the last measurement allowed the process to take before the next.
    #[inline(always)]
    pub fn last_allowance(&self) -> u64 {
        self.last.allowance.load(Relaxed)
    }

    /// A number that changes with each measurement, or `None` if the last reading is too old to go by.
    #[inline(always)]
    pub fn fresh_stamp(&self) -> Option<u64> {
        let stamp = self.last.stamp.load(Relaxed);
        let age =
            (self.kernel.millis() << COUNT_BITS).wrapping_sub(stamp >> COUNT_BITS << COUNT_BITS);
        (stamp != 0 && age < FRESH_MILLIS << COUNT_BITS).then_some(stamp)
    }

    /// Grants the request from the allowance, with as much of its budget as that has left.
    fn take(&self, request: &Request) -> Option<u64> {
        let ceiling = self.ceiling.load(Relaxed);
        let budget = |granted: u64| {
            let left = u64::try_from(ceiling.wrapping_sub(granted).cast_signed()).ok()?;
            Some(left.checked_sub(request.bytes)?.min(request.budget))
        };
        let take = |granted: u64| Some(granted.wrapping_add(request.bytes + budget(granted)?));
        budget(self.granted.fetch_update(Relaxed, Relaxed, take).ok()?)
    }

    /// A process that has had no page fault since the last reading has only reused pages that it had.
    fn reuse_reading(&self, request: &Request) -> Option<Measurement> {
        let (granted, promised) = (self.granted.load(Relaxed), self.bound());
        (self.kernel.faults()? == self.last.faults.load(Relaxed)).then_some(())?;
        let headroom = self.last.headroom.load(Relaxed);
        Some(Measurement { granted, headroom, promised, is_counted: false, bytes: request.bytes })
    }

    /// Reads the kernel. The pages are counted only if the request does not fit by their upper bounds.
    #[inline(never)]
    fn measure(&self, request: &Request) -> Result<Option<Measurement>, Shortage> {
        let (granted, promised) = (self.granted.load(Relaxed), self.bound());
        let Some(Reading { left, .. }) = self.read() else { return Ok(None) };
        let (headroom, bytes) = (left.bytes, request.bytes);
        let mut measured = Measurement { granted, headroom, promised, is_counted: false, bytes };
        if measured.fits(request, 0) {
            return Ok(Some(measured));
        }

        // A page that is written between the reading and the count is missed by both. It is never
        // counted twice, so it cannot cause a refusal.
        let mut is_hopeless = false;
        (measured.promised, measured.is_counted) = (0, true);
        self.kernel.with_pages(&mut |pages| {
            let least = bytes.saturating_sub(pages.most_written().unwrap_or(u64::MAX));
            is_hopeless = least > 0 && !rule::fits(least, 0, headroom, request.floor);
            measured.promised = self.count(pages);
            if let Some(start) = request.address.filter(|_| !is_hopeless) {
                [_, measured.bytes] =
                    pages.count_unwritten(start..start.saturating_add(bytes as usize));
            }
        });
        // A promise made since the reading may reuse memory that the reading still counted as used.
        // So a refusal must not rest on such promises.
        let since = self.granted.load(Relaxed).wrapping_sub(granted);
        let certain = Measurement { promised: measured.promised.saturating_sub(since), ..measured };
        if certain.fits(request, 0) {
            // That was an upper bound on the room. A grant needs a lower bound, so read again after
            // the count.
            measured.headroom = self.read().map_or(headroom, |reading| reading.left.bytes);
            return Ok(Some(measured));
        }
        self.publish(Measurement { bytes: 0, ..measured }, 0);
        Err(Shortage { left, promised: measured.promised, is_hopeless })
    }

    /// Grants the request if it fits beside all that other threads were granted since it was measured.
    fn grant(&self, request: &Request, measured: Measurement, in_any_case: bool) -> Option<u64> {
        let take = |granted: u64| {
            (in_any_case || measured.fits(request, granted.wrapping_sub(measured.granted)))
                .then(|| granted.wrapping_add(measured.bytes))
        };
        self.granted.fetch_update(Relaxed, Relaxed, take).ok()?;
        let pace = self.publish(measured, request.bytes);
        let budget = request.budget.min(pace).min(rule::share(self.last_room(), request.floor));
        self.note_unasked(budget);
        Some(budget)
    }

    fn read(&self) -> Option<Reading> {
        let reading = self.kernel.read()?;
        // The old allowance must not become fresh again with the new stamp.
        self.ceiling.store(self.granted.load(Relaxed), Relaxed);
        self.last.headroom.store(reading.left.bytes, Relaxed);
        self.last.faults.store(reading.faults.unwrap_or(0), Relaxed);
        self.restamp(self.kernel.millis());
        Some(reading)
    }

    fn restamp(&self, millis: u64) {
        let count = self.last.stamp.load(Relaxed) % ((1 << COUNT_BITS) - 1) + 1;
        self.last.stamp.store(millis << COUNT_BITS | count, Relaxed);
    }

    /// Sets the next allowance, and returns the pace. The allowance always leaves the whole
    /// reserve, even if this request had a lower floor.
    fn publish(&self, measured: Measurement, asked: u64) -> u64 {
        let Self { last, .. } = self;
        let room = rule::room(measured.headroom, measured.promised.saturating_add(measured.bytes));
        let fall =
            self.last_room().saturating_sub(rule::room(measured.headroom, measured.promised));
        let end = measured.granted.wrapping_add(measured.bytes);
        let since = measured.granted.wrapping_sub(last.granted.load(Relaxed)).cast_signed();
        let [since, fall] = [since, fall].map(|it| it.max(0).cast_unsigned());
        let share = rule::share(room, RESERVE);
        let pace = rule::pace(last.pace.load(Relaxed), asked, since, fall, share.max(rule::BATCH));

        last.pace.store(pace, Relaxed);
        last.granted.store(end, Relaxed);
        last.room.store(room.cast_unsigned(), Relaxed);
        last.uncounted.store(if measured.is_counted { 0 } else { measured.promised }, Relaxed);
        last.allowance.store(share.min(pace), Relaxed);
        self.ceiling.store(end.wrapping_add(share.min(pace)), Relaxed);
        self.restamp(last.stamp.load(Relaxed) >> COUNT_BITS);
        pace
    }

    fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.blocks.slots().chain(self.commits.slots())
    }

    /// The most that can be promised and unwritten.
    pub(super) fn bound(&self) -> u64 {
        self.slots().map(Slot::bound).sum()
    }

    fn count(&self, pages: &mut dyn Pages) -> u64 {
        self.slots().map(|slot| slot.count(pages)).sum()
    }
}
