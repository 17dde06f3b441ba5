//! One look at a target, in which the library and the tool read the same copy of each file.

use super::{Files, Mount, stand_in_root};
use oslimits::internal::{Level, Question, ReadError, Reader, Recorder};
use oslimits::report::{Controller, Inspector};

const SURVEY: &str = "survey";

pub struct View<'a> {
    pub inspector: Inspector,
    pid: Option<u32>,
    has_process: bool,
    recorder: &'static dyn Recorder,
    files: &'a Files,
}

impl View<'_> {
    /// Lets `look` read the process `pid`, or else the tool's own, through `files`.
    pub(super) fn through<T>(files: &Files, pid: Option<u32>, look: impl FnOnce(&View) -> T) -> T {
        files.lend(|recorder| {
            let inspector = pid.map_or(Inspector::own(), Inspector::of).recording(recorder);
            look(&View { inspector, pid, has_process: true, recorder, files })
        })
    }

    /// The same view, for `--cgroup`. The tool's process only poses as a member, and is no target.
    pub(super) fn without_process(&self) -> Self {
        Self { has_process: false, ..*self }
    }

    fn reader(&self) -> Reader {
        Reader::new(Question::Of(self.pid, Some(self.recorder)))
    }

    /// Calls `read` for each visible level, from the target's own up. This finds the cgroup once, while
    /// the inspector would find it again for each figure.
    pub fn levels<T>(&self, controller: Controller, read: impl Fn(&Level) -> T) -> Vec<T> {
        let reader = self.reader();
        let cgroup = reader.cgroup(controller);
        cgroup.iter().flat_map(|cgroup| cgroup.levels()).map(|level| read(&level)).collect()
    }

    /// How many CPUs the affinity mask has.
    pub fn allowed_cpus(&self) -> u64 {
        self.reader().processors().map_or(1, |it| it.reading.limits().host)
    }

    /// Whether a cgroup namespace hides ancestors, whose memory limits cannot be seen.
    pub fn hides_ancestors(&self) -> bool {
        self.reader().cgroup(Controller::Memory).is_ok_and(|cgroup| cgroup.hides_ancestors())
    }

    /// The tool's own mounts, through which it reads any target's cgroup.
    pub fn mounts(&self) -> Vec<Mount> {
        Mount::list(self.text(b"/proc/self", "mountinfo").unwrap_or_default().as_bytes()).collect()
    }

    /// A file for which the library has no parser. `None` if it is absent or unreadable.
    pub fn text(&self, directory: &[u8], name: &str) -> Option<String> {
        self.reader().record(directory, name);
        let content = self.files.get_or_read(directory, name, || Err(ReadError::Absent)).ok()?;
        Some(String::from_utf8_lossy(&content).into_owned())
    }

    /// Like [`text`](Self::text), for a file in the process's directory under `/proc`.
    pub fn text_of_process(&self, name: &str) -> Option<String> {
        self.text(self.directory().as_bytes(), name)
    }

    /// The process's directory under `/proc`. `None` if the target is a cgroup.
    pub fn process_directory(&self) -> Option<String> {
        self.has_process.then(|| self.directory())
    }

    fn directory(&self) -> String {
        self.pid.map_or("/proc/self".into(), |pid| format!("/proc/{pid}"))
    }

    /// The survey's text, which a capture keeps as a file. `take` makes it, unless a replay has that
    /// file.
    pub fn survey(&self, take: impl FnOnce() -> String) -> String {
        let text = stand_in_root().and_then(|_| self.text(b"/", SURVEY)).unwrap_or_else(take);
        if !text.is_empty() {
            self.files.insert(SURVEY.as_bytes(), text.as_bytes());
        }
        text
    }
}
