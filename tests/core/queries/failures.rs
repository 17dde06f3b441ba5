//! Missing, unreadable and garbled files.

use super::{CONTAINER, POD, container};
use crate::support::*;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

const LEAF_LIMITS: [&str; 2] = ["cg/pod/app/memory.max", "cg/pod/app/cpu.max"];

type Damage = fn(&Path);

const ABSENCES: [Damage; 3] = [
    |_| {},
    |path| fs::write(path, "").unwrap(),
    |path| drop(command("mkfifo").arg(path).stdout_text()),
];

const FAILURES: [Damage; 3] = [
    |path| fs::create_dir(path).unwrap(),
    |path| fs::write(path, b"\xff\0 nonsense\n").unwrap(),
    |path| {
        fs::write(path.with_extension("outside"), "1 1\n").unwrap();
        symlink(path.with_extension("outside"), path).unwrap();
    },
];

/// The answers of a process that had read `files` before the damage, and of one that had not.
fn after(damage: Damage, files: &[&str]) -> [Answers; 2] {
    let tree = container();
    let mut running = Driver::in_tree(&tree, &[]);
    assert_eq!(running.answers(), CONTAINER);
    let contents: Vec<_> =
        files.iter().map(|file| fs::read(tree.path().join(file)).unwrap()).collect();
    files.iter().for_each(|file| damage(&tree.vacate(file)));

    let mut drivers = [running, Driver::in_tree(&tree, &[])];
    let answers = drivers.each_mut().map(|driver| (driver.answers(), driver.answers()).1);
    for (file, content) in files.iter().zip(contents) {
        fs::write(tree.vacate(file), content).unwrap();
    }
    for mut driver in drivers {
        assert_eq!(driver.answers(), CONTAINER, "once {files:?} can be read again");
        assert_eq!(driver.finish(), "");
    }
    answers
}

#[test]
fn an_absent_or_empty_file_sets_no_limit() {
    for damage in ABSENCES {
        assert_eq!(after(damage, &LEAF_LIMITS), [POD, POD]);
        assert_eq!(after(damage, &["proc/self/cgroup"]), [HOST, HOST]);
        assert_eq!(after(damage, &["proc/self/mountinfo"]), [CONTAINER, HOST]);
    }
}

#[test]
fn any_other_failure_keeps_the_last_good_value() {
    for damage in FAILURES {
        assert_eq!(after(damage, &LEAF_LIMITS), [CONTAINER, POD]);
        assert_eq!(after(damage, &["proc/self/cgroup"]), [CONTAINER, HOST]);
        assert_eq!(after(damage, &["proc/self/mountinfo"]), [CONTAINER, HOST]);
        assert_eq!(
            after(damage, &["cg/pod/app/memory.current"]),
            [CONTAINER, (512 * MIB, 512 * MIB, 2)]
        );
        assert_eq!(after(damage, &["sys/devices/system/cpu/online"]), [CONTAINER, CONTAINER]);
    }
}

#[test]
fn a_level_that_cannot_be_read_does_not_freeze_the_others() {
    let tree = container();
    fs::create_dir(tree.vacate("cg/pod/memory.max")).unwrap();
    let mut driver = Driver::in_tree(&tree, &[]);
    assert_eq!(driver.answers(), CONTAINER);
    tree.limit_v2("cg/pod/app", 1024 * MIB, 24 * MIB, 3);
    assert_eq!(driver.answers(), (1024 * MIB, 1000 * MIB, 3));
}

#[test]
fn a_mask_without_an_online_cpu_is_a_failed_read() {
    let tree = Tree::host();
    tree.write("proc/self/status", "Cpus_allowed_list:\t0-2");
    let mut driver = Driver::in_tree(&tree, &[]);
    assert_eq!(driver.answers().2, 3);
    tree.write("sys/devices/system/cpu/online", "4-7");
    assert_eq!(driver.answers().2, 3);
}

#[test]
fn a_linked_directory_is_not_followed() {
    let tree = container();
    tree.limit_v2("outside", MIB, 0, 1);
    symlink(tree.path().join("outside"), tree.vacate("cg/pod/app")).unwrap();
    assert_eq!(Driver::in_tree(&tree, &[]).answers(), POD);
}

#[test]
fn without_proc_the_answers_are_this_machines() {
    let figure = |program, arguments: &[&str]| -> u64 {
        command(program)
            .args(arguments)
            .env_remove("OMP_NUM_THREADS")
            .stdout_text()
            .trim()
            .parse()
            .unwrap()
    };
    let empty = scratch();
    let (physical, available, count) =
        Driver::start(Driver::command(Link::Shared).env("OSLIMITS_ROOT", empty.path())).answers();
    assert_eq!(physical, figure("getconf", &["_PHYS_PAGES"]) * figure("getconf", &["PAGESIZE"]));
    assert!((1..physical).contains(&available));
    assert_eq!(count, figure("nproc", &[]));
}

#[test]
fn a_path_past_the_limit_is_a_failed_read() {
    let of_length = |length: usize| format!("/{}", "x".repeat(99)).repeat(length / 100);
    let tree = Tree::v2(&of_length(4000));
    tree.limit_v2("cg", 512 * MIB, 100 * MIB, 2);
    let mut running = Driver::in_tree(&tree, &[]);
    assert_eq!(running.answers(), CONTAINER);
    tree.write("proc/self/cgroup", format!("0::{}", of_length(4100)));
    assert_eq!(running.answers(), CONTAINER);
    assert_eq!(Driver::in_tree(&tree, &[]).answers(), HOST);
}

#[test]
fn other_settings_do_not_wipe_the_last_good_limits() {
    for orders in
        [&["plan -XX:-UseContainerSupport"][..], &["apply -XX:-UseContainerSupport", "reset"]]
    {
        let tree = container();
        let mut driver = Driver::in_tree(&tree, &[]);
        assert_eq!(driver.answers(), CONTAINER);
        for order in orders.iter().chain(&["no-descriptors"]) {
            driver.order(order);
        }
        assert_eq!(driver.answers(), CONTAINER, "after {orders:?}");
    }
}

#[test]
fn free_memory_is_the_answer_only_without_a_limit() {
    for (tree, expected) in [(container(), CONTAINER.1), (Tree::host(), 75 * MIB)] {
        tree.write("proc/meminfo", "MemTotal: 16777216 kB\nMemFree: 76800 kB");
        assert_eq!(Driver::in_tree(&tree, &[]).answers().1, expected);
    }
}
