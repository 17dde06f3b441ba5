//! The one way to ask: which process, under which settings, with which last good values.

mod activity;
mod figures;
mod headroom;
mod history;
mod host;
mod job;
mod locations;
mod memory;
mod nodes;
mod processors;
mod reading;
mod source;
mod throttles;

pub use figures::Limiting;
pub use host::Host;
pub use job::{is_in_job, job_figure};
pub use memory::{FreeCache, Memory};
pub use processors::Processors;
pub use reading::Reading;
pub use source::Source;

use crate::base::Result;
use crate::cache::Stamp;
use crate::cgroup::{Cgroup, Controller};
use crate::procfs::{self, Files, MEMINFO, Recorder};
use crate::settings::{self, Overrides, Settings};
use crate::sys::{self, CallScope, Clock};
use history::History;
use locations::{Locations, Trust};

/// What is remembered of the calling process, which only readers under its own settings write.
static OWN: History = History::new();
/// Where other processes' cgroups were found, so that mountinfo is not read for each question.
static OTHERS: Locations = Locations::new();

/// Reads one process's limits. It is meant for one question, as it holds the time of asking.
pub struct Reader {
    pub(crate) files: Files,
    settings: Settings,
    /// A field, so that a program which asks only about itself does not link [`OTHERS`].
    locations: &'static Locations,
    /// Older than the settings, so that an answer under old settings is never cached as new.
    pub(crate) asked: Option<Stamp>,
    environment_was_read: bool,
    may_write_history: bool,
    trusts_recent: bool,
    // Last, so that `errno` is put back after the root is closed.
    _scope: CallScope,
}

impl Reader {
    /// The calling process, read afresh.
    pub fn own() -> Self {
        Self::own_at(Stamp::now(Clock::Coarse))
    }

    /// The same for a query, which has read the clock already.
    pub(crate) fn own_at(now: Option<Stamp>) -> Self {
        Self::new(now, None, None)
    }

    /// Another process if `pid` names one, with every file passed through any `recorder`.
    pub fn of(pid: Option<u32>, recorder: Option<&'static dyn Recorder>) -> Self {
        let mut reader = Self::new(Stamp::now(Clock::Coarse), recorder, None);
        if let Some(pid) = pid {
            reader.files.describe(pid);
            reader.locations = &OTHERS;
        }
        reader
    }

    /// The calling process, as it would be with `overrides` on top of those in force.
    pub fn what_if(overrides: &Overrides) -> Self {
        Self::new(Stamp::now(Clock::Coarse), None, Some(overrides))
    }

    #[inline(never)]
    fn new(
        now: Option<Stamp>,
        recorder: Option<&'static dyn Recorder>,
        what_if: Option<&Overrides>,
    ) -> Self {
        let _scope = CallScope::enter();
        let environment_was_read = settings::read_environment();
        let asked = now.map(|now| if environment_was_read { now } else { now.provisional() });
        Self {
            settings: Settings::current(what_if),
            files: Files::new(settings::open_root(), recorder),
            locations: &OWN.locations,
            asked,
            environment_was_read,
            may_write_history: what_if.is_none(),
            trusts_recent: false,
            _scope,
        }
    }

    /// For a question that is asked again and again: its files may stay open, if descriptors are kept.
    pub fn keep_files(&mut self) {
        self.files.adds_to_kept = true;
    }

    /// Takes the cgroup and its limits from any reading that is within the promised freshness.
    /// What is read with this must itself be cached no longer than a usage figure.
    pub fn trust_recent_limits(&mut self) {
        self.trusts_recent = true;
    }

    /// The overrides in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether this is the machine that system calls describe, and not a stand-in for it.
    pub fn is_live(&self) -> bool {
        self.files.is_live()
    }

    /// Whether the answers are final: they are not while the variables cannot be read yet.
    pub fn environment_was_read(&self) -> bool {
        self.environment_was_read
    }

    /// The process's cgroup for `controller`, or if it cannot be found the last one that was.
    pub fn cgroup(&self, controller: Controller) -> Result<Cgroup<'_>> {
        let mut cgroup = Cgroup::new(&self.files, controller)?;
        cgroup.counts_shares = self.settings.count_cpu_shares;
        self.locate(
            &mut cgroup,
            if self.trusts_recent { Trust::Membership } else { Trust::Mount },
        )?;
        Ok(cgroup)
    }

    /// A cgroup without levels, whose directory is only its path as `/proc/PID/cgroup` gives it.
    pub(crate) fn membership(&self, controller: Controller) -> Option<Cgroup<'_>> {
        let mut cgroup = Cgroup::new(&self.files, controller).ok()?;
        cgroup.read_membership().ok()?.version().map(|_| cgroup)
    }

    /// Opens the files that the queries read, if descriptors are kept.
    pub(crate) fn keep_open(&self) -> Result<()> {
        self.keep_memory_open()?;
        self.cgroup(Controller::Cpu)?.keep_open()
    }

    /// The same for the queries of memory alone.
    pub(crate) fn keep_memory_open(&self) -> Result<()> {
        let files = &self.files;
        for file in [files.of_process("cgroup"), files.of_process("status"), MEMINFO] {
            files.keep_open(&file)?;
        }
        self.cgroup(Controller::Memory)?.keep_open()
    }

    fn locate(&self, cgroup: &mut Cgroup, trust: Trust) -> Result<()> {
        if self.files.is_own() {
            self.locations.follow_own(cgroup, self.asked, trust)
        } else if self.files.recorder.is_some() {
            // A capture must hold every file that led to the cgroup.
            cgroup.locate()
        } else {
            self.locations.find(cgroup, self.asked, Trust::Nothing)
        }
    }

    fn history(&self) -> Option<&'static History> {
        self.files.is_own().then_some(&OWN)
    }
}

/// For when the root has changed: what was good in one tree is no fallback in another.
pub fn forget_all() {
    OWN.forget();
    OTHERS.forget();
    procfs::forget_features();
    sys::kept::give_up(None);
}
