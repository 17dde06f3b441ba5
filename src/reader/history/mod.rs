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

pub struct History {
    pub sighting: LastSighting,
    /// The machine's memory, where it is the kernel that says so.
    pub host_total: Fresh<SETUP_NANOS>,
    pub locations: Locations,
    pub nodes: LastNodes,
    /// Without the cgroup's limits and with them, so that turning those off does not lose them.
    limits: [[LastLimits; 2]; 4],
    room: LastRoom,
}

impl History {
    pub const fn new() -> Self {
        Self {
            sighting: LastSighting::new(),
            host_total: Fresh::empty(),
            locations: Locations::new(),
            nodes: LastNodes::new(),
            limits: [const { [const { LastLimits::new() }; 2] }; 4],
            room: LastRoom::new(),
        }
    }

    pub fn limits(&self, resource: Resource, heeds_cgroup: bool) -> &LastLimits {
        let [memory, throttles, processors, quotas] = &self.limits;
        let [without, with] = match resource {
            Resource::Memory => memory,
            Resource::Throttles => throttles,
            Resource::Processors => processors,
            Resource::Quotas => quotas,
        };
        if heeds_cgroup { with } else { without }
    }

    pub fn forget(&self) {
        self.locations.forget();
        self.limits.iter().flatten().for_each(LastLimits::forget);
        self.room.forget();
    }
}
