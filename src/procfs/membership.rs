//! `/proc/PID/cgroup`: one line for each hierarchy.
//!
//! ```text
//! 4:cpu,cpuacct:/kubepods/pod1:cri-containerd:5f2c
//! 0::/system.slice/x\x2dy.service
//! ```
//!
//! The path is not escaped, and runs to the end of the line.

use super::Scanner;
use crate::path::Path;
use crate::sys::{Error, Result};

/// The two kinds of cgroup hierarchy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// A hierarchy for each group of controllers.
    V1 = 1,
    /// The unified hierarchy.
    V2 = 2,
}

/// Finds the v1 hierarchy that has `controller`, or else v2, and writes the process's
/// cgroup in it to `path`, without a final slash.
pub fn find(file: &mut Scanner, controller: &str, path: &mut Path) -> Result<Version> {
    let mut found = Err(Error::Garbled);
    while !file.at_end() {
        match hierarchy(file, controller) {
            Some(Some(Version::V1)) => return read_path(file, path).map(|()| Version::V1),
            Some(Some(Version::V2)) => found = read_path(file, path).map(|()| Version::V2),
            Some(None) if found == Err(Error::Garbled) => found = Err(Error::Absent),
            _ => {}
        }
        file.skip_line();
    }
    found
}

/// `None` for a malformed line, and `Some(None)` for another controller's.
fn hierarchy(file: &mut Scanner, controller: &str) -> Option<Option<Version>> {
    let id = file.number()?;
    file.eat(b':').then_some(())?;
    let version = match (id, file.peek()) {
        (0, Some(b':')) => Some(Version::V2),
        _ => file.list_has(controller, b",:").then_some(Version::V1),
    };
    (file.eat(b':') && file.peek() == Some(b'/')).then_some(version)
}

fn read_path(file: &mut Scanner, path: &mut Path) -> Result<()> {
    path.truncate(0);
    path.extend(file.until(b""))?;
    if path.as_bytes().ends_with(b"/") {
        path.truncate(path.len() - 1);
    }
    Ok(())
}
