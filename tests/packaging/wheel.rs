//! The Python wheel that `make dist` has built.

use super::support::*;
use std::env::consts::ARCH;

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn pip_installs_a_command_that_guards_python_and_removes_it() {
    let (directory, tree) = (scratch(), Tree::with_own_size());
    let environment = directory.path().join("my project/.venv");
    command("/usr/bin/python3").args(["-m", "venv"]).arg(&environment).stdout_text();
    let pip = |arguments: &[&str]| {
        command(environment.join("bin/python")).args(["-m", "pip"]).args(arguments).stdout_text()
    };
    pip(&["install", "--no-index", "--find-links", packages(ARCH).to_str().unwrap(), "oslimits"]);

    let mut run = tree.command(environment.join("bin/oslimits"));
    run.env("XDG_RUNTIME_DIR", directory.path()).args(["run", "--guard", "--memory", "64m"]);
    let script = "import os; print(os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') >> 20)
try: bytearray(100 << 20)
except MemoryError: print('caught')";
    run.arg(environment.join("bin/python")).args(["-c", script]);
    assert_eq!(run.stdout_text(), "64\ncaught\n");

    pip(&["uninstall", "--yes", "oslimits"]);
    let left = listing(&environment, "%P");
    assert!(!left.iter().any(|path| path.contains("oslimits")), "{left:?}");
}
