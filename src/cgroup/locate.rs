//! From the process's line in `/proc/self/cgroup` to a directory.
//!
//! To save space, one path buffer serves every step. It first holds the cgroup's path, then that
//! followed by the best mount point so far, and at last the directory made of both.

use super::location::Membership;
use super::search::{self, Outcome};
use super::{Cgroup, Controller, Flag, Level, PerVersion, Version, covering, memory};
use crate::base::path::{self, Path};
use crate::base::text::Escaped;
use crate::base::{Error, Result, combine, fingerprint, optional};
use crate::log::log;
use crate::procfs::{FilePath, MEMINFO, Scanner, membership, mountinfo};
use crate::sys::Node;

/// How many mounts are tried, best first. Each costs two passes over mountinfo.
const MAX_CANDIDATES: usize = 8;

/// How a mount's root leads to the process's cgroup.
#[derive(Clone, Copy)]
struct Route {
    /// Directories under the mount's top whose names the cgroup namespace hides.
    unknown_levels: usize,
    /// Where the part of the cgroup's path that follows them starts.
    rest: usize,
}

#[derive(Clone, Copy)]
struct Candidate {
    /// How many levels it shows, then its line number, as a later mount is less likely to be
    /// covered.
    rank: (usize, usize),
    id: u32,
    route: Route,
    read_only: bool,
}

/// Which file could not be read.
enum Failure {
    Membership(Error),
    Mountinfo(Error),
}

