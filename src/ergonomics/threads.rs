//! Counting the collector's and the compilers' threads.

use super::{Collector, Error, Options};

/// The parallel and the concurrent threads.
pub fn for_gc(cpus: u32, options: &Options, collector: Collector) -> Result<(u32, u32), Error> {
    let (parallel, concurrent) = (options.parallel_gc_threads, options.conc_gc_threads);
    if collector == Collector::Serial {
        return Ok((parallel.unwrap_or(0), concurrent.unwrap_or(0)));
    }
    if parallel == Some(0) {
        return Err(Error::new("-XX:ParallelGCThreads=0", "G1 needs at least one thread"));
    }
    let beyond_eight = u64::from(cpus.saturating_sub(8));
    let parallel = parallel.unwrap_or(cpus.min(8) + (beyond_eight * 5 / 8) as u32);
    Ok((parallel, concurrent.filter(|&count| count > 0).unwrap_or(((parallel + 2) / 4).max(1))))
}

pub fn for_compilers(cpus: u32, options: &Options) -> Result<u32, Error> {
    let (tiered, top_level) = (options.tiered_compilation, options.tiered_stop_at_level);
    if options.only_interprets || top_level == Some(0) {
        return Ok(0);
    }
    let acts_as_client =
        options.never_server == Some(true) && tiered.is_none() && top_level.is_none();
    let has_one_compiler =
        acts_as_client || tiered == Some(false) || top_level.is_some_and(|level| level < 4);
    let compilers = if has_one_compiler { 1 } else { 2 };
    let log2 = |number: u32| number.checked_ilog2().unwrap_or(0);
    match options.compiler_threads {
        Some(count) if count < compilers => Err(Error::with_value(
            "-XX:CICompilerCount=",
            count.into(),
            "each compiler needs a thread, and tiered compilation has two",
        )),
        Some(count) => Ok(count),
        None if acts_as_client => Ok(1),
        None => Ok((log2(cpus) * log2(log2(cpus)) * 3 / 2).max(compilers)),
    }
}
