//! The ledger on a model of the kernel. `tests/core/loom` has its threads.

use super::model::{MIB, Model};
use super::rule::{FRESH_MILLIS, HANDLER_RESERVE, RESERVE};
use super::*;
use proptest::prelude::*;
use std::collections::BTreeSet;
use std::ops::Range;

type Account = Box<Ledger<Model>>;

fn under(mebibytes: u64) -> Account {
    Box::new(Ledger::new(Model::new(mebibytes)))
}

fn charge(bytes: u64) -> Request {
    Request { bytes, floor: RESERVE, ..Request::default() }
}

fn pages(addresses: &Range<usize>) -> Request {
    Request { address: Some(addresses.start), ..charge(addresses.len() as u64) }
}

fn at(start: usize, mebibytes: usize) -> Range<usize> {
    start << 20..(start + mebibytes) << 20
}

fn add_block(ledger: &Account, block: &Range<usize>) -> bool {
    ledger.check(&pages(block)).map(|_| ledger.blocks.add(block.start, block.len(), 0)).is_ok()
}

/// Each charge makes the process grow by `growth`.
fn fill(ledger: &Account, bytes: u64, growth: u64) {
    while ledger.check(&charge(bytes)).is_ok() {
        ledger.kernel.grow(growth);
    }
}

#[test]
fn filling_stops_at_the_reserve_and_takes_few_readings() {
    let ledger = under(1024);
    fill(&ledger, 4096, 4096);
    let left = 1024 * MIB - ledger.kernel.size();
    assert!((RESERVE - rule::BATCH - 8192..RESERVE + 8192).contains(&left), "{left}");
    assert!(ledger.kernel.readings.get() < 150, "{:?}", ledger.kernel.readings);
}

#[test]
fn the_pace_follows_charges_that_each_take_a_huge_page() {
    let ledger = under(48);
    fill(&ledger, 1024, 2 * MIB);
    assert!((40 * MIB..=44 * MIB).contains(&ledger.kernel.size()), "{}", ledger.kernel.size());
}

#[test]
fn a_handlers_room_is_not_for_others() {
    let ledger = under(64);
    fill(&ledger, MIB, MIB);
    ledger.kernel.grow(MIB);
    assert!(ledger.check(&Request { floor: HANDLER_RESERVE, ..charge(MIB) }).is_ok());
    assert!(ledger.check(&charge(1)).is_err());
}

#[test]
fn a_program_that_reuses_its_pages_is_not_read_again_until_time_has_passed() {
    let ledger = under(256);
    let churn = || (0..1000).for_each(|_| assert!(ledger.check(&charge(MIB)).is_ok()));
    churn();
    assert_eq!(ledger.kernel.readings.get(), 1);
    ledger.kernel.millis.set(FRESH_MILLIS);
    churn();
    assert_eq!(ledger.kernel.readings.get(), 2);
}

#[test]
fn what_others_take_is_seen_by_the_next_reading_and_ends_the_allowance() {
    let ledger = under(256);
    ledger.measure_ahead();
    ledger.kernel.others.set(250 * MIB);
    assert!(ledger.check(&charge(MIB)).is_ok());
    assert_eq!(ledger.room(), 6 << 20);
    assert!(ledger.check(&charge(1)).is_err());
}

#[test]
fn a_refusal_rests_on_a_new_reading() {
    let ledger = under(64);
    ledger.kernel.others.set(60 * MIB);
    assert!(ledger.check(&charge(MIB)).is_err());
    ledger.kernel.others.set(0);
    assert!(ledger.check(&charge(MIB)).is_ok());
}

#[test]
fn a_block_counts_once_until_it_is_written_or_removed() {
    let (ledger, [first, second]) = (under(100), [at(100, 60), at(200, 60)]);
    assert!(add_block(&ledger, &first) && !add_block(&ledger, &second));
    ledger.kernel.write(at(100, 40));
    assert!(add_block(&ledger, &at(200, 30)));
    let shortage = ledger.check(&charge(5 * MIB)).unwrap_err();
    assert_eq!((shortage.left.used, shortage.promised), (40 * MIB, 50 * MIB));
    assert_eq!(ledger.blocks.find(first.start).map(Tracked::remove), Some(40 << 20));
    assert!(ledger.check(&charge(20 * MIB)).is_ok());
}

