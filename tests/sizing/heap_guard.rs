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
    probe("heap_guard_pages.c", Some(Link::Static), &["-Wl,--wrap=syscall"]),
    [
        commits_count_once_without_pagemap,
        commits_count_once_though_mincore_calls_every_page_resident,
        written_pages_that_a_fork_shares_are_not_promised_again,
        the_child_of_a_threaded_fork_is_guarded,
        a_signal_handler_does_not_wait_for_its_own_thread,
    ]
);
