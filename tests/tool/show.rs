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
