//! From limits to decisions: a VM's collector, heap sizes and thread counts.
//!
//! ```
//! use oslimits::ergonomics::{Collector, Machine, Options, Policy, plan};
//!
//! let mut options = Options::default();
//! options.parse("-XX:MaxRAMPercentage=75")?;
//! let pod = Machine::pod(2 << 30, 1.5);
//! let plan = plan(&pod, &options, Policy::Hotspot)?;
//! assert_eq!((plan.collector, plan.max_heap), (Collector::G1, 1536 << 20));
//! # Ok::<(), oslimits::ergonomics::Error>(())
//! ```

mod collector;
mod command_line;
mod error;
mod footprint;
mod heap;
mod jdk;
mod machine;
mod options;
mod reason;
mod threads;
mod warnings;

pub use collector::Collector;
#[doc(hidden)]
pub use command_line::CommandLine;
pub use error::Error;
pub use jdk::Jdk;
pub use machine::Machine;
pub use options::Options;
pub use reason::HeapReason;
pub use warnings::Warnings;

/// How the maximum heap is chosen where no `-Xmx` sets it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Policy {
    /// Exactly as the OpenJDK of [`Options::jdk`] does.
    #[default]
    Hotspot,
    /// The same, but under a memory limit `MaxRAMPercentage` defaults to 75.
    Container,
    /// For VMs that commit eagerly: a quarter of memory, at least 256 MiB and at most
    /// [`Options::heap_cap`].
    Capped,
    /// For a VM inside another program: `Capped` under a memory limit, and otherwise 256 MiB.
    Embedded,
}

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
    /// The same, or the machine's throttle limit if that is less. A heap should fit in this.
    pub usable_memory: u64,
    /// The CPUs that were planned for, at least 1.
    pub processor_count: u32,
    /// What may surprise whoever runs the VM.
    pub warnings: Warnings,
}

/// Sizes a VM for `machine`. It reads nothing but its arguments.
///
/// # Errors
///
/// If HotSpot would refuse the options, or they select a collector that is not a [`Collector`].
pub fn plan(machine: &Machine, options: &Options, policy: Policy) -> Result<Plan, Error> {
    let given_count = options.overrides.active_processor_count.filter(|&count| count > 0);
    let processor_count = given_count.map_or(machine.processor_count.max(1), i32::unsigned_abs);
    let collector = collector::choose(machine.physical_memory, processor_count, options)?;
    let heap = heap::size(machine, options, policy, collector)?;
    let (parallel_gc_threads, conc_gc_threads) =
        threads::for_gc(processor_count, heap.unrounded_max, options, collector)?;
    let mut plan = Plan {
        collector,
        max_heap: heap.max,
        initial_heap: heap.initial,
        outside_heap: footprint::outside_heap(heap.max, collector, options),
        heap_reason: heap.reason,
        parallel_gc_threads,
        conc_gc_threads,
        compiler_threads: threads::for_compilers(processor_count, options)?,
        physical_memory: machine.physical_memory,
        usable_memory: machine
            .physical_memory
            .min(machine.memory_throttle_limit.unwrap_or(u64::MAX)),
        processor_count,
        warnings: Warnings::default(),
    };
    plan.warnings = Warnings::about(&plan, machine, options);
    Ok(plan)
}

/// [`plan`] for [`Machine::current`], with what `options` leave unset taken from
/// [our variables](Options::or_environment).
///
/// # Errors
///
/// As for [`plan`].
pub fn plan_for_process(options: &Options, policy: Policy) -> Result<Plan, Error> {
    plan(&Machine::current(&options.overrides), &options.or_environment(), policy)
}

#[cfg(test)]
mod tests;
