//! The [`Reader`], through which every question goes. It joins a process's files, the settings and
//! the last good values.

mod activity;
mod figures;
mod headroom;
mod history;
mod host;
mod job;
mod locating;
mod locations;
mod memory;
mod nodes;
mod processors;
mod reading;
mod source;

pub use figures::Limiting;
pub use host::Host;
pub use job::{is_in_job, job_figure};
pub use memory::Memory;
pub use nodes::forget_memory_policy;
pub use processors::Processors;
pub use reading::Reading;
pub use source::Source;

use crate::base::Result;
use crate::cache::Stamp;
use crate::cgroup::{Cgroup, Controller};
use crate::procfs::{self, FilePath, Files, MEMINFO, Recorder};
use crate::settings::{self, Overrides, Settings};
use crate::sys::{self, CallScope, Clock};
use core::cell::Cell;
use history::{History, Seen};
use locations::Locations;

/// What is remembered of the calling process, which only readers under its own settings write.
static OWN: History = History::new();
/// Where other processes' cgroups were found, so that mountinfo is not read for each question.
static OTHERS: Locations = Locations::new();

/// What a reader is for.
#[derive(Clone, Copy)]
pub enum Question<'a> {
    /// A question that the calling process asks again and again. Whatever is still within the
    /// promised freshness is not read again, and the files stay open if descriptors are kept.
    Query(Clock),
    /// The calling process, read afresh.
    Own,
    /// The same, as it would be with these overrides on top of those in force.
    WhatIf(&'a Overrides),
    /// The process with this id, or else the calling one, read afresh. Every file goes through the
    /// recorder, if there is one.
    Of(Option<u32>, Option<&'static dyn Recorder>),
}

/// Reads one process's limits. It is meant for one question, as it holds the time of asking.
pub struct Reader {
    pub(crate) files: Files,
    settings: Settings,
    /// A field, so that a program which asks only about itself does not link [`OTHERS`].
    locations: &'static Locations,
    /// Taken before the settings are loaded, so that an answer under old settings is never cached
    /// as new.
    pub(crate) asked: Option<Stamp>,
    /// When the limits were read, which for a query may be before it was asked.
    pub(crate) limits_were_read: Cell<Option<Stamp>>,
    seen: Cell<Seen>,
    environment_was_read: bool,
    may_write_history: bool,
    is_query: bool,
    // Last, so that `errno` is put back after the root is closed.
    _scope: CallScope,
}

impl Reader {
    /// Takes the time, and the settings that are in force.
    #[inline(always)]
    pub fn new(question: Question) -> Self {
        let mut reader = Self::of_calling_process(&question);
        if let Question::Of(Some(pid), _) = question {
            reader.files.describe(pid);
            reader.locations = &OTHERS;
        }
        reader
    }

    #[inline(never)]
    fn of_calling_process(question: &Question) -> Self {
        let (query, what_if, recorder) = match *question {
            Question::Query(clock) => (Some(clock), None, None),
            Question::Own => (None, None, None),
            Question::WhatIf(overrides) => (None, Some(overrides), None),
            Question::Of(_, recorder) => (None, None, recorder),
        };
        let (now, _scope) = (Stamp::now(query.unwrap_or(Clock::Coarse)), CallScope::enter());
        let environment_was_read = settings::read_environment();
        let asked = now.map(|now| if environment_was_read { now } else { now.provisional() });
        Self {
            settings: Settings::current(what_if),
            files: Files::new(settings::open_root(), recorder, query.is_some()),
            locations: &OWN.locations,
            asked,
            limits_were_read: Cell::new(asked),
            seen: Cell::new(if query.is_some() { Seen::NotYet } else { Seen::Nothing }),
            environment_was_read,
            may_write_history: what_if.is_none(),
            is_query: query.is_some(),
            _scope,
        }
    }

    /// The overrides in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether this is the machine that system calls describe, and not a stand-in for it.
    pub fn is_live(&self) -> bool {
        self.files.is_live()
    }

    /// Has the recorder keep a file, read with calls that the preload cannot answer.
    pub fn record(&self, directory: &[u8], name: &str) {
        let _ = self.files.has(&FilePath::new(directory, name));
    }

    /// Whether the answers are final: they are not while the variables cannot be read yet.
    pub fn environment_was_read(&self) -> bool {
        self.environment_was_read
    }

    /// The process's cgroup for `controller`, or if it cannot be found the last one that was.
    pub fn cgroup(&self, controller: Controller) -> Result<Cgroup<'_>> {
        let mut cgroup = Cgroup::new(&self.files, controller)?;
        cgroup.counts_shares = self.settings.count_cpu_shares;
        self.locate(&mut cgroup)?;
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

    fn history(&self) -> Option<&'static History> {
        self.files.is_own().then_some(&OWN)
    }
}

/// For when the root has changed, as values from one tree must not stand in for those of another.
pub fn forget_all() {
    OWN.forget();
    OTHERS.forget();
    procfs::forget_features();
    sys::kept::give_up(None);
}
