//! Container mode, on a model of the kernel. The guests show that the real one agrees.

use super::kernel::Reading;
use super::ledger::{POOL, RESERVE, STEP};
use super::promises::Promises;
use super::*;
use crate::limits::headroom::Left;
use crate::procfs::own_pages::Unwritten;
use crate::sys::{FileLock, Growth, ThreadState};
use proptest::prelude::*;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

const MIB: u64 = 1 << 20;
const LIMIT: u64 = 100 * MIB;
const FINAL: Result<(), Refused> = Err(Refused { is_final: true });
const AWAKE: ThreadState =
    ThreadState { is_ready: true, is_blocked: false, faults: 0, user_ticks: 0 };

/// A process in a cgroup of [`LIMIT`].
#[derive(Default)]
struct Machine {
    used: Cell<u64>,
    garbage: Cell<u64>,
    peak: Cell<u64>,
    faults: Cell<u64>,
    /// Slab that pressure frees, how long that takes, and slab that it does not free.
    slab: Cell<u64>,
    grace_millis: u64,
    held_slab: u64,
    given_back: Cell<u64>,
    written: RefCell<BTreeSet<usize>>,
    is_blind: Cell<bool>,
    thread: Cell<u32>,
    /// What the other threads are doing at a time.
    others: Option<fn(&Machine) -> ThreadState>,
    /// What another process takes at each reading.
    neighbour: Cell<u64>,
    /// Until then another process has its turn, and fills all the room with pages that it gave back.
    neighbour_presses_until: u64,
    retries: bool,
    millis: Cell<u64>,
    pressed_at: Cell<Option<u64>>,
    readings: Cell<u64>,
    presses: Cell<u64>,
}

fn add(cell: &Cell<u64>, more: u64) {
    cell.set(cell.get() + more);
}

impl Machine {
    fn touch(&self, bytes: u64) {
        add(&self.used, bytes);
        add(&self.faults, 1);
        self.peak.set(self.peak.get().max(self.used.get()));
        assert!(self.used.get() + self.held_slab <= LIMIT, "killed");
    }

    fn write(&self, pages: Range<usize>) {
        for page in pages.step_by(own_memory::page_size()) {
            if self.written.borrow_mut().insert(page) {
                self.touch(own_memory::page_size() as u64);
            }
        }
    }
}

impl Kernel for Machine {
    fn read(&self) -> Reading {
        add(&self.readings, 1);
        add(&self.used, self.neighbour.get());
        if self.pressed_at.get().is_some_and(|then| self.millis() >= then + self.grace_millis) {
            self.slab.set(0);
        }
        let at_best = LIMIT - self.used.get();
        let certain = at_best - self.slab.get() - self.held_slab;
        let seen = Left { certain, likely: certain, at_best, given_back: self.given_back.get() };
        let is_pressed = self.millis() < self.neighbour_presses_until;
        let seen = if is_pressed { Left { certain: 0, given_back: certain, ..seen } } else { seen };
        let left = if self.is_blind.get() { Left::exactly(LIMIT) } else { seen };
        Reading { left, had_failures: self.is_blind.get(), physical_memory: LIMIT }
    }

    fn growth(&self) -> Option<Growth> {
        Some(Growth { faults: Some(self.faults.get()), peak: self.peak.get() })
    }

    fn count_unwritten(&self, ranges: &mut [Range<usize>], trims: bool) -> Option<Unwritten> {
        let (size, written) = (own_memory::page_size(), self.written.borrow());
        let count = |range: &mut Range<usize>| {
            let pages = range.clone().step_by(size).filter(|it| !written.contains(it)).count();
            if trims && pages == 0 {
                *range = 0..0;
            }
            (pages * size) as u64
        };
        let bytes = ranges.iter_mut().map(count).sum();
        Some(Unwritten { at_least: bytes, at_most: bytes })
    }

