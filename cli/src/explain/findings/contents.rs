//! What fills a memory limit, and how to make it less.

use super::Level;
use oslimits::internal::text::Size;

const LOWER_THE_HEAP: &str = "lower the heap: `oslimits ergonomics` shows what fits";

/// One kind of memory.
struct Part {
    name: &'static str,
    bytes: u64,
    /// How much of it the kernel cannot take back.
    held: u64,
    remedy: &'static str,
}

/// Largest first.
fn parts(level: &Level) -> Vec<Part> {
    let contents = &level.memory.contents;
    let part = |name, bytes: u64, reclaimable, remedy| Part {
        name,
        bytes,
        held: bytes.saturating_sub(reclaimable),
        remedy,
    };
    let mut parts = vec![
        part("the program's own memory", contents.anonymous, 0, LOWER_THE_HEAP),
        part(
            "shared memory and tmpfs",
            contents.shared,
            0,
            "delete files from tmpfs (/dev/shm, an emptyDir in memory) and unused segments (`ipcs -m`): they outlive their process, and a smaller heap does not free them",
        ),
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

/// A sentence after a space, or nothing if `memory.stat` does not tell. It leaves out the parts that
/// are under a hundredth of the usage.
pub fn listing(level: &Level) -> String {
    let least = level.memory.usage.unwrap_or(0) / 100;
    let parts = parts(level).into_iter().filter(|part| part.bytes > least);
    let parts: Vec<_> =
        parts.map(|part| format!("{} of {}", Size(part.bytes), part.name)).collect();
    if parts.is_empty() { String::new() } else { format!(" It holds {}.", parts.join(", ")) }
}

/// What to do about the part that holds most, as the end of a sentence. If no part holds a quarter
/// of `limit`, whatever filled it has gone with its process, so it was most likely a heap.
pub fn remedy(level: &Level, limit: u64) -> &'static str {
    let largest =
        parts(level).into_iter().filter(|it| it.held >= limit / 4).max_by_key(|it| it.held);
    largest.map_or(LOWER_THE_HEAP, |part| part.remedy)
}
