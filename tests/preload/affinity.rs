//! Masks and pins under a count of 1. More ids need a larger machine, so the guests test those.

use super::container::*;
use crate::support::*;

scenarios!(
    Container::new(),
    probe("preload/affinity.c", None, &[]),
    [
        ids_run_from_0_in_every_call,
        pins_share_out_every_cpu_and_a_saved_mask_restores_them,
        masks_of_any_size_work,
        a_mask_that_is_sized_by_the_count_is_large_enough,
        an_id_beyond_the_count_is_a_real_cpu,
        a_mask_reads_back_or_is_refused,
        a_pin_from_outside_survives_a_write_back,
    ]
);

#[cfg(target_arch = "x86_64")]
scenarios!(
    Container::new(),
    probe("preload/affinity.c", None, &[]),
    [the_forms_without_a_size_work]
);

#[test]
fn a_pin_keeps_to_the_mask_that_the_program_started_with() {
    let container = Container::new();
    for cpu in super::views::Views::real().text("members.mask").split(' ') {
        let script = format!(
            "env -u LD_PRELOAD taskset -c {cpu} env LD_PRELOAD=$LD_PRELOAD taskset -c 0 \
                env -u LD_PRELOAD grep Cpus_allowed_list /proc/self/status"
        );
        assert_eq!(container.shell(&script), format!("Cpus_allowed_list:\t{cpu}\n"));
    }
}

#[test]
fn stress_ng_finds_each_pin_that_it_made() {
    let check = "stress-ng --affinity 1 --affinity-ops 20 --verify";
    plain("sh").args(["-c", check]).stdout_text();
    Container::new().shell(check);
}

/// What a shell script prints that `oslimits run` starts on the last of the CPUs.
fn on_the_last_cpu(script: &str) -> (String, String) {
    real_cpus();
    let cpus = super::views::Views::real().text("members.mask").to_owned();
    let mut taskset = plain("taskset");
    let last = cpus.rsplit(' ').next().unwrap();
    taskset.args(["-c", last]).arg(artefact("oslimits")).args(["run", "sh", "-c", script]);
    (taskset.env("ALL", cpus.replace(' ', ",")).stdout_text(), last.into())
}

#[test]
fn the_mask_that_run_starts_with_counts_as_a_cpuset() {
    let (printed, last) = on_the_last_cpu(
        "getconf _NPROCESSORS_ONLN; grep -c ^processor /proc/cpuinfo
         taskset -c 0 env -u LD_PRELOAD grep Cpus_allowed_list /proc/self/status",
    );
    assert_eq!(printed, format!("1\n1\nCpus_allowed_list:\t{last}\n"));
}

#[test]
fn that_mask_does_not_count_for_a_program_that_starts_outside_it() {
    let online = plain("getconf").arg("_NPROCESSORS_ONLN").stdout_text();
    assert_eq!(on_the_last_cpu("taskset -c $ALL getconf _NPROCESSORS_ONLN").0, online);
    let pinned =
        launcher().args(["taskset", "-c", "0", "getconf", "_NPROCESSORS_ONLN"]).stdout_text();
    assert_eq!(pinned, online, "a pin by the command is no operator's");
}
