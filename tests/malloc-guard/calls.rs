//! Each of the C library's calls, on each C library and allocator.

use super::*;
use std::path::PathBuf;

pub fn calls() -> PathBuf {
    probe("malloc-guard/calls.c", None, &[])
}

scenarios!(
    Guarded::new(),
    calls(),
    [
        each_allocating_call_fails,
        memory_is_filled_again_and_again_with_room_for_a_handler,
        a_retry_does_not_take_the_handlers_room,
        arenas_are_refused,
        malloc_in_place_of_arenas_is_refused_and_a_handler_gets_no_arena,
        the_refusal_of_a_piece_and_its_header_waits_for_another_request,
        a_thread_that_finds_no_arena_for_a_few_objects_gets_them,
        small_mappings_are_refused,
        commits_are_refused_and_written_pages_are_not,
        a_growing_mapping_is_refused,
        the_break_is_refused,
        reservations_and_stacks_are_neither_refused_nor_written,
        unwritten_blocks_count_until_they_are_freed,
        a_huge_block_stays_unwritten,
        calloc_is_refused_before_it_clears,
        realloc_is_refused_and_keeps_the_contents,
        realloc_within_the_allocators_size_is_refused_too,
        large_blocks_that_are_shrunk_and_kept_are_refused,
        copies_and_arrays_are_refused,
        blocks_that_are_freed_with_their_size_stop_counting,
        the_smallest_stack_is_enough,
        children_of_a_threaded_process_are_guarded,
        a_thread_that_does_not_grow_is_spared,
        threads_that_fill_in_turn_leave_room_for_handlers_and_for_the_main_thread,
        bad_arguments_and_errno_are_as_ever,
    ]
);

/// The scenarios whose outcome depends on the allocator.
pub const OF_AN_ALLOCATOR: [&str; 9] = [
    "each_allocating_call_fails",
    "unwritten_blocks_count_until_they_are_freed",
    "calloc_is_refused_before_it_clears",
    "realloc_is_refused_and_keeps_the_contents",
    "realloc_within_the_allocators_size_is_refused_too",
    "copies_and_arrays_are_refused",
    "blocks_that_are_freed_with_their_size_stop_counting",
    "the_smallest_stack_is_enough",
    "bad_arguments_and_errno_are_as_ever",
];

#[test]
fn a_constructor_is_refused() {
    let guarded = Guarded::new();
    guarded
        .command(calls())
        .arg("a_constructor_is_refused")
        .env("ASK_BEFORE_MAIN", "1")
        .stdout_text();
}

#[test]
fn in_front_of_other_allocators() {
    for guarded in ALLOCATORS.map(Guarded::before) {
        for scenario in OF_AN_ALLOCATOR {
            guarded.command(calls()).arg(scenario).stdout_text();
        }
    }
}

/// There it sees no `malloc`.
#[test]
fn behind_other_allocators_it_guards_arenas_and_does_no_harm() {
    for allocator in ALLOCATORS {
        let guarded = Guarded::with_preloads(format!("{allocator}:{}", library()));
        guarded.command(calls()).arg("bad_arguments_and_errno_are_as_ever").stdout_text();
        // tcmalloc has an `mmap` of its own, which goes straight to the kernel.
        if !allocator.contains("tcmalloc") {
            guarded.command(calls()).arg("small_mappings_are_refused").stdout_text();
        }
    }
}

#[test]
fn on_musl() {
    let (directory, guarded) = (scratch(), Guarded::new());
    let (source, program) =
        (project().join("tests/malloc-guard/programs/calls.c"), directory.path().join("calls"));
    command("musl-gcc").arg("-O1").arg(source).arg("-o").arg(&program).stdout_text();
    let more = ["small_mappings_are_refused", "children_of_a_threaded_process_are_guarded"];
    for scenario in OF_AN_ALLOCATOR.iter().chain(&more) {
        guarded.command(&program).arg(scenario).stdout_text();
    }
}

/// The control of all the others.
#[test]
fn without_the_library_or_a_limit_nothing_is_refused() {
    let (unguarded, guarded) = (Guarded::with_preloads(String::new()), Guarded::new());
    let mut without_limit = guarded.command(calls());
    without_limit.env_remove("OSLIMITS_MEMORY_LIMIT");
    for command in [&mut unguarded.command(calls()), &mut without_limit] {
        let message = command.arg("each_allocating_call_fails").refusal();
        assert_contains(&message, "total < 2 *");
        assert!(!message.contains("oslimits"), "{message}");
    }
}

#[test]
fn only_the_first_refusal_is_explained() {
    let guarded = Guarded::new();
    let output = guarded.command(calls()).arg("a_huge_block_stays_unwritten").output().unwrap();
    let line = String::from_utf8(output.stderr).unwrap();
    assert!(line.starts_with("oslimits: refused 40 MiB to process "), "{line}");
    assert!(
        line.ends_with(" in use, 40 MiB allocated and not yet written, limit 64 MiB\n"),
        "{line}"
    );

    let output =
        guarded.command(calls()).arg("children_of_a_threaded_process_are_guarded").output();
    let lines = String::from_utf8(output.unwrap().stderr).unwrap();
    assert_eq!(lines.lines().count(), 5, "each child has one: {lines}");
    let output = guarded.command(calls()).arg("each_allocating_call_fails").output().unwrap();
    assert_eq!(output.stderr.iter().filter(|&&byte| byte == b'\n').count(), 1, "{output:?}");
}

#[test]
fn the_line_names_the_limit_that_was_met() {
    let tree = Tree::v2("/");
    tree.limit_v2("cg", 4096 * MIB, 90 * MIB, 1);
    tree.write("cg/memory.high", 100 * MIB);
    tree.write("cg/memory.stat", format!("inactive_file {}", 5 * MIB));
    let mut lua = tree.command("lua5.4");
    let line = lua.args(["-e", "x = ('x'):rep(20 << 20)"]).env("LD_PRELOAD", library()).refusal();
    assert_contains(&line, ": 85 MiB in use, 0 B allocated and not yet written, limit 100 MiB\n");
}

#[test]
fn it_acts_only_in_the_programs_that_are_named() {
    for (names, is_refused) in [("perl, lua5.4", true), ("perl", false)] {
        let guarded = Guarded::new();
        let mut lua = guarded.command("lua5.4");
        lua.args(["-e", "print((pcall(string.rep, 'x', 70 << 20)))"]);
        assert_eq!(
            lua.env("OSLIMITS_PRELOAD_PROGRAMS", names).stdout_text(),
            format!("{}\n", !is_refused)
        );
    }
}

#[test]
fn of_two_copies_one_does_the_work() {
    let directory = scratch();
    let copy = directory.path().join("copy.so");
    std::fs::copy(library(), &copy).unwrap();
    let guarded = Guarded::with_preloads(format!("{}:{}", library(), copy.display()));
    for scenario in OF_AN_ALLOCATOR {
        guarded.command(calls()).arg(scenario).stdout_text();
    }
}
