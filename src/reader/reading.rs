//! Reading the limits on one resource: what a query does when its answer has expired.

use super::Reader;
use super::history::Resource;
use crate::base::{Error, Result};
use crate::cgroup::{Cgroup, Controller, headroom};
use crate::limits::{Limits, Update};
use crate::sys::Scratch;

/// How often the limits are read again because the process moved while they were being read.
const MAX_RETRIES: usize = 4;

/// One resource's limits at one moment.
pub struct Reading<'a> {
    /// The new list, and the last good one.
    lists: Scratch<[Limits; 2]>,
    cgroup: Cgroup<'a>,
    found: Result<()>,
}

impl<'a> Reading<'a> {
    /// The limits that are tighter than the host.
    pub fn limits(&self) -> &Limits {
        let [limits, _] = &*self.lists;
        limits
    }

    pub(super) fn limits_mut(&mut self) -> &mut Limits {
        let [limits, _] = &mut *self.lists;
        limits
    }

    /// The cgroup that is level 0 of the limits. It has no levels if the settings made it needless
    /// to find.
    pub fn cgroup(&self) -> Result<&Cgroup<'a>> {
        self.found.map(|()| &self.cgroup)
    }
}

impl Reader {
    /// Locates the cgroup, reads its limits, checks that it is still the process's, and remembers them.
    pub(super) fn read_limits(&self, resource: Resource) -> Result<Reading<'_>> {
        let settings = &self.settings;
        let (controller, heeds_cgroup) = match resource {
            Resource::Memory | Resource::Throttles => {
                (Controller::Memory, settings.limit_memory_by_cgroup)
            }
            Resource::Processors | Resource::Quotas => {
                (Controller::Cpu, settings.limit_cpus_by_cgroup)
            }
        };
        // An override of memory is paired with the cgroup's usage.
        let needs_cgroup =
            heeds_cgroup || resource == Resource::Memory && settings.memory_limit.is_some();
        let cgroup = Cgroup::new(&self.files, controller)?;
        let mut reading = Reading { lists: Scratch::claim()?, cgroup, found: Ok(()) };
        let Reading { lists, cgroup, found } = &mut reading;
        let [limits, last_good] = &mut **lists;

        // Recall the last good limits. For a query, recent ones will do.
        last_good.clear();
        let history = self.history().and_then(|history| history.limits(resource, heeds_cgroup));
        let known = history.and_then(|history| history.load(last_good));
        if self.is_query
            && let Some(then) =
                history.zip(known).and_then(|(it, known)| it.read_recently(known, self.asked))
            && (!needs_cgroup || self.locations.recall(cgroup))
            && cgroup.location.scope == last_good.scope
        {
            limits.copy_from(last_good);
            self.limits_were_read.set(Some(then));
            return Ok(reading);
        }

        // Locate.
        if needs_cgroup {
            *found = self.locate(cgroup);
        }
        for retries in 0.. {
            // Read. Whatever fails keeps its last good value.
            let scope = found.map(|()| cgroup.location.scope);
            let (update, located) =
                (&mut Update::start(limits, last_good, scope), found.ok().map(|()| &*cgroup));
            let absences = self.files.absences.get();
            match resource {
                Resource::Memory => self.add_memory_limits(located, update),
                Resource::Throttles => headroom::add_throttle_limits(located, update),
                Resource::Processors => self.add_cpu_limits(located, update),
                Resource::Quotas => self.add_quotas(located, update),
            }
            update.set_absences(self.files.absences.get().wrapping_sub(absences));

            // Check again. The files of a cgroup that the process has left may be gone, and would
            // read as "no limit". So a change counts only if it is still in the same cgroup.
            let may_have_moved = needs_cgroup && found.is_ok() && self.files.recorder.is_none();
            let has_changed = known.map_or(!limits.is_complete(), |it| it != limits.fingerprint());
            if !(may_have_moved && has_changed) {
                break;
            }
            *found = self.locate_again(cgroup);
            if found.is_err() || Ok(cgroup.location.scope) == scope {
                break;
            }
            if retries == MAX_RETRIES {
                *found = Err(Error::Os(libc::EAGAIN));
            }
        }

        // Remember.
        if let Some(history) = history.filter(|_| self.may_write_history) {
            history.store(limits, known, self.asked);
        }
        Ok(reading)
    }
}
