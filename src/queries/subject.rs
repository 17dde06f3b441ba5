//! A process under inspection: the same readings as the queries', never from the cache.

use super::memory::{self, Reading};
use super::{Miss, processors};
use crate::cgroup::{Cgroup, Controller};
use crate::limits::{self, Limits};
use crate::options::{self, Settings};
use crate::probe::{Probe, Recorder};
use crate::sys::{Clock, Thread};

pub struct Subject {
    pub probe: Probe,
    // Last, so that `errno` is put back after the probe's root is closed.
    miss: Miss,
}

impl Subject {
    /// The calling process, unless `pid` names another.
    pub fn new(pid: Option<u32>, recorder: Option<&'static dyn Recorder>) -> Self {
        let (miss, _) = Miss::begin(Clock::Coarse);
        let mut probe = pid
            .map_or_else(|| miss.probe(), |pid| Probe::new(options::open_root(), Thread::Of(pid)));
        probe.recorder = recorder;
        Self { probe, miss }
    }

    pub fn settings(&self) -> &Settings {
        &self.miss.settings
    }

    pub fn with_memory<T>(&self, take: impl FnOnce(Reading) -> T) -> T {
        memory::with_limits(&self.miss, &self.probe, None, take)
    }

    pub fn with_processors<T>(&self, take: impl FnOnce(&Limits) -> T) -> T {
        let affinity = limits::processors::affinity(&self.probe);
        processors::with_limits(&self.miss, &self.probe, None, affinity, take)
    }

    /// A cgroup that cannot be found has no version and no levels.
    /// Not inlined, so that only one cgroup is on the stack at a time.
    #[inline(never)]
    pub fn with_cgroup<T>(&self, controller: Controller, take: impl FnOnce(&Cgroup) -> T) -> T {
        let mut cgroup = Cgroup::NONE;
        self.find(controller, &mut cgroup);
        take(&cgroup)
    }

    /// Passes `take` a cgroup whose directory is only its path, as `/proc/self/cgroup` gives it.
    #[inline(never)]
    pub fn with_membership<T>(
        &self,
        controller: Controller,
        take: impl FnOnce(&Cgroup) -> T,
    ) -> Option<T> {
        let mut cgroup = Cgroup::NONE;
        cgroup.read_membership(&self.probe, controller).ok()?;
        cgroup.version().map(|_| take(&cgroup))
    }

    fn find(&self, controller: Controller, cgroup: &mut Cgroup) {
        let found = match controller {
            Controller::Memory => memory::TRACKER.follow(&self.probe, controller, None, cgroup),
            Controller::Cpu => processors::TRACKER.follow(&self.probe, controller, None, cgroup),
            _ => cgroup.locate(&self.probe, controller),
        };
        if found.is_err() {
            cgroup.site = crate::cgroup::Site::NONE;
        }
    }
}
