//! Each thread's last large charge without an address, which may be unwritten, written or freed.
//!
//! A doubt ends at its thread's next check. Before that, only the thread's state says anything about it.

use super::kernel::Kernel;
use super::ledger::{LARGE, STEP};
use crate::base::combine;
use crate::sys::ThreadState;
use bytemuck::{Pod, Zeroable, must_cast};
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// A thread looks for its place in one row. A doubt that finds its row full is dropped.
const ROWS: usize = 32;
const ROW: usize = 16;
/// A thread that has computed for this many clock ticks without a page fault is not writing new pages.
/// One tick may be no time at all.
const BUSY_TICKS: u16 = 2;
/// How long to wait for threads that do anything but write: a few periods of a CPU quota.
const PATIENCE_MILLIS: u64 = 250;
const MILLIS_PER_TICK: u64 = 10;

pub struct Doubts {
    /// A thread's tag, above its charge in units of [`LARGE`]. The tag stays when the doubt ends.
    words: [[AtomicU64; ROW]; ROWS],
    threads: [[Thread; ROW]; ROWS],
}

struct Thread {
    id: AtomicU32,
    /// A [`Seen`].
    seen: AtomicU64,
}

/// What earlier looks at a thread showed, in numbers that wrap round. All 0 before the first.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Seen {
    is_set: u16,
    faults: u16,
    ticks_at_first: u16,
    ticks_at_fault: u16,
}

impl Thread {
    /// Its state, unless it has ended or moved on to computing.
    fn look(&self, kernel: &dyn Kernel) -> Option<ThreadState> {
        let state = kernel.thread_state(self.id.load(Relaxed))?;
        let (faults, ticks) = (state.faults as u16, state.user_ticks as u16);
        let mut seen: Seen = must_cast(self.seen.load(Relaxed));
        if seen.is_set == 0 {
            seen = Seen { is_set: 1, faults, ticks_at_first: ticks, ticks_at_fault: ticks };
        } else if seen.faults != faults {
            seen = Seen { faults, ticks_at_fault: ticks, ..seen };
        }
        self.seen.store(must_cast(seen), Relaxed);
        let computed_millis = u64::from(ticks.wrapping_sub(seen.ticks_at_first)) * MILLIS_PER_TICK;
        let is_faulting = ticks.wrapping_sub(seen.ticks_at_fault) < BUSY_TICKS;
        (is_faulting && computed_millis < PATIENCE_MILLIS).then_some(state)
    }
}

/// One request's wait for the doubts.
pub struct Wait {
    /// The headroom when it last fell, and when that was.
    headroom: u64,
    fell_at_millis: u64,
    /// For how long no thread was ready to run, as when it fills its block from a disk.
    blocked_millis: u64,
}

impl Wait {
    pub const NEW: Self = Self { headroom: u64::MAX, fell_at_millis: 0, blocked_millis: 0 };
}

fn split(word: u64) -> [u32; 2] {
    [(word >> 32) as u32, word as u32]
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn end(word: &AtomicU64) {
    word.fetch_and(join(u32::MAX, 0), Relaxed);
}

impl Doubts {
    pub const fn new() -> Self {
        const fn thread() -> Thread {
            Thread { id: AtomicU32::new(0), seen: AtomicU64::new(0) }
        }
        Self {
            words: [const { [const { AtomicU64::new(0) }; ROW] }; ROWS],
            threads: [const { [const { thread() }; ROW] }; ROWS],
        }
    }

    /// The calling thread's tag, and its row.
    fn row(
        &self,
        kernel: &dyn Kernel,
    ) -> (u32, impl Iterator<Item = (&AtomicU64, &Thread)> + Clone) {
        let [tag, row] = split(combine([kernel.thread_key() as u64]));
        let row = row as usize % ROWS;
        let words = self.words.get(row).map_or(&[][..], |row| row);
        (tag | 1, words.iter().zip(self.threads.get(row).map_or(&[][..], |row| row)))
    }

    /// A key can pass to another thread, so a caller that can afford a system call `asks_id` again.
    pub fn raise(&self, bytes: u64, asks_id: bool, kernel: &dyn Kernel) {
        if bytes < LARGE {
            return;
        }
        let (tag, mut row) = self.row(kernel);
        let ours = join(tag, bytes.div_ceil(LARGE).try_into().unwrap_or(u32::MAX));
        let claim = |word: &AtomicU64, is_free: &dyn Fn([u32; 2]) -> bool| {
            word.fetch_update(Relaxed, Relaxed, |old| is_free(split(old)).then_some(ours)).is_ok()
        };
        let kept = row.clone().find(|(word, _)| claim(word, &|[owner, _]| owner == tag));
        let found =
            kept.or_else(|| row.clone().find(|(word, _)| claim(word, &|[owner, _]| owner == 0)));
        let found = found.or_else(|| row.find(|(word, _)| claim(word, &|[_, units]| units == 0)));
        let Some((_, thread)) = found else { return };
        thread.seen.store(0, Relaxed);
        if asks_id || kept.is_none() {
            thread.id.store(kernel.thread_id(), Relaxed);
        }
    }

    /// Ends the calling thread's doubt.
    pub fn clear(&self, kernel: &dyn Kernel) {
        let (tag, mut row) = self.row(kernel);
        if let Some((word, _)) = row.find(|(word, _)| split(word.load(Relaxed))[0] == tag) {
            end(word);
        }
    }

    pub fn total(&self) -> u64 {
        let words = self.words.as_flattened().iter();
        words.map(|word| u64::from(word.load(Relaxed) as u32)).sum::<u64>() * LARGE
    }

    /// Drops the doubts of threads that have moved on. Then it waits a moment if others may still be
    /// writing and usage is rising, and otherwise drops them all. A thread that sleeps may be waiting
    /// in `malloc` for one that is awake, so its doubt goes only with the rest.
    pub fn wait_or_drop(&self, wait: &mut Wait, headroom: u64, kernel: &dyn Kernel) {
        let (now, words) = (kernel.millis(), self.words.as_flattened());
        if headroom.saturating_add(STEP) <= wait.headroom {
            (wait.headroom, wait.fell_at_millis) = (headroom, now);
        }
        let (mut is_any_ready, mut is_any_blocked) = (false, false);
        let all = words.iter().zip(self.threads.as_flattened());
        for (word, thread) in all.filter(|(word, _)| word.load(Relaxed) as u32 > 0) {
            let Some(state) = thread.look(kernel) else {
                end(word);
                continue;
            };
            is_any_ready |= state.is_ready;
            is_any_blocked |= state.is_blocked;
        }
        let waited_in_vain = now.abs_diff(wait.fell_at_millis).max(wait.blocked_millis);
        if !(is_any_ready || is_any_blocked) || waited_in_vain >= PATIENCE_MILLIS {
            return words.iter().for_each(end);
        }
        kernel.nap(1);
        if !is_any_ready {
            wait.blocked_millis += kernel.millis().abs_diff(now);
        }
    }
}
