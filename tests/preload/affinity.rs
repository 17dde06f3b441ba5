//! Masks and pins under a count of 1. More ids need a larger machine, so the guests test those.

use super::container::*;
use crate::support::*;

scenarios!(
    Container::new(),
    probe("preload_affinity.c", None, &[]),
    [
        ids_run_from_0_in_every_call,
        pins_share_out_every_cpu_and_a_saved_mask_restores_them,
        masks_of_any_size_work,
        a_mask_that_is_sized_by_the_count_is_large_enough,
        an_id_beyond_the_count_is_a_real_cpu,
        a_pin_from_outside_survives_a_write_back,
    ]
);

#[cfg(target_arch = "x86_64")]
scenarios!(
    Container::new(),
    probe("preload_affinity.c", None, &[]),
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
