//! The rule for headroom. The guests show that the kernel agrees with it.

use crate::support::*;

/// A process in `/pod/app`, under the pod's limit of 500 MiB with 400 MiB used.
fn pod() -> Tree {
    let tree = Tree::v2("/pod/app");
    tree.limit_v2("cg/pod", 500 * MIB, 400 * MIB, 1);
    tree.write("cg/pod/app/memory.current", 100 * MIB);
    tree
}

fn write_sizes(tree: &Tree, file: &str, mebibytes: &[(&str, u64)]) {
    let lines: Vec<_> =
        mebibytes.iter().map(|(key, size)| format!("{key} {}", size * MIB)).collect();
    tree.write(file, lines.join("\n"));
}

fn write_names(tree: &Tree, held: u64, unused: u64, missing: u64, open_files: u64) {
    tree.write(
        "proc/sys/fs/dentry-state",
        format!("{}\t{unused}\t45\t0\t{missing}\t0", held + unused),
    );
    tree.write("proc/sys/fs/inode-nr", "1000\t0");
    tree.write("proc/sys/fs/file-nr", format!("{open_files}\t0\t9223372036854775807"));
}

fn headroom(tree: &Tree) -> u64 {
    tree.tool().args(["show", "--json"]).json()["memory_headroom"].as_u64().unwrap() / MIB
}

#[test]
fn file_cache_is_room_less_the_lag_of_many_cpus() {
    let tree = pod();
    assert_eq!(headroom(&tree), 100);
    write_sizes(&tree, "cg/pod/memory.stat", &[("inactive_file", 30), ("active_file", 50)]);
    assert_eq!(headroom(&tree), 180);
    tree.write("sys/devices/system/cpu/online", "0-143");
    assert_eq!(headroom(&tree), 148);
}

#[test]
fn slab_is_room_only_as_far_as_nothing_holds_it() {
    let tree = pod();
    write_sizes(&tree, "cg/pod/memory.stat", &[("slab_reclaimable", 80)]);
    assert_eq!(headroom(&tree), 170);
    for ((held, unused, missing, open_files), expected) in [
        ((0, 400_000, 400_000, 0), 170),
        // The unused names are other containers', and files in memory or sockets hold ours.
        ((420_000, 9_000_000, 0, 0), 100),
        ((0, 9_000_000, 0, 55_000), 100),
        ((0, 16_384, 0, 0), 106),
    ] {
        write_names(&tree, held, unused, missing, open_files);
        assert_eq!(headroom(&tree), expected, "{held} held, {unused} unused, {open_files} open");
    }
    tree.write("proc/sys/fs/inode-nr", "50000\t41944");
    assert_eq!(headroom(&tree), 138);
    write_names(&tree, 0, 9_000_000, 0, 0);
    for (slab, expected) in [(10, 100), (320, 380)] {
        write_sizes(&tree, "cg/pod/memory.stat", &[("slab_reclaimable", slab)]);
        assert_eq!(headroom(&tree), expected);
    }
}

#[test]
fn disk_blocks_that_came_with_slab_are_no_headroom_even_when_the_slab_has_gone() {
    let tree = pod();
    let mut driver = Driver::in_tree(&tree, &[]);
    for (slab, buffers, expected) in
        [(0, 900, 150), (5, 900, 150), (6, 900, 148), (48, 900, 172), (0, 900, 134), (0, 10, 140)]
    {
        let stat = [("inactive_file", 50), ("slab_reclaimable", slab)];
        write_sizes(&tree, "cg/pod/memory.stat", &stat);
        tree.write("proc/meminfo", format!("MemTotal: 16777216 kB\nBuffers: {} kB", buffers << 10));
        let reply = driver.say("headroom");
        assert!(reply.starts_with(&format!("{} beside", expected * MIB)), "{expected}: {reply}");
    }
}

