//! Having the kernel reclaim slab, before a guard counts it as room.
//!
//! Left to itself, the kernel turns to a few MiB of slab only when no other page is left. It frees
//! slab an RCU grace period late, and threads that meet the limit together are killed before that.
//! So one thread meets the limit first, with pages that the kernel can fall back on discarding.

use super::account::Threads;
use crate::limits::headroom::Left;
use core::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// Less slab than this, or than a 64th of the room that is needed, is not worth pressing for.
const LEAST_GAIN: u64 = 512 << 10;
/// Room to make beyond what is needed, so that this is rare. A quarter of the need, if that is more.
const LEAST_EXTRA: u64 = 16 << 20;
/// From here up, gentle pressure may be enough. Hard pressure frees most slab at once, which is slow.
const MUCH_SLAB: u64 = 256 << 20;
/// The pages that cannot be discarded yet take a 16th of the headroom, and at most this.
const LARGEST_STEP: u64 = 256 << 10;
const MOST_ROUNDS: usize = 16;
const MOST_VAIN_ROUNDS: usize = 2;
const GRACE_PERIOD_MILLIS: u64 = 25;
/// On a busy machine a grace period can take this many times as long.
const SLOWEST_GRACE: u64 = 40;
/// For this long, slab that the kernel did not give up is taken to be held.
const HELD_MILLIS: u64 = 60_000;
const NAP_MILLIS: u64 = 8;
/// How long to wait for another thread: this, and the time to touch the room at a slow pace.
const LEAST_WAIT_MILLIS: u64 = 5000;
const BYTES_PER_MILLI: u64 = 128 << 10;

/// What reclaiming asks of the kernel.
pub trait Kernel: Threads {
    /// `None` if a read failed.
    fn left(&mut self) -> Option<Left>;
    /// Touches `bytes` of pages that can be discarded, `step` at a time. If it `is_hard`, the kernel
    /// turns to slab before it discards them.
    fn press(&mut self, bytes: u64, step: u64, is_hard: bool);
}

/// A count of turns, above the id of the thread that is reclaiming, or above 0 if none is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Turn(u64);

impl Turn {
    fn thread(self) -> u32 {
        self.0 as u32
    }

    fn next(self, thread: u32) -> Self {
        Self(((self.0 >> 32) + 1) << 32 | u64::from(thread))
    }

    /// The holder is gone in the child of a `fork`.
    pub fn is_held(self, threads: &dyn Threads) -> bool {
        self.thread() != 0 && threads.has_thread(self.thread())
    }
}

pub struct Reclaim {
    turn: AtomicU64,
    /// The slab that was left when pressure last had no effect, and when that was.
    held: AtomicU64,
    held_at_millis: AtomicU64,
}

impl Reclaim {
    pub const fn new() -> Self {
        Self { turn: AtomicU64::new(0), held: AtomicU64::new(0), held_at_millis: AtomicU64::new(0) }
    }

    pub fn turn(&self) -> Turn {
        Turn(self.turn.load(SeqCst))
    }

    /// Reclaims slab until the headroom is `needed`, if slab can make it so, or waits for the thread
    /// that does. Tells whether the headroom may have grown since the turn was `seen`.
    pub fn until(&self, needed: u64, seen: Turn, kernel: &mut impl Kernel) -> bool {
        let left = kernel.left();
        let turn = self.turn();
        if turn.is_held(kernel) {
            return self.wait_out(turn, left.map_or(0, |left| left.without_slab), kernel);
        }
        let Some(left) = left.filter(|&left| turn == seen && self.helps(left, needed, kernel))
        else {
            // Reclaimed slab may have been freed since the caller measured, or while `left` was read.
            return turn != seen || kernel.left().is_some_and(|now| now.without_slab >= needed);
        };
        let ours = turn.next(kernel.thread());
        if self.turn.compare_exchange(turn.0, ours.0, SeqCst, SeqCst).is_ok() {
            self.press_until(needed, left, kernel);
            self.turn.store(ours.next(0).0, SeqCst);
        }
        true
    }

    fn helps(&self, left: Left, needed: u64, threads: &dyn Threads) -> bool {
        let age = threads.millis().abs_diff(self.held_at_millis.load(SeqCst));
        let last_held = self.held.fetch_min(left.slab, SeqCst);
        let held = if age < HELD_MILLIS { last_held } else { 0 };
        let shortfall = needed.saturating_sub(left.without_slab);
        let least = shortfall.max(LEAST_GAIN).max(needed / 64);
        shortfall > 0 && left.slab.saturating_sub(held) >= least
    }

    fn press_until(&self, needed: u64, mut left: Left, kernel: &mut impl Kernel) {
        let mut vain_rounds = 0;
        for _ in 0..MOST_ROUNDS {
            let extra = LEAST_EXTRA.max(needed / 4).min(left.slab);
            let step = (left.without_slab / 16).min(LARGEST_STEP);
            kernel.press(needed + extra, step, left.slab < MUCH_SLAB || vain_rounds > 0);
            let now = left_once_freed(left, needed, self.naps_for_slab(left, vain_rounds), kernel);
            let Some(now) = now.filter(|&now| self.helps(now, needed, kernel)) else { return };
            vain_rounds = if has_shrunk(left, now) { 0 } else { vain_rounds + 1 };
            if vain_rounds == MOST_VAIN_ROUNDS {
                self.held.store(now.slab, SeqCst);
                return self.held_at_millis.store(kernel.millis(), SeqCst);
            }
            left = now;
        }
    }

    /// How many grace periods to wait after a round. Slab that is freed late looks like slab that is
    /// held, so the last round waits the longer, the more slab is not yet known to be held.
    fn naps_for_slab(&self, left: Left, vain_rounds: usize) -> u64 {
        let in_doubt = left.slab.saturating_sub(self.held.load(SeqCst));
        let is_last = vain_rounds + 1 == MOST_VAIN_ROUNDS;
        if is_last { (in_doubt / LEAST_GAIN).clamp(1, SLOWEST_GRACE) } else { 1 }
    }

    /// Tells whether the turn has ended.
    fn wait_out(&self, turn: Turn, headroom: u64, threads: &mut dyn Threads) -> bool {
        let naps = (LEAST_WAIT_MILLIS + headroom / BYTES_PER_MILLI) / NAP_MILLIS;
        // A signal handler must not wait for the thread that it has interrupted.
        turn.thread() != threads.thread()
            && (0..naps).any(|_| {
                threads.sleep(NAP_MILLIS);
                self.turn() != turn
            })
    }
}

/// What is left after a press, once there is room, slab has shrunk or `naps` grace periods are over.
fn left_once_freed(before: Left, needed: u64, naps: u64, kernel: &mut impl Kernel) -> Option<Left> {
    let has_room = |now: Left| now.without_slab >= needed;
    let mut now = kernel.left();
    if now.is_some_and(has_room) {
        return now;
    }
    for _ in 0..naps {
        kernel.sleep(GRACE_PERIOD_MILLIS);
        now = kernel.left();
        if now.is_some_and(|now| has_room(now) || has_shrunk(before, now)) {
            break;
        }
    }
    now
}

fn has_shrunk(before: Left, now: Left) -> bool {
    now.slab + LEAST_GAIN / 2 <= before.slab
}
