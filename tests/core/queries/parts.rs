//! The parts of an answer.

use super::container;
use super::freshness::LIMIT_LIFETIME;
use crate::support::*;
use std::collections::BTreeSet;
use std::process::Command;

const THROTTLE: &str = "refresh memory_throttle_limit memory_throttle_left";

fn asking(tree: &Tree) -> Command {
    tree.command(probe("core/parts.c", Some(Link::Shared), &[]))
}

fn ask(tree: &Tree, parts: &str) -> String {
    Driver::start(&mut asking(tree)).say(parts)
}

fn mebibytes<const N: usize>(sizes: [u64; N]) -> String {
    sizes.map(|size| (size * MIB).to_string()).join(" ")
}

#[test]
fn the_quota_is_the_tightest_fraction_whatever_the_mask_and_the_override() {
    let tree = container();
    tree.write("proc/self/status", "Cpus_allowed_list:\t3");
    let mut command = asking(&tree);
    let mut running = Driver::start(command.env("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "7"));
    for (pod, app, expected) in [
        ("250000 100000", "max 100000", "2.5 7"),
        ("250000 100000", "5000 10000", "0.5 7"),
        // More than the machine has, and just under a whole number.
        ("max 100000", "6400000 100000", "64 7"),
        ("1999999 1000000", "200000 100000", "1.999999 7"),
        ("max 100000", "max 100000", "inf 7"),
    ] {
        tree.write("cg/pod/cpu.max", pod);
        tree.write("cg/pod/app/cpu.max", app);
        std::thread::sleep(LIMIT_LIFETIME);
        assert_eq!(running.say("cpu_quota processor_count_override"), expected);
    }
}

#[test]
fn shares_are_no_quota() {
    let tree = Tree::v2("/app");
    tree.write("cg/app/cpu.weight", 39);
    let shares = [("OSLIMITS_OPTIONS", "-XX:+UseContainerCpuShares")];
    assert_eq!(Driver::in_tree(&tree, &shares).answers().2, 1);
    assert_eq!(Driver::start(asking(&tree).envs(shares)).say("cpu_quota"), "inf");
}

#[test]
fn every_layouts_parts_agree_with_its_snapshot() {
    let mut quotas = 0;
    for layout in Layout::all() {
        let tree = Tree::unpack(&layout.file);
        let shown = tree.tool().args(["show", "--json"]).json();
        let parts = ask(&tree, "cpu_quota host_memory host_available_memory host_processor_count");
        let parts: Vec<f64> = parts.split(' ').map(|part| part.parse().unwrap()).collect();
        let quota = shown["quota_cpus"].as_f64();
        quotas += u32::from(quota.is_some());
        let is_near = |quota: f64| (0.0..1e-6).contains(&(parts[0] - quota));
        assert!(quota.map_or(parts[0].is_infinite(), is_near), "{:?}: {parts:?}", layout.file);
        // A layout without these files shows this machine's, of which the free memory changes.
        if tree.path().join("proc/meminfo").exists() {
            let host = ["physical_memory", "available_memory", "processor_count"];
            let host = host.map(|key| shown["host"][key].as_f64().unwrap());
            assert_eq!(parts[1..], host, "{:?}", layout.file);
        }
    }
    assert!(quotas > 20, "{quotas}");
}

#[test]
fn the_least_left_under_memory_high_need_not_be_at_the_tightest_level() {
    // The pod uses 300 MiB, and the app 100.
    let tree = container();
    let mut running = Driver::start(&mut asking(&tree));
    assert_eq!(running.say(THROTTLE), "none none");
    for (pod, app, expected) in [
        (Some(1000), None, [1000, 700]),
        (Some(350), Some(200), [200, 50]),
        (Some(1000), Some(64), [64, 0]),
        (None, Some(0), [0, 0]),
    ] {
        for (level, high) in [("pod", pod), ("pod/app", app)] {
            let text = high.map_or("max".into(), |size| mebibytes([size]));
            tree.write(&format!("cg/{level}/memory.high"), text);
        }
        assert_eq!(running.say(THROTTLE), mebibytes(expected));
    }
    let mut command = asking(&tree);
    command.env("OSLIMITS_OPTIONS", "-XX:-UseContainerSupport");
    assert_eq!(Driver::start(&mut command).say(THROTTLE), "none none");
}

#[test]
fn a_failed_read_keeps_the_last_good_part() {
    let tree = container();
    tree.write("cg/pod/app/memory.high", 256 * MIB);
    let mut running = Driver::start(&mut asking(&tree));
    let (parts, expected) = (format!("{THROTTLE} cpu_quota"), mebibytes([256, 156]) + " 2");
    assert_eq!(running.say(&parts), expected);
    for file in ["cg/pod/app/memory.current", "cg/pod/app/memory.high", "cg/pod/app/cpu.max"] {
        tree.write(file, "nonsense");
        assert_eq!(running.say(&parts), expected, "{file}");
    }
}

#[test]
fn the_swap_that_is_left_is_the_least_of_the_host_and_each_level() {
    let tree = container();
    assert_eq!(ask(&tree, "swap_left"), "0");
    tree.write(
        "proc/meminfo",
        "MemTotal: 16777216 kB\nSwapTotal: 2097152 kB\nSwapFree: 1048576 kB",
    );
    assert_eq!(ask(&tree, "swap_left"), mebibytes([1024]));
    for (level, limit, used, expected) in
        [("pod/app", 4096, 0, 1024), ("pod/app", 200, 50, 150), ("pod", 500, 400, 100)]
    {
        tree.write(&format!("cg/{level}/memory.swap.max"), limit * MIB);
        tree.write(&format!("cg/{level}/memory.swap.current"), used * MIB);
        assert_eq!(ask(&tree, "swap_left"), mebibytes([expected]));
    }
    tree.write("proc/sys/vm/swappiness", 0);
    assert_eq!(ask(&tree, "swap_left"), "0");
}

#[test]
fn a_part_reads_only_what_it_needs() {
    let tree = container();
    tree.write("cg/pod/memory.high", 1024 * MIB);
    for (part, expected) in [
        ("cpu_quota", "cpu.max"),
        ("memory_throttle_limit", "memory.high"),
        ("memory_throttle_left", "memory.current memory.high"),
        ("host_memory", "meminfo"),
        ("host_available_memory", "meminfo"),
        ("swap_left", "meminfo"),
        ("host_processor_count", "online"),
        ("processor_count_override data_limit address_space_limit", ""),
    ] {
        let mut command = asking(&tree);
        command.env("OSLIMITS_OPTIONS", "-Xlog:os+container=trace");
        let mut running = Driver::start(&mut command);
        running.say(part);
        let log = running.finish();
        let traced = log.lines().filter(|line| line.contains("[trace]"));
        let files = traced.filter_map(|line| line.split(' ').find(|word| word.starts_with('/')));
        let mut names: BTreeSet<_> =
            files.map(|path| path.rsplit('/').next().unwrap().trim_end_matches(':')).collect();
        // These say where the cgroup is, and what kind of machine this is.
        names.retain(|name| !["cgroup", "mountinfo", "has_memory"].contains(name));
        assert_eq!(Vec::from_iter(names).join(" "), expected, "{part}:\n{log}");
    }
}
