//! Parsers for the kernel's text files.

use oslimits::internal::parse_cpu_list;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The most that a kernel can be built for.
const MOST_CPUS: u64 = 8192;

/// Replaces invalid UTF-8, as a process's name may hold any bytes.
pub fn read_text(path: impl AsRef<Path>) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

/// The rest of the first line that starts with `key`.
pub fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(key)).map(str::trim)
}

/// The first number after `key`, in bytes if it is given in `kB`. `unlimited` is `None`.
pub fn number(text: &str, key: &str) -> Option<u64> {
    let mut words = value(text, key)?.split_whitespace();
    let number: u64 = words.next()?.parse().ok()?;
    number.checked_mul(if words.next() == Some("kB") { 1024 } else { 1 })
}

/// The process ids in a file such as `cgroup.procs`.
pub fn ids_in(path: impl AsRef<Path>) -> Option<Vec<u32>> {
    Some(read_text(path)?.split_whitespace().filter_map(|id| id.parse().ok()).collect())
}

/// The CPUs in an ascending list such as `0-3,8`.
pub fn cpus_in(list: &str) -> BTreeSet<u64> {
    let mut cpus = BTreeSet::new();
    let _ = parse_cpu_list(list.trim().as_bytes(), &mut |run| {
        let next = cpus.last().map_or(0, |last| last + 1);
        cpus.extend(run.start.max(next)..run.end.min(MOST_CPUS));
    });
    cpus
}

/// Whether a process with this `uid_map` is in the machine's own user namespace.
pub fn is_initial_user_namespace(uid_map: &str) -> bool {
    uid_map.split_whitespace().eq(["0", "0", "4294967295"])
}
