//! The memory that the process is shown.

use crate::formats::meminfo::MemoryUse;
use crate::sandbox;
use crate::settings::Switch;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use oslimits::internal::{
    CachedUsage, Clock, Contents, Question, Reader, Scratch, physical_memory_if_different,
};

/// Swap is cached in this unit, so that two sizes of up to 16 TiB fit in one word.
const SWAP_UNIT: u64 = 4096;

/// Each figure plus 1, as it was before the [`sandbox`] closed. 0 stands for `None`.
static KEPT: [AtomicU64; 5] = [const { AtomicU64::new(0) }; 5];

/// The figures that libc's functions give.
#[derive(Clone, Copy)]
pub enum Bytes {
    Total,
    Free,
    /// tmpfs and shared mappings.
    Shared,
    Swap,
    FreeSwap,
}

impl Bytes {
    #[inline(never)]
    pub fn get(self) -> Option<u64> {
        if sandbox::is_closed() {
            return KEPT.get(self as usize)?.load(Relaxed).checked_sub(1);
        }
        match self {
            Self::Total => total(),
            Self::Free => total().map(|total| oslimits::available_memory().min(total)),
            Self::Shared => Some(shared()),
            Self::Swap => Some(swap()[0]),
            Self::FreeSwap => Some(swap()[1]),
        }
    }

    /// Reads every figure, to answer with once the sandbox has closed.
    #[inline(never)]
    pub fn keep_all() {
        use Bytes::*;
        let is_limited = Total.get().is_some();
        for (figure, kept) in [Total, Free, Shared, Swap, FreeSwap].into_iter().zip(&KEPT) {
            let bytes = if is_limited { figure.get() } else { None };
            kept.store(bytes.map_or(0, |bytes| bytes.saturating_add(1)), Relaxed);
        }
    }
}

fn total() -> Option<u64> {
    Switch::MemoryViews.is_on().then(physical_memory_if_different)?
}

fn shared() -> u64 {
    static BYTES: CachedUsage = CachedUsage::empty();
    BYTES.get(|reader| {
        let mut contents = Scratch::<Contents>::claim()?;
        Ok(reader.memory()?.read_contents(&mut contents).map_or(0, |()| contents.shared))
    })
}

/// The bytes of swap that the process may use, and how many of them are left.
fn swap() -> [u64; 2] {
    static BOTH: CachedUsage = CachedUsage::empty();
    let both = BOTH.get(|reader| {
        let [on_host @ (1..), free] = reader.host_swap()? else { return Ok(0) };
        let memory = reader.memory()?;
        let limit = on_host.min(memory.swap().alone.known().unwrap_or(on_host));
        let left = memory.swap_left(free).min(limit);
        let [limit, left] = [limit, left].map(|bytes| (bytes / SWAP_UNIT).min(u32::MAX.into()));
        Ok(limit << 32 | left)
    });
    [both >> 32, both & u64::from(u32::MAX)].map(|units| units * SWAP_UNIT)
}

/// The figures for `meminfo`. `None` if the machine's own are right.
pub fn read_use() -> Option<Scratch<MemoryUse>> {
    let (limit, mut used) = (total()?, Scratch::<MemoryUse>::claim().ok()?);
    bytemuck::write_zeroes(&mut *used);
    (used.limit, used.unused) = (limit, oslimits::available_memory());
    used.headroom = used.unused;
    [used.swap_limit, used.swap_unused] = swap();
    read_counters(&mut used);
    used.make_it_add_up();
    Some(used)
}

#[inline(never)]
fn read_counters(used: &mut MemoryUse) -> Option<()> {
    let reader = Reader::new(Question::Query(Clock::Coarse));
    let memory = reader.memory().ok()?;
    let headroom = memory.headroom_without_swap();
    if !headroom.had_failures {
        used.headroom = headroom.bytes;
    }
    memory.read_contents(&mut used.parts)
}
