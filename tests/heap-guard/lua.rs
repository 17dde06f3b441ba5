//! The Lua embedding in cap mode. The guests have the real limits that container mode needs.

use super::example;
use crate::support::*;
use std::process::Command;

fn fill(kind: &str) -> Command {
    let mut vm = example("examples", "lua-vm");
    vm.arg("-Xmx32m").arg(project().join("examples/lua/fill.lua")).arg(kind);
    vm
}

fn script(directory: &Scratch, option: Option<&str>, source: &str) -> Command {
    let file = directory.path().join("script.lua");
    std::fs::write(&file, source).unwrap();
    let mut vm = example("examples", "lua-vm");
    vm.args(option).arg(file);
    vm
}

#[test]
fn a_script_fills_the_heap_catches_the_error_and_allocates_again() {
    for kind in ["strings", "tables", "names"] {
        let output = fill(kind).stdout_text();
        let rounds = output.split("caught 'not enough memory' with ").skip(1);
        let held: Vec<u64> =
            rounds.map(|it| it.split(' ').next().unwrap().parse().unwrap()).collect();
        let is_near_the_cap = |kibibytes| (28 << 10..=33 << 10).contains(kibibytes);
        assert!(held.len() == 2 && held.iter().all(is_near_the_cap), "{kind}: {output}");
        assert_contains(&output, "recovered: allocated 8 MiB");
    }
}

#[test]
fn a_gibibyte_of_garbage_is_no_error() {
    for garbage in [
        "for _ = 1, 1024 do local _ = ('x'):rep(1 << 20) end",
        "for _ = 1, 1 << 13 do local _ = {table.unpack({}, 1, 1 << 13)} end",
    ] {
        // With so much kept, Lua's own pacing would not collect before the cap.
        let source = format!("local kept = ('k'):rep(14 << 20); {garbage}; print(#kept >> 20)");
        assert_eq!(script(&scratch(), Some("-Xmx32m"), &source).stdout_text(), "14\n");
    }
}

#[test]
fn without_a_cap_the_containers_headroom_decides() {
    let (tree, directory) = (Tree::v2("/"), scratch());
    tree.limit_v2("cg", 100 * MIB, 90 * MIB, 1);
    let mut vm = script(&directory, None, "print((pcall(string.rep, 'x', 20 << 20)))");
    assert_eq!(vm.env("OSLIMITS_ROOT", tree.path()).stdout_text(), "false\n");
    tree.write("cg/memory.stat", format!("inactive_file {0}\nactive_file {0}", 10 * MIB));
    assert_eq!(vm.stdout_text(), "true\n");
}

#[test]
fn an_uncaught_error_and_a_bad_option_are_reported() {
    for (option, message) in [("-Xmx32m", "not enough memory"), ("-Xmx32mb", "'-Xmx32mb'")] {
        let refusal = script(&scratch(), Some(option), "string.rep('x', 1 << 30)").refusal();
        assert_contains(&refusal, message);
    }
}
