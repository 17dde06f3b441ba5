//! The process's overrides, in two layers: the environment's, and over it the API's.

use super::Overrides;
use crate::log::Level;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub static ENVIRONMENT: Layer = Layer::new();
pub static APPLIED: Layer = Layer::new();

/// [`Overrides`] packed so that all that one answer depends on is in one word, which no
/// reader can see half written. In each field 0 means unset.
pub struct Layer {
    /// From bit 0: container support (2 bits), CPU shares (2), log level (3), and from 32 the count.
    processors: AtomicU64,
    /// From bit 0: container support (2 bits), the memory limit (62).
    memory: AtomicU64,
}

/// How "detect the count" is packed, as 0 is taken.
const DETECT: i32 = -1;

impl Layer {
    const fn new() -> Self {
        Self { processors: AtomicU64::new(0), memory: AtomicU64::new(0) }
    }

    pub fn store(&self, overrides: &Overrides) {
        let switch = |on: Option<bool>| on.map_or(0, |on| 1 + u64::from(on));
        let support = switch(overrides.use_container_support);
        let shares = switch(overrides.use_container_cpu_shares);
        let level = overrides.log_level.map_or(0, |level| 1 + level as u64);
        let count = overrides.active_processor_count.map_or(0, |n| if n > 0 { n } else { DETECT });
        let limit = overrides.memory_limit.unwrap_or(0).min(u64::MAX >> 2);
        self.processors.store(support | shares << 2 | level << 4 | (count as u64) << 32, Relaxed);
        self.memory.store(support | limit << 2, Relaxed);
    }
}

/// One word of each layer, strongest first.
struct Words([u64; 2]);

impl Words {
    fn load(word: fn(&Layer) -> &AtomicU64) -> Self {
        Self([&APPLIED, &ENVIRONMENT].map(|layer| word(layer).load(Relaxed)))
    }

    fn field(&self, shift: u32, bits: u32) -> Option<u64> {
        self.0.iter().map(|word| word >> shift & ((1 << bits) - 1)).find(|&field| field != 0)
    }

    fn switch(&self, shift: u32) -> Option<bool> {
        self.field(shift, 2).map(|field| field == 2)
    }
}

/// What holds once the layers and the defaults are combined.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub processor_count: Option<u32>,
    pub limit_cpus_by_cgroup: bool,
    pub count_cpu_shares: bool,
    pub limit_memory_by_cgroup: bool,
    pub memory_limit: Option<u64>,
}

impl Settings {
    pub fn current() -> Self {
        let processors = Words::load(|layer| &layer.processors);
        let memory = Words::load(|layer| &layer.memory);
        Self {
            processor_count: processors
                .field(32, 32)
                .and_then(|count| (count as i32).try_into().ok()),
            limit_cpus_by_cgroup: processors.switch(0).unwrap_or(true),
            count_cpu_shares: processors.switch(2).unwrap_or(false),
            limit_memory_by_cgroup: memory.switch(0).unwrap_or(true),
            memory_limit: memory.field(2, 62),
        }
    }
}

pub fn log_level() -> Level {
    let field = Words::load(|layer| &layer.processors).field(4, 3);
    field.and_then(|field| Level::ALL.get(field as usize - 1).copied()).unwrap_or(Level::Off)
}
