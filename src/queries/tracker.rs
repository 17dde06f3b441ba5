//! What is remembered about one controller between refreshes. A probe that looks at another
//! process, or records, passes it by.

use crate::cache::{Fresh, Record, Stamp, words};
use crate::cgroup::{Cgroup, Controller, Site};
use crate::limits::Limits;
use crate::probe::Probe;
use crate::sys::Result;

/// How long "no mount shows the cgroup" is believed. Mountinfo is too dear to read more often.
const UNMOUNTED_NANOS: u64 = 1_000_000_000;

const CGROUP_HEAD_WORDS: usize = words::<Site>() + 1;

pub struct Tracker {
    located: Fresh<UNMOUNTED_NANOS>,
    last_good: Record<{ words::<Limits>() }>,
    cgroup: Record<{ words::<Cgroup>() }>,
}

impl Tracker {
    pub const fn new() -> Self {
        Self { located: Fresh::empty(), last_good: Record::empty(), cgroup: Record::empty() }
    }

    pub fn forget(&self) {
        self.cgroup.clear();
        self.last_good.clear();
    }

    pub fn load_cgroup(&self, cgroup: &mut Cgroup) -> bool {
        self.cgroup.load_start::<_, CGROUP_HEAD_WORDS>(cgroup, |cgroup| cgroup.directory.spare())
    }

    pub fn load_limits(&self, limits: &mut Limits) -> bool {
        self.last_good.load_start::<_, { Limits::HEAD_WORDS }>(limits, Limits::spare)
    }

    /// Leaves the process's current cgroup in `cgroup`, or after a failure its last known one.
    #[inline(never)]
    pub fn follow(
        &self,
        probe: &Probe,
        controller: Controller,
        now: Option<Stamp>,
        cgroup: &mut Cgroup,
    ) -> Result<()> {
        if !probe.is_plain() {
            return cgroup.locate(probe, controller);
        }
        let outcome = self.is_unmoved(probe, controller, cgroup).and_then(|is_unmoved| {
            if !is_unmoved || cgroup.site.awaits_mount() && self.located.get(now).is_none() {
                cgroup.locate(probe, controller)?;
                self.cgroup.store_start(cgroup, cgroup.directory.spare());
                self.located.set(now, 0);
            }
            Ok(())
        });
        outcome.or_else(|error| if self.load_cgroup(cgroup) { Ok(()) } else { Err(error) })
    }

    fn is_unmoved(
        &self,
        probe: &Probe,
        controller: Controller,
        cgroup: &mut Cgroup,
    ) -> Result<bool> {
        if self.cgroup.is_empty() {
            return Ok(false);
        }
        cgroup.read_membership(probe, controller)?;
        let current = cgroup.site;
        Ok(self.load_cgroup(cgroup) && cgroup.is_still(probe, &current)?)
    }

    /// Has `read` fill `limits`, given the last good ones, and tells whether they changed.
    #[inline(never)]
    pub fn update(
        &self,
        probe: &Probe,
        limits: &mut Limits,
        read: &dyn Fn(&mut Limits, &Limits),
    ) -> bool {
        let mut last_good = Limits::NONE;
        let is_known = probe.is_plain() && self.load_limits(&mut last_good);
        read(limits, if is_known { &last_good } else { &Limits::NONE });
        if !probe.is_plain() {
            return false;
        }
        let changed = !is_known || limits.fingerprint() != last_good.fingerprint();
        // Written only on a change, so that it stays readable while every read is failing.
        // And one who could not read it must not replace it with a guess.
        if changed && (is_known || !limits.had_failures() || self.last_good.is_empty()) {
            self.last_good.store_start(limits, limits.spare());
        }
        changed
    }
}
