//! Container mode: what one guard keeps for itself, and how it asks the process's ledger.

use super::mark::Mark;
use crate::base::atomic::{AtomicU64, Ordering::Relaxed};
use crate::ledger::rule::{Floor, RESERVE};
use crate::ledger::{Kernel, Ledger, Request};

/// A budget cannot be taken back from a guard, so all budgets together are kept within a quarter of
/// the reserve.
pub const POOL: u64 = RESERVE / 4;
/// Any guard may have this budget, even when the pool is empty. For 1,024 guards it adds up to a
/// second pool.
pub const PETTY: u64 = POOL / 1024;

/// What all guards of a process share.
pub struct Process<K> {
    pub ledger: Ledger<K>,
    /// The sum of all budgets, not counting the first [`PETTY`] bytes of each.
    lent: AtomicU64,
}

impl<K: Kernel> Process<K> {
    pub const fn new(kernel: K) -> Self {
        Self { ledger: Ledger::new(kernel), lent: AtomicU64::new(0) }
    }

    /// Sets aside a budget: at most half of what the pool has left, so that others get some too.
    fn lend(&self, wanted: u64) -> u64 {
        let loan = |lent| from_pool(wanted).min(POOL.saturating_sub(lent) / 2);
        let (Ok(lent) | Err(lent)) =
            self.lent.fetch_update(Relaxed, Relaxed, |lent| Some(lent + loan(lent)));
        wanted.min(PETTY + loan(lent))
    }

    fn repay(&self, loan: u64) {
        let repaid = |lent: u64| (loan > 0).then(|| lent.saturating_sub(loan));
        let _ = self.lent.fetch_update(Relaxed, Relaxed, repaid);
    }
}

fn from_pool(budget: u64) -> u64 {
    budget.saturating_sub(PETTY)
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Container {
    pub floor: Floor,
    /// The budget that it was last lent.
    pub loan: u64,
    /// Its last charge and budget together, or 0 if it was refused or has not asked yet.
    pub last_grant: u64,
    pub mark: Mark,
}

impl Container {
    pub fn copy(&self) -> Self {
        Self { loan: 0, ..*self }
    }

    /// The next budget, if there is room for the request. A request with an address leaves `budget`
    /// unchanged.
    pub fn admit(
        &mut self,
        request: Request,
        budget: u64,
        process: &Process<impl Kernel>,
    ) -> Option<u64> {
        let request = Request { floor: self.floor.bytes(), ..request };
        let (budget, granted) = match request.address {
            Some(_) => process.ledger.check(&request).ok().map(|_| (budget, request.bytes))?,
            None => (self.charge(request, process)?, self.last_grant),
        };
        let (room, was_refused) = (process.ledger.last_room(), self.floor.halvings > 0);
        self.floor = self.floor.after_check(granted, room);
        self.mark.after_check(self.floor.spare(room), was_refused);
        Some(budget)
    }

    fn charge(&mut self, request: Request, process: &Process<impl Kernel>) -> Option<u64> {
        self.settle(process);
        // A budget grows with use, so that a guard which does little holds little.
        let wanted = core::mem::take(&mut self.last_grant).saturating_add(request.bytes);
        let budget = process.lend(wanted.saturating_mul(2));
        let granted = process.ledger.check(&Request { budget, ..request }).ok();
        process.repay(from_pool(budget) - from_pool(granted.unwrap_or(0)));
        self.loan = granted?;
        self.last_grant = request.bytes.saturating_add(self.loan);
        granted
    }

    pub fn settle(&mut self, process: &Process<impl Kernel>) {
        process.repay(from_pool(core::mem::take(&mut self.loan)));
    }

    /// Lowers the floor to half of the reserve, and never further. Otherwise a program that keeps
    /// catching the error would be killed.
    pub fn allow_for_handler(&mut self) {
        self.floor.halvings = 1;
        self.mark = Mark::REFUSED;
    }
}
