//! The Debian packages that the targets of the Makefile ask for.

use super::support::*;
use std::collections::BTreeSet;
use std::os::unix::fs::symlink;

#[test]
fn a_targets_first_request_names_every_package() {
    // As in a new clone, whatever has been built here.
    let unbuilt = scratch();
    for entry in project().read_dir().unwrap().map(Result::unwrap) {
        if entry.file_name() != "target" {
            symlink(entry.path(), unbuilt.path().join(entry.file_name())).unwrap();
        }
    }
    let help = make(unbuilt.path()).args(["--silent", "help"]).stdout_text();
    let mut with_several_requests = 0;
    for target in help.lines().filter_map(|line| line.split(' ').next()) {
        let recipes = make(unbuilt.path()).args(["--dry-run", target]).stdout_text();
        let requests: Vec<BTreeSet<&str>> = recipes
            .lines()
            .filter_map(|line| line.strip_prefix("scripts/need-packages"))
            .map(|packages| packages.split_whitespace().collect())
            .collect();
        for request in &requests {
            assert!(!request.is_empty(), "{target}");
            assert!(request.is_subset(&requests[0]), "{target}: {requests:?}");
        }
        with_several_requests += usize::from(requests.len() > 1);
    }
    assert!(with_several_requests >= 2, "{help}");
}
