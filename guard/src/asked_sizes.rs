//! How much the program asked for in each of its largest blocks.
//!
//! jemalloc and mimalloc round a size up by as much as a quarter. `realloc` can then grow the block
//! by megabytes that the allocator's own size does not show.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The reserve covers what a smaller block can grow by in that way.
const LEAST: usize = 1 << 20;
const INDEX_BITS: u32 = 9;

/// Each has more of the address's hash, and the size in KiB. A newer block displaces an older one.
static ENTRIES: [AtomicU64; 1 << INDEX_BITS] = [const { AtomicU64::new(0) }; 1 << INDEX_BITS];

fn place(address: usize, bytes: usize) -> Option<(&'static AtomicU64, u64)> {
    let hash = crate::large_blocks::hash(address);
    let entry = ENTRIES.get(hash >> (usize::BITS - INDEX_BITS)).filter(|_| bytes >= LEAST)?;
    Some((entry, u64::from((hash >> (u32::BITS - INDEX_BITS)) as u32)))
}

pub fn note(address: usize, bytes: usize) {
    if let Some(((entry, tag), kibibytes)) =
        place(address, bytes).zip(u32::try_from(bytes >> 10).ok())
    {
        entry.store(tag << u32::BITS | u64::from(kibibytes), Relaxed);
    }
}

/// For a block of which the allocator says `size`. It is a guess, so never copy by it.
pub fn of(address: usize, size: usize) -> usize {
    let noted = place(address, size).and_then(|(entry, tag)| {
        let entry = entry.load(Relaxed);
        (entry >> u32::BITS == tag).then_some((entry as u32 as usize) << 10)
    });
    noted.map_or(size, |noted| noted.min(size))
}
