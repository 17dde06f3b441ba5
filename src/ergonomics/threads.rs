//! Counting the collector's and the compilers' threads.

use super::{Collector, Error, Jdk, Options};

const MIB: u64 = 1 << 20;

/// The parallel and the concurrent threads, given the maximum heap before it is rounded.
pub fn for_gc(
    cpus: u32,
    max_heap: u64,
    options: &Options,
    collector: Collector,
) -> Result<(u32, u32), Error> {
    let (parallel, concurrent) = (options.parallel_gc_threads, options.conc_gc_threads);
    let needs_one = |option| Err(Error::new(option, "this collector needs at least one thread"));
    let beyond_eight = u64::from(cpus.saturating_sub(8));
    let usual = cpus.min(8) + (beyond_eight * 5 / 8) as u32;
    match collector {
        Collector::Serial => Ok((parallel.unwrap_or(0), concurrent.unwrap_or(0))),
        _ if parallel == Some(0) => needs_one("-XX:ParallelGCThreads=0"),
        Collector::Parallel => Ok((parallel.unwrap_or(usual), concurrent.unwrap_or(0))),
        Collector::G1 => {
            let parallel = parallel.unwrap_or(usual);
            match concurrent {
                None | Some(0) => Ok((parallel, ((parallel + 2) / 4).max(1))),
                Some(given) if given > parallel && options.jdk <= Jdk::V17 => too_concurrent(given),
                Some(given) => Ok((parallel, given)),
            }
        }
        _ if concurrent == Some(0) => needs_one("-XX:ConcGCThreads=0"),
        Collector::Z => for_zgc(cpus, max_heap, options),
        Collector::Shenandoah => {
            let parallel = parallel.unwrap_or((cpus / 2).max(concurrent.unwrap_or(1)));
            match concurrent {
                None => Ok((parallel, (cpus / 4).clamp(1, parallel))),
                Some(given) if given > parallel => too_concurrent(given),
                Some(given) => Ok((parallel, given)),
            }
        }
    }
}

fn too_concurrent(count: u32) -> Result<(u32, u32), Error> {
    let problem = "it is above the number of parallel GC threads";
    Err(Error::with_value("-XX:ConcGCThreads=", count.into(), problem))
}

/// Each of ZGC's threads holds a page of 2 MiB. After JDK 11 they may take 2% of the heap together.
fn for_zgc(cpus: u32, max_heap: u64, options: &Options) -> Result<(u32, u32), Error> {
    let is_first = options.jdk == Jdk::V11;
    let most = if is_first { u64::MAX } else { (max_heap / (100 * MIB)).max(1) };
    let share = |parts: u64, whole| (u64::from(cpus) * parts).div_ceil(whole).min(most) as u32;
    let parallel = options.parallel_gc_threads.unwrap_or(share(3, 5));
    let concurrent = options.conc_gc_threads.unwrap_or(share(1, if is_first { 8 } else { 4 }));
    if is_first && max_heap <= (32 + 2 * u64::from(parallel.max(concurrent))) * MIB {
        let problem = "JDK 11's needs a heap above 32 MiB, and 2 MiB for each GC thread";
        return Err(Error::new("-XX:+UseZGC", problem));
    }
    Ok((parallel, concurrent))
}

/// `CICompilerCount`, which before JDK 25 keeps a value even where nothing is compiled.
pub fn for_compilers(cpus: u32, options: &Options) -> Result<u32, Error> {
    let (jdk, top_level) = (options.jdk, options.tiered_stop_at_level);
    let is_tiered = options.tiered_compilation != Some(false);
    let never_compiles = options.only_interprets || top_level == Some(0);
    let acts_as_client = options.never_server == Some(true)
        && (options.tiered_compilation, top_level, options.only_interprets) == (None, None, false);
    let compilers = if is_tiered && top_level.is_none_or(|level| level == 4) { 2 } else { 1 };
    let log2 = |number: u32| number.checked_ilog2().unwrap_or(0);
    let by_cpus = log2(cpus) * log2(log2(cpus)) * 3 / 2;
    let (least, default) = match jdk {
        Jdk::V25 | Jdk::V26 | Jdk::V27 if never_compiles => return Ok(0),
        Jdk::V17 | Jdk::V21 if never_compiles => (0, 2),
        Jdk::V11 | Jdk::V17 | Jdk::V21 | Jdk::V25 | Jdk::V26 if acts_as_client => (1, 1),
        Jdk::V8 | Jdk::V11 if !is_tiered => (1, 2),
        Jdk::V11 if options.only_interprets => (1, 2),
        Jdk::V8 | Jdk::V11 | Jdk::V17 | Jdk::V21 => (compilers, by_cpus.max(2)),
        Jdk::V25 | Jdk::V26 | Jdk::V27 => (compilers, by_cpus.max(compilers)),
    };
    match options.compiler_threads {
        Some(count) if count < least => Err(Error::with_value(
            "-XX:CICompilerCount=",
            count.into(),
            "each compiler needs a thread, and tiered compilation has two",
        )),
        Some(count) if jdk == Jdk::V8 && is_tiered => Ok(count.max(2)),
        Some(count) => Ok(count),
        None => Ok(default),
    }
}
