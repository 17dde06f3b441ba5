//! The controllers' files, under mounts of both versions that are always found.

#![no_main]

use oslimits_fuzz::{inspect, section};

const MOUNTS: &[u8] = b"2 1 0:2 / /v1 ro - cgroup none memory,cpu,cpuacct,cpuset,pids
3 1 0:3 / /v2 ro - cgroup2 none rw";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    inspect(input, |input, directory, name| match name {
        "mountinfo" => Some(MOUNTS),
        "cgroup" if input.len() % 4 < 2 => Some(b"0::/a"),
        "cgroup" => Some(b"1:memory,cpu,cpuacct,cpuset,pids:/a"),
        // The two levels start looking in different places.
        _ if directory.ends_with(b"/a") => section(&input[input.len() / 2..], name),
        _ => section(input, name),
    });
});
