//! `oslimits run`

use super::container::*;
use super::views::{Views, views_probe};
use crate::support::*;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

const NAME: &str = "liboslimits_preload.so";

#[test]
fn the_flags_take_what_operators_type() {
    for (cpus, memory, count, total) in [
        ("1", "536870912", 1, 512),
        ("500m", "512Mi", 1, 512),
        (" 1.5\n", "0.25G", 2, 256),
        ("2.0", " 256 MB ", 2, 256),
        (".5", "1g", 1, 1024),
    ] {
        let mut command = launcher();
        command.args(["--cpus", cpus, "--memory", memory, "--"]).arg(views_probe());
        assert_eq!(Views::of(&mut command).sizes(), (count, count, total * MIB));
    }
}

#[test]
fn a_pods_limits_are_read_as_kubernetes_reads_them() {
    let mut command = launcher();
    command.args(["--limits", "cpu=1500m,memory=4096k"]).arg(views_probe());
    assert_eq!(Views::of(&mut command).sizes(), (2, 2, 4_096_000));
}

#[test]
fn a_bad_flag_names_its_cause_and_runs_nothing() {
    for (flag, value, cause) in [
        ("--cpus", "0", "must be above 0"),
        ("--cpus", "-1", "such as 2, 1.5 or 1500m"),
        ("--cpus", "1,5", "such as 2, 1.5 or 1500m"),
        ("--cpus", "inf", "such as 2, 1.5 or 1500m"),
        ("--cpus", "99999999999", "at most 2147483647"),
        ("--memory", "0", "must be above 0"),
        ("--memory", "-1g", "expected a size"),
        ("--memory", "1,5g", "expected a size"),
    ] {
        let message = launcher().args([flag, value, "true"]).refusal();
        assert_contains(&message, flag);
        assert_contains(&message, cause);
    }
    assert_contains(&launcher().args(["--cpus", "1"]).refusal(), "<COMMAND>");
}

#[test]
fn without_flags_the_container_is_shown() {
    let container = Container::new();
    let mut command = launcher();
    command.env("OSLIMITS_ROOT", container.path()).arg(views_probe());
    assert_eq!(Views::of(&mut command).sizes(), (1, 1, LIMIT));
}

#[test]
fn the_commands_own_flags_are_left_to_it() {
    let words = ["--cpus", "x", "--help", "--replay", "--", "", "a b"];
    let printed = launcher().args(["printf", "%s|"]).args(words).stdout_text();
    assert_eq!(printed, words.join("|") + "|");
}

#[test]
fn the_help_says_that_nothing_is_enforced() {
    for flag in ["-h", "--help"] {
        let help = launcher().arg(flag).stdout_text();
        assert_eq!(help.matches("change what the program sees, and enforce nothing").count(), 1);
    }
}

fn variable(command: &mut Command, name: &str) -> String {
    command.args(["printenv", name]).stdout_text().trim_end().to_owned()
}

#[test]
fn an_existing_preload_is_kept_and_ours_is_added_once() {
    let ours = library().canonicalize().unwrap().display().to_string();
    let mut command = launcher();
    command.env("LD_PRELOAD", "libm.so.6").arg(artefact("oslimits")).arg("run");
    assert_eq!(variable(&mut command, "LD_PRELOAD"), format!("libm.so.6:{ours}"));
    assert_eq!(variable(launcher().env("LD_PRELOAD", ""), "LD_PRELOAD"), ours);
}

#[test]
fn the_guard_goes_first_and_replaces_any_other_copy() {
    let ours = library().canonicalize().unwrap();
    let guard = ours.with_file_name("liboslimits_guard.so");
    let expected = format!("{}:libm.so.6:{}", guard.display(), ours.display());
    let mut command = launcher();
    command.env("LD_PRELOAD", "libm.so.6 /old/liboslimits_guard.so");
    command.arg("--guard").arg(artefact("oslimits")).args(["run", "--guard"]);
    assert_eq!(variable(&mut command, "LD_PRELOAD"), expected);
}

