//! What `explain` names as the cause, where troubles look alike. Each has a healthy control.

use super::explain::{explain, findings, pod};
use crate::support::*;

/// Files to write, the findings that they give, and a part of the explanation.
pub type Row<'a> = (&'a [(&'a str, &'a str)], &'a str, &'a str);

#[track_caller]
pub fn check(tree: fn() -> Tree, rows: &[Row]) {
    for (files, names, text) in rows {
        let tree = tree();
        files.iter().for_each(|(file, content)| tree.write(file, content));
        let explanation = explain(&tree, "C");
        assert_eq!(findings(&mut tree.tool()), *names, "{files:?}\n{explanation}");
        assert_contains(&explanation, text);
    }
}

const BY_THE_HOST: &str = "so the host ran out, or an ancestor that is hidden from here.\n  A higher limit here would not help";

#[test]
fn a_kill_is_blamed_on_the_limit_that_ran_out() {
    let events = |text| ("cg/pod/app/memory.events", text);
    let above = ("cg/pod/memory.events", "oom 5\noom_kill 5");
    let parents_own = |text| ("cg/pod/memory.events.local", text);
    let shared = ("cg/pod/app/memory.stat", "anon 1000000\nshmem 400000000");
    check(
        pod,
        &[
            (
                &[events("oom 1\noom_kill 1")],
                "oom_kill|",
                "Raise the memory limit, or have the program use less",
            ),
            (&[events("oom 1\noom_kill 1"), shared], "oom_kill|", "or delete files from tmpfs"),
            (&[events("max 900\noom 0\noom_kill 1")], "oom_kill|", BY_THE_HOST),
            (
                &[events("oom 0\noom_kill 1"), above, parents_own("oom 1")],
                "oom_kill|",
                "Raise the memory limit of /cg/pod,",
            ),
            // The parent has only counted what a sibling's limit did.
            (&[events("oom 0\noom_kill 1"), above, parents_own("oom 0")], "oom_kill|", BY_THE_HOST),
            (
                &[events("oom 0\noom_kill 0"), above],
                "|oom_kill_nearby",
                "5 processes for lack of memory elsewhere under /cg/pod",
            ),
        ],
    );
}

#[test]
fn on_v1_the_peak_tells_whether_the_limit_ran_out() {
    let v1 = || {
        let tree = Tree::v1("memory", "/app");
        tree.write("cg/app/memory.limit_in_bytes", 512 * MIB);
        tree.write("cg/app/memory.failcnt", 0);
        tree.write("cg/app/memory.oom_control", "under_oom 0\noom_kill 1");
        tree
    };
    let peak = |text| ("cg/app/memory.max_usage_in_bytes", text);
    check(
        v1,
        &[
            (&[peak("536870912")], "oom_kill|", "Raise the memory limit"),
            (&[peak("536870912")], "oom_kill|", "so the host may have run out instead"),
            (&[peak("100000000")], "oom_kill|", BY_THE_HOST),
        ],
    );
}

#[test]
fn a_restarted_container_has_the_kills_of_its_pod_and_not_of_other_pods() {
    let restarted = || Tree::layout("restarted-pod");
    let with_sidecar = ("sys/fs/cgroup/kubepods/pod1/memory.max", "805306368");
    let unlimited = ("sys/fs/cgroup/kubepods/pod1/memory.max", "max");
    let kills = "killed 3 processes for lack of memory since /sys/fs/cgroup/kubepods/pod1 was made.\n  Raise";
    check(
        restarted,
        &[
            (&[], "oom_kill|", kills),
            (&[with_sidecar], "oom_kill|", kills),
            (&[unlimited], "oom_kill|", kills),
            (
                &[("sys/fs/cgroup/kubepods/pod1/memory.events", "oom 0\noom_kill 0")],
                "|",
                "No warnings",
            ),
        ],
    );
}

#[test]
fn a_full_limit_is_told_by_what_fills_it() {
    let full = ("cg/pod/app/memory.current", "524288000");
    let stat = |text| ("cg/pod/app/memory.stat", text);
    let (name, tmpfs) =
        ("memory_nearly_full|", stat("anon 104857600\nfile 419430400\nshmem 419430400"));
    check(
        pod,
        &[
            (
                &[full, tmpfs],
                name,
                "It holds 400 MiB of shared memory and tmpfs, 100 MiB of the program's own memory.\n",
            ),
            (&[full, tmpfs], name, "or delete files from tmpfs"),
            (&[full, stat("anon 524288000")], name, "or have the program use less"),
            (&[full, stat("file 524288000\nunevictable 524288000")], name, "or lock fewer files"),
            (&[full, stat("kernel 524288000")], name, "500 MiB of kernel memory"),
            (
                &[full, stat("slab_unreclaimable 500000000\npagetables 24288000")],
                name,
                "500 MiB of kernel memory",
            ),
            (&[full, stat("anon 24288000\nsock 500000000")], name, "or keep fewer connections"),
            (
                &[("cg/pod/memory.high", "104857600"), ("cg/pod/memory.stat", "shmem 110000000")],
                "memory_high|",
                "or delete files from tmpfs",
            ),
        ],
    );
}

