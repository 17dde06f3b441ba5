//! Finding out whether the kernel will free slab, pages that were given back with `MADV_FREE`, or the
//! unmapped parts of huge pages.
//!
//! No file says so. And left to itself the kernel turns to slab last, frees it an RCU grace period
//! late, and kills threads that meet the limit together before that. So one thread meets the limit
//! first, with pages that the kernel can fall back on discarding.
//!
//! This is done only in place of a refusal. The file cache that it evicts has then been counted as
//! room for the request, and would have gone anyway.
//!
//! While one process presses, all others under the limit find no room. They would refuse for that, or
//! press in their turn and so keep each other at it. So a process takes a turn before it does either.

use super::gauge::Gauge;
use super::kernel::Kernel;
use super::ledger::{POOL, RESERVE, SHARE, STEP};
use crate::limits::headroom::Left;

/// Room to make beyond what is needed, so that this is rare.
const EXTRA: u64 = 2 * RESERVE;
/// An RCU grace period on an idle machine, and on a very busy one.
const GRACE_MILLIS: u64 = 25;
const SLOW_GRACE_MILLIS: u64 = 1000;
/// Longer than any turn lasts, unless its process has been stopped.
pub const TURN_MILLIS: u64 = 3 * SLOW_GRACE_MILLIS;
/// For this long, what the kernel did not give up is taken to be in use. So waiting for it in vain
/// takes at most a 60th of the time.
const HELD_MILLIS: u64 = 60 * SLOW_GRACE_MILLIS;

pub struct Reclaim {
    held: u64,
    held_at_millis: u64,
}

fn doubtful(left: Left) -> u64 {
    left.at_best.saturating_sub(left.certain)
}

impl Reclaim {
    pub const EMPTY: Self = Self { held: 0, held_at_millis: 0 };

    /// Tries to raise the certain headroom to `needed`. Tells whether it did.
    pub fn until(&mut self, needed: u64, gauge: &mut Gauge, kernel: &dyn Kernel) -> bool {
        let is_recent = kernel.millis().abs_diff(self.held_at_millis) < HELD_MILLIS;
        self.held = if is_recent { self.held.min(doubtful(gauge.last())) } else { 0 };
        let mut vain_rounds = 0;
        // The kernel spares what was used lately, so one round without effect shows nothing.
        while vain_rounds < 2 {
            let before = gauge.last();
            let unknown = doubtful(before).saturating_sub(self.held);
            if unknown < needed.saturating_sub(before.certain).max(2 * STEP) {
                return false;
            }
            // At its best the kernel may have nothing left to discard, and budgets are spent meanwhile.
            let safe = before.at_best - POOL.min(doubtful(before) / 2);
            // Hard pressure frees most slab at once. Of very much slab, gentle pressure frees enough.
            let is_hard = vain_rounds > 0 || doubtful(before) < SHARE * EXTRA;
            kernel.press(safe.min(needed + EXTRA), (before.certain / SHARE).min(STEP), is_hard);

            // What is freed late looks held. The more is at stake, the longer the last round waits.
            let patience =
                if vain_rounds > 0 { SLOW_GRACE_MILLIS * unknown.min(EXTRA) / EXTRA } else { 0 };
            let has_gained = |now: Left| now.certain >= before.certain + STEP;
            let mut naps = 0..=patience / GRACE_MILLIS;
            while gauge.read(kernel).certain < needed && !has_gained(gauge.last()) {
                let Some(_) = naps.next() else { break };
                kernel.nap(GRACE_MILLIS);
            }
            if gauge.last().certain >= needed {
                return true;
            }
            vain_rounds = if has_gained(gauge.last()) { 0 } else { vain_rounds + 1 };
        }
        (self.held, self.held_at_millis) = (doubtful(gauge.last()), kernel.millis());
        false
    }
}
