//! The processor query.

use super::tracker::Tracker;
use super::{LIMIT_NANOS, Miss};
use crate::cache::{Fresh, Stamp};
use crate::cgroup::{Cgroup, Controller};
use crate::limits::{Limits, Source, processors};
use crate::log::log;
use crate::probe::Probe;
use crate::sys::{Clock, Result};

pub(super) static TRACKER: Tracker = Tracker::new();
static COUNT: Fresh<LIMIT_NANOS> = Fresh::empty();

/// How many CPUs the process can keep busy, at least 1: the lesser of the online CPUs in the
/// main thread's affinity mask, and the tightest CPU quota rounded up.
#[inline]
pub fn active_processor_count() -> u32 {
    COUNT.get(Stamp::now(Clock::Coarse)).unwrap_or_else(read_count) as u32
}

pub(super) fn forget() {
    TRACKER.forget();
}

#[cold]
#[inline(never)]
fn read_count() -> u64 {
    let (miss, asked) = Miss::begin(Clock::Coarse);
    COUNT.get(asked).unwrap_or_else(|| {
        let (count, source) = match miss.settings.processor_count {
            Some(count) => (count, Source::Override),
            None => {
                let probe = miss.probe();
                with_limits(&miss, &probe, asked, processors::affinity(&probe), |limits| {
                    let (count, binding) = processors::count(limits);
                    (count, Source::of_processors(limits, binding))
                })
            }
        };
        COUNT.set(asked, count.into());
        log!(Debug, "Active processor count is: {count}, from {source}");
        count.into()
    })
}

/// Passes `take` the limits, read afresh.
/// Not inlined, so that its large frame is not on the stack while the affinity is read.
#[inline(never)]
pub(super) fn with_limits<T>(
    miss: &Miss,
    probe: &Probe,
    asked: Option<Stamp>,
    affinity: Result<u64>,
    take: impl FnOnce(&Limits) -> T,
) -> T {
    let (mut cgroup, mut limits) = (Cgroup::NONE, Limits::NONE);
    let found = match miss.settings.limit_cpus_by_cgroup {
        true => TRACKER.follow(probe, Controller::Cpu, asked, &mut cgroup),
        false => Ok(()),
    };
    TRACKER.update(probe, &mut limits, &|limits, last_good| {
        let cgroup = found.map(|()| &cgroup);
        processors::read_limits(limits, probe, cgroup, affinity, &miss.settings, last_good);
    });
    take(&limits)
}