    fn press(&self, bytes: u64, _: u64, _: bool) {
        assert!(self.used.get() + bytes < LIMIT, "pressed further than the kernel could give");
        add(&self.presses, 1);
        self.pressed_at.set(self.pressed_at.get().or(Some(self.millis())));
    }

    fn await_turn(&self, millis: u64) -> Option<FileLock> {
        self.nap(self.neighbour_presses_until.saturating_sub(self.millis()).min(millis));
        None
    }

    fn millis(&self) -> u64 {
        self.millis.get()
    }

    fn nap(&self, millis: u64) {
        add(&self.millis, millis);
    }

    fn thread_key(&self) -> usize {
        self.thread.get() as usize * 4096
    }

    fn thread_id(&self) -> u32 {
        self.thread.get()
    }

    fn thread_state(&self, _: u32) -> Option<ThreadState> {
        self.others.map(|state| state(self))
    }
}

impl Vm for &Machine {
    fn live_heap(&mut self) -> Option<u64> {
        None
    }

    fn collect(&mut self) {
        self.used.set(self.used.get() - self.garbage.take());
    }

    fn retries(&self) -> bool {
        self.retries
    }
}

struct World(Ledger, Machine);

/// A guard that is not dropped, as that would release it in the real process.
type Guard = core::mem::ManuallyDrop<HeapGuard>;

fn guard() -> Guard {
    Guard::new(HeapGuard {
        budget: 0,
        awaits_retry: false,
        mode: Mode::Container(Container::new()),
    })
}

fn mebibytes(start: usize, end: usize) -> Range<usize> {
    start << 20..end << 20
}

impl World {
    fn of(machine: Machine) -> Self {
        Self(Ledger::new(), machine)
    }

    fn new() -> Self {
        Self::of(Machine::default())
    }

    fn ask(&self, guard: &mut Guard, request: Request) -> Result<(), Refused> {
        guard.decide(&request, &mut &self.1, Process(&self.0, &self.1))
    }

    fn charge(&self, guard: &mut Guard, bytes: u64) -> Result<(), Refused> {
        if guard.try_charge(bytes as usize) {
            return Ok(());
        }
        guard.budget = 0;
        self.ask(guard, Request::Charge(bytes))
    }

    /// Keeps small objects until the guard refuses one. Returns the MiB then in use.
    fn fill(&self, guard: &mut Guard) -> u64 {
        while self.charge(guard, 1024).is_ok() {
            self.1.touch(1024);
        }
        (self.1.used.get() + MIB / 2) / MIB
    }

    /// Returns the pages that the ledger wrote.
    fn add_block(&self, pages: Range<usize>) -> Option<u64> {
        let (bytes, before) = (pages.len() as u64, self.1.written.borrow().len());
        let claim = ledger::Claim { bytes, budget: 0, reserve: RESERVE, must_measure: false };
        let is_admitted = self.0.promise(pages, &claim, Some(&|it| self.1.write(it)), &self.1);
        let written = (self.1.written.borrow().len() - before) * own_memory::page_size();
        is_admitted.then_some(written as u64)
    }
}

#[test]
fn a_request_must_leave_the_reserve() {
    assert_eq!(World::new().charge(&mut guard(), 93 * MIB), FINAL);
    assert_eq!(World::new().charge(&mut guard(), u64::MAX), FINAL);
    assert_eq!(World::new().charge(&mut guard(), 91 * MIB), Ok(()));
}

#[test]
fn garbage_is_collected_and_not_refused() {
    let (world, mut guard) = (World::new(), guard());
    for _ in 0..1024 {
        assert_eq!(world.charge(&mut guard, MIB), Ok(()));
        world.1.touch(MIB);
        add(&world.1.garbage, MIB);
    }
}

#[test]
fn the_reserve_is_halved_for_a_handler_and_restored_afterwards() {
    let (world, mut guard) = (World::new(), guard());
    for _ in 0..2 {
        assert_eq!([(); 3].map(|()| world.fill(&mut guard)), [92, 96, 96]);
        world.1.used.set(0);
    }
}

