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
/// The cgroup's microseconds in user mode and in the kernel, and the machine's uptime.
pub type Reading = [u64; 3];

/// A cgroup can use more time than its count of CPUs has, as in a burst. The excess is owed, and is taken
/// from later idle time. An override enforces nothing, so the debt is capped at a second for each CPU.
const MOST_OWED: i64 = 1_000_000;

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
        static COUNTERS: Counters = Counters::zero();
        let before = COUNTERS.last.each_ref().map(|it| it.load(Relaxed));
        // Without accounting the time is idle, and a read that fails is made up for by the next.
        let [user, system] = time_used().unwrap_or([before[0], before[1]]);
        COUNTERS.advance(&before, &[user, system, sys::uptime()?], count as u64)
    }
}

#[inline(never)]
fn time_used() -> Option<[u64; 2]> {
    Reader::new(Question::Query(Clock::Coarse)).cpu_time_used()
}

pub struct Counters {
    /// The last [`Reading`].
    last: [AtomicU64; 3],
    owed: AtomicI64,
    of_all: [AtomicU64; 3],
    of_each: [AtomicU64; 3],
}

impl Counters {
    pub const fn zero() -> Self {
        const fn zeros() -> [AtomicU64; 3] {
            [const { AtomicU64::new(0) }; 3]
        }
        Self { last: zeros(), owed: AtomicI64::new(0), of_all: zeros(), of_each: zeros() }
    }

    /// Adds the time between two readings, for `count` CPUs.
    #[inline(never)]
    pub fn advance(&self, before: &Reading, now: &Reading, count: u64) -> Option<Scratch<Times>> {
        let mut times = Scratch::claim().ok()?;
        let user = step(&self.last[0], before[0], now[0]);
        let system = step(&self.last[1], before[1], now[1]);
        let capacity = step(&self.last[2], before[2], now[2]).saturating_mul(count);

        let unused = capacity as i64 - (user + system) as i64 - self.owed.swap(0, Relaxed);
        self.owed.fetch_add((-unused).min(MOST_OWED * count as i64).max(0), Relaxed);
        let steps = [user, system, unused.max(0) as u64];
        let each = steps.map(|step| step.checked_div(count).unwrap_or(0));
        *times = Times { of_all: add(&self.of_all, steps), of_each: add(&self.of_each, each) };
        Some(times)
    }
}

/// How far one of the kernel's counters has risen. That is 0 if another thread has taken the step
/// meanwhile, or if the counter fell because the process was moved.
fn step(last: &AtomicU64, before: u64, now: u64) -> u64 {
    last.compare_exchange(before, now, Relaxed, Relaxed).map_or(0, |_| now.saturating_sub(before))
}

fn add(counters: &[AtomicU64; 3], mut steps: Spent) -> Spent {
    steps.iter_mut().zip(counters).for_each(|(step, sum)| *step += sum.fetch_add(*step, Relaxed));
    steps
}
