//! The guards' ledger, from its own source, on a kernel with a limit of 100 MiB.

#[path = "../../../../src/ledger/account.rs"]
mod account;
#[path = "../../../../src/ledger/blocks.rs"]
mod blocks;
#[path = "../../../../src/ledger/commits.rs"]
mod commits;
#[path = "../../../../src/ledger/kernel.rs"]
mod kernel;
#[path = "../../../../src/ledger/rule.rs"]
mod rule;
#[path = "../../../../src/ledger/slot.rs"]
mod slot;

use crate::atomic::{AtomicU64, Ordering::Relaxed};
use crate::limits::headroom::Left;
use crate::{atomic, check};
use account::Request;
use kernel::{Kernel, Pages, Reading};
use loom::thread::spawn;
use std::ops::Range;

const MIB: usize = 1 << 20;

/// How many bytes are written. They are those of the block at 1 MiB.
static WRITTEN: AtomicU64 = AtomicU64::new(0);

struct Model;

impl Kernel for Model {
    fn read(&self) -> Option<Reading> {
        let (limit, used) = (100 << 20, WRITTEN.load(Relaxed));
        Some(Reading { left: Left { bytes: limit - used, limit, used }, faults: None })
    }

    fn faults(&self) -> Option<u64> {
        None
    }

    fn with_pages(&self, count: &mut dyn FnMut(&mut dyn Pages)) {
        count(&mut Self);
    }

    fn millis(&self) -> u64 {
        0
    }
}

impl Pages for Model {
    fn most_written(&self) -> Option<u64> {
        Some(WRITTEN.load(Relaxed))
    }

    fn count_unwritten(&mut self, addresses: Range<usize>) -> [u64; 2] {
        let written = if addresses.start == MIB { WRITTEN.load(Relaxed) } else { 0 };
        [addresses.len() as u64 - written; 2]
    }
}

/// With one row, so that all blocks compete for the same slots.
static LEDGER: account::Ledger<Model, 1, 3> = account::Ledger::new(Model);

/// Runs the two at once after `prepare`, and passes their results to `verify`.
fn race<T: 'static>(
    preemptions: usize,
    prepare: fn(),
    [first, second]: [fn() -> T; 2],
    verify: fn([T; 2]),
) {
    check(preemptions, move || {
        atomic::use_all_in(&LEDGER);
        WRITTEN.store(0, Relaxed);
        prepare();
        let other = spawn(second);
        verify([first(), other.join().unwrap()]);
    });
}

/// For whole checks, which have too many loads to try old values too.
fn interleave(prepare: fn(), work: [fn() -> bool; 2], verify: fn([bool; 2])) {
    atomic::LOADS_ARE_CURRENT.set(true);
    race(2, prepare, work, verify);
}

/// As an allocator does with the block at `start` MiB.
fn allocate(start: usize, mebibytes: usize) -> bool {
    let (address, bytes) = (start * MIB, mebibytes * MIB);
    let request = Request {
        bytes: bytes as u64,
        address: Some(address),
        floor: rule::RESERVE,
        ..Request::default()
    };
    LEDGER.check(&request).map(|_| LEDGER.blocks.add(address, bytes, 0)).is_ok()
}

fn free(start: usize) -> bool {
    LEDGER.blocks.find(start * MIB).map(blocks::Tracked::remove);
    true
}

fn promised() -> usize {
    LEDGER.bound() as usize / MIB
}

#[test]
fn blocks_that_fit_together_are_both_admitted() {
    interleave(|| (), [|| allocate(100, 45), || allocate(200, 45)], |it| assert_eq!(it, [true; 2]));
}

#[test]
fn an_oversized_request_causes_no_other_refusal() {
    interleave(
        || (),
        [|| allocate(100, 90), || allocate(200, 500)],
        |it| assert_eq!(it, [true, false]),
    );
}

#[test]
fn of_two_blocks_that_fit_only_alone_at_least_one_is_admitted() {
    interleave(
        || (),
        [|| allocate(100, 60), || allocate(200, 60)],
        |it| assert_ne!(it, [false; 2]),
    );
}

#[test]
fn a_block_that_replaces_another_is_not_counted_beside_it() {
    let prepare = || {
        assert!(allocate(1, 50));
        WRITTEN.store(50 << 20, Relaxed);
    };
    let replace = || {
        free(1);
        WRITTEN.store(0, Relaxed);
        allocate(300, 50)
    };
    interleave(prepare, [replace, || allocate(200, 40)], |it| assert_eq!(it, [true; 2]));
}

#[test]
fn no_promise_outlives_its_block() {
    fn add_and_free(start: usize) -> bool {
        LEDGER.blocks.add(start * MIB, MIB, 0);
        free(start)
    }
    race(3, || (), [|| add_and_free(100), || add_and_free(200)], |_| assert_eq!(promised(), 0));
}

#[test]
fn no_promise_outlives_an_uncommit_that_races_with_a_split() {
    let prepare = || LEDGER.commits.add(100 * MIB..200 * MIB);
    let cuts = [
        || LEDGER.commits.remove(160 * MIB..170 * MIB),
        || LEDGER.commits.remove(170 * MIB..200 * MIB),
    ];
    race(3, prepare, cuts, |_| assert_eq!(promised(), 60));
}

#[test]
fn commits_that_race_are_both_kept() {
    let adds =
        [|| LEDGER.commits.add(100 * MIB..110 * MIB), || LEDGER.commits.add(200 * MIB..220 * MIB)];
    race(3, || (), adds, |_| assert_eq!(promised(), 30));
}
