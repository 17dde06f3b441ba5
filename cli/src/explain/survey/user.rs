//! The threads that count against a process's `RLIMIT_NPROC`: those of its real user, in any cgroup.

use crate::target::{is_initial_user_namespace, number, read_text, value};
use std::fs;
use std::path::Path;

/// `CAP_SYS_ADMIN` and `CAP_SYS_RESOURCE`.
const EXEMPTING: u64 = 1 << 21 | 1 << 24;

/// Counts those that the tool can see. `process` is a directory under `/proc`. `None` if that process
/// is exempt from the limit, or if the whole machine has fewer threads than half of `limit`.
pub fn tasks(process: &Path, limit: u64) -> Option<u64> {
    (on_the_machine()? >= limit / 2).then_some(())?;
    let (status, id_map) = (read_text(process.join("status"))?, read_text(process.join("uid_map")));
    let user = number(&status, "Uid:")?;
    let capabilities = u64::from_str_radix(value(&status, "CapEff:")?, 16).ok()?;
    let is_privileged = user == 0 || capabilities & EXEMPTING != 0;
    if is_privileged && id_map.as_deref().is_none_or(is_initial_user_namespace) {
        return None;
    }
    let threads = |other: &Path| {
        other.file_name()?.to_str()?.parse::<u32>().ok()?;
        let status =
            read_text(other.join("status")).filter(|it| number(it, "Uid:") == Some(user))?;
        // Each user namespace has a count of its own.
        number(&status, "Threads:").filter(|_| read_text(other.join("uid_map")) == id_map)
    };
    Some(fs::read_dir("/proc").ok()?.flatten().filter_map(|entry| threads(&entry.path())).sum())
}

/// The number of threads on the machine: 345 in `0.10 0.05 0.01 1/345 6789`.
fn on_the_machine() -> Option<u64> {
    number(read_text("/proc/loadavg")?.split_once('/')?.1, "")
}
