//! What the ledger asks of the kernel. Tests put a model in its place.

use crate::limits::headroom::Left;
use crate::procfs::own_pages::{self, Unwritten};
use crate::reader::Reader;
use crate::sys::{self, Clock, FileLock, Growth, ThreadState, own_memory, own_threads};
use core::ops::Range;

/// One reading of the headroom.
#[derive(Clone, Copy)]
pub struct Reading {
    pub left: Left,
    /// A file could not be read, so `left` is only an upper bound.
    pub had_failures: bool,
    pub physical_memory: u64,
}

pub trait Kernel {
    fn read(&self) -> Reading;
    /// It needs no descriptor, and costs a hundredth of a reading.
    fn growth(&self) -> Option<Growth>;
    /// If it `trims`, each range loses its written ends.
    fn count_unwritten(&self, ranges: &mut [Range<usize>], trims: bool) -> Option<Unwritten>;
    /// Writes `bytes` of pages that the kernel can discard, `step` at a time, and unmaps them. If it
    /// `is_hard`, the kernel turns to slab before it discards them.
    fn press(&self, bytes: u64, step: u64, is_hard: bool);
    /// Waits up to `millis` until no other process under the limit has its turn, and takes one.
    fn await_turn(&self, millis: u64) -> Option<FileLock>;
    fn millis(&self) -> u64;
    fn nap(&self, millis: u64);
    /// Tells the calling thread from other live ones, without a system call.
    fn thread_key(&self) -> usize;
    fn thread_id(&self) -> u32;
    /// `None` if the thread has ended, or the system does not say.
    fn thread_state(&self, id: u32) -> Option<ThreadState>;

    /// What a request for these pages needs. Like a charge, it is taken to need all that are in doubt.
    fn unwritten(&self, pages: Range<usize>) -> u64 {
        let bytes = pages.len() as u64;
        self.count_unwritten(&mut [pages], false).map_or(bytes, |it| it.at_most)
    }
}

pub struct Real;

impl Kernel for Real {
    fn read(&self) -> Reading {
        let mut reader = Reader::own();
        reader.keep_files();
        let Ok(memory) = reader.memory() else {
            let left = Left::exactly(u64::MAX);
            return Reading { left, had_failures: true, physical_memory: u64::MAX };
        };
        let (room, left) = memory.headroom();
        Reading {
            // Under another root no kernel will reclaim anything, so the estimate stands in for that.
            left: if reader.is_live() && !room.had_failures {
                left
            } else {
                Left::exactly(room.bytes)
            },
            had_failures: room.had_failures,
            physical_memory: memory.physical(),
        }
    }

    fn growth(&self) -> Option<Growth> {
        own_memory::growth()
    }

    fn count_unwritten(&self, ranges: &mut [Range<usize>], trims: bool) -> Option<Unwritten> {
        own_pages::count_unwritten(ranges, trims)
    }

    fn press(&self, bytes: u64, step: u64, is_hard: bool) {
        own_memory::touch_disposable_pages(bytes, step, is_hard);
    }

    #[inline(never)]
    fn await_turn(&self, millis: u64) -> Option<FileLock> {
        let (reader, deadline) = (Reader::own(), self.millis() + millis);
        let file = reader.memory().ok().filter(|_| reader.is_live())?.open_common_file()?;
        FileLock::take(file, &mut || {
            self.nap(1);
            self.millis() < deadline
        })
    }

    fn millis(&self) -> u64 {
        sys::now(Clock::Coarse).unwrap_or(0) / 1_000_000
    }

    fn nap(&self, millis: u64) {
        own_threads::nap(millis);
    }

    fn thread_key(&self) -> usize {
        sys::thread_key()
    }

    fn thread_id(&self) -> u32 {
        sys::thread_id()
    }

    fn thread_state(&self, id: u32) -> Option<ThreadState> {
        own_threads::state(id)
    }
}
