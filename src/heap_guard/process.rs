//! The account's view of the real process.

use super::account::{Process, Threads};
use super::slab::{Kernel, Reclaim, Turn};
use super::{Headroom, Vm};
use crate::limits::headroom::Left;
use crate::reader::Reader;
use crate::sys::{self, Clock, own_memory};
use core::ops::Range;

static RECLAIM: Reclaim = Reclaim::new();

pub struct ThisProcess<'a> {
    /// The VM that is asking, if one is.
    vm: Option<&'a mut dyn Vm>,
    /// The last headroom, if it was exact, and whose turn it was to reclaim just before.
    last: Option<(u64, Turn)>,
    /// If no VM is asking, the slab that looked reclaimable and is not in the last headroom.
    pub likely_slab: u64,
}

impl<'a> ThisProcess<'a> {
    pub fn new(vm: Option<&'a mut dyn Vm>) -> Self {
        Self { vm, last: None, likely_slab: 0 }
    }
}

/// The headroom that a guard may rely on, and the figures behind it.
pub fn measure() -> (Headroom, Left) {
    let mut reader = Reader::own();
    reader.keep_files();
    let Ok((room, left)) = reader.memory().map(|memory| memory.headroom()) else {
        return (Headroom::AtMost(u64::MAX), Left::exactly(u64::MAX));
    };
    // Under another root no kernel will reclaim the slab, so the estimate stands in for that.
    let left = if reader.is_live() { left } else { Left::exactly(left.bytes) };
    let bytes = left.without_slab;
    (if room.had_failures { Headroom::AtMost(bytes) } else { Headroom::Exactly(bytes) }, left)
}

impl Kernel for ThisProcess<'_> {
    fn left(&mut self) -> Option<Left> {
        let (headroom, left) = measure();
        matches!(headroom, Headroom::Exactly(_)).then_some(left)
    }

    fn press(&mut self, bytes: u64, step: u64, is_hard: bool) {
        own_memory::touch_disposable_pages(bytes, step, is_hard);
    }
}

impl Threads for ThisProcess<'_> {
    fn millis(&self) -> u64 {
        sys::now(Clock::Coarse).unwrap_or(0) / 1_000_000
    }

    fn sleep(&mut self, millis: u64) {
        own_memory::let_others_touch(millis);
    }

    fn thread(&self) -> u32 {
        sys::thread_id()
    }

    fn has_thread(&self, id: u32) -> bool {
        own_memory::has_thread(id)
    }
}

impl Process for ThisProcess<'_> {
    fn headroom(&mut self) -> Headroom {
        let turn = RECLAIM.turn();
        let headroom = if let Some(vm) = &mut self.vm {
            vm.headroom()
        } else {
            let (headroom, left) = measure();
            self.likely_slab = left.bytes.saturating_sub(left.without_slab);
            headroom
        };
        self.last = match headroom {
            Headroom::Exactly(bytes) => Some((bytes, turn)),
            Headroom::AtMost(_) => None,
        };
        headroom
    }

    fn make_room(&mut self, shortfall: u64) -> bool {
        let Some((headroom, turn)) = self.last else { return false };
        RECLAIM.until(headroom.saturating_add(shortfall), turn, self)
    }

    fn resident(&self) -> Option<u64> {
        // The pages that press the kernel would pass for allocations that have been touched.
        let turn = RECLAIM.turn();
        own_memory::resident().filter(|_| RECLAIM.turn() == turn && !turn.is_held(self))
    }

    fn peak_resident(&self) -> Option<u64> {
        own_memory::peak_resident()
    }

    fn untouched(&self, addresses: Range<u64>) -> (u64, Range<u64>) {
        let (mut bytes, mut span) = (0, 0..0);
        own_memory::for_each_untouched(addresses, &mut |pages| {
            span = if bytes == 0 { pages.start } else { span.start }..pages.end;
            bytes += pages.end - pages.start;
        });
        (bytes, span)
    }
}
