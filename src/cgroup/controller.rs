//! The controllers that are read.

/// A cgroup controller. On v1 each may be in a hierarchy of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Controller {
    /// Memory limits and usage.
    Memory,
    /// CPU quota, weight and throttling.
    Cpu,
    /// CPU time. On v2 that is part of every cgroup.
    Cpuacct,
    /// The CPUs and memory nodes allowed.
    Cpuset,
    /// The number of tasks.
    Pids,
    /// Pressure figures. They are no controller, but part of every v2 cgroup.
    Pressure,
    /// Reads and writes of block devices. v2 calls it `io`.
    Blkio,
}

impl Controller {
    /// Every controller that is read.
    pub const ALL: &[Self] = &[
        Self::Memory,
        Self::Cpu,
        Self::Cpuacct,
        Self::Cpuset,
        Self::Pids,
        Self::Pressure,
        Self::Blkio,
    ];

    /// The kernel's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Cpu => "cpu",
            Self::Cpuacct => "cpuacct",
            Self::Cpuset => "cpuset",
            Self::Pids => "pids",
            Self::Pressure => "pressure",
            Self::Blkio => "blkio",
        }
    }
}
