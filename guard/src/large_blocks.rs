//! Which addresses may be those of large blocks, so that `free` need not ask every block's size.
//!
//! It is a Bloom filter of one page. Bits are never cleared: a wrong yes only costs that question.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

const INDEX_BITS: u32 = 15;
const COUNT: usize = (1 << INDEX_BITS) / 64;

static WORDS: [AtomicU64; COUNT] = [const { AtomicU64::new(0) }; COUNT];

/// Fibonacci hashing, whose high bits are the good ones.
#[inline(always)]
pub fn hash(address: usize) -> usize {
    address.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[inline(always)]
fn place(address: usize) -> Option<(&'static AtomicU64, u64)> {
    let index = hash(address) >> (usize::BITS - INDEX_BITS);
    Some((WORDS.get(index / 64)?, 1 << (index % 64)))
}

pub fn note(address: usize) {
    if let Some((word, bit)) = place(address).filter(|_| !may_include(address)) {
        word.fetch_or(bit, Relaxed);
    }
}

#[inline(always)]
pub fn may_include(address: usize) -> bool {
    place(address).is_some_and(|(word, bit)| word.load(Relaxed) & bit != 0)
}
