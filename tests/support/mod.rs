//! What the tests share.

mod build;
mod driver;
mod tree;

pub use build::{
    Link, Scratch, artefact, c_compiler, probe, probe_on_newest_glibc, probe_source, project,
    scratch,
};
pub use driver::{Answers, Driver, answers_in};
pub use tree::{HOST, Layout, Tree};

use std::ffi::OsStr;
use std::process::{Command, Output};

pub const MIB: u64 = 1 << 20;

/// A command that the variables of whoever runs the tests do not reach.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    // Cargo's leads to the debug libraries, which would beat a program's own run path.
    command.env_remove("LD_LIBRARY_PATH");
    command.env_remove("MAKEFLAGS");
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("OSLIMITS_") || name.contains("JAVA_"))
        {
            command.env_remove(name);
        }
    }
    command
}

/// The `oslimits` command.
pub fn tool() -> Command {
    command(artefact("oslimits"))
}

pub trait Run {
    /// Standard output, of a command that must succeed.
    fn stdout_text(&mut self) -> String;
    /// Standard error, of a command that must fail.
    fn refusal(&mut self) -> String;

    fn json(&mut self) -> serde_json::Value {
        serde_json::from_str(&self.stdout_text()).unwrap()
    }
}

impl Run for Command {
    #[track_caller]
    fn stdout_text(&mut self) -> String {
        String::from_utf8(finish(self, true).stdout).unwrap()
    }

    #[track_caller]
    fn refusal(&mut self) -> String {
        String::from_utf8(finish(self, false).stderr).unwrap()
    }
}

#[track_caller]
fn finish(command: &mut Command, must_succeed: bool) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let as_expected = output.status.code().is_some_and(|code| (code == 0) == must_succeed);
    assert!(as_expected, "{command:?} ended with {}\n{stdout}{stderr}", output.status);
    output
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Property tests run the same cases every time, and leave no files behind.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// Gives the library the probe's `__wrap_clock_gettime` for a clock.
pub const WRAP_CLOCK: &str = "-Wl,--wrap=clock_gettime";

/// Makes a test of each named scenario of a probe, which runs by the `command` of `place`.
macro_rules! scenarios {
    ($place:expr, $probe:expr, [$($name:ident),+ $(,)?]) => {$(
        #[test]
        fn $name() {
            $place.command($probe).arg(stringify!($name)).stdout_text();
        }
    )+};
}
pub(crate) use scenarios;
