use super::Headroom;
use super::account::*;
use core::ops::Range;
use proptest::prelude::*;
use std::collections::BTreeSet;

const MIB: u64 = 1 << 20;
const LIMIT: u64 = 100 * MIB;
const RESERVE: u64 = 8 * MIB;

/// A process in a cgroup of 100 MiB.
struct Model {
    account: Account,
    kernel: Kernel,
}

impl Default for Model {
    fn default() -> Self {
        Self { account: Account::new(), kernel: Kernel::default() }
    }
}

#[derive(Default)]
struct Kernel {
    /// Apart from `touched_pages`.
    heap: u64,
    touched_pages: BTreeSet<u64>,
    neighbour: u64,
    /// It takes room until it is reclaimed.
    slab: u64,
    millis: u64,
    /// What other threads touch once this one sleeps.
    being_touched: u64,
    thread: u32,
    dead_threads: Vec<u32>,
    is_blind: bool,
    measurements: u32,
}

impl Kernel {
    fn own(&self) -> u64 {
        self.heap + self.touched_pages.len() as u64 * PAGE
    }
}

impl Threads for Kernel {
    fn millis(&self) -> u64 {
        self.millis
    }

    fn sleep(&mut self, millis: u64) {
        self.millis += millis;
        self.heap += std::mem::take(&mut self.being_touched);
    }

    fn thread(&self) -> u32 {
        self.thread
    }

    fn has_thread(&self, id: u32) -> bool {
        !self.dead_threads.contains(&id)
    }
}

impl Process for Kernel {
    fn headroom(&mut self) -> Headroom {
        self.measurements += 1;
        match self.is_blind {
            true => Headroom::AtMost(LIMIT),
            false => Headroom::Exactly(LIMIT - self.own() - self.neighbour - self.slab),
        }
    }

    fn make_room(&mut self, shortfall: u64) -> bool {
        self.slab.checked_sub(shortfall).map(|left| self.slab = left).is_some()
    }

    fn resident(&self) -> Option<u64> {
        (!self.is_blind).then(|| self.own())
    }

    fn peak_resident(&self) -> Option<u64> {
        Some(self.own())
    }

    fn untouched(&self, addresses: Range<u64>) -> (u64, Range<u64>) {
        let pages = addresses.step_by(PAGE as usize).filter(|it| !self.touched_pages.contains(it));
        let pages: Vec<u64> = pages.collect();
        let span = pages.first().zip(pages.last()).map_or(0..0, |(&low, &high)| low..high + PAGE);
        (pages.len() as u64 * PAGE, span)
    }
}

impl Model {
    /// The budget that comes with `bytes`.
    fn ask_on(&mut self, occasion: Occasion, owner: u64, bytes: u64) -> Option<u64> {
        let claim = Claim { owner, bytes, wanted_budget: u64::MAX, reserve: RESERVE, occasion };
        self.account.grant(&claim, &mut self.kernel).map(|(budget, _)| budget)
    }

    fn ask(&mut self, owner: u64, bytes: u64) -> Option<u64> {
        self.ask_on(Occasion::BudgetSpent, owner, bytes)
    }

    /// Touches all that it is granted until it is refused, and returns the MiB then resident.
    fn fill(&mut self, owner: u64) -> u64 {
        while let Some(budget) = self.ask(owner, 1024) {
            self.kernel.heap += 1024 + budget;
        }
        self.kernel.own() / MIB
    }

    fn room(&mut self) -> i64 {
        (self.account.room(&mut self.kernel) + (MIB / 2) as i64) >> 20
    }

    fn commit(&mut self, addresses: Range<u64>) {
        self.ask(99, addresses.end - addresses.start).unwrap();
        self.account.commit(99, addresses, &self.kernel);
        self.account.settle(99);
    }

    fn touch(&mut self, addresses: Range<u64>) {
        self.kernel.touched_pages.extend(addresses.step_by(PAGE as usize));
    }
}

#[test]
fn idle_guards_hold_little_and_it_is_not_given_away() {
    let mut vm = Model::default();
    let budgets: Vec<u64> = (2..258).map(|owner| vm.ask(owner, 1).unwrap()).collect();
    let written_down: u64 = budgets.iter().filter(|&&budget| budget > PETTY).sum();
    assert!((POOL / 2..=POOL).contains(&written_down));
    assert_eq!(vm.fill(1), 90);
}

#[test]
fn a_guard_that_vanished_is_settled_by_the_next_with_its_name() {
    let mut vm = Model::default();
    assert!((0..1000).all(|_| vm.ask(1, 1) == Some(POOL / 4)));
}

