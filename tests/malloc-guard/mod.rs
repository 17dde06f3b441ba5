//! The malloc guard on this machine's kernel, under an override. The guests have the real limits.

mod calls;
mod cpp;
mod giving_way;
mod healthy;
mod newest_glibc;
mod own_allocators;
mod programs;

use crate::support::*;
use std::ffi::OsStr;
use std::process::{Command, Output};

const ALLOCATORS: [&str; 3] = ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"];
const LIMIT: u64 = 64 * MIB;

fn library() -> String {
    artefact("liboslimits_guard.so").display().to_string()
}

/// A place where a program has the guard, and a limit of [`LIMIT`] on its own size.
struct Guarded {
    tree: Tree,
    preloads: String,
}

impl Guarded {
    fn new() -> Self {
        Self::with_preloads(library())
    }

    fn before(allocator: &str) -> Self {
        Self::with_preloads(format!("{}:{allocator}", library()))
    }

    fn with_preloads(preloads: String) -> Self {
        Self { tree: Tree::with_own_size(), preloads }
    }

    /// Nothing enforces the override, so `prlimit` stops a program that the guard has missed.
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.tree.command("timeout");
        command.args(["--signal=KILL", "300", "prlimit", "--data=2000000000", "env"]);
        command.arg(format!("LD_PRELOAD={}", self.preloads)).arg(program);
        command.env("OSLIMITS_MEMORY_LIMIT", LIMIT.to_string());
        command
    }
}

/// Of one of the `fill` probes, whose kind is given: it catches the error twice, near the limit.
#[track_caller]
fn assert_catches_twice(fill: &mut Command, least_percent: u64) {
    let output = fill.arg("2").stdout_text();
    let held = output.lines().filter_map(|line| line.strip_prefix("caught ")?.parse::<u64>().ok());
    let is_near =
        |kibibytes: &u64| (least_percent..100).contains(&(kibibytes * 1024 * 100 / LIMIT));
    assert_eq!(held.filter(is_near).count(), 2, "{fill:?} printed:\n{output}");
}
