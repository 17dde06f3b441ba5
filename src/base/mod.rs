//! Plain types that every other layer uses. Nothing here has a policy or makes a system call.

mod error;
mod listed;
pub mod log_level;
pub mod path;
mod plain;
mod record;
pub mod text;

// Named here, so that `tests/core/loom` can build the record and the cache on a model of the atomics.
pub use core::sync::atomic;

pub use crate::plain_data;
pub use error::{Error, OsError, Result, if_readable, optional};
pub(crate) use listed::listed_enum;
pub use record::{Record, words};

/// The machine's memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostMemory {
    pub total: u64,
    /// What holds nothing at all, not even cache.
    pub free: u64,
    /// What could be had without swapping, if the system says.
    pub available: Option<u64>,
}

/// A hash, to notice that something changed without keeping a second copy of it.
#[inline(never)]
pub fn fingerprint(bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks();
    let last = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let start = combine([bytes.len() as u64, last]);
    words.iter().fold(start, |hash, &word| mix(hash, u64::from_ne_bytes(word)))
}

/// One fingerprint for several numbers.
pub fn combine<const N: usize>(numbers: [u64; N]) -> u64 {
    numbers.into_iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

fn mix(hash: u64, number: u64) -> u64 {
    (hash ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}