#[test]
fn an_untouched_request_outlasts_the_growth_of_others() {
    let mut vm = Model::default();
    vm.ask(2, 50 * MIB).unwrap();
    assert_eq!(vm.ask(3, 50 * MIB), None);
    assert!((41..=42).contains(&vm.fill(1)));
}

#[test]
fn threads_that_share_a_guard_each_hold_their_own_buffer_and_do_not_wait() {
    let mut vm = Model::default();
    for (thread, is_admitted) in [(1, true), (2, true), (3, false), (2, true)] {
        vm.kernel.thread = thread;
        assert_eq!(vm.ask(1, 40 * MIB), is_admitted.then_some(32 << 10));
    }
    assert_eq!(vm.kernel.millis, 0);
    vm.account.settle(1);
    assert_eq!(vm.room(), 100);
}

#[test]
fn a_request_that_was_seen_touched_is_not_counted_again() {
    let mut vm = Model::default();
    vm.ask(2, 50 * MIB).unwrap();
    vm.kernel.heap += 50 * MIB;
    // Garbage is granted and adds nothing, which must not bring the request back.
    (0..1000).for_each(|_| assert!(vm.ask(1, MIB).is_some()));
    assert!(vm.fill(1) >= 90);
}

#[test]
fn a_request_ends_with_its_thread_or_with_time() {
    let ends: [fn(&mut Kernel); 2] = [|it| it.dead_threads.push(7), |it| it.millis += 6000];
    for end in ends {
        let mut vm = Model::default();
        (vm.kernel.thread, vm.kernel.millis) = (7, 8_190_000);
        vm.ask(2, 60 * MIB).unwrap();
        (vm.kernel.thread, vm.kernel.millis) = (8, 8_194_000);
        assert_eq!(vm.ask(1, 60 * MIB), None);
        end(&mut vm.kernel);
        assert!(vm.ask(1, 60 * MIB).is_some());
    }
}

/// How many milliseconds thread 8 waits for `bytes`, `delay` after `holder` was granted `held`.
fn wait_behind(holder: u32, held: u64, delay: u64, bytes: u64) -> u64 {
    let mut vm = Model::default();
    vm.kernel.thread = holder;
    vm.ask(2, held).unwrap();
    (vm.kernel.thread, vm.kernel.millis, vm.kernel.dead_threads) = (8, delay, vec![9]);
    vm.ask(1, bytes).unwrap();
    vm.kernel.millis - delay
}

#[test]
fn a_large_request_waits_its_turn_while_much_of_the_room_is_being_touched() {
    assert_eq!(wait_behind(7, 20 * MIB, 0, MIB), 64);
    assert_eq!(wait_behind(7, 20 * MIB, 0, 50 * MIB), 256);
    // Only until the other's request is no longer recent.
    assert!((25..50).contains(&wait_behind(7, 20 * MIB, 600, MIB)));
}

#[test]
fn while_another_process_takes_room_a_request_waits_as_long_as_those_before_it_last() {
    for (growth, delay, being_touched, expected) in [
        (2 * MIB, 1000, 0, 4200..4400),
        (2 * MIB, 1000, 20 * MIB, 64..129),
        (MIB, 1000, 0, 0..1),
        (2 * MIB, 5000, 0, 0..1),
    ] {
        let mut vm = Model::default();
        vm.ask(2, 20 * MIB).unwrap();
        (vm.kernel.neighbour, vm.kernel.being_touched) = (growth, being_touched);
        vm.room();
        (vm.kernel.thread, vm.kernel.millis) = (8, delay);
        vm.ask(1, MIB).unwrap();
        let waited = vm.kernel.millis - delay;
        assert!(expected.contains(&waited), "{waited} ms, {delay} ms after {growth} bytes");
    }
}

#[test]
fn slab_is_reclaimed_by_as_much_as_a_claim_and_the_promises_lack() {
    let mut vm = Model::default();
    vm.commit(0..20 * MIB);
    vm.kernel.slab = 60 * MIB;
    assert!(vm.ask(1, 30 * MIB).is_some());
    assert_eq!(vm.kernel.slab, 42 * MIB);
}

#[test]
fn nothing_else_waits() {
    assert_eq!(wait_behind(7, 16 * MIB, 0, MIB), 0, "there is ample room");
    assert_eq!(wait_behind(7, 80 * MIB, 0, 32 << 10), 0, "the request is small");
    assert_eq!(wait_behind(7, 80 * MIB, 700, MIB), 0, "the other thread idles");
    assert_eq!(wait_behind(8, 80 * MIB, 0, MIB), 0, "it is the same thread");
    assert_eq!(wait_behind(9, 80 * MIB, 0, MIB), 0, "the other thread has ended");
}

