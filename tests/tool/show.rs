use crate::support::*;

#[test]
fn show_gives_json_for_programs_and_units_for_people() {
    let tree = Tree::layout("docker-v2-private-namespace");
    let json = tool().env("OSLIMITS_ROOT", tree.path()).args(["show", "--json"]).json();
    assert_eq!(json["physical_memory"], 512 * MIB);
    assert_eq!(json["available_memory"], 416 * MIB);
    assert_eq!(json["processor_count"], 2);

    let plain = tool().env("OSLIMITS_ROOT", tree.path()).arg("show").stdout_text();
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
