//! Choosing the collector.

use super::{Error, Options};

/// The options that select a collector whose sizes follow other rules.
pub const OTHER_COLLECTORS: [&str; 5] = [
    "-XX:+UseParallelGC",
    "-XX:+AggressiveHeap",
    "-XX:+UseZGC",
    "-XX:+UseShenandoahGC",
    "-XX:+UseEpsilonGC",
];

/// What G1 needs to be the default.
const SERVER_MEMORY: u64 = 1792 << 20;
const SERVER_CPUS: u32 = 2;

/// A garbage collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Collector {
    /// One thread, which stops the program. The default below 2 CPUs or 1792 MiB.
    Serial,
    /// Parallel, and partly concurrent.
    G1,
}

impl Collector {
    /// `Serial` or `G1`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Serial => "Serial",
            Self::G1 => "G1",
        }
    }
}

pub fn choose(memory: u64, cpus: u32, options: &Options) -> Result<Collector, Error> {
    let mut others = OTHER_COLLECTORS.iter().zip(options.use_other_collector);
    if let Some((option, _)) = others.find(|&(_, is_used)| is_used) {
        return Err(Error::new(option, "only the Serial and G1 collectors can be planned"));
    }
    let is_large = memory >= SERVER_MEMORY && cpus >= SERVER_CPUS;
    let is_server =
        options.never_server != Some(true) && (is_large || options.always_server == Some(true));
    let no_default = "it switches off the default collector, and no other is selected";
    match (options.use_serial, options.use_g1, is_server) {
        (Some(true), Some(true), _) => {
            Err(Error::new("-XX:+UseG1GC", "-XX:+UseSerialGC selects another collector"))
        }
        (Some(true), ..) | (None, None | Some(false), false) => Ok(Collector::Serial),
        (_, Some(true), _) | (_, None, true) => Ok(Collector::G1),
        (_, Some(false), true) => Err(Error::new("-XX:-UseG1GC", no_default)),
        (Some(false), _, false) => Err(Error::new("-XX:-UseSerialGC", no_default)),
    }
}
