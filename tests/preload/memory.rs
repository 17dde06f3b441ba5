//! The memory views.

use super::container::*;
use super::views::{Views, views_probe};
use crate::support::*;
use proptest::prelude::*;
use std::collections::BTreeMap;

fn meminfo(container: &Container) -> String {
    container.command("cat").arg("/proc/meminfo").stdout_text()
}

fn figures(meminfo: &str) -> BTreeMap<&str, u64> {
    let lines = meminfo.lines().map(|line| line.trim_end_matches(" kB").split_once(':').unwrap());
    lines.map(|(key, value)| (key, value.trim().parse().unwrap())).collect()
}

#[test]
fn all_views_agree_and_reclaimable_cache_is_available() {
    let container = Container::new();
    container.tree.write(
        "proc/meminfo",
        "MemTotal: 8000000 kB\nMemAvailable: 7000000 kB\nSwapTotal: 900000 kB\nSwapFree: 800000 kB",
    );
    let counters =
        [("anon", 60), ("file", 58), ("shmem", 8), ("active_file", 20), ("inactive_file", 30)];
    let lines = counters.map(|(key, mebibytes)| format!("{key} {}", mebibytes * MIB));
    container.tree.write("cg/memory.stat", lines.join("\n"));
    container.tree.write("cg/memory.swap.max", 64 * MIB);
    container.tree.write("cg/memory.swap.current", 24 * MIB);

    let views = Views::of(&mut container.command(views_probe()));
    let groups = ["total", "free", "available", "cached", "shared", "swap", "free_swap"];
    let expected = [512, 384, 434, 58, 8, 64, 40].map(|mebibytes| mebibytes * MIB);
    assert_eq!(groups.map(|group| views.get(group)), expected);
}

#[test]
fn reclaimable_slab_is_available_and_has_its_lines() {
    let container = Container::new();
    let counters = [("anon", 40), ("slab_reclaimable", 468), ("slab_unreclaimable", 1)];
    let lines = counters.map(|(key, mebibytes)| format!("{key} {}", mebibytes * MIB));
    container.tree.write("cg/memory.stat", lines.join("\n"));
    container.tree.write("cg/memory.current", 510 * MIB);

    let view = meminfo(&container);
    let mebibytes = |key| figures(&view)[key] >> 10;
    let keys = ["MemFree", "Cached", "AnonPages", "SReclaimable", "SUnreclaim", "Slab"];
    assert_eq!(keys.map(mebibytes), [2, 0, 40, 468, 1, 469]);
    assert_eq!(mebibytes("MemAvailable"), 411);
}

#[test]
fn each_counter_has_its_line() {
    let container = Container::new();
    let counters = [
        ("anon", "AnonPages", 60),
        ("file", "Cached", 58),
        ("active_anon", "Active(anon)", 41),
        ("inactive_anon", "Inactive(anon)", 19),
        ("active_file", "Active(file)", 20),
        ("inactive_file", "Inactive(file)", 30),
        ("file_mapped", "Mapped", 7),
        ("file_dirty", "Dirty", 5),
        ("file_writeback", "Writeback", 3),
    ];
    let lines = counters.map(|(key, _, mebibytes)| format!("{key} {}", mebibytes * MIB));
    container.tree.write("cg/memory.stat", lines.join("\n"));

    let view = meminfo(&container);
    let mebibytes = |key| figures(&view)[key] >> 10;
    assert_eq!(counters.map(|it| mebibytes(it.1)), counters.map(|it| it.2));
    assert_eq!(["Active", "Inactive"].map(mebibytes), [61, 49]);
}

#[test]
fn the_numa_nodes_add_up_to_the_container() {
    let script = "for key in MemTotal MemFree MemUsed; do
        awk -v key=$key: '$3 == key { sum += $4 } END { print sum }' /sys/devices/system/node/node*/meminfo
    done";
    assert_eq!(Container::new().shell(script), "524288\n393216\n131072\n");
}

