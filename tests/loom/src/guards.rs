//! The heap guards' account.

#[path = "../../../src/heap_guard/account/mod.rs"]
mod account;

use crate::atomic::{self, AtomicU64, Ordering::SeqCst};
use account::{Account, Claim, Occasion, PAGE, Process, Threads};
use loom::thread::spawn;
use std::ops::Range;

/// Too little to queue. The queue only delays, and its naps would be too many steps for loom.
const REQUEST: u64 = 6 * PAGE;
const ROOM: u64 = 10 * PAGE;

pub enum Headroom {
    Exactly(u64),
    AtMost(u64),
}

/// A process that may touch `ROOM`. It holds what it has touched.
struct Cgroup(&'static AtomicU64);

impl Threads for Cgroup {
    fn millis(&self) -> u64 {
        0
    }

    fn sleep(&mut self, _: u64) {}

    fn thread(&self) -> u32 {
        1
    }

    fn has_thread(&self, _: u32) -> bool {
        true
    }
}

impl Process for Cgroup {
    fn headroom(&mut self) -> Headroom {
        Headroom::Exactly(ROOM - self.0.load(SeqCst))
    }

    fn make_room(&mut self, _: u64) -> bool {
        false
    }

    fn resident(&self) -> Option<u64> {
        Some(PAGE + self.0.load(SeqCst))
    }

    fn peak_resident(&self) -> Option<u64> {
        None
    }

    fn untouched(&self, addresses: Range<u64>) -> (u64, Range<u64>) {
        (addresses.end - addresses.start, addresses)
    }
}

fn is_granted(account: &Account, touched: &'static AtomicU64, owner: u64, bytes: u64) -> bool {
    let claim =
        Claim { owner, bytes, wanted_budget: 0, reserve: 0, occasion: Occasion::MustMeasure };
    account.grant(&claim, &mut Cgroup(touched)).is_some()
}

/// Has `first` take `REQUEST` while another guard asks for as much. Only one may get it.
fn race(account: &'static Account, touched: &'static AtomicU64, first: fn() -> bool) {
    // Uses each atomic once.
    (1..=2).for_each(|owner| assert!(is_granted(account, touched, owner, PAGE)));
    account.commit_unasked(PAGE..2 * PAGE);
    account.uncommit(PAGE..2 * PAGE);
    (1..=2).for_each(|owner| account.settle(owner));

    let first = spawn(first);
    let second = is_granted(account, touched, 2, REQUEST);
    let first = first.join().unwrap();
    assert!(!(first && second));
    assert_eq!(is_granted(account, touched, 3, REQUEST), !first && !second);
}

#[test]
fn room_that_is_being_touched_is_not_granted_twice() {
    static ACCOUNT: Account = Account::new();
    static TOUCHED: AtomicU64 = AtomicU64::new(0);
    crate::check_with_preemptions(2, || {
        race(&ACCOUNT, &TOUCHED, || {
            is_granted(&ACCOUNT, &TOUCHED, 1, REQUEST) && {
                TOUCHED.store(REQUEST, SeqCst);
                ACCOUNT.settle(1);
                true
            }
        });
    });
}

#[test]
fn room_that_is_being_committed_is_not_granted_twice() {
    static ACCOUNT: Account = Account::new();
    static TOUCHED: AtomicU64 = AtomicU64::new(0);
    crate::check_with_preemptions(2, || {
        race(&ACCOUNT, &TOUCHED, || {
            is_granted(&ACCOUNT, &TOUCHED, 1, REQUEST) && {
                ACCOUNT.commit(1, PAGE..PAGE + REQUEST, &Cgroup(&TOUCHED));
                true
            }
        });
    });
}
