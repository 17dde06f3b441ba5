//! A finished plan, and its warnings.

use super::heap::MOST_ALIGNMENT;
use super::{Collector, HeapReason, Machine, Options};

/// How to size a VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The collector.
    pub collector: Collector,
    /// The maximum heap, in bytes.
    pub max_heap: u64,
    /// The initial heap, in bytes.
    pub initial_heap: u64,
    /// An estimate of the bytes that a JVM needs beside that heap when it is full, with a trivial
    /// program. It includes whichever of `-XX:MaxDirectMemorySize`, `-XX:MaxMetaspaceSize` and
    /// `-XX:ReservedCodeCacheSize` are given.
    pub outside_heap: u64,
    /// The rule that set the maximum heap.
    pub heap_reason: HeapReason,
    /// Threads for collecting in a pause. Under Serial it is 0, unless an option gives it.
    pub parallel_gc_threads: u32,
    /// Threads for collecting beside the program. Under Serial it is 0, unless an option gives it.
    pub conc_gc_threads: u32,
    /// Threads for the JIT compilers. It is 0 only where an option switches them off.
    pub compiler_threads: u32,
    /// The physical memory that was planned for, in bytes.
    pub physical_memory: u64,
    /// The physical memory, or `memory.high` if that is less. A heap should fit in this.
    pub usable_memory: u64,
    /// The CPUs that were planned for, at least 1.
    pub processor_count: u32,
    /// What may surprise whoever runs the VM.
    pub warnings: Warnings,
}

/// What may surprise whoever runs the VM. None of it stops a plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warnings {
    /// The policy's floor is above physical memory, so a full heap gets the process killed.
    pub floor_exceeds_limit: bool,
    /// The maximum heap is above physical memory, whatever set it.
    pub heap_exceeds_limit: bool,
    /// No `-Xmx` was given, and the heap leaves at least three quarters of the memory limit unused.
    pub limit_mostly_unused: bool,
    /// The collector is Serial only because the machine is small.
    pub serial_by_default: bool,
    /// There are more GC threads than the CPU quota can run at once.
    pub gc_threads_exceed_quota: bool,
    /// An option such as `-Xmn` or an options file may change HotSpot's figures, and was skipped.
    pub unmodelled_option: bool,
    /// The heap and the memory outside it are together above physical memory.
    pub total_exceeds_limit: bool,
}

impl Warnings {
    pub(super) fn about(plan: &Plan, machine: &Machine, options: &Options) -> Self {
        let limit = machine.is_memory_limited.then_some(machine.physical_memory);
        let heap_exceeds_limit = (1..plan.max_heap).contains(&machine.physical_memory);
        // A quarter may have been rounded up, by at most one of G1's regions.
        let quarter = |limit: u64| limit / 4 + (limit / 128).min(MOST_ALIGNMENT);
        let gc_threads = plan.parallel_gc_threads.max(plan.conc_gc_threads);
        let is_serial = plan.collector == Collector::Serial;
        Self {
            floor_exceeds_limit: heap_exceeds_limit
                && matches!(plan.heap_reason, HeapReason::Floor | HeapReason::Fixed),
            heap_exceeds_limit,
            limit_mostly_unused: plan.heap_reason != HeapReason::Given
                && limit.is_some_and(|limit| plan.max_heap <= quarter(limit)),
            serial_by_default: is_serial
                && !options.selectors.contains(&Some(true))
                && options.never_server != Some(true),
            gc_threads_exceed_quota: !is_serial
                && machine.cpu_quota.is_some_and(|quota| f64::from(gc_threads) > quota.max(1.0)),
            unmodelled_option: options.has_unmodelled,
            total_exceeds_limit: machine.physical_memory > 0
                && !plan.fits_in(machine.physical_memory),
        }
    }
}
