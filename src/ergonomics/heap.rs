//! Sizing the heap.

use super::{Collector, Error, HeapReason, Jdk, Machine, Options};

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

const LEAST_MAX_HEAP: u64 = 2 * MIB;
const LEAST_INITIAL_HEAP: u64 = MIB;
const LEAST_ALIGNMENT: u64 = 2 * MIB;
pub const MOST_ALIGNMENT: u64 = 32 * MIB;

/// HotSpot's floors for the sizes that it chooses.
const HOTSPOT_FLOOR: u64 = 130_862_280;
const INITIAL_FLOOR: u64 = 6_815_736;
/// Before JDK 26, HotSpot counts no more memory than this, unless `MaxRAM` or a share of RAM is
/// given.
const DEFAULT_MAX_RAM: u64 = 128 * GIB;
/// How far compressed pointers reach, and how much of that HotSpot likes to leave below the heap.
const COMPRESSED_REACH: u64 = 32 * GIB;
const HEAP_BASE: u64 = 2 * GIB;

/// Before JDK 25, Serial and Parallel raise a default heap to this size, to hold their generations.
const GENERATIONS_FLOOR: u64 = 8 * MIB;
const SHENANDOAH_LEAST_REGION: u64 = MIB / 4;
const SHENANDOAH_LEAST_REGIONS: u64 = 10;

const CAPPED_FLOOR: u64 = 256 * MIB;
const DEFAULT_CAP: u64 = 4 * GIB;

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

pub struct Heap {
    pub max: u64,
    /// The maximum before it was rounded to whole regions.
    pub unrounded_max: u64,
    pub initial: u64,
    pub reason: HeapReason,
}

/// A maximum heap, and the last rule that changed it.
#[derive(Clone, Copy)]
struct Choice(u64, HeapReason);

impl Choice {
    fn at_least(self, bytes: u64, reason: HeapReason) -> Self {
        if self.0 < bytes { Self(bytes, reason) } else { self }
    }

    fn at_most(self, bytes: Option<u64>, reason: HeapReason) -> Self {
        bytes.filter(|&bytes| bytes < self.0).map_or(self, |bytes| Self(bytes, reason))
    }
}

pub fn size(
    machine: &Machine,
    options: &Options,
    policy: Policy,
    collector: Collector,
) -> Result<Heap, Error> {
    check_given_sizes(options)?;
    let memory = match options.max_ram {
        Some(bytes) => bytes,
        None if lifts_defaults(options) || options.jdk >= Jdk::V26 => machine.physical_memory,
        None => machine.physical_memory.min(DEFAULT_MAX_RAM),
    };
    let addressable = machine.address_space_limit.map(|limit| limit / 2);
    let is_capped = matches!(policy, Policy::Capped | Policy::Embedded);
    let Choice(max, reason) = match options.max_heap {
        Some(bytes) => Choice(bytes, HeapReason::Given),
        None => if is_capped {
            capped_default(machine, options, policy)
        } else {
            hotspot_default(memory, machine, options, policy)
                .at_most(compressed_limit(options, collector), HeapReason::CompressedOops)
        }
        .at_most(nonzero(options.ergo_heap_size_limit), HeapReason::ErgoHeapSizeLimit)
        .at_most(addressable, HeapReason::AddressSpace)
        .at_least(options.initial_heap.or(options.min_heap).unwrap_or(0), HeapReason::InitialHeap),
    };
    // JDK 8 rounds the maximum up before it checks it.
    let is_rounded_first = options.jdk == Jdk::V8 && !is_capped;
    if max < if is_rounded_first { LEAST_INITIAL_HEAP } else { LEAST_MAX_HEAP } {
        return Err(too_small(max, reason, options));
    }
    if collector == Collector::Shenandoah
        && max < SHENANDOAH_LEAST_REGIONS * SHENANDOAH_LEAST_REGION
    {
        return Err(Error::new("-XX:+UseShenandoahGC", "it needs a heap of at least 2560 KiB"));
    }
    let initial = nonzero(options.initial_heap).unwrap_or_else(|| {
        let default = if options.jdk >= Jdk::V26 { 0.0 } else { 1.5625 };
        let share = percent(memory, options.initial_share.percentage().unwrap_or(default));
        let chosen = share.max(INITIAL_FLOOR).min(addressable.unwrap_or(u64::MAX));
        chosen.max(options.min_heap.unwrap_or(0)).min(max)
    });

    let alignment = alignment(initial, max, collector, options.jdk);
    let too_large = || Error::with_value("-Xmx", max, "no address space holds such a heap");
    let aligned = max.checked_next_multiple_of(alignment).ok_or_else(too_large)?;
    // Rounding would take these policies' own choice past their cap.
    let is_exact = is_capped && !matches!(reason, HeapReason::Given | HeapReason::InitialHeap);
    let rounded = if is_exact { max } else { aligned };
    let initial = initial.checked_next_multiple_of(alignment).unwrap_or(rounded).min(rounded);
    let is_raised = matches!(collector, Collector::Serial | Collector::Parallel)
        && options.jdk < Jdk::V25
        && options.max_heap.is_none()
        && !is_capped;
    let floor = if is_raised { GENERATIONS_FLOOR } else { 0 };
    let Choice(rounded, reason) = Choice(rounded, reason).at_least(floor, HeapReason::Floor);
    Ok(Heap { max: rounded, unrounded_max: max, initial, reason })
}

