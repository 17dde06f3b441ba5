//! `/proc/PID/cgroup`: one line for each hierarchy.
//!
//! ```text
//! 4:cpu,cpuacct:/kubepods/pod1:cri-containerd:5f2c
//! 0::/system.slice/x\x2dy.service
//! ```
//!
//! The path is not escaped, and runs to the end of the line.

use super::{Scanner, Stops};
use crate::base::path::Path;
use crate::base::{Error, Result};

/// The two kinds of cgroup hierarchy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// A hierarchy for each group of controllers.
    V1 = 1,
    /// The unified hierarchy.
    V2 = 2,
}

/// The id that the file gives the v2 hierarchy.
pub const UNIFIED: u64 = 0;

/// Finds the v1 hierarchy that has `controller`, or else v2, and returns its id. Writes the
/// process's cgroup in it to `path`, without a final slash.
///
/// The kernel prints v2's line last, so if `is_in_kernel_order`, stopping there saves a read.
pub fn find(
    file: &mut Scanner,
    controller: &str,
    is_in_kernel_order: bool,
    path: &mut Path,
) -> Result<u64> {
    let mut found = Err(Error::Garbled);
    while !file.at_end() {
        match hierarchy(file, controller) {
            Some(Some(id)) => {
                found = read_path(file, path).map(|()| id);
                if id != UNIFIED || is_in_kernel_order {
                    break;
                }
            }
            Some(None) if found == Err(Error::Garbled) => found = Err(Error::Absent),
            _ => {}
        }
        file.skip_line();
    }
    found
}

/// The line's id: `None` for a malformed line, and `Some(None)` for another controller's.
fn hierarchy(file: &mut Scanner, controller: &str) -> Option<Option<u64>> {
    let id = file.number()?;
    file.eat(b':').then_some(())?;
    let id = match (id, file.peek()) {
        (UNIFIED, Some(b':')) => Some(UNIFIED),
        _ => file.list_has(controller, const { Stops::of(b",:") }).then_some(id.max(UNIFIED + 1)),
    };
    (file.eat(b':') && file.peek() == Some(b'/')).then_some(id)
}

fn read_path(file: &mut Scanner, path: &mut Path) -> Result<()> {
    path.clear();
    let mut outcome = Ok(());
    file.take_until(Stops::LINE_END, |piece| outcome = outcome.and_then(|()| path.append(piece)));
    outcome?;
    if path.as_bytes().ends_with(b"/") {
        path.truncate(path.len() - 1);
    }
    Ok(())
}
