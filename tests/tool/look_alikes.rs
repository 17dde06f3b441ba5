//! Each finding beside the other states that give much the same figures.

use super::causes::check;
use super::explain::pod;
use crate::support::*;

const FULL: (&str, &str) = ("cg/pod/app/memory.current", "524288000");
const STALLED: (&str, &str) =
    ("cg/pod/app/memory.pressure", "some avg10=40.00 avg60=9.00 avg300=2.00 total=9");
const NEARLY_FULL: &str = "memory_nearly_full|";

fn stat(text: &str) -> (&str, &str) {
    ("cg/pod/app/memory.stat", text)
}

fn survey(text: &str) -> (&str, &str) {
    ("survey", text)
}

#[test]
fn shared_memory_is_a_heap_or_files() {
    let unmapped = stat("file 524288000\nshmem 524288000");
    let beside_mapped_files = stat("file 524288000\nshmem 450000000\nfile_mapped 74288000");
    let mapped = stat("file 524288000\nshmem 524288000\nfile_mapped 524288000");
    check(
        pod,
        &[
            (&[FULL, mapped], NEARLY_FULL, "or give the program a smaller heap or buffer pool"),
            (
                &[FULL, beside_mapped_files],
                NEARLY_FULL,
                "If `df -t tmpfs` shows none, it is a heap",
            ),
            (&[FULL, unmapped, survey("in_tmpfs 524288000")], NEARLY_FULL, "or delete files"),
            (&[FULL, unmapped, survey("in_tmpfs 4096")], NEARLY_FULL, "no tmpfs holds that much"),
            (&[FULL, unmapped, survey("jvm 1\nin_tmpfs 0")], NEARLY_FULL, "which ZGC keeps"),
            (
                &[FULL, unmapped, survey("jvm 1\nin_tmpfs 524288000")],
                NEARLY_FULL,
                "or delete files",
            ),
        ],
    );
}

#[test]
fn advice_for_a_jvm_goes_only_to_a_jvm() {
    let (heap, killed) =
        (stat("anon 524288000"), ("cg/pod/app/memory.events", "oom 1\noom_kill 1"));
    let java = ("proc/self/status", "Name:\tjava\nCpus_allowed_list:\t0-7");
    check(
        pod,
        &[
            (&[FULL, heap, java], NEARLY_FULL, "or lower the JVM's heap: `oslimits ergonomics"),
            (&[FULL, heap], NEARLY_FULL, "or have the program use less.\n"),
            (&[killed], "oom_kill|", "or have the program use less.\n"),
        ],
    );
    check(
        || Tree::layout("hugetlb-pool"),
        &[(&[], "huge_page_pool|", "use huge pages, or"), (&[java], "huge_page_pool|", "-XX:")],
    );
}

#[test]
fn a_full_limit_may_leave_room_in_other_ways() {
    let lazy = stat("anon 524288000\nfile 0\ninactive_file 419430400");
    let swap = (
        "proc/meminfo",
        "MemTotal: 9000000 kB\nMemAvailable: 8000000 kB\nSwapTotal: 999999 kB\nSwapFree: 999999 kB",
    );
    let may_swap = [("cg/pod/app/memory.swap.max", "max"), ("proc/sys/vm/swappiness", "60")];
    check(
        pod,
        &[
            (&[FULL, lazy], "|lazily_freed", "400 MiB of that was given back"),
            (
                &[FULL, lazy, survey("still_given_back 209715200")],
                "|lazily_freed",
                "200 MiB of that",
            ),
            (&[FULL, lazy, survey("still_given_back 0")], NEARLY_FULL, "only 12 MiB is left"),
            (
                &[FULL, stat("anon 524288000"), swap, may_swap[0], may_swap[1]],
                "|memory_nearly_full",
                "the headroom above is largely swap",
            ),
        ],
    );
    check(
        || Tree::layout("v2-sibling-cache-under-memory-min"),
        &[(
            &[("sys/fs/cgroup/pod/db/memory.min", "419430400")],
            NEARLY_FULL,
            "memory.min protects it",
        )],
    );
}

#[test]
fn files_under_a_shared_limit_are_a_siblings_or_were_left_behind() {
    let restarted = || Tree::layout("tmpfs-left-by-restart");
    let room_for_a_sidecar = ("sys/fs/cgroup/kubepods/pod41aa/c7/memory.max", "1073741824");
    let (left, sibling) = (
        "files_left_in_memory oom_kill memory_nearly_full|",
        "oom_kill sibling memory_nearly_full|",
    );
    check(
        restarted,
        &[
            (
                &[],
                left,
                "1.9 GiB of tmpfs files or shared memory, left by a container that has ended",
            ),
            (&[room_for_a_sidecar], sibling, "a sibling's, or left by one that has ended"),
            (&[room_for_a_sidecar, survey("left_behind 2044723200")], left, "Delete them"),
            (&[survey("left_behind 0")], sibling, "a sibling is using the headroom"),
        ],
    );
}

