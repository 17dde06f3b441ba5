//! `--replay`: a capture in place of this machine.

use crate::capture::ENVIRONMENT_FILE;
use crate::case::Case;
use crate::target::overrides::{VARIABLES, variable};
use anyhow::Context;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{mem, ptr, thread};

/// The capture's tree, in a private directory that is removed with this value, or on an interrupt.
pub struct Replay(PathBuf);

impl Replay {
    /// Must be called before the first query, as the library reads the variables only once.
    pub fn start(file: &Path) -> anyhow::Result<Self> {
        let case = Case::open(file)?;
        // The tempfile crate would turn on `std` in the libraries' dependencies.
        let directory = std::env::temp_dir()
            .join(format!("oslimits-{:016x}", RandomState::new().hash_one(file)));
        let interrupts = Interrupts::block();
        DirBuilder::new()
            .mode(0o700)
            .create(&directory)
            .with_context(|| format!("cannot create {directory:?}; set TMPDIR"))?;
        let replay = Self(directory);
        case.write_tree(&replay.0)?;
        crate::target::replay_from(&replay.0)?;
        restore_variables(&case);
        let directory = replay.0.clone();
        thread::Builder::new()
            .spawn(move || interrupts.die_after(|| drop(Self(directory))))
            .context("cannot start a thread")?;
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
        if let Some(value) = variable(environment, name) {
            // SAFETY: the tool has only one thread so far.
            unsafe { std::env::set_var(name, OsStr::from_bytes(value)) };
        }
    }
}

/// The signals that end the tool from outside. They are blocked, so that we can clean up first.
struct Interrupts(libc::sigset_t);

impl Interrupts {
    /// Leaves out those that are ignored, as under `nohup`.
    fn block() -> Self {
        // SAFETY: zeros are a valid value of both structs, and each call gets valid pointers or null.
        unsafe {
            let (mut set, mut action): (_, libc::sigaction) = mem::zeroed();
            libc::sigemptyset(&raw mut set);
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
                libc::sigaction(signal, ptr::null(), &raw mut action);
                if action.sa_sigaction != libc::SIG_IGN {
                    libc::sigaddset(&raw mut set, signal);
                }
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &raw const set, ptr::null_mut());
            Self(set)
        }
    }

    /// Waits for one, runs `clean_up`, and lets the signal end the process.
    fn die_after(self, clean_up: impl FnOnce()) {
        let mut signal = 0;
        // SAFETY: both pointers are valid.
        unsafe { libc::sigwait(&raw const self.0, &raw mut signal) };
        clean_up();
        // SAFETY: the set is valid, and the signal has no handler.
        unsafe {
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const self.0, ptr::null_mut());
            libc::raise(signal);
        }
    }
}