#[test]
fn a_handlers_room_is_not_for_other_guards() {
    let (world, mut handler, mut other) = (World::new(), guard(), guard());
    assert_eq!(world.charge(&mut other, 1), Ok(()));
    world.fill(&mut handler);
    assert_eq!([world.charge(&mut handler, 1024), world.charge(&mut other, 1024)], [Ok(()), FINAL]);
}

#[test]
fn for_a_vm_that_retries_only_the_second_refusal_in_a_row_is_final() {
    let (world, mut guard) = (World::of(Machine { retries: true, ..Machine::default() }), guard());
    world.1.touch(93 * MIB);
    assert_eq!(
        [(); 3].map(|()| world.charge(&mut guard, 1)),
        [Err(Refused { is_final: false }), FINAL, Ok(())]
    );
}

#[test]
fn budgets_grow_with_use_stay_within_the_pool_and_come_back() {
    let world = World::new();
    let grown = || {
        let mut guard = guard();
        let spend = |_| {
            guard.budget = 0;
            world.charge(&mut guard, 1).map(|()| guard.budget as u64).unwrap()
        };
        let budgets: Vec<_> = (0..40).map(spend).collect();
        (guard, budgets[0], budgets.into_iter().max().unwrap())
    };
    let mut guards: Vec<_> = (0..1000).map(|_| grown()).collect();
    assert!(guards[0].1 <= 2 && guards[0].2 >= POOL / 2 && guards[999].2 < 4096);
    let released = guards.iter_mut().map(|it| it.0.release_in(Process(&world.0, &world.1)) as u64);
    assert!(released.sum::<u64>() <= 2 * POOL);
    let (guard, _, most) = grown();
    assert!(most >= POOL / 2 && !guard.clone().try_charge(1));
}

#[test]
fn a_program_that_reuses_its_pages_is_not_measured_again_until_time_has_passed() {
    let (world, mut guard) = (World::new(), guard());
    (0..10_000).for_each(|_| world.charge(&mut guard, MIB).unwrap());
    assert_eq!(world.1.readings.get(), 1);
    world.1.used.set(LIMIT);
    world.1.nap(20);
    guard.budget = 0;
    assert_eq!(world.charge(&mut guard, MIB), FINAL);
}

#[test]
fn filling_takes_few_readings() {
    let world = World::new();
    world.fill(&mut guard());
    assert!(world.1.readings.get() < 100, "{}", world.1.readings.get());
}

#[test]
fn the_pace_follows_charges_that_each_take_a_huge_page() {
    let (world, mut guard) = (World::new(), guard());
    while world.charge(&mut guard, 1024).is_ok() {
        world.1.touch(2 * MIB);
    }
    assert!((90 * MIB..=94 * MIB).contains(&world.1.used.get()));
}

/// The outcome and the wait of a request, after another thread was charged nearly all the room.
fn wait_beside(
    others: Option<fn(&Machine) -> ThreadState>,
    bytes: u64,
) -> (Result<(), Refused>, u64) {
    let world = World::of(Machine { others, ..Machine::default() });
    world.charge(&mut guard(), 92 * MIB - 2 * STEP).unwrap();
    world.1.thread.set(1);
    (world.charge(&mut guard(), bytes), world.1.millis())
}

#[test]
fn a_doubt_never_refuses_and_delays_only_while_its_thread_may_be_writing() {
    let asleep = |_: &Machine| ThreadState { is_ready: false, ..AWAKE };
    let computing = |it: &Machine| ThreadState { user_ticks: it.millis() as u32 / 10, ..AWAKE };
    assert_eq!(wait_beside(None, 60 * MIB), (Ok(()), 0));
    assert_eq!(wait_beside(Some(asleep), 60 * MIB), (Ok(()), 0));
    assert_eq!(wait_beside(Some(computing), 60 * MIB), (Ok(()), 20));
    assert_eq!(wait_beside(Some(|_| AWAKE), 60 * MIB), (Ok(()), 250));
    assert_eq!(wait_beside(Some(|_| AWAKE), 1024), (Ok(()), 0));
}

