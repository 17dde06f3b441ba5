//! `oslimits ergonomics --pid`, on the files that a JVM has under `/proc`.

use super::figures;
use crate::support::*;

/// Process 77 on cgroup v2, in `/pod/app`, where `limited` has 1 GiB and 1 CPU.
fn jvm(version: &str, limited: &str) -> Tree {
    let tree = Tree::v2("/");
    tree.limit_v2(limited, 1024 * MIB, 100 * MIB, 1);
    for (file, content) in [
        ("cgroup", "0::/pod/app"),
        ("status", "Cpus_allowed:\t0f\nCpus_allowed_list:\t0-3"),
        ("cmdline", "java\0-XX:+UseG1GC\0-jar\0app.jar\0-Xmx64m\0"),
        ("environ", "A=b\0JAVA_TOOL_OPTIONS=-XX:MaxRAMPercentage=50.0\0"),
        ("maps", "7f00-7f10 r--p 00000000 08:01 12     /my jdk/libjvm.so"),
        (
            "root/my jdk/libjvm.so",
            &format!("\0Server VM for linux-amd64 JRE ({version}), built on Monday\0"),
        ),
    ] {
        tree.write(&format!("proc/77/{file}"), content);
    }
    tree
}

fn plan(tree: &Tree) -> std::process::Command {
    let mut command = tree.tool();
    command.args(["ergonomics", "--pid", "77"]).env("JAVA_TOOL_OPTIONS", "-Xmx8m");
    command
}

#[test]
fn it_takes_the_jvms_limits_arguments_variables_and_version() {
    let tree = jvm("17.0.18+8", "cg/pod/app");
    let made = plan(&tree).arg("--json").json();
    assert_eq!(figures(&made), "G1\t536870912\t16777216\t1\t1\t2");
    assert!(made["jdk"] == 17 && made["warnings"] == serde_json::json!([]), "{made}");
    let changed = plan(&tree).args(["--json", "--limits", "memory=2Gi", "--", "-Xms1g"]).json();
    assert_eq!(figures(&changed), "G1\t1073741824\t1073741824\t1\t1\t2");

    assert_contains(&plan(&jvm("23.0.1+2", "cg/pod/app")).stdout_text(), "so JDK 25 stands in");
    assert_contains(&plan(&jvm("28+1", "cg/pod/app")).stdout_text(), "so JDK 27 stands in");
    tree.write("proc/77/maps", "");
    assert_contains(&plan(&tree).refusal(), "process 77 is no JVM");
}

#[test]
fn it_warns_of_a_version_that_cannot_see_the_limit() {
    for (version, limited, omitted, obstacle) in [
        ("1.8.0_362-b09", "cg/pod/app", "", Some("JDK 8u362 cannot read cgroup v2")),
        ("1.8.0_372-b07", "cg/pod/app", "", None),
        ("11.0.15+10", "cg/pod/app", "", Some("JDK 11.0.15 cannot read cgroup v2")),
        ("17.0.18+8", "cg/pod", "", Some("does not look above its own cgroup")),
        ("21.0.8+9", "cg/pod", "", Some("does not look above its own cgroup")),
        ("21.0.9+10", "cg/pod", "", None),
        (
            "17.0.17+10",
            "cg/pod/app",
            "cpuset",
            Some("needs the cpuset controller in /proc/cgroups"),
        ),
        ("17.0.18+8", "cg/pod/app", "cpuset", None),
        ("21.0.9+10", "cg/pod/app", "memory", Some("needs the memory controller in /proc/cgroups")),
        ("21.0.10+7", "cg/pod/app", "memory", None),
        ("17.0.99+1", "cg/pod/app", "memory", Some("needs the memory controller")),
        // A later update, or a vendor's, that has the change.
        (
            "17.0.99+1), built on Monday\0/sys/fs/cgroup/cgroup.controllers\0(",
            "cg/pod/app",
            "memory",
            None,
        ),
        ("25+36", "cg/pod", "memory", None),
    ] {
        let tree = jvm(version, limited);
        let listed = ["cpuset", "cpu", "cpuacct", "memory"].into_iter().filter(|&it| it != omitted);
        tree.write(
            "proc/cgroups",
            listed.map(|name| format!("{name}\t0\t1\t1\n")).collect::<String>(),
        );
        let (text, made) = (plan(&tree).stdout_text(), plan(&tree).arg("--json").json());
        assert_contains(&text, obstacle.unwrap_or("1 GiB (a limit)"));
        assert_eq!(text.contains("exceed 1 GiB: expect a kill"), obstacle.is_some(), "{text}");
        let seen = if obstacle.is_some() { (HOST.0, 4) } else { (1024 * MIB, 1) };
        assert!(made["physical_memory"] == seen.0 && made["processor_count"] == seen.1, "{made}");
    }
}