impl Cgroup<'_> {
    /// Finds the directory of the cgroup whose path [has just been read](Self::read_membership).
    pub(crate) fn locate(&mut self) -> Result<()> {
        let by_mount = self.find_mount();
        let is_found = match by_mount {
            Ok(true) => true,
            Ok(false) => self.find_lone_limit()?,
            Err(Failure::Mountinfo(error)) if !error.is_shortage() => {
                let is_found = self.find_in_usual_place()?;
                if !is_found && error != Error::Absent {
                    return Err(error);
                }
                is_found
            }
            Err(Failure::Mountinfo(error) | Failure::Membership(error)) => return Err(error),
        };
        if is_found {
            return self.survey();
        }
        log!(Info, "No mount shows the process's {} cgroup", self.controller.name());
        self.location.directory.clear();
        self.location.set_identity(0);
        Ok(())
    }

    /// Tries the mounts, best first, and tells whether one leads to the cgroup.
    fn find_mount(&mut self) -> core::result::Result<bool, Failure> {
        let mut below = (usize::MAX, 0);
        let mut searched_in_vain = false;
        for tried in 0..MAX_CANDIDATES {
            if tried > 0 {
                self.read_membership().map_err(Failure::Membership)?;
            }
            let Some(version) = self.location.membership.version() else { break };
            let path_len = self.location.directory.len();
            let chosen = self.choose_mount(version, below).map_err(Failure::Mountinfo)?;
            let Some((mount, is_reachable)) = chosen else { break };
            match is_reachable.then(|| self.enter(mount.route, path_len)) {
                Some(Outcome::Found) => {
                    // Each level takes two bytes of a path, so the count fits.
                    self.location.levels = mount.rank.0 as u16;
                    self.location.set(Flag::ReadOnly, mount.read_only);
                    return Ok(true);
                }
                Some(Outcome::NotThere) => searched_in_vain = true,
                Some(Outcome::Unsure) | None => {}
            }
            log!(Debug, "Mount {} does not lead to the process's cgroup", mount.id);
            below = mount.rank;
        }
        self.location.set(Flag::SearchedInVain, searched_in_vain);
        Ok(false)
    }

    /// Forgets the location, and reads the process's current cgroup. The cgroup's path is left in
    /// `directory`.
    pub(crate) fn read_membership(&mut self) -> Result<Membership> {
        self.location.clear();
        self.reread_membership().map(|_| self.location.membership)
    }

    /// Like `read_membership`, but keeps the location if the file has not changed. Returns true if
    /// so.
    pub(crate) fn reread_membership(&mut self) -> Result<bool> {
        let (files, location) = (self.files, &mut *self.location);
        let is_unchanged = optional(files.read(&files.of_process("cgroup"), |file| {
            let listing = file.first_piece().map_or(0, fingerprint);
            if listing != 0 && listing == location.listing {
                return Ok(true);
            }
            location.clear();
            let path = &mut location.directory;
            let id =
                optional(membership::find(file, self.controller.name(), files.is_live(), path))?;
            if let Some(hierarchy) = id.map(|id| id.saturating_add(1)) {
                location.membership = Membership { hierarchy, path: fingerprint(path.as_bytes()) };
            }
            location.listing = listing;
            Ok(false)
        }))?;
        if is_unchanged.is_none() {
            location.clear();
        }
        Ok(is_unchanged == Some(true))
    }

    /// The best mount ranked under `below`, and whether its path leads to it.
    #[inline(never)]
    fn choose_mount(
        &mut self,
        version: Version,
        below: (usize, usize),
    ) -> Result<Option<(Candidate, bool)>> {
        let (files, location) = (self.files, &mut *self.location);
        let path_len = location.directory.len();
        files.read_mounts(|mounts| {
            let path = &mut location.directory;
            let Some(best) = best_mount(mounts, version, self.controller, below, path)? else {
                return Ok(None);
            };
            let findings = covering::examine(mounts, best.id, path.slice(path_len..path.len()))?;
            location.set(Flag::MeminfoIsCovered, findings.meminfo_is_covered);
            location.set(Flag::MeminfoIsTheKernels, !findings.meminfo_is_covered);
            Ok(Some((best, findings.is_reachable)))
        })
    }

    /// Turns the cgroup's path and the mount point after it into the directory.
    fn enter(&mut self, Route { unknown_levels, rest }: Route, path_len: usize) -> Outcome {
        let directory = &mut self.location.directory;
        let top_len = directory.len() - path_len;
        directory.move_end(path_len, 0);
        directory.remove(top_len..top_len + rest);
        if path::has_dots(directory.as_bytes()) {
            Outcome::NotThere
        } else if unknown_levels > 0 {
            search::find_pid(self.files, directory, top_len, unknown_levels)
        } else {
            Outcome::Found
        }
    }

    /// Fills in the rest of the location, once the directory is known.
    #[inline(never)]
    fn survey(&mut self) -> Result<()> {
        let (name, directory) =
            (self.controller.name(), Escaped(self.location.directory.as_bytes()));
        let version = self.version().map_or(0, |version| version as u8);
        log!(Info, "The {name} controller is on cgroup v{version}, at {directory}");
        // `O_NOFOLLOW` guards only a path's last name, so the directories are checked here, once.
        let (mut identity, mut linked_levels, mut top_inode) = (0, 0, None);
        for level in self.levels() {
            let node = optional(self.files.node(&FilePath::new(level.directory, "")))?;
            if level.index == 0 {
                identity = self.identity_given(node)?;
            }
            if node.is_some_and(|node| !node.is_directory) {
                linked_levels = level.index as u16 + 1;
            }
            top_inode = node.map(|node| node.inode);
        }
        self.location.set_identity(identity);
        self.location.linked_levels = linked_levels;
        let top = self.top().filter(|_| linked_levels < self.location.levels);
        let top_is_true_root = top.map_or(Ok(false), |top| is_true_root(&top, top_inode))?;
        self.location.set(Flag::TopIsTrueRoot, top_is_true_root);
        Ok(())
    }

    /// Whether the directory is still the one that was found.
    pub(crate) fn is_unreplaced(&self) -> Result<bool> {
        Ok(self.identity_given(optional(self.node())?)? == self.location.identity)
    }

    pub(super) fn expect_unreplaced(&self) -> Result<()> {
        if self.is_unreplaced()? { Ok(()) } else { Err(Error::Os(libc::ENODEV)) }
    }

    /// Whether the directory still exists at its path. It does not after its removal, or after a
    /// `chroot`.
    pub(crate) fn is_in_sight(&self) -> bool {
        !matches!(optional(self.node()), Ok(None))
    }

    pub(super) fn node(&self) -> Result<Node> {
        self.files.node(&FilePath::new(self.location.directory.as_bytes(), ""))
    }

    fn identity_given(&self, directory: Option<Node>) -> Result<u64> {
        let Some(directory) = directory else { return Ok(0) };
        // A new mount on `/proc/meminfo` changes its device, and so makes us read mountinfo again.
        let meminfo =
            if self.files.is_live() { optional(self.files.node(&MEMINFO))? } else { None };
        Ok(combine([directory.device, directory.inode, meminfo.map_or(0, |node| node.device)]))
    }
}

