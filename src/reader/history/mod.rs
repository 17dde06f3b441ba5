//! What is remembered of the calling process: the last good values, which stand in after a failure.

mod limits;
mod room;
mod sighting;

pub use room::RoomKind;
pub use sighting::Sighting;

use super::locations::Locations;
use super::nodes::LastNodes;
use super::reading::Resource;
use crate::cache::{Fresh, SETUP_NANOS};
use limits::LastLimits;
use room::LastRoom;
use sighting::LastSighting;

/// The small records come first, and then those of the three queries, so that they touch few pages.
#[repr(C)]
pub struct History {
    pub sighting: LastSighting,
    room: LastRoom,
    /// The machine's memory, where it is the kernel that says so.
    pub host_total: Fresh<SETUP_NANOS>,
    pub nodes: LastNodes,
    /// With the cgroup's limits and without them, so that turning those off does not lose them.
    limits: [[LastLimits; 4]; 2],
    pub locations: Locations,
}

impl History {
    pub const fn new() -> Self {
        Self {
            sighting: LastSighting::new(),
            host_total: Fresh::empty(),
            locations: Locations::new(),
            nodes: LastNodes::new(),
            limits: [const { [const { LastLimits::new() }; 4] }; 2],
            room: LastRoom::new(),
        }
    }

    pub fn limits(&self, resource: Resource, heeds_cgroup: bool) -> &LastLimits {
        let [with, without] = &self.limits;
        let [memory, processors, throttles, quotas] = if heeds_cgroup { with } else { without };
        match resource {
            Resource::Memory => memory,
            Resource::Throttles => throttles,
            Resource::Processors => processors,
            Resource::Quotas => quotas,
        }
    }

    pub fn forget(&self) {
        self.locations.forget();
        self.limits.iter().flatten().for_each(LastLimits::forget);
        self.room.forget();
    }
}