#[test]
fn a_measurement_serves_many_checks_but_a_neighbour_is_seen_in_time() {
    let mut vm = Model::default();
    (0..4).for_each(|_| assert!(vm.ask(1, 1).is_some()));
    assert_eq!(vm.kernel.measurements, 1);
    (vm.kernel.neighbour, vm.kernel.millis) = (95 * MIB, FRESH_MILLIS);
    assert_eq!(vm.ask(1, 1), None);
    assert_eq!(vm.kernel.measurements, 2);
}

#[test]
fn when_blind_it_counts_down_from_the_last_good_figure_or_the_limit() {
    let mut vm = Model::default();
    vm.kernel.neighbour = 30 * MIB;
    vm.room();
    vm.kernel.is_blind = true;
    assert!((61..=62).contains(&vm.fill(1)));
    (vm.kernel.is_blind, vm.kernel.neighbour) = (false, 0);
    assert!(vm.fill(1) >= 91);

    let mut vm = Model::default();
    (vm.kernel.is_blind, vm.kernel.heap) = (true, 40 * MIB);
    assert!((91..=92).contains(&vm.fill(1)));
}

#[test]
fn when_blind_garbage_is_forgiven_after_a_collection_and_growth_is_not() {
    let mut vm = Model::default();
    (vm.kernel.is_blind, vm.kernel.heap) = (true, 20 * MIB);
    while vm.ask(1, MIB).is_some() {}
    assert!(vm.ask_on(Occasion::Collected, 1, MIB).is_some());
    vm.fill(1);
    assert_eq!(vm.ask_on(Occasion::Collected, 1, 2 * MIB), None);
}

#[test]
fn a_commit_counts_once_whether_touched_or_not_and_never_expires() {
    let mut vm = Model::default();
    vm.commit(100 * MIB..160 * MIB);
    vm.kernel.millis += 3_600_000;
    assert_eq!(vm.room(), 40);
    vm.touch(100 * MIB..110 * MIB);
    vm.touch(130 * MIB..150 * MIB);
    assert_eq!(vm.room(), 40);
    assert!((61..=62).contains(&vm.fill(1)));
    vm.kernel.neighbour = 20 * MIB;
    assert_eq!(vm.room(), -12);
}

#[test]
fn adjacent_commits_share_a_slot() {
    let mut vm = Model::default();
    (0..10_240).for_each(|page| vm.commit(page * PAGE..(page + 1) * PAGE));
    assert_eq!(vm.room(), 60);
}

#[test]
fn more_ranges_than_slots_count_as_more_and_never_as_less() {
    let mut vm = Model::default();
    (0..2048).for_each(|page| vm.account.commit_unasked(2 * page * PAGE..(2 * page + 1) * PAGE));
    assert_eq!(vm.room(), 100 - 8 - 4);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, ..crate::seeded() })]

    #[test]
    fn commits_are_a_set_of_pages(steps: Vec<(bool, u8, u8)>) {
        let (mut vm, mut expected) = (Model::default(), BTreeSet::new());
        for (is_commit, first, count) in steps {
            let pages = u64::from(first)..u64::from(first) + u64::from(count / 8);
            let addresses = pages.start * PAGE..pages.end * PAGE;
            if is_commit {
                vm.account.commit_unasked(addresses);
                expected.extend(pages);
            } else {
                vm.account.uncommit(addresses);
                expected.retain(|page| !pages.contains(page));
            }
            let taken = LIMIT.cast_signed() - vm.account.room(&mut vm.kernel);
            prop_assert_eq!(taken.cast_unsigned(), expected.len() as u64 * PAGE);
        }
    }

    /// At each step a guard asks, touches what it holds, or frees memory.
    #[test]
    fn what_is_held_untouched_always_fits(
        steps in prop::collection::vec((0..3, 0..16usize, 0..26u32), 0..200)
    ) {
        let (mut vm, mut held) = (Model::default(), [0; 16]);
        for (action, guard, size) in steps {
            if action == 2 {
                vm.kernel.heap = vm.kernel.heap.saturating_sub(1 << size);
                continue;
            }
            vm.kernel.heap += std::mem::take(&mut held[guard]);
            if action == 1 {
                held[guard] = vm.ask(guard as u64 + 1, 1 << size).map_or(0, |it| it + (1 << size));
            }
            let unwritten = 2 * PETTY * held.len() as u64;
            prop_assert!(vm.kernel.heap + held.iter().sum::<u64>() <= LIMIT - RESERVE + unwritten);
        }
    }
}
