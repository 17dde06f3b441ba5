//! The whole machine's figures, whatever the limits and overrides.

use super::Reader;
use crate::base::{HostMemory, Result};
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

    pub(crate) fn host_available_memory(&self) -> u64 {
        self.memory_of_host().and_then(|host| memory::left_on_host(host, false)).unwrap_or(0)
    }

    pub(crate) fn host_processor_count(&self) -> u32 {
        processors::whole(self.online_cpus().or_else(|_| self.files.affinity()).unwrap_or(1))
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