#[test]
fn dev_shm_is_full_only_if_nothing_says_otherwise() {
    let more_than_it_holds = ("sys/fs/cgroup/memory.stat", "file 99999999\nshmem 99999999");
    let no_memory = ("sys/fs/cgroup/memory.current", "34359738368");
    check(
        || Tree::layout("dev-shm-full"),
        &[
            (&[], "dev_shm_full|", "/dev/shm is most likely full"),
            (&[], "dev_shm_full|", "--shm-size"),
            (&[more_than_it_holds], "|", "No warnings"),
            (&[survey("dev_shm_size 67108864\ndev_shm_used 4096")], "|", "No warnings"),
            (
                &[survey("dev_shm_size 1048576\ndev_shm_used 1000000")],
                "dev_shm_full|",
                "nearly full",
            ),
            (&[no_memory], NEARLY_FULL, "A kill is near"),
        ],
    );
}

#[test]
fn kills_are_counted_by_their_shortages() {
    let events = |text| ("cg/pod/app/memory.events", text);
    let group = ("cg/pod/app/memory.oom.group", "1");
    check(
        pod,
        &[
            (
                &[events("oom 5\noom_kill 41\noom_group_kill 2")],
                "oom_kill|",
                "limit ran out 2 times",
            ),
            (
                &[events("oom 0\noom_kill 41\noom_group_kill 1")],
                "oom_kill|",
                "memory ran out 1 time ",
            ),
            (
                &[events("oom 1\noom_kill 41"), group],
                "oom_kill|",
                "one shortage kills every process",
            ),
            (
                &[events("oom 1\noom_kill 3\noom_group_kill 0"), group],
                "oom_kill|",
                "For 2 of them no visible limit ran out",
            ),
        ],
    );
    let own = |level| format!("sys/fs/cgroup/kubepods/{level}memory.events.local");
    check(
        || Tree::layout("oom-group"),
        &[
            (&[], "oom_kill|", "singleProcessOOMKill"),
            (&[(&own("pod3d/"), "oom 0")], "oom_kill|", "the limit of a cgroup under it"),
        ],
    );
}

#[test]
fn what_other_cgroups_limits_did_under_a_shared_one_is_only_nearby() {
    let unlimited = ("cg/pod/app/memory.max", "max");
    let (none, others) = (
        ("cg/pod/app/memory.events", "oom 0\noom_kill 0"),
        ("cg/pod/memory.events", "oom 5\noom_kill 5"),
    );
    let own = |text| ("cg/pod/memory.events.local", text);
    check(
        pod,
        &[
            (&[unlimited, none, others, own("oom 0")], "|oom_kill_nearby", "No warnings"),
            (&[unlimited, none, others, own("oom 5")], "oom_kill|", "Raise the memory limit"),
        ],
    );
}

#[test]
fn a_wait_for_memory_is_told_by_what_was_reclaimed() {
    let swap = ("cg/pod/app/memory.swap.current", "104857600");
    let hits = |text| ("cg/pod/app/memory.events", text);
    let (reclaims, at_rest) = (hits("high 0\nmax 900\noom 0"), hits("high 0\nmax 0\noom 0"));
    let refaults = |anonymous, files| {
        format!(
            "active_file 490000000\nworkingset_refault_anon {anonymous}\nworkingset_refault_file {files}"
        )
    };
    let (of_files, of_swap, none) = (refaults(0, 900_000), refaults(900_000, 10), refaults(0, 0));
    let pressure = "memory_pressure|cache_fills_limit";
    check(
        pod,
        &[
            (&[FULL, STALLED, reclaims, swap, stat(&of_files)], pressure, "do not fit"),
            (
                &[FULL, STALLED, reclaims, swap, stat(&of_swap)],
                "swapping|cache_fills_limit",
                "Raise",
            ),
            (&[FULL, STALLED, reclaims, stat(&none)], pressure, "They read nothing twice"),
            (&[FULL, STALLED, at_rest, stat(&of_files)], pressure, "the host or a hidden ancestor"),
        ],
    );
}

#[test]
fn a_full_meminfo_is_not_always_the_hosts() {
    let full = ("proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable: 1024 kB");
    let lxcfs = (
        "proc/self/mountinfo",
        "2 1 0:2 / /cg rw - cgroup2 none rw\n3 1 0:3 / /proc/meminfo rw - fuse.lxcfs lxcfs rw",
    );
    check(
        pod,
        &[
            (&[full], "host_full|", "Move work to another host"),
            (&[full, lxcfs], "host_full|", "it shows a container's own limit"),
        ],
    );
}

