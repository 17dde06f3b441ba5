//! ZFS's cache, which `MemAvailable` leaves out.

use crate::support::*;

fn with_cache(tree: Tree, least: u64, size: u64) -> Tree {
    let statistics = format!(
        "9 1 0x01 147 39984 1 2\nname type data\nc 4 7\nc_min      4    {least}\nc_max 4 9\n\
         size       4    {size}\ndata_size 4 1"
    );
    tree.write("proc/spl/kstat/zfs/arcstats", statistics);
    tree
}

#[test]
fn what_is_above_its_least_size_is_available() {
    for (size, more) in [(3072 * MIB, 2048 * MIB), (100 * MIB, 0), (u64::MAX, HOST.0 - HOST.1)] {
        let tree = with_cache(Tree::host(), 1024 * MIB, size);
        let mut driver = Driver::in_tree(&tree, &[]);
        assert_eq!([driver.answers().1, driver.headroom()], [HOST.1 + more; 2]);
    }
}

#[test]
fn what_is_reclaimable_slab_from_2_2_7_on_is_not_counted_twice() {
    let line = |name, mebibytes| format!("{name} 4 {}\n", mebibytes * MIB);
    let cache = [("c_min", 61), ("size", 449), ("hdr_size", 28), ("dnode_size", 109)];
    for (version, more) in [
        ("2.1.11-1+deb12u1", 388),
        ("2.2.6-pve1", 388),
        ("2.2.7-1", 132),
        ("2.2.10-1", 132),
        ("2.3.2-2~bpo12+2", 132),
        ("", 132),
    ] {
        let tree = Tree::host();
        tree.write("proc/spl/kstat/zfs/arcstats", cache.map(|it| line(it.0, it.1)).concat());
        tree.write("proc/spl/kstat/zfs/abdstats", line("linear_data_size", 119));
        tree.write("sys/module/zfs/version", version);
        assert_eq!(Driver::in_tree(&tree, &[]).answers().1, HOST.1 + more * MIB, "{version}");
    }
}

#[test]
fn the_hosts_cache_is_no_part_of_the_memory_that_lxcfs_shows() {
    let tree = with_cache(Tree::host(), 0, 1024 * MIB);
    tree.write("proc/self/mountinfo", "2 1 0:2 / /proc/meminfo rw - fuse.lxcfs lxcfs rw");
    assert_eq!(Driver::in_tree(&tree, &[]).answers(), HOST);
}

#[test]
fn garbled_statistics_add_nothing() {
    let tree = Tree::host();
    tree.write("proc/spl/kstat/zfs/arcstats", "c_min 4\nsize 4 1073741824");
    assert_eq!(Driver::in_tree(&tree, &[]).answers(), HOST);
}

#[test]
fn a_host_that_is_full_of_it_draws_no_warning() {
    let explained = Tree::layout("zfs-arc").tool().arg("explain").stdout_text();
    assert!(!explained.contains("the host has only"), "{explained}");
}
