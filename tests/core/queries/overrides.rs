use super::{CONTAINER, container};
use crate::support::*;

const OPTIONS: &str = "OSLIMITS_OPTIONS";
const COUNT: &str = "OSLIMITS_ACTIVE_PROCESSOR_COUNT";
const LIMIT: &str = "OSLIMITS_MEMORY_LIMIT";

fn answers(tree: &Tree, variables: &[(&str, &str)]) -> Answers {
    let mut driver = Driver::in_tree(tree, variables);
    let answers = driver.answers();
    assert_eq!(driver.finish(), "");
    answers
}

#[test]
fn each_source_beats_the_one_before() {
    let tree = container();
    let options = (OPTIONS, "-Xmx1g -XX:ActiveProcessorCount=3");
    assert_eq!(answers(&tree, &[options]).2, 3);
    assert_eq!(answers(&tree, &[options, (COUNT, "")]).2, 3);
    assert_eq!(answers(&tree, &[options, (COUNT, "0")]).2, 2);

    let mut driver = Driver::in_tree(&tree, &[options, (COUNT, " 400\r\n"), (LIMIT, "256 MiB\n")]);
    assert_eq!(driver.answers(), (256 * MIB, 246 * MIB, 400));
    assert_eq!(driver.order("apply -XX:ActiveProcessorCount=5"), (256 * MIB, 246 * MIB, 5));
    assert_eq!(driver.order("apply -XX:ActiveProcessorCount=0").2, 2);
    assert_eq!(driver.order(&format!("limit {}", 300 * MIB)), (300 * MIB, 290 * MIB, 400));
    assert_eq!(driver.order(&format!("limit {}", u64::MAX)).0, 512 * MIB);
    assert_eq!(driver.order("reset"), (256 * MIB, 246 * MIB, 400));
}

#[test]
fn container_support_can_be_switched_off_and_on_again() {
    let (tree, off) = (container(), (OPTIONS, "-XX:-UseContainerSupport"));
    assert_eq!(answers(&tree, &[off]), HOST);
    assert_eq!(answers(&tree, &[off, (COUNT, "3"), (LIMIT, "1g")]), (1024 * MIB, 1014 * MIB, 3));
    assert_eq!(Driver::in_tree(&tree, &[off]).order("apply -XX:+UseContainerSupport"), CONTAINER);
}

#[test]
fn the_memory_limit_is_charged_with_the_mounts_top_or_the_process() {
    let limit = [(LIMIT, "256m")];
    assert_eq!(answers(&Tree::layout("docker-v2-private-namespace"), &limit).1, (256 - 96) * MIB);
    assert_eq!(answers(&Tree::host(), &limit).1, (256 - 10) * MIB);
    assert_eq!(answers(&Tree::host(), &[(LIMIT, "1t")]), HOST);

    let v1 = Tree::host();
    v1.write("proc/self/cgroup", "1:memory:/");
    v1.write("proc/self/mountinfo", "2 1 0:2 / /cg rw - cgroup x rw,memory");
    v1.write("cg/memory.usage_in_bytes", 56 * MIB);
    assert_eq!(answers(&v1, &limit).1, 200 * MIB);
    v1.write("cg/release_agent", "");
    assert_eq!(answers(&v1, &limit).1, (256 - 10) * MIB);
}

#[test]
fn shares_count_only_on_request_and_without_a_quota() {
    let shares = [(OPTIONS, "-XX:+UseContainerCpuShares")];
    assert_eq!(answers(&Tree::layout("k8s-v1-requests-only-shares"), &shares).2, 1);
    let tree = Tree::v2("/");
    // Runtimes write 79 for 2048 shares, and 118 for 3072.
    for (weight, expected) in [(1, 1), (39, 1), (79, 2), (100, 8), (118, 3), (10000, 8)] {
        tree.write("cg/cpu.weight", weight);
        assert_eq!(answers(&tree, &shares).2, expected, "weight {weight}");
    }
    tree.write("cg/cpu.weight", 1);
    tree.write("cg/cpu.max", "500000 100000");
    assert_eq!(answers(&tree, &shares).2, 5);
}

