//! The real kernel, as the ledger sees it.

use super::kernel::{Kernel, Pages, Reading};
use crate::base::atomic::{AtomicU64, Ordering::Relaxed};
use crate::base::{Error, combine};
use crate::limits::headroom::Left;
use crate::procfs::own_pages::{self, OwnPages};
use crate::reader::{Question, Reader};
use crate::sys::{self, Clock, Growth, kept, own_memory};
use core::ops::Range;

/// Reads the kernel's files as the queries do.
pub struct System {
    /// The size that the process could have reached, by the last reading that did not fail.
    capacity: AtomicU64,
    /// The process's peak size at the last reading.
    peak: AtomicU64,
}

impl System {
    /// Reads nothing yet.
    #[allow(clippy::new_without_default, reason = "it is for a static")]
    pub const fn new() -> Self {
        Self { capacity: AtomicU64::new(0), peak: AtomicU64::new(0) }
    }

    /// Whether a reading has succeeded. Later ones fall back on it if descriptors run out.
    pub fn has_read(&self) -> bool {
        self.capacity.load(Relaxed) != 0
    }

    /// Without a hard limit the headroom is taken to be endless, unless it `heeds_host`.
    fn read_with(&self, reader: &mut Reader, heeds_host: bool) -> Option<Reading> {
        let Growth { faults, peak } =
            own_memory::growth().unwrap_or(Growth { faults: None, peak: 0 });
        reader.files.adds_to_kept = true;
        let memory = reader.memory().ok()?;
        if !heeds_host && memory.tightest().is_none() {
            return Some(Reading {
                left: Left { bytes: u64::MAX, limit: u64::MAX, used: 0 },
                faults,
            });
        }
        let (mut left, had_failures) = memory.headroom_at_best();
        let has_grown = self.peak.swap(peak, Relaxed) < peak;
        if !had_failures {
            self.capacity.store(left.bytes.saturating_add(peak), Relaxed);
        } else if has_grown {
            // Without the files, we know only that the process has just reached a new peak size.
            let limit = memory.physical();
            let bytes = self.capacity.load(Relaxed).max(limit).saturating_sub(peak);
            left = left.min(Left { bytes, limit, used: peak });
        }
        Some(Reading { left, faults })
    }
}

impl Kernel for System {
    fn read(&self) -> Option<Reading> {
        self.read_with(&mut Reader::new(Question::Own), true)
    }

    fn faults(&self) -> Option<u64> {
        own_memory::growth()?.faults
    }

    fn with_pages(&self, count: &mut dyn FnMut(&mut dyn Pages)) {
        own_pages::with(None, &mut |pages| count(pages));
    }

    #[inline(always)]
    fn millis(&self) -> u64 {
        sys::now(Clock::Coarse).unwrap_or(0) / 1_000_000
    }
}

/// A kernel for a program that does not know of us. A file that we opened, even for a moment, could
/// take the number that another thread is about to use with `dup2`. So the first reading opens and
/// keeps all the files. Later ones open none until the process has moved, forked or closed one of
/// ours.
pub struct Sealed {
    system: System,
    /// The process whose memory this is, or 0 if that is not known yet.
    owner: AtomicU64,
    /// The [`state`] in which all files were kept.
    seal: AtomicU64,
}

/// A fingerprint that changes whenever the kept files may no longer be the right ones.
fn state(reader: &Reader, losses: u32) -> u64 {
    let process = reader.files.process();
    combine([losses.into(), process.id().into(), process.main_thread_has_exited().into()])
}

impl Sealed {
    /// Opens nothing yet.
    #[allow(clippy::new_without_default, reason = "it is for a static")]
    pub const fn new() -> Self {
        Self { system: System::new(), owner: AtomicU64::new(0), seal: AtomicU64::new(0) }
    }

    /// Call it at load, and in the child of each `fork`. Any other process that gets here shares our
    /// memory and not our descriptors, as the child of `vfork` does, and so must leave them alone.
    pub fn adopt(&self) {
        self.owner.store(sys::process_id().into(), Relaxed);
    }

    /// The [`kept::losses`] after all files were kept, unless some could not be.
    #[cold]
    #[inline(never)]
    fn keep_all(reader: &Reader) -> Option<u32> {
        kept::turn_on_aside();
        // The first round gives up the files that are no longer right, and so counts losses itself.
        (0..3).find_map(|_| {
            let losses = kept::losses();
            let outcomes = [reader.keep_memory_open(), own_pages::keep_open()];
            let is_short = outcomes.into_iter().any(|it| it.is_err_and(Error::is_shortage));
            (!is_short && kept::losses() == losses).then_some(losses)
        })
    }
}

impl Kernel for Sealed {
    fn read(&self) -> Option<Reading> {
        let (mut reader, losses) = (Reader::new(Question::Own), kept::losses());
        [0, reader.files.process().id().into()].contains(&self.owner.load(Relaxed)).then_some(())?;
        if self.seal.load(Relaxed) == state(&reader, losses) {
            reader.files.sealed_at = Some(losses);
            return self.system.read_with(&mut reader, false);
        }
        // The reading keeps the files that only this machine needs, such as those of swap.
        let (losses, reading) =
            (Self::keep_all(&reader), self.system.read_with(&mut reader, false));
        self.seal.store(losses.map_or(0, |losses| state(&reader, losses)), Relaxed);
        reading
    }

    fn faults(&self) -> Option<u64> {
        self.system.faults()
    }

    fn with_pages(&self, count: &mut dyn FnMut(&mut dyn Pages)) {
        own_pages::with(Some(kept::losses()), &mut |pages| count(pages));
    }

    #[inline(always)]
    fn millis(&self) -> u64 {
        self.system.millis()
    }
}

impl Pages for OwnPages<'_> {
    fn most_written(&self) -> Option<u64> {
        OwnPages::most_written(self)
    }

    fn count_unwritten(&mut self, addresses: Range<usize>) -> [u64; 2] {
        OwnPages::count_unwritten(self, addresses)
    }
}
