//! What works without the guard works with it. These use this machine's own files, as a user's program does.

use super::*;
use std::path::PathBuf;

/// Runs the command without the guard and with it, and returns the two outputs.
#[track_caller]
fn alone_and_guarded(limit: &str, words: &[&dyn AsRef<OsStr>]) -> [Output; 2] {
    [String::new(), library()].map(|preloads| {
        let mut command = command("timeout");
        command.args(["--signal=KILL", "120", "env"]).arg(format!("LD_PRELOAD={preloads}"));
        command.args(words).env("OSLIMITS_MEMORY_LIMIT", limit).output().unwrap()
    })
}

#[track_caller]
pub fn assert_works_alike(limit: &str, words: &[&dyn AsRef<OsStr>]) {
    let [alone, guarded] = alone_and_guarded(limit, words);
    assert!(alone.status.success(), "the control: {alone:?}");
    assert_eq!(guarded, alone);
}

fn source(name: &str) -> PathBuf {
    project().join("tests/malloc-guard/programs").join(name)
}

macro_rules! alike {
    ($($name:ident),+ $(,)?) => {
        pub const SCENARIOS: &[&str] = &[$(stringify!($name)),+];
        $(#[test]
        fn $name() {
            assert_works_alike("256m", &[&probe("malloc-guard/healthy.c", None, &[]), &stringify!($name)]);
        })+
    };
}

alike!(
    buffers_that_are_barely_used_stay_unwritten,
    a_collector_maps_while_it_has_suspended_a_thread,
    a_signal_handler_maps_while_threads_allocate,
    threads_jump_out_of_their_calls,
    the_child_of_vfork_allocates,
    a_descriptor_is_placed_with_dup2_while_a_thread_allocates,
    low_descriptors_stay_free,
    nobody_reads_standard_error,
    standard_error_is_a_full_pipe,
    descriptor_2_is_a_data_file,
    standard_error_may_not_grow,
    a_large_string_is_appended_to_in_place,
    a_table_of_zeros_is_not_looked_at,
);

#[test]
fn a_leaking_python_server_ends_and_does_not_spin() {
    let [alone, guarded] = alone_and_guarded("64m", &[&"/usr/bin/python3", &source("spin.py")]);
    assert!(alone.status.success() && guarded.status.success(), "{alone:?} {guarded:?}");
    let answers = String::from_utf8(guarded.stdout).unwrap();
    assert!(answers.contains("MemoryError") && answers.ends_with("ok\n"), "{answers}");
}

#[test]
fn a_plugin_keeps_its_own_operator_new() {
    let script = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).run())";
    let plugin = probe("malloc-guard/plugin.cpp", None, &["-shared", "-fPIC"]);
    assert_works_alike("2g", &[&"/usr/bin/python3", &"-c", &script, &plugin]);
}

/// The limit is less than they use, so a guard that acted would refuse.
#[test]
fn sanitizers_report_what_they_do_alone() {
    let sanitized = |flag| probe("malloc-guard/sanitized.cpp", None, &["-w", flag]);
    for flag in ["-fsanitize=address", "-fsanitize=thread", "-fsanitize=leak"] {
        // ThreadSanitizer cannot start under some kernels' random addresses.
        assert_works_alike("9m", &[&"setarch", &"-R", &sanitized(flag), &"clean"]);
    }
    for output in alone_and_guarded("2g", &[&sanitized("-fsanitize=address"), &"mismatch"]) {
        assert_contains(&String::from_utf8_lossy(&output.stderr), "alloc-dealloc-mismatch");
    }
}

#[test]
#[ignore = "needs whole runtimes: make test-malloc-guard"]
fn mono_collects_while_its_threads_allocate() {
    let directory = scratch();
    let program = directory.path().join("collect.exe");
    command("mcs")
        .arg(format!("-out:{}", program.display()))
        .arg(source("Collect.cs"))
        .stdout_text();
    assert_works_alike("2g", &[&"mono", &program]);
}

#[test]
fn no_file_is_opened_until_the_process_forks_or_closes_ours_or_loses_its_main_thread() {
    let mut strace = command("strace");
    strace.args([
        "-f",
        "-o",
        "/dev/stdout",
        "-e",
        "trace=/^open,/access",
        "-E",
        "OSLIMITS_MEMORY_LIMIT=64m",
    ]);
    strace.arg(format!("-ELD_PRELOAD={}", library())).arg(probe("malloc-guard/files.c", None, &[]));
    let trace = strace.stdout_text();
    let stretches: Vec<_> =
        trace.split("\"/start\"").skip(1).map(|it| it.split("\"/end\"").next().unwrap()).collect();
    assert_contains(&trace, "/proc/self/cgroup");
    assert!(stretches.len() == 4 && !stretches.concat().contains("open"), "{stretches:#?}");
}
