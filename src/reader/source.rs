//! Where an answer came from.

use super::Reading;
use crate::cgroup::{Cgroup, PerVersion, Version, cpu};
use crate::limits::{Kind, Limit};
use core::fmt;

/// Where an answer came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// The machine's own memory.
    Host,
    /// The affinity mask, which a cpuset narrows too.
    Affinity,
    /// An option, a variable or a call.
    Override,
    /// A limit in a visible cgroup.
    Cgroup {
        /// 0 for the process's own cgroup, 1 for its parent, and so on.
        level: u32,
        /// The file that holds the limit.
        file: &'static str,
    },
    /// A v1 limit above the mount, which `hierarchical_memory_limit` in `memory.stat` reveals.
    HiddenAncestor,
    /// A limit of the Windows job object that the process is in.
    Job,
    /// The memory of the NUMA nodes that a cpuset or a memory policy confines the process to.
    Nodes,
}

impl Source {
    /// `file` is the one that holds a level's own limit.
    pub(super) fn of(reading: &Reading, limit: Limit, file: PerVersion) -> Self {
        let version = reading.cgroup().ok().and_then(Cgroup::version).unwrap_or(Version::V2);
        match limit.kind() {
            Kind::Level => Self::Cgroup { level: limit.level, file: file.on(version) },
            Kind::Shares => Self::Cgroup { level: limit.level, file: cpu::SHARES.on(version) },
            Kind::Hidden => Self::HiddenAncestor,
            Kind::Override => Self::Override,
            Kind::Job | Kind::Process => Self::Job,
            Kind::Nodes => Self::Nodes,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Host => f.write_str("the host"),
            Self::Affinity => f.write_str("the affinity mask"),
            Self::Override => f.write_str("an override"),
            Self::Cgroup { level: 0, file } => write!(f, "{file} of its cgroup"),
            Self::Cgroup { level: 1, file } => write!(f, "{file} of the parent cgroup"),
            Self::Cgroup { level, file } => write!(f, "{file} of the cgroup {level} levels up"),
            Self::HiddenAncestor => f.write_str("a hidden ancestor, by memory.stat"),
            Self::Job => f.write_str("the job object"),
            Self::Nodes => f.write_str("the NUMA nodes that it may use"),
        }
    }
}
