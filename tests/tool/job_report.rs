//! What `oslimits run --report` says of a job. The guests have real limits and kills.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

/// In a directory of its own, which is not in tmpfs.
fn report_of(mut tool: Command, command: &[&str]) -> Value {
    let directory = scratch();
    tool.current_dir(directory.path()).args(["run", "--report=report.json", "--"]).args(command);
    let output = tool.output().unwrap();
    let report = fs::read_to_string(directory.path().join("report.json"));
    serde_json::from_str(&report.unwrap()).unwrap_or_else(|_| panic!("{output:?}"))
}

fn python_job(tool: Command, name: &str) -> Value {
    let script = project().join("tests/tool/programs/job.py");
    let report = report_of(tool, &["/usr/bin/python3", script.to_str().unwrap(), name]);
    assert_eq!(report["exit_status"], 0);
    report
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

macro_rules! peaks {
    ($($name:ident: $mebibytes:literal,)+) => {$(
        /// Without a cgroup, as beside other work. Python and each of its forks need a few MiB.
        #[test]
        fn $name() {
            let report = python_job(Tree::host().tool(), stringify!($name));
            let (peak, limit) = (number(&report["peak_memory"]), number(&report["suggested_memory_limit"]));
            assert!(($mebibytes * MIB..($mebibytes + 20) * MIB).contains(&peak), "{report}");
            assert_eq!(limit, (peak * 5 / 4).max(peak + 24 * MIB).next_multiple_of(MIB));
        }
    )+};
}

peaks! {
    holds_nothing: 2,
    reads_a_file: 60,
    forks_share_a_heap: 100,
    forks_copy_a_heap: 160,
    forks_take_their_own: 160,
    forks_share_a_mapping: 100,
    has_a_short_peak: 100,
    leaves_an_orphan: 100,
    starts_programs: 100,
    ends_its_main_thread: 100,
}

#[test]
fn the_cpu_time_of_every_descendant_counts() {
    let report = python_job(tool(), "computes");
    let seconds =
        report["cpus_used"].as_f64().unwrap() * number(&report["elapsed_time"]) as f64 / 1e6;
    assert!((0.7..1.0).contains(&seconds), "{report}");
    assert!(report["peak_cpus_used"].as_f64() >= report["cpus_used"].as_f64());
    assert_eq!(report["suggested_cpu_limit"], 1.0);
}

/// A container that has had a kill and was throttled before the job starts.
fn container() -> Tree {
    let tree = Tree::v2("/");
    tree.limit_v2("cg", 512 * MIB, 256 * MIB, 2);
    tree.write("cg/memory.events", "high 0\nmax 5\noom 1\noom_kill 1");
    tree.write("cg/cpu.stat", "usage_usec 1000\nthrottled_usec 9000000");
    tree.write("cg/memory.pressure", "some avg10=0.00 avg60=0.00 avg300=0.00 total=9000000");
    tree
}

/// A shell function by which a job plays the kernel: `put FILE TEXT`.
const PUT: &str = r#"put() { printf "$2\n" >"$OSLIMITS_ROOT/next"; mv "$OSLIMITS_ROOT/next" "$OSLIMITS_ROOT/cg/$1"; }"#;

fn in_container(tree: &Tree, script: &str) -> Value {
    report_of(tree.tool(), &["sh", "-c", &format!("{PUT}; {script}")])
}

#[track_caller]
fn assert_has(report: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(report.get(key), Some(value), "{key} in {report}");
    }
}

#[test]
fn trouble_from_before_the_job_is_not_its_own() {
    assert_has(
        &in_container(&container(), "sleep 0.1"),
        json!({ "oom_kills": 0, "throttled_time_percent": 0.0, "memory_wait_percent": 0.0, "cautions": [],
            "needs_more_memory_than": null, "needs_more_cpus_than": null, "suggested_cpu_limit": 1.0 }),
    );
}

#[test]
fn a_throttled_job_needs_more_than_its_quota() {
    assert_has(
        &in_container(&container(), r"put cpu.stat 'usage_usec 2000\nthrottled_usec 9003000'"),
        json!({ "throttled_time_percent": 75.0, "suggested_cpu_limit": null, "needs_more_cpus_than": 2.0 }),
    );
}

