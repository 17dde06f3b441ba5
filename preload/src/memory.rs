//! The figures that all memory views share.

use crate::settings::Switch;
use oslimits::internal::{
    CachedUsage, Clock, Contents, Question, Reader, Scratch, physical_memory_if_different,
};
use oslimits::plain_data;

/// In these, two sizes of up to 16 TiB fit one cached word.
const SWAP_UNIT: u64 = 4096;

pub fn total() -> Option<u64> {
    Switch::MemoryViews.is_on().then(physical_memory_if_different)?
}

pub fn free() -> Option<u64> {
    total().map(|total| oslimits::available_memory().min(total))
}

/// The bytes of tmpfs and shared mappings.
pub fn shared() -> u64 {
    static BYTES: CachedUsage = CachedUsage::empty();
    BYTES.get(|reader| {
        let mut contents = Scratch::<Contents>::claim()?;
        Ok(reader.memory()?.read_contents(&mut contents).map_or(0, |()| contents.shared))
    })
}

/// The bytes of swap that the process may use, and how many of them are left.
pub fn swap() -> [u64; 2] {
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

plain_data! {
    /// Memory under a limit, in bytes.
    pub struct MemoryUse {
        /// Physical memory.
        pub limit: u64,
        /// Available memory.
        pub unused: u64,
        /// What can be touched without swapping. Under `memory.high` that may be less than is unused.
        pub headroom: u64,
        pub parts: Contents,
        pub swap_limit: u64,
        pub swap_unused: u64,
    }
}

impl MemoryUse {
    /// `None` if the machine's own figures are right.
    pub fn read() -> Option<Scratch<Self>> {
        let (limit, mut used) = (total()?, Scratch::<Self>::claim().ok()?);
        bytemuck::write_zeroes(&mut *used);
        (used.limit, used.unused) = (limit, oslimits::available_memory());
        used.headroom = used.unused;
        [used.swap_limit, used.swap_unused] = swap();
        used.read_counters();
        used.make_it_add_up();
        Some(used)
    }

    #[inline(never)]
    fn read_counters(&mut self) -> Option<()> {
        let reader = Reader::new(Question::Query(Clock::Coarse));
        let memory = reader.memory().ok()?;
        let headroom = memory.headroom_without_swap();
        if !headroom.had_failures {
            self.headroom = headroom.bytes;
        }
        memory.read_contents(&mut self.parts)
    }

    /// The kernel's counters are not read at one instant, and may be of different levels. But
    /// programs subtract them from each other without a check.
    fn make_it_add_up(&mut self) {
        self.unused = self.unused.min(self.limit);
        self.headroom = self.headroom.min(self.limit);
        let (mut rest, reclaimable) =
            (self.limit - self.unused, self.headroom.saturating_sub(self.unused));
        let mut take = |bytes: u64| {
            let part = bytes.min(rest);
            rest -= part;
            part
        };
        let parts = &mut self.parts;
        parts.reclaimable_slab = take(parts.reclaimable_slab);
        parts.cache = take(parts.cache.max(reclaimable.saturating_sub(parts.reclaimable_slab)));
        parts.anonymous = take(parts.anonymous);
        parts.other_slab = take(parts.other_slab);

        parts.inactive_file = parts.inactive_file.min(parts.cache);
        parts.active_file = parts.active_file.min(parts.cache - parts.inactive_file);
        let file = parts.inactive_file + parts.active_file;
        parts.shared = parts.shared.min(parts.cache - file);
        for part in [&mut parts.mapped, &mut parts.dirty, &mut parts.writeback] {
            *part = parts.cache.min(*part);
        }
        let not_file = self.limit - self.unused - file;
        parts.inactive_anonymous = parts.inactive_anonymous.min(not_file);
        parts.active_anonymous = parts.active_anonymous.min(not_file - parts.inactive_anonymous);
    }
}
