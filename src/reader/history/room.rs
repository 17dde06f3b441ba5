//! What was last measured of the room that is left.

use crate::limits::headroom::RecentSlab;
use crate::reader::{FreeCache, Reader};
use crate::sys::{self, Clock};
use bytemuck::must_cast;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Which figure for room is meant.
#[derive(Clone, Copy)]
pub enum RoomKind {
    Available(FreeCache),
    Headroom,
    Unthrottled,
}

pub struct LastRoom {
    /// For each [`RoomKind`]. Inverted, so that the initial 0 stands for "no bound".
    bytes: [AtomicU64; 4],
    /// A [`RecentSlab`].
    slab: AtomicU64,
}

impl LastRoom {
    pub const fn new() -> Self {
        Self { bytes: [const { AtomicU64::new(0) }; 4], slab: AtomicU64::new(0) }
    }

    pub fn forget(&self) {
        self.bytes.iter().chain([&self.slab]).for_each(|word| word.store(0, Relaxed));
    }

    fn of(&self, kind: RoomKind) -> &AtomicU64 {
        let [available, with_cache, headroom, unthrottled] = &self.bytes;
        match kind {
            RoomKind::Available(FreeCache::None) => available,
            RoomKind::Available(FreeCache::Inactive) => with_cache,
            RoomKind::Headroom => headroom,
            RoomKind::Unthrottled => unthrottled,
        }
    }
}

impl Reader {
    /// Remembers room that was measured, and bounds by the last such room one that was not.
    pub(in crate::reader) fn settle_room(
        &self,
        kind: RoomKind,
        bytes: u64,
        had_failures: bool,
    ) -> u64 {
        let Some(last) = self.history().map(|history| history.room.of(kind)) else { return bytes };
        if had_failures {
            return bytes.min(!last.load(Relaxed));
        }
        if self.may_write_history {
            last.store(!bytes, Relaxed);
        }
        bytes
    }

    /// The most slab that any level has lately had, given that one has `bytes` now.
    pub(in crate::reader) fn recent_slab(&self, bytes: u64) -> u64 {
        let Some(history) = self.history() else { return bytes };
        let second = (sys::now(Clock::Coarse).unwrap_or(0) / 1_000_000_000) as u32;
        let updated = |word| must_cast::<u64, RecentSlab>(word).with(bytes, second);
        let store = |word| self.may_write_history.then(|| must_cast(updated(word)));
        let (Ok(word) | Err(word)) = history.room.slab.fetch_update(Relaxed, Relaxed, store);
        updated(word).bytes()
    }
}
