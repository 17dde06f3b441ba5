//! The collectors, and the options that select them.

use super::Jdk;
use crate::base::listed_enum;

/// The options that select a collector. `None` stands for a collector that cannot be planned.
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
        /// One thread collects, in a pause. Before JDK 27, it is the default below 2 CPUs or 1792
        /// MiB.
        Serial => "Serial",
        /// Several threads collect, partly while the program runs. The usual default from JDK 11.
        G1 => "G1",
        /// Several threads collect, in a pause. The usual default in JDK 8.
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
