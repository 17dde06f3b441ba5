//! The process or the cgroup that a command reports on.

mod ceilings;
mod files;
mod membership;
mod mount;
pub mod overrides;
mod root;
mod stat;
mod text;
mod view;

pub use ceilings::{Ceiling, Ceilings};
pub use files::{Contents, Files};
pub use membership::Membership;
pub use mount::Mount;
pub use root::{is_replay, replay_from, stand_in_root, system_path};
pub use stat::{Stat, is_java};
pub use text::{cpus_in, ids_in, is_initial_user_namespace, number, read_text, value};
pub use view::View;

use anyhow::ensure;
use oslimits::internal::text::Escaped;
use oslimits::report::Inspector;
use std::num::NonZeroU32;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Target {
    /// Look at this process instead of the tool's own, as from the host into a container
    #[arg(long, conflicts_with = "replay", value_parser = |text: &str| text.trim().parse::<NonZeroU32>())]
    pid: Option<NonZeroU32>,
    /// Look at this cgroup, even an empty one: its directory, or its path as in /proc/PID/cgroup
    #[arg(long, value_name = "PATH", conflicts_with_all = ["replay", "pid"])]
    cgroup: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Life {
    Running,
    /// The main thread has ended, and others have not. On v1 its cgroup then reads as the root.
    Headless,
    /// Gone, or a zombie.
    Ended,
}

impl Target {
    /// The process `pid`, or with `None` the tool's own.
    pub fn of_process(pid: Option<NonZeroU32>) -> Self {
        Self { pid, cgroup: None }
    }

    pub fn pid(&self) -> Option<u32> {
        self.pid.map(NonZeroU32::get)
    }

    pub fn is_cgroup(&self) -> bool {
        self.cgroup.is_some()
    }

    /// Whether the user has said where to look.
    pub fn is_named(&self) -> bool {
        self.pid.is_some() || self.is_cgroup() || is_replay()
    }

    /// `process 12` or `cgroup /a/b`.
    pub fn name(&self) -> String {
        match &self.cgroup {
            Some(path) => format!("cgroup {}", Escaped(path.as_os_str().as_bytes())),
            None => format!("process {}", self.pid().unwrap_or_else(std::process::id)),
        }
    }

    /// Runs `look`, and fails if the target is gone afterwards. Its missing files would have been read
    /// as "no limits".
    pub fn inspect<T>(&self, look: impl FnOnce(&Inspector) -> T) -> anyhow::Result<T> {
        if self.is_cgroup() {
            return self.record(&Files::default(), |view| look(&view.inspector));
        }
        let seen = look(&self.process());
        self.ensure_present(seen)
    }

    /// Like [`inspect`](Self::inspect), and reads each file once, into `files`.
    pub fn record<T>(&self, files: &Files, look: impl FnOnce(&View) -> T) -> anyhow::Result<T> {
        if self.is_cgroup() {
            return self.ensure_present(self.membership().record(files, look));
        }
        self.ensure_present(View::through(files, self.pid(), look))
    }

    fn process(&self) -> Inspector {
        self.pid().map_or(Inspector::own(), Inspector::of)
    }

    fn ensure_present<T>(&self, seen: T) -> anyhow::Result<T> {
        let hint = if self.is_cgroup() { "" } else { "; --cgroup looks at what an ended one left" };
        ensure!(self.life() != Life::Ended, "there is no {}{hint}", self.name());
        Ok(seen)
    }

    pub fn membership(&self) -> Membership {
        match &self.cgroup {
            Some(path) => Membership::of_path(path),
            None => Membership::of_process(self.pid()),
        }
    }

    pub fn life(&self) -> Life {
        if self.is_cgroup() {
            return if self.membership().exists() { Life::Running } else { Life::Ended };
        }
        let Some(pid) = self.pid() else { return Life::Running };
        let stat = Stat::read(system_path(format!("/proc/{pid}/stat")));
        match stat.filter(|stat| stat.is_exiting) {
            Some(stat) if stat.threads > 1 => Life::Headless,
            None if self.process().exists() => Life::Running,
            _ => Life::Ended,
        }
    }
}
