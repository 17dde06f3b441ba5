//! The process's one account of what its guards were granted and may not have touched.
//!
//! `granted` only grows. A measurement reads it, then what is promised and untouched, and then the
//! headroom, and so finds a ceiling that `granted` may reach. A grant is written down before it is
//! added to `granted`, so each is in one of the first two readings or counts against the ceiling.
//! A ceiling therefore stays safe however late it is published, and nobody needs a lock.
//!
//! A guard can vanish without a word, so the account never follows a pointer to one, and cannot
//! take a budget back. That is why all budgets together are small.

mod commits;
mod queue;
mod requests;
mod slots;

use super::Headroom;
use super::atomic::{self, AtomicU64, Ordering::SeqCst};
use commits::Commits;
use core::ops::Range;
use queue::Queue;
use requests::{Pending, Requests};
use slots::Slots;

/// The unit of the tables, which divides every system's page size.
pub const PAGE: u64 = 4096;
/// All budgets together. Other processes cannot see them, so the reserve must cover them.
pub const POOL: u64 = 2 << 20;
/// A budget or a request up to this is not written down, and is left to the reserve.
pub const PETTY: u64 = 2 << 10;
/// Up to this size, the reserve covers an allocation for each of many threads.
const LARGE: u64 = 32 << 10;
/// For this long, a measurement is good for a 32nd of the spare room that it found.
pub const FRESH_MILLIS: u64 = 20;
/// After that it is good for at most a 256th, or what that is brought to by these bounds.
const STALE_STEP: Range<u64> = 1 << 20..4 << 20;
const LEAST_STEP: u64 = 256 << 10;
/// How often to measure when other threads keep taking the room first.
const ATTEMPTS: usize = 16;

/// What waiting for other threads takes.
pub trait Threads {
    fn millis(&self) -> u64;
    fn sleep(&mut self, millis: u64);
    /// The calling thread's id.
    fn thread(&self) -> u32;
    fn has_thread(&self, id: u32) -> bool;
}

/// What the account asks about the process.
pub trait Process: Threads {
    fn headroom(&mut self) -> Headroom;
    /// Tries to raise the last headroom by `shortfall`. Tells whether to measure again.
    fn make_room(&mut self, shortfall: u64) -> bool;
    /// The anonymous memory that is resident now.
    fn resident(&self) -> Option<u64>;
    /// The most that has ever been resident. It can be had without a descriptor.
    fn peak_resident(&self) -> Option<u64>;
    /// How many bytes of these pages are not resident, and the least range that holds those.
    fn untouched(&self, addresses: Range<u64>) -> (u64, Range<u64>);
}

/// What a guard asks for.
#[derive(Clone, Copy)]
pub struct Claim {
    /// Not 0, and no other live guard's.
    pub owner: u64,
    /// The allocation that is about to be made.
    pub bytes: u64,
    pub wanted_budget: u64,
    /// What must be left afterwards.
    pub reserve: u64,
    pub occasion: Occasion,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// A recent measurement will do.
    BudgetSpent,
    MustMeasure,
    /// The VM has just collected, so what it charged earlier may be gone.
    Collected,
}

/// How hard to look for promises that have been kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    Quick,
    /// A system call for each thread and range, which is worth it only before a refusal.
    Thorough,
}

/// A number that wraps round, or none as yet. It starts as zeros, so that the account takes no
/// space in the library's file.
struct Mark(AtomicU64);

impl Mark {
    const fn none() -> Self {
        Self(AtomicU64::new(0))
    }

    fn get(&self) -> Option<u64> {
        Some(self.0.load(SeqCst)).filter(|&value| value != 0)
    }

    fn set(&self, value: u64) {
        self.0.store(if value == 0 { u64::MAX } else { value }, SeqCst);
    }
}

/// How far `mark` is above `position`, when both wrap round.
fn above(mark: u64, position: u64) -> i64 {
    mark.wrapping_sub(position).cast_signed()
}

fn at_least_0(bytes: i64) -> u64 {
    bytes.try_into().unwrap_or(0)
}

/// Small enough to add and subtract.
fn signed(bytes: u64) -> i64 {
    bytes.min(1 << 61).cast_signed()
}

/// The room that a claim needs, with its page tables, which take a 512th.
fn needed(claim: &Claim) -> u64 {
    let page_tables = (claim.bytes / (512 << 20)) << 20;
    claim.bytes.saturating_add(page_tables + claim.reserve)
}

fn spare(room: i64, claim: &Claim) -> Option<u64> {
    at_least_0(room).checked_sub(needed(claim))
}

