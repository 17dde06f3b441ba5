//! Limits that no readable mountinfo leads to.

use super::CONTAINER;
use crate::support::*;

/// The process's own size, which counts where no usage can be read.
const RESIDENT: u64 = 10 * MIB;

fn denied(membership: &str) -> Tree {
    let tree = Tree::host();
    tree.write("proc/self/cgroup", membership);
    std::fs::create_dir(tree.vacate("proc/self/mountinfo")).unwrap();
    tree
}

fn limit_v1(tree: &Tree, cgroup: &str) {
    tree.write(&format!("sys/fs/cgroup/memory{cgroup}/memory.limit_in_bytes"), 512 * MIB);
    tree.write(&format!("sys/fs/cgroup/memory{cgroup}/memory.usage_in_bytes"), 100 * MIB);
    tree.write(&format!("sys/fs/cgroup/cpu,cpuacct{cgroup}/cpu.cfs_quota_us"), 200_000);
    tree.write(&format!("sys/fs/cgroup/cpu,cpuacct{cgroup}/cpu.cfs_period_us"), 100_000);
    std::os::unix::fs::symlink("cpu,cpuacct", tree.vacate("sys/fs/cgroup/cpu")).unwrap();
}

#[test]
fn without_mountinfo_an_ancestors_limits_are_found_on_v2() {
    let tree = denied("0::/pod/app");
    tree.limit_v2("sys/fs/cgroup/pod", 512 * MIB, 100 * MIB, 2);
    tree.write("sys/fs/cgroup/pod/app/memory.max", "max");
    assert_eq!(Driver::in_tree(&tree, &[]).answers(), CONTAINER);
}

#[test]
fn so_are_those_of_v1_on_a_host_and_in_a_container() {
    for shown_at in ["/docker/5f", ""] {
        let tree = denied("2:memory:/docker/5f\n1:cpu,cpuacct:/docker/5f\n0::/");
        limit_v1(&tree, shown_at);
        assert_eq!(Driver::in_tree(&tree, &[]).answers(), CONTAINER, "at {shown_at:?}");
    }
}

#[test]
fn a_path_that_climbs_is_not_followed() {
    let tree = denied("0::/../other");
    tree.limit_v2("sys/fs/other", MIB, 0, 1);
    tree.limit_v2("sys/fs/cgroup", MIB, 0, 1);
    assert_eq!(Driver::in_tree(&tree, &[]).answers(), HOST);
}

#[test]
fn mountinfo_that_can_be_read_again_takes_over() {
    let tree = denied("0::/app");
    tree.limit_v2("sys/fs/cgroup/app", 64 * MIB, 0, 1);
    tree.limit_v2("cg/app", 512 * MIB, 100 * MIB, 2);
    let mut driver = Driver::in_tree(&tree, &[]);
    assert_eq!(driver.answers(), (64 * MIB, 64 * MIB, 1));
    tree.write("proc/self/mountinfo", "2 1 0:2 / /cg rw - cgroup2 none rw");
    assert_eq!(driver.answers(), CONTAINER);
}

#[test]
fn a_snaps_headroom_goes_by_its_own_size() {
    let tree = Tree::layout("mountinfo-denied");
    assert_eq!(Driver::in_tree(&tree, &[]).headroom(), (512 - 20) * MIB);
}

#[test]
fn lone_limits_of_either_version_count_and_may_change() {
    for membership in ["0::/", "0::/a/b", "1:memory,cpu:/a", ""] {
        let tree = Tree::host();
        tree.write("proc/self/cgroup", membership);
        tree.write("proc/self/mountinfo", "2 1 0:2 / /sys/fs/cgroup rw - tmpfs none rw");
        tree.write("sys/fs/cgroup/cpu.max", "200000 100000");
        tree.write("sys/fs/cgroup/memory/memory.limit_in_bytes", 512 * MIB);
        let mut driver = Driver::in_tree(&tree, &[]);
        assert_eq!(driver.answers(), (512 * MIB, 512 * MIB - RESIDENT, 2), "in {membership:?}");
        tree.write("sys/fs/cgroup/memory/memory.limit_in_bytes", 300 * MIB);
        assert_eq!(driver.answers(), (300 * MIB, 300 * MIB - RESIDENT, 2), "in {membership:?}");
    }
}

#[test]
fn the_limit_of_a_mounted_cgroup_that_we_are_not_in_is_no_lone_limit() {
    let tree = Tree::v2("/ours");
    tree.write("proc/self/mountinfo", "2 1 0:2 /theirs /sys/fs/cgroup rw - cgroup2 none rw");
    tree.limit_v2("sys/fs/cgroup", MIB, 0, 1);
    assert_eq!(Driver::in_tree(&tree, &[]).answers(), HOST);
}
