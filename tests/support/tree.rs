//! Stand-ins for `/proc` and `/sys`, for `OSLIMITS_ROOT`.

use super::{Answers, Run, Scratch, project, scratch, tool};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What [`Tree::host`] has: 16 GiB with 12 GiB available, and 8 CPUs.
pub const HOST: Answers = (16 << 30, 12 << 30, 8);

pub struct Tree(Scratch);

impl Tree {
    /// A machine without cgroups.
    pub fn host() -> Self {
        let tree = Self(scratch());
        let (total, available) = (HOST.0 / 1024, HOST.1 / 1024);
        tree.write(
            "proc/meminfo",
            format!("MemTotal: {total} kB\nMemFree: 1024 kB\nMemAvailable: {available} kB"),
        );
        tree.write("proc/self/status", "Tgid:\t42\nVmRSS:\t   10240 kB\nCpus_allowed_list:\t0-7");
        tree.write("sys/devices/system/cpu/online", "0-7");
        tree
    }

    /// The same with the real `/proc/self`, so that an override is compared with the process's own size.
    /// On a real machine it is compared with the usage of the cgroup namespace, if there is one.
    pub fn with_own_size() -> Self {
        let tree = Self::host();
        std::os::unix::fs::symlink("/proc/self", tree.vacate("proc/self")).unwrap();
        tree
    }

    /// A process in `cgroup` of a v1 hierarchy that has `controllers` and is mounted at `cg`.
    pub fn v1(controllers: &str, cgroup: &str) -> Self {
        let tree = Self::host();
        tree.write("proc/self/cgroup", format!("1:{controllers}:{cgroup}"));
        tree.write(
            "proc/self/mountinfo",
            format!("2 1 0:2 / /cg rw - cgroup none rw,{controllers}"),
        );
        tree
    }

    /// A process in `cgroup` of a v2 hierarchy that is mounted at `cg`.
    pub fn v2(cgroup: &str) -> Self {
        let tree = Self::host();
        tree.write("proc/self/cgroup", format!("0::{cgroup}"));
        tree.write("proc/self/mountinfo", "2 1 0:2 / /cg rw - cgroup2 none rw");
        tree
    }

    /// One of `tests/layouts`, by name.
    pub fn layout(name: &str) -> Self {
        Self::unpack(&project().join(format!("tests/layouts/{name}.case")))
    }

    pub fn unpack(case: &Path) -> Self {
        let tree = Self(scratch());
        tool().arg("unpack").arg(case).arg(tree.path()).stdout_text();
        tree
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// A program that looks at this tree.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = super::command(program);
        command.env("OSLIMITS_ROOT", self.path());
        command
    }

    /// The `oslimits` command, looking at this tree.
    pub fn tool(&self) -> Command {
        self.command(super::artefact("oslimits"))
    }

    /// Writes a file, with a line end, in place of whatever was there.
    pub fn write(&self, file: &str, content: impl ToString) {
        fs::write(self.vacate(file), content.to_string() + "\n").unwrap();
    }

    /// Gives a v2 directory a memory limit and usage in bytes, and a quota in CPUs.
    pub fn limit_v2(&self, directory: &str, limit: u64, usage: u64, cpus: u64) {
        self.write(&format!("{directory}/memory.max"), limit);
        self.write(&format!("{directory}/memory.current"), usage);
        self.write(&format!("{directory}/cpu.max"), format!("{} 100000", cpus * 100_000));
    }

    /// Removes whatever is at `file` and makes its directory. Returns its full path.
    pub fn vacate(&self, file: &str) -> PathBuf {
        let path = self.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        path
    }
}

/// A file of `tests/layouts`, with the answers that it expects.
pub struct Layout {
    pub file: PathBuf,
    pub expected: Answers,
}

impl Layout {
    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(project().join("tests/layouts")).unwrap();
        let layouts: Vec<_> = files.map(|entry| Self::open(entry.unwrap().path())).collect();
        assert!(layouts.len() >= 78);
        layouts
    }

    pub fn open(file: PathBuf) -> Self {
        let text = fs::read_to_string(&file).unwrap();
        let value = |name| {
            let prefix = format!("expect {name} ");
            text.lines().find_map(|line| line.strip_prefix(&prefix)?.parse().ok()).unwrap()
        };
        Self {
            expected: (
                value("physical_memory"),
                value("available_memory"),
                value("processor_count"),
            ),
            file,
        }
    }
}
