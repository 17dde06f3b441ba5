//! The files of other processes, as `explain`, `ergonomics --pid` and `run --report` read them.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only a part of each module is called")]

#[path = "../../cli/src/run/job/pages.rs"]
mod pages;
#[path = "../../cli/src/ergonomics/running_jvm.rs"]
mod running_jvm;
#[path = "../../cli/src/target/mod.rs"]
mod target;
#[path = "../../cli/src/ergonomics/version.rs"]
mod version;

use pages::Pages;
use target::{Stat, cpus_in};

const STAT: &[u8] = b") S 7 1 1 0 -1 64 10 11 0 0 1 2 3 4 20 0 5 0 99 4096 24\n";
const STATUS: &str =
    "VmHWM:\t 9 kB\nVmRSS:\t 7 kB\nRssFile:\t 2 kB\nRssShmem:\t 1 kB\nVmPTE:\t 3 kB\n";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    _ = Stat::parse(input);
    if let Some(pages) = Pages::parse(&text) {
        assert!(pages.needed() >= pages.anonymous.max(pages.shared));
    }
    if let Some((range, path)) = running_jvm::mapping(input, "/libjvm.so") {
        assert!(!range.contains(&b' ') && !path.contains(&b'\n'));
    }

    // A process chooses its own name, and no name may change its figures.
    let stat = Stat::parse(&[b"77 (", input, STAT].concat()).unwrap();
    assert_eq!(
        (&stat.name[..], stat.parent, stat.is_fork, stat.is_exiting),
        (input, 7, true, false)
    );
    assert_eq!(
        (stat.cpu_time, stat.threads, stat.start_time, stat.resident_pages),
        (10, 5, 99, 24)
    );
    let pages = Pages::parse(&format!("Name:\t{}\n{STATUS}", text.replace('\n', "\\n"))).unwrap();
    assert_eq!((pages.needed(), pages.files, pages.high_water), (8 << 10, 2 << 10, 9 << 10));

    let cpus = cpus_in(&text);
    assert_eq!(cpus_in(&cpus.iter().map(|cpu| format!("{cpu},")).collect::<String>()), cpus);
});
