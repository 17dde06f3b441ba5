//! Querying inside `malloc`, before `main`, in a handler, after `fork` and under a filter.

use crate::support::*;

fn container() -> Tree {
    let tree = Tree::v2("/");
    tree.limit_v2("cg", 8192 * MIB, 100 * MIB, 2);
    tree
}

scenarios!(
    container(),
    probe("safety_contexts.c", Some(Link::Static), &[super::WRAP_CLOCK]),
    [
        inside_malloc,
        before_main,
        a_million_calls_leave_no_descriptor,
        descriptors_can_be_closed_and_reused,
        a_cached_query_makes_no_system_call,
        usage_lasts_1_ms_and_limits_20,
        a_filter_that_refuses_everything_leaves_the_last_answers,
        a_handler_queries_in_the_middle_of_a_query,
        threads_query_and_override_while_one_forks,
    ]
);

#[test]
fn the_library_can_be_loaded_and_unloaded_again_and_again() {
    let reload = probe("safety_reload.c", None, &["-ldl"]);
    container().command(reload).arg(artefact("liboslimits.so")).stdout_text();
}
