//! Starting the command.

use super::reach::Binary;
use super::variables::set_unless_users;
use super::{Run, go, job, library, mask, sys};
use crate::libraries::{GUARD_VARIABLES, Library, VARIABLE};
use crate::output::log;
use crate::quantity::PodLimits;
use crate::target::overrides;
use oslimits::internal::text::Escaped;
use oslimits::internal::{Question, Reader};
use oslimits::report::{Controller, Inspector, Source};
use std::env;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};

/// glibc's default, which it multiplies by the host's CPUs.
const ARENAS_PER_CPU: u64 = if cfg!(target_pointer_width = "64") { 8 } else { 2 };

impl Run {
    pub fn run(&self) -> anyhow::Result<()> {
        let (program, library) = (&self.command[0], Library::Preload.find()?);
        let mut command = Command::new(program);
        if self.guard {
            command.envs(GUARD_VARIABLES.into_iter().filter(|it| env::var_os(it.0).is_none()));
        }
        command.args(&self.command[1..]).env(VARIABLE, library::preloads(&library, self.guard)?);
        command.env("ASAN_OPTIONS", sanitizer_options());
        let binary = Binary::behind(program);
        self.set_variables(&mut command, binary.as_ref());

        let name = Escaped(program.as_bytes());
        if let Some(obstacle) = binary.and_then(|binary| binary.obstacle(&library)) {
            log(format_args!("warning: {name} {obstacle}"));
        }
        sys::pass_on_sigpipe(&mut command);
        if self.guard && self.limits().memory.or_else(oslimits::memory_limit).is_none() {
            log(format_args!(
                "warning: there is no memory limit to guard. --memory SIZE gives one"
            ));
        }
        let error = match &self.report {
            Some(file) => job::run(&mut command, job::Output::open(file.as_deref())?)?,
            None => command.exec(),
        };
        log(format_args!("cannot run {name}: {error}"));
        if self.report == Some(None) && self.command.get(1).is_some_and(|word| word == "--") {
            log(format_args!("for a report in a file, write --report={name}"));
        }
        // As shells and `env` do.
        process::exit(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
    }

    fn limits(&self) -> PodLimits {
        self.limits.unwrap_or(PodLimits { cpus: self.cpus, memory: self.memory })
    }

    fn set_variables(&self, command: &mut Command, binary: Option<&Binary>) {
        let PodLimits { cpus, memory } = self.limits();
        let given = cpus.map(|cpus| cpus.ceil() as u64);
        let snapshot = Inspector::own().snapshot();
        let count = given.unwrap_or(snapshot.processor_count.into());
        if let Some(count) = given {
            command.env(overrides::COUNT, count.to_string());
        }
        if let Some(bytes) = memory {
            command.env(overrides::LIMIT, bytes.to_string());
        }
        if self.limit_malloc_arenas {
            set_unless_users(command, "MALLOC_ARENA_MAX", || Some(count * ARENAS_PER_CPU));
        }

        let in_mask = sys::cpus_in_mask();
        mask::pass_on(command, &in_mask);

        let is_requested = given.is_some() || snapshot.processor_count_source == Source::Override;
        let cpus = go::Cpus {
            requested: is_requested.then_some(count),
            count,
            in_mask: in_mask.len() as u64,
            own_quota: own_quota(),
        };
        let memory = match memory {
            Some(given) => Some(given.min(snapshot.figures.memory_limit.known().unwrap_or(given))),
            None => snapshot.is_memory_limited().then_some(snapshot.physical_memory),
        };
        go::set_variables(command, binary.map(|binary| &*binary.path), &cpus, memory);
    }
}

fn own_quota() -> Option<u64> {
    let cpus = Reader::new(Question::Own).cgroup(Controller::Cpu).ok()?.level(0)?.quota_cpus()?;
    Some(cpus.ceil() as u64)
}

/// Lets AddressSanitizer start although it is not the first library. The preload sets the same as a
/// default, but a program's own defaults replace the preload's.
fn sanitizer_options() -> OsString {
    let options = env::var_os("ASAN_OPTIONS").unwrap_or_default();
    let ours = "verify_asan_link_order=0";
    if options.to_string_lossy().contains(ours) {
        return options;
    }
    // Ours goes first, so that the user's setting wins.
    [ours.as_ref(), &*options].join(":".as_ref())
}
