//! Container mode: what one guard keeps for itself, and how it asks the ledger.

use super::ledger::{Claim, RESERVE};
use super::{Process, pages_around, pages_within};
use crate::sys::own_memory;
use core::ops::Range;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// The part of the reserve that a handler may use.
const HANDLER_ROOM: u64 = RESERVE / 2;

pub enum Request<'a> {
    Charge(u64),
    Commit(Range<usize>),
    Block(&'a [AtomicU8]),
}

impl Request<'_> {
    pub fn bytes(&self) -> u64 {
        match self {
            Self::Charge(bytes) => *bytes,
            Self::Commit(addresses) => addresses.len() as u64,
            Self::Block(block) => block.len() as u64,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Container {
    pub reserve: u64,
    /// The budget that the ledger last lent it.
    pub loan: u64,
    /// Its last charge and budget together, or 0 if it was refused or has not asked yet.
    pub last_grant: u64,
    /// What was granted since the last collection, while the reserve was halved.
    pub granted_to_handler: u64,
}

impl Container {
    pub fn new() -> Self {
        Self { reserve: RESERVE, loan: 0, last_grant: 0, granted_to_handler: 0 }
    }

    pub fn copy(&self) -> Self {
        Self { loan: 0, ..*self }
    }

    /// The next budget, if there is room for the request. One with an address leaves the `budget` as it is.
    pub fn admit(
        &mut self,
        request: &Request,
        budget: u64,
        afresh: bool,
        process @ Process(ledger, kernel): Process,
    ) -> Option<u64> {
        let bytes = request.bytes();
        let claim = Claim { bytes, budget: 0, reserve: self.reserve, must_measure: afresh };
        let promise = |pages, write| {
            ledger.settle(0, kernel);
            ledger.promise(pages, &claim, write, kernel).then_some((budget, bytes))
        };
        let granted = match request {
            Request::Charge(_) => self.charge(claim, process).map(|it| (it, self.last_grant)),
            Request::Commit(addresses) => promise(pages_around(addresses.clone()), None),
            Request::Block(block) => {
                let Range { start, end } = block.as_ptr_range();
                promise(pages_within(start.addr()..end.addr()), Some(&|pages| write(block, pages)))
            }
        };
        let (budget, bytes) = granted?;
        // With less, the full reserve could leave a running handler less room than the halved one gave.
        if ledger.last_room() >= RESERVE + HANDLER_ROOM {
            (self.reserve, self.granted_to_handler) = (RESERVE, 0);
        }
        if self.reserve < RESERVE {
            self.granted_to_handler = self.granted_to_handler.saturating_add(bytes);
        }
        Some(budget)
    }

    fn charge(&mut self, claim: Claim, process @ Process(ledger, kernel): Process) -> Option<u64> {
        self.settle(process);
        let last_grant = core::mem::take(&mut self.last_grant);
        // A budget grows with use, so that a guard which does little holds little.
        let budget = last_grant.saturating_add(claim.bytes).saturating_mul(2);
        self.loan = ledger.charge(&Claim { budget, ..claim }, last_grant == 0, kernel)?;
        self.last_grant = claim.bytes.saturating_add(self.loan);
        Some(self.loan)
    }

    pub fn settle(&mut self, Process(ledger, kernel): Process) {
        ledger.settle(core::mem::take(&mut self.loan), kernel);
    }

    /// A VM that got more than the handler's room out of the halved reserve is reusing memory that
    /// it has freed. Until it returns that, the reserve stays halved and the next handler has no room.
    pub fn take_need_to_collect(&mut self) -> bool {
        let is_due = self.granted_to_handler > HANDLER_ROOM;
        if is_due {
            self.granted_to_handler = 0;
        }
        is_due
    }

    /// Never less than half, or a program could catch its way to being killed.
    pub fn make_room_for_handler(&mut self) {
        self.reserve = RESERVE - HANDLER_ROOM;
    }
}

/// Writes a 0 over the first byte of each of these pages of the block, if it is 0. If it is not, the
/// page has been written before.
fn write(block: &[AtomicU8], pages: Range<usize>) {
    let addresses = pages.step_by(own_memory::page_size());
    for byte in addresses.filter_map(|address| block.get(address - block.as_ptr().addr())) {
        let _ = byte.compare_exchange(0, 0, Relaxed, Relaxed);
    }
}
