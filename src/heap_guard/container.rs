//! Container mode: the process may not come too near the point at which the kernel kills it.

use super::Headroom;

const RESERVE: u64 = 8 << 20;
/// With less, the full reserve could leave a running handler less room than the halved one gave.
const RECOVERED: u64 = 2 * RESERVE;
const LEAST_STEP: u64 = 64 << 10;
const MOST_STEP: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    pub reserve: u64,
    pub last_good_headroom: u64,
}

impl Container {
    pub fn new() -> Self {
        Self { reserve: RESERVE, last_good_headroom: u64::MAX }
    }

    /// The next budget, if there is room for `request`.
    pub fn admit(&mut self, request: u64, headroom: Headroom) -> Option<u64> {
        let headroom = match headroom {
            Headroom::Exactly(bytes) => {
                self.last_good_headroom = bytes;
                bytes
            }
            Headroom::AtMost(bytes) => bytes.min(self.last_good_headroom),
        };
        if headroom >= RECOVERED {
            self.reserve = RESERVE;
        }
        let spare = headroom.checked_sub(request)?.checked_sub(self.reserve)?;
        // A quarter, as charges are estimates and others may be growing too.
        Some((spare / 4).clamp(LEAST_STEP, MOST_STEP))
    }

    /// Never less than half, or a program could catch its way to being killed.
    pub fn make_room_for_handler(&mut self) {
        self.reserve = RESERVE / 2;
    }
}