/// Whether `top` is the root of the whole hierarchy. On v1 only that has a `release_agent` file. On
/// v2 it has inode 1 and no usage file.
fn is_true_root(top: &Level, inode: Option<u64>) -> Result<bool> {
    match top.version {
        Version::V1 => top.has(PerVersion("release_agent", "")),
        // A plain file that states a limit lies in another file system, whose root may have inode 1
        // too.
        Version::V2 if top.cgroup.location.is_assumed() && top.has(top.cgroup.limit_file())? => {
            Ok(false)
        }
        Version::V2 => {
            Ok(top.cgroup.files.is_live() && inode == Some(1) && !top.has(memory::USAGE)?)
        }
    }
}

/// The best mount ranked under `below`. Its mount point is appended to the cgroup's `path`.
fn best_mount(
    mounts: &mut Scanner,
    version: Version,
    controller: Controller,
    below: (usize, usize),
    path: &mut Path,
) -> Result<Option<Candidate>> {
    let path_len = path.len();
    let mut best = Err(Error::Garbled);
    for line in 0.. {
        if mounts.at_end() {
            break;
        }
        let kept = path.len();
        let found = mountinfo::ids(mounts).and_then(|ids| {
            let route = mountinfo::path(mounts, |root| route(root, path.slice(0..path_len)))?;
            if matches!(best, Err(Error::Garbled)) {
                best = Ok(None);
            }
            let route = route?;
            let named_levels = path::components(path.slice(route.rest..path_len)).count();
            let rank = (1 + route.unknown_levels + named_levels, line);
            if rank >= below
                || matches!(best, Ok(Some(Candidate { rank: held, .. })) if held > rank)
            {
                return None;
            }
            let fits = mountinfo::path(mounts, |point| path.extend(point))?;
            let read_only = mountinfo::hierarchy(mounts, version, controller.name())?;
            Some(fits.map(|()| Candidate { rank, id: ids.id, route, read_only }))
        });
        if let Some(Ok(candidate)) = found {
            path.remove(path_len..kept);
            best = Ok(Some(candidate));
        } else {
            path.truncate(kept);
            if let (Some(Err(error)), Ok(None)) = (found, best) {
                best = Err(error);
            }
        }
        mounts.skip_line();
    }
    best
}

/// How to get from a mount's `root` to the `cgroup`, if that lies under it. Both paths are relative
/// to our cgroup namespace, and start with `/..` for each level above it.
fn route(root: impl Iterator<Item = u8>, cgroup: &[u8]) -> Option<Route> {
    let (mut root_len, mut only_climbs) = (0, true);
    let mut root = root.zip(b"/..".iter().cycle()).map(|(byte, &climb)| {
        root_len += 1;
        only_climbs &= byte == climb;
        byte
    });
    let covered = path::covered_by(cgroup, root.by_ref());
    let climbs = path::components(cgroup).take_while(|&name| name == b"..").count();
    if let Some(rest) = covered {
        // If `/..` remains after the root, the cgroup lies outside the mount.
        return (rest >= climbs * 3).then_some(Route { unknown_levels: 0, rest });
    }
    root.take(3 * search::MAX_DEPTH + 1).for_each(drop);
    let unknown_levels = (root_len / 3usize).checked_sub(climbs)?;
    (only_climbs && root_len % 3 == 0 && (1..=search::MAX_DEPTH).contains(&unknown_levels))
        .then_some(Route { unknown_levels, rest: climbs * 3 })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_root_holds_only_what_lies_under_it() {
        for (root, cgroup, expected) in [
            ("/", "", Some((0, ""))),
            ("/", "/a/b", Some((0, "/a/b"))),
            ("/a", "/a/b", Some((0, "/b"))),
            ("/a", "/ab", None),
            ("/a/b", "/a", None),
            ("/", "/../a", None),
            ("/..", "/../../a", None),
            ("/../..", "/../../a", Some((0, "/a"))),
            ("/../a", "/../a/b", Some((0, "/b"))),
            ("/../..", "", Some((2, ""))),
            ("/../..", "/a", Some((2, "/a"))),
            ("/../../..", "/../a", Some((2, "/a"))),
            ("/../../a", "/b", None),
            ("/..a", "", None),
        ] {
            let route = super::route(root.bytes(), cgroup.as_bytes());
            let route = route.map(|route| (route.unknown_levels, &cgroup[route.rest..]));
            assert_eq!(route, expected, "{cgroup} under {root}");
        }
    }
}
