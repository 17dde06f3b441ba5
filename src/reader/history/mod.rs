//! What is remembered of the calling process: the last good values, which stand in after a failure.

mod limits;
mod sighting;

pub use sighting::{Seen, Sighting};

use super::locations::Locations;
use crate::base::{Record, words};
use crate::cache::{Fresh, SETUP_NANOS};
use crate::limits::nodes::NodeSet;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use limits::LastLimits;
use sighting::LastSighting;

/// The lists of limits that can be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resource {
    Memory,
    Processors,
    /// `memory.high` alone.
    Throttles,
    /// The limits of `Processors`, without the affinity mask.
    Quotas,
}

/// The answers that rest on usage.
#[derive(Clone, Copy)]
pub enum Answer {
    Available,
    AvailableWithCache,
    Headroom,
    ThrottleLeft,
}

/// The small records come first, and then those of the three queries, so that they touch few pages.
#[repr(C)]
pub struct History {
    pub sighting: LastSighting,
    /// Each [`Answer`], inverted so that the initial 0 stands for "no bound".
    pub answers: [AtomicU64; 4],
    /// A [`RecentSlab`](crate::limits::headroom::RecentSlab).
    pub slab: AtomicU64,
    /// The machine's memory, if it came from the kernel and not from something such as lxcfs.
    pub host_total: Fresh<SETUP_NANOS>,
    /// The NUMA nodes that the process is confined to.
    pub confinement: Fresh<SETUP_NANOS>,
    /// A fingerprint of what can change the memory policy, and the policy's nodes at that time.
    pub policy: Record<{ words::<[NodeSet; 2]>() }>,
    /// With the cgroup's limits and without them, so that turning those off does not lose them.
    limits: [[LastLimits; 4]; 2],
    pub locations: Locations,
}

impl History {
    pub const fn new() -> Self {
        Self {
            sighting: LastSighting::new(),
            answers: [const { AtomicU64::new(0) }; 4],
            slab: AtomicU64::new(0),
            host_total: Fresh::empty(),
            confinement: Fresh::empty(),
            policy: Record::empty(),
            limits: [const { [const { LastLimits::new() }; 4] }; 2],
            locations: Locations::new(),
        }
    }

    pub fn limits(&self, resource: Resource, heeds_cgroup: bool) -> Option<&LastLimits> {
        let [with, without] = &self.limits;
        if heeds_cgroup { with } else { without }.get(resource as usize)
    }

    pub fn forget(&self) {
        self.locations.forget();
        self.limits.iter().flatten().for_each(LastLimits::forget);
        self.answers.iter().chain([&self.slab]).for_each(|word| word.store(0, Relaxed));
    }
}
