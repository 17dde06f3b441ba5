use crate::support::*;
use std::fs;
use std::process::Command;

/// The answers that `capture` expects, and those that its replay gives.
fn round_trip(capture: &mut Command) -> [Answers; 2] {
    let directory = scratch();
    let file = directory.path().join("captured.case");
    fs::write(&file, capture.arg("capture").stdout_text()).unwrap();
    let replayed = tool().arg("--replay").arg(&file).args(["show", "--json"]).json();
    [Layout::open(file).expected, answers_in(&replayed)]
}

#[test]
fn every_layout_survives_capture_and_replay() {
    for layout in Layout::all() {
        let answers = round_trip(tool().arg("--replay").arg(&layout.file));
        assert_eq!(answers, [layout.expected; 2], "{:?}", layout.file);
    }
}

#[test]
fn this_machine_survives_capture_and_replay() {
    let [expected, replayed] = round_trip(&mut tool());
    assert_eq!(replayed, expected);
    let live = answers_in(&tool().args(["show", "--json"]).json());
    assert_eq!((replayed.0, replayed.2), (live.0, live.2));
}

#[test]
fn overrides_and_unreadable_files_are_captured_too() {
    let tree = Tree::v2("/pod/app");
    tree.limit_v2("cg/pod", 512 * MIB, 12 * MIB, 2);
    fs::create_dir(tree.vacate("cg/pod/app/memory.max")).unwrap();
    let capture = tree.tool().arg("capture").stdout_text();
    assert_contains(&capture, "-- cg/pod/app/memory.max (unreadable) --\n");
    let variables = [("OSLIMITS_MEMORY_LIMIT", "64m"), ("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "5")];
    assert_eq!(round_trip(tree.tool().envs(variables)), [(64 * MIB, 54 * MIB, 5); 2]);
}

#[test]
fn a_capture_leaves_out_what_changes_no_answer() {
    let tree = Tree::v2("/");
    let mounts = [
        "1 0 0:1 /secret / rw - overlay secret rw,lowerdir=/secret",
        "2 1 0:2 / /cg rw - cgroup2 none rw",
        "3 1 0:3 / /mnt/secret rw - cifs //secret rw,password=secret",
    ];
    tree.write("proc/self/mountinfo", mounts.join("\n"));
    tree.write("proc/self/status", "Name:\tsecret\nTgid:\t42\nCpus_allowed_list:\t0-7");
    let capture = tree.tool().env("TOKEN", "secret").arg("capture").stdout_text();
    assert_contains(&capture, mounts[1]);
    assert!(!capture.contains("secret"), "{capture}");
}
