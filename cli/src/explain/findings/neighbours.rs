//! Memory that other cgroups hold under a limit which they share with the process.

use super::{Facts, Finding, Level, found};
use crate::explain::levels::{self, tightest_memory_level};
use oslimits::internal::text::Size;

/// Sizes are in bytes.
struct Crowding<'a> {
    level: &'a Level,
    limit: u64,
    /// What is held there outside the process's own cgroup.
    theirs: u64,
    /// The part of `theirs` that may be unmapped shared memory, such as files in tmpfs.
    files: u64,
    /// The part of `files` that was left by processes which have ended, if that is known.
    left_behind: Option<u64>,
}

/// Sharing a limit is no trouble until it is nearly used, or leaves less than the process's own.
fn crowding(facts: &Facts) -> Option<Crowding<'_>> {
    let level = tightest_memory_level(&facts.memory)?;
    let below = facts.memory.get(..level.index as usize)?;
    let own = levels::own(below)?;
    let theirs = level.memory.held()?.saturating_sub(own.memory.held()?);
    let limit = level.memory.limit.known().filter(|&limit| theirs >= limit / 10)?;
    (level.memory.left()? < limit / 5 || facts.snapshot().physical_memory < limit).then_some(())?;
    let files = level.memory.contents.unmapped().saturating_sub(own.memory.contents.unmapped());
    // A pod's limit is the sum of its containers', so if the two are equal it has only this container.
    let is_alone = level.is_pod() && own.memory.limit == level.memory.limit;
    let left_behind = facts.survey.left_behind.or(is_alone.then_some(files));
    Some(Crowding { level, limit, theirs, files, left_behind: left_behind.map(|it| it.min(files)) })
}

pub fn left_behind(facts: &Facts) -> Option<Finding> {
    let Crowding { level, limit, theirs, left_behind, .. } = crowding(facts)?;
    found(
        "files_left_in_memory",
        Some(level),
        format!(
            "{} of tmpfs files or shared memory, left by a container that has ended, still count against the {} limit on {}.",
            Size(left_behind.filter(|&bytes| bytes > theirs / 2)?),
            Size(limit),
            level.directory
        ),
        "A restart does not free them. Delete them (in /dev/shm or an emptyDir in memory, or segments that `ipcs -m` lists), or delete the pod.",
    )
}

pub fn siblings(facts: &Facts) -> Option<Finding> {
    let crowding = crowding(facts).filter(|_| left_behind(facts).is_none())?;
    let Crowding { level, limit, theirs, files, left_behind } = crowding;
    let held = format!("{} of the {} limit on {}", Size(theirs), Size(limit), level.directory);
    let remedy = "that shared limit, or give each cgroup under it a limit so that they add up.";
    let (problem, advice) = if left_behind.is_none() && files > theirs / 2 {
        (
            format!(
                "{held} is not its own, and is mostly tmpfs files or shared memory: a sibling's, or left by one that has ended."
            ),
            format!(
                "If no cgroup under it shows that much shmem in memory.stat, delete the files. Otherwise raise {remedy}"
            ),
        )
    } else {
        (
            format!("a sibling is using the headroom: other cgroups hold {held}."),
            format!("Raise {remedy}"),
        )
    };
    found("sibling", Some(level), problem, advice)
}
