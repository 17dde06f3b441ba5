//! A set of small numbers that any thread may change at any time.

use core::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

/// Holds the numbers below `32 * WORDS`, and ignores others.
pub struct Bits<const WORDS: usize> {
    len: AtomicUsize,
    words: [AtomicU32; WORDS],
}

impl<const WORDS: usize> Bits<WORDS> {
    pub const fn empty() -> Self {
        Self { len: AtomicUsize::new(0), words: [const { AtomicU32::new(0) }; WORDS] }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len.load(Relaxed) == 0
    }

    #[inline]
    pub fn contains(&self, number: usize) -> bool {
        self.words.get(number / 32).is_some_and(|word| word.load(Relaxed) >> (number % 32) & 1 == 1)
    }

    pub fn insert(&self, number: usize) {
        let bit = 1 << (number % 32);
        if self.words.get(number / 32).is_some_and(|word| word.fetch_or(bit, Relaxed) & bit == 0) {
            self.len.fetch_add(1, Relaxed);
        }
    }

    /// Tells whether it was a member.
    pub fn remove(&self, number: usize) -> bool {
        let bit = 1 << (number % 32);
        let was_member = self.contains(number)
            && self.words.get(number / 32).is_some_and(|it| it.fetch_and(!bit, Relaxed) & bit != 0);
        if was_member {
            self.len.fetch_sub(1, Relaxed);
        }
        was_member
    }

    pub fn members(&self) -> impl Iterator<Item = usize> {
        let used = self.words.iter().enumerate().filter(|(_, word)| word.load(Relaxed) != 0);
        let near = used.flat_map(|(index, _)| 32 * index..32 * (index + 1));
        near.filter(|&number| self.contains(number))
    }
}
