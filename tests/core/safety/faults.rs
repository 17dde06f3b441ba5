//! A fault at each system call in turn.

use crate::support::*;
use libc::{EACCES, EINTR, EMFILE, ENODEV, ENOMEM};

const SHORT_READS: i32 = 0;
const FAULTS: [i32; 6] = [SHORT_READS, EINTR, EMFILE, ENOMEM, EACCES, ENODEV];

/// One for each version, and one that has to search for its pid.
fn layouts() -> impl Iterator<Item = (Tree, Answers)> {
    [
        "docker-v2-private-namespace",
        "ecs-v1-task-limit-hidden-above-mount",
        "nsenter-cgroup-namespace-only",
    ]
    .into_iter()
    .map(|name| {
        let layout = Layout::open(project().join(format!("tests/layouts/{name}.case")));
        (Tree::unpack(&layout.file), layout.expected)
    })
}

/// Passes `check` the answers under each fault, and whether that was of a kind that costs nothing.
/// After the fault they must be right again.
fn inject(tree: &Tree, right: Answers, queries: &str, check: impl Fn(Answers, bool) -> bool) {
    let injector = probe("core/faults.c", Some(Link::Static), &[WRAP_CLOCK]);
    for (fault, extent) in FAULTS.into_iter().flat_map(|it| [(it, "once"), (it, "onwards")]) {
        let trials =
            tree.command(&injector).args([queries, extent, &fault.to_string()]).stdout_text();
        assert!(trials.lines().count() > 20, "{trials}");
        for (call, trial) in trials.lines().enumerate() {
            let n: Vec<u64> = trial.split(' ').map(|number| number.parse().unwrap()).collect();
            let is_harmless = fault == SHORT_READS || (fault, extent) == (EINTR, "once");
            assert!(
                check((n[0], n[1], n[2]), is_harmless) && (n[3], n[4], n[5]) == right,
                "errno {fault} {extent} at call {call} gave {trial}, where {right:?} is right"
            );
        }
    }
}

#[test]
fn later_queries_keep_the_last_good_answers() {
    for (tree, right) in layouts() {
        inject(&tree, right, "later", |answers, _| answers == right);
    }
}

#[test]
fn first_queries_fall_back_on_the_host() {
    let machine =
        Driver::start(Driver::command(Link::Static).env("OSLIMITS_ROOT", scratch().path()))
            .answers();
    for (tree, right) in layouts() {
        let variables = [("OSLIMITS_OPTIONS", "-XX:-UseContainerSupport")];
        let host = Driver::in_tree(&tree, &variables).answers();
        inject(&tree, right, "first", |(physical, available, count), is_harmless| {
            // 0 and 1 are what is left when no call at all succeeds.
            [right.0, host.0, machine.0, 0].contains(&physical)
                && [right.2, host.2, machine.2, 1].contains(&count)
                && (!is_harmless || (physical, available, count) == right)
        });
    }
}