fn writing(machine: &Machine) -> ThreadState {
    machine.touch(MIB / 64);
    ThreadState { faults: machine.faults.get() as u32, ..AWAKE }
}

#[test]
fn a_doubt_that_comes_true_refuses_however_slow_the_page_faults_are() {
    let (outcome, millis) = wait_beside(Some(writing), 60 * MIB);
    assert!(outcome == FINAL && millis > 2000, "{outcome:?} after {millis} ms");
}

#[test]
fn a_thread_that_computes_or_reads_a_disk_while_it_writes_is_not_waited_out() {
    let computing =
        |it: &Machine| ThreadState { user_ticks: it.millis() as u32 / 10, ..writing(it) };
    let reading = |it: &Machine| ThreadState { is_ready: false, is_blocked: true, ..writing(it) };
    assert_eq!(wait_beside(Some(computing), 60 * MIB), (Ok(()), 250));
    assert_eq!(wait_beside(Some(reading), 60 * MIB), (Ok(()), 250));
}

#[test]
fn a_commit_counts_once_until_it_is_written_or_forgotten() {
    let (world, mut guard) = (World::new(), guard());
    let mut commit = |start, end| world.ask(&mut guard, Request::Commit(mebibytes(start, end)));
    assert_eq!([commit(100, 160), commit(100, 160), commit(200, 240)], [Ok(()), Ok(()), FINAL]);
    world.1.write(mebibytes(100, 150));
    assert_eq!(commit(200, 230), Ok(()));
    world.0.forget(mebibytes(210, 230));
    assert_eq!(world.fill(&mut self::guard()), 92 - 10 - 10);
    assert_eq!(world.1.written.borrow().len() * own_memory::page_size(), 50 << 20);
}

#[test]
fn a_commit_of_pages_that_were_given_back_counts_once_the_kernel_discards_them() {
    let (world, mut guard) = (World::new(), guard());
    world.1.write(mebibytes(100, 160));
    world.1.given_back.set(60 * MIB);
    assert_eq!(world.ask(&mut guard, Request::Commit(mebibytes(100, 160))), Ok(()));
    assert_eq!(world.0.promised(60 * MIB, &world.1), 0);
    world.1.written.take();
    [&world.1.used, &world.1.given_back].into_iter().for_each(|it| it.set(0));
    assert_eq!(world.fill(&mut guard), 92 - 60);
}

#[test]
fn blocks_are_written_only_near_the_limit_and_refused_in_time() {
    let world = World::new();
    let written: Vec<_> =
        (0..).map_while(|n| world.add_block(mebibytes(10 * n, 10 * n + 10))).collect();
    assert_eq!(
        written.iter().map(|bytes| bytes / MIB).collect::<Vec<_>>(),
        [0, 0, 10, 10, 10, 10, 10, 10, 10]
    );
    world.1.write(mebibytes(0, 90));
}

#[test]
fn a_block_of_pages_that_are_already_written_needs_no_room() {
    let world = World::new();
    assert_eq!(world.add_block(mebibytes(0, 90)), Some(90 * MIB));
    world.1.touch(MIB);
    world.0.forget(mebibytes(0, 90));
    assert_eq!(
        [mebibytes(0, 90), mebibytes(90, 92)].map(|it| world.add_block(it)),
        [Some(0), None]
    );
}

#[test]
fn blocks_that_the_allocator_has_just_written_are_refused_in_time() {
    let world = World::new();
    let is_admitted = |&start: &usize| {
        world.1.write(mebibytes(start, start + 1));
        world.add_block(mebibytes(start, start + 1)).is_some()
    };
    assert_eq!((0..).take_while(is_admitted).count(), 92);
}

