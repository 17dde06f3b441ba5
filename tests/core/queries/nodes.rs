//! A process that is confined to some NUMA nodes.

use super::{CONTAINER, container};
use crate::support::*;

const GIB: u64 = 1 << 30;

/// Spreads the host's 16 GiB over four nodes, each with 1 GiB free and 1 GiB of cache.
fn with_nodes(tree: Tree) -> Tree {
    tree.write("sys/devices/system/node/has_memory", "0-2,12");
    for node in [0, 1, 2, 12] {
        let figures = [
            ("MemTotal", 4096),
            ("MemFree", 1024),
            ("Active(anon)", 2048),
            ("Active(file)", 512),
            ("Inactive(file)", 256),
            ("SReclaimable", 256),
        ];
        let lines = figures.map(|(key, size)| format!("Node {node} {key}:   {} kB", size * 1024));
        tree.write(&format!("sys/devices/system/node/node{node}/meminfo"), lines.join("\n"));
    }
    tree
}

fn confine(tree: &Tree, cpuset: &str, policy: &str) {
    tree.write(
        "proc/self/status",
        format!("Cpus_allowed_list:\t0-7\nMems_allowed_list:\t{cpuset}"),
    );
    // A heap comes first, with a policy of its own.
    let maps = format!("80000000 bind:2 anon=9 N2=9\n55d0c0000000 {policy} file=/bin/vm mapped=4");
    tree.write("proc/self/numa_maps", maps);
}

fn on_nodes(count: u64) -> Answers {
    (count * 4 * GIB, count * 2 * GIB, 8)
}

#[test]
fn the_cpuset_and_a_binding_policy_confine_and_other_policies_do_not() {
    let tree = with_nodes(Tree::host());
    for (cpuset, policy, expected) in [
        ("0-2,12", "default", HOST),
        ("0-1023", "default", HOST),
        ("0-2,12", "interleave:0-1", HOST),
        ("0-2,12", "prefer:1", HOST),
        ("0-2,12", "prefer (many):0-1", HOST),
        ("0-2,12", "bind:0-2,12", HOST),
        ("1,12", "default", on_nodes(2)),
        ("1,5", "weighted interleave:1", on_nodes(1)),
        ("0-2,12", "bind:0-1,12", on_nodes(3)),
        ("0-1", "bind=static|balancing:1-2", on_nodes(1)),
        ("0-1", "bind=static:2", on_nodes(2)),
    ] {
        confine(&tree, cpuset, policy);
        assert_eq!(Driver::in_tree(&tree, &[]).answers(), expected, "{cpuset} with {policy}");
    }
}

#[test]
fn the_first_node_with_two_digits_is_found() {
    let tree = with_nodes(Tree::host());
    tree.write("sys/devices/system/node/has_memory", "0,10");
    let figures = "Node 10 MemTotal: 4194304 kB\nNode 10 MemFree: 2097152 kB";
    tree.write("sys/devices/system/node/node10/meminfo", figures);
    confine(&tree, "10", "default");
    assert_eq!(Driver::in_tree(&tree, &[]).answers(), on_nodes(1));
}

#[test]
fn a_node_past_the_last_that_is_told_apart_leaves_the_hosts_memory() {
    let tree = with_nodes(Tree::host());
    tree.write("sys/devices/system/node/has_memory", "0-1,250-251");
    for (cpuset, expected) in [("0", on_nodes(1)), ("0,250", HOST)] {
        confine(&tree, cpuset, "default");
        assert_eq!(Driver::in_tree(&tree, &[]).answers(), expected);
    }
}

#[test]
fn a_new_cpuset_is_followed_with_the_policy_that_it_moved() {
    let tree = with_nodes(Tree::host());
    confine(&tree, "0", "bind:0");
    let mut driver = Driver::in_tree(&tree, &[]);
    assert_eq!(driver.answers(), on_nodes(1));
    confine(&tree, "1-2,12", "bind:1-2");
    std::thread::sleep(super::freshness::SETUP_LIFETIME);
    assert_eq!(driver.order("query"), on_nodes(2));
    assert_eq!(driver.order("apply -XX:-UseContainerSupport"), HOST);
}

#[test]
fn a_policy_that_is_set_later_is_read_after_a_refresh_and_only_then() {
    let tree = with_nodes(Tree::host());
    confine(&tree, "0-2,12", "default");
    let mut driver = Driver::in_tree(&tree, &[]);
    assert_eq!(driver.answers(), HOST);
    confine(&tree, "0-2,12", "bind:1");
    assert_eq!(driver.order("reset"), HOST);
    assert_eq!(driver.order("refresh"), on_nodes(1));
}

#[test]
fn the_nodes_bear_their_share_of_what_the_kernel_holds_back() {
    let tree = with_nodes(Tree::host());
    confine(&tree, "1", "default");
    let kibibytes = |mebibytes: u64| mebibytes * 1024;
    let [total, free, available] = [16384, 8192, 8192 - 400].map(kibibytes);
    let meminfo = format!("MemTotal: {total} kB\nMemFree: {free} kB\nMemAvailable: {available} kB");
    tree.write("proc/meminfo", meminfo);
    let mut driver = Driver::in_tree(&tree, &[]);
    assert_eq!([driver.answers().1, driver.headroom()], [(2048 - 100) * MIB; 2]);
}

#[test]
fn nodes_whose_files_cannot_be_read_set_no_limit() {
    let tree = with_nodes(Tree::host());
    confine(&tree, "0-1", "default");
    std::fs::create_dir(tree.vacate("sys/devices/system/node/node1/meminfo")).unwrap();
    assert_eq!(Driver::in_tree(&tree, &[]).answers(), HOST);
}

#[test]
fn swap_is_headroom_beyond_the_nodes() {
    let tree = with_nodes(Tree::host());
    confine(&tree, "1", "default");
    let meminfo =
        "MemTotal: 16777216 kB\nMemAvailable: 8388608 kB\nSwapTotal: 4096 kB\nSwapFree: 2048 kB";
    tree.write("proc/meminfo", meminfo);
    assert_eq!(Driver::in_tree(&tree, &[]).headroom(), 2 * GIB + 2 * MIB);
}

#[test]
fn a_limit_and_the_nodes_each_bind_where_they_are_tighter() {
    let tree = with_nodes(container());
    confine(&tree, "1", "default");
    assert_eq!(Driver::in_tree(&tree, &[]).answers(), CONTAINER);

    tree.limit_v2("cg/pod", 8 * GIB, 7 * GIB, 4);
    tree.limit_v2("cg/pod/app", 6 * GIB, GIB, 2);
    let shown = tree.tool().args(["show", "--json"]).json();
    assert_eq!(answers_in(&shown), (4 * GIB, GIB, 2));
    // The cgroup's figures stay those of its own limit.
    assert_eq!([&shown["memory_limit"], &shown["memory_usage"]], [6 * GIB, GIB]);
    assert_contains(&tree.tool().arg("explain").stdout_text(), "the NUMA nodes that it may use");
}

#[test]
fn a_machine_with_one_node_and_no_zfs_is_looked_at_once() {
    let tree = container();
    tree.write("sys/devices/system/node/has_memory", "0");
    let mut driver = Driver::in_tree(&tree, &[("OSLIMITS_OPTIONS", "-Xlog:os+container=trace")]);
    assert_eq!([driver.answers(), driver.answers(), driver.answers()], [CONTAINER; 3]);
    let log = driver.finish();
    let counts = ["/node/", "numa_maps", "arcstats"].map(|file| log.matches(file).count());
    assert_eq!(counts, [1, 0, 0], "{log}");
}
