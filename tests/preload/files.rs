//! Views as files.

use super::container::*;
use crate::support::*;

scenarios!(
    Container::new(),
    probe("preload/files.c", None, &[]),
    [
        every_way_of_opening_gives_the_view,
        every_spelling_of_the_path_gives_the_view,
        namesakes_are_left_alone,
        other_opens_keep_their_modes_and_errors,
        a_view_is_like_the_real_descriptor,
        a_rewind_gives_fresh_numbers,
        the_first_read_gives_the_figures_of_now,
        a_status_shows_what_the_program_has_just_done,
        duplicates_and_children_share_the_offset,
        a_view_is_refreshed_after_a_change_of_user,
        threads_that_share_a_view_each_read_a_whole_one,
        a_refresh_never_touches_a_file_that_has_taken_the_number,
        a_polled_view_shows_the_limit_by_every_route,
        a_view_can_be_polled,
        many_views_can_be_polled,
        a_reused_number_is_no_longer_a_view,
    ]
);

#[test]
fn a_view_can_be_copied_and_inherited() {
    let script = "cp /proc/meminfo copy; head -n 1 copy; env -i head -n 1 </proc/meminfo";
    assert_eq!(Container::new().shell(script), "MemTotal:         524288 kB\n".repeat(2));
}

/// `free -s` opens the file once. Its later lines may have been written before the change.
#[test]
fn a_repeating_free_follows_a_resize() {
    let script = "coproc { exec timeout 60 free -m -s 0.05; }
        next() { while read -r name total _; do [[ $name != Mem: || $total == $1 ]] || break; done; }
        next 0 <&$COPROC; echo $total
        echo 1073741824 >new; mv new cg/memory.max
        next 512 <&$COPROC; echo $total
        kill $COPROC_PID";
    assert_eq!(Container::new().shell(script), "512\n1024\n");
}

#[test]
fn an_inherited_view_is_fresh_when_it_is_read() {
    let script = "exec 3</proc/meminfo; echo 1073741824 >cg/memory.max; grep MemTotal <&3";
    assert_eq!(Container::new().shell(script), "MemTotal:        1048576 kB\n");
}

#[test]
fn a_processs_own_status_has_the_ids_of_its_mask() {
    let script = "grep Cpus_allowed /proc/self/status | sed 's/\t[0,]*1$/ 1/'";
    assert_eq!(Container::new().shell(script), "Cpus_allowed: 1\nCpus_allowed_list:\t0\n");
    let by_pid = "exec grep Cpus_allowed_list /proc/$$/status";
    assert_eq!(Container::new().shell(by_pid), "Cpus_allowed_list:\t0\n");
}
