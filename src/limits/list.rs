//! The limits on one resource, level by level.

use crate::cache::fingerprint;
use crate::cgroup::{Cgroup, Site};
use crate::sys::Result;
use bytemuck::{Pod, Zeroable};

/// How many limits are kept. Past that the loosest gives way, so the tightest is never lost.
const MAX_LIMITS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A level's own memory limit or quota.
    Level,
    /// A v1 memory limit above the mount's top.
    Hidden,
    Shares,
    Override,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Limit {
    /// Bytes, or CPUs in millionths.
    pub value: u64,
    pub level: u32,
    kind: u32,
}

impl Limit {
    pub fn kind(&self) -> Kind {
        let kinds = [Kind::Level, Kind::Hidden, Kind::Shares, Kind::Override];
        kinds.get(self.kind as usize).copied().unwrap_or(Kind::Level)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Limits {
    /// The cgroup that the levels count from.
    pub site: Site,
    /// What there is without a limit: the host's memory, or the CPUs of the affinity mask. 0 if unknown.
    pub host: u64,
    len: u32,
    failed_reads: u32,
    entries: [Limit; MAX_LIMITS],
}

impl Limits {
    pub const HEAD_WORDS: usize = core::mem::offset_of!(Self, entries) / size_of::<u32>();

    pub const NONE: Self = Self {
        site: Site::NONE,
        host: 0,
        len: 0,
        failed_reads: 0,
        entries: [Limit { value: 0, level: 0, kind: 0 }; MAX_LIMITS],
    };

    /// Starts an empty list for `cgroup`. If that could not be found, the cgroup's limits stay
    /// as they were.
    pub(super) fn restart(&mut self, cgroup: Result<&Cgroup>, last_good: &Self) {
        (self.len, self.failed_reads) = (0, cgroup.is_err().into());
        self.site = cgroup.map_or(last_good.site, |cgroup| cgroup.site);
        if cgroup.is_err() {
            for limit in last_good.iter().filter(|limit| limit.kind() != Kind::Override) {
                self.push(limit.kind(), limit.level, limit.value);
            }
        }
    }

    /// Takes the host's figure, or after a failure the last good one, or else `fallback`.
    pub(super) fn set_host(
        &mut self,
        read: Result<u64>,
        last_good: &Self,
        fallback: impl FnOnce() -> u64,
    ) {
        self.failed_reads += u32::from(read.is_err());
        self.host =
            read.unwrap_or_else(|_| if last_good.host > 0 { last_good.host } else { fallback() });
    }

    /// Takes a limit that was read, or after a failure the last good one of the same file.
    pub(super) fn add(
        &mut self,
        kind: Kind,
        level: u32,
        read: Result<Option<u64>>,
        last_good: &Self,
    ) {
        self.failed_reads += u32::from(read.is_err());
        let value = read.unwrap_or_else(|_| {
            let same = last_good.iter().find(|old| (old.kind(), old.level) == (kind, level));
            same.filter(|_| last_good.site == self.site).map(|old| old.value)
        });
        if let Some(value) = value {
            self.push(kind, level, value);
        }
    }

    #[inline(never)]
    pub(super) fn push(&mut self, kind: Kind, level: u32, value: u64) {
        let limit = Limit { value, level, kind: kind as u32 };
        if let Some(free) = self.entries.get_mut(self.len as usize) {
            *free = limit;
            self.len += 1;
        } else if let Some(loosest) = self.entries.iter_mut().max_by_key(|old| old.value)
            && loosest.value > value
        {
            *loosest = limit;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Limit> {
        self.entries.iter().take(self.len as usize).copied()
    }

    /// Of equals, the one nearest the process.
    #[inline(never)]
    pub fn tightest(&self) -> Option<Limit> {
        self.iter().min_by_key(|limit| limit.value)
    }

    pub fn had_failures(&self) -> bool {
        self.failed_reads > 0
    }

    /// How many bytes at the end of this struct are not in use.
    pub fn spare(&self) -> usize {
        MAX_LIMITS.saturating_sub(self.len as usize) * size_of::<Limit>()
    }

    /// Covers how large the limits are, and not where they are set.
    pub fn fingerprint_of_values(&self) -> u64 {
        self.iter().fold(0, |hash, limit| fingerprint(bytemuck::bytes_of(&[hash, limit.value])))
    }

    /// Covers the limits, but not whether they were read or carried over.
    pub fn fingerprint(&self) -> u64 {
        let entries = self.entries.get(..self.len as usize).unwrap_or_default();
        let parts = [bytemuck::bytes_of(&self.site), bytemuck::must_cast_slice(entries)];
        fingerprint(bytemuck::bytes_of(&parts.map(fingerprint))) ^ self.host
    }
}
