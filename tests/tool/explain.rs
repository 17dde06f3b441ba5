use crate::support::*;

pub fn pod() -> Tree {
    let tree = Tree::v2("/pod/app");
    tree.limit_v2("cg/pod", 1024 * MIB, 110 * MIB, 2);
    tree.limit_v2("cg/pod/app", 512 * MIB, 100 * MIB, 4);
    tree
}

pub fn explain(tree: &Tree, locale: &str) -> String {
    tree.tool().arg("explain").env("LC_ALL", locale).stdout_text()
}

/// The names of the warnings, then `|` and those of the notes. `--check` must agree.
pub fn findings(tool: &mut std::process::Command) -> String {
    let output = tool.args(["explain", "--json", "--check"]).output().unwrap();
    let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let names = |key: &str| {
        let findings = json[key].as_array().unwrap().iter();
        findings.map(|it| it["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(output.status.code(), Some(if names("warnings").is_empty() { 0 } else { 3 }));
    format!("{}|{}", names("warnings"), names("notes"))
}

#[test]
fn the_tree_marks_the_levels_that_bind() {
    let expected = "
cgroup v2: memory and cpu
/cg
└─ pod
   │  memory: 1 GiB limit, 110 MiB used
   │  cpu: quota of 2 CPUs  <- binds the processor count
   └─ app  (the process is here)
         memory: 512 MiB limit, 100 MiB used  <- binds physical and available memory
         cpu: quota of 4 CPUs

No warnings.
";
    assert_contains(&explain(&pod(), "C.UTF-8"), expected);
    let tree = pod();
    tree.write("cg/pod/memory.high", 100 * MIB);
    for (level, limit, tasks) in [("pod", 100, 95), ("pod/app", 20, 10)] {
        tree.write(&format!("cg/{level}/pids.max"), limit);
        tree.write(&format!("cg/{level}/pids.current"), tasks);
    }
    let in_ascii = "
cgroup v2: memory, cpu and pids
/cg
`- pod
   |  memory: 1 GiB limit, 110 MiB used
   |  memory.high: 100 MiB  <- exceeded
   |  cpu: quota of 2 CPUs  <- binds the processor count
   |  pids.max: 100 tasks, 95 in use  <- binds new tasks
   `- app  (the process is here)
";
    assert_contains(&explain(&tree, "C"), in_ascii);
}

#[test]
fn each_trouble_gives_its_own_warning_and_the_gravest_comes_first() {
    let full = ("cg/pod/app/memory.current", "524288000");
    let cache = ("cg/pod/app/memory.stat", "active_file 490000000");
    let throttled = ("cg/pod/cpu.stat", "nr_periods 50\nnr_throttled 20");
    let killed = ("cg/pod/app/memory.events", "oom_kill 2");
    let high = ("cg/pod/memory.high", "104857600");
    let stalled = ("cg/pod/app/memory.pressure", "some avg10=40.00 avg60=9.00 avg300=2.00 total=9");
    let (most_tasks, refused) = (("cg/pod/pids.max", "64"), ("cg/pod/app/pids.events", "max 7"));
    let tasks = |count| ("cg/pod/pids.current", count);
    let host = |meminfo| ("proc/meminfo", meminfo);
    for (files, names, text) in [
        (&[throttled][..], "cpu_throttled|", "throttled in 40% of periods over its lifetime"),
        (&[("cg/pod/memory.current", "943718400")], "sibling|", "a sibling is using the headroom"),
        (
            &[("cg/pod/app/memory.max", "max"), ("cg/pod/memory.current", "500000000")],
            "|",
            "No warnings",
        ),
        (&[full, cache], "|cache_fills_limit", "nearly all cache"),
        (&[full, cache, stalled], "memory_pressure|cache_fills_limit", "waited for memory for 40%"),
        (&[full], "memory_nearly_full|", "A kill is near"),
        (&[killed], "oom_kill|", "has killed 2 processes"),
        (&[high], "memory_high|", "/cg/pod is held back by its memory.high of 100 MiB"),
        (&[high, ("cg/pod/memory.stat", "inactive_file 90000000")], "|", "No warnings"),
        (&[high, throttled], "memory_high cpu_throttled|", "mend that first"),
        (&[most_tasks, tasks("63"), refused], "task_limit|", "/cg/pod has 63 of the 64 tasks"),
        (&[most_tasks, tasks("2"), refused], "|past_task_limit", "has refused 7"),
        (
            &[host("MemTotal: 9000000 kB\nMemAvailable: 1024 kB")],
            "host_full|",
            "the host has only 1 MiB",
        ),
        (
            &[host("MemTotal: 2000000 kB\nMemAvailable: 204800 kB")],
            "host_overcommitted|",
            "only 200 MiB",
        ),
        (
            &[("proc/self/mountinfo", "1 0 0:1 / / rw - ext4 x rw")],
            "cgroup_not_mounted|",
            "no cgroup mount",
        ),
        (
            &[throttled, full, most_tasks, tasks("64"), high, killed],
            "oom_kill memory_high task_limit memory_nearly_full cpu_throttled|",
            "has killed",
        ),
    ] {
        let tree = pod();
        files.iter().for_each(|(file, content)| tree.write(file, content));
        assert_eq!(findings(&mut tree.tool()), names);
        assert_contains(&explain(&tree, "C"), text);
    }
    let overridden = findings(pod().tool().env("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "3"));
    assert_eq!(overridden, "override_exceeds_limit|");
}

#[test]
fn sick_containers_get_their_real_cause_also_when_captured_again() {
    let work = scratch();
    for (name, expected) in [
        ("stalled-above-memory-high", "memory_high|"),
        ("task-limit-reached", "task_limit|"),
        ("slab-fills-the-limit", "|cache_fills_limit"),
        ("restarted-pod", "oom_kill|"),
        ("killed-by-the-host", "oom_kill|"),
        ("starved-of-cpu", "cpu_starved io_wait|"),
        ("swapping", "swapping|"),
        ("hugetlb-pool", "huge_page_pool|"),
        ("strict-overcommit", "strict_overcommit|"),
        ("zgc-heap-is-shmem", "memory_nearly_full|"),
        ("hidden-quota-throttles", "hidden_cpu_quota|"),
        ("cpu-steal", "cpu_steal|"),
        ("isolated-cpus", "isolated_cpus|"),
        ("tmpfs-left-by-restart", "files_left_in_memory oom_kill memory_nearly_full|"),
        ("lazily-freed", "|lazily_freed"),
        ("dev-shm-full", "dev_shm_full|"),
        ("oom-group", "oom_kill|"),
        ("docker-v2-no-limits", "|limit_may_be_hidden"),
        ("v2-process-in-true-root", "|"),
        ("quota-just-above-one", "|"),
    ] {
        let (tree, again) = (Tree::layout(name), work.path().join(name));
        assert_eq!(findings(&mut tree.tool()), expected, "{name}");
        std::fs::write(&again, tree.tool().arg("capture").stdout_text()).unwrap();
        assert_eq!(findings(tool().arg("--replay").arg(again)), expected, "{name}");
    }
}

#[test]
fn a_closed_pipe_does_not_change_the_verdict() {
    let (tree, (_, writer)) = (Tree::layout("task-limit-reached"), std::io::pipe().unwrap());
    let status = tree.tool().args(["explain", "--check"]).stdout(writer).status().unwrap();
    assert_eq!(status.code(), Some(3));
}

#[test]
fn every_layout_is_explained() {
    for layout in Layout::all() {
        let text = tool().arg("--replay").arg(&layout.file).arg("explain").stdout_text();
        let is_from_a_cgroup = text.lines().take(4).any(|answer| answer.contains(" cgroup"));
        assert!(!is_from_a_cgroup || text.contains("<- binds"), "{:?}:\n{text}", layout.file);
    }
}