#[test]
fn a_block_that_is_written_during_a_check_counts_once() {
    for (mebibytes, fits) in [(60, false), (30, true)] {
        let ledger = under(100);
        assert!(add_block(&ledger, &at(100, 60)));
        ledger.kernel.write(at(100, 20));
        ledger.kernel.being_written.set(Some(at(120, 40)));
        assert_eq!(add_block(&ledger, &at(200, mebibytes)), fits);
    }
}

#[test]
fn the_room_is_not_overstated_while_a_block_is_written() {
    let ledger = under(100);
    assert!(add_block(&ledger, &at(100, 60)));
    ledger.kernel.being_written.set(Some(at(100, 60)));
    assert_eq!(ledger.room(), 40 << 20);
}

#[test]
fn pages_are_counted_only_when_their_bound_would_refuse_and_written_ones_only_once() {
    let ledger = under(100);
    assert!(add_block(&ledger, &at(100, 60)));
    ledger.kernel.write(at(100, 60));
    assert_eq!(ledger.kernel.pages_looked_at.get(), 0);
    for mebibytes in [20, 30, 40] {
        assert_eq!(ledger.check(&charge(mebibytes * MIB)).is_ok(), mebibytes < 40);
        assert_eq!(ledger.kernel.pages_looked_at.get(), 60 << 8);
    }
}

#[test]
fn a_request_that_cannot_fit_is_refused_without_a_look_at_its_pages() {
    let ledger = under(100);
    ledger.kernel.grow(50 * MIB);
    assert!(ledger.check(&pages(&at(1024, 64 << 10))).unwrap_err().is_hopeless);
    assert_eq!(ledger.kernel.pages_looked_at.get(), 0);
    assert!(!ledger.check(&pages(&at(1024, 60))).unwrap_err().is_hopeless);
}

#[test]
fn written_pages_need_no_room_and_as_a_commit_not_even_the_reserve() {
    let (ledger, block) = (under(100), at(100, 80));
    ledger.kernel.write(block.clone());
    assert!(ledger.check(&pages(&block)).is_ok());
    ledger.kernel.others.set(15 * MIB);
    let afresh = Request { afresh: true, ..pages(&block) };
    assert!(
        ledger.check(&afresh).is_err()
            && ledger.check(&Request { is_commit: true, ..afresh }).is_ok()
    );
}

#[test]
fn a_thousand_unwritten_blocks_are_all_counted_among_many_written_ones() {
    let ledger = under(1 << 20);
    let add = |index: usize, written| {
        ledger.blocks.add((1 << 40) + index * 1_003_520 + 16, 1 << 20, written)
    };
    (1000..20_000).for_each(|index| add(index, 1 << 20));
    (0..1000).for_each(|index| add(index, 0));
    assert_eq!(ledger.bound(), 1000 * MIB);
    ledger.blocks.write_off();
    assert_eq!(ledger.bound(), 0);
}

#[test]
fn commits_in_a_row_are_all_counted_when_the_table_is_full() {
    let ledger = under(1 << 20);
    (0..3000).for_each(|index| ledger.commits.add(at(100 + index, 1)));
    assert_eq!(ledger.bound(), 3000 * MIB);
}

#[test]
fn the_recent_room_reads_nothing_unless_it_is_old_or_may_be_far_off() {
    let ledger = under(100);
    assert!(add_block(&ledger, &at(100, 40)));
    ledger.kernel.write(at(100, 40));
    assert_eq!((ledger.recent_room() >> 20, ledger.kernel.readings.get()), (59, 1));
    // By its bound the block now counts twice.
    assert!(ledger.check(&Request { afresh: true, ..charge(0) }).is_ok());
    assert_eq!((ledger.last_room() >> 20, ledger.recent_room() >> 20), (19, 60));
    ledger.kernel.others.set(30 * MIB);
    ledger.kernel.millis.set(FRESH_MILLIS);
    assert_eq!(ledger.recent_room() >> 20, 30);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn commits_are_a_set_of_pages(steps: Vec<(bool, u8, u8)>) {
        let (ledger, mut expected) = (under(1), BTreeSet::new());
        for (adds, start, length) in steps {
            let pages = usize::from(start)..usize::from(start) + usize::from(length % 64);
            let addresses = pages.start << 12..pages.end << 12;
            if adds {
                ledger.commits.add(addresses);
                expected.extend(pages);
            } else {
                ledger.commits.remove(addresses);
                expected.retain(|page| !pages.contains(page));
            }
            prop_assert_eq!(ledger.bound(), (expected.len() << 12) as u64);
        }
    }
}
