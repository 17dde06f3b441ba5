use super::busy_v2;
use crate::support::*;

#[test]
fn the_crash_block_is_written_from_a_small_alternate_stack() {
    let expected = "\
container (cgroup) information:
container_type: cgroupv2
cpu_cpuset_cpus: 0-2,5
cpu_memory_nodes: 0
active_processor_count: 2
cpu_quota: 150000
cpu_period: 100000
cpu_shares: 2048
memory_limit_in_bytes: 524288 k
memory_and_swap_limit_in_bytes: 655360 k
memory_soft_limit_in_bytes: 262144 k
memory_usage_in_bytes: 102400 k
memory_max_usage_in_bytes: 204800 k
rss_usage_in_bytes: 61440 k
cache_usage_in_bytes: 30720 k
memory_swap_current_in_bytes: 1024 k
memory_swap_max_limit_in_bytes: 131072 k
maximum number of tasks: unlimited
current number of tasks: 12
";
    let tree = busy_v2();
    for link in [Link::Shared, Link::Static] {
        let mut crash = command(probe("core/crash.c", Some(link), &[]));
        assert_eq!(crash.env("OSLIMITS_ROOT", tree.path()).stdout_text(), expected);
    }
}

#[test]
fn the_settings_report_has_the_launchers_wording() {
    let report = |tree: Tree| tree.tool().args(["report", "settings"]).stdout_text();
    let busy = report(busy_v2());
    for part in [
        "Operating System Metrics:\n    Provider: cgroupv2\n    Effective CPU Count: 2\n",
        "    CPU Quota: 150000us\n",
        "    List of Processors, 4 total: \n    0 1 2 5 \n",
        "    Memory Limit: 512.00M\n",
        "    Maximum Processes Limit: Unlimited\n",
    ] {
        assert_contains(&busy, part);
    }
    assert_contains(&report(Tree::v2("/")), "System not containerized.");
    assert_contains(&report(Tree::host()), "No metrics available");
}
