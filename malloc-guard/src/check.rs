//! The slow path: asks the ledger, and does what the policy says.

use crate::credit::{LARGE, LEDGER, MOST_CREDIT, Thread};
use crate::policy::{Ask, Check, Finding, Kind, MODEST, Plan, Record, Standing};
use crate::sys::{self, allocator, message};
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
use oslimits::internal::KeepErrno;
use oslimits::ledger::rule::{BATCH, RESERVE, SHARE, STEP};
use oslimits::ledger::{Request, Shortage};

/// With less room than this a thread is watched. It is above the reserve, so watching starts before refusals.
const NEAR: i64 = 2 * RESERVE as i64;

/// What the process has taken before it first looks for a limit. Most commands end before they have
/// taken a [`BATCH`], and so cost nothing and still run when memory is full.
static TAKEN_AT_START: AtomicU64 = AtomicU64::new(0);
/// The fields of a [`Record`]. An update that another thread overwrites costs one more refusal.
static RECORD: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];

/// One call of the program's.
#[derive(Clone, Copy)]
pub struct Call {
    pub kind: Kind,
    /// What it asks for.
    pub bytes: usize,
    /// What it takes from a watched thread's credit: the size that the allocator gave the block, if known.
    pub cost: usize,
    /// Where the memory is, if it has been found already. Its written pages then need no room.
    pub address: Option<usize>,
}

impl Call {
    fn is_large_block(&self) -> bool {
        self.kind == Kind::Block && self.bytes >= LARGE
    }
}

/// Whether a call may go ahead that [`Thread::pays_unwatched`] has not paid for.
#[inline(never)]
pub fn admits(call: Call) -> bool {
    let (thread, call) = (Thread::current(), &call);
    if !thread.is_watched() {
        return check(thread, call, None);
    }
    let mut standing = thread.standing.get();
    let plan = standing.plan(Ask { kind: call.kind, bytes: call.bytes as u64 });
    thread.standing.set(standing);
    let is_paid = || match call.is_large_block() {
        true => !thread.is_in_debt() && thread.pays_for_large(call.bytes),
        false => thread.pays_exactly(call.cost, true),
    };
    match plan.check {
        Check::Never => thread.pays_exactly(call.cost, false),
        Check::WithoutCredit if is_paid() => true,
        Check::IfReadingIsOld if is_still_refused(&plan) => false,
        Check::WithoutCredit | Check::IfReadingIsOld | Check::Always => {
            check(thread, call, Some(plan))
        }
    }
}

fn is_still_refused(plan: &Plan) -> bool {
    LEDGER.last_room().saturating_sub_unsigned(plan.bytes) < plan.floor().cast_signed()
        && LEDGER.fresh_stamp().is_some()
}

/// `plan` is `None` for a thread that is not watched.
#[cold]
#[inline(never)]
fn check(thread: &Thread, call: &Call, plan: Option<Plan>) -> bool {
    let (_errno, ask) = (KeepErrno::save(), Ask { kind: call.kind, bytes: call.bytes as u64 });
    if !sys::is_on() || is_paid_by_start(ask.bytes) {
        thread.renew_quick();
        return true;
    }
    let mut standing = thread.standing.get();
    let has_grown = plan.is_some() || call.is_large_block() || ask.bytes >= BATCH;
    let plan = plan.unwrap_or_else(|| standing.plan(ask));
    let outcome = ask_ledger(call, plan, &mut standing);

    let room = outcome.map_or_else(|shortage| shortage.room(), |_| LEDGER.last_room());
    let before = load_record();
    let mut record = before;
    let finding = Finding { room, shortage: outcome.err(), has_grown };
    let is_admitted = standing.admits(&mut record, ask, plan, finding);
    store_record(&record, &before);
    let is_given_way = is_admitted && outcome.is_err() && has_grown;
    let credit = match thread.is_watched() {
        // After giving way, checks only serve to notice freed memory, so they can be rare.
        _ if is_given_way => MODEST.cast_signed(),
        true => STEP.cast_signed(),
        // Until now its frees were not credited, so it gets the most, in case it only reuses that memory.
        false => MOST_CREDIT,
    };
    if is_admitted {
        standing.floor = standing.floor.after_check(ask.bytes.saturating_add_signed(credit), room);
    }
    thread.standing.set(standing);
    if room >= NEAR {
        thread.relax(outcome.unwrap_or(0));
    } else if is_admitted || plan.check != Check::IfReadingIsOld {
        // A repeated refusal brings no new credit, or a thread that grows slowly would never use it up.
        thread.watch(credit);
    }
    if let Some(shortage) = outcome.err().filter(|_| !is_admitted) {
        message::explain_first_refusal(ask.bytes, &shortage);
    }
    is_admitted
}

/// Returns the part of the process's allowance that the thread may use until its next check.
fn ask_ledger(call: &Call, plan: Plan, standing: &mut Standing) -> Result<u64, Shortage> {
    let (bytes, floor) = (plan.bytes, plan.floor());
    let address = call.address.filter(|_| call.kind == Kind::Mapping || call.is_large_block());
    let request = Request {
        // A small request stands for the step that the thread may take next.
        bytes: if address.is_some() { bytes } else { bytes.max(STEP) },
        address,
        is_commit: address.is_some() && call.kind == Kind::Mapping,
        budget: LEDGER.last_allowance() / SHARE,
        floor,
        afresh: false,
    };
    let mut outcome = LEDGER.check(&request);
    if outcome.is_err_and(|it| it.promised > 0) && allocator::may_free_unseen() {
        LEDGER.blocks.write_off();
        outcome = LEDGER.check(&request);
    }
    // Trimming takes the allocator's locks. A mapping may be made under those locks, or in a signal handler.
    if call.kind == Kind::Mapping {
        return outcome;
    }
    let (record, room) = (load_record(), LEDGER.last_room());
    let may_help = outcome.is_err_and(|it| !it.is_hopeless) && !plan.is_given_way(&record);
    // The allocator may keep what was freed, and so hide that the process has recovered.
    let with_released = room.saturating_add_unsigned(Thread::current().released());
    let may_show_recovery = record.would_recover(with_released) && !record.would_recover(room);
    let is_due = standing.floor.take_need_to_collect() || may_help || may_show_recovery;
    if is_due && allocator::return_freed_memory() {
        return LEDGER.check(&Request { afresh: true, ..request });
    }
    outcome
}

fn is_paid_by_start(bytes: u64) -> bool {
    let take = |taken: u64| (taken <= BATCH).then(|| taken.saturating_add(bytes.max(STEP)));
    TAKEN_AT_START
        .fetch_update(Relaxed, Relaxed, take)
        .is_ok_and(|taken| take(taken) <= Some(BATCH))
}

fn load_record() -> Record {
    let [refusals, recovered_at, largest] = RECORD.each_ref().map(|field| field.load(Relaxed));
    Record { refusals, recovered_at, largest }
}

/// Most checks change nothing, and need not write to what all threads share.
fn store_record(record: &Record, before: &Record) {
    let fields = |it: &Record| [it.refusals, it.recovered_at, it.largest];
    for ((field, new), old) in RECORD.iter().zip(fields(record)).zip(fields(before)) {
        if new != old {
            field.store(new, Relaxed);
        }
    }
}
