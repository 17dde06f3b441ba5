//! The process's memory.

use super::history::{Answer, Resource};
use super::{Reader, Reading, Source};
use crate::base::{Error, Result};
use crate::cgroup::{Cgroup, Contents, Figure, Flag, Level, memory as controller};
use crate::job;
use crate::limits::memory::{self as rules, Available};
use crate::limits::swap::Swap;
use crate::limits::{Kind, Limit, Update, Value};
use crate::sys;
use core::sync::atomic::Ordering::Relaxed;

/// The memory limits at one moment, and what follows from them.
pub struct Memory<'a> {
    pub(super) reader: &'a Reader,
    /// The limits, with the override among them.
    pub reading: Reading<'a>,
}

impl Reader {
    /// # Errors
    ///
    /// Only if there is no scratch space to read into. Limits that cannot be read keep their last values.
    pub fn memory(&self) -> Result<Memory<'_>> {
        let mut reading = self.read_limits(Resource::Memory)?;
        rules::add_override(reading.limits_mut(), &self.settings);
        Ok(Memory { reader: self, reading })
    }

    /// Adds the host's memory and the limits. `cgroup` is `None` if it could not be found.
    #[inline(never)]
    pub(super) fn add_memory_limits(&self, cgroup: Option<&Cgroup>, update: &mut Update) {
        update.set_host_is_virtual(cgroup.is_some_and(|it| it.mounts_show(Flag::MeminfoIsCovered)));
        update.set_host(self.host_total(cgroup), || sys::host_memory().map(|host| host.total));
        if !self.settings.limit_memory_by_cgroup {
            return;
        }
        if let Some(cgroup) = cgroup {
            controller::add_limits(cgroup, update);
        }
        self.add_node_limit(update);
        job::add_memory_limits(sys::job::memory_limits(), update);
    }

    /// The tightest `memory.high`, above which the kernel stalls the process.
    pub(crate) fn throttle_limit(&self) -> Result<Option<u64>> {
        Ok(self.read_limits(Resource::Throttles)?.limits().tightest().map(|limit| limit.value))
    }

    /// `memory.high` minus usage, at the level where that is least.
    pub(crate) fn left_under_throttle_limits(&self) -> Result<Option<u64>> {
        let reading = self.read_limits(Resource::Throttles)?;
        let level = |limit: Limit| reading.cgroup()?.level(limit.level).ok_or(Error::Absent);
        let usage = |limit, _| controller::usage(&level(limit)?);
        let left =
            self.settle(Answer::ThrottleLeft, rules::available(reading.limits(), None, &usage));
        Ok(reading.limits().tightest().map(|_| left.bytes))
    }

    /// Remembers an answer that was read without failures. After a failure, the answer is lowered to
    /// the last good one if that is less.
    pub(super) fn settle(&self, answer: Answer, mut found: Available) -> Available {
        match self.history().and_then(|history| history.answers.get(answer as usize)) {
            Some(last) if found.had_failures => found.bytes = found.bytes.min(!last.load(Relaxed)),
            Some(last) if self.may_write_history => last.store(!found.bytes, Relaxed),
            Some(_) | None => {}
        }
        found
    }
}

