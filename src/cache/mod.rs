//! Sharing results between threads without a lock.

mod fresh;
mod record;

// Named here, so that `tests/loom` can build the two modules on a model of the atomics.
use core::sync::atomic;

pub use fresh::{Fresh, Stamp, expire_all};
pub use record::{Record, words};

/// FNV-1a, to notice that something changed without keeping a second copy of it.
pub fn fingerprint(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}