fn hotspot_default(memory: u64, machine: &Machine, options: &Options, policy: Policy) -> Choice {
    let small = percent(memory, options.min_share.percentage().unwrap_or(50.0));
    if small < HOTSPOT_FLOOR {
        return Choice(small, HeapReason::MinRamPercentage);
    }
    let default =
        if policy == Policy::Container && machine.is_memory_limited { 75.0 } else { 25.0 };
    let share = percent(memory, options.max_share.percentage().unwrap_or(default));
    Choice(share, HeapReason::MaxRamPercentage).at_least(HOTSPOT_FLOOR, HeapReason::Floor)
}

fn capped_default(machine: &Machine, options: &Options, policy: Policy) -> Choice {
    let memory = options.max_ram.unwrap_or(machine.physical_memory);
    let may_size = policy == Policy::Capped || machine.is_memory_limited;
    let choice = if may_size && memory > 0 && options.heap_sizing != Some(false) {
        let share = percent(memory, options.max_share.percentage().unwrap_or(25.0));
        Choice(share, HeapReason::MaxRamPercentage).at_least(CAPPED_FLOOR, HeapReason::Floor)
    } else {
        Choice(CAPPED_FLOOR, HeapReason::Fixed)
    };
    choice.at_most(options.heap_cap.or(Some(DEFAULT_CAP)), HeapReason::Cap)
}

fn compressed_limit(options: &Options, collector: Collector) -> Option<u64> {
    let largest_region = match collector {
        Collector::G1 if options.jdk == Jdk::V21 => 512 * MIB,
        Collector::G1 | Collector::Shenandoah => MOST_ALIGNMENT,
        Collector::Serial | Collector::Parallel | Collector::Z => LEAST_ALIGNMENT,
    };
    let reach = COMPRESSED_REACH - largest_region;
    let given = options.initial_heap.max(options.min_heap).unwrap_or(0);
    let is_wanted = options.use_compressed_oops.unwrap_or(!lifts_defaults(options));
    (is_wanted && given <= reach).then_some(reach - HEAP_BASE)
}

/// G1 and Shenandoah aim at 2048 regions, and a heap is made of whole ones.
fn alignment(initial: u64, max: u64, collector: Collector, jdk: Jdk) -> u64 {
    let region = |heap: u64, least| (heap / 2048).clamp(least, MOST_ALIGNMENT);
    let power_below = |bytes: u64| (bytes / 2 + 1).next_power_of_two();
    match collector {
        Collector::Serial | Collector::Parallel | Collector::Z => LEAST_ALIGNMENT,
        Collector::G1 if jdk <= Jdk::V11 => {
            power_below(region(initial.midpoint(max), LEAST_ALIGNMENT))
        }
        Collector::G1 => region(max, LEAST_ALIGNMENT).next_power_of_two(),
        Collector::Shenandoah => power_below(region(max, SHENANDOAH_LEAST_REGION)),
    }
}

fn check_given_sizes(options: &Options) -> Result<(), Error> {
    let (initial, min) = (nonzero(options.initial_heap), nonzero(options.min_heap));
    // If the two are equal, `-Xms` probably set both.
    let initial_option = if initial == min { "-Xms" } else { "-XX:InitialHeapSize=" };
    // JDK 8 and 11 compare the two when they are rounded.
    let unit = if options.jdk <= Jdk::V11 { LEAST_ALIGNMENT } else { 1 };
    for (option, bytes) in [(initial_option, initial), ("-XX:MinHeapSize=", min)] {
        let Some(bytes) = bytes else { continue };
        let problem = if bytes < LEAST_INITIAL_HEAP {
            "the heap must start with at least 1 MiB"
        } else if options.max_heap.is_some_and(|max| max < bytes) {
            "it is above the maximum heap (-Xmx or -XX:MaxHeapSize)"
        } else if initial.is_some_and(|initial| initial.div_ceil(unit) < bytes.div_ceil(unit)) {
            "it is above the initial heap (-Xms or -XX:InitialHeapSize)"
        } else {
            continue;
        };
        return Err(Error::with_value(option, bytes, problem));
    }
    Ok(())
}

/// Blames the option that made the maximum heap too small.
fn too_small(max: u64, reason: HeapReason, options: &Options) -> Error {
    let problem = "the maximum heap (-Xmx or -XX:MaxHeapSize) must be at least 2 MiB";
    let is_share = reason == HeapReason::MinRamPercentage;
    let (option, value) = match (reason, options.max_ram) {
        (HeapReason::Given, _) => ("-Xmx", max),
        (HeapReason::InitialHeap, _) => ("-Xms", max),
        (HeapReason::ErgoHeapSizeLimit, _) => ("-XX:ErgoHeapSizeLimit=", max),
        (HeapReason::Cap, _) => ("heap_cap=", max),
        _ if is_share && options.min_share.percentage().is_some() => {
            return Error::new("-XX:MinRAMPercentage", problem);
        }
        (_, Some(bytes)) if is_share => ("-XX:MaxRAM=", bytes),
        _ => return Error::new("-Xmx", "it is needed, as memory is unknown or under 4 MiB"),
    };
    Error::with_value(option, value, problem)
}

/// After JDK 11, `MaxRAM` or a share of RAM lifts the default bounds of 128 GiB and of compressed
/// pointers.
fn lifts_defaults(options: &Options) -> bool {
    let shares = [options.max_share, options.min_share, options.initial_share];
    let has_share = shares.iter().any(|share| share.percentage().is_some());
    options.jdk > Jdk::V11 && (has_share || options.max_ram.is_some())
}

/// In doubles and in this order, so that it rounds as HotSpot does.
fn percent(bytes: u64, percentage: f64) -> u64 {
    (bytes as f64 * percentage / 100.0) as u64
}

fn nonzero(bytes: Option<u64>) -> Option<u64> {
    bytes.filter(|&bytes| bytes > 0)
}
