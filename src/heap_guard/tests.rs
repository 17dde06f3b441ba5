//! Cap mode.

use super::*;

const MIB: u64 = 1 << 20;
const FINAL: Result<(), Refused> = Err(Refused { is_final: true });

#[derive(Default)]
struct Model {
    reachable: u64,
    garbage: u64,
    cannot_collect: bool,
    measurements: u32,
    collections: u32,
}

impl Vm for Model {
    fn live_heap(&mut self) -> Option<u64> {
        self.measurements += 1;
        Some(self.reachable + self.garbage)
    }

    fn collect(&mut self) {
        (self.garbage, self.collections) = (0, self.collections + 1);
    }

    fn can_collect(&self) -> bool {
        !self.cannot_collect
    }
}

impl Model {
    /// Keeps small objects until the guard refuses one.
    fn fill(&mut self, guard: &mut HeapGuard) {
        while guard.charge(1024, self).is_ok() {
            self.reachable += 1024;
        }
    }
}

#[test]
fn no_cap_means_no_check() {
    let mut vm = Model::default();
    let mut guard = HeapGuard::with_cap(0, &mut vm);
    assert_eq!([usize::MAX; 3].map(|bytes| guard.charge(bytes, &mut vm)), [Ok(()); 3]);
    assert_eq!(vm.measurements, 0);
}

#[test]
fn the_step_is_a_sixteenth_of_the_cap_and_at_least_4_mib() {
    for (cap, step) in [(32 * MIB, 4 << 20), (1024 * MIB, 64 << 20)] {
        let mut guard = HeapGuard::with_cap(cap, &mut Model::default());
        assert!(guard.try_charge(step) && !guard.try_charge(1));
    }
}

#[test]
fn a_cap_counts_from_the_baseline_and_is_passed_by_at_most_a_step() {
    let mut vm = Model { reachable: 10 * MIB, ..Model::default() };
    let mut guard = HeapGuard::with_cap(32 * MIB, &mut vm);
    vm.fill(&mut guard);
    assert!((42 * MIB..=47 * MIB).contains(&vm.reachable), "{}", vm.reachable);
    assert_eq!(vm.collections, 1);
}

#[test]
fn garbage_is_collected_and_not_refused() {
    let mut vm = Model::default();
    let mut guard = HeapGuard::with_cap(32 * MIB, &mut vm);
    for _ in 0..1024 {
        assert_eq!(guard.charge(1 << 20, &mut vm), Ok(()));
        vm.garbage += MIB;
    }
}

#[test]
fn a_large_request_is_checked_at_once() {
    let mut vm = Model::default();
    assert_eq!(HeapGuard::with_cap(32 * MIB, &mut vm).charge(33 << 20, &mut vm), FINAL);
}

#[test]
fn without_a_collector_nothing_is_measured_before_the_cap() {
    let mut vm = Model { cannot_collect: true, ..Model::default() };
    let mut guard = HeapGuard::with_cap(32 * MIB, &mut vm);
    vm.fill(&mut guard);
    // Once for the baseline, and once to refuse.
    assert_eq!((vm.reachable, vm.measurements, vm.collections), (32 * MIB, 2, 0));
}

#[test]
fn a_handler_may_pass_the_cap_but_only_once() {
    let mut vm = Model { cannot_collect: true, ..Model::default() };
    let mut guard = HeapGuard::with_cap(32 * MIB, &mut vm);
    (0..100).for_each(|_| vm.fill(&mut guard));
    assert_eq!(vm.reachable, 32 * MIB + (256 << 10));
}

#[test]
fn a_guard_comes_back_from_its_words() {
    for words in [[0; 8], [1, 900, 10, 800, 70, 6, 1, 0], [2, 1, 64, 512, 3, 0, 0, 0]] {
        assert_eq!(HeapGuard::from_words(77, words).to_words(), (77, words));
    }
}
