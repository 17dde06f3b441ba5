//! Opening `.case` files, as people save them and as nobody should.

use crate::support::*;
use std::fs;
use std::process::Command;

/// A replay of `text` whose temporary folder is `tmp`, inside the returned directory.
fn replay(text: impl AsRef<[u8]>) -> (Command, Scratch) {
    let (mut command, directory) = (tool(), scratch());
    fs::write(directory.path().join("given.case"), text).unwrap();
    fs::create_dir(directory.path().join("tmp")).unwrap();
    command.current_dir(directory.path()).env("TMPDIR", directory.path().join("tmp"));
    command.args(["--replay", "given.case", "show", "--json"]);
    (command, directory)
}

#[track_caller]
fn assert_nothing_is_left(directory: Scratch) {
    let left = command("find").current_dir(directory.path()).stdout_text();
    assert_eq!(left.lines().count(), 3, "{left}");
}

/// `tests/tool/format-1.case` has every feature of the format, and must never be changed.
#[test]
fn a_stored_capture_opens_however_it_was_saved() {
    let layout = Layout::open(project().join("tests/tool/format-1.case"));
    let clean = fs::read_to_string(&layout.file).unwrap();
    let expected = tool().arg("--replay").arg(&layout.file).args(["show", "--json"]).json();
    assert_eq!(answers_in(&expected), layout.expected);
    for text in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.trim_end().to_owned(),
        format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n")),
        format!("\n{clean}\n\n"),
        clean.lines().map(|line| format!("{line:80}\n")).collect(),
    ] {
        let (mut command, directory) = replay(&text);
        assert_eq!(command.json(), expected, "{text:?}");
        assert_nothing_is_left(directory);
    }
    let piped = fs::File::open(&layout.file).unwrap();
    assert_eq!(tool().args(["show", "--json", "--replay", "-"]).stdin(piped).json(), expected);
}

#[test]
fn a_final_space_belongs_to_the_file_unless_the_markers_are_padded_too() {
    for (padding, path) in [("", "/pod "), (" ", "/pod")] {
        let (mut command, _directory) = replay(format!(
            "-- proc/self/cgroup --{padding}\n0::/pod \n\
             -- proc/self/mountinfo --\n2 1 0:2 / /cgroup ro - cgroup2 none rw\n\
             -- cgroup{path}/memory.max --\n1048576\n"
        ));
        assert_eq!(command.json()["physical_memory"], 1 << 20, "{path:?}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_cause_and_line() {
    let huge = format!("-- a --\n{}", "x".repeat(64 << 20));
    let crowded: String = (0..100_001).map(|name| format!("-- {name} --\n")).collect();
    let deep = format!("-- {}b --", "a/".repeat(512));
    for (text, expected) in [
        ("-- a --\n-- ../../escaped --\nx\n", "line 2: the path '../../escaped' leaves the tree"),
        ("-- /escaped --\n", "line 1: the path '/escaped' leaves the tree"),
        (r"-- \x2e\x2e/b (escaped) --", "line 1: the path '../b' leaves the tree"),
        ("-- a --\n1\n-- a --\n", "line 3: duplicate path 'a'"),
        ("-- a/b --\n-- a//b --\n", "line 2: the path 'a//b' has an empty or '.' part"),
        ("-- a --\n-- a/b --\n", "line 2: 'a' is both a file and a directory"),
        ("-- a/b/c --\n-- a --\n", "line 2: 'a' is both a file and a directory"),
        ("# new\nformat 2\n-- a --\n", "line 2: format 2 needs a later oslimits"),
        ("-- a (escaped) --\n\\q\n", "line 2: in an escaped file a backslash must start"),
        ("Dear maintainers,\n", "line 1: expected '# comment'"),
        ("", "line 1: not a .case file"),
        (&huge, "line 2: the file is larger than 64 MiB"),
        (&deep, "line 1: the path has more than 512 levels"),
        (&crowded, "line 100001: more than 100000 files"),
    ] {
        let (mut command, directory) = replay(text);
        assert_contains(&command.refusal(), &format!("given.case: {expected}"));
        assert_nothing_is_left(directory);
    }
}

/// Calls are counted, as times are too noisy to test.
#[test]
fn the_work_of_a_replay_grows_in_step_with_its_levels() {
    let calls = |levels: usize, question: &str| {
        let mut text = format!(
            "-- proc/self/cgroup --\n0::{}\n\
             -- proc/self/mountinfo --\n2 1 0:2 / /cg rw - cgroup2 none rw\n",
            "/a".repeat(levels)
        );
        text.extend(
            (1..=levels)
                .map(|level| format!("-- cg{}/memory.max --\n{}\n", "/a".repeat(level), MIB << 10)),
        );
        let (_, directory) = replay(text);
        let mut strace = command("strace");
        strace.current_dir(directory.path()).args(["-e", "trace=%file", "-s", "0", "-o", "calls"]);
        strace.arg(artefact("oslimits")).args(["--replay", "given.case", question]).stdout_text();
        fs::read_to_string(directory.path().join("calls")).unwrap().lines().count()
    };
    for question in ["explain", "ergonomics", "capture", "watch"] {
        let (few, many) = (calls(20, question), calls(80, question));
        assert!(few > 20 && many < 5 * few, "{question}: {few} and {many}");
    }
}

#[test]
fn an_interrupted_replay_leaves_nothing_behind() {
    use std::io::Read;
    use std::os::unix::process::ExitStatusExt;
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let (_, directory) = replay("-- a --\n");
        // The tests may have been started with some of these ignored.
        let mut watch = command("env");
        watch.arg("--default-signal").arg(artefact("oslimits"));
        watch.current_dir(directory.path()).env("TMPDIR", directory.path().join("tmp"));
        watch.args(["--replay", "given.case", "watch", "-c", "60"]);
        let mut child = watch.stdout(std::process::Stdio::piped()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        command("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).stdout_text();
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_nothing_is_left(directory);
    }
}

#[test]
fn only_reports_can_be_replayed() {
    let refusal = tool().args(["--replay", "any.case", "run", "--", "true"]).refusal();
    assert_contains(&refusal, "--replay goes only with a command that reports");
    assert_contains(&tool().args(["--replay", "no.case", "show"]).refusal(), "no.case: No such");
}