#[test]
fn another_release_shows_what_an_upgrade_would_see() {
    let made = plan(&jvm("17.0.18+8", "cg/pod")).args(["--json", "--jdk", "25"]).json();
    assert!(
        made["physical_memory"] == 1024 * MIB && made["warnings"] == serde_json::json!([]),
        "{made}"
    );
}

#[test]
fn a_jvm_under_the_preload_has_what_that_shows_it() {
    let host = (HOST.0 / MIB, 4);
    for (variables, expected) in [
        ("", (1024, 1)),
        ("OSLIMITS_MEMORY_LIMIT=490m\0OSLIMITS_ACTIVE_PROCESSOR_COUNT=6", (490, 4)),
        ("OSLIMITS_MEMORY_LIMIT=2g\0OSLIMITS_OPTIONS=-XX:ActiveProcessorCount=3", (1024, 3)),
        ("OSLIMITS_MEMORY_LIMIT=lots", (1024, 1)),
        ("JAVA_TOOL_OPTIONS=-XX:-UseContainerSupport", (1024, 1)),
        ("OSLIMITS_OPTIONS=-XX:-UseContainerSupport", host),
        ("OSLIMITS_PRELOAD_MEMORY_VIEWS=Off", (host.0, 1)),
        ("OSLIMITS_PRELOAD_CPU_VIEWS=0", (1024, 4)),
        ("OSLIMITS_PRELOAD_PROGRAMS=node, /usr/bin/java", (1024, 1)),
        ("OSLIMITS_PRELOAD_PROGRAMS=node", host),
    ] {
        let tree = jvm("1.8.0_112-b16", "cg/pod");
        let maps = std::fs::read_to_string(tree.path().join("proc/77/maps")).unwrap();
        tree.write(
            "proc/77/maps",
            maps + "7e00-7e10 r--p 00000000 08:01 13  /liboslimits_preload.so",
        );
        tree.write("proc/77/environ", format!("{variables}\0"));
        let made = plan(&tree).arg("--json").json();
        assert!(
            made["physical_memory"] == expected.0 * MIB && made["processor_count"] == expected.1,
            "{variables:?}: {made}"
        );
        let is_blind = expected.0 == host.0 || expected.1 > 1;
        assert_eq!(made["warnings"][0] == "cgroup_not_seen", is_blind, "{variables:?}: {made}");
    }
}

#[test]
fn the_preloads_list_of_programs_is_matched_with_the_path_that_the_jvm_was_started_by() {
    let tree = jvm("1.8.0_112-b16", "cg/pod");
    let maps = std::fs::read_to_string(tree.path().join("proc/77/maps")).unwrap();
    tree.write("proc/77/maps", maps + "7e00-7e10 r--p 00000000 08:01 13  /liboslimits_preload.so");
    // Its variables end at the address 4.
    tree.write("proc/77/stat", format!("77 (my app) S {}4 0", "0 ".repeat(47)));
    tree.write("proc/77/mem", "A=b\0/opt/my app\0");
    for (list, memory) in [("node,my app", 1024 * MIB), ("java", HOST.0)] {
        tree.write("proc/77/environ", format!("OSLIMITS_PRELOAD_PROGRAMS={list}\0"));
        assert_eq!(plan(&tree).arg("--json").json()["physical_memory"], memory, "{list}");
    }
}
