//! Cap mode: the heap may not outgrow a number, as with `-Xmx`.

use super::{Vm, as_budget};

const LEAST_STEP: u64 = 4 << 20;
/// What a handler may allocate before it drops the data that filled the heap.
const HANDLER_ROOM: u64 = 256 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cap {
    pub cap: u64,
    /// What the heap held after boot.
    pub baseline: u64,
    /// What the heap may hold above the baseline: the cap, or more while a handler runs.
    pub ceiling: u64,
    /// What the heap will hold above the baseline once the budget is spent, if nothing is freed.
    pub estimate: u64,
}

impl Cap {
    pub fn new(cap: u64, vm: &mut dyn Vm) -> Self {
        Self { cap, baseline: vm.live_heap().unwrap_or(0), ceiling: cap, estimate: 0 }
    }

    /// The next budget, if there is room for `request`. Of the last one, `unspent` is left.
    pub fn admit(&mut self, request: u64, unspent: u64, vm: &mut dyn Vm) -> Option<u64> {
        let live = match vm.live_heap() {
            Some(bytes) => bytes.saturating_sub(self.baseline),
            None => self.estimate.saturating_sub(unspent),
        };
        self.estimate = live;
        if live.saturating_add(HANDLER_ROOM) <= self.cap {
            self.ceiling = self.cap;
        }
        let wanted = live.checked_add(request).filter(|&wanted| wanted <= self.ceiling)?;
        Some(self.grant(wanted, vm))
    }

    /// The budget for a heap that holds `live`.
    pub fn grant(&mut self, live: u64, vm: &dyn Vm) -> u64 {
        let takes_steps = vm.can_collect() && self.ceiling == self.cap;
        let budget =
            if takes_steps { (self.cap / 16).max(LEAST_STEP) } else { self.ceiling - live };
        self.estimate = live.saturating_add(as_budget(budget) as u64);
        budget
    }

    /// Only once until the heap has shrunk, or a program could catch its way past any cap.
    pub fn make_room_for_handler(&mut self) {
        if self.ceiling == self.cap {
            self.ceiling = self.estimate.saturating_add(HANDLER_ROOM).max(self.cap);
        }
    }
}
