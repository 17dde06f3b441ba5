//! Container mode: the process may not come too near the point at which the kernel kills it.

use super::Vm;
use super::account::{Account, Claim, Occasion};
use super::process::ThisProcess;
use core::ops::Range;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

const RESERVE: u64 = 8 << 20;
/// The part of the reserve that a handler may use.
const HANDLER_ROOM: u64 = RESERVE / 2;
/// With less, the full reserve could leave a running handler less room than the halved one gave.
const RECOVERED: u64 = RESERVE + HANDLER_ROOM;
/// A budget starts small and grows with use, so that a guard which does little holds little.
const FIRST_BUDGET: u64 = 256;
const BUDGET_GROWTH: u64 = 4;

static ACCOUNT: Account = Account::new();

#[derive(Debug, Eq)]
pub struct Container {
    /// Its name in the account.
    pub owner: u64,
    pub reserve: u64,
    /// Its last request and budget together, or 0 if it was refused or has not asked yet.
    pub last_grant: u64,
    /// What was granted since the last collection, while the reserve was halved.
    pub lent: u64,
}

/// Odd, and so never the address of a C guard.
pub fn new_owner() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    COUNT.fetch_add(2, Relaxed) | 1
}

impl Container {
    pub fn new() -> Self {
        Self { owner: new_owner(), reserve: RESERVE, last_grant: 0, lent: 0 }
    }

    pub fn copy(&self) -> Self {
        Self { owner: new_owner(), ..*self }
    }

    /// The next budget, if there is room for `bytes`.
    pub fn admit(&mut self, bytes: u64, occasion: Occasion, vm: &mut dyn Vm) -> Option<u64> {
        let last_grant = core::mem::take(&mut self.last_grant);
        let use_so_far = last_grant.saturating_add(bytes);
        let is_new = last_grant == 0 && occasion == Occasion::BudgetSpent;
        let claim = Claim {
            owner: self.owner,
            bytes,
            wanted_budget: use_so_far.saturating_mul(BUDGET_GROWTH).max(FIRST_BUDGET),
            reserve: self.reserve,
            occasion: if is_new { Occasion::MustMeasure } else { occasion },
        };
        let (budget, room) = ACCOUNT.grant(&claim, &mut ThisProcess::new(Some(vm)))?;
        self.last_grant = bytes + budget;
        if room >= RECOVERED {
            (self.reserve, self.lent) = (RESERVE, 0);
        }
        if self.reserve < RESERVE {
            self.lent = self.lent.saturating_add(self.last_grant);
        }
        Some(budget)
    }

    pub fn commit(&self, addresses: Range<u64>) {
        ACCOUNT.commit(self.owner, addresses, &ThisProcess::new(None));
    }

    pub fn release(&self) {
        ACCOUNT.settle(self.owner);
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

/// Whatever their names.
impl PartialEq for Container {
    fn eq(&self, other: &Self) -> bool {
        (self.reserve, self.last_grant, self.lent) == (other.reserve, other.last_grant, other.lent)
    }
}

pub fn commit_unasked(addresses: Range<u64>) {
    ACCOUNT.commit_unasked(addresses);
}

pub fn uncommit(addresses: Range<u64>) {
    ACCOUNT.uncommit(addresses);
}

pub fn room() -> i64 {
    let mut process = ThisProcess::new(None);
    let room = ACCOUNT.room(&mut process);
    room.saturating_add_unsigned(process.likely_slab).saturating_sub_unsigned(RESERVE)
}
