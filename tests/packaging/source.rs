//! The source release, which builds with no network and an empty Cargo home.

use super::support::*;
use std::env::consts::ARCH;
use std::fs;
use std::path::Path;
use std::process::Command;

fn unpack(to: &Path) {
    fs::create_dir_all(to).unwrap();
    let mut tar = command("tar");
    tar.arg("-xf").arg(packages(ARCH).join(format!("oslimits-{VERSION}-source.tar.xz")));
    tar.arg("--strip-components=1").arg("-C").arg(to).stdout_text();
}

/// What a build prints, on both streams.
fn sealed(mut build: Command) -> String {
    let home = scratch();
    let output = build.env("CARGO_HOME", home.path()).env("CARGO_NET_OFFLINE", "true").output();
    let output = output.unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success(), "{printed}");
    printed
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn cmake_builds_it_without_cbindgen() {
    let consumer = CMakeProject::new(Some(&recipe("CMake with a copy of the source", "cmake")));
    unpack(&consumer.source.join("third_party/oslimits"));
    sealed(consumer.configure());
    let printed = sealed(consumer.compile());
    assert_contains(&printed, "Compiling rustix");
    assert!(!printed.contains("cbindgen"), "{printed}");
    consumer.assert_works();
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn meson_builds_it_as_a_subproject() {
    let work = scratch();
    let (source, build) = (work.path().join("my vm"), work.path().join("my build"));
    write(&source.join("meson.build"), &recipe("Meson", "meson"));
    vm_source(&source);
    unpack(&source.join("subprojects/oslimits"));
    let before = listing(&source, "%P %T@");
    let meson = |script: &str| {
        let mut shell = shell(script);
        // An installed copy would be taken instead.
        shell.arg(&build).current_dir(&source).env("PKG_CONFIG_LIBDIR", work.path());
        sealed(shell)
    };
    assert_contains(&meson(r#"meson setup "$0" && meson compile -C "$0""#), "Linking target vm");
    assert_sees_the_container(&mut command(build.join("vm")));
    assert_defines_only_the_api(&build.join("subprojects/oslimits/liboslimits.a"));
    assert_eq!(listing(&source, "%P %T@"), before);

    let printed = meson(r#"meson compile -C "$0""#);
    assert!(!printed.contains("Linking"), "nothing changed, and yet:\n{printed}");
}