#[test]
fn v1_swap_is_what_the_joint_limit_adds() {
    let container = Container { tree: Tree::v1("memory", "/") };
    let tree = &container.tree;
    tree.write(
        "proc/meminfo",
        "MemTotal: 8000000 kB\nMemAvailable: 7000000 kB\nSwapTotal: 900000 kB\nSwapFree: 800000 kB",
    );
    tree.write("cg/memory.limit_in_bytes", LIMIT);
    tree.write("cg/memory.usage_in_bytes", USAGE);
    tree.write("cg/memory.memsw.limit_in_bytes", LIMIT + 64 * MIB);
    tree.write("cg/memory.memsw.usage_in_bytes", USAGE + 24 * MIB);
    for (swappiness, expected) in [(60, [64 * MIB, 40 * MIB]), (0, [0, 0])] {
        tree.write("cg/memory.swappiness", swappiness);
        let views = Views::of(&mut container.command(views_probe()));
        assert_eq!(["swap", "free_swap"].map(|group| views.get(group)), expected);
    }
}

#[test]
fn meminfo_keeps_the_kernels_lines_and_columns() {
    let (view, real) = (meminfo(&Container::new()), std::fs::read_to_string("/proc/meminfo"));
    let keys = |text: &str| -> Vec<String> {
        text.lines().map(|line| line.split(':').next().unwrap().to_owned()).collect()
    };
    assert_eq!(keys(&view), keys(&real.unwrap()));
    assert!(view.starts_with("MemTotal:         524288 kB\nMemFree:          393216 kB\n"));
    assert_contains(&view, "\nInactive(anon):        0 kB\n");
}

proptest! {
    #![proptest_config(seeded(64))]

    /// The kernel's counters are not read at one instant, so any of them can exceed any other.
    #[test]
    fn meminfo_adds_up_whatever_the_counters_say(
        usage in 0..2 * LIMIT,
        counters in prop::array::uniform9(0..LIMIT),
    ) {
        let container = Container::new();
        let keys = "anon file shmem active_file inactive_file active_anon inactive_anon \
            slab_reclaimable slab_unreclaimable".split(' ');
        let lines: Vec<_> = keys.zip(counters).map(|(key, n)| format!("{key} {n}")).collect();
        container.tree.write("cg/memory.stat", lines.join("\n"));
        container.tree.write("cg/memory.current", usage);

        let view = meminfo(&container);
        let figures = figures(&view);
        let sum = |keys: &str| keys.split(' ').map(|key| figures[key]).sum::<u64>();
        prop_assert_eq!(sum("MemFree"), LIMIT.saturating_sub(usage) / 1024);
        let file_cache = (counters[3] + counters[4]).min(counters[1].saturating_sub(counters[2]));
        let without_slab = LIMIT.saturating_sub(usage.saturating_sub(file_cache));
        prop_assert!((without_slab / 1024..=sum("MemTotal")).contains(&sum("MemAvailable")));
        // Each of the three is rounded down.
        prop_assert!(sum("MemAvailable") <= sum("MemFree Cached SReclaimable") + 2);
        prop_assert!(sum("MemFree Buffers Cached Slab AnonPages") <= sum("MemTotal"));
        prop_assert!(sum("MemFree Active Inactive") <= sum("MemTotal"));
        prop_assert!(sum("Active(file) Inactive(file) Shmem") <= sum("Cached"));
        prop_assert_eq!(sum("Active"), sum("Active(anon) Active(file)"));
    }
}

#[test]
fn every_layout_shows_the_linked_librarys_answers() {
    for layout in Layout::all() {
        let container = Container { tree: Tree::unpack(&layout.file) };
        let views = Views::of(&mut container.command(views_probe()));
        // Some calls count pages.
        let in_pages = |(total, free, count): Answers| (total >> 16, free >> 16, count);
        for name in ["sysconf", "sysinfo", "meminfo"] {
            let get = |group| views.get(&format!("{group}.{name}"));
            let shown = (get("total"), get("free"), views.get("count"));
            assert_eq!(in_pages(shown), in_pages(layout.expected), "{name} of {:?}", layout.file);
        }
    }
}
