//! The rules that turn the kernel's files into the three answers. Nothing here is cached:
//! each rule is handed what was known before, to fall back on when a read fails.

mod list;
pub mod memory;
pub mod processors;
mod source;

pub use list::{Kind, Limit, Limits};
pub use source::Source;

use crate::probe::Probe;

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

impl Host {
    pub(crate) fn read(probe: &Probe) -> Self {
        let memory = memory::host(probe).ok().or_else(crate::sys::host_memory);
        let online = processors::online(probe).or_else(|_| processors::affinity(probe));
        Self {
            physical_memory: memory.map_or(0, |memory| memory.total),
            available_memory: memory.map_or(0, |memory| memory.available),
            processor_count: processors::as_count(online.unwrap_or(1)),
        }
    }
}
