//! `oslimits run`

#[cfg(target_os = "linux")]
pub mod elf;
#[cfg(target_os = "linux")]
mod go;
#[cfg(target_os = "linux")]
mod job;
#[cfg(target_os = "linux")]
mod launch;
#[cfg(target_os = "linux")]
pub mod library;
#[cfg(target_os = "linux")]
mod mask;
#[cfg(target_os = "linux")]
mod reach;
#[cfg(target_os = "linux")]
mod sys;
#[cfg(target_os = "linux")]
mod variables;

use crate::quantity::{PodLimits, parse_cpus, parse_limits, parse_memory};
use std::ffi::OsString;
use std::path::PathBuf;

/// Run a program that sees the container's CPUs and memory in place of the host's
///
/// The command runs with liboslimits_preload.so added to LD_PRELOAD, and replaces this process unless
/// --report is given. For Go programs, a limit also sets GOMAXPROCS and GOMEMLIMIT, unless they are set.
#[derive(clap::Args)]
#[command(
    after_help = "Without --guard, the flags change what the program sees, and enforce nothing."
)]
pub struct Run {
    /// Make an allocation fail, as the program can handle, where the kernel would kill it
    #[arg(long)]
    guard: bool,
    /// Stay beside the command, and at its end tell what limits it needs: on standard error, or as JSON in FILE
    #[arg(long, value_name = "FILE", require_equals = true)]
    report: Option<Option<PathBuf>>,
    /// Show a pod's limits as Kubernetes spells them, such as cpu=1500m,memory=1800M
    #[arg(long, value_parser = parse_limits, conflicts_with_all = ["memory", "cpus"])]
    limits: Option<PodLimits>,
    /// Show this many CPUs, rounded up: 2, 1.5 or 1500m
    #[arg(long, value_name = "N", value_parser = parse_cpus, allow_negative_numbers = true)]
    cpus: Option<f64>,
    /// Show at most this much memory: 512m, 512Mi or 1.5g
    #[arg(long, value_name = "SIZE", value_parser = parse_memory, allow_hyphen_values = true)]
    memory: Option<u64>,
    /// Set MALLOC_ARENA_MAX from the CPU count, unless it is set, as glibc's malloc counts the host's
    #[arg(long)]
    limit_malloc_arenas: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}
