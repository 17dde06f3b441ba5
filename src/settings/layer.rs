//! The process's overrides, in two layers: the environment's, and over it the API's.

use super::Overrides;
use crate::log;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub static ENVIRONMENT: Layer = Layer::new(&log::BY_ENVIRONMENT);
pub static APPLIED: Layer = Layer::new(&log::BY_OPTIONS);

/// [`Overrides`], packed so that everything one answer depends on is in one word. No reader can
/// then see half of a change.
pub struct Layer {
    words: [AtomicU64; 2],
    log_level: &'static log::Request,
}

/// One word for each resource. In each field 0 means unset, and a switch takes 2 bits.
/// The processors': container support, CPU shares, preferring the quota, and from bit 32 the count.
/// Memory's: container support, and the limit in the other 62.
type Words = [u64; 2];

/// How "detect the count" is packed, as 0 is taken.
const DETECT: i32 = -1;

impl Layer {
    const fn new(log_level: &'static log::Request) -> Self {
        Self { words: [const { AtomicU64::new(0) }; 2], log_level }
    }

    pub fn store(&self, overrides: &Overrides) {
        self.words.iter().zip(pack(overrides)).for_each(|(to, word)| to.store(word, Relaxed));
        self.log_level.set(overrides.log_level);
    }

    fn load(&self) -> Words {
        let [processors, memory] = &self.words;
        [processors.load(Relaxed), memory.load(Relaxed)]
    }
}

impl Overrides {
    /// Makes these the process's overrides, in place of any applied before.
    pub fn apply(&self) {
        APPLIED.store(self);
        if self.log_level.is_some() {
            log::set_level(None);
        }
        crate::cache::expire_all();
    }

    /// Takes back what was applied, which leaves the environment's overrides.
    pub fn reset() {
        Self::default().apply();
    }
}

fn pack(overrides: &Overrides) -> Words {
    let switch = |on: Option<bool>| on.map_or(0, |on| 1 + u64::from(on));
    let support = switch(overrides.use_container_support);
    let shares = switch(overrides.use_container_cpu_shares);
    let prefers_quota = switch(overrides.prefer_container_quota);
    let count = overrides.active_processor_count.map_or(0, |n| if n > 0 { n } else { DETECT });
    let limit = overrides.memory_limit.unwrap_or(0).min(u64::MAX >> 2);
    [support | shares << 2 | prefers_quota << 4 | (count as u64) << 32, support | limit << 2]
}

/// What holds once the layers and the defaults are combined.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is a field of `Overrides`, with its default filled in")]
pub struct Settings {
    pub processor_count: Option<u32>,
    pub limit_cpus_by_cgroup: bool,
    pub count_cpu_shares: bool,
    pub prefer_quota: bool,
    pub limit_memory_by_cgroup: bool,
    pub memory_limit: Option<u64>,
}

impl Settings {
    /// The process's, with `on_top` as a third layer if there is one.
    pub(crate) fn current(on_top: Option<&Overrides>) -> Self {
        let strongest_first = [on_top.map_or([0; 2], pack), APPLIED.load(), ENVIRONMENT.load()];
        let [[a, b], [c, d], [e, f]] = strongest_first;
        // Nearly every process has no override, and this is on the path of each uncached query.
        if a | b | c | d | e | f == 0 { Self::DEFAULT } else { Self::unpack(strongest_first) }
    }

    const DEFAULT: Self = Self {
        processor_count: None,
        limit_cpus_by_cgroup: true,
        count_cpu_shares: false,
        prefer_quota: true,
        limit_memory_by_cgroup: true,
        memory_limit: None,
    };

    #[cold]
    fn unpack(strongest_first: [Words; 3]) -> Self {
        let [processors, memory] =
            [strongest_first.map(|[word, _]| word), strongest_first.map(|[_, word]| word)];
        let switch = |words, shift| field(words, shift, 2).map(|field| field == 2);
        Self {
            processor_count: field(&processors, 32, 32).and_then(|n| (n as i32).try_into().ok()),
            limit_cpus_by_cgroup: switch(&processors, 0)
                .unwrap_or(Self::DEFAULT.limit_cpus_by_cgroup),
            count_cpu_shares: switch(&processors, 2).unwrap_or(Self::DEFAULT.count_cpu_shares),
            prefer_quota: switch(&processors, 4).unwrap_or(Self::DEFAULT.prefer_quota),
            limit_memory_by_cgroup: switch(&memory, 0)
                .unwrap_or(Self::DEFAULT.limit_memory_by_cgroup),
            memory_limit: field(&memory, 2, 62),
        }
    }
}

/// The field of the first word that sets it.
fn field(words: &[u64; 3], shift: u32, bits: u32) -> Option<u64> {
    words.iter().map(|word| word >> shift & ((1 << bits) - 1)).find(|&field| field != 0)
}
