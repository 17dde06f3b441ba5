//! The limits on one resource, and what stands in for those that cannot be read.

use crate::base::{Result, combine, plain_data};

/// How many limits are kept. When the list is full the loosest is dropped, so the tightest is never
/// lost.
const MAX_LIMITS: usize = 64;

/// What sets a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A level's own memory limit or quota.
    Level,
    /// A memory limit above the levels that can be seen.
    Hidden,
    /// The process's share of the CPUs, taken as a cap.
    Shares,
    /// An option, a variable or a call.
    Override,
    /// A limit on all the processes of a job together.
    Job,
    /// A job's memory limit for each of its processes.
    Process,
    /// The memory of the NUMA nodes that the process is confined to.
    Nodes,
}

plain_data! {
    /// One limit on a resource.
    #[derive(Debug, PartialEq, Eq)]
    pub struct Limit {
        /// Bytes, or CPUs in millionths.
        pub value: u64,
        /// 0 for the process's own group, 1 for its parent, and so on.
        pub level: u32,
        kind: u32,
    }
}

impl Limit {
    /// What sets it.
    pub fn kind(&self) -> Kind {
        use Kind::*;
        let kinds = [Level, Hidden, Shares, Override, Job, Process, Nodes];
        kinds.get(self.kind as usize).copied().unwrap_or(Kind::Level)
    }
}

plain_data! {
    /// Every limit on one resource that is tighter than the host.
    pub struct Limits {
        /// A fingerprint of the cgroup that is level 0.
        pub scope: u64,
        /// What there is without a limit: the host's memory, or the CPUs of the affinity mask. 0 if unknown.
        pub host: u64,
        host_is_virtual: u16,
        had_failures: u16,
        /// How many of the files were not there, so that one which vanishes is a change.
        absences: u16,
        len: u16,
        entries: [Limit; MAX_LIMITS],
    }
}

impl Limits {
    /// How many words at the start are needed to work out [`spare`](Self::spare).
    pub(crate) const HEAD_WORDS: usize = core::mem::offset_of!(Self, entries) / size_of::<u32>();

    pub(crate) fn clear(&mut self) {
        (self.scope, self.host, self.host_is_virtual) = (0, 0, 0);
        (self.had_failures, self.absences, self.len) = (0, 0, 0);
    }

    pub(crate) fn copy_from(&mut self, other: &Self) {
        let used = size_of::<Self>() - other.spare();
        let bytes = bytemuck::bytes_of_mut(self).iter_mut().zip(bytemuck::bytes_of(other));
        bytes.take(used).for_each(|(to, from)| *to = *from);
    }

    pub(crate) fn push(&mut self, kind: Kind, level: u32, value: u64) {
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

    /// Each limit, from the process's own level up.
    pub fn iter(&self) -> impl Iterator<Item = Limit> {
        self.entries.iter().take(self.len as usize).copied()
    }

    /// The tightest limit. Of equal ones, it is the one nearest the process.
    pub fn tightest(&self) -> Option<Limit> {
        self.least(|_| true)
    }

    /// The same among the limits that `counts` picks.
    #[inline(never)]
    pub(crate) fn least(&self, counts: fn(&Limit) -> bool) -> Option<Limit> {
        self.iter().filter(counts).min_by_key(|limit| limit.value)
    }

    /// Whether something such as lxcfs supplies the host's figure, and may give a limit in its place.
    pub fn host_is_virtual(&self) -> bool {
        self.host_is_virtual != 0
    }

    /// Whether a read failed, so that a limit may be old or missing.
    pub fn had_failures(&self) -> bool {
        self.had_failures != 0
    }

    /// Whether every file was there, and could be read.
    pub(crate) fn is_complete(&self) -> bool {
        self.absences == 0 && !self.had_failures()
    }

    /// How many bytes at the end of this struct are not in use.
    pub(crate) fn spare(&self) -> usize {
        MAX_LIMITS.saturating_sub(self.len as usize) * size_of::<Limit>()
    }

    /// Covers how large the limits are, and not where they are set.
    pub(crate) fn fingerprint_of_values(&self) -> u64 {
        self.iter().fold(0, |hash, limit| combine([hash, limit.value]))
    }

    /// Covers the limits, but not whether they were read or carried over.
    pub(crate) fn fingerprint(&self) -> u64 {
        let add = |hash, it: Limit| combine([hash, it.value, it.level.into(), it.kind.into()]);
        self.iter().fold(combine([self.scope, self.host, self.absences.into()]), add)
    }
}

/// Fills a list. Whatever cannot be read keeps its last good value.
pub struct Update<'a> {
    limits: &'a mut Limits,
    last_good: &'a Limits,
}

impl<'a> Update<'a> {
    /// Starts an empty list for the cgroup whose fingerprint is `scope`. If the cgroup could not be
    /// found, the list starts with its last good limits. The NUMA limit is not copied, as it can be
    /// read without a cgroup.
    pub fn start(limits: &'a mut Limits, last_good: &'a Limits, scope: Result<u64>) -> Self {
        limits.clear();
        limits.scope = scope.unwrap_or(last_good.scope);
        if scope.is_err() {
            limits.had_failures = 1;
            let of_group = last_good.iter().filter(|limit| limit.kind() != Kind::Nodes);
            of_group.for_each(|limit| limits.push(limit.kind(), limit.level, limit.value));
        }
        Self { limits, last_good }
    }

    pub fn limits(&self) -> &Limits {
        self.limits
    }

    /// Takes the host's figure, or after a failure the last good one, or else `guess`.
    pub fn set_host(&mut self, read: Result<u64>, guess: impl FnOnce() -> Option<u64>) {
        self.limits.had_failures |= u16::from(read.is_err());
        let last_good = Some(self.last_good.host).filter(|&host| host > 0);
        self.limits.host = read.ok().or(last_good).or_else(guess).unwrap_or(0);
    }

    pub fn set_host_is_virtual(&mut self, is_virtual: bool) {
        self.limits.host_is_virtual = is_virtual.into();
    }

    pub fn set_absences(&mut self, count: u16) {
        self.limits.absences = count;
    }

    /// The limit that was last read from the same place.
    pub fn last_good(&self, kind: Kind, level: u32) -> Option<u64> {
        let same = self.last_good.iter().find(|old| (old.kind(), old.level) == (kind, level));
        same.filter(|_| self.last_good.scope == self.limits.scope).map(|old| old.value)
    }

    /// Takes a limit that was read, or after a failure the last good one from the same place.
    pub fn add(&mut self, kind: Kind, level: u32, read: Result<Option<u64>>) {
        self.limits.had_failures |= u16::from(read.is_err());
        let value = read.unwrap_or_else(|_| self.last_good(kind, level));
        if let Some(value) = value {
            self.limits.push(kind, level, value);
        }
    }
}
