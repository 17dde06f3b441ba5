//! What a level's memory usage is made of, from `memory.stat`.

use super::memory::{
    ACTIVE_ANONYMOUS, ACTIVE_FILE, ANONYMOUS, CACHE, INACTIVE_ANONYMOUS, INACTIVE_FILE,
    RECLAIMABLE_SLAB, SHARED, STAT,
};
use super::{Level, PerVersion};
use crate::base::plain_data;

const OTHER_SLAB: PerVersion = PerVersion("", "slab_unreclaimable");

plain_data! {
    /// In bytes, with the levels below. A figure that the kernel does not have is 0.
    #[derive(Default)]
    #[allow(missing_docs, reason = "most members are named as in /proc/meminfo")]
    pub struct Contents {
        /// With `shared`.
        pub cache: u64,
        pub active_file: u64,
        pub inactive_file: u64,
        pub anonymous: u64,
        pub active_anonymous: u64,
        pub inactive_anonymous: u64,
        /// tmpfs and shared mappings.
        pub shared: u64,
        pub mapped: u64,
        pub dirty: u64,
        pub writeback: u64,
        /// v1 does not say how much of its kernel memory is slab.
        pub reclaimable_slab: u64,
        pub other_slab: u64,
    }
}

/// In the order of the members.
static KEYS: [PerVersion; 12] = [
    CACHE,
    ACTIVE_FILE,
    INACTIVE_FILE,
    ANONYMOUS,
    ACTIVE_ANONYMOUS,
    INACTIVE_ANONYMOUS,
    SHARED,
    PerVersion("total_mapped_file", "file_mapped"),
    PerVersion("total_dirty", "file_dirty"),
    PerVersion("total_writeback", "file_writeback"),
    RECLAIMABLE_SLAB,
    OTHER_SLAB,
];

impl Level<'_> {
    /// Fills `contents`, unless the file cannot be read. The level must be of the memory controller.
    #[inline(never)]
    pub fn read_contents(&self, contents: &mut Contents) -> Option<()> {
        let found = self.read_keys(STAT, &KEYS).ok()?;
        let members: &mut [u64; 12] = bytemuck::must_cast_mut(contents);
        members.iter_mut().zip(&found).for_each(|(member, bytes)| *member = bytes.unwrap_or(0));
        Some(())
    }

    /// On v2, the bytes of the kernel's own objects, and those of sockets' buffers.
    pub fn kernel_and_socket_memory(&self) -> [u64; 2] {
        let on_v2 = |key| PerVersion("", key);
        let keys = [
            on_v2("sock"),
            on_v2("kernel"),
            on_v2("kernel_stack"),
            on_v2("pagetables"),
            RECLAIMABLE_SLAB,
            OTHER_SLAB,
        ];
        let found = self.read_keys(STAT, &keys).unwrap_or_default();
        // The total came with Linux 5.18.
        let [sockets, total, parts @ ..] = found.map(|bytes| bytes.unwrap_or(0));
        [total.max(parts.into_iter().fold(0, u64::saturating_add)), sockets]
    }
}
