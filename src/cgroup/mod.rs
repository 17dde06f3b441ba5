//! Finding the process's cgroup, and reading each controller's files as plain figures.

mod contents;
mod controller;
mod covering;
pub mod cpu;
pub mod cpuset;
mod figure;
pub mod headroom;
mod io;
mod level;
mod locate;
mod location;
pub mod memory;
mod protection;
mod search;
mod shares;
mod usual_places;

pub use crate::procfs::membership::Version;
pub use contents::Contents;
pub use controller::Controller;
pub use figure::Figure;
pub use level::{Cgroup, Level, PerVersion};
pub use location::{Flag, Location, Membership};

use crate::base::Result;

impl Cgroup<'_> {
    /// Whether the mount starts below the root of a v2 hierarchy, as in a cgroup namespace. On v1
    /// `memory.stat` tells of the limits above it, but on v2 nothing does.
    pub fn hides_ancestors(&self) -> bool {
        // The true root has neither file.
        let files = [PerVersion("", memory::LIMIT.1), PerVersion("", "cgroup.type")];
        self.top().is_some_and(|top| files.into_iter().any(|file| top.has(file) == Ok(true)))
    }

    /// Opens what the queries would need if any level were limited, if descriptors are kept.
    pub(crate) fn keep_open(&self) -> Result<()> {
        use Controller::*;
        use headroom::{KERNEL_USAGE, THROTTLE_LIMIT};
        let files: &[PerVersion] = match self.controller {
            Memory => &[memory::LIMIT, memory::USAGE, memory::STAT, THROTTLE_LIMIT, KERNEL_USAGE],
            Cpu => &[cpu::QUOTA, cpu::PERIOD],
            Cpuacct | Cpuset | Pids | Pressure | Blkio => &[],
        };
        // One file for all levels, then the next, so that the limits are kept first if the table
        // fills.
        files.iter().try_for_each(|&file| {
            let mut paths = self.limitable_levels().filter_map(|level| level.path(file).ok());
            paths.try_for_each(|path| self.files.keep_open(&path))
        })
    }
}
