//! The types that every port takes and returns.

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
    /// The page is written, or is not mapped and so needs no memory either.
    Written,
    Empty,
    EmptyOrSwapped,
    /// It was only read, or a `fork` has shared it.
    ZeroOrShared,
    /// `mincore` calls it resident, but says the same of a page that was only read, and under
    /// gVisor of any page.
    Unknown,
}

/// What a kept descriptor is filed under.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux looks inside"))]
pub struct Label {
    /// A fingerprint of the file's path.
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
