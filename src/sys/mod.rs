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
mod log_sink;
#[cfg_attr(any(target_os = "linux", target_os = "android"), path = "linux/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
#[cfg_attr(
    all(unix, not(any(target_os = "linux", target_os = "android"))),
    path = "other_unix/mod.rs"
)]
mod os;
pub mod sanitizers;
mod scratch;
#[cfg(unix)]
mod unix;
#[cfg(not(any(target_os = "linux", target_os = "android")))]
mod without_files;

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
// For this module alone: the C library's `errno`, and pages for more scratch space.
use os::{errno_location, map, unmap};

pub use c_runtime::{CallScope, KeepErrno, abort};
pub use log_sink::AtomicSink;
pub use scratch::Scratch;

use crate::base::Result;

/// Bytes that can be read in pieces, and read again.
pub trait Input {
    /// Fills the start of `buffer`, and returns how far. 0 is the end.
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize>;
    /// Makes the byte at `offset` the next to be read.
    fn seek(&mut self, offset: u64) -> Result<()>;
}

/// What a path names. Symbolic links are not followed.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub is_directory: bool,
    pub device: u64,
    pub inode: u64,
}

/// A monotonic clock.
#[derive(Clone, Copy, Debug)]
pub enum Clock {
    /// Cheapest to read, and up to one tick behind.
    Coarse,
    /// Exact.
    Fine,
}

/// Whose affinity mask to ask for.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux looks inside"))]
pub enum Thread {
    Calling,
    /// The main thread of the process with this id.
    MainOf(u32),
}

/// A limit that `setrlimit` sets.
#[derive(Clone, Copy, Debug)]
pub enum Rlimit {
    AddressSpace,
    Data,
}

/// How this process has grown.
#[derive(Clone, Copy, Debug)]
pub struct Growth {
    /// Page faults so far, if the system counts them.
    pub faults: Option<u64>,
    /// The most bytes that have ever been resident.
    pub peak: u64,
}

/// What the page tables say of one page of this process.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux says"))]
pub enum Page {
    /// Or not mapped, which needs no memory either.
    Written,
    Empty,
    EmptyOrSwapped,
    /// It was only read, or a `fork` has shared it.
    ZeroOrShared,
    /// Only `mincore` calls it resident. So it does a page that was only read, and under gVisor any page.
    Unknown,
}

/// What a kept descriptor is filed under.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux looks inside"))]
pub struct Label {
    /// Stands for the file.
    pub key: u64,
    /// Descriptors are given up group by group.
    pub group: u8,
    /// The calling process's id, for a file that describes it and not a child of it.
    pub process: Option<u32>,
}

/// A job's limits on commit in bytes, each of which holds only if its bit of `flags` is set.
#[derive(Clone, Copy, Debug, Default)]
pub struct JobMemoryLimits {
    pub flags: u32,
    pub job: u64,
    pub process: u64,
}

/// A job's control of its CPU rate.
#[derive(Clone, Copy, Debug, Default)]
pub struct JobCpuRate {
    pub flags: u32,
    /// A rate, a weight or a pair of rates, as `flags` says.
    pub value: u32,
    /// The CPUs of all processor groups, of which a rate is a part.
    pub machine_cpus: u32,
}

/// Bytes that the system has promised to back, whether or not they have been touched.
#[derive(Clone, Copy, Debug)]
pub struct Commit {
    pub now: u64,
    pub peak: u64,
}
