//! Choosing the collector.

use super::{Error, Jdk, Options};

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

/// What a machine needs for the default to be another collector than Serial.
const SERVER_MEMORY: u64 = 1792 << 20;
const SERVER_CPUS: u32 = 2;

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

pub fn choose(memory: u64, cpus: u32, options: &Options) -> Result<Collector, Error> {
    let mut selected = None;
    for (&(option, collector), is_on) in SELECTORS.iter().zip(options.selectors) {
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
    selected.map_or_else(|| by_default(memory, cpus, options), Ok)
}

fn by_default(memory: u64, cpus: u32, options: &Options) -> Result<Collector, Error> {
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
