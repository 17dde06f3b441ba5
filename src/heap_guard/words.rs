//! A guard as plain integers, which a C struct can hold. Not covered by the crate's version.

use super::{Cap, Container, HeapGuard, Mark, Mode};
use crate::ledger::rule::Floor;

const CAP: u64 = 1;
const CONTAINER: u64 = 2;

#[doc(hidden)]
impl HeapGuard {
    /// The budget, and the rest of the guard's state.
    pub fn to_words(&self) -> (usize, [u64; 8]) {
        let [mode, a, b, c, d, e] = match self.mode {
            Mode::Off => [0; 6],
            Mode::Cap(Cap { cap, baseline, ceiling, live, unseen }) => {
                [CAP, cap, baseline, ceiling, live, unseen]
            }
            Mode::Container(Container { floor, loan, last_grant, mark }) => {
                [CONTAINER, floor.halvings.into(), floor.granted, loan, last_grant, mark.bytes]
            }
        };
        (self.budget, [mode, a, b, c, d, e, self.awaits_retry.into(), self.may_be_due().into()])
    }

    /// Any words make a valid guard, and zeros make the default one.
    pub fn from_words(budget: usize, words: [u64; 8]) -> Self {
        let [.., awaits_retry, is_passed] = words;
        let mode = match words {
            [CAP, cap, baseline, ceiling, live, unseen, ..] => {
                Mode::Cap(Cap { cap, baseline, ceiling, live, unseen })
            }
            [CONTAINER, halvings, granted, loan, last_grant, bytes, ..] => {
                let floor = Floor { halvings: halvings as u8, granted };
                let mark = Mark { bytes, is_passed: is_passed != 0 };
                Mode::Container(Container { floor, loan, last_grant, mark })
            }
            _ => Mode::Off,
        };
        Self { budget, awaits_retry: awaits_retry != 0, mode }
    }
}
