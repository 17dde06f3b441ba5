//! `--replay`: a capture in place of this machine.

use crate::capture::{ENVIRONMENT_FILE, VARIABLES};
use crate::case::Case;
use anyhow::Context;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// The capture's tree, in a private directory that is removed with this value.
pub struct Replay(PathBuf);

impl Replay {
    /// Must come before the first query, which reads the variables for good.
    pub fn start(file: &Path) -> anyhow::Result<Self> {
        let case = Case::open(file)?;
        // The tempfile crate would turn on `std` in the libraries' dependencies.
        let directory = std::env::temp_dir()
            .join(format!("oslimits-{:016x}", RandomState::new().hash_one(file)));
        DirBuilder::new()
            .mode(0o700)
            .create(&directory)
            .with_context(|| format!("cannot create {directory:?}; set TMPDIR"))?;
        let replay = Self(directory);
        case.write_tree(&replay.0)?;
        oslimits::set_root(Some(replay.0.as_os_str().as_bytes()))?;
        restore_variables(&case);
        Ok(replay)
    }
}

impl Drop for Replay {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Sets the overrides that the capture was taken with, except those that the user sets now.
fn restore_variables(case: &Case) {
    let Some(Some(environment)) = case.files.get(ENVIRONMENT_FILE) else { return };
    for name in VARIABLES.into_iter().filter(|name| std::env::var_os(name).is_none()) {
        let mut entries = environment.split(|&byte| byte == 0);
        if let Some(value) =
            entries.find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
        {
            // SAFETY: the tool has only one thread.
            unsafe { std::env::set_var(name, OsStr::from_bytes(value)) };
        }
    }
}
