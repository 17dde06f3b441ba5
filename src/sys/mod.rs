//! System calls, the clock and the environment: the only `unsafe` code in the crate.
//!
//! The lists below are the whole of what a port must supply, in a folder of its own. Every function
//! must leave `errno` alone, and must not allocate, lock or sleep.

#[cfg(not(any(unix, windows)))]
compile_error!("oslimits supports Unix and Windows");

mod c_runtime;
#[cfg(not(windows))]
#[path = "without_jobs.rs"]
pub mod job;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod linux;
mod log_sink;
#[cfg(all(unix, not(any(target_os = "linux", target_os = "android"))))]
mod other_unix;
pub mod sanitizers;
mod scratch;
mod types;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;
#[cfg(not(any(target_os = "linux", target_os = "android")))]
mod without_files;

#[cfg(any(target_os = "linux", target_os = "android"))]
use linux as os;
#[cfg(all(unix, not(any(target_os = "linux", target_os = "android"))))]
use other_unix as os;
#[cfg(windows)]
use windows as os;

// The machine: its memory, its CPUs, those that a thread may run on, and the process's rlimits.
pub use os::{affinity_count, host_memory, online_count, soft_limit};
// The process: its ids, its variables and whether to trust them, its clock and its output.
pub use os::{
    environment_is_ready, is_set_uid, now, process_id, thread_id, with_variable, write_all,
};
// The kernel's files, events on them, and what the process has touched. A system that has no such
// files takes these from `without_files`.
pub use os::{
    File, PressureWatch, Root, Waker, kept, main_thread_has_exited, own_memory, working_directory,
};
// The process's job object and commit charge. A system that has neither gets `without_jobs`.
#[cfg(windows)]
pub use os::job;
// For this module alone: pages for more scratch space.
use os::{map, unmap};

pub use c_runtime::{KeepErrno, abort};
pub use log_sink::{log_sink, set_log_sink};
pub use sanitizers::CallScope;
pub use scratch::Scratch;
pub use types::{
    Clock, Commit, Growth, Input, JobCpuRate, JobMemoryLimits, Label, Node, Page, Rlimit,
};
