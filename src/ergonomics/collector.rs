//! The collectors, and the options that select them.

use super::Jdk;
use crate::base::listed_enum;

/// The options that select a collector. `None` is one whose sizes follow other rules.
pub const SELECTORS: [(&str, Option<Collector>); 10] = [
    ("-XX:+UseSerialGC", Some(Collector::Serial)),
    ("-XX:+UseG1GC", Some(Collector::G1)),
    ("-XX:+UseParallelGC", Some(Collector::Parallel)),
    ("-XX:+UseParallelOldGC", Some(Collector::Parallel)),
    ("-XX:+UseZGC", Some(Collector::Z)),
    ("-XX:+UseShenandoahGC", Some(Collector::Shenandoah)),
    ("-XX:+UseConcMarkSweepGC", None),
    ("-XX:+UseParNewGC", None),
    ("-XX:+UseEpsilonGC", None),
    ("-XX:+AggressiveHeap", None),
];

listed_enum! {
    /// A garbage collector.
    #[non_exhaustive]
    pub enum Collector {
        /// One thread, which stops the program. Before JDK 27, the default below 2 CPUs or 1792 MiB.
        Serial => "Serial",
        /// Parallel, and partly concurrent. Otherwise the default, from JDK 11.
        G1 => "G1",
        /// Many threads, which stop the program. JDK 8 has it in G1's place.
        Parallel => "Parallel",
        /// ZGC, which is concurrent.
        Z => "ZGC",
        /// Concurrent.
        Shenandoah => "Shenandoah",
    }
    /// `Serial`, `G1`, `Parallel`, `ZGC` or `Shenandoah`.
    pub fn name(self) -> &'static str;
}

impl Collector {
    /// The default of `jdk` on a machine with at least 2 CPUs and 1792 MiB.
    pub fn for_servers(jdk: Jdk) -> Self {
        if jdk == Jdk::V8 { Self::Parallel } else { Self::G1 }
    }
}
