//! The CPU count that all CPU views share.

use crate::cpu_set::CpuSet;
use crate::settings::Switch;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use oslimits::internal::{CpuLimit, environment_is_ready};

#[derive(Clone, Copy)]
pub struct Cpus {
    pub count: usize,
    /// Differs between cgroups, so that those who pin themselves do not all pick CPU 0.
    first_choice: usize,
}

impl Cpus {
    pub fn get() -> Option<Self> {
        if !Switch::CpuViews.is_on() {
            return None;
        }
        let limit = if Switch::LiveCpuCount.is_on() { CpuLimit::get() } else { latched() };
        Some(Self { count: limit.count? as usize, first_choice: limit.cgroup_hash.into() })
    }

    /// Leaves at most our count in `set`, and tells whether that removed any.
    pub fn trim(self, set: &mut CpuSet) -> bool {
        set.trim(self.count, self.first_choice)
    }
}

/// Old programs size arrays from their first answer, and index them by later ones.
fn latched() -> CpuLimit {
    static LATCH: AtomicU64 = AtomicU64::new(0);
    if let word @ 1.. = LATCH.load(Relaxed) {
        return CpuLimit::unpack(word);
    }
    let limit = CpuLimit::get();
    // "No limit" is not believed for good on the strength of a failed read.
    if !(limit.is_certain || limit.count.is_some() && environment_is_ready()) {
        return limit;
    }
    LATCH
        .compare_exchange(0, limit.pack(), Relaxed, Relaxed)
        .map_or_else(CpuLimit::unpack, |_| limit)
}
