//! The processes of a cgroup and of those below it, and the memory that is theirs.

use crate::target::{Stat, ids_in, number};
use std::fs;
use std::path::{Path, PathBuf};

/// The ids of those processes. A process in a hidden PID namespace is listed as 0.
pub fn under(cgroup: &Path) -> Vec<u32> {
    let mut ids = directly_in(cgroup);
    ids.extend(children(cgroup).flat_map(|child| under(&child)));
    ids
}

fn directly_in(cgroup: &Path) -> Vec<u32> {
    ids_in(cgroup.join("cgroup.procs")).unwrap_or_default()
}

fn children(cgroup: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(cgroup).into_iter().flatten().flatten();
    entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.path())
}

/// The process with the most resident memory, other than the tool.
pub fn largest(ids: &[u32]) -> Option<(u32, Stat)> {
    let others = ids.iter().filter(|&&id| id != std::process::id());
    let stats = others.filter_map(|&id| Some((id, Stat::read(format!("/proc/{id}/stat"))?)));
    stats.max_by_key(|(_, stat)| stat.resident_pages)
}

/// What the processes gave back with `MADV_FREE` and have not written since. The cgroup's own figures
/// still count a page as given back after it is written again.
pub fn given_back(ids: &[u32]) -> Option<u64> {
    let of_process = |id| match fs::read_to_string(format!("/proc/{id}/smaps_rollup")) {
        Ok(text) => number(&text, "LazyFree:"),
        Err(error) => {
            let has_ended =
                id != 0 && matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ESRCH));
            has_ended.then_some(0)
        }
    };
    ids.iter().copied().map(of_process).sum()
}

/// The shared memory under `cgroup` that belongs neither to `own` nor to a cgroup with a process. Such
/// memory stays charged to the ancestors of the cgroup that wrote it, even after that is removed.
pub fn left_behind(cgroup: &Path, own: &Path) -> Option<u64> {
    Some(shared_memory(cgroup)?.saturating_sub(of_the_running(cgroup, own)?))
}

/// The shared memory of the cgroups under `cgroup` that have a process. `None` if there are none. One
/// without the memory controller has no figure, and is taken to hold all of its parent's.
fn of_the_running(cgroup: &Path, own: &Path) -> Option<u64> {
    let all = shared_memory(cgroup).unwrap_or(u64::MAX);
    if cgroup == own || !directly_in(cgroup).is_empty() {
        return Some(all);
    }
    let below = children(cgroup).filter_map(|child| of_the_running(&child, own));
    Some(below.reduce(u64::saturating_add)?.min(all))
}

fn shared_memory(cgroup: &Path) -> Option<u64> {
    let stat = fs::read_to_string(cgroup.join("memory.stat")).ok()?;
    number(&stat, "total_shmem ").or(number(&stat, "shmem "))
}
