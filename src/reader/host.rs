//! The whole machine's figures, whatever the limits and overrides.

use super::{OWN, Reader};
use crate::base::{HostMemory, Result};
use crate::cgroup::{Cgroup, Controller, Flag};
use crate::limits::{memory, processors};
use crate::sys;

/// The whole machine's figures, which is what the operating system would report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Host {
    /// `MemTotal`, in bytes.
    pub physical_memory: u64,
    /// `MemAvailable`, in bytes.
    pub available_memory: u64,
    /// The CPUs that are online.
    pub processor_count: u32,
}

impl Reader {
    /// The machine's memory and CPUs.
    pub fn host(&self) -> Host {
        Host {
            physical_memory: self.host_memory(),
            available_memory: self.host_available_memory(),
            processor_count: self.host_processor_count(),
        }
    }

    pub(crate) fn host_memory(&self) -> u64 {
        self.memory_of_host().map_or(0, |host| host.total)
    }

    /// Like `host_memory`, but cheaper for a query: it skips `/proc/meminfo` if nothing is mounted
    /// on that.
    pub(crate) fn recent_host_memory(&self) -> u64 {
        let cgroup = self.settings.limit_memory_by_cgroup.then(|| self.cgroup(Controller::Memory));
        let total = self.host_total(cgroup.as_ref().and_then(|cgroup| cgroup.as_ref().ok()));
        total.unwrap_or_else(|_| self.host_memory())
    }

    /// The machine's memory. If something covers `/proc/meminfo`, as lxcfs does, that figure may be
    /// a limit, and is read as often as one. The kernel's own seldom changes, and `sysinfo` has it too.
    pub(super) fn host_total(&self, memory_cgroup: Option<&Cgroup>) -> Result<u64> {
        let from_file = || self.files.host_memory().map(|host| host.total);
        if !(self.is_live()
            && memory_cgroup.is_some_and(|it| it.mounts_show(Flag::MeminfoIsTheKernels)))
        {
            return from_file();
        }
        if let Some(total) = OWN.host_total.get(self.asked).filter(|_| self.is_query) {
            return Ok(total);
        }
        let total = sys::host_memory().map_or_else(from_file, |host| Ok(host.total))?;
        OWN.host_total.set(self.asked, total);
        Ok(total)
    }

    pub(crate) fn host_available_memory(&self) -> u64 {
        self.memory_of_host().and_then(|host| memory::left_on_host(host, false)).unwrap_or(0)
    }

    pub(crate) fn host_processor_count(&self) -> u32 {
        processors::whole(self.online_cpus().or_else(|_| self.affinity()).unwrap_or(1))
    }

    /// The machine's swap space in bytes, and how much of it is free.
    pub fn host_swap(&self) -> Result<[u64; 2]> {
        self.files.host_swap()
    }

    /// How many CPUs the machine has online.
    pub fn online_cpus(&self) -> Result<u64> {
        self.files.online_cpus()
    }

    fn memory_of_host(&self) -> Option<HostMemory> {
        self.files.host_memory().ok().or_else(sys::host_memory)
    }
}
