//! Using an installed copy without CMake.

use super::support::*;
use std::process::Command;

fn pkg_config(prefix: &Prefix, option: &str) -> String {
    let mut query = command("pkg-config");
    query.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig")).args([option, "oslimits"]);
    query.stdout_text().trim_end().replace("\\ ", " ")
}

#[test]
fn pkg_config_links_shared_and_static() {
    let prefix = Prefix::install();
    let consumer = prefix.scratch.path().join("consumer");
    vm_source(&consumer);
    write(&consumer.join("Makefile"), &recipe("pkg-config", "make"));
    for (target, needed) in [("vm-shared", 2), ("vm-static", 1), ("vm-all-static", 0)] {
        make(&consumer)
            .arg(target)
            .env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"))
            .stdout_text();
        let program = consumer.join(target);
        assert_sees_the_container(command(&program).env("LD_LIBRARY_PATH", prefix.join("lib")));
        assert_eq!(dynamic_section(&program).matches("(NEEDED)").count(), needed, "{target}");
    }
    assert!(exported(pkg_config(&prefix, "--variable=preload").as_ref()).contains("sysconf"));
}

#[test]
fn python_loads_the_library_with_ctypes() {
    let prefix = Prefix::install();
    let mut python = command("python3");
    python.env("LD_LIBRARY_PATH", prefix.join("lib")).args(["-c", &recipe("Python", "python")]);
    assert_sees_the_container(&mut python);
}

/// Builds a program of ours with the installed static library, and then `libraries`.
fn link_statically(prefix: &Prefix, source: &str, libraries: &[&str]) -> Command {
    let mut compiler = c_compiler(false);
    compiler.arg("-I").arg(project().join("c-tests")).arg(program(source));
    compiler.arg(prefix.join("lib/liboslimits.a")).args(libraries);
    compiler.current_dir(prefix.scratch.path()).stdout_text();
    command(prefix.scratch.path().join("a.out"))
}

#[test]
fn the_static_library_displaces_neither_libm_nor_another_rust_library() {
    let (prefix, tree) = (Prefix::install(), container());
    let neighbour = r#"#[no_mangle] extern "C" fn neighbour_survives_a_panic() -> i32 {
        std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err().into()
    }"#;
    write(&prefix.scratch.path().join("neighbour.rs"), neighbour);
    let mut rustc = command("rustc");
    rustc
        .args(["--crate-type=staticlib", "neighbour.rs"])
        .current_dir(prefix.scratch.path())
        .stdout_text();
    let mut vm =
        link_statically(&prefix, "neighbours.c", &["-lm", "libneighbour.a", "-pthread", "-ldl"]);
    vm.env("OSLIMITS_ROOT", tree.path()).stdout_text();
}

#[test]
fn every_part_has_the_same_version() {
    let prefix = Prefix::install();
    let printed = link_statically(&prefix, "version.c", &[]).stdout_text();
    assert_eq!(printed, format!("{VERSION}\n").repeat(3));
    assert_eq!(pkg_config(&prefix, "--modversion"), VERSION);
    let of_the_tool = command(prefix.join("bin/oslimits")).arg("--version").stdout_text();
    assert_eq!(of_the_tool, format!("oslimits {VERSION}\n"));
}
