//! One look at a target, with every file passed through the same record.

use super::{Files, system_path};
use oslimits::internal::{Level, Question, ReadError, Reader, Recorder};
use oslimits::report::{Controller, Inspector};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

pub struct View<'a> {
    pub inspector: Inspector,
    pid: Option<u32>,
    recorder: &'static dyn Recorder,
    files: &'a Files,
}

impl View<'_> {
    /// Has `look` read the process `pid`, or else the tool's own, through `files`.
    pub(super) fn through<T>(files: &Files, pid: Option<u32>, look: impl FnOnce(&View) -> T) -> T {
        files.lend(|recorder| {
            let inspector = pid.map_or(Inspector::own(), Inspector::of).recording(recorder);
            look(&View { inspector, pid, recorder, files })
        })
    }

    pub fn reader(&self) -> Reader {
        Reader::new(Question::Of(self.pid, Some(self.recorder)))
    }

    /// What `read` makes of each visible level, from the target's own up. The cgroup is found once,
    /// where the inspector would find it again for each figure.
    pub fn levels<T>(&self, controller: Controller, read: impl Fn(&Level) -> T) -> Vec<T> {
        let reader = self.reader();
        let cgroup = reader.cgroup(controller);
        cgroup.iter().flat_map(|cgroup| cgroup.levels()).map(|level| read(&level)).collect()
    }

    /// A file for which the library has no parser. `None` if it is absent or unreadable.
    pub fn text(&self, directory: &[u8], name: &str) -> Option<String> {
        let path = system_path(OsStr::from_bytes(directory)).join(name);
        let read = || {
            fs::read(path).map_err(|error| match error.raw_os_error() {
                Some(libc::ENOENT | libc::ENOTDIR) => ReadError::Absent,
                other => ReadError::Os(other.unwrap_or(libc::EIO)),
            })
        };
        let content = self.files.get_or_read(directory, name, read).ok()?;
        Some(String::from_utf8_lossy(&content).into_owned())
    }

    /// The same, in the process's directory under `/proc`.
    pub fn text_of_process(&self, name: &str) -> Option<String> {
        let directory = self.pid.map_or("/proc/self".into(), |pid| format!("/proc/{pid}"));
        self.text(directory.as_bytes(), name)
    }
}
