//! Finding and reading files in a root that is not trusted.

use crate::container::os_error;
use anyhow::Context;
use rustix::fd::{AsRawFd, OwnedFd};
use rustix::fs::{Mode, OFlags, ResolveFlags, open, openat2};
use rustix::io::Errno;
use std::fs::File;
use std::path::PathBuf;

/// Finds a file without opening it, so that a device or a FIFO does not notice.
const ONLY_FIND: OFlags = OFlags::PATH.union(OFlags::CLOEXEC);

pub struct Root(OwnedFd);

impl Root {
    pub fn at(path: &str) -> anyhow::Result<Self> {
        open(path, ONLY_FIND, Mode::empty()).map(Self).map_err(os_error).context(path.to_owned())
    }

    /// Resolves `path` and its links as a process with this root would.
    pub fn find(&self, path: &str) -> Option<OwnedFd> {
        let rules = ResolveFlags::IN_ROOT | ResolveFlags::NO_MAGICLINKS;
        let mut tries = (0..=100).map(|_| openat2(&self.0, path, ONLY_FIND, Mode::empty(), rules));
        // The kernel refuses a `..` if any mount or rename happened on the machine meanwhile.
        tries.find(|outcome| !matches!(outcome, Err(Errno::AGAIN)))?.ok()
    }

    /// Opens only an ordinary file, of at most `most` bytes.
    pub fn open(&self, path: &str, most: u64) -> Option<File> {
        let found = self.find(path)?;
        let link = PathBuf::from(format!("/proc/self/fd/{}", found.as_raw_fd()));
        link.metadata().ok().filter(|it| it.is_file() && it.len() <= most)?;
        File::open(link).ok()
    }
}
