//! The limits above which the kernel stalls the process: `memory.high` at each level.

use super::Reader;
use super::history::RoomKind;
use super::reading::Resource;
use crate::base::{Error, Result};
use crate::cgroup::{Cgroup, headroom::throttle_limit, memory::usage};
use crate::limits::memory::room;
use crate::limits::{Kind, Limit, Update};

impl Reader {
    /// The tightest of them.
    pub(crate) fn throttle_limit(&self) -> Result<Option<u64>> {
        Ok(self.read_limits(Resource::Throttles)?.limits().tightest().map(|limit| limit.value))
    }

    /// Limit minus usage, for the one that leaves least. After a failed read it is no more than it last was.
    pub(crate) fn left_under_throttle_limits(&self) -> Result<Option<u64>> {
        let reading = self.read_limits(Resource::Throttles)?;
        let used =
            |limit: Limit, _| usage(&reading.cgroup()?.level(limit.level).ok_or(Error::Absent)?);
        let left = room(reading.limits(), None, &used);
        let bytes = self.settle_room(RoomKind::Unthrottled, left.bytes, left.had_failures);
        Ok(reading.limits().tightest().map(|_| bytes))
    }
}

/// It gets no cgroup if that could not be found.
#[inline(never)]
pub(super) fn add_limits(cgroup: Option<&Cgroup>, update: &mut Update) {
    // The machine has no such limit of its own.
    update.set_host(Ok(u64::MAX), || None);
    for level in cgroup.into_iter().flat_map(Cgroup::limitable_levels) {
        update.add(Kind::Level, level.index, throttle_limit(&level));
    }
}
