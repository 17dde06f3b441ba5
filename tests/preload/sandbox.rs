//! Programs under seccomp filters.

use super::container::*;
use crate::support::*;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

fn sandbox_probe() -> PathBuf {
    probe("preload/sandbox.c", None, &["-Wl,-z,now"])
}

scenarios!(
    Container::new(),
    sandbox_probe(),
    [
        the_calls_still_give_the_limits,
        strict_mode_is_survived,
        a_filter_that_spares_us_or_is_refused_changes_nothing,
        a_refusing_filter_gives_the_real_file,
    ]
);

#[test]
fn no_filter_of_its_own_kills_a_program_that_it_spares_alone() {
    let needed = numbers(plain(sandbox_probe()).arg("forbid_each_call"));
    assert!(needed.contains(&(libc::SYS_openat as u64)) && needed.len() < 20, "{needed:?}");

    let container = Container::new();
    let mut live = preloaded(sandbox_probe());
    live.env("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "1").env("OSLIMITS_MEMORY_LIMIT", "512m");
    for mut command in [container.command(sandbox_probe()), live] {
        let mut more = numbers(command.arg("forbid_each_call"));
        more.retain(|call| !needed.contains(call));
        assert_eq!(more, [0; 0]);
    }
}

/// A filter cannot be read once it is installed, so an inherited one is unknown.
#[test]
fn an_inherited_killing_filter_is_survived_without_file_views() {
    let container = Container::new();
    let mut command = container.command(sandbox_probe());
    command.arg("start_cat_under_a_killing_filter");
    assert_eq!(command.status().unwrap().signal(), Some(libc::SIGSYS));
    command.env("OSLIMITS_PRELOAD_FILE_VIEWS", "off").stdout_text();
}
