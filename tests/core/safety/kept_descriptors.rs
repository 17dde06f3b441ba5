//! Descriptors that are kept on request. The guests have `fork` with a move, and `chroot`.

use crate::support::*;

fn container() -> Tree {
    let tree = Tree::v2("/app");
    tree.limit_v2("cg/app", 512 * MIB, 100 * MIB, 2);
    tree
}

scenarios!(
    container(),
    probe("core/kept_descriptors.c", Some(Link::Static), &[]),
    [
        they_close_on_exec_and_on_release,
        answers_stay_live_with_no_descriptor_left,
        keeping_fails_cleanly_with_no_descriptor_left,
        a_file_that_appears_or_is_replaced_is_read,
        numbers_that_the_program_reuses_stay_its_own,
        the_standard_streams_numbers_are_left_free,
        no_more_than_64_are_kept,
        threads_ask_while_one_releases_and_forks,
        a_number_that_is_reused_in_the_middle_of_a_read_gives_no_wrong_answer,
        a_file_that_passes_for_ours_is_found_out_by_its_reading,
        nothing_is_taken_from_a_pipe_or_a_socket_in_our_place,
    ]
);