impl Memory<'_> {
    /// The least of the host's memory and every limit.
    pub fn physical(&self) -> u64 {
        rules::physical(self.reading.limits())
    }

    /// The limit that sets [`physical`](Self::physical), if one does.
    pub fn tightest(&self) -> Option<Limit> {
        self.reading.limits().tightest()
    }

    /// The tightest limit apart from the NUMA nodes. The cgroup's figures are to be compared with
    /// this one.
    pub fn tightest_setting(&self) -> Option<Limit> {
        self.reading.limits().least(|limit| limit.kind() != Kind::Nodes)
    }

    /// Where a limit is set, or for `None` the host.
    pub fn source(&self, limit: Option<Limit>) -> Source {
        limit.map_or(Source::Host, |limit| Source::of(&self.reading, limit, controller::LIMIT))
    }

    /// Limit minus usage. Page cache counts as used, as in HotSpot, unless `with_cache` counts the
    /// inactive file cache as free, as Kubernetes does.
    pub fn available(&self, with_cache: bool) -> Available {
        let host = self.reader.files.host_memory();
        let usage = |limit: Limit, least| {
            let used = self.usage(limit)?;
            let cache_matters = with_cache && limit.value.saturating_sub(used) <= least;
            Ok(used.saturating_sub(if cache_matters { self.inactive_cache(limit)? } else { 0 }))
        };
        let mut available =
            rules::available(self.reading.limits(), host.ok().or_else(sys::host_memory), &usage);
        available.had_failures |= host.is_err();
        let answer = if with_cache { Answer::AvailableWithCache } else { Answer::Available };
        self.reader.settle(answer, available)
    }

    /// The level whose usage counts against `limit`. Without one, the process's own size does.
    pub fn charged_level(&self, limit: Limit) -> Result<Option<Level<'_>>> {
        controller::charged_level(self.reading.cgroup()?, limit)
    }

    /// Fills `contents` from the level whose usage counts against the tightest limit, if there is one.
    #[inline(never)]
    pub fn read_contents(&self, contents: &mut Contents) -> Option<()> {
        self.charged_level(self.tightest()?).ok()??.read_contents(contents)
    }

    /// The bytes that count against `limit`.
    pub(super) fn usage(&self, limit: Limit) -> Result<u64> {
        if limit.kind() == Kind::Job {
            use sys::job::{commit, commit_left, own_commit};
            return job::usage(limit.value, commit(), own_commit, commit_left);
        }
        if limit.kind() == Kind::Nodes {
            return self.reader.usage_of_nodes(limit);
        }
        let Some(level) = self.charged_level(limit)? else {
            return self.reader.files.resident_size();
        };
        controller::usage(&level)
    }

    #[inline(never)]
    fn inactive_cache(&self, limit: Limit) -> Result<u64> {
        self.charged_level(limit).ok().flatten().map_or(Ok(0), |it| controller::inactive_cache(&it))
    }

    /// How much swap the cgroup lets the process use. The machine may have less.
    pub fn swap(&self) -> Swap {
        let limit =
            self.tightest_setting().map_or(Value::Unlimited, |limit| Value::Known(limit.value));
        match self.heeded_cgroup() {
            Some(cgroup) => effective_swap(cgroup, limit),
            None => Swap { alone: Value::Unsupported, with_memory: limit },
        }
    }

    /// How many of the host's `free` bytes of swap the cgroup lets the process use.
    pub fn swap_left(&self, free: u64) -> u64 {
        let Some(cgroup) = self.heeded_cgroup() else { return free };
        let left_at = |level: Level| {
            let limit = Swap::new(Value::Known(self.physical()), controller::swap_limit(&level));
            Some(limit.alone.known()?.saturating_sub(controller::charged_swap(&level)))
        };
        cgroup
            .limitable_levels()
            .filter_map(left_at)
            .chain(self.swap().alone.known())
            .fold(free, u64::min)
    }

    pub(super) fn heeded_cgroup(&self) -> Option<&Cgroup<'_>> {
        self.reading.cgroup().ok().filter(|_| self.reader.settings.limit_memory_by_cgroup)
    }
}

/// The tightest limit on swap, given the swappiness of the process's own cgroup: the kernel goes
/// by that of the cgroup whose pages it scans, whichever level has run into its limit.
pub(super) fn effective_swap(cgroup: &Cgroup, memory_limit: Value) -> Swap {
    let swappiness =
        cgroup.level(0).map_or(Value::Unsupported, |own| own.figure(Figure::Swappiness));
    Swap::new(memory_limit, controller::tightest_swap_limit(cgroup))
        .given_swappiness(memory_limit, swappiness)
}
