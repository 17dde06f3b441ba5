//! Allocations that were admitted, and may not have been touched yet.
//!
//! A thread's next check on the same guard shows that its last allocation has been touched. But a guard
//! may idle for ever or vanish, so a request also ends with its thread, with the process's growth, or
//! with time.

use super::slots::{Slot, Slots};
use super::{PAGE, Process};

const TICKS_PER_SECOND: u64 = 8;
const LEAST_LIFETIME_TICKS: u64 = 5 * TICKS_PER_SECOND;
/// Far slower than any machine touches memory.
const BYTES_PER_TICK: u64 = (128 << 20) / TICKS_PER_SECOND;
/// After this long, a request has most likely been touched.
const RECENT_TICKS: u64 = TICKS_PER_SECOND / 2;
pub const THREAD_IDS: u32 = 1 << 22;

pub struct Requests(Slots<1024>);

/// Fits one word: 25 bits of pages, a flag, 22 bits of Linux's thread id, and 16 of ticks that
/// wrap round.
#[derive(Clone, Copy)]
struct Request {
    bytes: u64,
    is_granted: bool,
    thread: u32,
    tick: u16,
}

impl Request {
    fn from_word(word: u64) -> Self {
        let thread = (word >> 16) as u32 % THREAD_IDS;
        let is_granted = word >> 38 & 1 == 1;
        Self { bytes: (word >> 39) * PAGE, is_granted, thread, tick: word as u16 }
    }

    fn to_word(self) -> u64 {
        let (flag, thread) = (u64::from(self.is_granted), u64::from(self.thread % THREAD_IDS));
        match self.bytes.div_ceil(PAGE).min((1 << 25) - 1) {
            0 => 0,
            pages => pages << 39 | flag << 38 | thread << 16 | u64::from(self.tick),
        }
    }

    fn age(self, tick: u16) -> u64 {
        // Either way round: another thread may have made it after we read the clock.
        tick.wrapping_sub(self.tick).cast_signed().unsigned_abs().into()
    }

    fn has_expired(self, tick: u16) -> bool {
        self.age(tick) > LEAST_LIFETIME_TICKS + self.bytes / BYTES_PER_TICK
    }
}

/// A request that is written down, and not yet granted.
pub struct Pending<'a>(&'a Slot, Request);

impl Pending<'_> {
    pub fn grant(self) {
        let Self(slot, request) = self;
        slot.replace(request.to_word(), Request { is_granted: true, ..request }.to_word());
    }
}

fn tick(process: &dyn Process) -> u16 {
    (process.millis() * TICKS_PER_SECOND / 1000) as u16
}

impl Requests {
    pub const fn empty() -> Self {
        Self(Slots::empty())
    }

    /// `bytes` is not 0.
    pub fn add(&self, owner: u64, bytes: u64, process: &dyn Process) -> Option<Pending<'_>> {
        let (thread, tick) = (process.thread(), tick(process));
        let request = Request { bytes, is_granted: false, thread, tick };
        let slot = self.0.insert(owner, request.to_word()).or_else(|| {
            self.end_those_of_dead_threads(process);
            self.0.insert(owner, request.to_word())
        });
        slot.map(|slot| Pending(slot, request))
    }

    pub fn end_all(&self, owner: u64) {
        self.0.remove(owner);
    }

    /// Other threads that share the guard may still be touching theirs.
    pub fn end_this_threads(&self, owner: u64, process: &dyn Process) {
        let is_ours = |word| Request::from_word(word).thread == process.thread() % THREAD_IDS;
        self.0.remove_if(owner, &is_ours);
    }

    pub fn end_those_of_dead_threads(&self, process: &dyn Process) {
        for (slot, word) in self.0.iter() {
            if !process.has_thread(Request::from_word(word).thread) {
                slot.replace(word, 0);
            }
        }
    }

    /// The sum of all that have not expired.
    pub fn total(&self, process: &dyn Process) -> u64 {
        let (tick, mut total) = (tick(process), 0);
        for (slot, word) in self.0.iter() {
            let request = Request::from_word(word);
            if request.has_expired(tick) {
                slot.replace(word, 0);
            } else {
                total += request.bytes;
            }
        }
        total
    }

    /// The sum of those that other threads were granted a moment ago, or with `any_age` at all. Those
    /// of `owner` are left out: they cannot end while the lock on that guard is held.
    pub fn being_touched(
        &self,
        owner: u64,
        thread: u32,
        any_age: bool,
        process: &dyn Process,
    ) -> u64 {
        let (others, tick) =
            (self.0.iter().filter(|(it, _)| !it.is_owned_by(owner)), tick(process));
        let requests = others.map(|(_, word)| Request::from_word(word));
        let counts =
            |it: &Request| it.age(tick) <= RECENT_TICKS || any_age && !it.has_expired(tick);
        requests.filter(|it| it.thread != thread && counts(it)).map(|request| request.bytes).sum()
    }

    /// Cuts each request down to `most()`, a bound on all that is granted and untouched. That is
    /// asked after the request has been read, so that it covers it.
    pub fn cut(&self, most: &dyn Fn() -> u64) {
        for (slot, word) in self.0.iter() {
            let request = Request::from_word(word);
            if request.is_granted {
                let bytes = request.bytes.min(most());
                slot.replace(word, Request { bytes, ..request }.to_word());
            }
        }
    }
}
