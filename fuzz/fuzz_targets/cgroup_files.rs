//! The controllers' files, under mounts of both versions that are always found.

#![no_main]

use oslimits::internal::{Question, Reader, Recorder};
use oslimits::report::{Figure, Inspector, Report};
use oslimits_fuzz::{Read, pick, sections, serve, serve_damaged};

/// One file for each format. Each sample starts with the mount and the membership.
const SAMPLES: [&str; 2] = [
    "\
-- /mountinfo --\n2 1 0:2 / /c ro - cgroup x memory,cpu,cpuacct,cpuset,pids,blkio
-- /cgroup --\n1:memory,cpu,cpuacct,cpuset,pids,blkio:/a
-- /meminfo --\nMemTotal: 8000000 kB\nMemAvailable: 7000000 kB\nKernelStack: 9 kB\nSwapFree: 9 kB
-- /memory.limit_in_bytes --\n536870912
-- /memory.usage_in_bytes --\n200000000
-- /memory.memsw.limit_in_bytes --\n636870912
-- /memory.kmem.usage_in_bytes --\n40000000
-- /memory.stat --\nhierarchical_memory_limit 436870912\ntotal_cache 99\ntotal_inactive_file 99
-- /memory.oom_control --\noom_kill_disable 0\noom_kill 1
-- /dentry-state --\n90000 80000 45 0 500 0\n-- /inode-nr --\n70000 300\n-- /file-nr --\n900 0 1000
-- /cpu.cfs_quota_us --\n150000\n-- /cpu.cfs_period_us --\n100000\n-- /cpu.shares --\n512
-- /cpu.stat --\nnr_periods 3\nnr_throttled 2\nthrottled_time 1000
-- /cpuacct.stat --\nuser 1\nsystem 2
-- /cpuset.cpus --\n0-3,8
-- /blkio.throttle.io_service_bytes --\n8:0 Read 1\n8:0 Write 2\nTotal 3
",
    "\
-- /mountinfo --\n2 1 0:2 / /c ro - cgroup2 x rw
-- /cgroup --\n0::/a
-- /meminfo --\nMemTotal: 8000000 kB\nMemAvailable: 7000000 kB\nSwapFree: 9 kB
-- /memory.max --\n536870912\n-- /memory.current --\n200000000\n-- /memory.swap.max --\nmax
-- /memory.stat --\nanon 9\nfile 99\ninactive_file 99\nsock 9
-- /memory.events.local --\nhigh 1\nmax 2
-- /memory.pressure --\nsome avg10=1.53 avg60=0.87 avg300=0.20 total=27\nfull avg10=0.00 avg60=0.13 avg300=0.03 total=9
-- /cpu.max --\n150000 100000\n-- /cpu.weight --\n59
-- /cpu.stat --\nusage_usec 3\nuser_usec 1\nsystem_usec 2
-- /cpuset.mems.effective --\n0-1
-- /io.stat --\n8:0 rbytes=1 wbytes=2 rios=1 wios=1
-- /pids.max --\nmax\n-- /pids.events --\nmax 1
",
];

const READERS: [Read; 4] = [
    |recorder| assert!(inspect(recorder).report(Report::CrashLog).to_string().is_ascii()),
    |recorder| assert!(inspect(recorder).report(Report::Settings).to_string().is_ascii()),
    |recorder| FIGURES.into_iter().for_each(|figure| _ = inspect(recorder).figure(figure, Some(0))),
    |recorder| {
        let snapshot = inspect(recorder).snapshot();
        assert!(snapshot.available_memory <= snapshot.available_memory_with_cache);
        assert!(snapshot.available_memory_with_cache <= snapshot.physical_memory);
        let swap =
            Reader::new(Question::Of(None, Some(recorder))).host_swap().map_or(0, |[_, free]| free);
        assert!(snapshot.memory_headroom <= snapshot.physical_memory.saturating_add(swap));
    },
];

/// Those with a parser that no snapshot uses.
const FIGURES: [Figure; 4] =
    [Figure::IoBytes, Figure::CpuUserTime, Figure::MemoryAndSwapUsage, Figure::TaskLimitHits];

fn inspect(recorder: &'static dyn Recorder) -> Inspector {
    Inspector::own().recording(recorder)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (sample, mut files) = (SAMPLES[input.len() % 2], sections(input));
    if files.is_empty() {
        return serve_damaged(sample, input, &READERS);
    }
    files.retain(|(path, _)| !path.ends_with(b"/mountinfo") && !path.ends_with(b"/cgroup"));
    files.extend(sections(sample.as_bytes()).into_iter().take(2));
    serve(files, pick(&READERS, input));
});
