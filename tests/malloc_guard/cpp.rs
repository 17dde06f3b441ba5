//! C++'s `new` and `delete`.

use super::*;
use std::path::PathBuf;

fn operators(flags: &[&str]) -> PathBuf {
    probe("malloc_guard/operators.cpp", None, &[&["-std=c++17", "-O0"], flags].concat())
}

fn with_each_allocator() -> impl Iterator<Item = Guarded> {
    ALLOCATORS.into_iter().map(Guarded::before).chain([Guarded::new()])
}

#[test]
fn bad_alloc_is_caught() {
    let fill = probe("malloc_guard/fill.cpp", None, &["-std=c++17"]);
    for guarded in with_each_allocator() {
        for kind in ["small", "large", "aligned"] {
            assert_catches_twice(guarded.command(&fill).arg(kind), 75);
        }
    }
}

#[test]
fn every_operator_works_and_fails_as_the_standard_says() {
    for guarded in with_each_allocator() {
        assert_eq!(guarded.command(operators(&[])).stdout_text(), "0 of its own\n");
    }
}

#[test]
fn a_programs_own_operators_are_still_called() {
    let program = operators(&["-DOWN_OPERATORS", "-Wno-sized-deallocation"]);
    assert_eq!(Guarded::new().command(program).stdout_text(), "18 of its own\n");
}

#[test]
fn a_c_program_can_load_a_cpp_library() {
    let script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).use_operators()";
    let guarded = Guarded::new();
    let mut python = guarded.command("/usr/bin/python3");
    python.args(["-c", script]).arg(operators(&["-shared", "-fPIC"]));
    assert_eq!(python.stdout_text(), "0 of its own\n");
}

#[test]
fn sanitizers_start_and_work() {
    let tree = Tree::with_own_size();
    for sanitizer in ["-fsanitize=address", "-fsanitize=undefined"] {
        let mut fill = tree.command(probe("malloc_guard/fill.cpp", None, &["-std=c++17", sanitizer]));
        fill.env("LD_PRELOAD", library()).env("OSLIMITS_MEMORY_LIMIT", "512m");
        assert_contains(&fill.args(["small", "1", "40"]).stdout_text(), "fitted");
    }
}
