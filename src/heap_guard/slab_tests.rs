use super::account::Threads;
use super::slab::{Kernel, Reclaim};
use crate::limits::headroom::Left;
use std::mem::take;

const MIB: u64 = 1 << 20;

/// A cgroup whose kernel gives up slab under pressure, and frees it a moment later.
#[derive(Default)]
struct Cgroup<'a> {
    free: u64,
    unused_slab: u64,
    held_slab: u64,
    dying_slab: u64,
    /// Until then no slab is freed.
    grace_ends_at_millis: u64,
    /// The dying slab is freed in the middle of the next reading, which then has it in no figure.
    tears_a_reading: bool,
    millis: u64,
    thread: u32,
    has_forked: bool,
    /// Whether each was hard.
    presses: Vec<bool>,
    while_pressing: Option<&'a dyn Fn()>,
}

impl Threads for Cgroup<'_> {
    fn millis(&self) -> u64 {
        self.millis
    }

    fn sleep(&mut self, millis: u64) {
        self.millis += millis;
        if self.millis >= self.grace_ends_at_millis {
            self.free += take(&mut self.dying_slab);
        }
    }

    fn thread(&self) -> u32 {
        self.thread
    }

    fn has_thread(&self, id: u32) -> bool {
        id == self.thread || !self.has_forked
    }
}

impl Kernel for Cgroup<'_> {
    fn left(&mut self) -> Option<Left> {
        let free = self.free;
        if take(&mut self.tears_a_reading) {
            self.free += take(&mut self.dying_slab);
        }
        let slab = self.unused_slab + self.held_slab + self.dying_slab;
        Some(Left { slab, ..Left::exactly(free) })
    }

    fn press(&mut self, bytes: u64, step: u64, is_hard: bool) {
        assert!(bytes > self.free && step <= self.free / 16);
        self.presses.push(is_hard);
        self.while_pressing.inspect(|act| act());
        let pruned = self.unused_slab.min(10 * MIB);
        self.unused_slab -= pruned;
        self.dying_slab += pruned;
    }
}

impl Cgroup<'_> {
    fn new(free: u64, unused_slab: u64) -> Self {
        Self { free: free * MIB, unused_slab: unused_slab * MIB, thread: 1, ..Self::default() }
    }

    /// The presses that it took.
    fn needs(&mut self, mebibytes: u64, reclaim: &Reclaim) -> Vec<bool> {
        let may_have_grown = reclaim.until(mebibytes * MIB, reclaim.turn(), self);
        assert_eq!(may_have_grown, !self.presses.is_empty());
        take(&mut self.presses)
    }
}

#[test]
fn it_presses_until_there_is_room_and_gently_where_slab_is_plentiful() {
    for (slab, is_hard) in [(60, true), (600, false)] {
        let mut cgroup = Cgroup::new(8, slab);
        assert_eq!(cgroup.needs(30, &Reclaim::new()), [is_hard; 3]);
        assert_eq!(cgroup.free, 38 * MIB);
    }
}

#[test]
fn it_does_not_press_where_slab_is_not_enough_or_not_worth_it() {
    for (free, slab, needed) in [(8, 60, 69), (6400, 90, 6401)] {
        assert_eq!(Cgroup::new(free, slab).needs(needed, &Reclaim::new()), []);
    }
}

#[test]
fn slab_that_is_freed_just_after_a_measurement_is_room_without_pressing() {
    let torn = Cgroup { dying_slab: 22 * MIB, tears_a_reading: true, ..Cgroup::new(8, 0) };
    for mut cgroup in [Cgroup::new(30, 60), torn] {
        let reclaim = Reclaim::new();
        assert!(reclaim.until(30 * MIB, reclaim.turn(), &mut cgroup));
        assert_eq!(cgroup.presses, []);
    }
}

#[test]
fn slab_that_is_freed_late_is_not_taken_to_be_held() {
    let mut cgroup = Cgroup { grace_ends_at_millis: 900, ..Cgroup::new(8, 40) };
    cgroup.needs(40, &Reclaim::new());
    assert_eq!((cgroup.free, cgroup.millis / 100), (48 * MIB, 9));
}

#[test]
fn the_wait_for_held_slab_grows_with_it_up_to_a_second_and_is_not_repeated() {
    for (slab, first_wait) in [(1, 75), (200, 1025)] {
        let reclaim = Reclaim::new();
        let mut cgroup = Cgroup { held_slab: slab * MIB, ..Cgroup::new(8, 0) };
        for wait in [first_wait, 50] {
            let started = cgroup.millis;
            cgroup.needs(9, &reclaim);
            assert_eq!(cgroup.millis - started, wait);
            cgroup.millis += 60_000;
        }
    }
}

#[test]
fn held_slab_is_left_alone_for_a_minute_or_until_there_is_more() {
    let (reclaim, mut cgroup) = (Reclaim::new(), Cgroup::new(8, 0));
    cgroup.held_slab = 300 * MIB;
    assert_eq!(cgroup.needs(9, &reclaim), [false, true]);
    assert_eq!(cgroup.needs(9, &reclaim), []);
    cgroup.millis += 60_000;
    assert_eq!(cgroup.needs(9, &reclaim), [false, true]);

    cgroup.held_slab = 20 * MIB;
    assert_eq!(cgroup.needs(9, &reclaim), []);
    cgroup.unused_slab = 2 * MIB;
    assert_eq!(cgroup.needs(9, &reclaim), [true]);
}

#[test]
fn a_thread_that_measured_before_anothers_turn_measures_again() {
    let (reclaim, mut cgroup) = (Reclaim::new(), Cgroup::new(8, 10));
    let seen = reclaim.turn();
    cgroup.needs(9, &reclaim);
    assert!(reclaim.until(9 * MIB, seen, &mut cgroup));
    assert_eq!(cgroup.presses, []);
}

#[test]
fn during_a_turn_a_thread_waits_a_signal_handler_does_not_and_a_forked_child_takes_over() {
    for (thread, has_forked, presses, seconds) in
        [(2, false, 0, 5), (1, false, 0, 0), (2, true, 1, 0)]
    {
        let reclaim = Reclaim::new();
        let interrupt = || {
            let mut other = Cgroup { thread, has_forked, ..Cgroup::new(8, 60) };
            assert_eq!((other.needs(9, &reclaim).len(), other.millis / 1000), (presses, seconds));
        };
        let mut cgroup = Cgroup { while_pressing: Some(&interrupt), ..Cgroup::new(8, 60) };
        assert_eq!(cgroup.needs(9, &reclaim), [true]);
    }
}
