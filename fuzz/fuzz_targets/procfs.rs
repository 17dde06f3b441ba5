//! The files under `/proc` and `/sys`, the search for the cgroup, and what the headroom reads.

#![no_main]

use oslimits::internal::{self, Question, Reader, Recorder};
use oslimits::ledger::{Kernel, System};
use oslimits_fuzz::{Read, pick, sections, serve, serve_damaged};

/// A machine with two NUMA nodes, ZFS and swap. A namespace hides the cgroup's path, and a sibling has
/// protected cache. Files with one name serve the levels from the top down.
const SAMPLE: &str = "\
-- /mountinfo --\n1 0 0:1 / / rw - ext4 x rw\n2 1 0:2 /../.. /c ro shared:1 - cgroup2 x rw,nsdelegate
-- /cgroup --\n0::/
-- /cgroup.procs --\n7
-- /cgroup.threads --\n7\n8
-- /status --\nTgid:\t7\nVmRSS:\t9 kB\nCpus_allowed_list:\t0-3,8\nMems_allowed_list:\t0-1
-- /online --\n0-5
-- /proc/meminfo --\nMemTotal: 8000000 kB\nMemFree: 5 kB\nMemAvailable: 7000000 kB\nBuffers: 9 kB\nSwapFree: 9 kB
-- /swappiness --\n60
-- /has_memory --\n0-1
-- /numa_maps --\n55d0c0000000 bind=static:1 file=/vm mapped=4
-- /node1/meminfo --\nNode 1 MemTotal: 4000000 kB\nNode 1 Active(file): 3000000 kB
-- /arcstats --\nc_min 4 10\nsize 4 900\nhdr_size 4 5\ndnode_size 4 5
-- /abdstats --\nlinear_data_size 4 5
-- /version --\n2.2.7-1
-- /dentry-state --\n90000 80000 45 0 500 0
-- /inode-nr --\n70000 300
-- /file-nr --\n900 0 100000
-- /cpu.max --\n150000 100000
-- /cpuset.cpus.effective --\n0-3,8
-- /memory.max --\nmax\n-- /memory.max --\n536870912\n-- /memory.max --\nmax
-- /memory.min --\n0\n-- /memory.min --\n0\n-- /memory.min --\n99999999\n-- /memory.min --\n0
-- /memory.high --\n999999999
-- /memory.current --\n200000000
-- /memory.stat --\nanon 9\nfile 150000000\ninactive_file 150000000\nslab_reclaimable 40000000
-- /memory.swap.high --\n4096
-- /memory.zswap.writeback --\n1
";

const READERS: [Read; 2] = [read_memory, read_cpus];

fn read_memory(recorder: &'static dyn Recorder) {
    let reader = Reader::new(Question::Of(None, Some(recorder)));
    let memory = reader.memory().unwrap();
    assert!(memory.available(false).bytes <= memory.physical());
    assert!(memory.physical() <= reader.host().physical_memory);
    _ = memory.headroom();
}

fn read_cpus(recorder: &'static dyn Recorder) {
    let reader = Reader::new(Question::Of(None, Some(recorder)));
    assert!(reader.processors().unwrap().count().cpus >= 1);
    _ = reader.cpuset_size();
    _ = reader.fold_threads(|count: &mut u64, _| *count += 1);
}

/// The parsers that the other crates call on bytes in memory.
fn parse_bytes(input: &[u8]) {
    if let Some((name, fields)) = internal::split_stat(input) {
        assert!(name.len() + fields.map(<[u8]>::len).sum::<usize>() < input.len());
    }
    let mut fields: [Vec<u8>; 6] = Default::default();
    if internal::parse_mount(input, &mut fields).is_some() {
        assert!(fields[1].starts_with(b"/") && fields[2].starts_with(b"/"));
    }
    _ = internal::parse_cpu_list(input, &mut |run| assert!(!run.is_empty()));
}

/// The page tables are always this process's own, so the input chooses only the addresses.
fn count_pages(input: &[u8]) {
    let &[a, b, c, d, e, f, g, h, length] = input else { return };
    let near_our_own = input.as_ptr().addr() ^ usize::from_le_bytes([a, b, c, d, e, f, g, h]);
    let addresses = near_our_own..near_our_own.saturating_add(usize::from(length) * 12_345);
    System::new().with_pages(&mut |pages| {
        let [at_least, at_most] = pages.count_unwritten(addresses.clone());
        assert!(at_least <= at_most && at_most <= addresses.len() as u64);
    });
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match sections(input) {
        files if files.is_empty() => serve_damaged(SAMPLE, input, &READERS),
        files => _ = serve(files, pick(&READERS, input)),
    }
    parse_bytes(input);
    count_pages(input);
});
