//! How many CPUs the process is shown.

use crate::cpu_set::CpuSet;
use crate::settings::Switch;
use crate::{sandbox, sys};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use oslimits::internal::{
    Bound, CachedLimit, Processors, ReadError, Reader, Variables, environment_is_ready,
};

/// The first [`CpuLimit`] that is fit to keep for good, or 0.
static FIRST: AtomicU64 = AtomicU64::new(0);

/// The count of online CPUs, in calls and files. It keeps its first value, as old programs size
/// arrays from their first answer and index them by later ones.
#[inline(never)]
pub fn online() -> Option<usize> {
    Switch::CpuViews.is_on().then(first)?.count.map(|count| count as usize)
}

/// The value of [`online`] if it is final already. This reads no file.
pub fn first_count() -> Option<usize> {
    CpuLimit::unpack(FIRST.load(Relaxed)).count.map(|count| count as usize)
}

/// Whether [`online`] has its final value.
pub fn online_is_final() -> bool {
    FIRST.load(Relaxed) != 0 || environment_is_ready() && !Switch::CpuViews.is_on()
}

/// The count under the present limits. Affinity masks follow this one.
pub fn current() -> Option<usize> {
    Switch::CpuViews.is_on().then(CpuLimit::get)?.count.map(|count| count as usize)
}

/// The CPUs of the process's cpuset, if it has one on this machine.
#[inline(never)]
pub fn cpuset(reader: &Reader) -> Option<CpuSet> {
    let mut set = reader.is_live().then(CpuSet::empty)??;
    reader.cpuset(&mut |run| set.add(run)).ok()??;
    Some(set)
}

#[inline(never)]
fn cpuset_size(reader: &Reader) -> Result<Option<u64>, ReadError> {
    if reader.is_live() { reader.cpuset_size() } else { Ok(None) }
}

/// The mask that `oslimits run` was started with, if that is narrower than its cpuset. It is ignored
/// if the program starts on other CPUs, as when the variable was copied to another machine.
#[inline(never)]
pub fn operators_mask() -> Option<CpuSet> {
    let mut listed = None;
    Variables { reports: false }.take("OSLIMITS_RUN_CPUS", |list, _| listed = CpuSet::parse(list));
    listed.filter(|listed| sys::real_affinity().is_some_and(|real| real.is_within(listed)))
}

/// How many CPUs [`operators_mask`] had when the program started, or more than any machine has.
#[inline(never)]
fn operators_count() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    if COUNT.load(Relaxed) == 0 && environment_is_ready() {
        COUNT.store(operators_mask().map_or(u64::MAX, |mask| mask.len() as u64), Relaxed);
    }
    Some(COUNT.load(Relaxed)).filter(|&count| count > 0).unwrap_or(u64::MAX)
}

fn first() -> CpuLimit {
    let word = FIRST.load(Relaxed);
    if word != 0 || sandbox::is_closed() {
        return CpuLimit::unpack(word);
    }
    let limit = CpuLimit::get();
    // A failed read can look like no limit, so that answer is not kept.
    if !(limit.is_certain || limit.count.is_some() && environment_is_ready()) {
        return limit;
    }
    FIRST
        .compare_exchange(0, limit.pack(), Relaxed, Relaxed)
        .map_or_else(CpuLimit::unpack, |_| limit)
}

/// What a quota, a cpuset, the operator's mask or an override leaves of the CPUs. The program's own
/// mask plays no part.
#[derive(Clone, Copy)]
struct CpuLimit {
    /// `None` if every online CPU of this machine is left.
    count: Option<u32>,
    /// No read failed, and the variables could be read.
    is_certain: bool,
}

impl CpuLimit {
    /// The current limit, as fresh as the processor count.
    fn get() -> Self {
        static LIMIT: CachedLimit = CachedLimit::empty();
        Self::unpack(LIMIT.get(|reader| Self::read(reader).map(Self::pack)))
    }

    fn read(reader: &Reader) -> Result<Self, ReadError> {
        let cpuset = cpuset_size(reader);
        let processors = reader.processors();
        Self::of(reader, processors.as_ref().map_err(|&error| error)?, cpuset)
    }

    /// Out of line, as finding a cgroup takes most of the stack that a wrapper may use.
    #[inline(never)]
    fn of(
        reader: &Reader,
        processors: &Processors,
        cpuset: Result<Option<u64>, ReadError>,
    ) -> Result<Self, ReadError> {
        let limits = processors.reading.limits();
        let is_certain = reader.environment_was_read() && !limits.had_failures() && cpuset.is_ok();
        // A tree under `OSLIMITS_ROOT` often records its cpuset only as the affinity mask. The program
        // cannot narrow that mask, so there it counts.
        let online = reader.is_live().then(|| reader.online_cpus().unwrap_or(limits.host));
        let count = reader.count_unless_overridden(|| {
            let Some(online) = online else { return Ok(processors.detected()) };
            let allowed = cpuset.ok().flatten().unwrap_or(online).min(online);
            Ok(processors.detected_among(allowed.min(operators_count())))
        })?;
        let is_fewer = online.map_or(is_certain || count.bound != Bound::Allowed, |online| {
            u64::from(count.cpus) < online
        });
        Ok(Self {
            count: (is_fewer || count.bound == Bound::Override).then_some(count.cpus),
            is_certain,
        })
    }

    /// As one word, which is not 0 if the limit is certain or has a count.
    fn pack(self) -> u64 {
        u64::from(self.count.unwrap_or(0)) | u64::from(self.is_certain) << 32
    }

    fn unpack(word: u64) -> Self {
        Self { count: Some(word as u32).filter(|&count| count > 0), is_certain: word >> 32 != 0 }
    }
}