#[test]
fn each_wait_is_named_by_its_cause_and_being_busy_is_no_warning() {
    let pressure = |some, full| {
        let line = |percent| format!("avg10={percent}.00 avg60=0.00 avg300=0.00 total=9");
        format!("some {}\nfull {}", line(some), line(full))
    };
    let (most, queued, little) = (pressure(80, 80), pressure(95, 4), pressure(5, 5));
    let (cpu, io, memory) =
        ("cg/pod/app/cpu.pressure", "cg/pod/app/io.pressure", "cg/pod/app/memory.pressure");
    let throttled = |text| ("cg/pod/cpu.stat", text);
    let swap = ("cg/pod/app/memory.swap.current", "419430400");
    let full = ("cg/pod/app/memory.current", "524288000");
    check(
        pod,
        &[
            (
                &[(cpu, &most), ("cg/pod/cpu.weight", "4"), ("cg/pod/app/cpu.weight", "50")],
                "cpu_starved|",
                "cpu.weight of /cg/pod is 4",
            ),
            (
                &[(cpu, &most), throttled("nr_periods 50\nnr_throttled 45")],
                "cpu_throttled|",
                "Raise its CPU limit",
            ),
            (
                &[(cpu, &most), throttled("nr_periods 50\nnr_throttled 5")],
                "cpu_throttled cpu_starved|",
                "waited for a CPU for 80%",
            ),
            (
                &[(cpu, &queued), (io, &queued), (memory, &little), swap],
                "|cpus_busy",
                "No warnings",
            ),
            (&[(io, &most)], "io_wait|", "Use a faster disk"),
            (
                &[(io, &most), ("cg/pod/io.max", "8:0 rbps=1048576")],
                "io_wait|",
                "Raise the io.max of /cg/pod ",
            ),
            (&[(io, &most), (memory, &most), swap], "swapping|", "the host or a hidden ancestor"),
            (
                &[(memory, &most), swap, full],
                "swapping memory_nearly_full|",
                "Raise the memory limit of /cg/pod/app, as it needs up to 900 MiB",
            ),
            (&[(memory, &most)], "memory_pressure|", "the host or a hidden ancestor"),
        ],
    );
}

#[test]
fn limits_outside_the_cgroup_are_warned_of_where_they_bind() {
    let limits = |text| ("proc/self/limits", text);
    let mapped =
        ("proc/self/status", "VmSize:\t4000000 kB\nVmData:\t100000 kB\nCpus_allowed_list:\t0-7");
    let large =
        limits("Max data size  4200000000  unlimited\nMax address space  4200000000  unlimited");
    check(
        pod,
        &[
            (
                &[limits("Max address space  104857600  unlimited  bytes")],
                "address_space_limit|",
                "mappings to 100 MiB",
            ),
            (&[limits("Max data size  104857600  unlimited  bytes")], "data_limit|", "`ulimit -d`"),
            (&[limits("Max data size  409600000  unlimited  bytes")], "|data_limit", "RLIMIT_DATA"),
            (&[large], "|", "No warnings"),
            (&[large, mapped], "address_space_limit|", "fail after another 99.2 MiB"),
        ],
    );
    check(
        || Tree::layout("strict-overcommit"),
        &[(&[("proc/sys/vm/overcommit_memory", "0")], "|", "No warnings")],
    );
    let in_use = "MemTotal: 67108864 kB\nMemAvailable: 10485760 kB\n\
        HugePages_Total: 26624\nHugePages_Free: 20000\nHugePages_Rsvd: 19000\nHugepagesize: 2048 kB";
    check(
        || Tree::layout("hugetlb-pool"),
        &[
            (&[("proc/meminfo", in_use)], "|huge_page_pool", "Ordinary memory has only 12 GiB"),
            (
                &[("sys/fs/cgroup/system.slice/memory.max", "4294967296")],
                "|huge_page_pool",
                "No warnings",
            ),
        ],
    );
    let node = "Node 0 MemTotal: 16777216 kB\nNode 0 MemFree: 102400 kB";
    check(
        || Tree::layout("numa-membind"),
        &[(&[("sys/devices/system/node/node0/meminfo", node)], "nodes_full|", "NUMA nodes")],
    );
}

#[test]
fn the_tools_own_rlimit_is_named_unless_it_looks_elsewhere() {
    let names = |arguments: &[&str]| {
        findings(command("prlimit").arg("--as=100000000").arg(artefact("oslimits")).args(arguments))
    };
    assert_contains(names(&[]).split('|').next().unwrap(), "address_space_limit");
    assert_eq!(names(&["--replay", "tests/layouts/quota-just-above-one.case"]), "|");
}
