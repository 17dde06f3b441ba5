//! Choosing a mount, in ways that the layouts do not cover.

use super::{CONTAINER, container};
use crate::support::*;

fn answers_with_mounts(tree: &Tree, mounts: &str) -> Answers {
    tree.write("proc/self/mountinfo", mounts);
    Driver::in_tree(tree, &[]).answers()
}

#[test]
fn a_mount_under_a_covered_parent_is_passed_over() {
    let tree = container();
    tree.limit_v2("old/cg/pod/app", MIB, 0, 1);
    let mounts = "9 3 0:9 / /old rw - tmpfs x rw\n1 0 0:1 / / rw - ext4 x rw\n3 1 0:3 / /old rw - tmpfs x rw\n\
                  5 1 0:2 /pod /cg/pod rw - cgroup2 x rw\n4 3 0:2 / /old/cg rw - cgroup2 x rw";
    assert_eq!(answers_with_mounts(&tree, mounts), CONTAINER);
}

#[test]
fn a_mount_that_moves_is_followed_by_the_next_query() {
    let tree = container();
    let mut driver = Driver::in_tree(&tree, &[]);
    assert_eq!(driver.answers(), CONTAINER);
    std::fs::rename(tree.path().join("cg"), tree.path().join("moved")).unwrap();
    tree.write("proc/self/mountinfo", "2 1 0:2 / /moved rw - cgroup2 x rw");
    std::thread::sleep(std::time::Duration::from_millis(40));
    assert_eq!(driver.order("query"), CONTAINER);
}

#[test]
fn a_mount_that_only_shares_the_first_letters_covers_nothing() {
    let mounts = "2 1 0:2 / /cg rw - cgroup2 x rw\n3 1 0:3 / /c rw - tmpfs x rw\n4 2 0:4 / /cg/other rw - tmpfs x rw";
    assert_eq!(answers_with_mounts(&container(), mounts), CONTAINER);
}

#[test]
fn a_tall_stack_of_the_same_mount_still_leads_to_the_cgroup() {
    let mounts: Vec<_> =
        (2..500).map(|id| format!("{id} {} 0:2 / /cg rw - cgroup2 x rw", id - 1)).collect();
    assert_eq!(answers_with_mounts(&container(), &mounts.join("\n")), CONTAINER);
}

#[test]
fn fields_of_any_length_are_passed_over() {
    let long = "x".repeat(100_000);
    let mounts = format!(
        "3 1 0:3 /{long} /{long} rw - tmpfs x rw\n4 1 0:3 / /{long} rw - tmpfs x rw\n\
         2 1 0:2 / /cg rw,{long} {long} - cgroup2 {long} rw,{long}"
    );
    assert_eq!(answers_with_mounts(&container(), &mounts), CONTAINER);
}

#[test]
fn a_mount_point_cannot_lead_out_of_the_root() {
    let tree = container();
    assert_eq!(answers_with_mounts(&tree, "2 1 0:2 / /proc/../cg rw - cgroup2 x rw"), HOST);
}

#[test]
fn the_search_for_our_pid_continues_below_the_namespace() {
    let tree = container();
    tree.write("proc/self/cgroup", "0::/app");
    for (directory, pids) in
        [("a/app", "4\n421"), ("pod/app", "7\n42"), ("z/app", "142"), ("z", "42")]
    {
        tree.write(&format!("cg/{directory}/cgroup.procs"), pids);
    }
    let mounts = "2 1 0:2 /.. /cg rw - cgroup2 x rw";
    assert_eq!(answers_with_mounts(&tree, mounts), CONTAINER);
    // As in a threaded cgroup, whose processes cannot be read.
    std::fs::create_dir(tree.vacate("cg/pod/app/cgroup.procs")).unwrap();
    tree.write("cg/pod/app/cgroup.threads", "42\n43");
    assert_eq!(answers_with_mounts(&tree, mounts), CONTAINER);
    tree.write("cg/pod/app/cgroup.procs", "7");
    assert_eq!(answers_with_mounts(&tree, mounts), HOST);
}

#[test]
fn the_tightest_of_hundreds_of_limited_levels_binds() {
    let tree = Tree::v2(&"/a".repeat(200));
    for depth in 1..=200 {
        let (limit, cpus) = if depth == 3 { (512, 2) } else { (1000 + depth, 5) };
        tree.limit_v2(&format!("cg{}", "/a".repeat(depth as usize)), limit * MIB, 100 * MIB, cpus);
    }
    assert_eq!(Driver::in_tree(&tree, &[]).answers(), CONTAINER);
}
