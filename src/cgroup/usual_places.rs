//! Looking under `/sys/fs/cgroup` when mountinfo cannot be read, or names no mount of the cgroup.

use super::{Cgroup, Controller, Flag, PerVersion, Version, cpu, memory};
use crate::base::{Result, if_readable, path};
use crate::procfs::FilePath;

const TOP: &str = "/sys/fs/cgroup";

impl Cgroup<'_> {
    /// For when mountinfo cannot be read. Tells whether the cgroup's path exists under the usual mount
    /// point, or else that point shows a container's own limit, and if so makes that the directory.
    #[cold]
    #[inline(never)]
    pub(super) fn find_in_usual_place(&mut self) -> Result<bool> {
        for (version, name) in self.places() {
            if self.read_membership()?.version() != Some(version) {
                continue;
            }
            let cgroup = self.location.directory.as_bytes();
            // The process is outside its cgroup namespace, whose root is what the mount shows.
            if path::has_dots(cgroup) {
                return Ok(false);
            }
            let levels = 1 + path::components(cgroup).count();
            self.put_under(version, name)?;
            if if_readable(self.node())?.is_some_and(|node| node.is_directory) {
                return Ok(self.assume(version, levels));
            }
        }
        self.find_lone_limit()
    }

    /// Some platforms mount no cgroup, and state their limit in a plain file where a container's
    /// own would be. Tells whether there is one, and if so makes its directory the only level.
    #[cold]
    #[inline(never)]
    pub(super) fn find_lone_limit(&mut self) -> Result<bool> {
        for (version, name) in self.places() {
            self.location.directory.clear();
            self.put_under(version, name)?;
            let (directory, limit) =
                (self.location.directory.as_bytes(), self.limit_file().on(version));
            // In a cgroup mount, the file would be the limit of a cgroup that we are not in.
            if !limit.is_empty()
                && if_readable(self.files.has(&FilePath::new(directory, limit)))? == Some(true)
                && !self.files.way_to(directory)?.crosses_a_cgroup
            {
                return Ok(self.assume(version, 1));
            }
        }
        Ok(false)
    }

    /// The file that the queries take this controller's limit from, if there is one.
    pub(super) fn limit_file(&self) -> PerVersion {
        use Controller::*;
        match self.controller {
            Memory => memory::LIMIT,
            Cpu => cpu::QUOTA,
            Cpuacct | Cpuset | Pids | Pressure | Blkio => PerVersion("", ""),
        }
    }

    /// Each version's usual directory under [`TOP`]. Where two controllers share one, their own
    /// names are symbolic links, which we do not follow.
    fn places(&self) -> impl Iterator<Item = (Version, &'static str)> + use<> {
        let may_share = matches!(self.controller, Controller::Cpu | Controller::Cpuacct);
        let places = [
            (Version::V1, "cpu,cpuacct"),
            (Version::V1, self.controller.name()),
            (Version::V2, ""),
        ];
        places.into_iter().skip((!may_share).into())
    }

    /// Puts the usual mount point in front of the directory.
    fn put_under(&mut self, version: Version, name: &str) -> Result<()> {
        let directory = &mut self.location.directory;
        let (len, slash) = (directory.len(), if version == Version::V1 { "/" } else { "" });
        [TOP, slash, name].iter().try_for_each(|part| directory.append(part.as_bytes()))?;
        directory.move_end(len, 0);
        Ok(())
    }

    fn assume(&mut self, version: Version, levels: usize) -> bool {
        self.location.levels = levels as u16;
        self.location.set(Flag::AssumedV1, version == Version::V1);
        self.location.set(Flag::AssumedV2, version == Version::V2);
        true
    }
}
