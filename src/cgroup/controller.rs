//! The controllers that are read.

use crate::base::listed_enum;

listed_enum! {
    /// A cgroup controller. On v1 each may be in a hierarchy of its own.
    #[non_exhaustive]
    pub enum Controller {
        /// Memory limits and usage.
        Memory => "memory",
        /// CPU quota, weight and throttling.
        Cpu => "cpu",
        /// CPU time. On v2 that is part of every cgroup.
        Cpuacct => "cpuacct",
        /// The CPUs and memory nodes allowed.
        Cpuset => "cpuset",
        /// The number of tasks.
        Pids => "pids",
        /// Pressure figures. They are no controller, but part of every v2 cgroup.
        Pressure => "pressure",
        /// Reads and writes of block devices. v2 calls it `io`.
        Blkio => "blkio",
    }
    /// The kernel's name for it.
    pub fn name(self) -> &'static str;
}
