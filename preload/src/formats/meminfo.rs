//! `/proc/meminfo`, and each NUMA node's: the kernel's lines in the kernel's order and columns, with
//! the container's figures.
//!
//! ```text
//! MemTotal:       24681188 kB
//! Node 0 MemTotal:       24681188 kB
//! ```

use crate::text::{Output, read_lines};
use core::ffi::CStr;
use oslimits::internal::{Contents, page_size};
use oslimits::plain_data;

/// A line whose key starts like this describes the machine. It is no part of `MemTotal`, and stays.
const OF_THE_HOST: [&str; 5] = ["Commit", "Vmalloc", "Huge", "DirectMap", "HardwareCorrupted"];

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
    /// Cuts each part down to what the whole leaves for it. The counters are not read at one instant,
    /// and may be of different cgroups, but programs subtract them from each other without a check.
    pub fn make_it_add_up(&mut self) {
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

/// A limit belongs to no node, so each of the `nodes` that the process may use gets an equal part of
/// every figure. `place` is this node's among them. The whole machine counts as the only node.
#[inline(never)]
pub fn write(
    out: &mut Output,
    real: &CStr,
    used: &MemoryUse,
    (place, nodes): (Option<usize>, u64),
) -> Option<()> {
    let page = page_size() as u64 / 1024;
    let part = |key: &[u8]| {
        let whole = kibibytes(key, used);
        let even = whole.checked_div(nodes * page).unwrap_or(0) * page;
        place.map_or(0, |place| if place == 0 { whole - even * (nodes - 1) } else { even })
    };
    read_lines(real, &mut |line| {
        let Some((label, _)) = line.key_and_value().filter(|(_, value)| value.ends_with(b" kB"))
        else {
            return out.bytes(line.text);
        };
        let key = label.rsplit(|&byte| byte == b' ').next()?;
        if OF_THE_HOST.iter().any(|start| key.starts_with(start.as_bytes())) {
            return out.bytes(line.text);
        }
        let figure = match key {
            b"MemUsed" => part(b"MemTotal").saturating_sub(part(b"MemFree")),
            _ => part(key),
        };
        out.bytes(label)?;
        // The kernel's columns: 16 for the key and its colon, and 8 for the number.
        let width = 22usize.saturating_sub(key.len()).max(7);
        out.format(format_args!(": {figure:width$} kB\n"))
    })
}

#[inline(never)]
fn kibibytes(key: &[u8], used: &MemoryUse) -> u64 {
    let parts = &used.parts;
    // Each term is rounded by itself, so that a sum agrees with the lines of its terms.
    let sum = |first: u64, second: u64| first / 1024 + second / 1024;
    // Matching on bytes would take far more code.
    let bytes = match str::from_utf8(key).unwrap_or_default() {
        "Active" => return sum(parts.active_anonymous, parts.active_file),
        "Inactive" => return sum(parts.inactive_anonymous, parts.inactive_file),
        "Slab" => return sum(parts.reclaimable_slab, parts.other_slab),
        "MemTotal" | "LowTotal" => used.limit,
        "MemFree" | "LowFree" => used.unused,
        "MemAvailable" => used.headroom,
        "SwapTotal" => used.swap_limit,
        "SwapFree" => used.swap_unused,
        "Cached" | "FilePages" => parts.cache,
        "Active(anon)" => parts.active_anonymous,
        "Inactive(anon)" => parts.inactive_anonymous,
        "Active(file)" => parts.active_file,
        "Inactive(file)" => parts.inactive_file,
        "Dirty" => parts.dirty,
        "Writeback" => parts.writeback,
        "AnonPages" => parts.anonymous,
        "Mapped" => parts.mapped,
        "Shmem" => parts.shared,
        "KReclaimable" | "SReclaimable" => parts.reclaimable_slab,
        "SUnreclaim" => parts.other_slab,
        // The host's `Buffers` or `PageTables` could be more than the whole container.
        _ => 0,
    };
    bytes / 1024
}
