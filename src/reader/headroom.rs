//! The bytes that the process can still touch before the kernel kills or stalls it.

use super::Memory;
use super::history::Answer;
use crate::base::Result;
use crate::cgroup::memory::{hidden_joint_limit, usage};
use crate::cgroup::{Figure, Level, Version, headroom as controller};
use crate::limits::headroom::{Allowed, Left, Outlook, RecentSlab};
use crate::limits::memory::{self as rules, Available};
use crate::limits::{Kind, Limit, Value};
use crate::sys::{self, Clock};
use bytemuck::must_cast;
use core::sync::atomic::Ordering::Relaxed;

// The steps are not inlined, so that their frames are not on the stack together.
impl Memory<'_> {
    /// The headroom: what is left under every hard and throttle limit, with what the kernel will
    /// reclaim or swap out counted as free. After a failed read it is at most the last good answer.
    pub fn headroom(&self) -> Available {
        let (headroom, _) = self.headroom_given(self.usable_swap(Outlook::Likely), Outlook::Likely);
        self.reader.settle(Answer::Headroom, headroom)
    }

    /// The part of the headroom that needs no swapping, which is what Linux means by `MemAvailable`.
    pub fn headroom_without_swap(&self) -> Available {
        self.headroom_given(0, Outlook::Likely).0
    }

    /// The most that the headroom can be, and whether a read failed.
    pub(crate) fn headroom_at_best(&self) -> (Left, bool) {
        let (found, left) = self.headroom_given(self.usable_swap(Outlook::AtBest), Outlook::AtBest);
        (left, found.had_failures)
    }

    #[inline(never)]
    fn headroom_given(&self, swap: u64, outlook: Outlook) -> (Available, Left) {
        let (mut least, mut had_failures) = self.left_on_host(swap);
        let mut binding = None;
        // With a swappiness of 0 the kernel swaps only when the whole machine runs out, and not at
        // a limit.
        let swap = if swap > 0 && self.is_swappiness_0() { 0 } else { swap };
        let cgroup = self.reading.cgroup().ok().filter(|_| self.tightest().is_some());
        let joint = cgroup.and_then(hidden_joint_limit);
        for limit in self.reading.limits().iter() {
            let before = least.bytes;
            if self.heed_hard_limit(limit, swap, joint, outlook, &mut least).is_err() {
                had_failures = true;
                least = least.min(Left::under(Allowed { memory: limit.value, swap: 0 }, 0));
            }
            if least.bytes < before {
                binding = Some(limit);
            }
        }
        had_failures |= self.heed_throttle_limits(swap, outlook, &mut least);
        (Available { bytes: least.bytes, binding, had_failures }, least)
    }

    /// Also tells whether a read failed.
    #[inline(never)]
    fn left_on_host(&self, swap: u64) -> (Left, bool) {
        let (host, is_limited) = (self.reader.files.host_memory(), self.tightest().is_some());
        let limit = Some(self.reading.limits().host).filter(|&it| it > 0).unwrap_or(u64::MAX);
        let in_memory =
            host.ok().and_then(|host| rules::left_on_host(host, is_limited)).unwrap_or(limit);
        // Windows refuses to commit more than this, however much memory is free.
        let bytes = sys::job::commit_left().unwrap_or(in_memory.saturating_add(swap));
        (Left { bytes, limit, used: limit.saturating_sub(in_memory) }, host.is_err() && !is_limited)
    }

    #[inline(never)]
    fn heed_hard_limit(
        &self,
        limit: Limit,
        swap: u64,
        hidden_joint_limit: Option<u64>,
        outlook: Outlook,
        least: &mut Left,
    ) -> Result<()> {
        let used = self.usage(limit)?;
        // An override is the most that the user wants used, and the kernel would not swap for it.
        let swap = if limit.kind() == Kind::Override { 0 } else { swap };
        let allowed = Allowed { memory: limit.value, swap };
        let Some(level) = self.charged_level(limit)? else {
            *least = least.min(Left::under(allowed, used));
            return Ok(());
        };
        let allowed = allowed.within(controller::left_by_joint_limit(&level, hidden_joint_limit));
        self.heed(&level, allowed, used, outlook, least)
    }

    /// Past a throttle limit the process is stalled until reclaim catches up. Tells whether a read failed.
    #[inline(never)]
    fn heed_throttle_limits(&self, swap: u64, outlook: Outlook, least: &mut Left) -> bool {
        let Some(cgroup) = self.heeded_cgroup() else { return false };
        let mut heed = |level: Level| -> Result<()> {
            let Some(memory) = controller::throttle_limit(&level)? else { return Ok(()) };
            self.heed(&level, Allowed { memory, swap }, usage(&level)?, outlook, least)
        };
        cgroup.limitable_levels().fold(false, |has_failed, level| heed(level).is_err() | has_failed)
    }

    /// Lowers `least` to the headroom under one level's limit. Its statistics are read only if they
    /// can matter.
    #[inline]
    fn heed(
        &self,
        level: &Level,
        allowed: Allowed,
        used: u64,
        outlook: Outlook,
        least: &mut Left,
    ) -> Result<()> {
        if allowed.memory.saturating_sub(used) < least.bytes {
            let recent_slab = |slab| self.recent_slab(slab);
            *least = least.min(controller::left(level, allowed, used, outlook, &recent_slab)?);
        }
        Ok(())
    }

    /// The most slab that any level has lately had, given that one has `bytes` now.
    fn recent_slab(&self, bytes: u64) -> u64 {
        let Some(history) = self.reader.history() else { return bytes };
        let second = (sys::now(Clock::Coarse).unwrap_or(0) / 1_000_000_000) as u32;
        let updated = |word| must_cast::<u64, RecentSlab>(word).with(bytes, second);
        let store = |word| self.reader.may_write_history.then(|| must_cast(updated(word)));
        let (Ok(word) | Err(word)) = history.slab.fetch_update(Relaxed, Relaxed, store);
        updated(word).bytes()
    }

    #[inline(never)]
    fn usable_swap(&self, outlook: Outlook) -> u64 {
        let [_, on_host] = self.reader.host_swap().unwrap_or_default();
        let cgroup = self.heeded_cgroup().filter(|_| on_host > 0);
        cgroup.map_or(on_host, |cgroup| on_host.min(controller::swap_left(cgroup, outlook)))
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
