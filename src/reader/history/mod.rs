//! What is remembered of the calling process: the last good values, which stand in after a failure.

mod limits;
mod room;

pub use room::RoomKind;

use super::locations::Locations;
use super::nodes::LastNodes;
use super::reading::Resource;
use limits::LastLimits;
use room::LastRoom;

pub struct History {
    pub locations: Locations,
    pub nodes: LastNodes,
    /// Without the cgroup's limits and with them, so that turning those off does not lose them.
    memory: [LastLimits; 2],
    processors: [LastLimits; 2],
    room: LastRoom,
}

impl History {
    pub const fn new() -> Self {
        Self {
            locations: Locations::new(),
            nodes: LastNodes::new(),
            memory: [const { LastLimits::new() }; 2],
            processors: [const { LastLimits::new() }; 2],
            room: LastRoom::new(),
        }
    }

    pub fn limits(&self, resource: Resource, heeds_cgroup: bool) -> &LastLimits {
        let [without, with] = match resource {
            Resource::Memory => &self.memory,
            Resource::Processors => &self.processors,
        };
        if heeds_cgroup { with } else { without }
    }

    pub fn forget(&self) {
        self.locations.forget();
        self.nodes.forget();
        self.memory.iter().chain(&self.processors).for_each(LastLimits::forget);
        self.room.forget();
    }
}
