//! Programs that go on after a refusal.

use super::*;

scenarios!(
    Guarded::new(),
    probe("malloc-guard/giving_way.c", None, &[]),
    [
        a_leak_of_any_size_is_refused_then_let_through_and_after_freeing_refused_again,
        a_leak_of_mappings_is_let_through,
        a_leak_with_a_thread_for_each_request_is_let_through,
        a_leak_that_frees_its_unfinished_request_is_let_through,
        oversized_requests_are_refused_for_ever,
    ]
);
