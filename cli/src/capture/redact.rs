//! Leaving out of a capture what is private and changes no answer.

use super::mounts;
use crate::target::Contents;

/// The starts of the lines that are kept of a process's files.
const LIMITS: &[&str] = &["Max data size", "Max processes", "Max address space"];
const STATUS: &[&str] =
    &["Tgid:", "Pid:", "VmSize:", "VmRSS:", "VmData:", "Cpus_allowed_list:", "Mems_allowed_list:"];

/// The lines to publish of one of the files that were `looked_at`. `None` leaves the file out.
pub fn redact(path: &[u8], content: &[u8], looked_at: &Contents) -> Option<Vec<u8>> {
    let starting_with = |starts: &[&str]| {
        let is_kept = |line: &&[u8]| starts.iter().any(|it| line.starts_with(it.as_bytes()));
        lines(content).filter(is_kept).map(Vec::from).collect()
    };
    let kept = match path.strip_prefix(b"proc/self/") {
        Some(b"mountinfo") => mounts::related(content, looked_at),
        Some(b"numa_maps") => lines(content).filter_map(policy_of_file).take(1).collect(),
        Some(b"cgroup") => starting_with(&[""]),
        Some(b"limits") => starting_with(LIMITS),
        Some(b"status") => starting_with(STATUS),
        // Most other files of a process name its program, its arguments or its files.
        Some(_) => return None,
        // Only its presence matters, and it names a program of the host.
        None if path.ends_with(b"/release_agent") => Vec::new(),
        None if path == b"proc/stat" => starting_with(&["cpu"]),
        None if lists_members(path) => vec![own_entry(content, looked_at)?.into()],
        // The rest are the kernel's counters and limits.
        None => return Some(content.to_vec()),
    };
    Some(kept.into_iter().flat_map(|line| line.into_iter().chain(*b"\n")).collect())
}

/// For a line of `numa_maps` that maps a file: its memory policy, without the address and the name.
fn policy_of_file(line: &[u8]) -> Option<Vec<u8>> {
    let words: Vec<_> = line.split(|&byte| byte == b' ').collect();
    let file = words.iter().position(|word| word.starts_with(b"file="))?;
    Some([b"0 ", &words.get(1..file)?.join(&b' ')[..], b" file=-"].concat())
}

/// The library reads these files in other cgroups when it searches for the process. Their paths would
/// give away those cgroups' names.
pub fn lists_members(path: &[u8]) -> bool {
    path.ends_with(b"/cgroup.procs") || path.ends_with(b"/cgroup.threads")
}

fn own_entry<'a>(members: &'a [u8], looked_at: &Contents) -> Option<&'a [u8]> {
    let status = looked_at.get(&b"proc/self/status"[..])?.as_ref().ok()?;
    let field = |key: &[u8]| lines(status).find_map(|line| line.strip_prefix(key));
    let id = field(b"Tgid:").or(field(b"Pid:"))?.trim_ascii();
    lines(members).find(|line| line.trim_ascii() == id)
}

fn lines(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    content.split(|&byte| byte == b'\n').filter(|line| !line.is_empty())
}