pub struct Account {
    granted: AtomicU64,
    ceiling: Mark,
    granted_when_measured: AtomicU64,
    millis_when_measured: AtomicU64,
    /// Resident plus untouched minus granted. Granting and touching leave it as it is.
    balance: Mark,
    /// Resident plus headroom, when both were last known.
    most_resident: Mark,
    budgets: Slots<256>,
    requests: Requests,
    commits: Commits,
    queue: Queue,
}

impl Account {
    pub const fn new() -> Self {
        Self {
            granted: AtomicU64::new(0),
            ceiling: Mark::none(),
            granted_when_measured: AtomicU64::new(0),
            millis_when_measured: AtomicU64::new(0),
            balance: Mark::none(),
            most_resident: Mark::none(),
            budgets: Slots::empty(),
            requests: Requests::empty(),
            commits: Commits::empty(),
            queue: Queue::empty(),
        }
    }

    /// Takes it that a guard has touched or given up all that it was granted.
    pub fn settle(&self, owner: u64) {
        self.budgets.remove(owner);
        self.requests.end_all(owner);
    }

    fn settle_this_thread(&self, owner: u64, process: &dyn Process) {
        self.budgets.remove(owner);
        self.requests.end_this_threads(owner, process);
    }

    /// Settles the last grant. If there is room for the claim, returns its next budget
    /// and the room that there was.
    pub fn grant(&self, claim: &Claim, process: &mut dyn Process) -> Option<(u64, u64)> {
        self.settle_this_thread(claim.owner, process);
        let mut place = self.queue.join(claim, process);
        let mut wait = |process: &mut dyn Process| {
            let spare = || self.last_spare(claim).unwrap_or(0);
            place.as_mut().is_some_and(|place| place.wait(&self.requests, &spare, process))
        };
        wait(process);
        let (mut recent, mut attempts) = (self.recent_ceiling(claim, process), 0);
        while attempts < ATTEMPTS {
            let ceiling = recent.take().or_else(|| self.ceiling_with_room(claim, process))?;
            // There may be less room than was thought.
            if wait(process) {
                continue;
            }
            if let Some(grant) = self.take(claim, ceiling, process) {
                return Some(grant);
            }
            attempts += 1;
        }
        None
    }

    /// Turns the guard's last request into a promise that lasts until the pages are touched.
    pub fn commit(&self, owner: u64, addresses: Range<u64>, process: &dyn Process) {
        if self.commits.add(addresses) {
            self.requests.end_this_threads(owner, process);
        }
    }

    /// Makes that promise whether there is room or not.
    pub fn commit_unasked(&self, addresses: Range<u64>) {
        let bytes = addresses.end.saturating_sub(addresses.start);
        if self.commits.add(addresses) {
            self.granted.fetch_add(bytes, SeqCst);
        }
    }

    pub fn uncommit(&self, addresses: Range<u64>) {
        self.commits.remove(addresses);
    }

    /// The headroom less all that is promised.
    pub fn room(&self, process: &mut dyn Process) -> i64 {
        self.measure(Effort::Thorough, Occasion::MustMeasure, process).1
    }

    /// The last ceiling, unless other processes have had much chance to grow since.
    fn recent_ceiling(&self, claim: &Claim, process: &dyn Process) -> Option<u64> {
        let ceiling = self.ceiling.get().filter(|_| claim.occasion == Occasion::BudgetSpent)?;
        let then = self.granted_when_measured.load(SeqCst);
        let spare = spare(above(ceiling, then), claim)?;
        let age = process.millis().abs_diff(self.millis_when_measured.load(SeqCst));
        let stale_step = (spare / 256).clamp(STALE_STEP.start, STALE_STEP.end);
        let step = if age < FRESH_MILLIS { spare / 32 } else { stale_step.min(spare / 32) };
        let since = self.granted.load(SeqCst).wrapping_sub(then);
        (since.saturating_add(claim.bytes) <= step.max(LEAST_STEP)).then_some(ceiling)
    }

    /// A new ceiling, if it leaves room for the claim.
    fn ceiling_with_room(&self, claim: &Claim, process: &mut dyn Process) -> Option<u64> {
        let is_any_in_doubt = self.requests.total(process) + self.commits.total() > 0;
        let mut effort = Effort::Quick;
        for _ in 0..ATTEMPTS {
            let (granted, room) = self.measure(effort, claim.occasion, process);
            if spare(room, claim).is_some() {
                return Some(granted.wrapping_add_signed(room));
            }
            let is_certain = effort == Effort::Thorough || !is_any_in_doubt;
            if is_certain && !process.make_room(at_least_0(signed(needed(claim)) - room)) {
                break;
            }
            effort = Effort::Thorough;
        }
        None
    }

