//! Finding our cgroup by its member list, where a cgroup namespace hides the names above it.

use crate::base::path::{self, Path};
use crate::base::{Error, Result};
use crate::procfs::{FilePath, Files, values};
use crate::sys::Scratch;

/// How many hidden levels are searched.
pub const MAX_DEPTH: usize = 64;
/// How many directories are visited before giving up.
const MAX_VISITS: usize = 16384;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Found,
    NotThere,
    /// Not found, but some directories could not be read.
    Unsure,
}

/// Searches `depth` levels below the mount's top for the cgroup that lists our pid. The top is the
/// first `top_len` bytes of `directory`, and the names that are found are inserted there. Only one
/// descriptor is open at a time.
#[inline(never)]
pub fn find_pid(files: &Files, directory: &mut Path, top_len: usize, depth: usize) -> Outcome {
    let (Ok(pid), Ok(mut cursors)) =
        (files.listed_process_id(), Scratch::<[u64; MAX_DEPTH]>::claim())
    else {
        return Outcome::Unsure;
    };
    cursors.fill(0);
    // How many names are inserted, and where they end.
    let (mut entered, mut end) = (0, top_len);
    let mut outcome = Outcome::NotThere;
    for _ in 0..2 * MAX_VISITS {
        let step = match cursors.get_mut(entered).filter(|_| entered < depth) {
            Some(cursor) => enter_next(files, directory, end, cursor),
            None => match has_member(files, directory.as_bytes(), pid) {
                Ok(true) => return Outcome::Found,
                other => other.map(|_| None),
            },
        };
        if let Ok(Some(new_end)) = step {
            (entered, end) = (entered + 1, new_end);
            continue;
        }
        // Another tenant's cgroup may be closed to us, so a failure does not end the search.
        if let Err(Error::Os(_)) = step {
            outcome = Outcome::Unsure;
        }
        if let Some(cursor) = cursors.get_mut(entered) {
            *cursor = 0;
        }
        let Some(shallower) = entered.checked_sub(1) else { break };
        let parent_end = path::parent(directory.slice(0..end)).len();
        directory.remove(parent_end..end);
        (entered, end) = (shallower, parent_end);
    }
    outcome
}

/// A threaded v2 cgroup refuses to list processes. The main thread's id is the pid.
fn has_member(files: &Files, directory: &[u8], pid: u64) -> Result<bool> {
    let lists =
        |name| files.read(&FilePath::new(directory, name), |file| values::lists_pid(file, pid));
    lists("cgroup.procs").or_else(|error| match error {
        Error::Os(_) => lists("cgroup.threads").or(Err(error)),
        Error::Absent | Error::Garbled | Error::PathTooLong => Err(error),
    })
}

/// Takes the next subdirectory of `directory[..end]`, inserts its name at `end`, and returns where
/// that name ends.
#[inline(never)]
pub fn enter_next(
    files: &Files,
    directory: &mut Path,
    end: usize,
    cursor: &mut u64,
) -> Result<Option<usize>> {
    let len = directory.len();
    let listing = files.open(&FilePath::new(directory.slice(0..end), ""))?;
    let appended = listing.next_subdirectory(cursor, |name| {
        directory.extend(b"/".iter().chain(name).copied()).inspect_err(|_| directory.truncate(len))
    })?;
    Ok(appended.transpose()?.map(|()| {
        directory.move_end(len, end);
        end + directory.len() - len
    }))
}
