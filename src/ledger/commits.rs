//! The pages that a VM has committed. Any part of them can be given up, so each change looks at them all.

use super::slot::{self, Slot, Span, UNIT_BITS};
use crate::base::atomic::AtomicU64;
use crate::base::atomic::Ordering::{AcqRel, Relaxed};
use core::ops::Range;

/// The high half of `removals` counts the removals that have ever begun, in steps of this. The low
/// half counts those under way.
const BEGUN: u64 = 1 << 32;

/// Ranges that do not overlap. In a full table, a new one joins a neighbour or replaces the range
/// that has least unwritten.
pub struct Commits<const SLOTS: usize> {
    /// How many slots have ever been used.
    used: AtomicU64,
    removals: AtomicU64,
    slots: [Slot; SLOTS],
}

fn units(addresses: Range<usize>) -> Range<u64> {
    addresses.start.div_ceil(1 << UNIT_BITS) as u64..(addresses.end >> UNIT_BITS) as u64
}

fn span(units: Range<u64>) -> Span {
    Span::new(units.start, units.end.saturating_sub(units.start))
}

impl<const SLOTS: usize> Commits<SLOTS> {
    pub const fn new() -> Self {
        Self {
            used: AtomicU64::new(0),
            removals: AtomicU64::new(0),
            slots: [const { Slot::empty() }; SLOTS],
        }
    }

    /// Promises the pages that lie wholly within the addresses, in place of any earlier promise of them.
    pub fn add(&self, addresses: Range<usize>) {
        self.remove(addresses.clone());
        self.insert(span(units(addresses)));
    }

    /// Ends the promise of those pages.
    pub fn remove(&self, addresses: Range<usize>) {
        let gone = units(addresses);
        if gone.is_empty() {
            return;
        }
        self.removals.fetch_add(BEGUN + 1, AcqRel);
        for slot in self.slots() {
            while self.cut(slot, &gone).is_none() {}
        }
        self.removals.fetch_sub(1, AcqRel);
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().take(self.used.load(Relaxed) as usize)
    }

    fn insert(&self, new: Span) {
        if new == Span::NONE {
            return;
        }
        for (index, slot) in self.slots.iter().enumerate() {
            let old = slot.get();
            if slot.bound() == 0 && slot.replace(old, new) {
                slot.written.store(0, Relaxed);
                self.used.fetch_max(index as u64 + 1, Relaxed);
                return;
            }
        }
        let joins = |slot: &Slot| {
            let old = slot.get();
            (old.end() == new.start() || new.end() == old.start())
                && slot.replace(old, span(old.start().min(new.start())..old.end().max(new.end())))
        };
        if !self.slots.iter().any(joins)
            && let Some(slot) = slot::cheapest(&self.slots)
        {
            slot.set(new, 0);
        }
    }

    /// Takes `gone` out of the slot's range. `None` if another thread changed that first.
    fn cut(&self, slot: &Slot, gone: &Range<u64>) -> Option<()> {
        let old = slot.get();
        if old.end() <= gone.start || gone.end <= old.start() {
            return Some(());
        }
        let [below, above] = [old.start()..gone.start, gone.end..old.end()].map(span);
        let [smaller, larger] =
            if below.length() < above.length() { [below, above] } else { [above, below] };
        let removals = self.removals.fetch_add(0, AcqRel);
        slot.replace(old, larger).then_some(())?;
        // What was written may have been in the part that is gone.
        slot.written.store(0, Relaxed);
        // For a moment the smaller part is in no slot, so another thread's removal would miss it.
        // It therefore stays promised only if no other removal ran meanwhile.
        if smaller != Span::NONE && removals % BEGUN == 1 {
            self.insert(smaller);
            if self.removals.fetch_add(0, AcqRel) != removals {
                self.drop_all_that_touch(smaller);
            }
        }
        Some(())
    }

    fn drop_all_that_touch(&self, part: Span) {
        for slot in self.slots() {
            let old = slot.get();
            if old.start() < part.end() && part.start() < old.end() {
                slot.span.store(0, Relaxed);
            }
        }
    }
}
