//! The Python package. All but `source` test the wheel that `make dist` has built.

mod installers;
mod module;
mod run_module;
mod source;

use crate::packaging::support::*;
use std::env::consts::ARCH;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Prints what the manual's `vm.c` does.
const ANSWERS: &str = "print(physical_memory(), 'bytes,', available_memory(), 'available,', \
                       active_processor_count(), 'CPUs')";

fn oldest_python() -> PathBuf {
    directory_from("packaging/oldest-python", &[]).join("bin/python")
}

/// It is free-threaded, and has pip and uv.
fn newest_python() -> PathBuf {
    project().join("target/fetched/python-newest/bin/python")
}

fn pip(python: &Path, arguments: &[&str]) -> Command {
    let mut pip = command(python);
    pip.args(["-m", "pip"]).args(arguments);
    pip
}

/// What follows `install`, for pip or uv to take the wheel.
fn the_wheel() -> [PathBuf; 4] {
    ["--no-index".into(), "--find-links".into(), packages(ARCH), "oslimits".into()]
}

/// A place where the package is, or will be.
struct Installation {
    python: PathBuf,
    /// Has `bin/oslimits`.
    root: PathBuf,
    /// What leads Python there, if it would not look by itself.
    variable: Option<&'static str>,
    scratch: Scratch,
}

impl Installation {
    fn through(variable: &'static str, python: PathBuf) -> Self {
        let scratch = scratch();
        Self { python, root: scratch.path().join("my packages"), variable: Some(variable), scratch }
    }

    fn empty_venv(python: impl AsRef<OsStr>, options: &[&str]) -> Self {
        let scratch = scratch();
        let root = scratch.path().join("my project/.venv");
        command(python).args(["-m", "venv"]).args(options).arg(&root).stdout_text();
        Self { python: root.join("bin/python"), root, variable: None, scratch }
    }

    /// The wheel, by `pip install --target`.
    fn in_target(python: PathBuf) -> Self {
        let it = Self::through("PYTHONPATH", python);
        pip(&it.python, &["install", "--target"]).arg(&it.root).args(the_wheel()).stdout_text();
        it
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = command(program);
        // The tool keeps a link there, as the libraries' path has a space.
        command.env("XDG_RUNTIME_DIR", self.scratch.path()).current_dir(self.scratch.path());
        command.envs(self.variable.map(|name| (name, &self.root)));
        command
    }

    /// Python, with the module imported, looking at `tree`.
    fn script(&self, tree: &Tree, script: &str) -> Command {
        let mut python = self.command(&self.python);
        python.env("OSLIMITS_ROOT", tree.path()).args(["-W", "error", "-c"]);
        python.arg(format!("from oslimits import *\n{script}"));
        python
    }

    /// The module answers, and both ways to start the tool find the preload and the guard.
    #[track_caller]
    fn assert_works(&self) {
        let tree = Tree::with_own_size();
        assert_sees_the_container(&mut self.script(&tree, ANSWERS));

        let tool = self.root.join("bin/oslimits");
        assert!(std::fs::read(&tool).unwrap().starts_with(b"\x7fELF"));
        let mut by_python = self.command(&self.python);
        by_python.args(["-m", "oslimits"]);
        let script = "import os
print(os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') >> 20)
try: bytearray(200 << 20)
except MemoryError: print('caught')";
        // Not our own Python, as the guard cannot see the allocator of a free-threaded one.
        let job = ["/usr/bin/python3", "-c", script];
        for mut run in [self.command(tool), by_python] {
            run.env("OSLIMITS_ROOT", tree.path()).args(["run", "--guard", "--memory", "128m"]);
            assert_eq!(run.args(job).stdout_text(), "128\ncaught\n");
        }
        let control = command(job[0]).args(&job[1..]).stdout_text();
        assert!(!control.contains("caught"), "{control}");
    }

    #[track_caller]
    fn assert_is_removed(&self) {
        let left = listing(&self.root, "%P");
        assert!(!left.iter().any(|path| path.contains("oslimits")), "{left:?}");
    }
}
