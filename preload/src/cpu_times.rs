//! How the container's CPUs have spent their time: the cgroup's own accounting, and idle as the rest.
//!
//! Programs subtract one reading from the next without a check. So each counter is a sum of steps
//! that are never negative, whatever happens to the cgroup or the count between two readings.

use crate::sys;
use core::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use oslimits::internal::{Clock, Question, Reader, Scratch};
use oslimits::plain_data;

/// Microseconds in user mode, in the kernel, and idle.
pub type Spent = [u64; 3];

/// A quota lets a cgroup run ahead of its count for a while, and pay that back out of later idle
/// time. It owes at most this many microseconds for each CPU, as an override enforces nothing.
const MOST_OWED: i64 = 1_000_000;

static USER: Source = Source::new();
static SYSTEM: Source = Source::new();
static UPTIME: Source = Source::new();
static OWED: AtomicI64 = AtomicI64::new(0);
static OF_ALL: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];
static OF_EACH: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];

plain_data! {
    pub struct Times {
        pub of_all: Spent,
        /// An even share, as cgroup v2 does not account for each CPU.
        pub of_each: Spent,
    }
}

impl Times {
    #[inline(never)]
    pub fn now(count: usize) -> Option<Scratch<Self>> {
        let before = [&USER, &SYSTEM, &UPTIME].map(Source::last);
        // Without accounting the time is idle, and a read that fails is made up for by the next.
        Self::advanced(&before, &time_used().unwrap_or([before[0], before[1]]), count)
    }

    #[inline(never)]
    fn advanced(
        before: &[u64; 3],
        &[user, system]: &[u64; 2],
        count: usize,
    ) -> Option<Scratch<Self>> {
        let (count, mut times) = (count as u64, Scratch::claim().ok()?);
        let (user, system) = (USER.step(before[0], user), SYSTEM.step(before[1], system));
        let capacity = UPTIME.step(before[2], sys::uptime()?).saturating_mul(count);

        let unused = capacity as i64 - (user + system) as i64 - OWED.swap(0, Relaxed);
        OWED.fetch_add((-unused).min(MOST_OWED * count as i64).max(0), Relaxed);
        let steps = [user, system, unused.max(0) as u64];
        let each = steps.map(|step| step.checked_div(count).unwrap_or(0));
        *times = Self { of_all: add(&OF_ALL, steps), of_each: add(&OF_EACH, each) };
        Some(times)
    }
}

#[inline(never)]
fn time_used() -> Option<[u64; 2]> {
    Reader::new(Question::Query(Clock::Coarse)).cpu_time_used()
}

fn add(counters: &[AtomicU64; 3], mut steps: Spent) -> Spent {
    steps.iter_mut().zip(counters).for_each(|(step, sum)| *step += sum.fetch_add(*step, Relaxed));
    steps
}

/// The last reading of one of the kernel's counters.
struct Source(AtomicU64);

impl Source {
    const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    fn last(&self) -> u64 {
        self.0.load(Relaxed)
    }

    /// How far the counter has risen. That is 0 if another thread has taken the step meanwhile, or
    /// if the counter fell because the process was moved.
    fn step(&self, last: u64, now: u64) -> u64 {
        self.0.compare_exchange(last, now, Relaxed, Relaxed).map_or(0, |_| now.saturating_sub(last))
    }
}