#[test]
fn refused_tasks_are_blamed_on_a_limit_that_was_reached() {
    let [most, tasks, refused] = [("max", "64"), ("current", "2"), ("events", "max 7")]
        .map(|(name, text)| (format!("cg/pod/app/pids.{name}"), text));
    let with_peak = |peak| {
        [
            (&*most.0, most.1),
            (&tasks.0, tasks.1),
            (&refused.0, refused.1),
            ("cg/pod/app/pids.peak", peak),
        ]
    };
    let limit = ("proc/self/limits", "Max processes  100  100  processes");
    check(
        pod,
        &[
            (&with_peak("64"), "|past_task_limit", "the pids.max of /cg/pod/app has refused 7"),
            (&with_peak("9"), "|past_task_limit", "a pids.max that is hidden from here"),
            (&[limit, survey("user_tasks 100")], "process_limit|", "100 of the 100 threads"),
            (&[limit, survey("user_tasks 95")], "|process_limit", "`ulimit -u`"),
            (&[limit, survey("user_tasks 60")], "|", "No warnings"),
        ],
    );
}

#[test]
fn a_hidden_quota_is_told_from_a_visible_one_and_from_a_low_weight() {
    let local = |text| ("sys/fs/cgroup/cpu.stat.local", text);
    let quota = |text| ("sys/fs/cgroup/cpu.max", text);
    let own = (
        "sys/fs/cgroup/cpu.stat",
        "usage_usec 900000000\nnr_periods 50\nnr_throttled 45\nthrottled_usec 2700000000",
    );
    check(
        || Tree::layout("hidden-quota-throttles"),
        &[
            (&[], "hidden_cpu_quota|", "OSLIMITS_ACTIVE_PROCESSOR_COUNT"),
            (&[own, quota("250000 100000")], "cpu_throttled|", "at most 2 busy threads"),
            (&[own, quota("50000 100000")], "cpu_throttled|", "even one busy thread"),
            (&[local("throttled_usec 0")], "cpu_starved|", "while other cgroups ran."),
            (&[local("")], "cpu_starved|", "If `top` shows idle CPUs, it is the quota"),
        ],
    );
}

#[test]
fn on_v1_a_hidden_quota_is_counted_in_nanoseconds() {
    let in_container = || {
        let tree = Tree::v1("cpu,cpuacct", "/task/app");
        // The mount starts at its own cgroup, which hides the ancestors.
        tree.write("proc/self/mountinfo", "2 1 0:2 /task/app /cg ro - cgroup none rw,cpu,cpuacct");
        tree.write("cg/cpuacct.usage", "1000000000");
        tree.write("cg/cpu.stat.local", "throttled_time 3000000000");
        tree
    };
    let own = ("cg/cpu.stat", "throttled_time 3000000000");
    check(in_container, &[(&[], "hidden_cpu_quota|", "for 75%"), (&[own], "|", "No warnings")]);
}

#[test]
fn stolen_time_counts_where_it_is_much_and_on_our_cpus() {
    let times = |text| ("proc/stat", text);
    check(
        || Tree::layout("cpu-steal"),
        &[
            (&[], "cpu_steal|", "withheld 89% of the time"),
            (&[times("cpu0 900 0 0 0 0 0 0 100")], "|cpus_busy", "No warnings"),
            (&[times("cpu0 10 0 0 980 0 0 0 10")], "|cpus_busy", "No warnings"),
            (
                &[times("cpu0 900 0 0 0 0 0 0 0\ncpu2 0 0 0 0 0 0 0 900")],
                "|cpus_busy",
                "No warnings",
            ),
        ],
    );
}

#[test]
fn isolated_cpus_are_trouble_only_where_tasks_queue() {
    let isolated = |list| ("sys/devices/system/cpu/isolated", list);
    let partition = |kind| ("sys/fs/cgroup/cpuset.cpus.partition", kind);
    let calm = ("sys/fs/cgroup/cpu.pressure", "some avg10=1.00 avg60=1.00 avg300=1.00 total=9");
    check(
        || Tree::layout("isolated-cpus"),
        &[
            (&[], "isolated_cpus|", "all 4 of its CPUs are isolated"),
            (&[isolated("0,7-9")], "isolated_cpus|", "1 of its 4 CPUs is isolated"),
            (&[calm], "|isolated_cpus", "No warnings"),
            (&[isolated("8-15")], "|cpus_busy", "give it more CPUs"),
            (&[isolated(""), partition("isolated")], "isolated_cpus|", "Pin each"),
            (&[isolated(""), partition("isolated invalid (no CPUs)")], "|cpus_busy", "No warnings"),
        ],
    );
}
