//! The ways in which a shim can hang, crash or corrupt a program.

use super::container::*;
use super::views::{Views, views_probe};
use crate::support::*;
use std::path::PathBuf;

fn hazards_probe() -> PathBuf {
    probe("preload/hazards.c", None, &["-fexceptions", "-Wl,-z,now"])
}

scenarios!(
    Container::new(),
    hazards_probe(),
    [
        nothing_is_allocated,
        an_answer_before_the_environment_is_not_kept,
        a_pending_dlerror_is_kept,
        children_of_a_threaded_fork_never_hang,
        no_descriptor_is_kept,
        few_descriptors_give_a_whole_file_and_recover,
        a_file_size_limit_gives_the_real_file,
        a_cancelled_thread_unwinds_through_open,
        views_outlive_the_main_thread,
    ]
);

/// The probe checks `errno` around every view. Here most of the files that we look for are absent.
#[test]
fn errno_is_kept_when_our_own_reads_fail() {
    let empty = scratch();
    let mut command = preloaded(views_probe());
    command.env("OSLIMITS_ROOT", empty.path()).env("OSLIMITS_MEMORY_LIMIT", "512m");
    assert_eq!(Views::of(&mut command).get("total"), LIMIT);
}

/// They ask before any constructor has run, and from inside `malloc`.
#[test]
fn other_allocators_start() {
    let (container, ours) = (Container::new(), library().display().to_string());
    for allocator in ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2"] {
        for preloads in [format!("{allocator} {ours}"), format!("{ours} {allocator}")] {
            let run = |program: &[&std::ffi::OsStr]| {
                let mut command = container.command("timeout");
                command.args(["60", "env"]).arg(format!("LD_PRELOAD={preloads}")).args(program);
                command.env("MALLOC_CONF", "percpu_arena:percpu");
                command
            };
            assert_contains(
                &run(&["cat".as_ref(), "/proc/self/maps".as_ref()]).stdout_text(),
                allocator,
            );
            assert_eq!(Views::of(&mut run(&[views_probe().as_ref()])).sizes(), (1, 1, LIMIT));
        }
    }
}
