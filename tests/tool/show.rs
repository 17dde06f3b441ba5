use crate::support::*;

#[test]
fn show_gives_json_for_programs_and_units_for_people() {
    let tree = Tree::layout("docker-v2-private-namespace");
    let json = tree.tool().args(["show", "--json"]).json();
    assert_eq!(json["physical_memory"], 512 * MIB);
    assert_eq!(json["available_memory"], 416 * MIB);
    assert_eq!(json["processor_count"], 2);

    let plain = tree.tool().arg("show").stdout_text();
    assert_contains(
        &plain.split_whitespace().collect::<Vec<_>>().join(" "),
        "physical memory 512 MiB 15.5 GiB",
    );
}

#[test]
fn unpack_overwrites_nothing() {
    let (tree, case) = (Tree::host(), project().join("tests/layouts/docker-v2-no-limits.case"));
    assert_contains(&tool().arg("unpack").arg(case).arg(tree.path()).refusal(), "is not empty");
}

#[test]
fn pid_shows_another_process() {
    let tree = Tree::v2("/");
    tree.write("proc/77/cgroup", "0::/pod");
    tree.write("proc/77/status", "Tgid:\t77\nCpus_allowed_list:\t0-2");
    tree.limit_v2("cg/pod", 512 * MIB, 12 * MIB, 4);
    let json = tree.tool().args(["show", "--json", "--pid", "77"]).json();
    assert_eq!(answers_in(&json), (512 * MIB, 500 * MIB, 3));
    assert_contains(&tree.tool().args(["show", "--pid", "78"]).refusal(), "there is no process 78");
    assert_contains(&tool().args(["show", "--pid", "0"]).refusal(), "--pid");
}

#[test]
fn cgroup_shows_one_without_a_process_by_its_path_or_its_directory() {
    let tree = Tree::v2("/");
    tree.write("proc/self/status", "Tgid:\t42\nCpus_allowed_list:\t0");
    tree.write("proc/self/mountinfo", r"2 1 0:2 / /c\040g rw - cgroup2 none rw");
    tree.limit_v2("c g/pod/a b", 512 * MIB, 12 * MIB, 4);
    tree.write("c g/pod/cpuset.cpus.effective", "1-3");
    for path in ["/pod/a b", "pod/a b/", "/c g/pod/a b", "/c g//pod/./a b/"] {
        let json = tree.tool().args(["show", "--json", "--cgroup", path]).json();
        assert_eq!(answers_in(&json), (512 * MIB, 500 * MIB, 3), "{path}");
    }
    for command in ["explain", "watch -c 1", "capture", "report crash-log", "ergonomics"] {
        let with = |path| {
            let mut tool = tree.tool();
            tool.args(command.split(' ')).args(["--cgroup", path]);
            tool
        };
        let text = with("/pod/a b").stdout_text();
        assert!(["512 MiB", "536870912", "524288 k"].iter().any(|it| text.contains(it)), "{text}");
        assert_contains(&with("/pod/other").refusal(), "there is no cgroup /pod/other");
    }
}

#[test]
fn a_size_that_seems_to_lack_its_unit_gets_a_note() {
    for (shape, note) in [
        ("--memory=4194303", "For 4194303 MiB, write 4194303Mi"),
        ("--memory=4194304", ""),
        ("--limits=memory=512m", "Kubernetes reads 'memory=512m' as"),
        ("--limits=memory=4Mi", ""),
    ] {
        let output = Tree::host().tool().args(["ergonomics", shape]).output().unwrap();
        let printed = String::from_utf8(output.stderr).unwrap();
        assert_eq!(printed.contains("note:"), !note.is_empty(), "{shape}: {printed}");
        assert_contains(&printed, note);
    }
}
