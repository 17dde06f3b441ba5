use crate::support::*;
use std::fs;
use std::process::Command;

/// The answers that `capture` expects, and those that its replay gives.
fn round_trip(capture: &mut Command) -> [Answers; 2] {
    let directory = scratch();
    let file = directory.path().join("captured.case");
    fs::write(&file, capture.arg("capture").stdout_text()).unwrap();
    let replayed = tool().arg("--replay").arg(&file).args(["show", "--json"]).json();
    [Layout::open(file).expected, answers_in(&replayed)]
}

#[test]
fn every_layout_survives_capture_and_replay() {
    for layout in Layout::all() {
        let answers = round_trip(tool().arg("--replay").arg(&layout.file));
        assert_eq!(answers, [layout.expected; 2], "{:?}", layout.file);
    }
}

#[test]
fn this_machine_survives_capture_and_replay() {
    let [expected, replayed] = round_trip(&mut tool());
    assert_eq!(replayed, expected);
    let live = answers_in(&tool().args(["show", "--json"]).json());
    assert_eq!((replayed.0, replayed.2), (live.0, live.2));
}

#[test]
fn under_the_preload_the_kernels_own_cpu_times_are_captured() {
    let cpus = |text: &str| text.lines().filter(|line| line.starts_with("cpu")).count();
    let under_preload = || {
        let mut tool = tool();
        tool.args(["run", "--cpus", "777", "--"]);
        tool
    };
    assert_eq!(cpus(&under_preload().args(["cat", "/proc/stat"]).stdout_text()), 778);
    let capture = under_preload().arg(artefact("oslimits")).arg("capture").stdout_text();
    let times = capture.split("-- proc/stat --").nth(1).unwrap().split("\n-- ").next().unwrap();
    assert_eq!(cpus(times), cpus(&fs::read_to_string("/proc/stat").unwrap()));
}

#[test]
fn overrides_and_unreadable_files_are_captured_too() {
    let tree = Tree::v2("/pod/app");
    tree.limit_v2("cg/pod", 512 * MIB, 12 * MIB, 2);
    fs::create_dir(tree.vacate("cg/pod/app/memory.max")).unwrap();
    let capture = tree.tool().arg("capture").stdout_text();
    assert_contains(&capture, "-- cg/pod/app/memory.max (unreadable) --\n");
    let variables = [("OSLIMITS_MEMORY_LIMIT", "64m"), ("OSLIMITS_ACTIVE_PROCESSOR_COUNT", "5")];
    assert_eq!(round_trip(tree.tool().envs(variables)), [(64 * MIB, 54 * MIB, 5); 2]);
}

#[test]
fn a_capture_leaves_out_what_changes_no_answer() {
    let tree = Tree::v2("/");
    let mounts = [
        "1 0 0:1 /secret / rw - overlay secret rw,lowerdir=/secret",
        "2 1 0:2 / /cg rw - cgroup2 none rw",
        "3 1 0:3 / /mnt/secret rw - cifs //secret rw,password=secret",
        "4 1 0:2 /secret /home/secret/cgroup rw - cgroup2 none rw",
        r#"5 1 0:5 / /sys/cpu rw - cgroup secret rw,context="a,secret",cpu,release_agent=/secret"#,
    ];
    tree.write("proc/self/mountinfo", mounts.join("\n"));
    tree.write("proc/self/status", "Name:\tsecret\nTgid:\t42\nCpus_allowed_list:\t0-7");
    let capture = tree.tool().env("TOKEN", "secret").arg("capture").stdout_text();
    assert_contains(&capture, mounts[1]);
    assert_contains(&capture, "5 1 0:5 / /sys/cpu rw - cgroup none rw,cpu\n");
    assert!(!capture.contains("secret"), "{capture}");
}

