//! Container mode, on a model of the kernel.

use super::container::{PETTY, POOL};
use super::*;
use crate::ledger::model::{MIB, Model};

const FINAL: Result<(), Refused> = Err(Refused { is_final: true });

/// A VM whose garbage stays resident until it collects.
struct Heap<'a> {
    process: &'a Process<Model>,
    garbage: u64,
    collections: u32,
    /// Garbage that only the collector frees, and how often that has run.
    cycles: u64,
    collector_runs: u32,
    retries: bool,
}

impl Vm for Heap<'_> {
    fn live_heap(&mut self) -> Option<u64> {
        None
    }

    fn collect(&mut self) {
        self.process.ledger.kernel.shrink(core::mem::take(&mut self.garbage));
        self.collections += 1;
    }

    fn retries(&self) -> bool {
        self.retries
    }
}

impl<'a> Heap<'a> {
    fn new(process: &'a Process<Model>) -> Self {
        Self { process, garbage: 0, collections: 0, cycles: 0, collector_runs: 0, retries: false }
    }

    fn charge(&mut self, guard: &mut HeapGuard, bytes: u64) -> Result<(), Refused> {
        let process = self.process;
        match guard.try_charge(bytes as usize) {
            true => Ok(()),
            false => guard.decide(Request { bytes, ..Request::default() }, self, process),
        }
    }

    /// Allocates, and then comes to a place where the collector can run.
    fn allocate(&mut self, guard: &mut HeapGuard, bytes: u64) -> Result<(), Refused> {
        let (process, outcome) = (self.process, self.charge(guard, bytes));
        process.ledger.kernel.grow(outcome.map_or(0, |()| bytes));
        let collector = |heap: &mut Self| {
            heap.garbage += core::mem::take(&mut heap.cycles);
            heap.collector_runs += 1;
        };
        guard.collect_if_due_in(self, collector, process);
        outcome
    }

    /// Returns how often the collector ran.
    fn make_cycles(&mut self, guard: &mut HeapGuard, mebibytes: u64) -> u32 {
        let before = self.collector_runs;
        for _ in 0..mebibytes {
            assert_eq!(self.allocate(guard, MIB), Ok(()));
            self.cycles += MIB;
        }
        self.collector_runs - before
    }

    /// Returns the MiB that the process has at the refusal.
    fn fill(&mut self, guard: &mut HeapGuard) -> u64 {
        while self.charge(guard, 1024).is_ok() {
            self.process.ledger.kernel.grow(1024);
        }
        self.process.ledger.kernel.size() / MIB
    }
}

/// Dropping it would repay its budget to the real process.
fn guard() -> core::mem::ManuallyDrop<HeapGuard> {
    let mode = Mode::Container(Container::default());
    core::mem::ManuallyDrop::new(HeapGuard { budget: 0, awaits_retry: false, mode })
}

fn under(mebibytes: u64) -> Box<Process<Model>> {
    Box::new(Process::new(Model::new(mebibytes)))
}

#[test]
fn garbage_is_collected_and_not_refused() {
    let process = under(64);
    let (mut heap, mut guard) = (Heap::new(&process), guard());
    for _ in 0..1000 {
        assert_eq!(heap.charge(&mut guard, MIB), Ok(()));
        process.ledger.kernel.grow(MIB);
        heap.garbage += MIB;
    }
    assert!((15..=20).contains(&heap.collections), "{}", heap.collections);
}

#[test]
fn a_handler_gets_half_of_the_reserve_once_until_memory_has_been_freed() {
    let process = under(64);
    let (mut heap, mut guard) = (Heap::new(&process), guard());
    assert_eq!([(); 3].map(|()| heap.fill(&mut guard)), [56, 60, 60]);

    // The VM reuses what it has freed, which the kernel sees only once the guard has it collect.
    heap.garbage = 50 * MIB;
    (0..5 << 10).for_each(|_| _ = heap.charge(&mut guard, 1024));
    assert_eq!((heap.garbage, heap.fill(&mut guard)), (0, 56));
}

#[test]
fn for_a_vm_that_retries_only_the_second_refusal_in_a_row_is_final() {
    let process = under(64);
    let (mut heap, mut guard) = (Heap { retries: true, ..Heap::new(&process) }, guard());
    process.ledger.kernel.grow(57 * MIB);
    let outcomes = [(); 3].map(|()| heap.charge(&mut guard, MIB));
    assert_eq!(outcomes, [Err(Refused { is_final: false }), FINAL, Ok(())]);
}

#[test]
fn budgets_grow_with_use_stay_within_the_pool_and_come_back() {
    let process = under(1024);
    let mut heap = Heap::new(&process);
    let mut busy = || {
        let mut guard = guard();
        (0..10_000).for_each(|_| heap.charge(&mut guard, 1024).unwrap());
        guard.budget = 0;
        heap.charge(&mut guard, 1).unwrap();
        guard
    };
    let mut guards: Vec<_> = (0..100).map(|_| busy()).collect();
    let total: u64 = guards.iter().map(|guard| guard.budget as u64).sum();
    assert!((POOL / 2..=POOL + 100 * PETTY).contains(&total), "{total}");
    assert!(busy().budget as u64 <= PETTY);
    guards.iter_mut().for_each(|guard| _ = guard.release_in(&process));
    assert!(busy().budget as u64 > POOL / 4);
}

#[test]
fn cycles_take_three_quarters_of_the_room_and_are_never_refused() {
    let process = under(256);
    process.ledger.kernel.grow(184 * MIB);
    let runs = Heap::new(&process).make_cycles(&mut guard(), 10 * 48);
    assert!((9..=10).contains(&runs), "{runs}");
}

#[test]
fn cycles_are_collected_when_another_process_takes_the_room() {
    let process = under(256);
    let (mut heap, mut guard) = (Heap::new(&process), guard());
    assert_eq!(heap.make_cycles(&mut guard, 100), 0);
    process.ledger.kernel.others.set(100 * MIB);
    process.ledger.kernel.millis.set(rule::FRESH_MILLIS);
    assert_eq!(heap.make_cycles(&mut guard, 3), 1);
}

#[test]
fn a_heap_that_keeps_filling_and_emptying_collects_only_the_first_time() {
    for returns_memory_itself in [false, true] {
        let process = under(256);
        let (mut heap, mut guard) = (Heap::new(&process), guard());
        for _ in 0..10 {
            (0..220).for_each(|_| heap.allocate(&mut guard, MIB).unwrap());
            heap.garbage += 220 * MIB;
            if returns_memory_itself {
                heap.collect();
            }
        }
        assert_eq!(heap.collector_runs, 1);
    }
}

#[test]
fn a_leak_collects_a_few_times_and_once_it_is_dropped_the_room_comes_back() {
    let process = under(256);
    let (mut heap, mut guard) = (Heap::new(&process), guard());
    while heap.allocate(&mut guard, 1024).is_ok() {}
    assert!((3..=7).contains(&heap.collector_runs), "{}", heap.collector_runs);
    heap.cycles = process.ledger.kernel.size();
    assert_eq!(heap.make_cycles(&mut guard, 150), 1);
}

#[test]
fn a_request_that_was_refused_for_cycles_fits_the_next_time() {
    let process = under(256);
    let (mut heap, mut guard) = (Heap::new(&process), guard());
    assert_eq!(heap.make_cycles(&mut guard, 100), 0);
    assert_eq!([(); 2].map(|()| heap.allocate(&mut guard, 200 * MIB)), [FINAL, Ok(())]);
}
