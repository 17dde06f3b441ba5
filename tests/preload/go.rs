//! The variables that `oslimits run` sets for Go.

use super::container::*;
use crate::support::*;
use std::process::Command;

const UNSET: &str = "unset";

/// `GOMAXPROCS` and `GOMEMLIMIT`.
fn variables(command: &mut Command) -> [String; 2] {
    let script = format!("echo ${{GOMAXPROCS-{UNSET}}} ${{GOMEMLIMIT-{UNSET}}}");
    let printed = command.args(["sh", "-c", &script]).stdout_text();
    let (count, limit) = printed.trim_end().split_once(' ').unwrap();
    [count.into(), limit.into()]
}

fn launcher_in(tree: &Tree) -> Command {
    let mut command = launcher();
    command.env("OSLIMITS_ROOT", tree.path());
    command
}

#[test]
fn a_limit_sets_them_and_no_limit_does_not() {
    assert_eq!(variables(&mut launcher_in(&Container::new().tree)), ["1", "483183810"]);
    assert_eq!(variables(&mut launcher_in(&Tree::v2("/"))), [UNSET, UNSET]);
}

#[test]
fn the_flags_set_them_though_never_above_the_real_memory_limit() {
    let container = Container::new();
    for (memory, expected) in [("1000000000", "483183810"), ("100000000", "90000000")] {
        let mut command = launcher_in(&container.tree);
        assert_eq!(variables(command.args(["--cpus", "2.5", "--memory", memory])), ["3", expected]);
    }
}

#[test]
fn the_users_own_values_stay() {
    let container = Container::new();
    for (before, after) in [(["7", "off"], ["7", "off"]), (["", " "], ["1", "483183810"])] {
        let mut command = launcher_in(&container.tree);
        command.env("GOMAXPROCS", before[0]).env("GOMEMLIMIT", before[1]);
        assert_eq!(variables(&mut command), after);
    }
}

#[test]
fn a_nested_run_replaces_or_removes_the_outer_ones() {
    let (container, free) = (Container::new(), Tree::v2("/"));
    let nested = |root: &Tree, flags: &[&str]| {
        let mut command = launcher_in(&container.tree);
        command.arg("env").arg(format!("OSLIMITS_ROOT={}", root.path().display()));
        variables(command.arg(artefact("oslimits")).arg("run").args(flags))
    };
    assert_eq!(nested(&container.tree, &[]), ["1", "483183810"]);
    assert_eq!(nested(&free, &["--cpus", "4", "--memory", "100000000"]), ["4", "90000000"]);
    assert_eq!(nested(&free, &[]), [UNSET, UNSET]);
}

/// Go cannot see the tree, so a count of 1 is ours and any other its own.
#[test]
#[ignore = "needs Go 1.25: make test-preload"]
fn only_a_program_that_ignores_its_quota_is_told() {
    let container = Container::new();
    for (declared, settings, is_told) in [
        ("1.24", "", true),
        ("1.25", "", false),
        ("1.24", "gctrace=0,containermaxprocs=1", false),
        ("1.25", "containermaxprocs=0", true),
    ] {
        let mut command = launcher_in(&container.tree);
        command.arg(project().join(format!("target/tests/preload/go-{declared}")));
        let printed = numbers(command.env("GODEBUG", settings));
        assert_eq!((printed[0] == 1, printed[1]), (is_told, 483183810), "{declared} {settings}");
    }
}
