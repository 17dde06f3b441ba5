//! C++'s `new` and `delete`.

use super::*;
use std::path::PathBuf;

fn operators(flags: &[&str]) -> PathBuf {
    probe("malloc-guard/operators.cpp", None, &[&["-std=c++17", "-O0"], flags].concat())
}

#[test]
fn bad_alloc_is_caught() {
    let fill = probe("malloc-guard/fill.cpp", None, &["-std=c++17"]);
    for kind in ["small", "large", "aligned"] {
        assert_catches_twice(Guarded::new().command(&fill).arg(kind), 75);
    }
}

#[test]
fn on_other_allocators_it_is_caught_if_new_calls_malloc() {
    let flags = ["-std=c++17", "-DOWN_OPERATORS", "-Wno-mismatched-new-delete"];
    for guarded in ALLOCATORS.map(Guarded::before) {
        for kind in ["small", "large"] {
            assert_catches_twice(
                guarded.command(probe("malloc-guard/fill.cpp", None, &flags)).arg(kind),
                75,
            );
        }
    }
}

#[test]
fn every_operator_works_and_fails_as_the_standard_says() {
    assert_eq!(Guarded::new().command(operators(&[])).stdout_text(), "0 of its own\n");
}

/// Some of jemalloc's get a block through the guard, and free it behind the guard's back.
#[test]
fn the_operators_of_other_allocators_are_not_refused_for_freed_blocks() {
    for guarded in ALLOCATORS.map(Guarded::before) {
        assert_eq!(
            guarded.command(operators(&["-DONLY_WHAT_FITS"])).stdout_text(),
            "0 of its own\n"
        );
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
fn a_sanitizer_without_an_allocator_is_guarded() {
    let fill = probe("malloc-guard/fill.cpp", None, &["-std=c++17", "-fsanitize=undefined"]);
    assert_catches_twice(Guarded::new().command(fill).arg("small"), 70);
}
