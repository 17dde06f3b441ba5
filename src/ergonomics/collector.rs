//! The collectors, and the options that select them.

use super::Jdk;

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

/// A garbage collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Collector {
    /// One thread, which stops the program. Before JDK 27, the default below 2 CPUs or 1792 MiB.
    Serial,
    /// Parallel, and partly concurrent. Otherwise the default, from JDK 11.
    G1,
    /// Many threads, which stop the program. JDK 8 has it in G1's place.
    Parallel,
    /// ZGC, which is concurrent.
    Z,
    /// Concurrent.
    Shenandoah,
}

impl Collector {
    /// `Serial`, `G1`, `Parallel`, `ZGC` or `Shenandoah`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Serial => "Serial",
            Self::G1 => "G1",
            Self::Parallel => "Parallel",
            Self::Z => "ZGC",
            Self::Shenandoah => "Shenandoah",
        }
    }

    /// The default of `jdk` on a machine with at least 2 CPUs and 1792 MiB.
    pub fn for_servers(jdk: Jdk) -> Self {
        if jdk == Jdk::V8 { Self::Parallel } else { Self::G1 }
    }
}
