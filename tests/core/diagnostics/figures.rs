use super::{busy_v1, busy_v2};
use crate::support::*;
use serde_json::{Value, json};

fn show(tree: &Tree) -> Value {
    tree.tool().args(["show", "--json"]).json()
}

#[track_caller]
fn assert_has(actual: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&actual[key], value, "{key}");
    }
}

#[test]
fn v1_and_v2_give_the_same_figures_in_the_same_units() {
    for tree in [busy_v1(), busy_v2()] {
        let expected = json!({
            "containerized": true, "memory_limited": true, "available_memory_with_cache": 432 * MIB,
            "quota_cpus": 1.5, "cpu_quota": 150000, "cpu_period": 100000, "cpu_burst": 20000,
            "cpu_shares": 2048, "cpu_time": 9000, "cpu_periods": 50, "cpu_throttled_periods": 20,
            "cpu_throttled_time": 700, "cpuset_cpus": "0-2,5", "cpuset_effective_cpus": "0-2",
            "cpuset_nodes": "0", "memory_limit": 512 * MIB, "memory_usage": 100 * MIB,
            "memory_peak": 200 * MIB, "memory_soft_limit": 256 * MIB, "memory_anonymous": 60 * MIB,
            "memory_cache": 30 * MIB, "memory_inactive_cache": 20 * MIB, "memory_limit_hits": 9,
            "oom_kills": 3, "swap_limit": 128 * MIB, "swap_usage": MIB,
            "memory_and_swap_limit": 640 * MIB, "task_limit": "unlimited", "tasks": 12,
            "host": { "physical_memory": HOST.0, "available_memory": HOST.1, "processor_count": 8 },
        });
        assert_has(&show(&tree), expected);
    }
}

#[test]
fn unlimited_is_told_from_unsupported() {
    let (v1, v2) = (show(&busy_v1()), show(&busy_v2()));
    let both = |pointer| json!([v1.pointer(pointer), v2.pointer(pointer)]);
    assert_eq!(both("/memory_throttle_limit"), json!(["unsupported", "unlimited"]));
    assert_eq!(both("/kernel_memory_limit"), json!(["unlimited", "unsupported"]));
    assert_eq!(both("/cpu_weight"), json!(["unsupported", 174]));
    assert_eq!(both("/pressure/memory/some/average_10"), json!(["unsupported", 1.53]));
    assert_eq!(both("/pressure/memory/full/total"), json!(["unsupported", 1053]));
    assert_eq!(both("/cgroups/cpuset/version"), json!([1, 2]));
    let bare = json!({ "containerized": false, "memory_limit": "unsupported" });
    assert_has(&show(&Tree::host()), bare);
}

#[test]
fn each_answer_names_its_source() {
    let tree = Tree::v2("/pod/app");
    let kinds = |status: Value| {
        let sources = status["sources"].as_object().unwrap().values();
        json!(sources.map(|source| &source["kind"]).collect::<Vec<_>>())
    };
    assert_eq!(kinds(show(&tree)), json!(["host", "host", "affinity"]));

    tree.limit_v2("cg/pod", 1024 * MIB, 900 * MIB, 2);
    tree.limit_v2("cg/pod/app", 512 * MIB, 100 * MIB, 4);
    let place = |level, directory, file| json!({ "kind": "cgroup", "level": level, "directory": directory, "file": file });
    let expected = json!({
        "physical_memory": place(0, "/cg/pod/app", "memory.max"),
        "available_memory": place(1, "/cg/pod", "memory.max"),
        "processor_count": place(1, "/cg/pod", "cpu.max"),
    });
    assert_eq!(show(&tree)["sources"], expected);

    let variables = [("OSLIMITS_MEMORY_LIMIT", "64m"), ("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "3")];
    let overridden = tree.tool().envs(variables).args(["show", "--json"]).json();
    assert_eq!(kinds(overridden), json!(["override", "override", "override"]));

    let hidden = busy_v1();
    hidden.write("cg/app/memory.stat", format!("hierarchical_memory_limit {}", 256 * MIB));
    assert_eq!(kinds(show(&hidden)), json!(["hidden_ancestor", "hidden_ancestor", "cgroup"]));
}

#[test]
fn a_capture_keeps_every_figure() {
    for tree in [busy_v1(), busy_v2()] {
        let directory = scratch();
        let file = directory.path().join("busy.case");
        std::fs::write(&file, tree.tool().arg("capture").stdout_text()).unwrap();
        for command in [
            &["show", "--json"][..],
            &["explain"],
            &["report", "crash-log"],
            &["report", "settings"],
            &["ergonomics"],
            &["capture"],
        ] {
            let replayed = tool().arg("--replay").arg(&file).args(command).stdout_text();
            assert_eq!(replayed, tree.tool().args(command).stdout_text());
        }
    }
}

#[test]
fn a_cpuset_mounted_without_its_prefix_is_read() {
    assert_eq!(show(&Tree::layout("android-controllers-under-dev"))["cpuset_cpus"], "0-2");
}

#[test]
fn a_swappiness_of_0_leaves_no_swap() {
    // On v1 it is the process's own cgroup's that counts, even under a parent's limit.
    let v1 = busy_v1();
    v1.write("proc/self/cgroup", "1:memory:/app/own");
    v1.write("cg/app/own/memory.swappiness", 0);
    let v2 = busy_v2();
    v2.write("proc/sys/vm/swappiness", 0);
    for tree in [v1, v2] {
        assert_has(&show(&tree), json!({ "swap_limit": 0, "memory_and_swap_limit": 512 * MIB }));
    }
}

#[test]
fn a_soft_or_a_throttle_limit_makes_a_container() {
    for (file, value, expected) in [
        ("memory.low", "0", false),
        ("memory.high", "max", false),
        ("memory.low", "1048576", true),
        ("memory.high", "1048576", true),
    ] {
        let tree = Tree::v2("/app");
        tree.write(&format!("cg/app/{file}"), value);
        assert_eq!(show(&tree)["containerized"], expected, "{file} {value}");
    }
}

#[test]
fn a_limit_that_lxcfs_shows_as_the_hosts_memory_binds_in_a_capture_too() {
    let (tree, directory) = (Tree::layout("lxcfs-meminfo-equals-limit"), scratch());
    let file = directory.path().join("lxcfs.case");
    std::fs::write(&file, tree.tool().arg("capture").stdout_text()).unwrap();
    for status in [show(&tree), tool().arg("--replay").arg(file).args(["show", "--json"]).json()] {
        assert_has(&status, json!({ "memory_limited": true, "memory_limit": 2048 * MIB }));
    }
}

#[test]
fn one_hierarchy_is_looked_for_once() {
    let tree = Tree::layout("nsenter-cgroup-namespace-only");
    let mut show = tree.tool();
    let log = show
        .env("OSLIMITS_OPTIONS", "-Xlog:os+container=trace")
        .arg("show")
        .output()
        .unwrap()
        .stderr;
    let log = String::from_utf8(log).unwrap();
    assert_eq!(log.matches("Read /proc/self/mountinfo").count(), 1, "{log}");
}

#[test]
fn the_crash_block_gives_the_detected_count_beside_an_override() {
    let tree = busy_v2();
    let text = tree
        .tool()
        .env("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "7")
        .args(["report", "crash-log"])
        .stdout_text();
    assert_contains(
        &text,
        "active_processor_count: 2, but overridden by -XX:ActiveProcessorCount 7\n",
    );
}
