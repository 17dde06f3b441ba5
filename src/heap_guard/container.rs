//! Container mode: the process may not come too near the point at which the kernel kills it.

use super::Headroom;

const RESERVE: u64 = 8 << 20;
/// The part of the reserve that a handler may use.
const HANDLER_ROOM: u64 = RESERVE / 2;
/// With less, the full reserve could leave a running handler less room than the halved one gave.
const RECOVERED: u64 = RESERVE + HANDLER_ROOM;
const LEAST_STEP: u64 = 64 << 10;
const MOST_STEP: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    pub reserve: u64,
    pub last_good_headroom: u64,
    /// What was granted since the last collection, while the reserve was halved.
    pub lent: u64,
}

impl Container {
    pub fn new() -> Self {
        Self { reserve: RESERVE, last_good_headroom: u64::MAX, lent: 0 }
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
            (self.reserve, self.lent) = (RESERVE, 0);
        }
        let spare = headroom.checked_sub(request)?.checked_sub(self.reserve)?;
        // A quarter, as charges are estimates and others may be growing too.
        let budget = (spare / 4).clamp(LEAST_STEP, MOST_STEP);
        if self.reserve < RESERVE {
            self.lent = self.lent.saturating_add(request).saturating_add(budget);
        }
        Some(budget)
    }

    /// A VM that got more than the handler's room out of the halved reserve is reusing memory that
    /// it has freed. Until it returns that, the reserve stays halved and the next handler has no room.
    pub fn take_need_to_collect(&mut self) -> bool {
        let is_due = self.lent > HANDLER_ROOM;
        if is_due {
            self.lent = 0;
        }
        is_due
    }

    /// Never less than half, or a program could catch its way to being killed.
    pub fn make_room_for_handler(&mut self) {
        self.reserve = RESERVE - HANDLER_ROOM;
    }
}
