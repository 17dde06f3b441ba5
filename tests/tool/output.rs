//! What holds for every command that reports.

use crate::support::*;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

const COMMANDS: [&[&str]; 8] = [
    &["show"],
    &["show", "--json"],
    &["explain"],
    &["watch", "--count=1"],
    &["watch", "--count=1", "--json"],
    &["report", "crash-log"],
    &["capture"],
    &["ergonomics"],
];

#[test]
fn a_cgroups_name_stays_text() {
    let name = b"a\"b'\x1b[2J\r\xff\xc2\x9b\xc3\xa9";
    let shown = r#"a"b'\x1b[2J\x0d\xff\xc2\x9bé"#;
    let tree = Tree::v2("/");
    tree.limit_v2("cg/plain", 512 * MIB, 12 * MIB, 2);
    let directory = tree.path().join("cg");
    fs::rename(directory.join("plain"), directory.join(OsStr::from_bytes(name))).unwrap();
    fs::write(tree.vacate("proc/self/cgroup"), [b"0::/", &name[..], b"\n"].concat()).unwrap();

    for arguments in COMMANDS {
        let mut command = tree.tool();
        let output = command.env("OSLIMITS_OPTIONS", "-Xlog:os+container=trace").args(arguments);
        let output = output.output().unwrap();
        assert!(output.status.success());
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_contains(&text, shown);
        assert!(text.chars().all(|it| !it.is_control() || "\n\t".contains(it)), "{text:?}");
    }
    let json = tree.tool().args(["show", "--json"]).json();
    assert_eq!(json["cgroups"]["memory"]["path"], format!("/{shown}"));
    assert_eq!(json["physical_memory"], 512 * MIB);
}

#[test]
fn a_closed_pipe_ends_the_tool_quietly_and_a_full_disk_does_not() {
    for arguments in COMMANDS.into_iter().chain([&["watch"][..]]) {
        let (_, writer) = std::io::pipe().unwrap();
        let output = tool().args(arguments).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments:?}: {output:?}");
        let full = fs::File::create("/dev/full").unwrap();
        assert_contains(&tool().args(arguments).stdout(full).refusal(), "No space left");
    }
}

/// Only root may give a file capabilities.
#[test]
fn run_warns_of_a_program_with_file_capabilities() {
    const GIVE: &str = "import os, sys, struct
os.setxattr(sys.argv[1], 'security.capability', struct.pack('<5I', 2 << 24, 1 << 10, 0, 0, 0))";
    let directory = scratch();
    let program = directory.path().join("capable");
    command("cp").arg("/bin/true").arg(&program).stdout_text();
    let said =
        || String::from_utf8(tool().arg("run").arg(&program).output().unwrap().stderr).unwrap();
    assert_eq!(said(), "");
    if command("/usr/bin/python3")
        .args(["-c", GIVE])
        .arg(&program)
        .output()
        .unwrap()
        .status
        .success()
    {
        assert_contains(&said(), "has file capabilities");
    }
}
