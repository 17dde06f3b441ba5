//! The process's CPUs.

use super::history::Resource;
use super::{Reader, Reading, Source};
use crate::base::Result;
use crate::cgroup::{Cgroup, Controller, cpu, cpuset};
use crate::job;
use crate::limits::processors::{self as rules, Bound, Count};
use crate::limits::{Limit, Update};
use crate::sys;
use core::ops::Range;

/// The CPU limits at one moment, and what follows from them.
pub struct Processors<'a> {
    reader: &'a Reader,
    /// The limits. Their host figure is the size of the affinity mask.
    pub reading: Reading<'a>,
}

impl Reader {
    /// # Errors
    ///
    /// Only if there is no scratch space to read into. Limits that cannot be read keep their last values.
    pub fn processors(&self) -> Result<Processors<'_>> {
        Ok(Processors { reader: self, reading: self.read_limits(Resource::Processors)? })
    }

    /// Adds the affinity mask and the limits. `cgroup` is `None` if it could not be found.
    #[inline(never)]
    pub(super) fn add_cpu_limits(&self, cgroup: Option<&Cgroup>, update: &mut Update) {
        update.set_host(self.affinity(), || self.files.guessed_affinity().ok());
        self.add_quotas(cgroup, update);
    }

    /// It is slow for another thread to learn whether the main one has exited, so the last sighting
    /// is used for that.
    pub(super) fn affinity(&self) -> Result<u64> {
        let has_exited = self.sighting().map(|seen| seen.main_thread_has_exited != 0);
        self.files
            .affinity(has_exited.unwrap_or_else(|| self.files.process().main_thread_has_exited()))
    }

    /// The tightest quota in millionths of a CPU. The affinity mask is not read for it.
    pub(crate) fn quota(&self) -> Result<Option<u64>> {
        let reading = self.read_limits(Resource::Quotas)?;
        Ok(rules::quota(reading.limits()).map(|quota| quota.value))
    }

    #[inline(never)]
    pub(super) fn add_quotas(&self, cgroup: Option<&Cgroup>, update: &mut Update) {
        if let Some(cgroup) = cgroup {
            cpu::add_limits(cgroup, &self.settings, update);
        }
        if self.settings.limit_cpus_by_cgroup {
            job::add_cpu_limit(sys::job::cpu_rate(), update);
        }
    }

    /// The override, or else what `detect` finds.
    pub fn count_unless_overridden(&self, detect: impl FnOnce() -> Result<Count>) -> Result<Count> {
        let given = |cpus| Ok(Count { cpus, bound: Bound::Override });
        self.settings.processor_count.map_or_else(detect, given)
    }

    /// How many CPUs the process's cpuset has, if there is one and it counts.
    pub fn cpuset_size(&self) -> Result<Option<u64>> {
        if !self.settings.limit_cpus_by_cgroup {
            return Ok(None);
        }
        self.cpuset(&mut |_| ())
    }

    /// Passes each run of CPUs in the process's cpuset to `take`, and counts them, if there is one.
    pub fn cpuset(&self, take: &mut dyn FnMut(Range<u64>)) -> Result<Option<u64>> {
        cpuset::cpus(&self.cgroup(Controller::Cpuset)?, take)
    }
}

impl Processors<'_> {
    /// The count as the query gives it.
    pub fn count(&self) -> Count {
        let detected = self.detected();
        self.reader.count_unless_overridden(|| Ok(detected)).unwrap_or(detected)
    }

    /// The count that there would be without an override.
    pub fn detected(&self) -> Count {
        self.detected_among(self.reading.limits().host)
    }

    /// The same for a process that may run on `allowed` CPUs, whatever its affinity mask says.
    pub fn detected_among(&self, allowed: u64) -> Count {
        rules::detected(allowed, self.reading.limits())
    }

    /// The tightest quota, even if something else sets the count.
    pub fn quota(&self) -> Option<Limit> {
        rules::quota(self.reading.limits())
    }

    /// Where a count comes from.
    pub fn source(&self, count: Count) -> Source {
        match count.bound {
            Bound::Allowed => Source::Affinity,
            Bound::Limit(limit) => Source::of(&self.reading, limit, cpu::QUOTA),
            Bound::Override => Source::Override,
        }
    }
}
