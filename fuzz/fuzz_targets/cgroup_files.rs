//! The controllers' files, under mounts of both versions that are always found.

#![no_main]

use oslimits::report::{Figure, Inspector, Report};
use oslimits_fuzz::{sections, serve};

/// The mount and the membership.
const VERSIONS: [[&[u8]; 2]; 2] = [
    [
        b"2 1 0:2 / /c ro - cgroup x memory,cpu,cpuacct,cpuset,pids,blkio",
        b"1:memory,cpu,cpuacct,cpuset,pids,blkio:/a",
    ],
    [b"2 1 0:2 / /c ro - cgroup2 x rw", b"0::/a"],
];

/// Those with a parser that no snapshot uses.
const FIGURES: [Figure; 4] =
    [Figure::IoBytes, Figure::CpuUserTime, Figure::MemoryAndSwapUsage, Figure::TaskLimitHits];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [mount, membership] = VERSIONS[input.len() % 2];
    let mut files = sections(input);
    files.retain(|(path, _)| !path.ends_with(b"/mountinfo") && !path.ends_with(b"/cgroup"));
    files.extend([(&b"/mountinfo"[..], mount), (b"/cgroup", membership)]);
    serve(files, |recorder| {
        let inspector = Inspector::own().recording(recorder);
        match input.len() / 2 % 4 {
            0 => assert!(inspector.report(Report::CrashLog).to_string().is_ascii()),
            1 => assert!(inspector.report(Report::Settings).to_string().is_ascii()),
            2 => FIGURES.into_iter().for_each(|figure| _ = inspector.figure(figure, Some(0))),
            _ => {
                let snapshot = inspector.snapshot();
                assert!(snapshot.available_memory <= snapshot.available_memory_with_cache);
                assert!(snapshot.available_memory_with_cache <= snapshot.physical_memory);
                let may_swap = input.windows(8).any(|word| word == b"SwapFree");
                assert!(may_swap || snapshot.memory_headroom <= snapshot.physical_memory);
            }
        }
    });
});