#[test]
fn a_bad_variable_is_named_once_and_changes_nothing() {
    let (tree, long) = (container(), "9".repeat(100_000));
    for (name, value) in [
        (OPTIONS, "-XX:-UseContainerSupport -XX:ActiveProcessorCount=abc"),
        (OPTIONS, "-Dpassword=secret -XX:ActiveProcessorCount=abc"),
        (OPTIONS, "-Dpassword='secret -Dtoken=secret"),
        (COUNT, "1500m"),
        (COUNT, "2\n\x1b[2J3"),
        (COUNT, &long),
        (LIMIT, "1,5g"),
        (LIMIT, "0"),
    ] {
        let mut driver = Driver::in_tree(&tree, &[(name, value)]);
        assert_eq!([driver.answers(), driver.answers()], [CONTAINER; 2]);
        let warning = driver.finish();
        assert_contains(&warning, &format!("oslimits: ignoring {name}='"));
        assert!(!warning.contains("secret"), "{warning}");
        assert_eq!(warning.matches(char::is_control).collect::<String>(), "\n");
    }
    let mut driver = Driver::in_tree(&tree, &[("OSLIMITS_ROOT", "/no/such/place")]);
    driver.answers();
    assert_eq!(
        driver.finish(),
        "oslimits: ignoring OSLIMITS_ROOT='/no/such/place': no such directory\n"
    );
}

#[test]
fn the_root_survives_a_chdir_and_can_be_changed_by_a_call() {
    let (tree, other) = (container(), Tree::host());
    let mut driver = Driver::start(
        Driver::command(Link::Shared).env("OSLIMITS_ROOT", "./").current_dir(tree.path()),
    );
    assert_eq!(driver.answers(), CONTAINER);
    driver.order("chdir /");
    assert_eq!(driver.answers(), CONTAINER);
    assert_eq!(driver.order(&format!("root {}", other.path().display())), HOST);
    assert_eq!(driver.order("root"), CONTAINER);
}

#[test]
fn java_variables_are_not_read_unasked() {
    assert_eq!(
        answers(&container(), &[("JAVA_TOOL_OPTIONS", "-XX:ActiveProcessorCount=7")]),
        CONTAINER
    );
}

#[test]
fn shares_count_beside_a_quota_if_that_is_not_preferred() {
    let tree = Tree::v2("/");
    tree.write("cg/cpu.max", "500000 100000");
    let options = "-XX:+UseContainerCpuShares -XX:-PreferContainerQuotaForCPUCount";
    for (weight, expected) in [(79, 2), (100, 5), (10000, 5)] {
        tree.write("cg/cpu.weight", weight);
        assert_eq!(answers(&tree, &[(OPTIONS, options)]).2, expected, "weight {weight}");
    }
    tree.write("cg/cpu.weight", 79);
    assert_eq!(answers(&tree, &[(OPTIONS, "-XX:-PreferContainerQuotaForCPUCount")]).2, 5);
}

#[test]
fn a_vm_can_refuse_the_variables() {
    let (tree, other) = (container(), Tree::host());
    let root = format!("root {}", tree.path().display());
    let variables = [(COUNT, "3"), (LIMIT, "64m"), (OPTIONS, "-Xlog:os+container=loud")];
    let mut early = Driver::in_tree(&other, &variables);
    assert_ne!(early.order("ignore-variables").0, HOST.0, "the root is a variable too");
    assert_eq!(early.order(&root), CONTAINER);
    assert!(std::env::var_os("KEEP_DESCRIPTORS").is_some() || early.finish().is_empty());

    let mut late = Driver::in_tree(&other, &variables);
    assert_eq!(late.order(&root), (64 * MIB, 54 * MIB, 3));
    assert_eq!(late.order("ignore-variables"), CONTAINER);
    assert_eq!(late.order("apply -XX:ActiveProcessorCount=5").2, 5);
}
