//! Snapshots, reports, the log and events.

mod events;
mod figures;
mod log;
mod one_figure;
mod reports;

use crate::support::Tree;

/// A busy container with every figure, on v2.
fn busy_v2() -> Tree {
    let tree = Tree::v2("/app");
    let pressure = "some avg10=1.53 avg60=0.87 avg300=0.20 total=2748\n\
                    full avg10=0.00 avg60=0.13 avg300=0.03 total=1053";
    for (file, content) in [
        ("memory.max", "536870912"),
        ("memory.current", "104857600"),
        ("memory.peak", "209715200"),
        ("memory.low", "268435456"),
        ("memory.high", "max"),
        ("memory.swap.max", "134217728"),
        ("memory.swap.current", "1048576"),
        (
            "memory.stat",
            "anon 62914560\nfile 31457280\nsock 8192\ninactive_file 20971520\nslab_reclaimable 4096",
        ),
        ("memory.events", "low 0\nhigh 2\nmax 7\noom 4\noom_kill 3"),
        ("memory.pressure", pressure),
        ("cpu.max", "150000 100000"),
        ("cpu.max.burst", "20000"),
        ("cpu.weight", "174"),
        (
            "cpu.stat",
            "usage_usec 9000\nuser_usec 60000\nsystem_usec 30000\nnr_periods 50\nnr_throttled 20\nthrottled_usec 700",
        ),
        ("cpuset.cpus", "0-2,5"),
        ("cpuset.cpus.effective", "0-2"),
        ("cpuset.mems", "0"),
        ("cpuset.mems.effective", "0"),
        (
            "io.stat",
            "8:0 rbytes=4096 wbytes=512 rios=2 wios=1 dbytes=9 dios=9\n8:16 rbytes=512 wbytes=0 rios=4 wios=0",
        ),
        ("pids.max", "max"),
        ("pids.current", "12"),
        ("pids.events", "max 5"),
    ] {
        tree.write(&format!("cg/app/{file}"), content);
    }
    tree.write("proc/sys/vm/swappiness", 60);
    tree
}

/// The same container on v1.
fn busy_v1() -> Tree {
    let tree = Tree::v1("blkio,cpu,cpuacct,cpuset,memory,pids", "/app");
    let stat = "rss 1\ncache 1\ntotal_cache 31457280\ntotal_rss 62914560\ntotal_swap 1048576\n\
                total_inactive_file 20971520";
    for (file, content) in [
        ("memory.limit_in_bytes", "536870912"),
        ("memory.usage_in_bytes", "104857600"),
        ("memory.max_usage_in_bytes", "209715200"),
        ("memory.soft_limit_in_bytes", "268435456"),
        ("memory.memsw.limit_in_bytes", "671088640"),
        ("memory.kmem.limit_in_bytes", "9223372036854771712"),
        ("memory.stat", stat),
        ("memory.failcnt", "4"),
        ("memory.memsw.failcnt", "5"),
        ("memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 3"),
        ("cpu.cfs_quota_us", "150000"),
        ("cpu.cfs_period_us", "100000"),
        ("cpu.cfs_burst_us", "20000"),
        ("cpu.shares", "2048"),
        ("cpu.stat", "nr_periods 50\nnr_throttled 20\nthrottled_time 700000"),
        ("cpuacct.usage", "9000000"),
        ("cpuset.cpus", "0-2,5"),
        ("cpuset.effective_cpus", "0-2"),
        ("cpuset.mems", "0"),
        ("cpuset.effective_mems", "0"),
        ("cpuacct.stat", "user 6\nsystem 3"),
        ("memory.memsw.usage_in_bytes", "105906176"),
        ("memory.kmem.tcp.usage_in_bytes", "8192"),
        ("memory.kmem.usage_in_bytes", "1000"),
        ("memory.kmem.max_usage_in_bytes", "2000"),
        ("memory.swappiness", "60"),
        (
            "blkio.throttle.io_serviced",
            "8:0 Read 2\n8:0 Write 1\n8:0 Sync 3\n8:0 Total 3\n8:16 Read 4\nTotal 7",
        ),
        (
            "blkio.throttle.io_service_bytes",
            "8:0 Read 4608\n8:0 Write 512\n8:0 Total 5120\nTotal 5120",
        ),
        ("pids.max", "max"),
        ("pids.current", "12"),
        ("pids.events", "max 5"),
    ] {
        tree.write(&format!("cg/app/{file}"), content);
    }
    tree
}
