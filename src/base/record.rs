//! A value of many words that any thread may read or write at any time, without waiting.
//!
//! Each write takes a new number, its ticket, and stores it beside every word. A reader that finds
//! the same ticket on all words has read one whole write. Otherwise the load is a miss, and the
//! reader asks the kernel itself. Unlike a sequence lock, a record has no owner. So a write that
//! `fork`, `longjmp` or a stopped thread leaves half done is simply replaced by the next.

use super::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use bytemuck::Pod;

/// The size of a [`Record`] for a `T`.
pub const fn words<T>() -> usize {
    size_of::<T>() / size_of::<u32>()
}

/// `N` words, read and written as a whole. Each word carries its own ticket, so no ordering between
/// them is needed.
pub struct Record<const N: usize> {
    last_ticket: AtomicU32,
    /// The ticket is in the high half, and the word in the low half. No write has ticket 0.
    slots: [AtomicU64; N],
}

impl<const N: usize> Record<N> {
    /// A record that nobody has written.
    pub const fn empty() -> Self {
        Self { last_ticket: AtomicU32::new(0), slots: [const { AtomicU64::new(0) }; N] }
    }

    /// Replaces the value.
    pub fn store<T: Pod>(&self, value: &T) {
        self.store_start(value, 0);
    }

    /// Overwrites `value`, and tells whether all of it came from one write.
    #[inline]
    pub fn load<T: Pod>(&self, value: &mut T) -> bool {
        self.load_words(as_words_mut::<T, N>(value)).is_some()
    }

    /// Like [`store`](Self::store), for a value whose last `spare` bytes are not in use.
    pub fn store_start<T: Pod>(&self, value: &T, spare: usize) {
        self.store_as(self.last_ticket.fetch_add(1, Relaxed).wrapping_add(1).max(1), value, spare);
    }

    /// For a record whose writers all store the same value. They share one ticket, so a race
    /// between them causes no miss.
    pub fn store_constant<T: Pod>(&self, value: &T, spare: usize) {
        self.store_as(1, value, spare);
    }

    fn store_as<T: Pod>(&self, ticket: u32, value: &T, spare: usize) {
        let words: &[u32; N] = bytemuck::must_cast_ref(value);
        for (slot, &word) in self.slots.iter().zip(words).take(N.saturating_sub(spare / 4)) {
            slot.store(u64::from(ticket) << 32 | u64::from(word), Relaxed);
        }
    }

    /// Loads what [`store_start`](Self::store_start) stored. The first `HEAD` words of
    /// the value must be enough for `spare` to tell how many bytes are not in use.
    pub fn load_start<T: Pod, const HEAD: usize>(
        &self,
        value: &mut T,
        spare: fn(&T) -> usize,
    ) -> bool {
        let load =
            |value: &mut T, count| self.load_words(as_words_mut::<T, N>(value).get_mut(..count)?);
        let head = load(value, HEAD);
        head.is_some() && head == load(value, N.saturating_sub(spare(value) / 4))
    }

    /// Loads only the `T` that the value starts with.
    pub fn load_first<T: Pod, const WORDS: usize>(&self) -> Option<T> {
        let mut words = [0; WORDS];
        self.load_words(&mut words).map(|_| bytemuck::must_cast(words))
    }

    /// Whether the record has no value. This tells such a miss from one during a write.
    pub fn is_empty(&self) -> bool {
        self.slots.first().is_none_or(|first| first.load(Relaxed) == 0)
    }

    /// Makes every load a miss until the next store.
    pub fn clear(&self) {
        if let Some(first) = self.slots.first() {
            first.store(0, Relaxed);
        }
    }

    /// Returns the ticket that all the words share.
    #[inline]
    fn load_words(&self, words: &mut [u32]) -> Option<u32> {
        let (mut any, mut all) = (0, u64::MAX);
        for (slot, word) in self.slots.iter().zip(words) {
            let slot = slot.load(Relaxed);
            (any, all) = (any | slot, all & slot);
            *word = slot as u32;
        }
        shared_ticket(any, all)
    }
}

impl Record<5> {
    /// [`load`](Self::load) without a loop, so that a cached query's words stay in registers.
    #[inline]
    pub fn load_five(&self) -> Option<[u32; 5]> {
        let [a, b, c, d, e] = &self.slots;
        let load = |slot: &AtomicU64| slot.load(Relaxed);
        let (a, b, c, d, e) = (load(a), load(b), load(c), load(d), load(e));
        shared_ticket(a | b | c | d | e, a & b & c & d & e)?;
        Some([a as u32, b as u32, c as u32, d as u32, e as u32])
    }
}

/// The ticket of some slots if they all have the same one, given the OR and the AND of the slots.
#[inline]
fn shared_ticket(any: u64, all: u64) -> Option<u32> {
    let ticket = (all >> 32) as u32;
    (ticket == (any >> 32) as u32 && ticket != 0).then_some(ticket)
}

#[inline]
fn as_words_mut<T: Pod, const N: usize>(value: &mut T) -> &mut [u32; N] {
    bytemuck::must_cast_mut(value)
}
