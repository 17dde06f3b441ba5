//! Running programs under the preload.

use crate::support::*;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LIMIT: u64 = 512 * MIB;
pub const USAGE: u64 = 128 * MIB;

pub fn library() -> PathBuf {
    artefact("liboslimits_preload.so")
}

/// A command without the variables by which whoever runs the tests may have sized programs.
pub fn plain(program: impl AsRef<OsStr>) -> Command {
    let mut command = command(program);
    for name in [
        "LD_PRELOAD",
        "GOMAXPROCS",
        "GOMEMLIMIT",
        "GODEBUG",
        "MALLOC_ARENA_MAX",
        "OMP_NUM_THREADS",
        "OMP_THREAD_LIMIT",
    ] {
        command.env_remove(name);
    }
    command.env("LC_ALL", "C");
    command
}

pub fn preloaded(program: impl AsRef<OsStr>) -> Command {
    let mut command = plain(program);
    command.env("LD_PRELOAD", library());
    command
}

/// `oslimits run`, with its flags and the command still to add.
pub fn launcher() -> Command {
    let mut command = plain(artefact("oslimits"));
    command.arg("run");
    command
}

/// How many CPUs the tests may really use.
pub fn real_cpus() -> u64 {
    let count = numbers(&mut plain("nproc"))[0];
    assert!(count >= 2, "these tests need 2 CPUs, to tell a container of 1 from the machine");
    count
}

/// The whole numbers among the words that a command prints.
#[track_caller]
pub fn numbers(command: &mut Command) -> Vec<u64> {
    command.stdout_text().split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

pub struct Container {
    pub tree: Tree,
}

impl Container {
    /// One CPU and [`LIMIT`], of which [`USAGE`] is used.
    pub fn new() -> Self {
        real_cpus();
        let tree = Tree::v2("/");
        tree.limit_v2("cg", LIMIT, USAGE, 1);
        Self { tree }
    }

    pub fn path(&self) -> &Path {
        self.tree.path()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = preloaded(program);
        command.env("OSLIMITS_ROOT", self.path());
        command
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let mut bash = self.command("bash");
        bash.args(["-eo", "pipefail", "-c", script]).current_dir(self.path()).stdout_text()
    }
}
