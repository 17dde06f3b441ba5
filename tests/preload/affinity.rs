//! Trimmed masks, and what happens when programs write masks.

use super::container::*;
use super::views::Views;
use crate::support::*;

scenarios!(
    Container::new(),
    probe("preload_affinity.c", None, &[]),
    [
        own_threads_are_trimmed_alike,
        other_processes_are_not_trimmed,
        masks_of_any_size_work,
        a_mask_written_back_does_not_pin,
        another_mask_pins_until_the_first_is_restored,
        a_pin_from_outside_survives_a_write_back,
    ]
);

/// One of the CPUs is the container's own choice, so its mask equals the trimmed one.
#[test]
fn taskset_still_pins() {
    let container = Container::new();
    for cpu in Views::real().text("members.mask").split(' ') {
        let show = "grep Cpus_allowed_list /proc/self/status";
        for script in
            [format!("taskset -c {cpu} {show}"), format!("taskset -pc {cpu} $$ >/dev/null; {show}")]
        {
            assert_eq!(container.shell(&script), format!("Cpus_allowed_list:\t{cpu}\n"));
        }
    }
}

#[test]
fn openmps_binding_does_not_pin() {
    let container = Container::new();
    let program = probe("preload_threads.cpp", None, &["-fopenmp"]);
    assert_eq!(
        numbers(container.command(program).env("OMP_PROC_BIND", "true")),
        [1, 1, real_cpus()]
    );
}

#[test]
fn pythons_get_then_set_does_not_pin() {
    let script = "import os; os.sched_setaffinity(0, os.sched_getaffinity(0))
os.execve('/usr/bin/nproc', ['nproc'], {})";
    let container = Container::new();
    assert_eq!(numbers(container.command("/usr/bin/python3").args(["-c", script])), [real_cpus()]);
}
