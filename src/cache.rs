//! Answers that expire.

use crate::base::atomic::{AtomicU32, Ordering};
use crate::base::{Record, plain_data, words};
use crate::sys::{self, Clock};

/// How long a usage figure is good for.
pub const USAGE_NANOS: u64 = 1_000_000;
/// How long a limit is good for. A usage figure may outlive the limits that it was worked out
/// from, and together they stay within the 20 ms promised.
pub const LIMIT_NANOS: u64 = 20_000_000 - USAGE_NANOS;

/// How long to trust the mounts, the host's memory and the process's NUMA nodes, and at most its
/// cgroup. They seldom change, and are slow to read. Answers that rest on them are cached too, and
/// the lifetimes add up to the one second promised.
pub const SETUP_NANOS: u64 = 1_000_000_000 - LIMIT_NANOS - USAGE_NANOS;

/// Raised by 2 whenever all cached answers must go. Odd numbers are for provisional stamps.
static EPOCH: AtomicU32 = AtomicU32::new(0);

/// Expires every answer, also those that other threads are still working out.
pub fn expire_all() {
    EPOCH.fetch_add(2, Ordering::Release);
}

plain_data! {
    /// When an answer was asked for. Take it before reading what the answer depends on.
    pub struct Stamp {
        /// Two words, so that the struct has no padding.
        nanos: [u32; 2],
        epoch: u32,
    }
}

impl Stamp {
    /// Without a clock there is no stamp, and nothing is cached.
    #[inline]
    pub fn now(clock: Clock) -> Option<Self> {
        let nanos = bytemuck::must_cast(sys::now(clock)?);
        Some(Self { nanos, epoch: EPOCH.load(Ordering::Acquire) })
    }

    /// A stamp for an answer given so early that the C library had not set up the environment.
    /// It matches only other such stamps, so the answer is dropped once our variables can be read.
    pub fn provisional(self) -> Self {
        Self { epoch: self.epoch | 1, ..self }
    }

    /// The nanoseconds until `now`, unless all answers were expired in between.
    #[inline]
    pub fn age(self, now: Self) -> Option<u64> {
        let [then, now_nanos] = [self.nanos, now.nanos].map(bytemuck::must_cast::<_, u64>);
        // The absolute difference, as another thread may have stamped its answer after we read the
        // clock.
        (self.epoch == now.epoch).then(|| now_nanos.abs_diff(then))
    }
}

plain_data! {
    struct Entry {
        stamp: Stamp,
        value: [u32; 2],
    }
}

/// A number that holds for a time. It has a cache line to itself, so that
/// refreshing one answer does not slow the readers of another.
#[repr(align(64))]
pub struct Fresh<const LIFETIME_NANOS: u64>(Record<{ words::<Entry>() }>);

impl<const LIFETIME_NANOS: u64> Fresh<LIFETIME_NANOS> {
    pub const fn empty() -> Self {
        Self(Record::empty())
    }

    #[inline]
    pub fn get(&self, now: Option<Stamp>) -> Option<u64> {
        self.get_with_stamp(now).map(|(value, _)| value)
    }

    #[inline]
    pub fn get_with_stamp(&self, now: Option<Stamp>) -> Option<(u64, Stamp)> {
        let Entry { stamp, value } = bytemuck::must_cast(self.0.load_five()?);
        (stamp.age(now?)? < LIFETIME_NANOS).then(|| (bytemuck::must_cast(value), stamp))
    }

    /// The last number, however old.
    pub fn last(&self) -> Option<u64> {
        let entry: Entry = bytemuck::must_cast(self.0.load_five()?);
        Some(bytemuck::must_cast(entry.value))
    }

    pub fn set(&self, asked: Option<Stamp>, value: u64) {
        if let Some(stamp) = asked {
            self.0.store(&Entry { stamp, value: bytemuck::must_cast(value) });
        }
    }

    pub fn clear(&self) {
        self.0.clear();
    }
}
