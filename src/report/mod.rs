//! What the limits are, and where each came from.
//!
//! ```
//! use oslimits::report::{Inspector, Report};
//!
//! let snapshot = Inspector::own().snapshot();
//! println!("{} bytes, from {}", snapshot.physical_memory, snapshot.physical_memory_source);
//! let block = Inspector::own().report(Report::CrashLog).to_string();
//! assert!(block.starts_with("container (cgroup) information:\n"));
//! ```
//!
//! A snapshot reads every figure afresh. Like the queries, all of this may be called from a signal handler.

mod crash_log;
mod gather;
mod lines;
mod lists;
mod settings;
mod snapshot;

pub use crate::cgroup::{Controller, Figure, Version};
pub use crate::limits::{Unit, Value};
pub use crate::procfs::pressure::{Pressure, Stall};
pub use crate::reader::Source;
pub use lists::List;
pub use snapshot::{Figures, Hierarchy, Snapshot};

use crate::base::OsError;
use crate::procfs::Recorder;
use crate::reader::{Question, Reader};
use crate::sys::{CallScope, Clock};
use core::ffi::c_int;
use core::fmt;

/// Looks at one process. The overrides that apply are always the calling process's.
#[derive(Clone, Copy)]
pub struct Inspector {
    pid: Option<u32>,
    recorder: Option<&'static dyn Recorder>,
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Inspector").field("pid", &self.pid).finish_non_exhaustive()
    }
}

impl Inspector {
    /// The calling process.
    pub fn own() -> Self {
        Self { pid: None, recorder: None }
    }

    /// Another process, seen through the calling process's mounts. From the host, that shows
    /// the ancestors which a container hides from its own processes.
    pub fn of(pid: u32) -> Self {
        Self { pid: Some(pid), recorder: None }
    }

    #[doc(hidden)]
    pub fn recording(self, recorder: &'static dyn Recorder) -> Self {
        Self { recorder: Some(recorder), ..self }
    }

    /// Whether the process can be seen under `/proc`.
    pub fn exists(&self) -> bool {
        let files = &self.reader().files;
        files.has(&files.of_process("status")) == Ok(true)
    }

    /// Everything that is a number.
    pub fn snapshot(&self) -> Snapshot {
        self.with_snapshot(Snapshot::clone)
    }

    #[doc(hidden)]
    pub fn with_snapshot<T>(&self, take: impl FnOnce(&Snapshot) -> T) -> T {
        gather::with_snapshot(&self.reader(), take)
    }

    /// One figure, at a small part of a snapshot's cost: the cgroup and its limits are taken as a
    /// query would take them, and only the figure's own file is read afresh.
    ///
    /// `level` 0 is the process's own cgroup, 1 its parent, and so on. With `None`, a limit is the
    /// tightest of all levels and usage is that of the level which sets it, as in a snapshot.
    pub fn figure(&self, figure: Figure, level: Option<u32>) -> Value {
        let reader = self.query();
        let read = || reader.figure(figure, level).ok().filter(|&it| it != Value::Unsupported);
        reader.unless_moved(figure.controller(), read).unwrap_or_default()
    }

    /// The version of the hierarchy that the process is in for this controller, mounted or not.
    pub fn version(&self, controller: Controller) -> Option<Version> {
        self.reader().membership(controller)?.version()
    }

    /// Passes `take` the process's cgroup as `/proc/PID/cgroup` names it, if it has one.
    pub fn with_path<T>(&self, controller: Controller, take: impl FnOnce(&[u8]) -> T) -> Option<T> {
        Some(match self.reader().membership(controller)?.location.directory.as_bytes() {
            [] => take(b"/"),
            path => take(path),
        })
    }

    /// Passes `take` each visible directory of the controller's hierarchy, from the process's own up.
    pub fn for_each_directory(&self, controller: Controller, mut take: impl FnMut(&[u8])) {
        if let Ok(cgroup) = self.reader().cgroup(controller) {
            cgroup.levels().for_each(|level| take(level.directory));
        }
    }

    /// Writes one of the cpuset's lists to `out`, as in `0-3,8`. `None` if there is no such list.
    pub fn write_list(&self, list: List, out: &mut dyn fmt::Write) -> Option<fmt::Result> {
        let reader = self.query();
        reader.unless_moved(Controller::Cpuset, || list.write_ranges(&reader, out))
    }

    /// One of HotSpot's reports. The kernel is read each time that it is shown or written.
    pub fn report(&self, report: Report) -> Text {
        Text { inspector: *self, report }
    }

    fn reader(&self) -> Reader {
        Reader::new(Question::Of(self.pid, self.recorder))
    }

    fn query(&self) -> Reader {
        match self {
            Self { pid: None, recorder: None } => Reader::new(Question::Query(Clock::Coarse)),
            _ => self.reader(),
        }
    }
}

/// A report in HotSpot's wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Report {
    /// The crash log's `container (cgroup) information:` block.
    CrashLog,
    /// `Operating System Metrics:`, as `-XshowSettings:system` prints it.
    Settings,
}

/// A [`Report`] on one process. Show it with `{}`, or [write](Self::write_to) it.
#[derive(Debug)]
pub struct Text {
    inspector: Inspector,
    report: Report,
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(out)
    }
}

impl Text {
    fn write(&self, out: &mut dyn fmt::Write) -> fmt::Result {
        let reader = self.inspector.reader();
        gather::with_snapshot(&reader, |snapshot| match self.report {
            Report::CrashLog => crash_log::write(out, &reader, snapshot),
            Report::Settings => settings::write(out, &reader, snapshot),
        })
    }

    /// Writes the report to a file descriptor, as a crash handler would.
    ///
    /// # Errors
    ///
    /// If a write fails.
    pub fn write_to(&self, descriptor: c_int) -> Result<(), OsError> {
        let _scope = CallScope::enter();
        lines::write(descriptor, &|out| self.write(out)).map_err(OsError)
    }
}
