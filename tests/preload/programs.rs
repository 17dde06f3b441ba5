//! Unmodified programs of a basic Debian system, in a container of 1 CPU and 512 MiB.

use super::container::*;
use crate::support::*;

#[track_caller]
fn assert_prints(script: &str, expected: &str) {
    assert_eq!(Container::new().shell(script).trim_end(), expected);
}

#[test]
fn nproc_and_getconf() {
    assert_prints("nproc; getconf _NPROCESSORS_ONLN", "1\n1");
    let bytes = |name| format!("echo $(($(getconf {name}) * $(getconf PAGESIZE) >> 20))");
    assert_prints(&bytes("_PHYS_PAGES"), "512");
    assert_prints(&bytes("_AVPHYS_PAGES"), "384");
}

#[test]
fn free_of_procps_and_of_busybox() {
    let container = Container::new();
    container.tree.write("cg/memory.stat", format!("file {0}\ninactive_file {0}", 32 * MIB));
    // Total, used, free, shared, cache and available; then swap.
    let expected = [512, 96, 384, 0, 32, 416, 0, 0, 0];
    assert_eq!(numbers(container.command("free").arg("-m")), expected);
    assert_eq!(numbers(container.command("busybox").args(["free", "-m"])), expected);
}

#[test]
fn xz() {
    let report = Container::new().command("xz").args(["--robot", "--info-memory"]).stdout_text();
    let columns: Vec<_> = report.split('\t').collect();
    assert_eq!([columns[0], columns[5].trim_end()], [&LIMIT.to_string(), "1"]);
}

#[test]
fn bash_grep_and_sed() {
    assert_prints("read -r _ total _ </proc/meminfo; echo $total", "524288");
    assert_prints("grep -c ^processor /proc/cpuinfo; grep -c '^cpu[0-9]' /proc/stat", "1\n1");
    assert_prints("sed -n 's/^MemTotal: *//p' /proc/meminfo", "524288 kB");
    assert_prints("cat /sys/devices/system/cpu/online", "0");
}

#[test]
fn python() {
    let script = "import multiprocessing, os, psutil
print(os.cpu_count(), multiprocessing.cpu_count(), len(os.sched_getaffinity(0)))
print(psutil.cpu_count(), psutil.cpu_count(False), len(psutil.Process().cpu_affinity()), len(psutil.cpu_times(True)))
print(os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE'), *psutil.virtual_memory()[:2])";
    let printed = numbers(Container::new().command("/usr/bin/python3").args(["-c", script]));
    assert_eq!(printed, [1, 1, 1, 1, 1, 1, 1, LIMIT, LIMIT, LIMIT - USAGE]);
}

#[test]
fn perl() {
    let script = format!(
        "use POSIX; open my $file, '<', '/proc/meminfo'; my ($total) = <$file> =~ /(\\d+)/;
        print join ' ', sysconf({}), sysconf({}) * sysconf(_SC_PAGESIZE), $total * 1024",
        libc::_SC_NPROCESSORS_ONLN,
        libc::_SC_PHYS_PAGES,
    );
    assert_eq!(numbers(Container::new().command("perl").args(["-e", &script])), [1, LIMIT, LIMIT]);
}

#[test]
fn cpp_and_openmp() {
    let program = probe("preload/threads.cpp", None, &["-fopenmp"]);
    assert_eq!(numbers(&mut Container::new().command(program)), [1, 1, real_cpus()]);
}

#[test]
fn stress_ng() {
    assert_prints(
        "stress-ng --vm 1 --dry-run --verbose 2>&1 | grep -o 'RAM total: [^,]*'",
        "RAM total: 512.0M",
    );
}

#[test]
fn hwloc() {
    assert_prints("hwloc-calc --number-of pu all", "1");
    assert_prints("hwloc-info root | sed -n 's/^ *total memory = //p'", &LIMIT.to_string());
}

#[test]
fn lscpu_and_gnu_parallel() {
    let container = Container::new();
    assert_eq!(container.shell("lscpu --parse=cpu | grep -v '#'"), "0\n");
    assert_eq!(container.shell("HOME=$PWD parallel --number-of-threads"), "1\n");
}
