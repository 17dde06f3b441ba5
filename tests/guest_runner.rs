//! When `tests/kernel/run` boots a guest again. A second boot must never hide a fault of ours.

use crate::support::*;
use std::fs;
use std::os::unix::fs::symlink;

/// Whether the runner passes, and how often it boots, when the boots would end as given.
fn outcome(endings: &[&str]) -> (bool, usize) {
    let root = scratch();
    let kernel = root.path().join("tests/kernel");
    fs::create_dir_all(&kernel).unwrap();
    symlink(project().join("tests/kernel/run"), kernel.join("run")).unwrap();
    symlink(project().join("tests/probes/scripted-guest"), kernel.join("in-guest")).unwrap();
    fs::write(root.path().join("boots"), endings.join("\n") + "\n").unwrap();
    let output = command(kernel.join("run")).env("GUESTS", "6.1-v2").output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&output.stdout).matches("boot: ").count())
}

#[test]
fn the_emulators_crash_earns_one_more_boot() {
    assert_eq!(outcome(&["int3", "pass"]), (true, 2));
    assert_eq!(outcome(&["int3", "failure", "pass"]), (false, 2));
    assert_eq!(outcome(&["int3", "int3", "pass"]), (false, 2));
}

#[test]
fn every_other_ending_is_final() {
    assert_eq!(outcome(&["pass", "pass"]), (true, 1));
    for ending in ["failure", "failure, then int3", "panic", "timeout"] {
        assert_eq!(outcome(&[ending, "pass"]), (false, 1), "{ending}");
    }
}