    fn last_spare(&self, claim: &Claim) -> Option<u64> {
        spare(above(self.ceiling.get()?, self.granted.load(SeqCst)), claim)
    }

    fn take(&self, claim: &Claim, ceiling: u64, process: &dyn Process) -> Option<(u64, u64)> {
        let mut granted = self.granted.load(SeqCst);
        let mut budget = self.budget(claim, spare(above(ceiling, granted), claim)?);
        if budget > PETTY && self.budgets.insert(claim.owner, budget).is_none() {
            budget = PETTY;
        }
        let request = (claim.bytes > PETTY)
            .then(|| self.requests.add(claim.owner, claim.bytes, process))
            .flatten();
        while spare(above(ceiling, granted), claim).is_some_and(|it| budget <= it.max(PETTY)) {
            let after = granted.wrapping_add(claim.bytes + budget);
            match self.granted.compare_exchange(granted, after, SeqCst, SeqCst) {
                Ok(_) => {
                    request.into_iter().for_each(Pending::grant);
                    return Some((budget, at_least_0(above(ceiling, granted))));
                }
                Err(newer) => granted = newer,
            }
        }
        self.settle_this_thread(claim.owner, process);
        None
    }

    fn budget(&self, claim: &Claim, spare: u64) -> u64 {
        let share = (POOL.saturating_sub(self.all_budgets()) / 4).min(spare / 32);
        let share = share.min(claim.wanted_budget);
        if claim.bytes > LARGE {
            // The next one must be written down too, as it may be another thread's.
            return share.clamp(PETTY, LARGE).min(claim.wanted_budget);
        }
        // Whole allocations of this size, as the inline charge throws away what is left over.
        (share - share % claim.bytes.max(1)).max(PETTY).min(claim.wanted_budget)
    }

    fn all_budgets(&self) -> u64 {
        self.budgets.iter().map(|(_, bytes)| bytes).sum()
    }

    /// Publishes a new ceiling. Returns `granted` as it was at the start, and the room above that.
    fn measure(&self, effort: Effort, occasion: Occasion, process: &mut dyn Process) -> (u64, i64) {
        let (granted, millis) = (self.granted.load(SeqCst), process.millis());
        let (promised, resident) = self.promised(granted, effort, process);
        let room = match process.headroom() {
            Headroom::Exactly(bytes) => {
                if let Some(resident) = resident {
                    self.most_resident.set(resident.saturating_add(bytes));
                    self.queue.note_share(resident.saturating_add(bytes), millis);
                }
                signed(bytes) - promised
            }
            Headroom::AtMost(bound) => {
                let countdown = self.ceiling.get().map(|ceiling| above(ceiling, granted));
                let by_peak = (countdown.is_none() || occasion == Occasion::Collected)
                    .then(|| Some(signed(self.headroom_by_peak(bound, process)?) - promised))
                    .flatten();
                countdown.max(by_peak).unwrap_or(i64::MAX).min(signed(bound) - promised)
            }
        };
        self.ceiling.set(granted.wrapping_add_signed(room));
        self.granted_when_measured.store(granted, SeqCst);
        self.millis_when_measured.store(millis, SeqCst);
        (granted, room)
    }

    /// Counting down takes garbage for growth, and would in the end refuse a heap of any size.
    /// But the process cannot have grown past its own peak.
    fn headroom_by_peak(&self, bound: u64, process: &dyn Process) -> Option<u64> {
        self.most_resident.get().unwrap_or(bound).checked_sub(process.peak_resident()?)
    }

    /// All that was granted and may be untouched, and the resident size just after.
    fn promised(&self, granted: u64, effort: Effort, process: &dyn Process) -> (i64, Option<u64>) {
        if effort == Effort::Thorough {
            self.requests.end_those_of_dead_threads(process);
        }
        // A request turns into a commit, so requests are read first.
        let (budgets, mut requests) = (self.all_budgets(), self.requests.total(process));
        let commits = match effort {
            Effort::Quick => self.commits.total(),
            Effort::Thorough => self.commits.untouched(process),
        };
        let resident = process.resident();
        if let Some(resident) = resident {
            let mut untouched = budgets + requests + commits;
            if let Some(balance) = self.balance.get() {
                let now = || self.granted.load(SeqCst);
                let most = || at_least_0(above(balance.wrapping_add(now()), resident));
                untouched = untouched.min(most());
                if most() < requests {
                    requests = most();
                    self.requests.cut(&most);
                }
            }
            self.balance.set((resident + untouched).wrapping_sub(granted));
        }
        (signed(budgets + requests + commits), resident)
    }
}