/// A process in `/app`, under a limit of 500 MiB with 400 MiB used.
fn on_v1() -> Tree {
    let tree = Tree::v1("memory", "/app");
    for (file, size) in [("limit", 500), ("usage", 400), ("kmem.usage", 80)] {
        tree.write(&format!("cg/app/memory.{file}_in_bytes"), size * MIB);
    }
    tree
}

#[test]
fn on_v1_swap_in_use_counts_against_the_joint_limit() {
    let tree = on_v1();
    tree.write("cg/app/memory.memsw.limit_in_bytes", 1000 * MIB);
    for (swapped, expected) in [(300, 100), (570, 30)] {
        tree.write("cg/app/memory.memsw.usage_in_bytes", (400 + swapped) * MIB);
        assert_eq!(headroom(&tree), expected);
    }
}

#[test]
fn on_v1_kernel_memory_of_unknown_kinds_is_no_headroom() {
    let tree = on_v1();
    assert_eq!(headroom(&tree), 100);
    write_names(&tree, 0, 9_000_000, 0, 0);
    assert_eq!(headroom(&tree), 170);
    write_names(&tree, 95_000, 9_000_000, 0, 0);
    assert_eq!(headroom(&tree), 100);
}

#[test]
fn on_v1_the_machines_stacks_count_toward_the_slab_that_is_left_alone() {
    let tree = on_v1();
    tree.write("cg/app/memory.kmem.usage_in_bytes", 30 * MIB);
    write_names(&tree, 0, 9_000_000, 0, 0);
    for (stacks, expected) in [(0, 120), (6, 120), (14, 114)] {
        let sizes = format!("KernelStack: {} kB\nPageTables: 0 kB", stacks << 10);
        tree.write("proc/meminfo", format!("MemTotal: 16777216 kB\n{sizes}"));
        assert_eq!(headroom(&tree), expected, "{stacks} MiB of stacks");
    }
}

fn add_swap(tree: &Tree, mebibytes: u64) {
    let memory = "MemTotal: 16777216 kB\nMemAvailable: 8388608 kB";
    let swap = format!("SwapTotal: {0} kB\nSwapFree: {0} kB", mebibytes << 10);
    tree.write("proc/meminfo", format!("{memory}\n{swap}"));
}

#[test]
fn on_v1_swap_is_room_up_to_the_joint_limit_even_if_that_is_hidden() {
    let tree = on_v1();
    add_swap(&tree, 1024);
    assert_eq!(headroom(&tree), 1124);
    tree.write("cg/app/memory.memsw.usage_in_bytes", 450 * MIB);
    for (joint, expected) in [(700, 250), (500, 50)] {
        write_sizes(&tree, "cg/app/memory.stat", &[("hierarchical_memsw_limit", joint)]);
        assert_eq!(headroom(&tree), expected);
    }
    tree.write("cg/app/memory.stat", "");
    tree.write("cg/app/memory.swappiness", 0);
    assert_eq!(headroom(&tree), 100);
}

#[test]
fn swap_is_room_under_hard_and_throttle_limits_as_far_as_it_may_be_used() {
    let tree = pod();
    add_swap(&tree, 1024);
    assert_eq!(headroom(&tree), 1124);
    tree.write("cg/pod/app/memory.high", 120 * MIB);
    write_sizes(&tree, "cg/pod/app/memory.stat", &[("inactive_file", 10)]);
    assert_eq!(headroom(&tree), 1054);
    tree.write("cg/pod/memory.swap.max", 50 * MIB);
    tree.write("cg/pod/memory.swap.current", 40 * MIB);
    assert_eq!(headroom(&tree), 40);
    tree.write("cg/pod/memory.swap.high", 45 * MIB);
    assert_eq!(headroom(&tree), 35);
    tree.write("proc/sys/vm/swappiness", 0);
    assert_eq!(headroom(&tree), 30);
}

