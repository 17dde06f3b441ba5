//! Finding the process's cgroup, and reading each controller's files as plain figures.

mod contents;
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
pub use figure::Figure;
pub use level::{Level, Levels, PerVersion};
pub use location::{Flag, Location, Membership};

use crate::base::Result;
use crate::procfs::Files;
use crate::sys::Scratch;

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

/// One process's cgroup for one controller. One that no mount shows has no levels.
pub struct Cgroup<'a> {
    pub(crate) files: &'a Files,
    pub(crate) controller: Controller,
    pub(crate) location: Scratch<Location>,
    /// Whether shares can set the count, and so must be reported as it takes them.
    pub(crate) counts_shares: bool,
}

impl<'a> Cgroup<'a> {
    /// One that is still to be [located](Self::locate).
    pub(crate) fn new(files: &'a Files, controller: Controller) -> Result<Self> {
        let mut location = Scratch::<Location>::claim()?;
        location.clear();
        Ok(Self { files, controller, location, counts_shares: false })
    }

    /// That of the hierarchy which the process is in, if any.
    pub fn version(&self) -> Option<Version> {
        self.location.version()
    }

    /// The visible levels, from the process's own cgroup up to the mount's top.
    pub fn levels(&self) -> Levels<'_> {
        Levels::new(self, self.location.levels)
    }

    /// The levels that can have a limit: all but the hierarchy's true root.
    pub fn limitable_levels(&self) -> Levels<'_> {
        Levels::new(self, self.location.levels - u16::from(self.location.has(Flag::TopIsTrueRoot)))
    }

    /// The process's own cgroup for 0, its parent for 1, and so on.
    pub fn level(&self, index: u32) -> Option<Level<'_>> {
        self.levels().find(|level| level.index == index)
    }

    /// The mount's top.
    pub fn top(&self) -> Option<Level<'_>> {
        self.levels().last()
    }

    /// Whether the mount starts below the root of a v2 hierarchy, as in a cgroup namespace. On v1
    /// `memory.stat` tells of the limits above it, but on v2 nothing does.
    pub fn hides_ancestors(&self) -> bool {
        // The true root has neither file.
        let files = [PerVersion("", memory::LIMIT.1), PerVersion("", "cgroup.type")];
        self.top().is_some_and(|top| files.into_iter().any(|file| top.has(file) == Ok(true)))
    }

    /// Whether the mounts were read, and showed this.
    pub(crate) fn mounts_show(&self, flag: Flag) -> bool {
        self.location.is_mounted() && self.location.has(flag)
    }

    /// The level nearest the process that has `file`. On v2 a controller may stop above the leaf.
    pub fn nearest_with(&self, file: PerVersion) -> Option<Level<'_>> {
        self.levels().find(|level| level.has(file) == Ok(true))
    }

    /// Opens what the queries would need if any level were limited, if descriptors are kept.
    pub(crate) fn keep_open(&self) -> Result<()> {
        let files: &[PerVersion] = match self.controller {
            Controller::Memory => {
                use headroom::{KERNEL_USAGE, THROTTLE_LIMIT};
                &[memory::LIMIT, memory::USAGE, memory::STAT, THROTTLE_LIMIT, KERNEL_USAGE]
            }
            Controller::Cpu => &[cpu::QUOTA, cpu::PERIOD],
            Controller::Cpuacct
            | Controller::Cpuset
            | Controller::Pids
            | Controller::Pressure
            | Controller::Blkio => &[],
        };
        // File by file, so that where there is no room for all, the limits come first.
        files.iter().try_for_each(|&file| {
            let mut paths = self.limitable_levels().filter_map(|level| level.path(file).ok());
            paths.try_for_each(|path| self.files.keep_open(&path))
        })
    }
}
