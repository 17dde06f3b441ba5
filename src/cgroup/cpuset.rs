//! The cpuset controller's files. Each is a list of CPUs or of memory nodes.

use super::Name;

pub const CPUS: Name = Name("cpuset.cpus", "cpuset.cpus");
pub const NODES: Name = Name("cpuset.mems", "cpuset.mems");
pub const EFFECTIVE_CPUS: Name = Name("cpuset.effective_cpus", "cpuset.cpus.effective");
pub const EFFECTIVE_NODES: Name = Name("cpuset.effective_mems", "cpuset.mems.effective");

/// The names that `file` can have. v1 drops the prefix under the mount option `noprefix`.
pub fn spellings(file: Name) -> [Name; 2] {
    [file, Name(file.0.strip_prefix("cpuset.").unwrap_or_default(), "")]
}
