use super::{CONTAINER, container};
use crate::support::*;
use std::thread::sleep;
use std::time::Duration;

/// 20 ms, and the longest clock tick.
pub const LIMIT_LIFETIME: Duration = Duration::from_millis(30);
/// The same for what is at most a second old.
pub const SETUP_LIFETIME: Duration = Duration::from_millis(1010);

fn three_cgroups() -> Tree {
    let tree = Tree::v2("/old");
    tree.limit_v2("cg/old", 512 * MIB, 100 * MIB, 2);
    tree.limit_v2("cg/new", 64 * MIB, 0, 1);
    tree.write("cg/free/memory.max", "max");
    tree
}

scenarios!(
    three_cgroups(),
    probe("core/moves.c", Some(Link::Static), &[WRAP_CLOCK]),
    [
        a_settled_process_looks_once_a_second,
        a_move_is_noticed_within_the_time_that_the_process_had_stayed,
        a_refresh_notices_a_move_and_starts_the_count_again,
        a_child_starts_the_count_again,
        limits_stay_fresh_and_a_change_causes_a_look,
        a_vanished_file_causes_a_look_even_if_it_set_no_limit,
        a_figure_is_not_lost_with_the_old_cgroup,
        a_file_that_was_never_there_causes_no_look,
        a_snapshot_looks_once_and_the_queries_follow_it,
        events_and_the_heap_guard_look_each_time,
        an_answer_is_no_newer_than_the_limits_that_it_took_from_another,
    ]
);

#[test]
fn answers_follow_without_a_refresh() {
    let tree = Tree::v2("/app");
    let mut driver = Driver::in_tree(&tree, &[]);
    assert_eq!(driver.order("query"), HOST);

    tree.limit_v2("cg/app", 512 * MIB, 100 * MIB, 2);
    sleep(LIMIT_LIFETIME);
    assert_eq!(driver.order("query"), CONTAINER);

    tree.write("cg/app/memory.current", 500 * MIB);
    sleep(Duration::from_millis(1));
    assert_eq!(driver.order("query").1, 12 * MIB);

    tree.write("proc/self/status", "Cpus_allowed_list:\t1,9");
    sleep(LIMIT_LIFETIME);
    assert_eq!(driver.order("query").2, 1);

    tree.limit_v2("cg/other", 64 * MIB, 0, 6);
    tree.write("proc/self/cgroup", "0::/other");
    tree.write("proc/self/status", "Cpus_allowed_list:\t1-3,9");
    sleep(SETUP_LIFETIME);
    assert_eq!(driver.order("query"), (64 * MIB, 64 * MIB, 3));
}

#[test]
fn mountinfo_is_read_again_only_when_the_cgroup_has_gone() {
    let tree = container();
    let mut driver = Driver::in_tree(&tree, &[]);
    assert_eq!(driver.answers(), CONTAINER);

    tree.limit_v2("new/pod/app", 64 * MIB, 0, 1);
    tree.write("proc/self/mountinfo", "2 1 0:2 / /new rw - cgroup2 none rw");
    assert_eq!(driver.answers(), CONTAINER);
    tree.vacate("cg");
    assert_eq!(driver.answers(), (64 * MIB, 64 * MIB, 1));
}

#[test]
fn a_cgroup_that_is_mounted_later_is_found() {
    let tree = container();
    tree.write("proc/self/mountinfo", "1 0 0:1 / / rw - ext4 x rw");
    let mut driver = Driver::in_tree(&tree, &[]);
    assert_eq!(driver.answers(), HOST);
    tree.write("proc/self/mountinfo", "2 1 0:2 / /cg rw - cgroup2 none rw");
    sleep(SETUP_LIFETIME);
    assert_eq!(driver.order("query"), CONTAINER);
}

#[test]
fn a_move_and_a_removal_in_the_middle_of_a_query_never_give_the_hosts_figures() {
    // The first queries of a process, and later ones, are interrupted after each of their reads.
    for (step, is_first) in (0..30).flat_map(|step| [(step, true), (step, false)]) {
        let tree = Tree::v2("/old");
        tree.limit_v2("cg/old", 512 * MIB, 100 * MIB, 2);
        tree.limit_v2("cg/new", 512 * MIB, 100 * MIB, 2);
        let mut driver = Driver::in_tree(&tree, &[]);
        if !is_first {
            driver.order("query");
            sleep(LIMIT_LIFETIME);
        }
        let root = tree.path().display();
        let change = format!("cd {root} && echo 0::/new >proc/self/cgroup && rm -r cg/old");
        let (physical, available, count) = driver.order(&format!("upon {step} {change}"));
        assert_eq!((physical, count), (CONTAINER.0, CONTAINER.2), "at step {step}");
        // Before any usage has been read, the limit is all that is known.
        assert!(available == CONTAINER.1 || is_first && available == physical, "at step {step}");
        driver.finish();
    }
}
