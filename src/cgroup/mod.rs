//! Finding the process's cgroup, and reading each controller's files.

mod covering;
pub mod cpu;
pub mod cpuset;
mod locate;
pub mod memory;
pub mod pids;
mod search;

use crate::path::{self, Path};
use crate::probe::{Place, Probe};
use crate::procfs::Scanner;
pub use crate::procfs::membership::Version;
use crate::sys::{Error, File, Result, optional};
use bytemuck::{Pod, Zeroable};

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
}

impl Controller {
    /// Every controller that is read.
    pub const ALL: &[Self] =
        &[Self::Memory, Self::Cpu, Self::Cpuacct, Self::Cpuset, Self::Pids, Self::Pressure];

    /// The kernel's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Cpu => "cpu",
            Self::Cpuacct => "cpuacct",
            Self::Cpuset => "cpuset",
            Self::Pids => "pids",
            Self::Pressure => "pressure",
        }
    }
}

/// A file's or a key's name on v1 and on v2. It is empty where that version has none.
#[derive(Clone, Copy)]
pub struct Name(pub &'static str, pub &'static str);

impl Name {
    pub fn on(self, version: Version) -> &'static str {
        match version {
            Version::V1 => self.0,
            Version::V2 => self.1,
        }
    }
}

/// Where the process's cgroup is for one controller. Plain words, so that it can be cached.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Cgroup {
    pub site: Site,
    /// The cgroup's own directory, if `site.levels` is not 0.
    pub directory: Path,
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
pub struct Site {
    /// A hash of the process's line in `/proc/self/cgroup`, which changes when it is moved.
    membership: u64,
    /// The directory's device and inode, which change when it or its mount is replaced.
    identity: [u64; 2],
    /// How many directories are visible, from the cgroup's own up to the mount's top.
    levels: u16,
    /// How many of those, from the cgroup's own, lie behind a symbolic link.
    linked_levels: u16,
    /// 1 or 2, or 0 if the process is in no hierarchy with this controller.
    version: u8,
    read_only: u8,
    /// A search for our pid has failed, and is too dear to repeat.
    searched_in_vain: u8,
    padding: u8,
}

impl Cgroup {
    pub const NONE: Self = Self { site: Site::NONE, directory: Path::EMPTY };

    pub fn version(&self) -> Option<Version> {
        self.site.version()
    }

    /// The level nearest the process that has `file`. On v2 a controller may stop above the leaf.
    pub fn nearest_with<'a>(&'a self, probe: &'a Probe, file: Name) -> Option<Level<'a>> {
        self.levels(probe).find(|level| level.has(file) == Ok(true))
    }

    /// The visible levels, from the process's own cgroup up to the mount's top.
    pub fn levels<'a>(&'a self, probe: &'a Probe) -> Levels<'a> {
        Levels { probe, site: &self.site, index: 0, directory: self.directory.as_bytes() }
    }

    /// The process's own cgroup for 0, its parent for 1, and so on.
    #[inline(never)]
    pub fn level<'a>(&'a self, probe: &'a Probe, index: u32) -> Option<Level<'a>> {
        self.levels(probe).find(|level| level.index == index)
    }

    /// The mount's top.
    pub fn top<'a>(&'a self, probe: &'a Probe) -> Option<Level<'a>> {
        self.level(probe, self.site.visible_levels().checked_sub(1)?)
    }
}

pub struct Levels<'a> {
    probe: &'a Probe,
    site: &'a Site,
    index: u16,
    directory: &'a [u8],
}

impl<'a> Iterator for Levels<'a> {
    type Item = Level<'a>;

    #[inline(never)]
    fn next(&mut self) -> Option<Level<'a>> {
        let Self { probe, site, index, directory } = *self;
        let version = site.version().filter(|_| index < site.levels)?;
        (self.index, self.directory) = (index + 1, path::parent(directory));
        let is_linked = index < site.linked_levels;
        Some(Level { probe, version, index: index.into(), directory, is_linked })
    }
}

impl Site {
    pub const NONE: Self = Self {
        membership: 0,
        identity: [0; 2],
        levels: 0,
        linked_levels: 0,
        version: 0,
        read_only: 0,
        searched_in_vain: 0,
        padding: 0,
    };

    pub fn version(&self) -> Option<Version> {
        [Version::V1, Version::V2].into_iter().find(|&version| version as u8 == self.version)
    }

    pub fn visible_levels(&self) -> u32 {
        self.levels.into()
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only != 0
    }

    /// Stands for the cgroup's path, whichever mount shows it.
    pub fn membership(&self) -> u64 {
        self.membership
    }

    /// Whether a mount that appeared later could show this cgroup.
    pub fn awaits_mount(&self) -> bool {
        self.version != 0 && self.levels == 0 && self.searched_in_vain == 0
    }
}

/// One directory of the hierarchy.
#[derive(Clone, Copy)]
pub struct Level<'a> {
    probe: &'a Probe,
    pub version: Version,
    /// 0 for the process's own cgroup, 1 for its parent, and so on.
    pub index: u32,
    pub directory: &'a [u8],
    is_linked: bool,
}

impl<'a> Level<'a> {
    pub fn place(&self, file: Name) -> Result<Place<'a>> {
        match file.on(self.version) {
            "" => Err(Error::Absent),
            _ if self.is_linked => Err(Error::Garbled),
            name => Ok(Place(self.directory, name)),
        }
    }

    pub fn read<T>(&self, file: Name, parser: impl FnMut(&mut Scanner) -> Result<T>) -> Result<T> {
        self.probe.read(self.place(file)?, parser)
    }

    /// The values of `keys` in a file of `key value` lines.
    pub fn read_keys<const N: usize>(
        &self,
        file: Name,
        keys: [Name; N],
    ) -> Result<[Option<u64>; N]> {
        let keys = keys.map(|key| key.on(self.version));
        self.read(file, |file| crate::procfs::values::keyed(file, keys))
    }

    pub fn has(&self, file: Name) -> Result<bool> {
        optional(self.place(file))?.map_or(Ok(false), |file| self.probe.has(file))
    }

    pub fn open(&self, file: Name) -> Result<File> {
        self.probe.open(self.place(file)?)
    }
}
