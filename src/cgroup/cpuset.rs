//! The cpuset controller's files. Each is a list of CPUs or of memory nodes.

use super::{Cgroup, PerVersion};
use crate::base::{Result, optional};
use crate::procfs::cpu_list;
use core::ops::Range;

pub const CPUS: PerVersion = PerVersion("cpuset.cpus", "cpuset.cpus");
pub const NODES: PerVersion = PerVersion("cpuset.mems", "cpuset.mems");
pub const EFFECTIVE_CPUS: PerVersion = PerVersion("cpuset.effective_cpus", "cpuset.cpus.effective");
pub const EFFECTIVE_NODES: PerVersion =
    PerVersion("cpuset.effective_mems", "cpuset.mems.effective");

/// The names that `file` can have. v1 drops the prefix under the mount option `noprefix`.
pub fn spellings(file: PerVersion) -> [PerVersion; 2] {
    [file, PerVersion(file.0.strip_prefix("cpuset.").unwrap_or_default(), "")]
}

/// Passes each run of the cgroup's CPUs to `take`, and counts them. On v2 a cgroup without the
/// controller has those of the nearest ancestor with it.
pub fn cpus(cgroup: &Cgroup, take: &mut dyn FnMut(Range<u64>)) -> Result<Option<u64>> {
    // Before Linux 3.17, v1 has no effective list.
    let files = [EFFECTIVE_CPUS, PerVersion(CPUS.0, "")].map(spellings);
    for level in cgroup.levels() {
        for &file in files.as_flattened() {
            if let Some(size) = optional(level.read(file, |list| cpu_list::visit(list, take)))? {
                return Ok(Some(size));
            }
        }
    }
    Ok(None)
}
