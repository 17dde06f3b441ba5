//! Learning of changes from the VM's own poll loop, without a thread of ours.
//!
//! ```no_run
//! # fn wait_until_readable(_: i32) {}
//! let mut events = oslimits::events::Events::open(1000)?;
//! loop {
//!     wait_until_readable(events.descriptor());
//!     if events.read().processor_count {
//!         println!("now {} CPUs", oslimits::active_processor_count());
//!     }
//! }
//! # Ok::<(), oslimits::OsError>(())
//! ```

mod sample;
mod service_manager;

pub use sample::Changes;

use crate::base::OsError;
use crate::cache;
use crate::cgroup::{Controller, PerVersion, cpu, cpuset, memory};
use crate::log::log;
use crate::reader::{Question, Reader};
use crate::sys::{CallScope, Waker};
use core::ffi::c_int;
use sample::Sample;
use service_manager::StallJudge;

/// A write to it makes a controller's files appear in the cgroups below.
const ENABLED_CONTROLLERS: PerVersion = PerVersion("", "cgroup.subtree_control");
const WATCHED: [(Controller, &[PerVersion]); 3] = [
    (Controller::Memory, &[memory::LIMIT, memory::LOCAL_EVENTS]),
    (Controller::Cpu, &[cpu::QUOTA, cpu::PERIOD]),
    (Controller::Cpuset, &[cpuset::CPUS]),
];

/// A source of [`Changes`]. It holds up to five descriptors until it is dropped.
///
/// A write to a limit of any visible level wakes it at once. A timer finds the rest, for which the
/// kernel has no event: moves, hidden ancestors, effective cpusets, and on v1 pressure and kills.
/// Without inotify, the timer finds everything. A forked child must open its own.
pub struct Events {
    waker: Waker,
    stall_judge: StallJudge,
    last: Sample,
}

impl Events {
    /// Starts watching, with a timer that ticks every `interval_millis`, or for 0 every second.
    ///
    /// # Errors
    ///
    /// If no descriptor is left, or this is not Linux.
    pub fn open(interval_millis: u32) -> Result<Self, OsError> {
        let reader = Reader::new(Question::Own);
        let mut waker = Waker::open(if interval_millis == 0 { 1000 } else { interval_millis })
            .map_err(OsError)?;
        watch(&mut waker, &reader);
        let last = Sample::take(&mut waker, &reader, sample::cgroups(&reader).unwrap_or(0));
        // Otherwise a query could give an answer from before the first sample, and no event would
        // follow.
        cache::expire_all();
        Ok(Self { stall_judge: StallJudge::from_environment(&waker), waker, last })
    }

    /// The descriptor to poll for reading. It stays the same, and is closed on `exec`.
    pub fn descriptor(&self) -> c_int {
        self.waker.descriptor()
    }

    /// Says what has changed, without blocking, and makes the descriptor unreadable again.
    /// After a change, the queries give the new answers at once.
    pub fn read(&mut self) -> Changes {
        let _scope = CallScope::enter();
        self.waker.drain();
        let reader = Reader::new(Question::Own);
        let cgroups = sample::cgroups(&reader).unwrap_or(self.last.cgroups);
        if cgroups != self.last.cgroups {
            self.waker.unwatch_all();
        }
        watch(&mut self.waker, &reader);
        let sample = Sample::take(&mut self.waker, &reader, cgroups);
        let judge_stall = |own_verdict| self.stall_judge.sees_stall(own_verdict, &self.waker);
        let changes = sample.changes_since(&self.last, judge_stall);
        self.last = sample.or(&self.last);
        if changes != Changes::default() {
            cache::expire_all();
        }
        changes
    }
}

/// Call this before each sample, so that any write after the sample wakes the caller. Files can
/// appear at any time, so all are watched anew.
fn watch(waker: &mut Waker, reader: &Reader) {
    let main_has_exited = reader.files.process().main_thread_has_exited();
    for (controller, files) in WATCHED {
        let Ok(cgroup) = reader.cgroup(controller) else { continue };
        // `cgroup.subtree_control` comes first, so that a file which appears meanwhile is not
        // missed.
        let all_watched = [ENABLED_CONTROLLERS].iter().chain(files).all(|&name| {
            cgroup
                .levels()
                .filter_map(|level| level.open(name).ok())
                .all(|file| waker.watch(&file, main_has_exited))
        });
        if !all_watched {
            log!(Debug, "Cannot watch the {} limits, which leaves the timer", controller.name());
        }
    }
}
