//! The heap guard on this machine's kernel, under an override. The guests have the real limits.

use crate::support::*;
use std::path::PathBuf;
use std::process::Command;

struct Limited(Tree);

impl Limited {
    fn new() -> Self {
        let tree = Tree::with_own_size();
        command("chmod").args(["-R", "a+rX"]).arg(tree.path()).stdout_text();
        Self(tree)
    }

    fn command(&self, program: PathBuf) -> Command {
        let mut command = self.0.command(program);
        command.env("OSLIMITS_MEMORY_LIMIT", "256m");
        command
    }
}

scenarios!(
    Limited::new(),
    probe("heap-guard/pages.c", Some(Link::Static), &["-Wl,--wrap=syscall"]),
    [
        commits_count_once_without_pagemap,
        commits_count_once_though_mincore_calls_every_page_resident,
        written_pages_that_a_fork_shares_are_not_promised_again,
        the_child_of_a_threaded_fork_is_guarded,
        a_signal_handler_does_not_wait_for_its_own_thread,
        threads_that_never_come_back_hold_up_nobody,
        a_huge_commit_is_refused_without_a_look_at_its_pages,
        a_buffer_grows_to_most_of_the_limit,
        a_vm_that_collects_when_told_is_never_refused,
        a_vm_that_sets_its_threshold_by_the_guard_is_never_refused,
    ]
);

#[test]
fn a_vm_that_has_only_dlopen_is_guarded() {
    let vm = probe("heap-guard/dlopen.c", None, &["-ldl"]);
    Limited::new().command(vm).arg(artefact("liboslimits.so")).stdout_text();
}

/// The MiB that a guard would admit, with the reserve.
fn room_at_best(tree: &Tree) -> u64 {
    Driver::in_tree(tree, &[]).say("room").split(' ').next().unwrap().parse::<u64>().unwrap() / MIB
        + 8
}

#[test]
fn cache_is_room_however_far_its_statistics_may_lag() {
    let tree = Tree::layout("many-cpus");
    assert_eq!((Driver::in_tree(&tree, &[]).headroom() / MIB, room_at_best(&tree)), (9, 53));
}

#[test]
fn swap_that_zswap_never_writes_to_is_no_room() {
    let tree = Tree::layout("zswap-without-writeback");
    // At best, compression frees the 75 MiB that are anonymous.
    assert_eq!((Driver::in_tree(&tree, &[]).headroom() / MIB, room_at_best(&tree)), (53, 128));
    tree.write("sys/fs/cgroup/memory.zswap.writeback", 1);
    assert_eq!(Driver::in_tree(&tree, &[]).headroom() / MIB, 53 + 8_000_000 / 1024);
}

#[test]
fn all_that_the_kernel_may_be_able_to_free_is_room() {
    let tree = Tree::v2("/");
    tree.limit_v2("cg", 500 * MIB, 400 * MIB, 1);
    tree.write("cg/memory.min", 500 * MIB);
    // 30 MiB were given back with MADV_FREE.
    let sizes = [("file", 20), ("inactive_file", 50), ("slab_reclaimable", 7)];
    tree.write(
        "cg/memory.stat",
        sizes.map(|(key, size)| format!("{key} {}", size * MIB)).join("\n"),
    );
    assert_eq!((Driver::in_tree(&tree, &[]).headroom() / MIB, room_at_best(&tree)), (100, 157));
}

#[test]
fn the_unmapped_parts_of_huge_pages_are_room() {
    let tree = Tree::v2("/");
    tree.limit_v2("cg", 500 * MIB, 400 * MIB, 1);
    // Of the 380 MiB on the anonymous lists, 300 are mapped and 20 are tmpfs.
    let sizes =
        [("anon", 300), ("file", 20), ("shmem", 20), ("inactive_anon", 80), ("active_anon", 300)];
    tree.write(
        "cg/memory.stat",
        sizes.map(|(key, size)| format!("{key} {}", size * MIB)).join("\n"),
    );
    assert_eq!((Driver::in_tree(&tree, &[]).headroom() / MIB, room_at_best(&tree)), (100, 160));
}

#[test]
fn on_v1_page_tables_and_the_kernel_stacks_of_our_threads_are_no_room() {
    let tree = Tree::v1("memory", "/app");
    for (file, size) in [("limit", 8300), ("usage", 8222), ("kmem.usage", 30)] {
        tree.write(&format!("cg/app/memory.{file}_in_bytes"), size * MIB);
    }
    tree.write("cg/app/memory.stat", format!("total_rss {}", 8192 * MIB));
    assert_eq!(room_at_best(&tree), 78 + 30 - 16);
    tree.write("proc/self/status", "VmPTE:\t   18432 kB\nThreads:\t512");
    assert_eq!(room_at_best(&tree), 78 + 30 - 18 - 10);
}
