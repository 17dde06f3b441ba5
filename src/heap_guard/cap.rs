//! Cap mode: the heap may not outgrow a number, as with `-Xmx`.

use super::Vm;

const LEAST_STEP: u64 = 4 << 20;
/// What the VM's error handler may allocate before it drops the data that filled the heap.
const HANDLER_MARGIN: u64 = 256 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cap {
    pub cap: u64,
    /// What the heap held after boot.
    pub baseline: u64,
    /// What the heap may hold above the baseline: the cap, or more while a handler runs.
    pub ceiling: u64,
    /// What the heap held above the baseline when `live_heap` last answered.
    pub live: u64,
    /// What was admitted since then, while `live_heap` gave no answer.
    pub unseen: u64,
}

impl Cap {
    pub fn new(cap: u64, vm: &mut dyn Vm) -> Self {
        Self { cap, baseline: vm.live_heap().unwrap_or(0), ceiling: cap, live: 0, unseen: 0 }
    }

    /// The next budget, if `request` fits.
    pub fn admit(&mut self, request: u64, vm: &mut dyn Vm) -> Option<u64> {
        let Some(held) = vm.live_heap() else {
            // Only charges since the last answer count. Older ones may have been collected long
            // ago.
            self.unseen = self.unseen.checked_add(request).filter(|&sum| sum <= self.cap)?;
            return Some(0);
        };
        (self.live, self.unseen) = (held.saturating_sub(self.baseline), 0);
        if self.live.saturating_add(HANDLER_MARGIN) <= self.cap {
            self.ceiling = self.cap;
        }
        let left = self.ceiling.checked_sub(self.live)?.checked_sub(request)?;
        Some(self.budget(left, vm))
    }

    /// What the heap may still grow by.
    pub fn left(&self, vm: &mut dyn Vm) -> u64 {
        let last_known = self.live.saturating_add(self.unseen);
        self.cap.saturating_sub(
            vm.live_heap().map_or(last_known, |held| held.saturating_sub(self.baseline)),
        )
    }

    /// The budget for a heap that may still grow by `left`.
    pub fn budget(&self, left: u64, vm: &dyn Vm) -> u64 {
        let takes_steps = vm.can_collect() && self.ceiling == self.cap;
        if takes_steps { (self.cap / 16).max(LEAST_STEP) } else { left }
    }

    /// Raises the ceiling, but only once until the heap has shrunk. Otherwise a program that keeps
    /// catching the error could pass any cap.
    pub fn allow_for_handler(&mut self) {
        if self.ceiling == self.cap {
            self.ceiling = self.live.saturating_add(HANDLER_MARGIN).max(self.cap);
        }
    }
}
