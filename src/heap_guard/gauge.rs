//! The headroom as the ledger sees it: read afresh, known to be unchanged, or worked out blind.

use super::kernel::Kernel;
use crate::limits::headroom::Left;

pub struct Gauge {
    last: Left,
    /// The process's page faults just before the last reading.
    faults: Option<u64>,
    /// The last headroom that was read whole, and the process's peak size then.
    last_good: Option<(u64, u64)>,
}

impl Gauge {
    pub const EMPTY: Self = Self { last: Left::exactly(0), faults: None, last_good: None };

    pub fn is_unset(&self) -> bool {
        self.last_good.is_none()
    }

    pub fn last(&self) -> Left {
        self.last
    }

    pub fn given_back(&self) -> u64 {
        self.last.given_back
    }

    pub fn read(&mut self, kernel: &dyn Kernel) -> Left {
        let growth = kernel.growth();
        let (reading, peak) = (kernel.read(), growth.map_or(0, |growth| growth.peak));
        self.faults = growth.and_then(|growth| growth.faults);
        self.last = reading.left;
        if reading.had_failures {
            // All that is certain then is that the process has grown as much as its peak has.
            let (headroom, peak_then) = self.last_good.unwrap_or((reading.physical_memory, 0));
            let by_peak = headroom.saturating_sub(peak.saturating_sub(peak_then));
            self.last = self.last.min(Left::exactly(by_peak));
        } else {
            self.last_good = Some((self.last.certain, peak));
        }
        self.last
    }

    /// The last certain headroom, if the process has since only reused pages that it had.
    pub fn unless_grown(&self, kernel: &dyn Kernel) -> Option<u64> {
        (self.faults? == kernel.growth()?.faults?).then_some(self.last.certain)
    }
}
