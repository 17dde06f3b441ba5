//! The bytes that the process can still touch before the kernel kills or stalls it.

use super::history::RoomKind;
use super::{FreeCache, Memory};
use crate::base::Result;
use crate::cgroup::memory::usage;
use crate::cgroup::{Figure, Level, Version, headroom as controller};
use crate::limits::headroom::{Allowed, Left};
use crate::limits::memory::{self as rules, Room};
use crate::limits::{Kind, Limit, Value};
use crate::sys;

// The steps are not inlined, so that their frames are not on the stack together.
impl Memory<'_> {
    /// What is left under every hard and throttle limit, with what the kernel will reclaim or swap
    /// out counted as free. After a failed read it is no more than it last was.
    pub fn headroom(&self) -> (Room, Left) {
        let (mut room, left) = self.headroom_given(self.usable_swap());
        room.bytes = self.reader.settle_room(RoomKind::Headroom, room.bytes, room.had_failures);
        (room, left)
    }

    /// The part of the headroom that needs no swapping, which is what Linux means by `MemAvailable`.
    pub fn headroom_without_swap(&self) -> Room {
        self.headroom_given(0).0
    }

    #[inline(never)]
    fn headroom_given(&self, swap: u64) -> (Room, Left) {
        let mut room = self.left_on_host(swap);
        let mut least = Left::exactly(room.bytes);
        // Only when the whole machine runs out does the kernel swap against this setting.
        let swap = if swap > 0 && self.is_swappiness_0() { 0 } else { swap };
        for limit in self.reading.limits().iter() {
            let left = self.before_kill(limit, swap, least.at_best);
            room.had_failures |= left.is_err();
            let left = left.unwrap_or(Left::exactly(limit.value));
            if left.likely < least.likely {
                room.binding = Some(limit);
            }
            least = least.min(left);
        }
        room.had_failures |= self.heed_throttle_limits(swap, &mut least);
        (Room { bytes: least.likely, ..room }, least)
    }

    #[inline(never)]
    fn left_on_host(&self, swap: u64) -> Room {
        let (host, is_limited) = (self.reader.files.host_memory(), self.tightest().is_some());
        let in_memory = host.ok().and_then(|host| rules::left_on_host(host, is_limited));
        let total = Some(self.reading.limits().host).filter(|&total| total > 0);
        let with_swap = in_memory.or(total).unwrap_or(u64::MAX).saturating_add(swap);
        // Windows refuses to commit more than this, however much memory is free.
        let bytes = sys::job::commit_left().unwrap_or(with_swap);
        Room { bytes, binding: None, had_failures: host.is_err() && !is_limited }
    }

    /// The room under a hard limit, or any figure from `least` up if it is no less.
    #[inline(never)]
    fn before_kill(&self, limit: Limit, swap: u64, least: u64) -> Result<Left> {
        let used = self.usage(limit, FreeCache::None)?;
        // An override is the most that the user wants used, and the kernel would not swap for it.
        let swap = if limit.kind() == Kind::Override { 0 } else { swap };
        let Some(level) = self.charged_level(limit)? else {
            return Ok(Left::exactly(limit.value.saturating_sub(used).saturating_add(swap)));
        };
        let allowed = Allowed { memory: limit.value, swap };
        self.left_under(
            &level,
            allowed.within(controller::left_by_joint_limit(&level)),
            used,
            least,
        )
    }

    /// Past a throttle limit the process is stalled until reclaim catches up. Tells whether a read failed.
    #[inline(never)]
    fn heed_throttle_limits(&self, swap: u64, least: &mut Left) -> bool {
        let Some(cgroup) = self.heeded_cgroup() else { return false };
        let mut heed = |level: Level| -> Result<()> {
            let Some(memory) = controller::throttle_limit(&level)? else { return Ok(()) };
            let allowed = Allowed { memory, swap };
            *least = least.min(self.left_under(&level, allowed, usage(&level)?, least.at_best)?);
            Ok(())
        };
        cgroup.limitable_levels().fold(false, |has_failed, level| heed(level).is_err() | has_failed)
    }

    #[inline]
    fn left_under(&self, level: &Level, allowed: Allowed, used: u64, least: u64) -> Result<Left> {
        if allowed.memory.saturating_sub(used) >= least {
            return Ok(Left::exactly(least));
        }
        controller::left(level, allowed, used, &|slab| self.reader.recent_slab(slab))
    }

    #[inline(never)]
    fn usable_swap(&self) -> u64 {
        let [_, on_host] = self.reader.host_swap().unwrap_or_default();
        let cgroup = self.heeded_cgroup().filter(|_| on_host > 0);
        cgroup.map_or(on_host, |cgroup| on_host.min(controller::swap_left(cgroup)))
    }

    #[inline(never)]
    fn is_swappiness_0(&self) -> bool {
        match self.heeded_cgroup().and_then(|cgroup| cgroup.level(0)) {
            Some(own) if own.version == Version::V1 => {
                own.figure(Figure::Swappiness) == Value::Known(0)
            }
            Some(_) | None => self.reader.files.host_swappiness() == Ok(0),
        }
    }
}
