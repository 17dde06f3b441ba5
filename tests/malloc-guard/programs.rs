//! Interpreters and tools, started as their users would.

use super::*;

fn fill(guarded: &Guarded, interpreter: &str, script: &str, kind: &str) -> Command {
    let mut command = guarded.command(interpreter);
    command.arg(project().join("tests/malloc-guard/programs").join(script)).arg(kind);
    command.env("OPENBLAS_NUM_THREADS", "1");
    command
}

#[test]
fn python_catches_memory_error() {
    for kind in ["small", "medium", "large", "threads"] {
        assert_catches_twice(&mut fill(&Guarded::new(), "/usr/bin/python3", "fill.py", kind), 70);
    }
}

#[test]
fn lua_catches_its_error() {
    assert_catches_twice(&mut fill(&Guarded::new(), "lua5.4", "fill.lua", "small"), 75);
}

/// Their code counts here, as the override is on the process's whole size.
#[test]
#[ignore = "needs whole runtimes: make test-malloc-guard"]
fn numpy_and_ruby_catch_theirs() {
    let guarded = Guarded::new();
    for kind in ["numpy", "zeros"] {
        assert_catches_twice(&mut fill(&guarded, "/usr/bin/python3", "fill.py", kind), 60);
    }
    for kind in ["small", "large"] {
        assert_catches_twice(&mut fill(&guarded, "ruby", "fill.rb", kind), 60);
    }
}

#[test]
fn a_pipeline_gives_the_same_output_and_no_message() {
    let script =
        "exec 2>&1; seq 200000 | sed s/1/one/ | sort | awk '{ print length }' | xz -1 | cksum";
    let [with, without] = [Guarded::new(), Guarded::with_preloads(String::new())]
        .map(|place| place.command("bash").args(["-o", "pipefail", "-c", script]).stdout_text());
    assert_eq!(with, without);
}

#[test]
fn a_small_command_does_not_look_for_a_limit() {
    let opened = |command: &[&str]| {
        let mut strace = crate::support::command("strace");
        strace.args(["-o", "/dev/stdout", "-e", "trace=%file", "-E"]);
        strace.arg(format!("LD_PRELOAD={}", library())).args(command).stdout_text()
    };
    assert!(!opened(&["cat", "/dev/null"]).contains("cgroup"));
    assert_contains(&opened(&["lua5.4", "-e", "x = ('x'):rep(1 << 20)"]), "cgroup");
}

#[test]
fn oslimits_run_loads_it_and_its_memory_flag_is_a_limit() {
    let (tree, mut run) = (Tree::with_own_size(), tool());
    run.env("OSLIMITS_ROOT", tree.path())
        .args(["run", "--guard", "--memory", "64m", "--", "lua5.4"]);
    assert_catches_twice(
        run.arg(project().join("tests/malloc-guard/programs/fill.lua")).arg("small"),
        75,
    );
}
