//! Limits that keep a heap below physical memory, although HotSpot does not size itself by them.

use super::Scene;
use oslimits::ergonomics::{Options, Plan};
use oslimits::internal::text::Size;

const MIB: u64 = 1 << 20;
/// Address space that a JVM reserves for classes and code, and maps from its own files.
const RESERVED: u64 = 1536 * MIB;
/// What glibc's malloc reserves for each thread.
const ARENA: u64 = 64 * MIB;
/// What a JVM maps for writing and hardly touches: thread stacks, and the collector's work lists.
const UNTOUCHED: u64 = 64 * MIB;

pub struct Bound {
    /// The name of the warning.
    pub name: &'static str,
    /// The bytes that it leaves for the heap and the memory outside it.
    pub usable: u64,
    /// Describes the limit, in words that follow "does not fit".
    pub limit: String,
    /// What happens if the JVM exceeds it.
    pub outcome: &'static str,
    /// How to lift it, as the end of a sentence.
    pub remedy: &'static str,
}

/// The most serious come first. `is_running` means that the target is the JVM itself, whose mappings
/// are counted as committed already.
pub fn list(
    Scene { snapshot, ceilings, .. }: &Scene,
    plan: &Plan,
    options: &Options,
    is_running: bool,
) -> Vec<Bound> {
    // The JVM's service threads, and a collector's and a compiler's thread for each CPU.
    let threads = 16 + 2 * u64::from(plan.processor_count);
    let reserved = RESERVED + threads * ARENA;
    let takes_huge_pages = options.use_large_pages == Some(true);
    let address_space = ceilings.address_space.map(|ceiling| Bound {
        name: "address_space_limit",
        usable: ceiling.limit.saturating_sub(reserved),
        limit: format!(
            "under the RLIMIT_AS of {}, of which a JVM reserves about {} for itself",
            Size(ceiling.limit),
            Size(reserved)
        ),
        outcome: "the JVM may fail to start, or to start a thread",
        remedy: "lift the limit (`ulimit -v`, systemd's LimitAS=)",
    });
    let data = ceilings.data.map(|ceiling| Bound {
        name: "data_limit",
        usable: ceiling.limit.saturating_sub(UNTOUCHED),
        limit: format!("with the thread stacks under the RLIMIT_DATA of {}", Size(ceiling.limit)),
        outcome: "the JVM will crash as its heap grows",
        remedy: "lift the limit (`ulimit -d`, systemd's LimitDATA=)",
    });
    let commit = ceilings.commit.map(|ceiling| {
        let left = ceiling.left().saturating_add(if is_running { ceilings.own_data } else { 0 });
        Bound {
            name: "strict_overcommit",
            usable: left.saturating_sub(UNTOUCHED),
            limit: format!(
                "with the thread stacks in the {} that strict overcommit leaves",
                Size(left)
            ),
            outcome: "the JVM will crash as its heap grows",
            remedy: "raise vm.overcommit_ratio",
        }
    });
    let huge_pages = ceilings.huge_pages.filter(|_| !takes_huge_pages).map(|huge| {
        let usable = snapshot.host.physical_memory.saturating_sub(huge.pool);
        Bound {
            name: "huge_page_pool",
            usable,
            limit: format!("in the {} that the pool of huge pages leaves", Size(usable)),
            outcome: "expect a kill",
            remedy: "put the heap in the pool with -XX:+UseLargePages, or lower vm.nr_hugepages",
        }
    });
    let high = snapshot.figures.memory_throttle_limit.known().map(|usable| Bound {
        name: "memory_high",
        usable,
        limit: format!("under the memory.high of {}", Size(usable)),
        outcome: "the JVM will stall",
        remedy: "raise memory.high (systemd's MemoryHigh=)",
    });
    [address_space, data, commit, huge_pages, high].into_iter().flatten().collect()
}
