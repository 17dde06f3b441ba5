//! The stack that each call uses in a signal handler. `--nocapture` shows the figures.

use crate::support::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The most for each call, on any layout and on this machine, with the log and kept
/// descriptors off and on.
fn most_used(program: &Path) -> BTreeMap<String, u64> {
    let trees: Vec<_> = Layout::all().iter().map(|layout| Tree::unpack(&layout.file)).collect();
    let mut most = BTreeMap::new();
    for mut command in trees.iter().map(|tree| tree.command(program)).chain([command(program)]) {
        for options in ["", "-Xlog:os+container=trace", "-Xlog:os+container=trace keep"] {
            command.args(options.ends_with("keep").then_some("keep"));
            // A bad value, so that its warning counts too.
            command.env("OSLIMITS_OPTIONS", options).env("OSLIMITS_MEMORY_LIMIT", "?");
            for line in command.stdout_text().lines() {
                let (bytes, call) = line.split_once(' ').unwrap();
                let entry = most.entry(call.to_owned()).or_default();
                *entry = bytes.parse::<u64>().unwrap().max(*entry);
            }
        }
    }
    println!("{most:#?}");
    most
}

/// In KiB. Plans, events and guards are no queries, and keep large values on the stack.
fn promised(call: &str) -> u64 {
    match call {
        "snapshot" | "crash_log" | "settings" => 4,
        "plan" | "events" | "heap_guard" => 8,
        _ => 3,
    }
}

#[track_caller]
fn assert_within(most: &BTreeMap<String, u64>, kibibytes: fn(&str) -> u64) {
    let is_within = |(call, bytes): (&String, _)| (512..=kibibytes(call) << 10).contains(bytes);
    assert!(most.len() == 13 && most.iter().all(is_within), "{most:#?}");
}

#[test]
fn a_release_build_uses_no_more_than_promised() {
    // Lazy binding would add the dynamic linker's own frame.
    let program = probe("core/stack.c", Some(Link::Static), &["-Wl,-z,now"]);
    assert_within(&most_used(&program), promised);
}

/// Builds the debug libraries, and returns their directory.
fn debug_build() -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut cargo = command(env!("CARGO"));
    cargo.args(["build", "--locked", "--package=oslimits-capi", "--package=oslimits-preload"]);
    cargo.current_dir(project()).stdout_text();
    target.join("debug")
}

#[test]
fn a_debug_build_uses_at_most_32_kib() {
    let archive = debug_build().join("liboslimits.a");
    let flags = [archive.to_str().unwrap(), "-Wl,-z,now"];
    assert_within(&most_used(&probe("core/stack.c", None, &flags)), |_| 32);
}

#[test]
fn a_probe_loads_the_release_library_though_a_debug_one_exists() {
    debug_build();
    let loaded = command("ldd").arg(probe("core/crash.c", Some(Link::Shared), &[])).stdout_text();
    assert_contains(&loaded, artefact("liboslimits.so").to_str().unwrap());
}
