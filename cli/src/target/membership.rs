//! Looking at a cgroup as a process in it would, even if it has no process.

use super::{Files, Mount, View, system_path};
use oslimits::internal::Level;
use oslimits::report::{Controller, List};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const OWN_CGROUP: &[u8] = b"proc/self/cgroup";

/// The text of a `/proc/PID/cgroup`.
#[derive(PartialEq)]
pub struct Membership(Vec<u8>);

impl Membership {
    pub fn of_process(pid: Option<u32>) -> Self {
        let files = Files::default();
        View::through(&files, pid, |view| view.inspector.version(Controller::Memory));
        let content = files.into_contents().remove(OWN_CGROUP);
        Self(content.and_then(Result::ok).unwrap_or_default().to_vec())
    }

    /// The membership of a process that has the cgroup `given` in each of the tool's hierarchies.
    pub fn of_path(given: &Path) -> Self {
        let path = path_of_directory(given).unwrap_or_else(|| Path::new("/").join(given));
        let path: PathBuf = path.components().collect();
        let own = Self::of_process(None);
        let move_there = |line: &[u8]| {
            let mut fields = line.splitn(3, |&byte| byte == b':');
            let (id, controllers) = (fields.next()?, fields.next()?);
            Some([id, b":", controllers, b":", path.as_os_str().as_bytes(), b"\n"].concat())
        };
        // A newline would start a line of its own here. No cgroup's name has one, so match nothing.
        let lines = own.0.split(|&byte| byte == b'\n');
        let is_a_name = !path.as_os_str().as_bytes().contains(&b'\n');
        Self(lines.filter(|_| is_a_name).filter_map(move_there).flatten().collect())
    }

    /// Lets `look` read through `files`, as a process that is in this cgroup and may use all its CPUs.
    pub fn record<T>(&self, files: &Files, look: impl FnOnce(&View) -> T) -> T {
        files.insert(OWN_CGROUP, &self.0);
        let mut cpus = String::new();
        self.inspect_membership(|view| view.inspector.write_list(List::EffectiveCpus, &mut cpus));
        let status = if cpus.is_empty() { cpus } else { format!("Cpus_allowed_list:\t{cpus}\n") };
        files.insert(b"proc/self/status", status.as_bytes());
        // The tool's own limits on mappings say nothing about that cgroup.
        files.insert(b"proc/self/limits", b"");
        View::through(files, None, |view| look(&view.without_process()))
    }

    pub fn inspect<T>(&self, look: impl FnOnce(&View) -> T) -> T {
        self.record(&Files::default(), look)
    }

    /// Like [`inspect`](Self::inspect), but only the cgroup is replaced, and not the affinity mask.
    fn inspect_membership<T>(&self, look: impl FnOnce(&View) -> T) -> T {
        let files = Files::default();
        files.insert(OWN_CGROUP, &self.0);
        View::through(&files, None, look)
    }

    pub fn exists(&self) -> bool {
        self.inspect_membership(|view| {
            let is_there = |level: &Level| system_path(OsStr::from_bytes(level.directory)).is_dir();
            Controller::ALL.iter().any(|&it| view.levels(it, is_there).first() == Some(&true))
        })
    }
}

/// The cgroup's path, if `given` is a directory in a cgroup mount.
fn path_of_directory(given: &Path) -> Option<PathBuf> {
    // Resolves `.`, and links such as v1's `cpu` to `cpu,cpuacct`.
    let directory = fs::canonicalize(given).unwrap_or_else(|_| given.into());
    let mounts = fs::read(system_path("/proc/self/mountinfo")).ok()?;
    Mount::list(&mounts).rev().find_map(|mount| {
        let rest = directory.strip_prefix(&mount.point).ok()?;
        mount.is_cgroup().then(|| mount.root.join(rest))
    })
}
