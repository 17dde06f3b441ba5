//! `oslimits_figure_read`

use super::{busy_v1, busy_v2};
use crate::support::*;
use std::collections::BTreeMap;

const LIMITING: i32 = -1;
const UNLIMITED: i64 = -1;
const UNSUPPORTED: i64 = -2;
const MIB: i64 = 1 << 20;

/// Every figure of a level, by the name that the header gives its number.
fn figures(tree: &Tree, level: i32) -> BTreeMap<String, i64> {
    let header = std::fs::read_to_string(project().join("include/oslimits.h")).unwrap();
    let mut probe = tree.command(probe("core/figures.c", Some(Link::Static), &[]));
    let printed = probe.arg(level.to_string()).stdout_text();
    let values: Vec<i64> = printed.lines().map(|line| line.parse().unwrap()).collect();
    let figure = |line: &str| {
        let (name, number) = line.trim().strip_prefix("OSLIMITS_FIGURE_")?.split_once(" = ")?;
        Some((name.to_lowercase(), values[number.trim_end_matches(',').parse::<usize>().unwrap()]))
    };
    header.lines().filter_map(figure).collect()
}

#[test]
fn each_figure_has_its_name_and_unit_on_both_versions() {
    let same = |name, value| (name, [value; 2]);
    let expected = [
        same("memory_limit", 512 * MIB),
        same("memory_usage", 100 * MIB),
        same("memory_peak", 200 * MIB),
        same("memory_soft_limit", 256 * MIB),
        ("memory_throttle_limit", [UNSUPPORTED, UNLIMITED]),
        ("memory_throttle_hits", [UNSUPPORTED, 2]),
        same("memory_limit_hits", 9),
        same("memory_anonymous", 60 * MIB),
        same("memory_cache", 30 * MIB),
        ("memory_reclaimable_slab", [UNSUPPORTED, 4096]),
        same("oom_kills", 3),
        same("swap_limit", 128 * MIB),
        same("swap_usage", MIB),
        same("memory_and_swap_limit", 640 * MIB),
        same("memory_and_swap_usage", 101 * MIB),
        same("swappiness", 60),
        ("kernel_memory_limit", [UNLIMITED, UNSUPPORTED]),
        ("kernel_memory_usage", [1000, UNSUPPORTED]),
        ("kernel_memory_peak", [2000, UNSUPPORTED]),
        same("socket_memory_usage", 8192),
        same("cpu_quota", 150_000),
        same("cpu_period", 100_000),
        same("cpu_burst", 20_000),
        same("cpu_shares", 2048),
        ("cpu_weight", [UNSUPPORTED, 174]),
        same("cpu_time", 9000),
        same("cpu_user_time", 60_000),
        same("cpu_system_time", 30_000),
        same("cpu_periods", 50),
        same("cpu_throttled_periods", 20),
        same("cpu_throttled_time", 700),
        same("task_limit", UNLIMITED),
        same("tasks", 12),
        same("task_limit_hits", 5),
        same("io_operations", 7),
        same("io_bytes", 5120),
    ];
    for (version, tree) in [busy_v1(), busy_v2()].iter().enumerate() {
        let expected =
            BTreeMap::from(expected.map(|(name, values)| (name.into(), values[version])));
        assert_eq!(figures(tree, 0), expected);
        assert_eq!(figures(tree, LIMITING), expected);
        assert!(figures(tree, 2).values().all(|&value| value == UNSUPPORTED));
    }
}

#[test]
fn levels_are_not_mixed() {
    let tree = Tree::v2("/pod/app");
    tree.limit_v2("cg/pod", 800 << 20, 418 << 20, 2);
    for (file, value) in [
        ("pod/memory.low", 0),
        ("pod/memory.swap.max", 64 * MIB),
        ("pod/app/memory.low", 100 * MIB),
        ("pod/app/memory.current", 19 * MIB),
    ] {
        tree.write(&format!("cg/{file}"), value);
    }
    tree.write("cg/pod/app/memory.max", "max");
    tree.write("proc/sys/vm/swappiness", 0);
    let names = ["memory_limit", "memory_usage", "memory_soft_limit", "memory_and_swap_limit"];
    let of = |level| {
        let figures = figures(&tree, level);
        names.map(|name| figures[name])
    };
    assert_eq!(of(0), [UNLIMITED, 19 * MIB, 100 * MIB, UNLIMITED]);
    assert_eq!(of(1), [800 * MIB, 418 * MIB, 0, 864 * MIB]);
    assert_eq!(of(LIMITING), [800 * MIB, 418 * MIB, 100 * MIB, 864 * MIB]);
    assert_eq!(tree.tool().args(["show", "--json"]).json()["memory_soft_limit"], 100 * MIB);
}

#[test]
fn shares_that_count_are_reported_as_the_count_takes_them() {
    let tree = Tree::v2("/app");
    let shares = |weight, options| {
        tree.write("cg/app/cpu.weight", weight);
        tree.write("cg/app/cpu.max", "max 100000");
        let mut show = tree.tool();
        show.env("OSLIMITS_OPTIONS", options).args(["show", "--json"]).json()["cpu_shares"].clone()
    };
    assert_eq!(shares(174, ""), 2048);
    assert_eq!(shares(79, "-XX:+UseContainerCpuShares"), 2048);
    assert_eq!(shares(100, "-XX:+UseContainerCpuShares"), 1024);
}

#[test]
fn refused_tasks_count_at_the_limit_whichever_cgroup_the_kernel_counts_them_in() {
    let tree = Tree::v2("/slice/session");
    tree.write("cg/slice/pids.max", 64);
    tree.write("cg/slice/session/pids.max", "max");
    for (at_limit, in_leaf) in [(0, 731), (731, 0)] {
        tree.write("cg/slice/pids.events", format!("max {at_limit}"));
        tree.write("cg/slice/session/pids.events", format!("max {in_leaf}"));
        let hits = [LIMITING, 1, 0].map(|level| figures(&tree, level)["task_limit_hits"]);
        assert_eq!(hits, [731, at_limit, in_leaf]);
    }
}
