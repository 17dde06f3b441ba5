//! The large blocks that an allocator has handed out, found by their address in constant time.
//!
//! Only plain loads and stores are used, as an atomic exchange would cost as much as `malloc` itself.

use super::slot::{self, Slot, Span, UNIT_BITS};
use crate::base::atomic::{AtomicU64, Ordering::Relaxed};

const ROW: usize = 8;

/// A hash table in which each address belongs to one row. In a full row, a new block replaces the
/// one with the fewest unwritten bytes.
pub struct Blocks<const ROWS: usize> {
    /// For each row, a Bloom filter of the addresses that it has ever had. With it, freeing a small
    /// block reads one word that seldom changes.
    seen: [AtomicU64; ROWS],
    rows: [[Slot; ROW]; ROWS],
}

/// A block in the table. Only the thread that owns the block may use this.
#[derive(Clone, Copy)]
pub struct Tracked<'a> {
    slot: &'a Slot,
    span: Span,
}

impl Tracked<'_> {
    /// The size that the table records for a block of `bytes`, which is rounded down to whole
    /// units.
    #[inline(always)]
    pub fn rounded(bytes: usize) -> usize {
        bytes >> UNIT_BITS << UNIT_BITS
    }

    /// Its size, [rounded](Self::rounded).
    #[inline(always)]
    pub fn bytes(self) -> usize {
        (self.span.length() << UNIT_BITS) as usize
    }

    /// Takes it out of the table, and returns how many of its bytes are known to be written.
    #[inline(always)]
    pub fn remove(self) -> usize {
        let written = self.slot.written.load(Relaxed);
        self.slot.span.store(0, Relaxed);
        (written << UNIT_BITS) as usize
    }
}

#[inline(always)]
fn unit(bytes: usize) -> u64 {
    (bytes >> UNIT_BITS) as u64
}

impl<const ROWS: usize> Blocks<ROWS> {
    pub const fn new() -> Self {
        Self {
            seen: [const { AtomicU64::new(0) }; ROWS],
            rows: [const { [const { Slot::empty() }; ROW] }; ROWS],
        }
    }

    /// The row, its filter, and the address's bit in that, by Fibonacci hashing.
    #[inline(always)]
    fn place(&self, address: usize) -> Option<(&[Slot; ROW], &AtomicU64, u64)> {
        let hash =
            (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - 6 - ROWS.ilog2());
        let row = (hash / 64) as usize;
        Some((self.rows.get(row)?, self.seen.get(row)?, 1 << (hash % 64)))
    }

    /// Promises a block, of which `written` bytes are known to be written.
    #[inline(always)]
    pub fn add(&self, address: usize, bytes: usize, written: usize) {
        let Some((row, seen, bit)) = self.place(address) else { return };
        if seen.load(Relaxed) & bit == 0 {
            seen.fetch_or(bit, Relaxed);
        }
        // A block that was freed behind our back may still be there.
        let is_free = |span: Span| span == Span::NONE || span.start() == unit(address);
        if let Some(slot) =
            row.iter().find(|slot| is_free(slot.get())).or_else(|| slot::cheapest(row))
        {
            slot.set(Span::new(unit(address), unit(bytes)), unit(written));
        }
    }

    /// Touches the table's pages now, so that [`add`](Self::add) has no page fault. Other threads
    /// miss the block between its grant and `add`, and a fault there could wait for as long as they
    /// keep mapping memory.
    pub(super) fn prepare(&self, address: usize) {
        if let Some(([first, .., last], seen, _)) = self.place(address) {
            for word in [&first.span, &last.written, seen] {
                // Adding 0 could be compiled to a load.
                let _ = word.compare_exchange(0, 0, Relaxed, Relaxed);
            }
        }
    }

    /// A quick test. If it is false, [`find`](Self::find) finds nothing.
    #[inline(always)]
    pub fn may_have(&self, address: usize) -> bool {
        self.place(address).is_some_and(|(_, seen, bit)| seen.load(Relaxed) & bit != 0)
    }

    /// Whether the table has the block just as [`add`](Self::add) would put it there.
    #[inline(always)]
    pub fn has(&self, address: usize, bytes: usize) -> bool {
        let span = Span::new(unit(address), unit(bytes));
        span != Span::NONE
            && self
                .place(address)
                .is_some_and(|(row, ..)| row.iter().any(|slot| slot.get() == span))
    }

    /// The block at `address`, unless it has been replaced.
    #[inline(always)]
    pub fn find(&self, address: usize) -> Option<Tracked<'_>> {
        let (row, ..) = self.place(address)?;
        let mut all = row.iter().map(|slot| Tracked { slot, span: slot.get() });
        all.find(|block| block.span.start() == unit(address) && block.span != Span::NONE)
    }

    /// Stops counting every block that is in the table now. Their sizes can still be found.
    pub fn write_off(&self) {
        self.slots().for_each(|slot| slot.written.store(slot.get().length(), Relaxed));
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = &Slot> {
        let used = self.seen.iter().zip(&self.rows).filter(|(seen, _)| seen.load(Relaxed) != 0);
        used.flat_map(|(_, row)| row)
    }
}
