//! From the process's line in `/proc/self/cgroup` to a directory.
//!
//! Stack is scarce, so the cgroup's one path buffer holds everything in turn: the cgroup's path,
//! then that and the best mount point so far, and last the directory made of both.

use super::search::{self, Outcome};
use super::{Cgroup, Controller, Site, Version, covering};
use crate::cache::fingerprint;
use crate::log::log;
use crate::path::{self, Path};
use crate::probe::{Place, Probe};
use crate::procfs::{Scanner, membership, mountinfo};
use crate::sys::{Error, Result, optional};
use crate::text::Escaped;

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
    /// The levels that it shows, then its line: a later mount is less likely to be covered.
    rank: (usize, usize),
    id: u32,
    route: Route,
    read_only: bool,
}

impl Cgroup {
    /// Reads which cgroup the process is in, and finds its directory.
    pub fn locate(&mut self, probe: &Probe, controller: Controller) -> Result<()> {
        let mut below = (usize::MAX, 0);
        let mut searched_in_vain = false;
        for _ in 0..MAX_CANDIDATES {
            self.read_membership(probe, controller)?;
            let Some(version) = self.version() else { break };
            let path_len = self.directory.len();
            let best = optional(probe.read(probe.mountinfo(), |mounts| {
                let best = best_mount(mounts, version, controller, below, &mut self.directory)?;
                let point = self.directory.slice(path_len..self.directory.len());
                Ok(best.map(|best| (best, covering::is_reachable(mounts, best.id, point))))
            }))?;
            let Some((mount, is_reachable)) = best.flatten() else { break };
            match is_reachable.then(|| self.enter(probe, mount, path_len)) {
                Some(Outcome::Found) => {
                    let (name, directory) = (controller.name(), Escaped(self.directory.as_bytes()));
                    log!(
                        Info,
                        "The {name} controller is on cgroup v{}, at {directory}",
                        version as u8
                    );
                    return self.survey(probe, mount);
                }
                Some(Outcome::NotThere) => searched_in_vain = true,
                Some(Outcome::Unsure) | None => {}
            }
            log!(Debug, "Mount {} does not lead to the process's cgroup", mount.id);
            below = mount.rank;
        }
        log!(Info, "No mount shows the process's {} cgroup", controller.name());
        self.site.searched_in_vain = searched_in_vain.into();
        self.directory.truncate(0);
        Ok(())
    }

    /// Starts afresh from the process's current cgroup, with no directory yet.
    pub fn read_membership(&mut self, probe: &Probe, controller: Controller) -> Result<()> {
        self.site = Site::NONE;
        self.directory.truncate(0);
        let found = optional(probe.read(probe.process_file("cgroup"), |file| {
            membership::find(file, controller.name(), &mut self.directory)
        }))?;
        if let Some(version) = found {
            self.site.version = version as u8;
            self.site.membership = fingerprint(self.directory.as_bytes());
        }
        Ok(())
    }

    /// Whether this directory still stands for the membership that `current` has read.
    pub fn is_still(&self, probe: &Probe, current: &Site) -> Result<bool> {
        let site = &self.site;
        Ok((site.version, site.membership) == (current.version, current.membership)
            && (site.levels == 0 || site.identity == self.identity(probe)?))
    }

    fn identity(&self, probe: &Probe) -> Result<[u64; 2]> {
        let node = optional(probe.node(Place(self.directory.as_bytes(), "")))?;
        Ok(node.map_or([0; 2], |node| node.identity))
    }

    /// Turns the cgroup's path and the mount point after it into the directory.
    fn enter(&mut self, probe: &Probe, mount: Candidate, path_len: usize) -> Outcome {
        let Route { unknown_levels, rest } = mount.route;
        let top_len = self.directory.len() - path_len;
        self.directory.move_end(path_len, 0);
        self.directory.remove(top_len..top_len + rest);
        if path::components(self.directory.as_bytes()).any(|name| matches!(name, b"." | b"..")) {
            Outcome::NotThere
        } else if unknown_levels > 0 {
            search::find_pid(probe, &mut self.directory, top_len, unknown_levels)
        } else {
            Outcome::Found
        }
    }

    /// Fills in the site, once the directory is known.
    fn survey(&mut self, probe: &Probe, mount: Candidate) -> Result<()> {
        self.site.levels = mount.rank.0.try_into().or(Err(Error::PathTooLong))?;
        self.site.read_only = mount.read_only.into();
        // `O_NOFOLLOW` guards only a path's last name, so the directories are checked here, once.
        let (mut identity, mut linked_levels) = ([0; 2], 0);
        for level in self.levels(probe) {
            let Some(node) = optional(probe.node(Place(level.directory, "")))? else { continue };
            if level.index == 0 {
                identity = node.identity;
            }
            if !node.is_directory {
                linked_levels = level.index as u16 + 1;
            }
        }
        (self.site.identity, self.site.linked_levels) = (identity, linked_levels);
        Ok(())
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
            let read_only = mountinfo::hierarchy(mounts, version, controller.name())?.read_only;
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

/// Both paths are relative to our cgroup namespace, and start with `/..` for each level above it.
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
        // What still climbs after the root's end lies outside the mount.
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