#[test]
fn the_guard_says_when_it_has_no_limit() {
    let said = |tree: &Tree, flags: &[&str]| {
        let output = tree.tool().args(["run", "--guard"]).args(flags).arg("true").output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    assert_contains(&said(&Tree::host(), &[]), "there is no memory limit to guard");
    assert_eq!(said(&Tree::host(), &["--memory", "1g"]), "");
    assert_eq!(said(&Container::new().tree, &[]), "");
}

#[test]
fn malloc_arenas_are_limited_only_on_request() {
    let mut command = launcher();
    command.args(["--cpus", "3", "--limit-malloc-arenas"]);
    assert_eq!(variable(&mut command, "MALLOC_ARENA_MAX"), "24");
    assert!(!launcher().args(["--cpus", "3", "env"]).stdout_text().contains("MALLOC_ARENA_MAX"));
}

#[test]
fn the_users_number_of_arenas_is_left_and_an_outer_runs_is_replaced() {
    let limited = |users: &str| {
        let mut command = launcher();
        command.env("MALLOC_ARENA_MAX", users).args(["--cpus", "3", "--limit-malloc-arenas"]);
        command
    };
    for (users, expected) in [("2", "2"), ("64", "64"), ("", "24")] {
        assert_eq!(variable(&mut limited(users), "MALLOC_ARENA_MAX"), expected);
    }
    for (users, expected) in [("2", "2"), ("", "8")] {
        let mut nested = limited(users);
        nested.arg(artefact("oslimits")).args(["run", "--cpus", "1", "--limit-malloc-arenas"]);
        assert_eq!(variable(&mut nested, "MALLOC_ARENA_MAX"), expected);
    }
}

#[test]
fn the_pid_the_exit_status_and_signals_are_the_commands() {
    let child = launcher().args(["sh", "-c", "echo $$; exit 42"]).stdout(Stdio::piped()).spawn();
    let child = child.unwrap();
    let (pid, output) = (child.id(), child.wait_with_output().unwrap());
    assert_eq!((output.stdout, output.status.code()), (format!("{pid}\n").into(), Some(42)));
    let status = launcher().args(["sh", "-c", "kill -TERM $$"]).status().unwrap();
    assert_eq!(status.signal(), Some(libc::SIGTERM));
}

#[test]
fn ignored_and_blocked_signals_are_inherited_unchanged() {
    for setting in ["--default-signal", "--ignore-signal=PIPE,HUP", "--block-signal=USR1"] {
        let signals = |through: &[&std::ffi::OsStr]| {
            let mut env = plain("env");
            env.arg(setting).args(through).args([
                "grep",
                "-E",
                "Sig(Ign|Blk)",
                "/proc/self/status",
            ]);
            env.stdout_text()
        };
        assert_eq!(signals(&[artefact("oslimits").as_ref(), "run".as_ref()]), signals(&[]));
    }
}

#[test]
fn a_command_that_cannot_run_fails_as_in_a_shell() {
    for (program, status, cause) in
        [("/absent", 127, "No such file"), ("/etc/passwd", 126, "Permission denied")]
    {
        assert_eq!(launcher().arg(program).output().unwrap().status.code(), Some(status));
        assert_contains(&launcher().arg(program).refusal(), &format!("{program}: {cause}"));
    }
}

/// Through `install`, as a file that this process had open for writing could not be run at once.
fn install(from: impl AsRef<Path>, to: &Path) {
    command("install").arg("-D").arg(from.as_ref()).arg(to).stdout_text();
}

#[test]
fn the_library_is_found_from_the_tool_wherever_that_is() {
    let multiarch = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
    for (prefix, libraries) in
        [("a", "bin"), ("a", "lib"), ("a", "lib64"), ("a", &multiarch), ("my apps:$LIB", "lib")]
    {
        let directory = scratch();
        let (prefix, link) = (directory.path().join(prefix), directory.path().join("link"));
        install(artefact("oslimits"), &prefix.join("bin/oslimits"));
        symlink(prefix.join("bin/oslimits"), &link).unwrap();
        let mut command = plain(link);
        command.env("XDG_RUNTIME_DIR", directory.path()).args(["run", "--memory", "64m"]);
        command.args(["head", "-n1", "/proc/meminfo"]);

        let message = command.refusal();
        assert_contains(&message, &format!("{NAME} is in none of"));
        assert_contains(&message, "cargo build --release");
        install(library(), &prefix.join(libraries).join(NAME));
        assert_eq!(numbers(&mut command), [65536]);

        let mut guarded = plain(directory.path().join("link"));
        guarded.env("XDG_RUNTIME_DIR", directory.path());
        guarded.args(["run", "--guard", "cat", "/proc/self/maps"]);
        assert_contains(&guarded.refusal(), "liboslimits_guard.so is not installed");
        let guard = "liboslimits_guard.so";
        install(artefact(guard), &prefix.join(libraries).join(guard));
        assert_contains(&guarded.stdout_text(), guard);
    }
}

#[track_caller]
fn warning_about(program: impl AsRef<std::ffi::OsStr>, search: &Path) -> String {
    let output = launcher().arg(program).env("PATH", search).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn it_warns_of_static_programs_and_still_runs_them() {
    let directory = scratch();
    let directory = directory.path();
    let script = |name: &str, line: &str| {
        fs::write(directory.join("text"), format!("#!{line}\n")).unwrap();
        install(directory.join("text"), &directory.join(name));
        warning_about(name, directory)
    };
    for flag in ["-static", "-static-pie"] {
        install(probe("preload/views.c", None, &[flag]), &directory.join("fixed"));
        assert_eq!(
            warning_about("fixed", directory),
            "oslimits: warning: fixed is statically linked, so the preload cannot reach it\n"
        );
    }
    for line in [&format!("{}/fixed", directory.display()), "/usr/bin/env fixed"] {
        assert_contains(&script("script", line), "/fixed, which is statically linked");
    }
    assert_eq!(script("script", "/bin/sh -e"), "");
    assert_eq!(warning_about("/bin/true", directory), "");
}

#[test]
fn it_warns_of_set_uid_and_set_gid_programs() {
    let directory = scratch();
    let program = directory.path().join("raised");
    install("/bin/true", &program);
    for (mode, what) in [(0o4755, "raised is set-uid"), (0o2755, "raised is set-gid")] {
        fs::set_permissions(&program, Permissions::from_mode(mode)).unwrap();
        assert_contains(&warning_about("raised", directory.path()), what);
    }
}
