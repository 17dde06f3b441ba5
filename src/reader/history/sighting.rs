//! When the process was last seen in its cgroups, and for how long that is believed.
//!
//! To check means reading `/proc/self/cgroup`. That costs more than the limits do, and on Linux 6.1
//! it waits for any process on the machine that is changing its cgroup. A process is moved just
//! after it starts or forks, and then almost never. So a process that has stayed in its cgroups for
//! some time is trusted to stay as long again, up to [`SETUP_NANOS`]. That time starts again when
//! the process is seen elsewhere, in a child, and when the cache is expired.

use crate::base::{Record, plain_data, words};
use crate::cache::{SETUP_NANOS, Stamp};

plain_data! {
    #[derive(PartialEq, Eq)]
    pub struct Sighting {
        /// A fingerprint of `/proc/self/cgroup`.
        pub listing: u64,
        pub process_id: u32,
        pub main_thread_has_exited: u32,
    }
}

/// What one reader knows of `/proc/PID/cgroup`. One look serves it for every controller.
#[derive(Clone, Copy)]
pub enum Seen {
    /// A query has not yet asked for the last sighting.
    NotYet,
    Nothing,
    Sighting(Sighting),
}

plain_data! {
    struct Entry {
        sighting: Sighting,
        seen: Stamp,
        held_nanos: u32,
    }
}

pub struct LastSighting(Record<{ words::<Entry>() }>);

impl LastSighting {
    pub const fn new() -> Self {
        Self(Record::empty())
    }

    /// The last sighting, if it is still trusted. After a `fork` it may be the parent's.
    pub fn trusted(&self, now: Stamp) -> Option<Sighting> {
        let (last, age) = self.load(now)?;
        (age <= last.held_nanos.into()).then_some(last.sighting)
    }

    pub fn add(&self, sighting: Sighting, now: Stamp) {
        let same = self.load(now).filter(|(last, _)| last.sighting == sighting);
        let held = same.map_or(0, |(last, age)| age.saturating_add(last.held_nanos.into()));
        self.0.store(&Entry { sighting, seen: now, held_nanos: held.min(SETUP_NANOS) as u32 });
    }

    /// The entry and its age, unless the cache has been expired since.
    fn load(&self, now: Stamp) -> Option<(Entry, u64)> {
        let mut last: Entry = bytemuck::Zeroable::zeroed();
        self.0.load(&mut last).then_some(())?;
        Some((last, last.seen.age(now)?))
    }
}