#[test]
fn a_job_that_waits_at_its_memory_limit_needs_more_than_that() {
    let wait = "put memory.pressure 'some avg10=0.00 avg60=0.00 avg300=0.00 total=99000000'";
    assert_has(
        &in_container(
            &container(),
            &format!(r"{wait}; put memory.events 'high 0\nmax 9\noom 1\noom_kill 1'"),
        ),
        json!({ "suggested_memory_limit": null, "needs_more_memory_than": 512 * MIB }),
    );
    assert_has(
        &in_container(&container(), wait),
        json!({ "memory_wait_percent": 100.0, "needs_more_memory_than": null }),
    );
}

const COUNT_A_KILL: &str = r"put memory.events 'high 0\nmax 9\noom 2\noom_kill 2'";

#[test]
fn the_victim_of_a_kill_is_named_with_its_size() {
    let victim = "/usr/bin/python3 -c 'import time; held = b\"x\" * (50 << 20); open(\"full\", \"w\"); time.sleep(60)'";
    let script = format!(
        "{victim} & until [ -e full ]; do sleep 0.1; done; sleep 1; {COUNT_A_KILL}; kill -9 $!; wait"
    );
    let report = in_container(&container(), &script);
    assert_has(
        &report,
        json!({ "exit_status": 0, "oom_kills": 1, "suggested_memory_limit": null, "needs_more_memory_than": 512 * MIB }),
    );
    assert_eq!(report["killed"][0]["name"], "python3");
    assert!((50 * MIB..60 * MIB).contains(&number(&report["killed"][0]["memory"])));
}

#[test]
fn a_neighbours_kill_is_not_the_jobs() {
    let count = r"echo 'oom_kill 2' >$OSLIMITS_ROOT/cg/memory.events";
    let report = report_of(container().tool(), &["sh", "-c", &format!("{count}; exec sleep 0.3")]);
    assert_has(&report, json!({ "oom_kills": 0, "killed": [], "needs_more_memory_than": null }));
}

#[test]
fn a_kill_by_someone_else_is_not_blamed_on_the_limit() {
    let report = in_container(&container(), "sleep 0.1; kill -9 $$");
    assert_has(
        &report,
        json!({ "signal": 9, "oom_kills": 0, "needs_more_memory_than": report["peak_memory"] }),
    );
}

#[test]
fn the_text_goes_to_standard_error_and_gives_both_spellings() {
    let tree = container();
    let throttle = r"put cpu.stat 'usage_usec 2000\nthrottled_usec 9003000'";
    let script = format!("{PUT}; {throttle}; echo out; exit 3");
    let output = tree.tool().args(["run", "--report", "sh", "-c", &script]).output().unwrap();
    assert_eq!((output.status.code(), &*output.stdout), (Some(3), &b"out\n"[..]));
    let text = String::from_utf8(output.stderr).unwrap();
    for part in
        ["with status 3", "Mi, cpu: more than 2 }", "m --cpus more than 2\n", "did not succeed"]
    {
        assert_contains(&text, part);
    }
}

#[test]
fn the_file_is_kept_up_to_date_while_the_job_runs() {
    let script =
        "until [ -s report.json ]; do sleep 0.1; done; grep -q '\"ended\":false' report.json";
    let report = report_of(tool(), &["timeout", "60", "sh", "-c", script]);
    assert_has(&report, json!({ "ended": true, "exit_status": 0 }));
}

#[test]
fn a_report_in_the_commands_own_output_overwrites_none_of_it() {
    let directory = scratch();
    let script =
        "{ echo before; $0 run --report=/dev/stdout echo during; echo after; } >log; cut -c -8 log";
    let mut shell = command("sh");
    shell.current_dir(directory.path()).args(["-c", script]).arg(artefact("oslimits"));
    assert_eq!(shell.stdout_text(), "before\nduring\n{\"ended\"\nafter\n");
}

#[test]
fn a_mistake_is_told_before_the_job_runs() {
    let refusal = |words: &[&str]| tool().arg("run").args(words).refusal();
    assert_contains(&refusal(&["--report=/absent/file", "true"]), "cannot write the report to");
    assert_contains(&refusal(&["--report", "a.json", "--", "true"]), "write --report=a.json");
    let absent = tool().args(["run", "--report", "/absent"]).output().unwrap();
    assert_eq!(absent.status.code(), Some(127));
    assert_eq!(String::from_utf8(absent.stderr).unwrap().lines().count(), 1);
}

#[test]
fn a_report_that_cannot_be_written_is_shown_and_keeps_the_status() {
    let output = tool().args(["run", "--report=/dev/full", "true"]).output().unwrap();
    assert!(output.status.success());
    assert_contains(&String::from_utf8(output.stderr).unwrap(), "at its peak");
}
