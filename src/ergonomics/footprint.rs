//! What a JVM needs beside its heap. `docs/plans.md` has the measurements behind these figures.

use super::heap::MOST_ALIGNMENT;
use super::{Collector, Options, Plan};

const MIB: u64 = 1 << 20;

/// A trivial program's code, classes, stacks and compilers.
const JVM_ITSELF: u64 = 50 * MIB;
/// The most that advice leaves for a real program's classes, threads and buffers.
const MOST_SPARE: u64 = 1024 * MIB;
const LEAST_ADVISED_HEAP: u64 = 8 * MIB;

/// The collector's tables and the kernel's page tables, in percent of the heap.
fn table_percent(collector: Collector) -> u64 {
    match collector {
        Collector::Serial => 1,
        Collector::Parallel | Collector::Shenandoah => 4,
        Collector::G1 => 5,
        Collector::Z => 8,
    }
}

fn tables(heap: u64, collector: Collector) -> u64 {
    heap / 100 * table_percent(collector)
}

pub fn outside_heap(max_heap: u64, collector: Collector, options: &Options) -> u64 {
    (JVM_ITSELF + tables(max_heap, collector)).saturating_add(options.allowed_outside_heap())
}

impl Options {
    /// The bytes that options allow for direct buffers, classes and code. A program may use less.
    #[doc(hidden)]
    pub fn allowed_outside_heap(&self) -> u64 {
        let sizes = [self.direct_memory, self.metaspace, self.code_cache];
        sizes.into_iter().flatten().fold(0, u64::saturating_add)
    }
}

impl Plan {
    /// Whether the full heap and the memory outside it fit in `memory` bytes.
    pub fn fits_in(&self, memory: u64) -> bool {
        self.max_heap.saturating_add(self.outside_heap) <= memory
    }

    /// The largest maximum heap that fits in `memory` bytes with a tenth of them, up to 1 GiB, to
    /// spare for the program's classes, threads and buffers. `None` if no useful heap does.
    pub fn advised_max_heap(&self, memory: u64) -> Option<u64> {
        let fixed = self.outside_heap.saturating_sub(tables(self.max_heap, self.collector));
        let left = memory.checked_sub(fixed)?.checked_sub((memory / 10).min(MOST_SPARE))?;
        let heap = left / (100 + table_percent(self.collector)) * 100;
        // Whole regions of any collector, so that the JVM does not round it up.
        let region = (heap / 1024).clamp(2 * MIB, MOST_ALIGNMENT).next_power_of_two();
        Some(heap / region * region).filter(|&heap| heap >= LEAST_ADVISED_HEAP)
    }
}