#[test]
fn a_block_is_refused_halfway_if_another_process_takes_the_room() {
    let world = World::new();
    world.1.neighbour.set(2 * MIB);
    assert_eq!(world.add_block(mebibytes(0, 80)), None);
    assert!(!world.1.written.borrow().is_empty());
    assert_eq!(world.0.promised(0, &world.1), 0);
}

#[test]
fn an_old_allowance_does_not_outlive_a_reading_that_shows_the_room_gone() {
    let world = World::new();
    assert_eq!(world.add_block(mebibytes(0, 10)), Some(0));
    world.0.forget(mebibytes(0, 10));
    world.1.used.set(92 * MIB);
    world.1.nap(20);
    assert_eq!(world.add_block(mebibytes(0, 4)), None);
}

#[test]
fn slab_is_pressed_for_only_in_place_of_a_refusal_even_if_it_is_freed_late() {
    for grace_millis in [0, 600] {
        let world =
            World::of(Machine { slab: Cell::new(40 * MIB), grace_millis, ..Machine::default() });
        assert_eq!((world.charge(&mut guard(), 50 * MIB), world.1.presses.get()), (Ok(()), 0));
        assert_eq!((world.charge(&mut guard(), 95 * MIB), world.1.presses.get()), (FINAL, 0));
        assert_eq!(world.fill(&mut guard()), 92);
    }
    let world = World::of(Machine { slab: Cell::new(MIB), ..Machine::default() });
    assert_eq!(world.fill(&mut guard()), 92);
}

#[test]
fn slab_that_is_held_is_pressed_for_once_a_minute() {
    let world = World::of(Machine { held_slab: 40 * MIB, ..Machine::default() });
    for (nap, presses) in [(0, 2), (50_000, 2), (20_000, 4)] {
        world.1.nap(nap);
        assert_eq!((world.fill(&mut guard()), world.1.presses.get()), (52, presses));
    }
}

#[test]
fn the_pages_that_another_process_presses_with_cause_no_refusal_and_no_press() {
    let world = World::of(Machine { neighbour_presses_until: 2000, ..Machine::default() });
    assert_eq!((world.charge(&mut guard(), MIB), world.1.presses.get()), (Ok(()), 0));
}

#[test]
fn without_files_it_goes_by_the_peak_and_takes_no_garbage_for_growth() {
    let (world, mut guard) = (World::new(), guard());
    world.1.used.set(30 * MIB);
    world.1.touch(0);
    world.0.open(&world.1);
    world.1.is_blind.set(true);
    for _ in 0..1000 {
        assert_eq!(world.charge(&mut guard, MIB), Ok(()));
        world.1.touch(0);
    }
    assert_eq!(world.fill(&mut guard), 92);
}

#[test]
fn written_blocks_make_way_in_a_full_table() {
    let (machine, mut promises, size) =
        (Machine::default(), Promises::new(), own_memory::page_size());
    for start in (0..4000).map(|index| 2 * index * size) {
        promises.add(start..start + size);
        machine.written.borrow_mut().insert(start);
        promises.at_most(u64::MAX, 0, &machine);
    }
    promises.add(mebibytes(1000, 1010));
    assert_eq!(promises.count(0, &machine), 10 * MIB);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn promises_are_a_set_of_pages(steps: Vec<(bool, u8, u8)>) {
        let (size, mut promises, mut pages) = (own_memory::page_size(), Promises::new(), BTreeSet::new());
        for (adds, start, end) in steps {
            let range = usize::from(start) * size..usize::from(end) * size;
            if adds {
                promises.add(range);
                pages.extend(start..end);
            } else {
                promises.remove(range);
                pages.retain(|page| !(start..end).contains(page));
            }
        }
        prop_assert_eq!(promises.count(0, &Machine::default()), (pages.len() * size) as u64);
    }
}
