//! The bytes that the process can still touch before the kernel kills or stalls it.

use super::history::RoomKind;
use super::{FreeCache, Memory};
use crate::base::Result;
use crate::cgroup::memory::{charged_swap, swap_limit, usage};
use crate::cgroup::{Level, Version, headroom as controller};
use crate::limits::headroom::{Left, Unreclaimable};
use crate::limits::memory::{self as rules, Room};
use crate::limits::swap::SwapLimit;
use crate::limits::{Limit, Value};

// The steps are not inlined, so that their frames are not on the stack together.
impl Memory<'_> {
    /// What is left under every hard and throttle limit, with what the kernel will reclaim counted
    /// as free. After a failed read it is no more than it last was.
    pub fn headroom(&self) -> (Room, Left) {
        let mut room = self.room_if_unused();
        let mut least = Left::exactly(room.bytes);
        for limit in self.reading.limits().iter() {
            let Ok(left) = self.before_kill(limit, least.bytes) else {
                room.had_failures = true;
                continue;
            };
            if left.bytes < least.bytes {
                room.binding = Some(limit);
            }
            least = least.min(left);
        }
        room.had_failures |= self.heed_throttle_limits(&mut least);
        let settle = |kind, bytes| self.reader.settle_room(kind, bytes, room.had_failures);
        least.bytes = settle(RoomKind::WithSlab, least.bytes);
        least.without_slab = settle(RoomKind::With(FreeCache::All), least.without_slab);
        (Room { bytes: least.bytes, ..room }, least)
    }

    /// What the host and the limits leave before any usage is counted.
    #[inline(never)]
    fn room_if_unused(&self) -> Room {
        let host = self.reader.files.host_memory();
        let mut room = rules::room(self.reading.limits(), host.ok(), &|_| Ok(0));
        room.had_failures |= host.is_err() && self.tightest().is_none();
        room
    }

    /// The room under a hard limit, or any figure from `least` up if it is no less.
    #[inline(never)]
    fn before_kill(&self, limit: Limit, least: u64) -> Result<Left> {
        let used = self.usage(limit, FreeCache::None)?;
        let Some(level) = self.charged_level(limit)? else {
            return Ok(Left::exactly(limit.value.saturating_sub(used)));
        };
        let limit = limit.value.min(left_by_swap(&level));
        if limit.saturating_sub(used) >= least {
            return Ok(Left::exactly(least));
        }
        Ok(self.unreclaimable(&level, limit, used)?.under(limit))
    }

    /// Tells whether a read failed.
    #[inline(never)]
    fn heed_throttle_limits(&self, least: &mut Left) -> bool {
        let Some(cgroup) = self.heeded_cgroup() else { return false };
        let mut had_failures = false;
        for level in cgroup.limitable_levels() {
            match self.before_stall(&level, least.bytes) {
                Ok(left) => *least = least.min(left),
                Err(_) => had_failures = true,
            }
        }
        had_failures
    }

    /// The room under the level's throttle limit, or any figure from `least` up if it is no less.
    #[inline(never)]
    fn before_stall(&self, level: &Level, least: u64) -> Result<Left> {
        let Some(limit) = controller::throttle_limit(level)? else {
            return Ok(Left::exactly(least));
        };
        let used = usage(level)?;
        if limit.saturating_sub(used) >= least {
            return Ok(Left::exactly(least));
        }
        Ok(self.unreclaimable(level, limit, used)?.before_throttling(limit, self.usable_swap()))
    }

    fn unreclaimable(&self, level: &Level, limit: u64, used: u64) -> Result<Unreclaimable> {
        controller::unreclaimable(level, limit, used, &|slab| self.reader.recent_slab(slab))
    }

    #[inline(never)]
    fn usable_swap(&self) -> u64 {
        let [_, on_host] = self.reader.host_swap().unwrap_or_default();
        if on_host == 0 || self.reader.files.host_swappiness() == Ok(0) {
            return 0;
        }
        self.swap_left().map_or(on_host, |allowed| allowed.min(on_host))
    }
}

/// What a limit on memory and swap together leaves for memory.
#[inline(never)]
fn left_by_swap(level: &Level) -> u64 {
    match (level.version == Version::V1).then(|| swap_limit(level)) {
        Some(SwapLimit::WithMemory(Value::Known(both))) => both.saturating_sub(charged_swap(level)),
        Some(SwapLimit::WithMemory(_) | SwapLimit::Alone(_)) | None => u64::MAX,
    }
}
