//! What fills a memory limit, and how to shrink it.

use super::{Facts, Level};
use crate::explain::levels;
use oslimits::internal::text::Size;

fn use_less(facts: &Facts) -> &'static str {
    match facts.survey.is_jvm {
        true => "lower the JVM's heap: `oslimits ergonomics --pid PID` shows what fits",
        false => "have the program use less",
    }
}

/// What to call the level's shared memory, and how to shrink it. The kernel has one figure for files in
/// tmpfs and for heaps and buffer pools. Mapped pages suggest a heap or pool. Unmapped ones may be
/// either, so the size of the files in tmpfs decides.
fn shared_memory(facts: &Facts, level: &Level) -> (&'static str, &'static str) {
    let contents = &level.memory.contents;
    let own = levels::own(&facts.memory).map_or(0, |own| own.memory.contents.shared);
    let of_others = contents.shared.saturating_sub(own);
    let most_in_files = facts.survey.in_tmpfs.map_or(u64::MAX, |it| it.saturating_add(of_others));
    let is_mapped = contents.unmapped() < contents.shared / 2;
    let name = if is_mapped { "mapped shared memory" } else { "shared memory" };
    match (is_mapped, most_in_files < contents.shared / 2) {
        (_, true) if facts.survey.is_jvm => (
            name,
            "lower the JVM's heap, which ZGC keeps in shared memory: `oslimits ergonomics --pid PID` shows what fits",
        ),
        (true, _) => (
            name,
            "give the program a smaller heap or buffer pool, which is what is usually mapped that way",
        ),
        (false, true) => (
            name,
            "as no tmpfs holds that much, give the program a smaller heap or buffer pool, or remove unused segments (`ipcs -m`)",
        ),
        (false, false) => (
            "shared memory and tmpfs",
            "delete files from tmpfs (/dev/shm, an emptyDir in memory), which outlive their process. If `df -t tmpfs` shows none, it is a heap, a buffer pool or an unused segment (`ipcs -m`)",
        ),
    }
}

/// One kind of memory.
struct Part {
    name: &'static str,
    bytes: u64,
    /// How much of it the kernel cannot take back.
    held: u64,
    remedy: &'static str,
}

/// Largest first.
fn parts(facts: &Facts, level: &Level) -> Vec<Part> {
    let contents = &level.memory.contents;
    let part = |name, bytes: u64, reclaimable, remedy| Part {
        name,
        bytes,
        held: bytes.saturating_sub(reclaimable),
        remedy,
    };
    let (shared, shared_remedy) = shared_memory(facts, level);
    let mut parts = vec![
        part("the program's own memory", contents.anonymous, contents.given_back, use_less(facts)),
        part(shared, contents.shared, 0, shared_remedy),
        part(
            "file cache",
            contents.cache,
            contents.reclaimable_cache,
            "lock fewer files in memory, and keep none on ramfs",
        ),
        part(
            "kernel memory",
            contents.kernel,
            contents.reclaimable_slab,
            "keep fewer threads, mappings and open files, which the kernel's memory is for",
        ),
        part(
            "socket buffers",
            contents.sockets,
            0,
            "keep fewer connections, read from them sooner, or lower SO_RCVBUF and SO_SNDBUF",
        ),
    ];
    parts.sort_by_key(|part| std::cmp::Reverse(part.bytes));
    parts
}

/// A sentence that lists the parts, with a space before it. It leaves out parts under a hundredth of
/// the usage, and is empty if none is left.
pub fn listing(facts: &Facts, level: &Level) -> String {
    let least = level.memory.usage.unwrap_or(0) / 100;
    let parts = parts(facts, level).into_iter().filter(|part| part.bytes > least);
    let parts: Vec<_> =
        parts.map(|part| format!("{} of {}", Size(part.bytes), part.name)).collect();
    if parts.is_empty() { String::new() } else { format!(" It holds {}.", parts.join(", ")) }
}

/// How to shrink the largest part that cannot be reclaimed, as the end of a sentence. If no part holds
/// a quarter of `limit`, the process that filled it has ended, and the advice is general.
pub fn remedy(facts: &Facts, level: &Level, limit: u64) -> &'static str {
    let largest =
        parts(facts, level).into_iter().filter(|it| it.held >= limit / 4).max_by_key(|it| it.held);
    largest.map_or(use_less(facts), |part| part.remedy)
}
