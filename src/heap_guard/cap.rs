//! Cap mode: the heap may not outgrow a number, as with `-Xmx`.

use super::Vm;

const LEAST_STEP: u64 = 4 << 20;
/// What a handler may allocate before it drops the data that filled the heap.
const HANDLER_MARGIN: u64 = 256 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cap {
    pub cap: u64,
    /// What the heap held after boot.
    pub baseline: u64,
    /// What the heap may hold above the baseline: the cap, or more while a handler runs.
    pub ceiling: u64,
    /// What the heap held above the baseline when the VM last said.
    pub live: u64,
    /// What was admitted since, while the VM could not say.
    pub unseen: u64,
}

impl Cap {
    pub fn new(cap: u64, vm: &mut dyn Vm) -> Self {
        Self { cap, baseline: vm.live_heap().unwrap_or(0), ceiling: cap, live: 0, unseen: 0 }
    }

    /// The next budget, if there is room for `request`.
    pub fn admit(&mut self, request: u64, vm: &mut dyn Vm) -> Option<u64> {
        let Some(held) = vm.live_heap() else {
            // Earlier charges may be long collected, so going by them would refuse a small heap.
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

    /// The budget for a heap that has `room` left.
    pub fn budget(&self, left: u64, vm: &dyn Vm) -> u64 {
        let takes_steps = vm.can_collect() && self.ceiling == self.cap;
        if takes_steps { (self.cap / 16).max(LEAST_STEP) } else { left }
    }

    /// Only once until the heap has shrunk, or a program could catch its way past any cap.
    pub fn allow_for_handler(&mut self) {
        if self.ceiling == self.cap {
            self.ceiling = self.live.saturating_add(HANDLER_MARGIN).max(self.cap);
        }
    }
}
