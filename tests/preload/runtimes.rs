//! Unmodified runtimes that a basic system lacks, in a container of 1 CPU and 512 MiB.

use super::container::*;
use crate::support::*;
use std::path::PathBuf;
use std::process::Command;

/// A program of a runtime that `make test-preload` has fetched.
fn installed(runtime: &str, program: &str) -> PathBuf {
    project().join("target/fetched").join(runtime).join("bin").join(program)
}

fn java(container: &Container, program: PathBuf, version: &str) -> Command {
    assert_contains(
        &plain(&program)
            .arg("-fullversion")
            .output()
            .map(|it| String::from_utf8(it.stderr).unwrap())
            .unwrap(),
        version,
    );
    let mut java = container.command("timeout");
    java.arg("120").arg(program).arg("-cp").arg(project().join("target/tests/preload"));
    java
}

#[track_caller]
fn assert_sizes_itself(java: &mut Command) {
    let printed = numbers(java.arg("Sizes"));
    assert_eq!(printed[..2], [1, LIMIT]);
    // A quarter of the memory, less one survivor space.
    assert!((LIMIT / 5..=LIMIT / 4).contains(&printed[2]), "{printed:?}");
}

#[test]
#[ignore = "needs OpenJDK 8u112: make test-preload"]
fn openjdk_8() {
    assert_sizes_itself(&mut java(&Container::new(), installed("jdk8u112", "java"), "1.8.0_112"));
}

#[test]
#[ignore = "needs OpenJDK 8u112: make test-preload"]
fn openjdk_8_keeps_its_atomics_on_one_cpu() {
    let container = Container::new();
    let mut java = java(&container, installed("jdk8u112", "java"), "1.8.0_112");
    assert_eq!(numbers(java.arg("CountTogether")), [1, 40_000_000]);
}

#[test]
#[ignore = "needs OpenJDK 17: make test-preload"]
fn openjdk_17() {
    let container = Container::new();
    let mut java = java(&container, installed("debian-jdk17", "java"), "\"17.");
    assert_sizes_itself(java.arg("-XX:-UseContainerSupport"));
}

/// It looks in `/proc/stat` for each CPU of its cgroup's cpuset.
#[test]
#[ignore = "needs OpenJDK 17: make test-preload"]
fn openjdk_17_knows_its_cpu_load() {
    for mut command in [plain("env"), launcher()] {
        command.env("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "1").arg(installed("debian-jdk17", "java"));
        command.arg("-cp").arg(project().join("target/tests/preload")).arg("CpuLoad");
        assert_eq!(command.stdout_text(), "true true\n");
    }
}

#[test]
#[ignore = "needs LLVM's libomp: make test-preload"]
fn llvm_openmp() {
    let program = probe("preload/threads.cpp", None, &["-fopenmp", "-l:libomp.so.5"]);
    let container = Container::new();
    assert_eq!(
        numbers(container.command(program).env("OMP_PROC_BIND", "true")),
        [1, 1, real_cpus()]
    );
}

#[test]
#[ignore = "needs x265: make test-preload"]
fn x265() {
    let encode = "x265 --input /dev/zero --input-res 256x256 --fps 1 --frames 1 -o /dev/null 2>&1";
    assert_contains(&Container::new().shell(encode), "using 1 threads");
}

/// Those of the suite that need no more than these tests do. A slow suite in the guest runs them all.
#[test]
#[ignore = "needs nginx, Erlang and x265: make test-preload"]
fn healthy_programs_are_no_worse_off() {
    let names = ["make", "nginx", "erlang", "parallel", "psutil", "x265"];
    let mut suite = plain(project().join("tests/preload/healthy"));
    suite.env("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "1").env("OSLIMITS_MEMORY_LIMIT", "1g");
    assert_contains(&suite.arg("1").args(names).stdout_text(), "| x265 |");
}

#[track_caller]
fn assert_node_prints(runtime: &str, more: &str, expected: &[u64]) {
    let script = format!(
        "var os = require('os');
        [parseInt(process.versions.node), os.cpus().length, os.totalmem(), os.freemem(), {more}].join(' ')"
    );
    let container = Container::new();
    let mut node = container.command(installed(runtime, "node"));
    assert_eq!(numbers(node.args(["-p", &script])), expected);
}

/// It aborts if `/proc/stat` and `sysconf` disagree.
#[test]
#[ignore = "needs Node 4: make test-preload"]
fn node_4() {
    assert_node_prints("node4", "", &[4, 1, LIMIT, LIMIT - USAGE]);
}

#[test]
#[ignore = "needs Node 20: make test-preload"]
fn node_20() {
    assert_node_prints("node20", "os.availableParallelism()", &[20, 1, LIMIT, LIMIT - USAGE, 1]);
}

#[test]
#[ignore = "needs Ruby: make test-preload"]
fn ruby() {
    let script = "require 'etc'
        puts Etc.nprocessors, Etc.sysconf(Etc::SC_PHYS_PAGES) * Etc.sysconf(Etc::SC_PAGESIZE)";
    assert_eq!(numbers(Container::new().command("ruby").args(["-e", script])), [1, LIMIT]);
}

#[test]
#[ignore = "needs Erlang: make test-preload"]
fn erlang() {
    let script =
        "Keys = [schedulers_online, logical_processors_online, logical_processors_available],
        [io:format(\"~p \", [erlang:system_info(Key)]) || Key <- Keys], halt().";
    let container = Container::new();
    assert_eq!(numbers(container.command("erl").args(["-noshell", "-eval", script])), [1, 1, 1]);
}

#[test]
#[ignore = "needs Mono: make test-preload"]
fn mono() {
    let container = Container::new();
    let program = container.path().join("sizes.exe");
    let output = format!("-out:{}", program.display());
    plain("mcs").arg(output).arg(probe_source("preload/mono.cs")).stdout_text();
    assert_eq!(numbers(container.command("mono").arg(program)), [1, LIMIT]);
}

#[test]
#[ignore = "needs nginx: make test-preload"]
fn nginx_starts_a_worker_for_each_cpu() {
    // It starts all its workers before it attends to a signal, and logs each.
    let script = "/usr/sbin/nginx -p $PWD -c nginx.conf -e log &
        until grep -qs 'start worker process ' log; do kill -0 $!; sleep 0.05; done
        kill -QUIT $!; wait $!
        grep -c 'start worker process ' log; rm log";
    let container = Container::new();
    let settings = "daemon off; pid pid; error_log log notice; worker_processes auto; events {}";
    container.tree.write("nginx.conf", settings);
    for count in [1, 5] {
        container.tree.limit_v2("cg", LIMIT, USAGE, count);
        assert_eq!(container.shell(script), format!("{count}\n"));
    }
}
