//! When a reader checks which cgroups the process is in.

use super::Reader;
use super::history::{Seen, Sighting};
use super::locations::Belief;
use crate::base::Result;
use crate::cgroup::{Cgroup, Controller};

impl Reader {
    /// Fills in where the process's cgroup is, or if that cannot be found, where it last was.
    pub(super) fn locate(&self, cgroup: &mut Cgroup) -> Result<()> {
        // All other processes share one remembered location, so its mount is always checked.
        self.locate_doubting(cgroup, !self.files.is_own())
    }

    /// Like `locate`, after a sign of change. It checks both the process's cgroup and the mount
    /// again.
    pub(super) fn locate_again(&self, cgroup: &mut Cgroup) -> Result<()> {
        self.seen.set(Seen::Nothing);
        self.locate_doubting(cgroup, true)
    }

    /// Calls `read`. If it finds nothing because the cgroup has been removed, the process must have
    /// moved. So `read` is then called again, and locates the cgroup anew.
    pub(crate) fn unless_moved<T>(
        &self,
        controller: Controller,
        mut read: impl FnMut() -> Option<T>,
    ) -> Option<T> {
        read().or_else(|| {
            self.has_lost(controller).then_some(())?;
            self.seen.set(Seen::Nothing);
            read()
        })
    }

    /// Whether the cgroup's directory is gone. A missing file does not prove that, as many cgroups
    /// lack some files.
    #[inline(never)]
    fn has_lost(&self, controller: Controller) -> bool {
        self.is_query
            && self.files.absences.get() > 0
            && self.cgroup(controller).is_ok_and(|cgroup| !cgroup.is_in_sight())
    }

    /// The process as this reader has seen it, or for a query as it was last seen if that still holds.
    pub(super) fn sighting(&self) -> Option<Sighting> {
        if let Seen::NotYet = self.seen.get() {
            let last =
                self.history().zip(self.asked).and_then(|(it, now)| it.sighting.trusted(now));
            let ours = last.filter(|last| last.process_id == self.files.process().id());
            self.seen.set(ours.map_or(Seen::Nothing, Seen::Sighting));
        }
        match self.seen.get() {
            // Without a fingerprint there is no telling what was seen.
            Seen::Sighting(sighting) if sighting.listing != 0 => Some(sighting),
            Seen::Sighting(_) | Seen::NotYet | Seen::Nothing => None,
        }
    }

    fn locate_doubting(&self, cgroup: &mut Cgroup, doubts_mount: bool) -> Result<()> {
        if self.files.recorder.is_some() {
            // A capture must hold every file that led to the cgroup.
            return cgroup.read_membership().and_then(|_| cgroup.locate());
        }
        let listing = self.sighting().map(|seen| seen.listing);
        match self.locations.find(cgroup, &Belief { now: self.asked, listing, doubts_mount }) {
            Ok(true) => self.add_sighting(cgroup.location.listing),
            Ok(false) => {}
            Err(_) if self.files.is_own() && self.locations.recall(cgroup) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    #[inline(never)]
    fn add_sighting(&self, listing: u64) {
        let process = self.files.process();
        let main_thread_has_exited = process.main_thread_has_exited().into();
        let sighting = Sighting { listing, process_id: process.id(), main_thread_has_exited };
        self.seen.set(Seen::Sighting(sighting));
        if let Some((history, now)) = self.history().zip(self.asked) {
            history.sighting.add(sighting, now);
        }
    }
}
