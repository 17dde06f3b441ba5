//! The figures that all memory views share.

use crate::settings::Switch;
use oslimits::internal::{MemoryUse, memory_to_show};

pub fn total() -> Option<u64> {
    Switch::MemoryViews.is_on().then(memory_to_show)?
}

pub fn free() -> Option<u64> {
    total().map(|total| oslimits::available_memory().min(total))
}

/// The counters, made to add up: programs subtract them from each other without a check.
pub fn in_detail() -> Option<MemoryUse> {
    let mut used = Switch::MemoryViews.is_on().then(MemoryUse::read)??;
    used.unused = used.unused.min(used.limit);
    used.unused_with_cache = used.unused_with_cache.max(used.unused).min(used.limit);
    let (in_use, reclaimable) = (used.limit - used.unused, used.unused_with_cache - used.unused);

    used.cache = used.cache.max(reclaimable).min(in_use);
    used.inactive_file = used.inactive_file.min(used.cache);
    used.active_file = used.active_file.min(used.cache - used.inactive_file);
    let file = used.inactive_file + used.active_file;
    used.shared = used.shared.min(used.cache - file);
    for part in [&mut used.mapped, &mut used.dirty, &mut used.writeback] {
        *part = used.cache.min(*part);
    }

    used.anonymous = used.anonymous.min(in_use - used.cache);
    used.inactive_anonymous = used.inactive_anonymous.min(in_use - file);
    used.active_anonymous = used.active_anonymous.min(in_use - file - used.inactive_anonymous);
    used.swap_unused = used.swap_unused.min(used.swap_limit);
    Some(used)
}
