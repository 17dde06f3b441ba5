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
mod decisions;
mod error;
mod footprint;
mod heap;
mod jdk;
mod machine;
mod options;
mod reason;
mod threads;

pub use collector::Collector;
#[doc(hidden)]
pub use command_line::CommandLine;
pub use decisions::{Plan, Warnings};
pub use error::Error;
pub use heap::Policy;
pub use jdk::Jdk;
pub use machine::Machine;
pub use options::Options;
pub use reason::HeapReason;

/// With less memory or fewer CPUs than this, the default collector is Serial.
const SERVER_MEMORY: u64 = 1792 << 20;
const SERVER_CPUS: u32 = 2;

/// Sizes a VM for `machine`. It reads nothing but its arguments.
///
/// # Errors
///
/// If HotSpot would refuse the options, or they select a collector that is not a [`Collector`].
pub fn plan(machine: &Machine, options: &Options, policy: Policy) -> Result<Plan, Error> {
    let given_count = options.overrides.active_processor_count.filter(|&count| count > 0);
    let processor_count = given_count.map_or(machine.processor_count.max(1), i32::unsigned_abs);
    let collector = choose_collector(machine.physical_memory, processor_count, options)?;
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

fn choose_collector(memory: u64, cpus: u32, options: &Options) -> Result<Collector, Error> {
    let mut selected = None;
    for (&(option, collector), is_on) in collector::SELECTORS.iter().zip(options.selectors) {
        if is_on != Some(true) {
            continue;
        }
        let problem = match collector {
            None => "only Serial, Parallel, G1, ZGC and Shenandoah can be planned",
            Some(_) if selected.is_some() && selected != collector => {
                "another option selects another collector"
            }
            Some(_) => {
                selected = collector;
                continue;
            }
        };
        return Err(Error::new(option, problem));
    }
    selected.map_or_else(|| default_collector(memory, cpus, options), Ok)
}

fn default_collector(memory: u64, cpus: u32, options: &Options) -> Result<Collector, Error> {
    let is_large = memory >= SERVER_MEMORY && cpus >= SERVER_CPUS;
    let is_server = options.jdk >= Jdk::V27
        || options.never_server != Some(true) && (is_large || options.always_server == Some(true));
    let [serial, g1, ..] = options.selectors;
    let (collector, is_on, option) = if is_server {
        (Collector::for_servers(options.jdk), g1, "-XX:-UseG1GC")
    } else {
        (Collector::Serial, serial, "-XX:-UseSerialGC")
    };
    if is_on == Some(false) && options.jdk > Jdk::V8 {
        let problem = "it switches off the default collector, and no other is selected";
        return Err(Error::new(option, problem));
    }
    Ok(collector)
}

#[cfg(test)]
mod tests;
