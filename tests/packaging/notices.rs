//! The licence notices of the code that the packages contain.

use super::support::*;
use std::env::consts::ARCH;
use std::fs;

const NOTICES: &str = "THIRD-PARTY-NOTICES";

#[test]
#[ignore = "fetches crates: make test-packaging"]
fn the_checked_in_notices_are_the_generated_ones() {
    let work = scratch();
    let generated = work.path().join(NOTICES);
    command(project().join("packaging/notices"))
        .arg(&generated)
        .current_dir(project())
        .stdout_text();
    let is_same = fs::read(generated).unwrap() == fs::read(project().join(NOTICES)).unwrap();
    assert!(is_same, "run `make notices`");
}

/// Panic messages name the source files of most crates.
#[test]
#[ignore = "needs the packages: make test-packaging"]
fn each_crate_that_a_binary_names_has_its_notice() {
    let prefix = Prefix::unpack(ARCH);
    let notices = fs::read_to_string(prefix.join("share/doc/oslimits").join(NOTICES)).unwrap();
    let mut grep = shell("grep -ahoE 'cargo/registry/src/[^/]+/[^/.]+' bin/oslimits lib/*.so");
    let paths = grep.current_dir(&prefix.path).stdout_text();
    assert_contains(&paths, "/clap_builder-");
    for path in paths.lines() {
        let (name, _major) = path.rsplit('/').next().unwrap().rsplit_once('-').unwrap();
        let notice = notices.split(&format!("---- {name} ----")).nth(1).expect(name);
        assert_contains(&notice.split("\n---- ").next().unwrap().to_lowercase(), "copyright");
    }
}

#[test]
#[ignore = "needs the packages: make test-packaging"]
fn every_binary_package_carries_the_notices() {
    for unpack in [
        r#"tar -xf "$0"/*-linux.tar.gz"#,
        r#"dpkg-deb --extract "$0"/*.deb ."#,
        r#"/usr/bin/python3 -m zipfile --extract "$0"/*.whl ."#,
        r#"tar -xf "$0"/*-image.tar; tar -xf "$(ls -S blobs/sha256/* | head -n 1)""#,
    ] {
        let work = scratch();
        let check = format!(
            r#"{unpack}
            cmp "$1" "$(find . -name {NOTICES})"
            grep -q 'Rust Standard Library' "$(find . -name RUST-NOTICES.html)""#
        );
        let mut shell = shell(&check);
        shell
            .arg(packages(ARCH))
            .arg(project().join(NOTICES))
            .current_dir(work.path())
            .stdout_text();
    }
}
