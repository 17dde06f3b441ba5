//! The cgroup's load average.
//!
//! The kernel keeps none for a cgroup, so we do what it does for the machine: count the threads that
//! are running or in uninterruptible sleep, and average that over 1, 5 and 15 minutes. We can count
//! only when the program asks. So the averages start at the first count, and each later count is taken
//! to have held since the one before. The callers cap each figure at the host's.

use crate::formats::loadavg::{ONE, Threads};
use crate::{cpus, sandbox, sys, text};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use oslimits::internal::{Clock, Question, Reader, split_stat, thread_id};
use rustix::fs::OFlags;
use rustix::io;

const PERIOD_SECONDS: [u64; 3] = [60, 300, 900];
/// As often as the kernel counts.
const SAMPLE_MICROS: u64 = 5_000_000;

static AVERAGES: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];
/// The uptime of the last count, or 0.
static COUNTED_AT: AtomicU64 = AtomicU64::new(0);
/// The uptime at which the calls try to count again.
static DUE_AT: AtomicU64 = AtomicU64::new(0);

/// The three averages, in units of [`ONE`].
pub fn averages() -> Option<[u64; 3]> {
    cpus::online()?;
    if !sandbox::is_closed() && sys::uptime()? >= DUE_AT.load(Relaxed) {
        count();
    }
    (COUNTED_AT.load(Relaxed) != 0).then(|| AVERAGES.each_ref().map(|it| it.load(Relaxed)))
}

/// Counts the threads now, and adds the count to the averages.
#[inline(never)]
pub fn count() -> Option<Threads> {
    let (threads, now) = (read_threads(), sys::uptime()?);
    DUE_AT.store(now + SAMPLE_MICROS, Relaxed);
    let threads = threads?;
    let last = COUNTED_AT.fetch_max(now, Relaxed);
    for (average, period) in AVERAGES.iter().zip(PERIOD_SECONDS) {
        let kept = if last == 0 { 0 } else { decay(now.saturating_sub(last) / period) };
        let sum = average.load(Relaxed) * kept + threads.active * ONE * (ONE - kept);
        average.store(sum / ONE, Relaxed);
    }
    Some(threads)
}

/// e to the power of minus `millionths`, in units of [`ONE`], as (1 - x / 1024) to the power of 1024.
fn decay(millionths: u64) -> u64 {
    const WHOLE: u64 = 1 << 31;
    let root = WHOLE.saturating_sub(millionths.saturating_mul(WHOLE / 1024) / 1_000_000);
    (0..10).fold(root, |power, _| power * power / WHOLE) / (WHOLE / ONE)
}

#[inline(never)]
fn read_threads() -> Option<Threads> {
    let reader = Reader::new(Question::Query(Clock::Coarse));
    let caller = u64::from(thread_id());
    reader.fold_threads(|threads: &mut Threads, id| {
        threads.all += 1;
        threads.active += u64::from(id != caller && is_active(id as usize) == Some(true));
    })
}

/// It reads the thread's own `stat`, as the kernel would add up all the threads for the process's.
#[inline(never)]
fn is_active(id: usize) -> Option<bool> {
    let open = &|path: &_| text::open(path, OFlags::RDONLY);
    let file = text::with_path(format_args!("/proc/{id}/task/{id}/stat"), open)?;
    // Enough for the longest name, which is a kernel thread's.
    let mut start = [0; 96];
    let length = io::read(file, &mut start).ok()?;
    let state = split_stat(start.get(..length)?)?.1.next()?;
    Some(matches!(state, b"R" | b"D"))
}
