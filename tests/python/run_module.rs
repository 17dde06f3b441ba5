//! `python -m oslimits`, with the tool by itself as the control.

use super::*;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Output;

/// Runs the arguments in both ways, after the shell's commands in `setup`. Returns what both gave.
#[track_caller]
fn same_as_the_tool(package: &Installation, setup: &str, arguments: &[&[u8]]) -> Output {
    let tool = package.root.join("oslimits/bin/oslimits");
    let by_python = [package.python.as_ref(), "-m".as_ref(), "oslimits".as_ref()];
    let [control, output] = [&[tool.as_os_str()][..], &by_python].map(|start| {
        let mut shell = package.command("sh");
        shell.args(["-c", &format!(r#"{setup}; exec "$@""#), "sh"]).args(start);
        shell.args(arguments.iter().map(|it| OsStr::from_bytes(it))).output().unwrap()
    });
    assert_eq!(output, control);
    output
}

#[test]
#[ignore = "needs the packages: make test-python"]
fn it_runs_as_the_tool_does() {
    for package in [oldest_python(), newest_python()].map(Installation::in_target) {
        let same = |setup, arguments: &[&[u8]]| same_as_the_tool(&package, setup, arguments);
        let printed = |setup, arguments| String::from_utf8(same(setup, arguments).stdout).unwrap();
        assert_contains(&printed(":", &[b"--help"]), "Usage: oslimits ");
        assert_eq!(same(":", &[b"--nonsense"]).status.code(), Some(2));
        assert_eq!(same(":", &[b"run", b"sh", b"-c", b"exit 7"]).status.code(), Some(7));
        assert_eq!(same(":", &[b"run", b"sh", b"-c", b"kill $$"]).status.signal(), Some(15));
        assert_eq!(same(":", &[b"run", b"echo", b"", b"a \xff"]).stdout, b" a \xff\n");

        for setup in [":", "trap '' INT HUP"] {
            let signals: &[&[u8]] =
                &[b"run", b"grep", b"-E", b"Sig(Ign|Blk)", b"/proc/self/status"];
            assert_contains(&printed(setup, signals), "SigIgn");
        }
        // Python changes LC_CTYPE in the C locale.
        for setup in ["unset LC_ALL LC_CTYPE LANG", "unset LC_ALL; export LC_CTYPE=C"] {
            assert_contains(&printed(setup, &[b"run", b"sh", b"-c", b"env | sort"]), "LD_PRELOAD=");
        }
    }
}