#[test]
fn the_preloads_available_memory_is_the_headroom_without_swap() {
    let tree = pod();
    write_sizes(&tree, "cg/pod/memory.stat", &[("inactive_file", 50), ("slab_reclaimable", 80)]);
    let assert_shown = |expected: u64| {
        let mut cat = command("cat");
        cat.arg("/proc/meminfo").env("OSLIMITS_ROOT", tree.path());
        let shown = cat.env("LD_PRELOAD", artefact("liboslimits_preload.so")).stdout_text();
        let line = shown.lines().find(|line| line.starts_with("MemAvailable:")).unwrap();
        assert_eq!(line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() >> 10, expected);
    };
    assert_shown(headroom(&tree));
    tree.write("cg/pod/app/memory.high", 90 * MIB);
    assert_eq!(headroom(&tree), 0);
    assert_shown(0);
    add_swap(&tree, 1024);
    assert_shown(0);
}

#[test]
fn pages_given_back_with_madv_free_are_no_headroom() {
    let tree = pod();
    write_sizes(
        &tree,
        "cg/pod/memory.stat",
        &[("inactive_file", 300), ("file", 70), ("shmem", 50)],
    );
    assert_eq!(headroom(&tree), 120);
}

#[test]
fn a_guarantee_reaches_a_cgroup_without_one_only_under_memory_recursiveprot() {
    let tree = pod();
    write_sizes(&tree, "cg/pod/memory.stat", &[("inactive_file", 250)]);
    write_sizes(&tree, "cg/pod/db/memory.stat", &[("inactive_file", 250)]);
    tree.write("cg/pod/db/memory.min", 200 * MIB);
    for cgroup in ["db", "db/a", "db/a/b"] {
        tree.write(&format!("cg/pod/{cgroup}/memory.current"), 300 * MIB);
    }
    for (a, b, expected) in [(0, 0, 350), (200, 0, 350), (200, 100, 300), (200, 300, 200)] {
        tree.write("cg/pod/db/a/memory.min", a * MIB);
        tree.write("cg/pod/db/a/b/memory.min", b * MIB);
        assert_eq!(headroom(&tree), expected, "{a} and {b} MiB");
    }
    tree.write("cg/pod/db/a/memory.min", 0);
    tree.write("proc/self/mountinfo", "2 1 0:2 / /cg rw - cgroup2 none rw,memory_recursiveprot");
    assert_eq!(headroom(&tree), 200);
}

#[test]
fn a_container_that_is_guaranteed_its_limit_has_no_cache_to_give_until_it_has_met_that_limit() {
    let tree = Tree::v2("/");
    tree.limit_v2("cg", 500 * MIB, 400 * MIB, 1);
    write_sizes(&tree, "cg/memory.stat", &[("inactive_file", 250)]);
    for (guarantee, hits, expected) in [(499, 0, 350), (500, 0, 100), (500, 1, 350)] {
        tree.write("cg/memory.min", guarantee * MIB);
        tree.write("cg/memory.events", format!("high 0\nmax {hits}"));
        assert_eq!(headroom(&tree), expected, "{guarantee} MiB, {hits} hits");
    }
}

#[test]
fn cache_under_memory_min_is_no_headroom() {
    let tree = pod();
    write_sizes(&tree, "cg/pod/memory.stat", &[("inactive_file", 300)]);
    write_sizes(&tree, "cg/pod/app/memory.stat", &[("inactive_file", 50)]);
    write_sizes(&tree, "cg/pod/db/memory.stat", &[("inactive_file", 250)]);
    tree.write("cg/pod/db/memory.current", 300 * MIB);
    tree.write("cg/pod/memory.min", "max");
    assert_eq!(headroom(&tree), 400);
    for (cgroup, guarantee, expected) in
        [("db", 50, 400), ("db", 200, 250), ("db", 400, 150), ("app", 199, 150), ("app", 200, 100)]
    {
        tree.write(&format!("cg/pod/{cgroup}/memory.min"), guarantee * MIB);
        assert_eq!(headroom(&tree), expected, "{guarantee} MiB for {cgroup}");
    }
}
