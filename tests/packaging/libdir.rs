//! An installation whose libraries are not in `lib`.

use super::support::*;
use std::env::consts::ARCH;
use std::fs;

#[test]
fn everything_finds_the_libraries_in_any_libdir() {
    let base = scratch();
    let [first, prefix, outside] = ["first", "my prefix", "my lib"].map(|it| base.path().join(it));
    let multiarch = format!("lib/{ARCH}-linux-gnu");
    for (libdir, installed_in, found) in [
        ("lib64".into(), &first, prefix.join("lib64")),
        (multiarch.clone().into(), &first, prefix.join(multiarch)),
        (first.join("a/b/c/"), &first, prefix.join("a/b/c")),
        (outside.clone(), &prefix, outside),
    ] {
        make_in("install", installed_in).arg(format!("LIBDIR={}", libdir.display())).stdout_text();
        fs::rename(installed_in, &prefix).unwrap();
        assert!(!prefix.join("lib/liboslimits.so").exists());

        let mut run = command(prefix.join("bin/oslimits"));
        run.env("XDG_RUNTIME_DIR", base.path()).args(["run", "--guard", "cat", "/proc/self/maps"]);
        let mappings = run.stdout_text();
        for library in ["liboslimits_preload.so", "liboslimits_guard.so"] {
            assert_contains(&mappings, found.join(library).to_str().unwrap());
        }

        let consumer = CMakeProject::new(None);
        consumer.configure().env("oslimits_DIR", found.join("cmake/oslimits")).stdout_text();
        consumer.compile().stdout_text();
        consumer.assert_works();

        write(&consumer.source.join("Makefile"), &recipe("pkg-config", "make"));
        make(&consumer.source).env("PKG_CONFIG_PATH", found.join("pkgconfig")).stdout_text();
        let mut vm = command(consumer.source.join("vm-shared"));
        assert_sees_the_container(vm.env("LD_LIBRARY_PATH", &found));

        make_in("uninstall", &prefix).stdout_text();
        assert_eq!(listing(&prefix, SHAPE), [""; 0]);
        assert!(!found.exists() || listing(&found, SHAPE).is_empty());
    }
}

#[test]
fn installing_with_another_libdir_leaves_one_copy() {
    let prefix = scratch();
    for libdir in ["lib", "lib64"] {
        make_in("install", prefix.path()).env("LIBDIR", libdir).stdout_text();
    }
    assert!(prefix.path().join("lib64/liboslimits.so").exists());
    assert!(!prefix.path().join("lib").exists());
}
