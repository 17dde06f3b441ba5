//! Replacing this process with the command.

use super::{Run, library, reach, sys};
use oslimits::text::Escaped;
use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};

/// Holds the value that we gave `GOMAXPROCS`, so that a nested run can tell it from the user's.
const OUR_GOMAXPROCS: &str = "OSLIMITS_RUN_GOMAXPROCS";
/// What glibc allows by default, though for each of the host's CPUs.
const ARENAS_PER_CPU: u64 = if cfg!(target_pointer_width = "64") { 8 } else { 2 };

impl Run {
    pub fn run(&self) -> anyhow::Result<()> {
        let (program, library) = (&self.command[0], library::find()?);
        let mut command = Command::new(program);
        command.args(&self.command[1..]).env("LD_PRELOAD", library::added_to_preloads(&library)?);
        self.set_variables(&mut command);

        let name = Escaped(program.as_bytes());
        // A closed standard error must not keep the command from running.
        let say = |text: String| drop(writeln!(io::stderr(), "oslimits: {text}"));
        if let Some(obstacle) = reach::obstacle(program, &library) {
            say(format!("warning: {name} {obstacle}"));
        }
        sys::pass_on_sigpipe(&mut command);
        let error = command.exec();
        say(format!("cannot run {name}: {error}"));
        // As shells and `env` do.
        process::exit(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
    }

    fn set_variables(&self, command: &mut Command) {
        let given = self.cpus.map(|cpus| cpus.ceil() as u64);
        let count = given.unwrap_or_else(|| oslimits::active_processor_count().into());
        let mut set = |name, value: u64| {
            command.env(name, value.to_string());
        };
        if let Some(count) = given {
            set("OSLIMITS_ACTIVE_PROCESSOR_COUNT", count);
        }
        if let Some(bytes) = self.memory {
            set("OSLIMITS_MEMORY_LIMIT", bytes);
        }
        if self.limit_malloc_arenas {
            set("MALLOC_ARENA_MAX", count * ARENAS_PER_CPU);
        }
        let is_users = |value: OsString| {
            !value.as_bytes().trim_ascii().is_empty() && Some(value) != env::var_os(OUR_GOMAXPROCS)
        };
        if !env::var_os("GOMAXPROCS").is_some_and(is_users) {
            set("GOMAXPROCS", count);
            set(OUR_GOMAXPROCS, count);
        }
    }
}