#[test]
fn a_capture_keeps_only_the_overrides_that_are_understood() {
    let tree = Tree::v2("/");
    let switches =
        "-XX:-UseContainerSupport -XX:+UseContainerCpuShares -XX:-PreferContainerQuotaForCPUCount";
    for (name, value, kept) in [
        ("OPTIONS", "-XX:ActiveProcessorCount=2 -Dpassword=secret", "-XX:ActiveProcessorCount=2"),
        ("OPTIONS", &format!("secret {switches} '-Da=b secret' -Xlog:gc:secret"), switches),
        ("OPTIONS", "-Xlog:os+container=off:file=/secret", ""),
        ("OPTIONS", "-XX:ActiveProcessorCount=secret", ""),
        ("OPTIONS", "-XX:ActiveProcessorCount=2 -Dpassword='secret", ""),
        ("ACTIVE_PROCESSOR_COUNT", " 3\n", "3"),
        ("ACTIVE_PROCESSOR_COUNT", "secret", ""),
        ("MEMORY_LIMIT", "64Mi", "67108864"),
        ("MEMORY_LIMIT", "64m secret", ""),
    ] {
        let (name, mut tool) = (format!("OSLIMITS_{name}"), tree.tool());
        let [expected, replayed] = round_trip(tool.env(&name, value));
        let capture = tool.stdout_text();
        let entry = capture.lines().find_map(|line| line.strip_prefix(&format!("{name}=")));
        assert_eq!(entry.unwrap_or_default().trim_end_matches(r"\x00"), kept);
        assert!(expected == replayed && !capture.contains("secret"), "{capture}");
    }
}

#[test]
fn a_search_for_the_process_leaves_no_trace_of_other_cgroups() {
    let tree = Tree::v2("/");
    tree.write("proc/self/mountinfo", "2 1 0:2 /.. /cg rw - cgroup2 none rw");
    // Enough of them that some are listed before ours.
    for other in 0..50 {
        tree.write(&format!("cg/secret-{other}/cgroup.procs"), 987654321);
        fs::create_dir_all(tree.vacate(&format!("cg/secret-closed-{other}/cgroup.procs"))).unwrap();
        if other == 25 {
            tree.write("cg/ours/cgroup.procs", "987654321\n42");
        }
    }
    tree.limit_v2("cg/ours", 512 * MIB, 12 * MIB, 2);
    assert_eq!(round_trip(&mut tree.tool()), [(512 * MIB, 500 * MIB, 2); 2]);
    let capture = tree.tool().arg("capture").stdout_text();
    assert!(!capture.contains("secret") && !capture.contains("987654321"), "{capture}");
}

#[test]
fn a_memory_policy_is_captured_without_the_programs_files() {
    let tree = Tree::layout("numa-membind");
    tree.write(
        "proc/self/numa_maps",
        "5500 bind:1 file=/secret mapped=4\n7f00 bind:1 file=/secret",
    );
    let capture = tree.tool().arg("capture").stdout_text();
    assert!(capture.contains("bind:1") && !capture.contains("secret"), "{capture}");
}

#[test]
fn a_capture_has_the_figures_of_the_survey_and_none_of_the_names_behind_them() {
    let tree = Tree::layout("dev-shm-full");
    let mounts = fs::read_to_string(tree.path().join("proc/self/mountinfo")).unwrap();
    tree.write("proc/self/mountinfo", mounts + "34 20 0:46 / /secret rw - tmpfs secret rw,size=4k");
    tree.write("proc/self/status", "Name:\tjava\nUid:\t987654321\nCpus_allowed_list:\t0-7");
    tree.write("proc/stat", "cpu0 1 2 3 4 5 6 7 8\nbtime 987654321");
    let capture = tree.tool().arg("capture").stdout_text();
    assert_contains(&capture, "-- survey --\njvm 1\ndev_shm_size 67108864\n-- ");
    assert_contains(&capture, "cpu0 1 2 3 4 5 6 7 8\n");
    assert!(!capture.contains("secret") && !capture.contains("987654321"), "{capture}");
}

#[test]
fn a_capture_has_all_that_advice_rests_on() {
    let work = scratch();
    for layout in Layout::all() {
        let (replay, again) = (
            |file| {
                let mut tool = tool();
                tool.arg("--replay").arg(file);
                tool
            },
            work.path().join("again.case"),
        );
        fs::write(&again, replay(&layout.file).arg("capture").stdout_text()).unwrap();
        for question in [&["explain"][..], &["ergonomics", "--jdk", "17"]] {
            let [first, second] =
                [&layout.file, &again].map(|file| replay(file).args(question).stdout_text());
            assert_eq!(first, second, "{:?}", layout.file);
        }
    }
}

#[test]
fn the_neighbours_under_a_shared_limit_are_captured_without_their_names() {
    let tree = Tree::layout("v2-sibling-cache-under-memory-min");
    let pod = tree.path().join("sys/fs/cgroup/pod");
    fs::rename(pod.join("db"), pod.join("secret")).unwrap();
    let capture = tree.tool().arg("capture").stdout_text();
    assert!(capture.contains("pod/other-0/memory.min") && !capture.contains("secret"), "{capture}");
}
